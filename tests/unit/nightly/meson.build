tests = ['track']
