sources = files('appliance.c', 'main.c', 'root.c', 'salvage.c')
uses = ['disk']
libraries = [dependency('libguestfs', include_type: 'system')]
