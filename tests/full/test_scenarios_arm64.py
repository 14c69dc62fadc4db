# SPDX-License-Identifier: GPL-2.0-or-later
"""The shipped scenarios on arm64. They need one kernel built from source, Linux 6.12."""

import pytest


def run(lab, name):
    return lab.cases(lab.json("run", lab.root / "scenarios" / name, "--arch", "arm64"))


def test_the_vfio_race_is_fixed(lab):
    cases = run(lab, "vfio-revoke-fork")
    assert cases["revoke-before-fork"]["verdict"] == "pass"
    assert cases["revoke-during-fork"]["verdict"] == "fixed"
    assert set(cases["revoke-during-fork"]["baseline"]["outcomes"]) == {"ok"}


def test_a_local_tlb_flush_takes_the_place_of_each_broadcast(lab):
    case = run(lab, "arm64-cow-tlbi")["write-after-fork"]
    metrics = {metric["name"]: metric for metric in case["metrics"]}
    assert [name for name in metrics if metrics[name]["judged"]] == ["tlbi.broadcast"]
    assert metrics["tlbi.broadcast"]["verdict"] == "improved"
    for name, sign in ("tlbi.broadcast", -1), ("tlbi.local", 1):
        change = metrics[name]["patched"] - metrics[name]["baseline"]
        assert change == pytest.approx(sign * 2 * 1024 * 15, rel=0.02)


def test_a_local_tlb_flush_is_improved_on_the_wall_clock(lab):
    case = lab.cases(lab.json("run", "arm64-cow-tlbi", "--clock", "wall"))["write-after-fork"]
    judged = [(m["name"], m["clock"], m["verdict"]) for m in case["metrics"] if m["judged"]]
    assert judged == [("page", "wall", "improved")]


@pytest.mark.parametrize("name", ["smoke", "syscalls", "core-costs", "smp-costs"])
def test_a_kernel_passes_against_itself(lab, name):
    assert {case["verdict"] for case in run(lab, name).values()} == {"pass"}
