# The timing profile with KASAN, lockdep, UBSAN and DEBUG_VM, which slow a guest down.

[profile]
fragments = core mm trace {arch} debug
timeout_scale = 4
debug = true
