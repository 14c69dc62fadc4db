tests = ['session']
