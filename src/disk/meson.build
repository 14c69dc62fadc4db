sources = files('disk.c')
uses = ['fetch', 'model']
