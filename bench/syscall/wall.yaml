# SPDX-License-Identifier: GPL-2.0-or-later
description: One kernel against itself, on the wall clock.
kernels:
  source: linux-6.12
programs: [loop.c]
cases:
  - name: getppid
    run: loop 100000
    measure: {clock: wall}
