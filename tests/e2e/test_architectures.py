"""One scenario on all three architectures, on Debian's own kernels."""

import json

SCENARIO = """
arch: [amd64, aarch64, ppc64]
kernels: {source: debian}
machine: {cpus: 2, devices: [{type: ivshmem, size: 16M, bind: vfio-pci}, {type: edu}]}
programs: [%s]
trials: 1
params: {proof: vfio-dev}
per_arch:
  ppc64le:
    # Linux 6.1 cannot bind vfio-pci on pseries; the full tests do that on 7.3.
    machine: {mmu: hash, devices: [{type: ivshmem}, {type: edu}]}
    params: {proof: iommu_group}
cases:
  - name: devices
    run: |
      cd /sys/bus/pci/devices
      [ -e $LAB_DEVICE0/$proof ] && grep -q 0x11e8 $LAB_DEVICE1/device && orphan
    expect: {outcome: sigbus, code: BUS_ADRERR}
"""


def test_devices_and_signals_work_everywhere_and_a_boot_is_clean(lab):
    program = json.dumps(str(lab.root / "tests/programs/orphan.c"))
    report = lab.json("run", lab.write("s.yaml", SCENARIO % program))
    assert [result["arch"] for result in report["results"]] == ["x86_64", "arm64", "ppc64le"]
    for result in report["results"]:
        (case,) = result["cases"]
        assert case["patched"]["outcomes"] == {"sigbus": 1}
        assert case["patched"]["findings"] == []
