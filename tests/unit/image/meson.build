tests = ['image']
