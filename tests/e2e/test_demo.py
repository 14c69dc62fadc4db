# SPDX-License-Identifier: GPL-2.0-or-later
"""The demo, a real VFIO race in Linux 6.12, as shipped and with its fix moved about."""

import json
import shutil
from pathlib import Path

import pytest

DEMO = "scenarios/vfio-revoke-fork"
RACE = "revoke-during-fork"
FIX = "{patches: [recheck-pmd.patch]}"


@pytest.fixture(scope="module")
def demo(module_lab):
    return module_lab.json("run", module_lab.root / DEMO, "--arch", "x86_64")


def run_race(lab, *args, status, baseline="{}", patched=FIX):
    """Runs the racy case of a copy of the demo, and gives the run's verdict and the case."""
    path = shutil.copytree(lab.root / DEMO, lab.folder / "demo") / "scenario.yaml"
    before, after = path.read_text().split(f"  patched: {FIX}\n")
    path.write_text(f"{before}  baseline: {baseline}\n  patched: {patched}\n{after}trials: 1\n")
    report = lab.json("run", path, "--arch", "x86_64", "--case", RACE, *args, status=status)
    return report["verdict"], lab.cases(report)[RACE]


def outcomes(case):
    return set(case["baseline"]["outcomes"]), set(case["patched"]["outcomes"])


def test_the_demo_passes_on_matched_kernels(demo):
    assert demo["verdict"] == "pass"
    assert demo["results"][0]["matched"] is True
    assert demo["results"][0]["instrumentation"] == ["a pause point in copy_huge_pmd"]


def test_the_mail_tells_the_bug_in_its_own_terms(demo, lab):
    mail = " ".join(lab("report", demo["dir"], "--format", "mail").stdout.split())
    for words in ('I tested "mm/huge_memory: recheck a special PMD under the lock at fork"',
                  "Without the patch, the child could still read the BAR (5 of 5 runs).",
                  "With the patch, the child took SIGBUS (5 of 5 runs).",
                  "In every run, the hold in copy_huge_pmd() worked.",
                  "The kernel log stayed clean in every run.", "without KASAN or lockdep"):
        assert words in mail
    assert not any(word in mail for word in ("pid", "0x7f", "KVM failed", "saved state", " --"))


def test_the_manual_shows_the_mail_as_it_is(demo, lab):
    """Up to the set-up, which names this host's compiler and emulator."""
    mail = lab("report", demo["dir"], "--format", "mail").stdout
    story = mail[mail.index("I found"):mail.index("The set-up:")]
    assert story in (lab.root / "docs/mail.md").read_text()


def test_a_bar_revoked_before_fork_gives_sigbus_on_both_sides(demo, lab):
    case = lab.cases(demo)["revoke-before-fork"]
    assert case["verdict"] == "pass"
    assert outcomes(case) == ({"sigbus"}, {"sigbus"})


def test_a_bar_revoked_during_fork_survives_only_on_the_baseline(demo, lab):
    case = lab.cases(demo)[RACE]
    assert case["verdict"] == "fixed"
    assert case["baseline"]["outcomes"] == {"ok": 5}
    assert case["patched"]["outcomes"] == {"sigbus": 5}


def kernel_files(report):
    """What tells the cached kernels of a run from rebuilt ones, which have the same bytes."""
    builds = sorted(Path(report["dir"]).glob("*/kernels/*/build.json"))
    paths = [Path(json.loads(build.read_text())["vmlinux"]) for build in builds]
    return [(path, path.stat().st_ino, path.stat().st_mtime_ns) for path in paths]


def test_a_second_run_builds_nothing(demo, lab):
    before = kernel_files(demo)
    again = lab("run", "--json", lab.root / DEMO, "--arch", "x86_64", "--trials", "1",
                "--case", "revoke-before-fork")
    assert len(before) == 2
    assert kernel_files(json.loads(again.stdout)) == before
    for step in "Configuring", "Building", "Compiling":
        assert step not in again.stderr


def test_the_fix_on_both_sides_is_inconclusive(lab):
    verdict, case = run_race(lab, baseline=FIX, status=3)
    assert (verdict, case["claim_verdict"]) == ("inconclusive", "inconclusive")
    assert outcomes(case) == ({"sigbus"}, {"sigbus"})


def test_the_fix_on_neither_side_refutes_the_claim(lab):
    verdict, case = run_race(lab, patched="{}", status=1)
    assert (verdict, case["verdict"]) == ("refuted", "failing")
    assert outcomes(case) == ({"ok"}, {"ok"})


def test_swapped_sides_are_a_regression(lab):
    verdict, case = run_race(lab, baseline=FIX, patched="{}", status=1)
    assert (verdict, case["verdict"]) == ("regression", "regression")
    assert outcomes(case) == ({"sigbus"}, {"ok"})


def test_a_pause_that_timed_out_is_inconclusive_despite_sigbus(lab):
    verdict, case = run_race(lab, "--param", "pause_ms=10", "--param", "delay_ms=300", status=3)
    assert (verdict, case["verdict"]) == ("inconclusive", "inconclusive")
    assert outcomes(case) == ({"inconclusive"}, {"inconclusive"})
    for trial in case["baseline"]["trials"] + case["patched"]["trials"]:
        assert "the pause point copy timed out" in trial["reason"]
        assert [signal["signal"] for signal in trial["signals"]] == ["sigbus"]
