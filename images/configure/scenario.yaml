# The guest that configures the packages of a new disk. It boots Debian's stock kernel, so that no
# kernel under test has a hand in the disk.
name: configure
kernels: {source: debian}
# Emulation translates a program anew for each address that it is loaded at.
machine: {memory: 1G, boot_timeout: 10m, cmdline: norandmaps}
disk: debian
files: [configure.sh]
cases:
  - name: configure
    # From memory, as a disk with a deleted file open cannot be made read-only.
    run: mv configure.sh /run && exec sh /run/configure.sh
    timeout: 2h
