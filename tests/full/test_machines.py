"""The keys of `machine:`, held against what the guests say that they got."""

import pytest

MACHINES = {
    "x86_64": ("linux-6.12", {
        "cpus: 4, topology: {sockets: 2, cores: 2}, numa: 2, firmware: seabios":
            "grep -qx 2-3 /sys/devices/system/cpu/cpu3/topology/package_cpus_list",
    }),
    "arm64": ("linux-6.12", {
        "cpu: cortex-a72, cpus: 2, numa: 2": "grep -q 0xd08 /proc/cpuinfo",
    }),
    "ppc64le": ("linux-7.3", {
        "cpu: POWER8, mmu: hash": "grep -q POWER8 /proc/cpuinfo",
        "cpu: POWER10, mmu: radix, cpus: 2, numa: 2": "grep -q POWER10 /proc/cpuinfo",
        "firmware: slof": "test -d /sys/firmware/devicetree/base/openprom",
    }),
}


@pytest.mark.parametrize("arch", MACHINES)
def test_each_shape_boots_as_asked(lab, arch):
    source, shapes = MACHINES[arch]
    cases = "".join(f"  - {{name: shape{number}, machine: {{{shape}}}, run: '{proof}'}}\n"
                    for number, (shape, proof) in enumerate(shapes.items()))
    text = f"arch: {arch}\nkernels: {{source: {source}}}\ntrials: 1\ncases:\n{cases}"
    report = lab.json("run", lab.write("s.yaml", text), status=None)
    assert {name: case["reason"] for name, case in lab.cases(report).items()
            if case["verdict"] != "pass"} == {}
    assert len(lab.cases(report)) == len(shapes)


@pytest.mark.parametrize("arch, package, size", [
    ("arm64", "linux-image-6.12-arm64-16k", 16), ("ppc64le", "linux-image-6.12-powerpc64le", 4)])
def test_another_page_size(lab, arch, package, size):
    scenario = lab.write("s.yaml", f"""
arch: {arch}
kernels: {{source: "debian:{package}"}}
machine: {{page_size: {size}K}}
trials: 1
cases: [{{name: pages, run: "grep -q 'KernelPageSize: *{size} kB' /proc/self/smaps"}}]
""")
    assert lab.cases(lab.json("run", scenario))["pages"]["patched"]["outcomes"] == {"ok": 1}
