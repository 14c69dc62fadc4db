tests = ['counts', 'metrics', 'outcomes', 'output', 'rates', 'symptoms', 'verdicts']
helpers = files('fixture.c')
