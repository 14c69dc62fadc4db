sources = files('dashboard.c')
uses = ['model']
