sources = files('store.c')
uses = ['sql', 'model']
