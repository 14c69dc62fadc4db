sources = files(
  'access.c', 'api-builds.c',
  'api-jobs.c', 'api-runs.c', 'chores.c', 'hosts.c', 'http.c', 'listen.c', 'metrics.c',
  'nights.c', 'notify.c', 'pages.c', 'reply.c', 'routes.c', 'schedule.c', 'server.c', 'setup.c',
  'status.c', 'work.c', 'workers.c',
)
uses = ['store', 'history', 'dashboard', 'report', 'config', 'vm', 'job']
libraries = [
  dependency('libmicrohttpd', version: '>= 0.9.75', include_type: 'system'),
  dependency('gnutls', include_type: 'system'),
]
