# QEMU loads it, so no sanitizer may be linked in.
plugin = shared_module('labplugin', 'blocks.c', 'counts.c', 'plugin.c',
  include_directories: includes,
  override_options: ['b_sanitize=none'], install: true, install_dir: agent_dir)
