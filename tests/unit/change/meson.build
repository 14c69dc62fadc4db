tests = ['lines']
