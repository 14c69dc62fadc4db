sources = files(
  'cache.c', 'child.c', 'command.c', 'env.c', 'error.c', 'file.c', 'gc.c', 'gzip.c', 'hold.c',
  'holder.c', 'json.c', 'key.c', 'lease.c', 'lease-table.c', 'lock.c', 'markup.c', 'progress.c',
  'record.c', 'secret.c', 'stock.c', 'strings.c', 'sums.c', 'text.c', 'throttle.c', 'units.c',
)
uses = []
libraries = [
  dependency('gio-2.0', version: '>= 2.74', include_type: 'system'),
  dependency('json-c', include_type: 'system'),
  dependency('libxxhash', include_type: 'system'),
  cc.find_library('m'),
]
