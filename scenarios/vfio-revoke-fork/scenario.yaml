# SPDX-License-Identifier: GPL-2.0-or-later
version: 2
name: vfio-revoke-fork
description: A revoked BAR mapping must not survive in a child forked meanwhile.
arch: [x86_64, arm64]
covers: [mm/huge_memory.c, drivers/vfio/]
kernels:
  source: linux-6.12
  pause:
    # Between reading a special PMD and taking the page table locks.
    - name: copy
      file: mm/huge_memory.c
      function: copy_huge_pmd
      after: 'pmd_special\('
      before: 'pmd_lock\('
  patched: {patches: [recheck-pmd.patch]}
machine:
  cmdline: transparent_hugepage=always
  devices: [{type: qxl, bind: vfio-pci}]
programs: [revoke.c]
params:
  bar: 0
  pause_ms: 10000 # the longest that the kernel holds the fork
  delay_ms: 1     # from the start of the pause to the revocation
cases:
  - name: revoke-before-fork
    description: The BAR is revoked before fork(). Then the child reads it.
    outcomes: &reader
      ok: the child could still read the BAR
      sigbus: the child took SIGBUS
    run: revoke before $bar
    timeout: 30s
    expect: {outcome: sigbus, process: bar-reader, code: BUS_ADRERR}
  - name: revoke-during-fork
    description: >
      fork() is held in copy_huge_pmd(), after it has read the PMD and before it takes the locks,
      while another process revokes the BAR. Then the child reads the BAR.
    outcomes: *reader
    run: revoke during $bar $pause_ms $delay_ms
    timeout: 30s
    expect: {outcome: sigbus, process: bar-reader, code: BUS_ADRERR}
    claim: fixed
per_arch:
  arm64:
    machine: {devices: [{type: ivshmem, size: 64M, bind: vfio-pci}]}
    params: {bar: 2}
