sources = files(
  'describe.c', 'embed.c', 'guest.c', 'host.c', 'main.c', 'owner.c', 'pool.c', 'reap.c', 'relay.c',
  'upload.c', 'watchdog.c',
)
uses = ['base', 'wire']
libraries = [
  dependency('libvirt', version: '>= 8.0', include_type: 'system'),
  dependency('libvirt-qemu', include_type: 'system'),
]
