# SPDX-License-Identifier: GPL-2.0-or-later
version: 2
name: arm64-cow-tlbi
description: Write faults that reuse a page after fork need not flush the TLB of every CPU.
arch: [arm64]
covers: [arch/arm64/mm/, arch/arm64/include/asm/tlbflush.h, arch/arm64/include/asm/pgtable.h]
kernels:
  source: linux-6.12
  patched: {patches: [local-flush.patch]}
machine:
  cpus: ${threads}
  memory: ${memory}
programs: [rewrite.c]
params:
  threads: 2  # each on a CPU of its own
  pages: 1024 # for each thread
  forks: 15
  memory: 512M
cases:
  - name: write-after-fork
    run: rewrite $threads $pages $forks
    claim: faster
    # Both kernels run much the same instructions. What differs is which CPUs a flush goes to.
    measure: {threshold: 10%, metrics: [tlbi.broadcast]}
