sources = files(
  'bisect.c', 'check.c', 'common.c', 'doctor.c', 'exec.c', 'init.c', 'main.c', 'replay.c',
  'report.c', 'run.c', 'show.c', 'solo.c', 'triage.c', 'validate.c',
)
