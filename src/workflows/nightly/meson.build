sources = files(
  'blame.c', 'budget.c', 'follow.c', 'mirror.c', 'nightly.c', 'picks.c', 'runs.c', 'send.c', 'symptoms.c',
  'track.c', 'words.c',
)
uses = ['services', 'bisect', 'choice', 'collections', 'run', 'history', 'change']
libraries = [
  dependency('libcurl', version: '>= 7.85', include_type: 'system'),
  dependency('gmime-3.0', include_type: 'system'),
]
