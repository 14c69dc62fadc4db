# SPDX-License-Identifier: GPL-2.0-or-later
version: 2
name: ppc-hash-vfio-fork
description: On the hash MMU, a child must be able to use a huge BAR mapping that it inherited.
arch: [ppc64le]
covers: [mm/huge_memory.c, arch/powerpc/mm/book3s64/, drivers/vfio/]
kernels:
  source: linux-7.3
  patched: {patches: [deposit-pgtable.patch]}
machine:
  cpu: POWER9
  mmu: hash
  page_size: 64K
  memory: 1G
  cmdline: transparent_hugepage=always
  options: ["cap-hpt-max-page-size=${largest_page}"]
  devices: [{type: ivshmem, size: 64M, bind: vfio-pci}]
programs: [barfork.c]
params:
  largest_page: 16M # with less there are no huge PMDs, and every kernel survives
cases:
  - name: read-after-fork
    description: A process maps a VFIO BAR with huge PMDs, writes to it and forks. The child reads it back.
    outcomes: {ok: the child read what its parent wrote, oops: the kernel oopsed}
    run: barfork read
    timeout: 30s
    claim: fixed
    evidence: &huge-pmd
      - {kprobe: vmf_insert_pfn_pmd}
      - {tracepoint: "thp:hugepage_set_pmd"}
  - name: exit-after-fork
    description: The same, but the child exits without touching the mapping.
    outcomes: {ok: the child exited cleanly, oops: the kernel oopsed}
    run: barfork exit
    timeout: 30s
    claim: fixed
    evidence: *huge-pmd
  - name: revoke-before-fork
    description: The BAR is revoked before fork(). Then the child reads it.
    outcomes: {ok: the child could still read the BAR, sigbus: the child took SIGBUS}
    run: barfork revoke
    timeout: 30s
    expect: {outcome: sigbus, process: bar-reader, code: BUS_ADRERR}
    evidence: *huge-pmd
