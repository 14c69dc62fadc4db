# SPDX-License-Identifier: GPL-2.0-or-later
"""Bisections of one history over real Linux 6.12, so that they share their kernels."""

import itertools
import json
import signal
from pathlib import Path
from types import SimpleNamespace

import pytest

FILE = "kernel/exec_domain.c"
LENGTH = 32
UNBUILDABLE, CRASHING, OOPS, FLAKY, SLOW = 16, 22, 25, 26, 27

SYSCALL = "\tunsigned int old = current->personality;\n"
SHOW = "static int execdomains_proc_show(struct seq_file *m, void *v)\n{\n"
FAULT = "static noinline void %s(void)\n{\n\t*(volatile int *)%d = 0;\n}\n\n"


def planted(name, address, condition):
    return SHOW, FAULT % (name, address) + SHOW + f"\tif ({condition})\n\t\t{name}();\n"


BREAK = (SYSCALL, SYSCALL + "\tno_such_variable++;\n")
CRASH = (SYSCALL, SYSCALL + "\tBUG();\n")
EDITS = {
    UNBUILDABLE: BREAK,
    UNBUILDABLE + 1: BREAK[::-1],
    CRASHING: CRASH,
    CRASHING + 1: CRASH[::-1],
    OOPS: planted("planted_oops", 8, "current->personality == PER_LINUX32"),
    FLAKY: planted(
        "planted_race", 16, "current->personality != PER_LINUX32 && !get_random_u32_below(3)"
    ),
    # The call costs about 160 instructions.
    SLOW: (SYSCALL, SYSCALL + '\tasm volatile(".rept 8; nop; .endr");\n'),
}
SUBJECTS = {OOPS: 'exec_domain: add <b>"markup"</b> and \x1b[31m colour'}

SCENARIO = """
kernels: {source: linux-6.12}
programs: [spin.c]
cases:
  - {name: oops, run: linux32 cat /proc/execdomains}
  - {name: flaky, run: linux64 cat /proc/execdomains}
  - {name: slow, run: spin, measure: {clock: instructions}}
"""
SPIN = (Path(__file__).parents[1] / "programs/spin.c").read_text()


@pytest.fixture(scope="module")
def history(linux_clone):
    tree = linux_clone()
    commits = [tree.git("rev-parse", "HEAD")]
    for number in range(1, LENGTH + 1):
        text = tree.read(FILE, commits[-1]).replace(*EDITS.get(number, ("", "")))
        changes = {FILE: text + f"/* step {number} */\n"}
        subject = SUBJECTS.get(number, f"exec_domain: step {number}")
        # After the skip, the search has two equally good splits, and git orders those by id.
        for attempt in itertools.count():
            commit = tree.commit(f"{subject}\n\nAttempt {attempt}\n", changes, commits[-1])
            if number != CRASHING or commit > commits[LENGTH - CRASHING]:
                break
        commits.append(commit)
    return SimpleNamespace(tree=tree, commits=commits)


@pytest.fixture(scope="module")
def lab(module_lab):
    module_lab.write("spin.c", SPIN)
    module_lab.write("scenario.yaml", SCENARIO)
    return module_lab


def arguments(history, *more, good=0, bad=LENGTH):
    ends = ("--good", history.commits[good], "--bad", history.commits[bad])
    return ("bisect", "scenario.yaml", "--tree", history.tree, *ends, *more)


def assert_found(history, result, number):
    assert result["verdict"] == "confirmed"
    assert result["culprit"]["commit"] == history.commits[number]
    assert result["fixes"].startswith(f'Fixes: {history.commits[number][:12]} ("exec_domain: ')
    assert result["confidence"] >= 0.99
    skipped = {s["commit"]: s["problem"] for s in result["steps"] if s["mark"] == "skip"}
    assert len(skipped) == 2
    assert "does not compile" in skipped[history.commits[UNBUILDABLE]]
    assert "personality" in skipped[history.commits[CRASHING]]
    (folder,) = result["confirmations"]
    report = json.loads((Path(folder) / "report.json").read_text())
    assert report["verdict"] == "regression"
    assert history.commits[number - 1][:12] in report["results"][0]["kernels"]["baseline"]["source"]


def snapshot(tree):
    files = (path for path in tree.path.rglob("*") if path.is_file())
    return {path: path.stat().st_mtime_ns for path in files}


def test_oops_is_found_across_an_interruption(lab, history):
    before = snapshot(history.tree)
    command = arguments(history, "--case", "oops")
    with lab.start(*command) as first:
        for line in first.stderr:
            if "is skipped" in line:
                first.send_signal(signal.SIGINT)
                break
        out, err = first.communicate()
    assert (first.returncode, out) == (130, ""), err

    result = lab.json(*command)
    assert_found(history, result, OOPS)
    assert "planted_oops" in result["target"]["signatures"][0]
    resumed = [step["resumed"] for step in result["steps"]]
    assert resumed[:3] == [True] * 3 and not resumed[-1]
    assert len(list(Path(result["dir"]).glob("runs/*"))) == len(resumed)
    assert snapshot(history.tree) == before
    step = next(run for run in Path(result["dir"]).glob("runs/*")
                if not (run / "report.json").exists() and any(run.rglob("trial.json")))
    assert lab.json("replay", step)["reproduced"]

    again = lab(*command)
    assert again.stderr.count("done earlier") == len(resumed)
    subject = SUBJECTS[OOPS].replace("\x1b", r"\x1b")
    assert again.stdout.startswith(f'Fixes: {history.commits[OOPS][:12]} ("{subject}")\n')
    assert "\x1b" not in again.stdout + again.stderr


def test_oops_of_one_run_in_three_is_found(lab, history):
    result = lab.json(*arguments(history, "--case", "flaky"))
    assert_found(history, result, FLAKY)
    assert "planted_race" in result["target"]["signatures"][0]


def test_slowdown_is_found_with_its_share(lab, history):
    result = lab.json(*arguments(history, "--case", "slow"))
    assert_found(history, result, SLOW)
    assert result["target"]["metric"]["change"] == pytest.approx(0.05, abs=0.015)
    assert result["share"] == pytest.approx(1, abs=0.05)


def test_fix_is_found_and_gets_no_fixes_line(lab, history):
    out = lab(*arguments(history, "--case", "oops", good=CRASHING, bad=OOPS - 1)).stdout
    assert out.startswith(f"Fixed by commit {history.commits[CRASHING + 1][:12]} ")
    assert "Fixes:" not in out


def test_metric_is_chosen_where_an_oops_comes_first(lab, history):
    result = lab.json(*arguments(history, "--metric", "op", good=OOPS - 1, bad=SLOW))
    assert result["culprit"]["commit"] == history.commits[SLOW]


def test_fix_option_takes_no_regression_for_its_target(lab, history):
    options = ("--case", "oops", "--fix")
    result = lab.json(*arguments(history, *options, good=CRASHING, bad=CRASHING + 1))
    assert result["target"]["fix"] and result["culprit"]["commit"] == history.commits[CRASHING + 1]
    command = arguments(history, *options, good=OOPS - 1, bad=OOPS)
    assert "not shown to differ in the way asked for" in lab(*command, status=3).stdout


def test_build_failure_is_found_on_request(lab, history):
    result = lab.json(*arguments(history, "--build", good=UNBUILDABLE - 2, bad=UNBUILDABLE))
    assert result["culprit"]["commit"] == history.commits[UNBUILDABLE]
    assert result["target"]["signatures"] == [FILE]
    command = arguments(history, "--build", good=UNBUILDABLE - 2, bad=UNBUILDABLE - 1)
    assert "the bad end compiles" in lab(*command, status=3).stdout


def test_skipped_parent_leaves_a_range(lab, history):
    skip = ("--skip", history.commits[OOPS - 1])
    command = arguments(history, "--case", "oops", *skip, good=OOPS - 2, bad=OOPS)
    result = lab.json(*command, status=3)
    assert [each["commit"] for each in result["candidates"]] == history.commits[OOPS - 1:OOPS + 1]
    assert result["culprit"] is None and result["fixes"] is None
    assert lab(*command, status=3).stdout.startswith("Undecided: it is one of 2 commits")


def test_change_of_instrumentation_confirms_nothing(lab, history):
    """Each alternative fits one commit's last line, and changes nothing that is compiled."""
    for number in (OOPS - 1, OOPS):
        line = f"/* step {number} */"
        hunk = f"@@ -50 +50 @@\n-{line}\n+/* seen */\n"
        lab.write(f"{number}.patch", f"--- a/{FILE}\n+++ b/{FILE}\n{hunk}")
    instrument = f"linux-6.12, instrument: [[{OOPS}.patch, {OOPS - 1}.patch]]"
    path = lab.write("instrumented.yaml", SCENARIO.replace("linux-6.12", instrument))
    command = arguments(history, "--case", "oops", good=OOPS - 1, bad=OOPS)
    out = lab("bisect", path, *command[2:], status=3).stdout
    assert "different alternatives of the instrumentation" in out
    assert "Fixes:" not in out


def test_ends_that_do_not_differ_are_undecided(lab, history):
    command = arguments(history, "--case", "oops", "--budget", "4", bad=OOPS - 1)
    assert "the ends were not shown to differ" in lab(*command, status=3).stdout


def test_end_that_does_not_build_is_undecided(lab, history):
    command = arguments(history, "--case", "oops", bad=UNBUILDABLE)
    assert "does not compile" in lab(*command, status=3).stdout


def test_several_differences_are_offered_as_options(lab, history):
    error = lab(*arguments(history, "--case", "oops", "--case", "slow"), status=2).stderr
    assert "--case oops --signature" in error and "--case slow --metric op" in error
