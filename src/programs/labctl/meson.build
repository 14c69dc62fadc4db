sources = files(
  'bisect.c', 'cancel.c', 'check.c', 'common.c', 'compare.c', 'complete.c', 'direct.c', 'doctor.c',
  'exec.c', 'flags.c', 'gc.c', 'init.c', 'logs.c', 'main.c', 'nightly.c', 'remote.c', 'replay.c',
  'report.c', 'resume.c', 'run.c', 'show.c', 'solo.c', 'status.c', 'submit.c', 'tests.c',
  'triage.c', 'validate.c',
)
uses = ['client', 'job', 'nightly', 'check', 'bisect', 'run', 'config']
