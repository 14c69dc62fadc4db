style = fs.read('assets/report.css').replace('\\', '\\\\').replace('"', '\\"').replace('\n', '\\n')

sources = files(
  'breakdown.c', 'build.c', 'callgraph.c', 'case.c', 'costs.c', 'coverage.c', 'details.c', 'diff.c',
  'evidence.c', 'figures.c', 'growth.c', 'html-case.c', 'html-cost.c', 'html-log.c', 'html-match.c',
  'html-trials.c', 'html.c', 'junit.c', 'kcidb.c', 'lcov.c', 'log.c', 'mail-cases.c',
  'mail-setup.c', 'mail-words.c', 'mail.c', 'markup.c', 'order.c', 'page.c', 'plot.c', 'reason.c',
  'render.c', 'result.c', 'scale.c', 'sections.c', 'stacks.c', 'subtests.c', 'text.c', 'values.c',
  'words.c',
) + [configure_file(input: 'assets/embed.c.in', output: 'assets.c', configuration: {'STYLE': style})]
uses = ['judge']
