# SPDX-License-Identifier: GPL-2.0-or-later
"""labctl check on real Linux 6.12, with nothing but the stock suite."""

import gzip
import http.server
import json
import threading

import pytest
from linux import NOTICE, NULL_READ, UMASK

CLONE = "\t/*\n\t * For legacy clone() calls, CLONE_PIDFD uses the parent_tid argument\n"
SPIN = "\tfor (int i = 0; i < 20000; i++)\n\t\tbarrier();\n\n"
FORMS = ("range", "folder", "mbox", "thread")


def before(path, anchor, code):
    return {path: (anchor, code + anchor)}


@pytest.fixture(scope="module")
def tree(linux_clone):
    tree = linux_clone()
    for branch, changes in {
        "harmless": before("kernel/sys.c", UMASK, NOTICE),
        "oops": before("kernel/sys.c", UMASK, NULL_READ),
        "slow": before("kernel/fork.c", CLONE, SPIN),
        "broken": before("kernel/sys.c", UMASK, "\tmask &= no_such_mask;\n"),
    }.items():
        tree.commit(f"kernel: be {branch}\n", changes, "main", branch)
    note = {"Documentation/note.rst": "A note.\n"}
    for branch in ("harmless", "oops"):
        tree.commit("docs: add a note\n", note, branch, branch)
    return tree


@pytest.fixture
def check(lab, tree):
    """Checks a branch in one of its forms, and gives the report."""
    served = {}

    class Archive(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(served[self.path])

    def run(branch, form="range", *flags, status):
        what = commits = f"main..{branch}"
        export = ("format-patch", "--cover-letter", "--thread", "--base=main", commits)
        mbox = tree.git(*export, "--stdout", strip=False)
        if form == "folder":
            what = lab.folder / branch
            tree.git(*export, "-o", what)
        elif form == "mbox":
            what = lab.write(f"{branch}.mbox", mbox)
        elif form == "thread":
            what = mbox.split("<", 1)[1].split(">", 1)[0]
            served[f"/all/{what}/t.mbox.gz"] = gzip.compress(mbox.encode())
        report = lab.json("check", "--tree", tree, what, *flags, status=status)
        assert report["series"]["base"] == tree.git("rev-parse", "main")
        return report

    with http.server.HTTPServer(("127.0.0.1", 0), Archive) as server:
        lab.env["LABCTL_LORE_URL"] = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever).start()
        yield run
        server.shutdown()


def results(report):
    return {result["scenario"]: result for result in report["results"]}


@pytest.mark.parametrize("form", FORMS)
def test_a_harmless_series_passes(check, form):
    report = check("harmless", form, "--time", "30s", status=0)
    assert report["verdict"] == "pass"
    assert report["series"]["must_compile"] == ["kernel/sys.c"]
    assert set(results(report)) == {"syscalls", "picked-tests", "core-costs", "smp-costs"}
    assert (report["coverage"]["lines"], report["coverage"]["ran"]) == (1, 1)
    assert all(result["matched"] and not result["same_image"] for result in report["results"])


@pytest.mark.parametrize("form", ["range", "thread"])
def test_a_null_dereference_in_a_system_call_fails(check, form):
    report = check("oops", form, status=1)
    walk = results(report)["syscalls"]["cases"][0]
    assert "costs" in report["coverage"]["left_out"] and "core-costs" not in results(report)
    assert walk["verdict"] == "regression"
    finding = walk["patched"]["findings"][0]
    assert finding["kind"] == "oops" and "umask" in finding["function"]


def test_a_slower_fork_fails(check):
    costs = results(check("slow", status=1))["core-costs"]["cases"][0]
    slower = [metric["name"] for metric in costs["metrics"] if metric["verdict"] == "regression"]
    assert "fork" in slower and "syscall" not in slower


def test_a_series_that_does_not_compile_fails(check):
    report = check("broken", status=1)
    assert report["verdict"] == "regression"
    assert "no_such_mask" in json.dumps(report["results"])


def test_each_names_the_patch_that_a_later_one_repairs(check, tree):
    tree.commit("kernel: repair\n", {"kernel/sys.c": tree.read("kernel/sys.c", "harmless")},
                "broken", "repaired")
    report = check("repaired", "range", "--each", "--scenario", "syscalls", status=1)
    assert results(report)["syscalls"]["cases"][0]["verdict"] == "pass"
    assert "patch-1-kernel" in report["reason"]


def test_a_file_that_no_kernel_compiles_is_inconclusive(check, tree):
    tree.commit("mm: add a file\n", {"mm/orphan.c": "int orphan;\n"}, "main", "orphan")
    report = check("orphan", "range", "--scenario", "syscalls", status=3)
    assert report["uncompiled"] == ["mm/orphan.c"]


def test_a_series_that_leaves_the_kernel_as_it_was_is_inconclusive(check, tree):
    tree.commit("Add a script\n", {"scripts/hello.sh": "echo hello\n"}, "main", "script")
    assert "leaves every kernel as it was" in check("script", status=3)["reason"]


def test_a_new_file_is_built_with_its_new_option(check, tree):
    entry = '\nconfig MM_HELLO\n\tbool "Say hello"\n\tdepends on MMU\n'
    changes = {
        "mm/hello.c": "static int unused_greeting;\n",
        "mm/Kconfig": tree.read("mm/Kconfig") + entry,
        "mm/Makefile": tree.read("mm/Makefile") + "obj-$(CONFIG_MM_HELLO) += hello.o\n",
    }
    tree.commit("mm: say hello\n", changes, "main", "hello")
    report = check("hello", "range", "--scenario", "syscalls", status=0)
    assert report["series"]["must_compile"] == ["mm/hello.c"] and not report["uncompiled"]
    assert "unused_greeting" in json.dumps(report["results"])
