# SPDX-License-Identifier: GPL-2.0-or-later
description: A patch that adds 2% to a system call on x86_64.
kernels:
  source: linux-6.12
  patched: {patches: [slower.patch]}
programs: [loop.c]
cases:
  - name: getppid
    run: loop 100000
    measure: {clock: instructions}
