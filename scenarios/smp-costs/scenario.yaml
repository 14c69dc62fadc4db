# SPDX-License-Identifier: GPL-2.0-or-later
version: 1
name: smp-costs
description: Wall time and IPIs of changing an address space that another CPU is using.
arch: [x86_64, arm64, ppc64le]
covers: [mm/, kernel/smp.c, kernel/fork.c, kernel/sched/, "arch/*/mm/*", "arch/*/include/asm/tlb*"]
kernels:
  source: linux-6.12
machine:
  cpus: 2
programs: [shootdown.c]
params:
  rounds: 100
cases:
  - name: shootdown
    run: shootdown $rounds
    measure: {clock: wall, threshold: 40%, metrics: [round], counters: [ipi]}
