# SPDX-License-Identifier: GPL-2.0-or-later
description: A patch that adds 0.2% to the kernel's instructions on x86_64.
kernels:
  source: linux-6.12
  patched: {patches: [slightly-slower.patch]}
programs: [loop.c]
cases:
  - name: getppid
    run: umask 022; loop 100000
    measure: {metrics: [insn.kernel], threshold: 0.1%}
