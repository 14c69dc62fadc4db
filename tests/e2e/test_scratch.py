"""Scratch disks, and a second boot after a power cut or a reboot."""

import json

import pytest

# Both words reach the disk, which O_DIRECT ensures. A flush follows only the first.
WRITE = """
for disk in $LAB_SCRATCH0 $LAB_SCRATCH1; do
    echo flushed | dd of=$disk bs=4096 conv=sync,fsync oflag=direct 2>/dev/null
    echo cached | dd of=$disk bs=4096 seek=1 conv=sync oflag=direct 2>/dev/null
done
"""
READ = "for disk in $LAB_SCRATCH0 $LAB_SCRATCH1; do head -c 8192 $disk | tr -d '\\0'; done"
OLD = "grep -q side=old /proc/cmdline"
WORDS = {"outcomes": {"fail": "the data was lost"}}
DISKS = {"scratch": ["16M", {"size": "32M", "bus": "nvme"}]}


def write(lab, cases, **keys):
    return lab.write("s.yaml", json.dumps({
        "version": 2, "kernels": {"source": "debian", "baseline": {"cmdline": "side=old"}},
        "machine": DISKS, "trials": 1, "budget": 1, **keys,
        "cases": [{"name": name, **case} for name, case in cases.items()]}))


@pytest.fixture(scope="module")
def boots(module_lab):
    return module_lab.json("run", write(module_lab, {
        "power-cut": {"run": WRITE, "then": {"after": "power-cut", "run": READ}},
        "reboot": {"run": WRITE, "then": {"after": "reboot", "run": READ}},
        "second-fails": {"run": "true", "then": {"after": "reboot", "run": OLD}, **WORDS},
        "first-fails": {"run": "false", "then": {"after": "reboot", "run": "echo again"}, **WORDS},
    }), status=3)


def output(lab, report, case):
    trial = lab.cases(report)[case]["patched"]["trials"][0]["id"]
    return (lab.folder / report["dir"] / trial / "stdout.log").read_text().split()


# The second disk is on NVMe, which keeps all that has reached it.
@pytest.mark.parametrize("case, words", [
    ("power-cut", ["flushed"]), ("reboot", ["flushed", "cached"]),
])
def test_only_a_power_cut_loses_what_was_not_flushed(lab, boots, case, words):
    assert lab.cases(boots)[case]["verdict"] == "pass"
    assert output(lab, boots, case) == words + ["flushed", "cached"]


def test_the_second_boot_decides_too(lab, boots):
    case = lab.cases(boots)["second-fails"]
    assert (case["baseline"]["outcomes"], case["patched"]["outcomes"]) == ({"ok": 1}, {"fail": 1})


def test_there_is_no_second_boot_after_a_failure(lab, boots):
    assert lab.cases(boots)["first-fails"]["verdict"] == "failing"
    assert output(lab, boots, "first-fails") == []


def test_the_mail_says_what_the_disks_went_through_and_what_they_cannot_show(lab, boots):
    mail = " ".join(lab("report", boots["dir"], "--format", "mail", status=None).stdout.split())
    assert "In every run, the power was cut and the guest booted again." in mail
    assert "16 MiB virtio disk, 32 MiB nvme disk" in mail
    assert "cannot show a missing flush" in mail.split("What was not tested")[1]
    assert "cannot show a missing flush" in (lab.folder / boots["dir"] / "report.html").read_text()
    assert "the data was lost: exit status 1, in the second boot" in mail
    assert "it failed: exit status 1, in the first boot" in mail
    assert "data was lost" not in lab.cases(boots)["first-fails"]["reason"]


def test_the_disks_are_not_kept(lab, boots):
    assert not list((lab.folder / boots["dir"]).rglob("scratch"))


# Of Debian's kernels, only ppc64le's has e1000e.
@pytest.mark.parametrize("arch, card", [("arm64", "virtio-net"), ("ppc64le", "e1000e")])
def test_other_architectures_have_both_buses_and_the_cards(lab, arch, card):
    done = lab("exec", "-k", "debian", "-a", arch, "--scratch", "16M", "--scratch", "32M:nvme",
               "--device", "virtio-net", "--device", card,
               "wc -c <$LAB_SCRATCH0; wc -c <$LAB_SCRATCH1; ls /sys/class/net")
    assert done.stdout.split() == [str(16 << 20), str(32 << 20), "eth0", "eth1", "lo"]


def test_libvirt_refuses_scratch_disks_by_name(lab):
    done = lab("run", write(lab, {"a": {"run": "true"}}), "--backend", "libvirt", status=2)
    assert "scratch disks do not work through libvirt" in done.stderr
