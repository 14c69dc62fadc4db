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


def test_a_local_tlb_flush_is_improved_on_the_wall_clock(lab):
    case = run(lab, "arm64-cow-tlbi")["write-after-fork"]
    judged = [(m["name"], m["clock"], m["verdict"]) for m in case["metrics"] if m["judged"]]
    assert judged == [("page", "wall", "improved")]


@pytest.mark.parametrize("name", ["smoke", "syscalls", "core-costs"])
def test_a_kernel_passes_against_itself(lab, name):
    assert {case["verdict"] for case in run(lab, name).values()} == {"pass"}
