tests = ['odds', 'search', 'signatures']
