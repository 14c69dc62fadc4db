tests = ['builds', 'depends', 'log', 'options', 'patches', 'pause', 'prebuilt', 'sandbox', 'sources']
helpers = files('fixture.c')
