sources = files(
  'build.c', 'callgraph.c', 'case.c', 'compiled.c', 'costs.c', 'details.c', 'figures.c', 'match.c',
  'observe.c', 'page.c', 'reason.c', 'render.c', 'result.c', 'sections.c', 'stacks.c', 'text.c',
  'values.c', 'words.c',
)
uses = ['analyze', 'evidence', 'klog']
