tests = ['mutation', 'problems', 'scenario', 'settings', 'source']
helpers = files('support.c')
