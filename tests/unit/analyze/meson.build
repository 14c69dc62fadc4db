tests = ['metrics', 'outcomes', 'output', 'rates', 'verdicts']
helpers = files('fixture.c')
