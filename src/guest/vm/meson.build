sources = files(
  'cores.c',
  'libvirt-files.c', 'libvirt-link.c', 'libvirt-probe.c', 'libvirt-tsc.c', 'libvirt-xml.c',
  'libvirt.c', 'platform.c', 'plugin.c', 'qemu-command.c', 'qemu-probe.c', 'qemu-state.c',
  'qemu.c', 'qmp.c', 'recorder.c', 'scratch.c', 'threads.c', 'vm.c',
)
uses = ['model', 'wire']
libraries += [dependency('libxxhash', include_type: 'system')]
