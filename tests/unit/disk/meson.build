tests = ['disk']
