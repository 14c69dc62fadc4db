sources = files(
  'accel.c', 'attach.c', 'batches.c', 'blocks.c', 'bootset.c', 'builder.c', 'console.c',
  'counts.c', 'coverage.c', 'disk.c', 'error-paths.c', 'hosts.c', 'logs.c', 'plan.c',
  'requires.c', 'retries.c', 'rounds.c', 'run.c', 'runners.c', 'saved.c', 'schedule.c', 'solo.c', 'symbols.c',
  'then.c', 'trial.c', 'watch.c',
)
uses = ['collections', 'kernel', 'image', 'disk', 'report', 'runfolder', 'vm', 'session', 'klog', 'coverage', 'analyze', 'model']
