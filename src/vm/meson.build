sources = files('libvirt.c', 'platform.c', 'qemu.c', 'qemu-command.c', 'qemu-probe.c', 'qmp.c', 'vm.c')
uses = ['model', 'wire']
