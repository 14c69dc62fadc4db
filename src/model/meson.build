sources = files('arch.c', 'outcome.c', 'pairs.c', 'plan.c', 'records.c')
uses = ['base']
