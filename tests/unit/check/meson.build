tests = ['threads']
