# SPDX-License-Identifier: GPL-2.0-or-later
description: One kernel against itself, on the instruction clock.
kernels:
  source: linux-6.12
programs: [loop.c]
cases:
  - name: getppid
    run: loop 100000
    measure: {clock: instructions}
