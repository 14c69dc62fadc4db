sources = files(
  'archive.c', 'audit.c', 'bootimage.c', 'changes.c', 'compile.c', 'configure.c', 'depends.c', 'diff.c', 'elf.c',
  'entry.c', 'external.c', 'folder.c', 'functions.c', 'git.c', 'kernel.c', 'kunit.c', 'listing.c', 'log.c', 'manifest.c',
  'modules.c', 'normalise.c', 'objects.c', 'options.c', 'patch.c', 'path.c', 'pause.c',
  'prebuilt.c', 'remote-ccache.c', 'sandbox.c', 'scan.c', 'shared.c', 'source.c', 'survey.c',
  'sync.c', 'toolchain.c', 'tools.c', 'tree.c', 'workspace.c',
)
uses = ['base', 'model', 'change', 'fetch']
libraries = [
  dependency('libelf', include_type: 'system'),
  dependency('libxxhash', include_type: 'system'),
]
