# SPDX-License-Identifier: GPL-2.0-or-later
description: One kernel against itself, on the instruction clock.
kernels:
  source: linux-6.12
programs: [loop.c]
params: {calls: 100000}
cases:
  - name: getppid
    run: loop $calls
    measure: {clock: instructions}
