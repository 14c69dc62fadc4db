# The report's style sheet comes first, so that the two look alike.
style = fs.read('../../report/assets/report.css') + fs.read('assets/dashboard.css')
style = style.replace('\\', '\\\\').replace('"', '\\"').replace('\n', '\\n')

sources = files('chart.c', 'home.c', 'jobs.c', 'lists.c', 'nights.c', 'page.c', 'runs.c', 'trends.c') + [
  configure_file(input: 'assets/embed.c.in', output: 'assets.c', configuration: {'STYLE': style}),
]
uses = ['report']
