sources = files('case.c', 'compiled.c', 'coverage.c', 'match.c', 'observe.c', 'reach.c', 'run.c')
uses = ['analyze', 'coverage', 'runfolder', 'klog']
