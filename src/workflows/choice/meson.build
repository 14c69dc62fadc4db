sources = files('choose.c', 'index.c', 'make.c', 'scenario.c', 'ties.c')
uses = ['run', 'collections', 'kernel', 'config']
