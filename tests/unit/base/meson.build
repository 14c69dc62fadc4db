tests = ['command', 'sharing', 'text']
