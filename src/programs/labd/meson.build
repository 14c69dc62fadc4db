sources = files('main.c')
uses = ['daemon', 'client']
