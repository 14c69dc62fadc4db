# SPDX-License-Identifier: GPL-2.0-or-later
"""Which changed lines run, on one real patched kernel, and what `check` makes of that."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

HOSTNAME = "\t\tmemcpy(u->nodename, tmp, len);\n"
DOMAIN = "\t\tmemcpy(u->domainname, tmp, len);\n"
LENGTH = "\n\tif (len < 0 || len > __NEW_UTS_LEN)\n\t\treturn -EINVAL;\n\terrno = -EFAULT;\n"
CHANGES = {
    "kernel/sys.c": [
        (HOSTNAME, HOSTNAME + '\t\t/* <b>a comment</b> */\n\t\tpr_info("host\\n");\n'
         '#ifdef CONFIG_NO_SUCH_OPTION\n\t\tpr_info("absent\\n");\n#endif\n'),
        (DOMAIN, DOMAIN + '\t\tpr_info("domain\\n");\n'),
        (LENGTH, '\n\tif (len == 4321)\n\t\tpr_info("odd\\n");\n' + LENGTH),
    ],
    "fs/pipe.c": [("\tint err = register_filesystem(&pipe_fs_type);\n",
                   '\tint err = register_filesystem(&pipe_fs_type);\n\n\tpr_info("boot\\n");\n')],
    "ipc/util.h": [("(INT_MAX >> ipcmni_seq_shift())", "((INT_MAX >> ipcmni_seq_shift()) - 7)")],
    "ipc/msg.c": [(" * linux/ipc/msg.c\n", " * Message queues.\n")],
}
REPRO = """\
#include <sys/msg.h>
#include <unistd.h>
/* The changed macro is used once the queues' numbers have wrapped around. */
int main(int argc, char **argv)
{
    for (int i = 0; i < (argc > 1 ? 1 : 100); i++)
        if (msgctl(msgget(IPC_PRIVATE, 0600), IPC_RMID, 0))
            return 1;
    return sethostname("a", 1);
}
"""
WITHOUT_PLUGINS = """#!/bin/sh
case "$*" in *-plugin*) echo "-plugin: invalid option" >&2; exit 1 ;; esac
exec {qemu} "$@"
"""


@pytest.fixture(scope="module")
def tree(linux_clone):
    tree = linux_clone()
    texts = {}
    for path, edits in CHANGES.items():
        texts[path] = tree.read(path)
        for old, new in edits:
            assert texts[path].count(old) == 1, (path, old)
            texts[path] = texts[path].replace(old, new)
    tree.commit("kernel: say more\n", texts, "main", "topic")
    return tree


def scenario(lab, tree, *cases, **keys):
    lab.write("repro.c", REPRO)
    return lab.write("s.yaml", json.dumps({
        "version": 2, "trials": 1, "programs": ["repro.c"], "cases": cases, **keys,
        "kernels": {"baseline": {"source": f"{tree}@main"}, "patched": {"source": f"{tree}@topic"}},
    }))


@pytest.fixture(scope="module")
def run(module_lab, tree):
    path = scenario(module_lab, tree, {"name": "calls", "run": "repro"})
    return module_lab.json("run", path, "--coverage")


def marks(report):
    """From a word of each line that makes code to its mark and its cases."""
    rows = [row for file in report["coverage"]["files"] for row in file["diff"] if "reach" in row]
    return {re.search(r'"(\w+)|(4321|seq_max)', row["text"])[0].strip('"'):
            (row["reach"], row["cases"]) for row in rows}


EXPECTED = {
    "host": ("ran", ["calls"]), "4321": ("ran", ["calls"]), "seq_max": ("ran", ["calls"]),
    "boot": ("ran", ["the boot"]), "odd": ("missed", ["calls"]), "domain": ("missed", []),
    "absent": ("not_compiled", []),
}


def test_each_changed_line_gets_its_mark(run, tree):
    assert marks(run) == EXPECTED
    assert (run["coverage"]["lines"], run["coverage"]["ran"]) == (7, 4)
    file = next(file for file in run["coverage"]["files"] if file["path"] == "kernel/sys.c")
    text = tree.read("kernel/sys.c", "topic").splitlines()
    assert ["absent" in text[number - 1] for number in file["not_compiled"]] == [True]


def test_only_functions_whose_code_differs_are_said_to(run):
    functions = run["coverage"]["functions"]
    assert functions["missed"] == ["__x64_sys_setdomainname"]
    assert functions["differ"] == 4


def test_a_saved_state_keeps_what_its_boot_ran(run, module_lab):
    again = module_lab.json("run", "s.yaml", "--coverage")
    trial = Path(again["dir"], module_lab.cases(again)["calls"]["patched"]["trials"][0]["id"])
    assert json.loads((trial / "trial.json").read_text())["restored"]
    assert marks(again) == EXPECTED


def test_a_qemu_without_plugins_gives_the_same_marks(lab, tree):
    script = WITHOUT_PLUGINS.format(qemu=shutil.which("qemu-system-x86_64"))
    lab.write("bin/qemu-system-x86_64", script).chmod(0o755)
    lab.env["PATH"] = f"{lab.folder / 'bin'}:{os.environ['PATH']}"
    path = scenario(lab, tree, {"name": "calls", "run": "repro"})
    report = lab.json("run", path, "--coverage", "--cold")
    assert all("in_asm" in path.read_text() for path in Path(report["dir"]).rglob("trial.json"))
    assert {word: reach for word, (reach, _) in marks(report).items()} == {
        word: reach for word, (reach, _) in EXPECTED.items()}


def test_a_case_on_the_wall_clock_gets_a_trial_of_its_own(lab, tree):
    case = {"name": "calls", "run": "repro", "measure": {"clock": "wall", "threshold": "900%"}}
    report = lab.json("run", scenario(lab, tree, case, budget=6), "--coverage", status=None)
    trials = [json.loads(path.read_text()) for path in Path(report["dir"]).rglob("trial.json")]
    assert [trial["mode"] for trial in trials if trial["covered"]] == ["coverage"]


def test_a_case_that_fails_counts_for_nothing(lab, tree):
    path = scenario(lab, tree, {"name": "calls", "run": "repro; false"},
                    {"name": "b", "run": "true"})
    assert marks(lab.json("run", path, "--coverage", status=3))["host"] == ("missed", [])


def test_every_format_shows_the_lines(run, module_lab, tree):
    def render(name):
        return module_lab("report", run["dir"], "--format", name).stdout

    assert re.search(r'\n  missed +\d+ \+ +pr_info\("domain', render("text"))
    assert "4 of 7 changed lines ran. No test told the two kernels apart." in render("mail")
    assert re.search(r"kernel/sys.c: \d+, \d+ not seen to run; \d+ not compiled", render("mail"))
    assert "&lt;b&gt;a comment" in render("html") and "<b>a comment" not in render("html")
    record = render("lcov").split("SF:kernel/sys.c\n")[1].split("end_of_record")[0]
    assert "FNDA:1,sys_sethostname\n" in record and "FNDA:0,sys_setdomainname\n" in record


def test_a_kernel_without_line_tables_is_refused(lab):
    lab.write("repro.sh", "echo hello\n")
    error = lab("run", "repro.sh", "-k", "debian", "--coverage", status=2).stderr
    assert "coverage needs a vmlinux" in error


def check(lab, tree, run, *flags, status):
    lab.env["GIT_CONFIG_GLOBAL"] = str(lab.write("git", "[user]\nname=Lab\nemail=l@example.org\n"))
    path = scenario(lab, tree, {"name": "calls", "run": run})
    return lab.json("check", "--tree", tree, "main..topic", "--scenario", path, *flags,
                    status=status)


def test_check_passes_once_enough_of_each_file_ran(lab, tree):
    report = check(lab, tree, "repro", status=0)
    assert "4 of 7 changed lines ran" in report["reason"] and report["tested_by"]


def test_check_does_not_pass_a_file_whose_change_never_ran(lab, tree):
    report = check(lab, tree, "repro once", "--reach", "10", status=3)
    assert "no test that passed ran the change to ipc/util.h" in report["reason"]
    assert "--scenario repro.c" in report["reason"] and not report["tested_by"]


def test_reach_sets_the_share_and_0_asks_for_none(lab, tree):
    assert "a pass needs 60%" in check(lab, tree, "repro", "--reach", "60%", status=3)["reason"]
    assert check(lab, tree, "true", "--reach", "0", status=0)["tested_by"]


def test_a_suspect_does_not_wait_for_a_test_that_takes_an_hour(lab, tree):
    folder, makefile = "tools/testing/selftests/host", "tools/testing/selftests/Makefile"
    tree.commit("selftests: name the host\n", {
        makefile: "TARGETS += host\n" + tree.read(makefile, "main"),
        f"{folder}/Makefile": "TEST_GEN_PROGS := a_names b_waits\ninclude ../lib.mk\n",
        f"{folder}/settings": "timeout=0\n",
        f"{folder}/a_names.c": "#include <stdlib.h>\nint main(void) "
                               "{ return !system(\"hostname a; dmesg | grep ' host$'\"); }\n",
        f"{folder}/b_waits.c": "#include <unistd.h>\nint main(void) { return pause(); }\n",
        "kernel/sys.c": tree.read("kernel/sys.c", "topic"),
    }, "main", "tested")
    suite = lab.write("own.suite", "[suite]\nscenarios = mmap-churn\ntest_profile = timing\n")
    lab.env["LABCTL_JOBS"] = "2"
    report = lab.json("check", "--tree", tree, "tested", "--suite", suite, "--time", "1s", status=1)
    assert "kselftest:host:a_names" in report["reason"]
    assert "kselftest:host:b_waits" in report["coverage"]["left_out"]
