tests = ['debian', 'git', 'http', 'unpack']
helpers = files('server.c', 'support.c')
