# SPDX-License-Identifier: GPL-2.0-or-later
"""The general profile on x86_64: bugs planted in several subsystems, each found by one command."""

import difflib
import json
from pathlib import Path

import pytest

BUGS = {
    "net/unix/af_unix.c": ("\t\tmutex_unlock(&u->iolock);\n\t\treturn -EINVAL;",
                           "\t\tmutex_unlock(&u->iolock);\n\t\treturn -EAGAIN;"),
    "kernel/futex/waitwake.c": ("\t\tret = -EWOULDBLOCK;", "\t\tret = -EINVAL;"),
    "fs/open.c": ("if (how->mode != 0)", "if (how->mode > 0777)"),
    "fs/ext4/fsync.c": ("\tif (needs_barrier) {", "\tif (needs_barrier && ret) {"),
    "fs/eventfd.c": ("\tif (!ctx)\n\t\treturn -ENOMEM;\n\n\tkref_init", "\tkref_init"),
}
UNSTABLE_SORT = {"lib/list_sort.c": ("if (cmp(priv, a, b) <= 0) {\n\t\t\t*tail",
                                     "if (cmp(priv, a, b) < 0) {\n\t\t\t*tail")}
LEAK = {"fs/eventfd.c": ("err:\n\teventfd_free_ctx(ctx);\n", "err:\n")}
HARMLESS = {"fs/open.c": ("if (how->mode != 0)", "if (unlikely(how->mode))")}
SELFTESTS = ["kselftest:net/af_unix:msg_oob", "kselftest:futex", "kselftest:openat2:openat2_test"]
EVENTFD = "#include <sys/eventfd.h>\nint main(void) { return eventfd(0, 0) < 0; }\n"
MODULE = """\
#include <linux/module.h>
static int __init start(void)
{
\tpr_info("loaded, with HZ at %d\\n", HZ);
\treturn 0;
}
module_init(start);
MODULE_LICENSE("GPL");
"""


@pytest.fixture(scope="module")
def patch(module_lab, linux_git):
    def write(name, changes):
        lines = ["SPDX-License-Identifier: GPL-2.0\n"]
        for path, (old, new) in changes.items():
            text = linux_git.read(path)
            assert text.count(old) == 1, path
            before, after = text.splitlines(True), text.replace(old, new).splitlines(True)
            lines += difflib.unified_diff(before, after, f"a/{path}", f"b/{path}")
        return module_lab.write(name, "".join(lines))

    return write


def run(lab, *args, status):
    return lab.json("run", "-k", "linux-6.12", "--trials", "1", *args, status=status)


def verdicts(report):
    return [case["verdict"] for case in report["results"][0]["cases"]]


def scenario(lab, bugs, case, profile="general", **keys):
    return lab.write("s.yaml", json.dumps({
        "version": 2, "trials": 1, "cases": [{"name": "a", **case}], **keys,
        "kernels": {"source": "linux-6.12", "profile": profile,
                    "patched": {"patches": [str(bugs)]}}}))


def test_selftests_find_a_bug_in_each_subsystem(lab, patch):
    report = run(lab, *SELFTESTS, "--patch", patch("bugs.patch", BUGS), status=1)
    assert verdicts(report) == ["regression"] * 3


def test_the_same_selftests_pass_a_harmless_patch(lab, patch):
    report = run(lab, *SELFTESTS, "--patch", patch("harmless.patch", HARMLESS), status=0)
    assert verdicts(report) == ["pass"] * 3


def test_a_program_that_a_collections_script_drives_can_be_named(lab):
    report = run(lab, "kselftest:mm:mlock2*", "--profile", "timing", status=0)
    assert list(lab.cases(report)) == ["kselftest:mm:mlock2-tests"]


def test_selftests_get_their_folders_links_tools_and_line_buffering(lab):
    report = run(lab, "kselftest:exec:execveat", "kselftest:exec:binfmt_script.py",
                 "kselftest:timens:futex", status=0)
    assert verdicts(report) == ["pass"] * 3


def test_network_selftests_get_their_tools_and_what_a_defconfig_has(lab):
    report = run(lab, "kselftest:net:ip_defrag.sh", "kselftest:net:vrf-xfrm-tests.sh", status=0)
    assert verdicts(report) == ["pass"] * 2


def test_a_file_can_be_mounted_through_a_loop_device(lab):
    script = "truncate -s 8M f && mkfs.ext4 -q f && mount -o loop f /mnt && ls /mnt"
    assert "lost+found" in lab("exec", "-k", "linux-6.12", "--profile", "general",
                               "--package", "e2fsprogs", "--", "sh", "-c", script).stdout


def test_a_selftest_can_ask_whether_its_module_exists(lab):
    assert verdicts(run(lab, "kselftest:static_keys", status=0)) == ["pass"]


def test_a_power_cut_finds_a_sync_that_does_not_flush(lab, patch):
    case = {
        "run": "mkfs.ext4 -q -O ^has_journal $LAB_SCRATCH0; mount $LAB_SCRATCH0 /mnt\n"
               "echo old >/mnt/f; sync; echo new | dd of=/mnt/f conv=notrunc,fsync",
        "then": {"after": "power-cut", "run": "mount -r $LAB_SCRATCH0 /mnt; grep new /mnt/f"},
    }
    path = scenario(lab, patch("bugs.patch", BUGS), case, machine={"scratch": "64M"})
    assert verdicts(lab.json("run", path, status=1)) == ["regression"]


def test_failing_allocations_finds_a_missing_check(lab, patch):
    lab.write("make-eventfd.c", EVENTFD)
    case = {"run": "make-eventfd", "fail": "allocations"}
    path = scenario(lab, patch("bugs.patch", BUGS), case, programs=["make-eventfd.c"])
    case = lab.cases(lab.json("run", path, status=1))["a"]
    assert (case["baseline"]["outcomes"], case["patched"]["outcomes"]) == ({"ok": 5}, {"oops": 5})
    assert "eventfd" in case["reason"]


def test_failing_allocations_finds_a_leak_where_the_kernel_has_kmemleak(lab, patch):
    lab.write("make-eventfd.c", EVENTFD)
    case = {"run": "make-eventfd", "fail": "allocations"}
    path = scenario(lab, patch("leak.patch", LEAK), case, "general-debug",
                    programs=["make-eventfd.c"])
    case = lab.cases(lab.json("run", path, status=1))["a"]
    assert list(case["baseline"]["outcomes"]) == ["ok"]
    assert "memory leak in do_eventfd" in case["reason"]


def test_a_script_that_trips_over_its_own_leavings_does_not_pass(lab):
    path = lab.write("s.yaml", json.dumps({
        "kernels": {"source": "linux-6.12", "profile": "general"}, "trials": 1, "budget": 1,
        "cases": [{"name": "a", "run": "mkdir d", "fail": "allocations"}]}))
    assert "with no allocation failing" in lab.json("run", path, status=4)["reason"]


def test_a_selftest_that_the_patch_keeps_from_building_forbids_a_pass(lab, patch):
    broken = {"tools/testing/selftests/size/get_size.c": ("static int print(", "static in print(")}
    report = run(lab, "kselftest:size", "--patch", patch("broken.patch", broken), status=3)
    assert "builds only without the patch" in report["reason"]


@pytest.mark.parametrize("target", ["hello.c", "Makefile"])
def test_a_module_is_built_against_the_guests_kernel(lab, target):
    lab.write("hello.c", MODULE)
    lab.write("Makefile",
              "obj-m += hello.o\nall:\n\tmake -C /lib/modules/$(shell uname -r)/build\n")
    report = run(lab, target, status=0)
    consoles = list(Path(report["dir"]).rglob("console.log"))
    assert len(consoles) == 2 and all("loaded, with HZ" in log.read_text() for log in consoles)


def test_a_module_that_is_gone_by_the_end_has_its_coverage(lab):
    lab.write("hello.c", MODULE + 'static void __exit stop(void) { pr_info("gone\\n"); }\n'
              'module_exit(stop);\nint idle(int a);\nint idle(int a) { return a * 77; }\n')
    lab.write("load.sh", "insmod hello.ko\nrmmod hello\n")
    report = run(lab, "load.sh", "hello.c", "--coverage", status=0)
    lcov = lab("report", report["dir"], "--format", "lcov").stdout
    record = lcov.split("/hello.c\n")[1].split("end_of_record")[0]
    assert all(f"FNDA:{line}\n" in record for line in ("1,start", "1,stop", "0,idle"))


def test_a_kunit_suite_finds_a_bug_in_lib_and_another_passes(lab, patch):
    report = run(lab, "kunit:list_sort", "kunit:lib_sort", "--patch",
                 patch("sort.patch", UNSTABLE_SORT), status=1)
    assert verdicts(report) == ["regression", "pass"]


def test_a_kunit_suite_that_fails_at_boot_is_a_regression(lab, patch):
    path = lab.write("s.yaml", json.dumps({
        "trials": 1, "cases": [{"name": "a", "run": "true"}],
        "kernels": {"source": "linux-6.12", "profile": "general",
                    "config": ["CONFIG_TEST_LIST_SORT=y"],
                    "patched": {"patches": [str(patch("sort.patch", UNSTABLE_SORT))]}}}))
    assert "failed kernel test: list_sort" in lab.json("run", path, status=1)["reason"]


def check(lab, tree, path, *flags, status):
    """Checks the one bug that is planted in that file, on the general profile."""
    commit = tree.commit("Plant a bug\n", {path: BUGS[path]}, "main")
    suite = lab.write("quick.suite", "[suite]\nalways = syscalls\ntest_profile = general\n")
    return lab.json("check", "--tree", tree, commit, "--suite", suite, *flags, status=status)


def test_check_picks_the_selftest_that_finds_a_bug(lab, linux_clone):
    report = check(lab, linux_clone(), "fs/open.c", "--time", "1m", status=1)
    assert lab.cases(report, -1)["kselftest:openat2:openat2_test"]["verdict"] == "regression"


def test_check_fails_the_allocations_of_a_function_that_lost_a_test(lab, linux_clone):
    lab.write("make-eventfd.c", EVENTFD)
    report = check(lab, linux_clone(), "fs/eventfd.c", "--scenario", "make-eventfd.c",
                   "--time", "1m", status=1)
    assert "failing allocations in do_eventfd" in report["reason"]
