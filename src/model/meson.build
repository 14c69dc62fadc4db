sources = files('arch.c', 'filesystem.c', 'outcome.c', 'pairs.c', 'plan.c', 'records.c')
uses = ['base']
