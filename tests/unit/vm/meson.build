tests = ['command', 'recorder', 'threads']
