# The general profile with KASAN, lockdep, UBSAN, DEBUG_VM and kmemleak, which slow a guest down.

[profile]
fragments = core mm trace {arch} debug
features = general general-debug
timeout_scale = 4
debug = true
