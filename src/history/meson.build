sources = files('history.c')
uses = ['sql', 'model']
