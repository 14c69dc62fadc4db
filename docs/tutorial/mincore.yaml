version: 2
kernels:
  source: linux-6.12
  baseline: {patches: [cleanup.patch]}
  patched: {patches: [cleanup.patch, fix.patch]}
programs: [repro.c]
cases:
  - name: unmapped
    description: mincore() is called on a page that has just been unmapped.
    outcomes: {ok: it failed with ENOMEM, oops: the kernel oopsed}
    run: repro
    claim: fixed
