sources = files('main.c')
uses = ['base']
