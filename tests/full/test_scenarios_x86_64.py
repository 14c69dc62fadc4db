# SPDX-License-Identifier: GPL-2.0-or-later
"""The shipped scenarios on x86_64, but for the demo. They need Linux 5.10 and 6.12 built."""

import re

import pytest

RESULT = re.compile(r"^(ok|not ok) \d+ *(.*)$", re.MULTILINE)


def run(lab, name, status=0):
    path = lab.root / "scenarios" / name
    return lab.cases(lab.json("run", path, "--arch", "x86_64", status=status))


def metric(case, name):
    (found,) = [entry for entry in case["metrics"] if entry["name"] == name]
    return found


def test_a_broadcast_on_each_unshare_sends_ten_times_the_ipis(lab):
    calls = metric(run(lab, "hugetlb-fork-ipi", status=1)["fork-exit"], "ipi.call")
    assert calls["verdict"] == "regression"
    assert calls["patched"] >= 10 * calls["baseline"]


def test_churn_costs_double_and_the_call_graph_names_the_maple_tree(lab):
    case = run(lab, "mmap-churn", status=1)["churn"]
    cost = metric(case, "op")
    assert cost["verdict"] == "regression"
    assert cost["patched"] >= 2 * cost["baseline"]
    grown = [entry["name"] for entry in case["callgraph"]["functions"][:10] if entry["delta"] > 0]
    assert any(name.startswith(("mas_", "mt_", "mtree_")) for name in grown), grown


def test_copying_shmem_pmds_slows_fork_and_speeds_up_reading(lab):
    cases = run(lab, "shmem-fork-pmd")
    fork = metric(cases["fork-only"], "fork")
    assert fork["verdict"] == "accepted"
    assert fork["interval"][0] > 0
    assert metric(cases["fork-read"], "fork-read-exit")["verdict"] == "improved"
    for name in "inherited-pmds", "private-write", "shared-write", "parent-after-exit":
        assert cases[name]["verdict"] == "enabled"


def statuses_by_hand(output):
    """The status of each result in flat TAP, read without labctl."""
    for word, rest in RESULT.findall(output):
        directive = re.search(r"# (SKIP|XFAIL)\b", rest)
        yield directive[1].lower() if directive else "ok" if word == "ok" else "fail"


def test_selftests_give_the_results_that_they_give_by_hand(lab):
    cases = run(lab, "mm-selftests")
    assert len(cases) >= 10
    script = "echo 8 > /proc/sys/vm/nr_hugepages\n"
    script += "".join(f"echo '=== {name}'; {case['run']}\n" for name, case in cases.items())
    tests = [f"--kselftest=mm:{name}" for name in cases]
    guest = ["-k", "linux-6.12", "--arch", "x86_64", "--cpus", "2", *tests]
    sections = lab("exec", *guest, "--", "sh", "-c", script).stdout.split("=== ")[1:]
    outputs = dict(section.split("\n", 1) for section in sections)

    for name, case in cases.items():
        assert case["verdict"] == "pass", name
        by_hand = list(statuses_by_hand(outputs[name]))
        assert "ok" in by_hand, name
        for side in "baseline", "patched":
            assert [status for test in case["subtests"] for status in test[side]] == by_hand, name


@pytest.mark.parametrize("name", ["smoke", "syscalls", "core-costs", "smp-costs"])
def test_a_kernel_passes_against_itself(lab, name):
    assert {case["verdict"] for case in run(lab, name).values()} == {"pass"}


def test_an_old_kernel_starts_its_second_cpu_on_the_instruction_clock(lab):
    sides = ("--baseline", "linux-5.10", "--patched", "linux-5.10")
    report = lab.json("run", "smp-costs", "--arch", "x86_64", *sides)
    assert lab.cases(report)["shootdown"]["verdict"] == "pass"


def test_an_old_kernel_boots_with_kasan(lab):
    lab("exec", "-k", "linux-6.1", "--profile", "general-debug", "grep -q kasan /proc/kallsyms")
