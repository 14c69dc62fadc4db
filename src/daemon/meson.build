sources = files('daemon.c')
uses = ['store', 'history', 'dashboard', 'report', 'config']
