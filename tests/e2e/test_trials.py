"""What one guest can do, and the outcome that each gets."""

import json
from pathlib import Path

import pytest

SCENARIO = r"""
kernels: {source: linux-6.12}
programs: [%s]
trials: 1
params: {greeting: "it's $HOME"}
setup: echo set up > /tmp/state
cases:
  - name: fine
    run: |
      grep -q 'set up' /tmp/state && [ "$greeting" = "it's \$HOME" ] && [ -n "$LAB_SEED" ] || exit 1
      echo Oops | tee /dev/console
      printf '<0>BUG: kernel NULL pointer dereference\nOops: 0002 [#1] SMP\n' > /dev/kmsg
      sh -c 'kill -SEGV $$'
      mkdir -p 'a dir'; echo kept > 'a dir/file'
    collect: [a dir]
    evidence: [{kprobe: do_mkdirat}, {tracepoint: "signal:signal_generate", filter: sig == 11}]
  - name: grandchild
    run: orphan
    expect: {outcome: sigbus, process: grand child, code: BUS_ADRERR}
  - name: unreached
    run: "true"
    evidence: [{kprobe: do_mkdirat}]
  - name: panic
    run: echo PANIC > /sys/kernel/debug/provoke-crash/DIRECT
    timeout: 10m
  - name: oops
    run: echo EXCEPTION > /sys/kernel/debug/provoke-crash/DIRECT
    timeout: 10m
  - name: muted-warning
    run: dmesg -n 1; echo WARNING > /sys/kernel/debug/provoke-crash/DIRECT
  - name: ignored-warning
    run: echo WARNING > /sys/kernel/debug/provoke-crash/DIRECT
    ignore: [lkdtm_WARNING]
  - name: endless
    run: sleep 1000
    timeout: 1s
  - name: reboot
    run: reboot -f
  - name: bad-setup
    setup: "false; true"
    run: "true"
  - name: unmet
    run: "false"
    requires: {min_kernel: "6.13"}
"""


@pytest.fixture(scope="module")
def report(module_lab):
    program = json.dumps(str(module_lab.root / "tests/programs/orphan.c"))
    return module_lab.json("run", module_lab.write("s.yaml", SCENARIO % program), status=4)


def first_trial(lab, report, case):
    return lab.cases(report)[case]["patched"]["trials"][0]


@pytest.mark.parametrize("case, outcome, verdict", [
    ("fine", "ok", "pass"),
    ("grandchild", "sigbus", "pass"),
    ("unreached", "inconclusive", "inconclusive"),
    ("panic", "panic", "failing"),
    ("oops", "oops", "failing"),
    ("muted-warning", "warning", "failing"),
    ("ignored-warning", "ok", "pass"),
    ("endless", "timeout", "failing"),
    ("reboot", "inconclusive", "inconclusive"),
    ("bad-setup", "error", "inconclusive"),
    ("unmet", "skip", "skipped"),
])
def test_each_ending_has_its_own_outcome(lab, report, case, outcome, verdict):
    result = lab.cases(report)[case]
    assert list(result["baseline"]["outcomes"]) == list(result["patched"]["outcomes"]) == [outcome]
    assert result["verdict"] == verdict


def test_a_signal_in_a_reaped_grandchild_comes_with_its_details(lab, report):
    (signal,) = first_trial(lab, report, "grandchild")["signals"]
    assert signal["pid"] > 1
    assert (signal["process"], signal["address"]) == ("grand child", "0x70000008")


def test_an_oops_names_its_function_and_source_line(lab, report):
    (finding,) = lab.cases(report)["oops"]["patched"]["findings"]
    assert (finding["function"], finding["phase"]) == ("lkdtm_EXCEPTION", "case")
    assert finding["frames"][0]["file"] == "drivers/misc/lkdtm/bugs.c"


def test_an_ignored_finding_stays_visible(lab, report):
    (finding,) = lab.cases(report)["ignored-warning"]["patched"]["findings"]
    assert finding["ignored"]


def test_a_timeout_says_where_the_case_was(lab, report):
    assert "nanosleep" in first_trial(lab, report, "endless")["reason"]


def test_collected_files_come_back(lab, report):
    folder = Path(report["dir"], first_trial(lab, report, "fine")["id"])
    assert (folder / "files/lab/work/a dir/file").read_text() == "kept\n"


def test_the_report_is_a_function_of_the_folder(lab, report):
    assert lab.json("report", report["dir"])["results"] == report["results"]


def test_replay_repeats_a_trial_without_the_cache(lab, report):
    original = first_trial(lab, report, "oops")
    again = lab.json("replay", report["dir"], original["id"],
                     env={"LABCTL_CACHE_DIR": str(lab.folder / "empty")})
    assert (again["outcome"], again["reproduced"]) == ("oops", True)
    assert again["trial"]["seed"] == original["seed"]


def test_replay_gives_a_shell_after_set_up(lab, report):
    shell = lab("replay", report["dir"], "fine/baseline-1", "--shell",
                stdin="cat /tmp/state\nexit\n")
    assert "set up" in shell.stdout


def test_a_kernel_that_never_boots_is_a_regression(lab):
    scenario = lab.write("s.yaml", """
kernels: {source: linux-6.12, patched: {cmdline: rdinit=/nothing}}
cases: [{name: boot, run: "true"}]
""")
    case = lab.cases(lab.json("run", scenario, status=1))["boot"]
    assert (case["baseline"]["outcomes"], case["patched"]["outcomes"]) == (
        {"ok": 5}, {"boot-failure": 5})


def test_a_boot_that_hangs_ends_at_its_deadline(lab):
    scenario = lab.write("s.yaml", """
kernels: {source: linux-6.12}
machine: {cmdline: rdinit=/nothing root=/dev/never rootwait, boot_timeout: 2s}
trials: 1
cases: [{name: boot, run: "true"}]
""")
    trial = first_trial(lab, lab.json("run", scenario, status=3), "boot")
    assert trial["outcome"] == "boot-failure" and "within 2 s" in trial["reason"]


def test_another_machine_than_the_one_asked_for_is_an_error(lab):
    done = lab("exec", "-k", "linux-6.12", "--cpus", 2, "--cmdline", "maxcpus=1", "true",
               status=125)
    assert "cpus is 1, not the 2" in done.stderr
