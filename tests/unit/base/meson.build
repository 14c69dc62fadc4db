tests = ['cache', 'command', 'leases', 'secret', 'sharing', 'text']
