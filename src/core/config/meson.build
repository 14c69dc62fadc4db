sources = files(
  'arch-settings.c',
  'case.c', 'device.c', 'disk.c', 'faults.c', 'file.c', 'ini.c', 'kconfig.c', 'kernels.c',
  'machine.c', 'measure.c', 'named.c', 'node.c', 'params.c', 'payload.c', 'profile.c', 'reader.c',
  'rules.c', 'scenario.c', 'settings.c', 'source.c', 'suite.c', 'tests.c', 'value.c', 'yaml.c',
)
uses = ['script', 'model']
libraries = [dependency('yaml-0.1', include_type: 'system')]
