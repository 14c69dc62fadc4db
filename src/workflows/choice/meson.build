sources = files('choose.c', 'far.c', 'index.c', 'make.c', 'mentions.c', 'scenario.c', 'ties.c')
uses = ['run', 'collections', 'kernel', 'config', 'git']
