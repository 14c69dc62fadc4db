sources = files(
  'arch.c', 'change.c', 'finding.c', 'kernel.c', 'machine.c', 'outcome.c', 'pairs.c',
  'plan.c', 'scenario.c', 'tools.c', 'trial.c',
)
uses = ['base']
