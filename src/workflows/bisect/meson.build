sources = files(
  'bisect.c', 'build.c', 'cases.c', 'commits.c', 'confirm.c', 'ends.c', 'folder.c', 'odds.c',
  'oracle.c', 'records.c', 'search.c', 'target.c', 'upgrade.c', 'words.c',
)
uses = ['run', 'collections', 'image', 'judge', 'config']
