tests = ['command']
