"""Untimed trials start from a saved state, and show nothing that a boot would not."""

import os
import time
from pathlib import Path

import pytest

LOOK = "date +%s; od -An -N16 -tx1 /dev/urandom | tr -d ' '; ls /tmp; touch /tmp/x; sleep 0.1"


def guest(lab, *args, status=0):
    return lab.json("exec", "-k", "linux-6.12", *args, status=status)


def own_machine():
    """A command line that no earlier test has saved a state for."""
    return ("--cmdline", f"lab.test={time.time_ns()}")


def state_of(lab, machine):
    (path,) = [
        log.parent for log in Path(lab.cache, "states").glob("*/state")
        if machine[1].encode() in (log.parent / "greeting").read_bytes()
    ]
    return path


@pytest.fixture(scope="module")
def saved(module_lab):
    machine = own_machine()
    return machine, guest(module_lab, *machine, LOOK)


def test_a_restored_guest_is_fresh(module_lab, saved):
    machine, first = saved
    began = int(time.time())
    later = [guest(module_lab, *machine, LOOK) for _ in range(2)]
    assert [done["trial"]["restored"] for done in [first, *later]] == [False, True, True]
    assert later[0]["trial"]["guest"] == first["trial"]["guest"]
    clocks, numbers = zip(*(done["stdout"].split() for done in later))
    assert all(began <= int(clock) <= time.time() for clock in clocks)
    assert len({*numbers, first["stdout"].split()[1]}) == 3


def test_cold_boots(module_lab, saved):
    assert not guest(module_lab, *saved[0], "--cold", "true")["trial"]["restored"]


@pytest.mark.parametrize("name, damage", [
    ("state", lambda data: data[:len(data) // 2]),
    ("state", lambda data: data[:9_000_000] + bytes([data[9_000_000] ^ 1]) + data[9_000_001:]),
    ("greeting", lambda data: data.replace(b"cpus=1", b"cpus=2")),
])
def test_a_damaged_state_costs_a_boot_and_no_more(module_lab, saved, name, damage):
    machine = saved[0]
    guest(module_lab, *machine, "true")
    path = state_of(module_lab, machine) / name
    before = path.stat()
    path.write_bytes(damage(path.read_bytes()))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    done = guest(module_lab, *machine, "echo fine")
    assert (done["stdout"], done["trial"]["restored"]) == ("fine\n", False)


def test_findings_at_boot_are_kept(lab):
    # RCU warns of a leaf that narrow.
    machine = ("--cmdline", f"lab.test={time.time_ns()} rcutree.rcu_fanout_leaf=1")
    first, second = (guest(lab, *machine, "true", status=123) for _ in range(2))
    assert second["trial"]["restored"]
    assert second["findings"] == first["findings"] and first["findings"][0]["phase"] == "boot"


@pytest.mark.parametrize("broken, verdict", [("patched", "regression"), ("baseline", "fixed")])
def test_a_difference_needs_guests_that_share_no_boot(lab, broken, verdict):
    report = lab.json("run", "-j2", lab.write("s.yaml", """
kernels: {source: linux-6.12, %s: {cmdline: lab.broken}}
trials: 5
cases: [{name: a, run: "! grep -q lab.broken /proc/cmdline"}]
""" % broken), status=None)
    case = lab.cases(report)["a"]
    assert case["verdict"] == verdict
    for side in "baseline", "patched":
        assert [trial["restored"] for trial in case[side]["trials"]][2:] == [True, False, False]


def test_a_machine_that_once_failed_to_boot_is_not_restored_again(lab):
    machine = own_machine()
    assert [guest(lab, *machine, "true")["trial"]["restored"] for _ in range(2)] == [False, True]
    lab("run", "--cold", "--trials", 1, "--budget", 1, lab.write("s.yaml", """
kernels: {source: linux-6.12}
machine: {cmdline: %s, boot_timeout: 10ms}
cases: [{name: a, run: "true"}]
""" % machine[1]), status=3)
    assert not guest(lab, *machine, "true")["trial"]["restored"]
