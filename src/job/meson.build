sources = files('execute.c', 'request.c')
uses = ['nightly', 'check', 'run']
