tests = [
  'builds', 'depends', 'log', 'options', 'patches', 'pause', 'prebuilt', 'sandbox',
  'sources', 'team', 'toolchains',
]
helpers = files('fixture.c')
