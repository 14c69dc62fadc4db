# Small and quick to build, with what mm work needs and no checker that distorts timing.

[profile]
fragments = core mm trace {arch}
