tests = ['cache', 'command', 'sharing', 'text']
