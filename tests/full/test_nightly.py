# SPDX-License-Identifier: GPL-2.0-or-later
"""Nights of a remote that is shaped like linux-next, over real Linux 6.12. They run in order."""

import itertools
import json
import runpy
from pathlib import Path

import pytest

RECEIVERS = runpy.run_path(Path(__file__).parents[1] / "receivers.py")
FILE = "kernel/exec_domain.c"
SYSCALL = "\tunsigned int old = current->personality;\n"
SHOW = "static int execdomains_proc_show(struct seq_file *m, void *v)\n{\n"
INIT = '\tproc_create_single("execdomains", 0, NULL, execdomains_proc_show);\n'
FAULT = "static noinline void planted_oops(void)\n{\n\t*(volatile int *)8 = 0;\n}\n\n"

OOPS = (SHOW, FAULT + SHOW + "\tif (current->personality == PER_LINUX32)\n\t\tplanted_oops();\n")
# The call costs about 160 instructions.
SLOW = (SYSCALL, SYSCALL + '\tasm volatile(".rept 8; nop; .endr");\n')
UNBUILDABLE = (INIT, INIT + "\tno_such_variable++;\n")
UNBOOTABLE = (INIT, INIT + '\tpanic("planted");\n')
RENAMED = ("tLinux ", "tOther ")
PLANTS = [("exec_domain: handle 32-bit readers", OOPS), ("exec_domain: pad the call", SLOW)]
FIXES = [(f'Revert "{subject}"', edit[::-1]) for subject, edit in PLANTS]

SCENARIO = """
name: domains
arch: [x86_64]
kernels: {source: linux-6.12}
programs: [spin.c]
cases:
  - {name: read, run: linux32 cat /proc/execdomains}
  - {name: read-again, run: linux32 head /proc/execdomains}
  - {name: cost, run: spin, measure: {clock: instructions}, accept: {op: 50%}}
"""
INSTRUMENTED = """
name: instrumented
arch: [x86_64]
kernels: {source: linux-6.12, instrument: [stale.patch]}
cases: [{name: boot, run: "true"}]
"""
NAMES = """
name: names
arch: [x86_64]
kernels: {source: linux-6.12}
cases:
  - name: list
    run: |
      grep -q Linux /proc/execdomains || not="not "
      printf '%s\\n' 1..3 "${not}ok 1 first" "${not}ok 2 second" "not ok 3 always"
"""
STALE = f"--- a/{FILE}\n+++ b/{FILE}\n@@ -1 +1 @@\n-/* long gone */\n+/* seen */\n"
SPIN = (Path(__file__).parents[1] / "programs/spin.c").read_text()


class Next:
    """Each tag is mainline, a merge of a topic that is made anew, and a commit that lists both."""

    def __init__(self, tree):
        self.tree = tree
        self.mainline = tree.git("rev-parse", "HEAD")
        self.days = itertools.count(20250101)
        self.commits = {}

    def merge(self, patches, note):
        head = self.mainline
        for subject, edit in patches:
            head = self.tree.commit(f"{subject}\n\n{note}\n", {FILE: edit}, head)
            self.commits[subject] = head
        if not patches:
            head = self.tree.commit(f"docs: say more\n\n{note}\n", {"README": "More.\n"}, head)
        parents = ("-p", self.mainline, "-p", head)
        return self.tree.git("commit-tree", f"{head}^{{tree}}", *parents, stdin="Merge a topic\n")

    def pull(self, patches):
        self.mainline = self.merge(patches, "For mainline")

    def publish(self, patches=()):
        git, tag = self.tree.git, f"next-{next(self.days)}"
        merged = self.merge(patches, f"Rebased for {tag}")
        listing = f"Name\t\tSHA1\n----\t\t----\norigin\t\t{self.mainline}\n"
        heads = git("hash-object", "-w", "--stdin", stdin=listing)
        folder = git("mktree", stdin=f"100644 blob {heads}\tSHA1s\n")
        top = git("mktree", stdin=f"{git('ls-tree', merged)}\n040000 tree {folder}\tNext\n")
        commit = git("commit-tree", top, "-p", merged, stdin=f"Add the files of {tag}\n")
        git("tag", "-a", "-m", tag, tag, commit)
        git("update-ref", "refs/heads/stable", self.mainline)
        return tag


@pytest.fixture(scope="module")
def remote(linux_clone):
    return Next(linux_clone())


@pytest.fixture(scope="module")
def hook():
    with RECEIVERS["Receiver"](RECEIVERS["Webhook"]) as receiver:
        yield receiver


@pytest.fixture(scope="module")
def lab(module_lab, linux_git, remote, hook):
    lab = module_lab
    lab.write("spin.c", SPIN)
    lab.write("domains.yaml", SCENARIO)
    lab.write("instrumented.yaml", INSTRUMENTED)
    lab.write("stale.patch", STALE)
    lab.write("test.suite", "[suite]\nscenarios = domains.yaml\n")
    lab.write("stale.suite", "[suite]\nscenarios = instrumented.yaml domains.yaml\n")
    lab.write(
        "lab.conf",
        f"[nightly]\ntree = {remote.tree}\nsuite = test.suite\narch = x86_64\n"
        f"webhook = http://127.0.0.1:{hook.port}/\n",
    )
    lab.env["no_proxy"] = "127.0.0.1"
    # As a user would start it from a clone of mainline, which spares copying the source.
    linux_git.git("clone", "-q", "--bare", "--shared", ".", lab.folder / "state/nightly/linux.git")
    return lab


def states(regressions):
    return {each["symptoms"][0]["kind"]: each["state"] for each in regressions}


def report(lab, run):
    return json.loads((lab.folder / "state/runs" / run / "report.json").read_text())


def test_first_night_is_clean(lab, remote, hook):
    tag = remote.publish()
    done = lab.json("nightly")
    assert (done["night"]["tag"], done["night"]["base"]) == (tag, remote.mainline)
    assert (done["verdict"], done["regressions"], hook.take()) == ("pass", [], [])
    assert lab("nightly").stdout == ""


def test_planted_regressions_are_bisected_and_sent_once_across_a_kill(lab, remote, hook):
    remote.publish(PLANTS)
    with lab.start("nightly") as first:
        assert any("Bisecting" in line for line in first.stderr)
        first.kill()
    trials = {path: path.stat().st_mtime_ns for path in lab.folder.glob("state/runs/**/trial.json")}
    assert hook.take() == []

    done = lab.json("nightly", status=1)
    after = {path: path.stat().st_mtime_ns for path in lab.folder.glob("state/runs/**/trial.json")}
    assert after == trials
    (message,) = hook.take()
    oops, slow = message["changes"]
    assert [each["id"] for each in (oops, slow)] == done["changes"]
    assert states([oops, slow]) == {"finding": "new", "metric": "new"}
    assert "planted_oops" in oops["title"] and slow["title"].startswith("op +")
    assert " instructions on the tag" in slow["reason"]
    for change, (subject, _) in zip((oops, slow), PLANTS):
        assert change["culprit"] == remote.commits[subject]
        assert change["fixes"] == f'Fixes: {change["culprit"][:12]} ("{subject}")'
        assert report(lab, change["confirm_run"])["verdict"] == "regression"

    assert lab("nightly").stdout == ""
    assert hook.take() == []


def test_still_there_is_not_sent_and_stale_instrumentation_stops_nothing(lab, remote, hook):
    remote.publish(PLANTS)
    done = lab.json("nightly", "--suite", "stale.suite", status=1)
    assert states(done["regressions"]) == {"finding": "still-there", "metric": "still-there"}
    stale = done["night"]["results"][0]
    assert stale["verdict"] == "inconclusive" and "does not apply" in stale["reason"]
    assert hook.take() == []


def test_merged_into_mainline_is_not_called_fixed(lab, remote, hook):
    remote.pull(PLANTS)
    remote.publish()
    done = lab.json("nightly", status=1)
    assert done["night"]["base"] == remote.mainline
    assert done["night"]["results"][0]["verdict"] == "pass"
    (message,) = hook.take()
    assert states(message["changes"]) == {"finding": "in-mainline", "metric": "in-mainline"}


def test_fix_is_proved_against_the_last_good_kernel_and_sent(lab, remote, hook, linux_git):
    remote.publish(FIXES)
    lab("nightly")
    (message,) = hook.take()
    assert states(message["changes"]) == {"finding": "fixed", "metric": "fixed"}
    for change in message["changes"]:
        proof = report(lab, change["last_run"])
        assert proof["verdict"] == "pass"
        baseline = proof["results"][0]["kernels"]["baseline"]["source"]
        assert baseline.endswith(linux_git.git("rev-parse", "HEAD")[:12])


def test_tag_that_does_not_build_is_one_regression(lab, remote, hook):
    remote.pull(FIXES)
    remote.publish([("exec_domain: count", UNBUILDABLE)])
    text = lab("nightly", status=1).stdout
    (message,) = hook.take()
    (change,) = message["changes"]
    assert change["title"] == f"a build failure in {FILE}" and change["title"] in text
    assert change["culprit"] == remote.commits["exec_domain: count"]


def test_tag_that_does_not_boot_is_one_regression(lab, remote, hook):
    remote.publish([("exec_domain: give up", UNBOOTABLE)])
    done = lab.json("nightly", "--keep", "1", status=1)
    (message,) = hook.take()
    assert [each["state"] for each in message["changes"]] == ["fixed", "new"]
    boot = message["changes"][1]
    assert boot["title"].startswith("a failure to boot")
    assert boot["culprit"] == remote.commits["exec_domain: give up"]
    kept = [path.name for path in lab.folder.glob("state/runs/2*")]
    assert boot["confirm_run"] in kept
    assert all(name.startswith(done["night"]["name"]) for name in kept)


def test_subtests_of_a_case_are_one_regression_whatever_else_fails(lab, remote, hook):
    lab.write("names.yaml", NAMES)
    lab.write("names.suite", "[suite]\nscenarios = names.yaml\n")
    remote.publish([("exec_domain: rename", RENAMED)])
    done = lab.json("nightly", "--suite", "names.suite", status=1)
    new = done["regressions"][-1]
    assert (new["state"], new["title"]) == ("new", "subtest first, and 1 more")
    assert new["culprit"] == remote.commits["exec_domain: rename"]

    remote.publish()
    done = lab.json("nightly", "--suite", "names.suite", status=None)
    assert states(done["regressions"])["outcome"] == "fixed"


def test_a_picked_test_finds_a_regression_and_follows_it(tmp_path, lab, linux_git, linux_clone):
    remote = Next(linux_clone())
    lab = fresh_lab(type(lab)(tmp_path), linux_git, remote,
                    boot="kernels: {}\ncases: [{name: boot, run: 'true'}]\n")
    lab.write("test.suite", "[suite]\nscenarios = boot.yaml\ntest_profile = timing\n")
    remote.publish([("exec_domain: warn", (SYSCALL, SYSCALL + "\n\tWARN_ON_ONCE(old);\n"))])
    found, = lab.json("nightly", status=1)["regressions"]
    assert found["symptoms"][0]["scenario"] == "picked-tests"
    assert found["culprit"] == remote.commits["exec_domain: warn"]
    # This tag touches no code, so nothing but the regression has its test picked.
    remote.publish()
    assert [each["state"] for each in lab.json("nightly")["regressions"]] == ["fixed"]


def fresh_lab(lab, linux_git, remote, **scenarios):
    linux_git.git("clone", "-q", "--bare", "--shared", ".", lab.folder / "state/nightly/linux.git")
    for name, text in scenarios.items():
        lab.write(f"{name}.yaml", "arch: x86_64\n" + text)
    lab.write("test.suite", f"[suite]\nscenarios = {'.yaml '.join(scenarios)}.yaml\n")
    lab.write("lab.conf", f"[nightly]\ntree = {remote.tree}\nsuite = test.suite\n")
    return lab


def test_a_cost_of_many_commits_is_told_once_as_drift(tmp_path, lab, linux_git, linux_clone):
    remote = Next(linux_clone())
    lab = fresh_lab(type(lab)(tmp_path), linux_git, remote, cost=(
        "kernels: {}\nprograms: [spin.c]\ncases: [{name: cost, run: spin, measure: {}}]\n"))
    lab.write("spin.c", SPIN)
    steps = [(f"exec_domain: pad the call, part {n}", (SYSCALL, SYSCALL + '\tasm("nop");\n'))
             for n in range(7)]
    remote.publish(steps[:6])
    found, = lab.json("nightly", status=1)["regressions"]
    assert found["drift"] and found["title"].startswith("drift of op +")
    assert (found["culprit"], found["fixes"]) == (None, None)
    assert "personality" in found["symptoms"][0]["functions"][0]
    remote.publish(steps)
    done = lab.json("nightly", status=1)
    assert done["changes"] == [] and [each["id"] for each in done["regressions"]] == [found["id"]]
    assert len(list(lab.folder.glob("state/bisections/*/"))) == 1


def test_a_test_that_the_tree_lacks_is_said_to_be_so(tmp_path, lab, linux_git, linux_clone):
    remote = Next(linux_clone())
    lab = fresh_lab(
        type(lab)(tmp_path), linux_git, remote,
        programs="kernels: {}\nkselftest: ['mm:mdwe_test', 'mm:mkdirt']\n"
                 "cases: [{name: kept, run: mdwe_test}, {name: lost, run: mkdirt}]\n",
        entries="kernels: {profile: timing}\n"
                "tests: ['kselftest:size:get_size', 'kselftest:size:get_sizes']\n")
    remote.publish()
    for result, successor in zip(lab.json("nightly")["night"]["results"], ("mkdirty", "get_size")):
        kept, lost = report(lab, result["run"])["results"][0]["cases"]
        assert (kept["verdict"], lost["verdict"]) == ("pass", "skipped")
        assert "this tree has" in lost["reason"] and successor in lost["reason"]
        assert f"{lost['label']} is skipped" in result["reason"]
