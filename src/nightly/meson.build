sources = files('nightly.c')
uses = ['bisect', 'run', 'history', 'config']
