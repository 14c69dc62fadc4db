sources = files(
  'accel.c', 'attach.c', 'console.c', 'logs.c', 'plan.c', 'requires.c', 'rig.c', 'run.c',
  'schedule.c', 'solo.c', 'symbols.c', 'trial.c',
)
uses = ['kernel', 'image', 'report', 'evidence', 'vm', 'guest', 'klog', 'analyze', 'model']
