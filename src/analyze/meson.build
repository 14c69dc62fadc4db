sources = files(
  'arithmetic.c', 'claim.c', 'estimate.c', 'findings.c', 'judge.c', 'ktap.c', 'metrics.c',
  'observe.c', 'outcome.c', 'pairs.c', 'reasons.c', 'records.c', 'samples.c', 'series.c',
  'subtests.c', 'trials.c',
)
uses = ['base', 'model']
