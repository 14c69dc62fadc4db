# SPDX-License-Identifier: GPL-2.0-or-later
version: 2
name: smp-costs
description: TLB flushes and IPIs of changing an address space that another CPU is using.
arch: [x86_64, arm64, ppc64le]
covers: [mm/, kernel/smp.c, kernel/fork.c, kernel/sched/, "arch/*/mm/*", "arch/*/include/asm/tlb*"]
kernels:
  source: linux-6.12
machine:
  cpus: 2
programs: [shootdown.c]
params:
  rounds: 8 # each is 32 changes and a fork
cases:
  - name: shootdown
    run: shootdown $rounds
    timeout: 180s
    measure: {threshold: 10%, metrics: [tlbi.broadcast], counters: [ipi]}
