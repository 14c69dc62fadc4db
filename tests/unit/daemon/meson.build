tests = ['schedule']
