sources = files(
  'accel.c', 'attach.c', 'berth.c', 'console.c', 'contest.c', 'disk.c', 'farm.c', 'logs.c', 'plan.c', 'requires.c', 'rig.c', 'run.c',
  'saved.c', 'schedule.c', 'solo.c', 'symbols.c', 'trial.c', 'watch.c',
)
uses = ['kernel', 'image', 'disk', 'report', 'evidence', 'vm', 'guest', 'klog', 'analyze', 'model']
