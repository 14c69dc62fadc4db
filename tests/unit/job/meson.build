tests = ['files', 'trees']
helpers = files('trip.c')
