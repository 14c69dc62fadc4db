sources = files('builds.c', 'call.c', 'files.c', 'jobs.c', 'runs.c', 'server.c', 'text.c')
uses = ['job', 'fetch']
