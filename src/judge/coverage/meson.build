sources = files('blocks.c', 'dwarf.c', 'map.c', 'modules.c', 'sections.c')
uses = ['klog', 'model']
libraries = [
  dependency('libdw', include_type: 'system'),
  dependency('libelf', include_type: 'system'),
]
