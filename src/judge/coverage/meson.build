sources = files('blocks.c')
uses = ['model']
libraries = [
  dependency('libdw', include_type: 'system'),
  dependency('libelf', include_type: 'system'),
]
