tests = ['costs', 'formats', 'matching', 'verdicts']
helpers = files('fixture.c')
