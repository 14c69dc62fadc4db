sources = files('job.c')
uses = ['nightly', 'check', 'run']
