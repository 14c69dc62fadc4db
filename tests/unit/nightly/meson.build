tests = ['repeat', 'track']
