sources = files('choose.c', 'index.c', 'make.c', 'ties.c')
uses = ['run', 'kernel', 'config']
