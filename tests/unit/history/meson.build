tests = ['history']
