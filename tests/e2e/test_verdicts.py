"""No pass that was not earned. Both sides are one kernel, told apart by its command line."""

import json

import pytest

WARN = "echo WARNING > /sys/kernel/debug/provoke-crash/DIRECT"
OTHER_WARNING = "echo WARNING_MESSAGE > /sys/kernel/debug/provoke-crash/DIRECT"
OLD = "grep -q side=old /proc/cmdline"


def patched(command):
    return f"{OLD} || {{ {command}; }}"


def result(template):
    """Prints `ok` on the baseline, and `not ok` when patched."""
    return f"{OLD} && r=ok || r='not ok'; {template}"


REGRESSIONS = {
    "signal-behind-warning": {"run": f"{WARN}; {patched('orphan')}"},
    "hang-behind-subtest": {
        "run": f"echo 1..1; echo not ok 1 known; {patched('sleep 1000')}; exit 1", "timeout": "3s",
    },
    "warning-before-expected": {"run": f"{patched(OTHER_WARNING)}; {WARN}", "expect": "warning"},
    "other-oops": {
        "run": f"{OLD} && how=BUG || how=EXCEPTION; "
               "echo $how > /sys/kernel/debug/provoke-crash/DIRECT",
        "expect": "oops",
    },
    "status-after-expected": {"run": f"{WARN}; {patched('exit 1')}", "expect": "warning"},
    "in-a-pipe": {"run": f"{OLD} | tee log"},
    "first-line": {"run": f"{OLD}\necho done\n"},
    "in-a-job": {"run": f"{OLD} & wait"},
    "in-a-loop": {"run": f'for t in a b; do sh -c "[ $t = b ] && {OLD}"; done; echo done'},
    "standard-error": {"run": result('echo "$r 1 a" >&2')},
    "kernel-log": {"run": result('echo "<6>$r 1 a" > /dev/kmsg')},
    "dressed-up": {"run": result(r'printf "[ 1.5] \t\033[1m%s\033[0m 1 a\n" "$r"')},
    "ltp": {"run": patched("echo 'a.c:9: TFAIL: wrong' >&2")},
}
OTHERS = {
    "misspelt": ("inconclusive", {"run": "reproo | tee log"}),
    "misspelt-job": ("inconclusive", {"run": "taskset 1 reproo & wait $! || true"}),
    "misspelt-file": ("inconclusive", {"run": "sh tset.sh | tee log"}),
    "status-test": ("fixed", {"run": f"sh -c '{OLD} || exit 22'; [ $? = 22 ]"}),
    "went-on": ("pass", {"run": "insmod absent.ko; echo done"}),
    "no-command": ("inconclusive", {"run": "# todo"}),
    "syntax-error": ("inconclusive", {"run": "if true; then", "expect": "fail"}),
    "never-ran": ("inconclusive", {"run": f"if {OLD}; then exit 32; fi", "claim": "fixed"}),
    "explained": ("failing", {"run": "echo no such device >&2; exit 1"}),
    "bad-setup": ("inconclusive", {"setup": "echo no swap here >&2; false", "run": "true"}),
    "closed-pipe": ("pass", {"run": "yes | head -1"}),
    "condition": ("pass", {"run": f"if {OLD}; then echo old; fi"}),
    "titled": ("pass", {
        "run": f"if {OLD}; then {WARN}; else {OTHER_WARNING}; fi",
        "expect": {"outcome": "warning", "title": "in lkdtm_WARNING"},
    }),
    "unmeasured": ("pass", {"run": "echo METRIC op 5 ns"}),
}

# Results as KUnit prints them: at a level that the console does not show.
BOOT_TEST = """\
SPDX-License-Identifier: GPL-2.0
--- a/kernel/sys.c
+++ b/kernel/sys.c
@@ -1927,3 +1927,15 @@
+static int __init run_tests(char *result)
+{
+\tpr_info("KTAP version 1\\n1..1\\n");
+\tpr_info("    KTAP version 1\\n    # Subtest: suite\\n    1..1\\n");
+\tpr_info("    %sok 1 sums\\n", *result == 'f' ? "not " : "");
+\tpr_info("%sok 1 suite\\n", *result == 'f' ? "not " : "");
+\tfor (int i = 0; *result == 'o' && i < 40000; i++)
+\t\tpr_info("    # Subtest: another\\n");
+\treturn 1;
+}
+__setup("tests=", run_tests);
+
 SYSCALL_DEFINE1(umask, int, mask)
 {
 \tmask = xchg(&current->fs->umask, mask & S_IRWXUGO);
"""


def run(lab, cases, status, *options):
    scenario = {
        "kernels": {"source": "linux-6.12", "baseline": {"cmdline": "side=old"}},
        "programs": [str(lab.root / "tests/programs/orphan.c")],
        "trials": 1,
        "budget": 5,
        "cases": [{"name": name, **case} for name, case in cases.items()],
    }
    return lab.json("run", lab.write("s.yaml", json.dumps(scenario)), *options, status=status)


@pytest.fixture(scope="module")
def regressions(module_lab):
    return module_lab.cases(run(module_lab, REGRESSIONS, 1))


@pytest.fixture(scope="module")
def others(module_lab):
    return run(module_lab, {name: case for name, (_, case) in OTHERS.items()}, 4)


@pytest.mark.parametrize("name", REGRESSIONS)
def test_what_only_the_patched_side_shows_is_a_regression(regressions, name):
    assert regressions[name]["verdict"] == "regression", regressions[name]["reason"]


def test_flaky_subtests_do_not_delay_the_verdict_of_a_steady_one(lab):
    script = "echo 1..10; echo not ok 1 known; " + result('echo "$r 2 steady"; ') + (
        'for i in 3 4 5 6 7 8 9 10; do [ $((LAB_SEED >> i & 1)) = 0 ] && s=ok || s=$r; '
        'echo "$s $i flaky$i"; done')
    case = lab.cases(run(lab, {"a": {"run": script, "budget": 20}}, 1))["a"]
    assert (case["verdict"], len(case["patched"]["trials"])) == ("regression", 5)


@pytest.mark.parametrize("name", OTHERS)
def test_the_verdict_is_the_earned_one(module_lab, others, name):
    case = module_lab.cases(others)[name]
    assert case["verdict"] == OTHERS[name][0], case["reason"]


def test_the_report_quotes_standard_error_and_notes_unread_metrics(module_lab, others):
    for form in "text", "html":
        text = " ".join(module_lab("report", others["dir"], "--format", form).stdout.split())
        assert "no swap here" in text and "unmeasured prints METRIC lines" in text
        assert "In went-on, `insmod absent.ko` failed with status" in text
    text = module_lab("report", others["dir"]).stdout
    assert "| no such device" in text


def test_replay_takes_the_regression_and_not_what_fails_on_both_kernels(lab):
    report = run(lab, {"known": {"run": "false"}, "new": {"run": OLD}}, 1)
    assert "-new/patched-" in lab.json("replay", report["dir"])["trial"]["id"]


def test_a_damaged_trial_costs_only_its_own_answer(lab):
    report = run(lab, {"hurt": {"run": "true"}, "whole": {"run": "true"}}, 0, "--trials", "2")
    trial = lab.cases(report)["hurt"]["patched"]["trials"][0]["id"]
    with open(f"{report['dir']}/{trial}/trial.json", "w"):
        pass
    after = lab.json("report", report["dir"])
    cases = lab.cases(after)
    assert (cases["hurt"]["verdict"], cases["whole"]["verdict"]) == ("inconclusive", "pass")
    assert "trial.json is damaged" in cases["hurt"]["patched"]["trials"][0]["reason"]
    assert after["verdict"] != "pass" and after["tested_by"] is None


@pytest.mark.parametrize("before, after, status, words", [
    ("pass", "fail", 1, "failed kernel test: suite / sums"),
    ("fail", "fail", 0, "failed kernel test: suite / sums"),
    ("pass", "overflow", 4, "add log_buf_len=16M"),
])
def test_tests_that_the_kernel_runs_as_it_boots_are_read(lab, before, after, status, words):
    patch = str(lab.write("tests.patch", BOOT_TEST))
    scenario = {
        "kernels": {"source": "linux-6.12",
                    "baseline": {"patches": [patch], "cmdline": f"tests={before}"},
                    "patched": {"patches": [patch], "cmdline": f"tests={after}"}},
        "trials": 1, "budget": 5, "cases": [{"name": "boot", "run": "true"}],
    }
    done = lab("run", lab.write("s.yaml", json.dumps(scenario)), status=status)
    assert words in " ".join(done.stdout.split())
