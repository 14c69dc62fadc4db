# SPDX-License-Identifier: GPL-2.0-or-later
description: A patch to code that the case never runs.
kernels:
  source: linux-6.12
  patched: {patches: [unrelated.patch]}
programs: [loop.c]
cases:
  - name: getppid
    run: loop 100000
    measure: {clock: instructions}
