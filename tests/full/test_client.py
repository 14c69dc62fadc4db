# SPDX-License-Identifier: GPL-2.0-or-later
"""check and run on real Linux 6.12, through a labd that cannot see the client's repository."""

import json
import runpy
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from linux import NOTICE, NULL_READ, UMASK

elsewhere = SimpleNamespace(**runpy.run_path(Path(__file__).parents[1] / "elsewhere.py"))

QUICK = ("--scenario", "syscalls", "--trials", "1", "--seed", "7")
SMALL = 200_000  # bytes: a changed file, the folders above it, and a scenario


@pytest.fixture(scope="module")
def tree(linux_clone):
    tree = linux_clone()
    for branch, code in {"harmless": NOTICE, "oops": NULL_READ}.items():
        changes = {"kernel/sys.c": (UMASK, code + UMASK)}
        tree.commit(f"kernel: be {branch}\n", changes, "main", branch)
    return tree


@pytest.fixture(scope="module")
def server(module_lab, tree, linux_git, tmp_path_factory):
    hidden = [module_lab.folder, tree.path, linux_git.path]
    folder = tmp_path_factory.mktemp("labd")
    with elsewhere.Elsewhere(module_lab, folder, hidden) as server:
        yield server
    for large in server.state / "blobs", module_lab.folder / "cache":
        shutil.rmtree(large, ignore_errors=True)


@pytest.fixture(scope="module")
def remote(module_lab, server):
    """Runs a command with --server, and with a cache of its own that holds no kernel."""
    module_lab.env.update(GIT_AUTHOR_NAME="Client", GIT_AUTHOR_EMAIL="client@example.org")
    # Or a report would depend on which states the cache holds.
    module_lab.env["LABCTL_COLD"] = "true"
    cache = {"LABCTL_CACHE_DIR": str(module_lab.folder / "cache")}

    def run(*args, **options):
        before = sum(server.blobs().values())
        done = module_lab(*args, "--server", server, env=cache, **options)
        done.uploaded = sum(server.blobs().values()) - before
        return done

    return run


@pytest.fixture(scope="module")
def first(remote, tree):
    """The job that sends the base."""
    return remote("check", "--tree", tree, "main..harmless", *QUICK, "--json")


def test_a_series_is_judged_as_it_is_here(module_lab, tree, first):
    here = module_lab.json("check", "--tree", tree, "main..harmless", *QUICK)
    assert elsewhere.essence(json.loads(first.stdout)) == elsewhere.essence(here)
    assert here["tested_by"] == "Client <client@example.org>"
    assert first.uploaded > 100_000_000


def test_the_next_series_goes_as_its_differences(remote, tree, first):
    done = remote("check", "--tree", tree, "main..oops", *QUICK, "--format", "mail", status=1)
    assert "umask" in done.stdout and "Tested-by" not in done.stdout
    assert 0 < done.uploaded < SMALL


def test_a_mailed_series_stays_untrusted_and_b4_is_answered(module_lab, remote, tree, first):
    # Its code is its own, as a trusted build of the same source would be taken instead.
    code = NOTICE.replace("in use", "mailed")
    tree.commit("kernel: be mailed\n", {"kernel/sys.c": (UMASK, code + UMASK)}, "main", "mailed")
    mbox = tree.git("format-patch", "--cover-letter", "--base=main", "--stdout", "main..mailed",
                    strip=False)
    done = remote("check", "--tree", tree, module_lab.write("series.mbox", mbox), *QUICK, "--b4",
                  "--out", "mailed")
    (answer,) = json.loads(done.stdout)
    assert answer["status"] == "pass" and "Tested-by: Client" in answer["details"]
    assert done.uploaded < SMALL
    (build,) = module_lab.folder.glob("mailed/*/kernels/1/build.json")
    assert "/untrusted-kernels/" in json.loads(build.read_text())["vmlinux"]


def test_a_push_is_checked_there(remote, tree, first):
    old, new = tree.git("rev-parse", "main", "harmless").split()
    done = remote("check", "--tree", tree, "--pre-push", *QUICK, "origin", "unused",
                  stdin=f"refs/heads/harmless {new} refs/heads/main {old}\n")
    assert "Tested-by: Client <client@example.org>" in done.stdout
    assert done.uploaded == 0 and "Building" not in done.stderr


def test_a_series_without_effect_gives_no_run(remote, tree, first):
    tree.commit("Add a script\n", {"scripts/hello.sh": "echo hello\n"}, "main", "script")
    done = remote("check", "--tree", tree, "main..script", *QUICK, status=3)
    assert done.stdout.startswith("inconclusive: ") and "leaves every kernel" in done.stdout


def test_an_edited_work_tree_is_judged_as_it_is_here(module_lab, remote, tree, first):
    tree.git("reset", "-q", "--hard", "main")
    source = tree.path / "kernel/sys.c"
    source.write_text(source.read_text().replace(UMASK, NOTICE + UMASK))
    run = ("run", "syscalls", "--arch", "x86_64", "--baseline", f"{tree}@main", "--patched", tree,
           *QUICK[2:], "--json")
    done = remote(*run)
    here = json.loads(module_lab(*run).stdout)
    assert elsewhere.essence(json.loads(done.stdout)) == elsewhere.essence(here)
    assert done.uploaded < SMALL and "Building" not in done.stderr
