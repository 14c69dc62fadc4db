sources = files('collections.c', 'kselftest.c', 'kunit.c', 'ltp.c', 'programs.c', 'stress-ng.c')
uses = ['kernel', 'image']
