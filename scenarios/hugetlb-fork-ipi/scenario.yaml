# SPDX-License-Identifier: GPL-2.0-or-later
version: 2
name: hugetlb-fork-ipi
description: Children that share a large hugetlb mapping must not interrupt every CPU as they exit.
arch: [x86_64]
covers: [mm/hugetlb.c, mm/mmu_gather.c, include/asm-generic/tlb.h]
kernels:
  source: linux-6.12
  patched: {patches: [sync-each-unshare.patch]}
machine:
  cpus: ${cpus}
  memory: ${memory}
programs: [unshare-pmds.c]
params:
  cpus: 2
  children: 32
  gigabytes: 64 # of address space; each needs one 2 MiB page of memory
  memory: 512M
setup: |
  echo $gigabytes > /proc/sys/vm/nr_hugepages
  test "$(cat /proc/sys/vm/nr_hugepages)" -eq $gigabytes
cases:
  - name: fork-exit
    run: unshare-pmds $children $gigabytes
    requires: {config: [CONFIG_HUGETLBFS]}
    # A healthy kernel sends only some stray IPIs, whose number varies by a fifth.
    measure: {clock: instructions, threshold: 50%, metrics: [ipi.call], extrapolate: 196}
