tests = ['builds', 'log', 'options', 'patches', 'prebuilt', 'sandbox', 'sources']
helpers = files('fixture.c')
