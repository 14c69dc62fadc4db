sources = files(
  'arithmetic.c', 'breakdown.c', 'claim.c', 'estimate.c', 'findings.c', 'growth.c', 'judge.c', 'known.c',
  'ktap.c', 'lines.c', 'novelty.c', 'metrics.c',
  'observe.c', 'outcome.c', 'pairs.c', 'reasons.c', 'records.c', 'renamed.c', 'results.c', 'samples.c',
  'series.c', 'signals.c', 'subtests.c', 'suspects.c', 'symptoms.c', 'trials.c', 'unfit.c',
)
uses = ['base', 'model']
