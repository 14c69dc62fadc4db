tests = ['costs', 'formats', 'mail', 'matching', 'verdicts']
helpers = files('fixture.c')
