# SPDX-License-Identifier: GPL-2.0-or-later
"""Incremental builds of Linux 6.12, in the usual workspace but with no result cached."""

import json
import os
import subprocess
import time
from pathlib import Path

import pytest

XDG_CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
CACHE = Path(os.environ.get("LABCTL_CACHE_DIR", XDG_CACHE / "labctl"))
ANCHOR = '#include "swap.h"\n'
GREETING = (
    "static int never_used;\n"
    'static int __init greet(void) { pr_notice("greetings\\n"); return 0; }\n'
    "late_initcall(greet);\n"
)


def patch_adding(lab, name, code):
    added = "".join(f"+{line}" for line in code.splitlines(keepends=True))
    head = f"--- a/mm/mincore.c\n+++ b/mm/mincore.c\n@@ -23,2 +23,{2 + code.count(chr(10))} @@\n"
    return lab.write(name, f"{head} {ANCHOR}{added} \n")


def scenario(lab, side, command="true", source="linux-6.12"):
    kernels = {"source": str(source), "baseline": side, "patched": side}
    document = {"kernels": kernels, "trials": 1, "cases": [{"name": "c", "run": command}]}
    return lab.write("scenario.yaml", json.dumps(document))


def kernel_of(report):
    return report["results"][0]["kernels"]["patched"]


def private_cache(lab, name, unshared):
    """The settings for a cache that is the usual one but for the `unshared` folders."""
    folder = lab.folder / name
    folder.mkdir()
    for entry in CACHE.iterdir():
        if entry.name not in unshared:
            (folder / entry.name).symlink_to(entry)
    return {"LABCTL_CACHE_DIR": str(folder)}


@pytest.fixture(scope="module")
def stock(module_lab):
    return kernel_of(module_lab.json("run", scenario(module_lab, {})))


@pytest.fixture(scope="module")
def greeting(module_lab, stock):
    """A patched kernel, whose first build was killed as it linked."""
    lab = module_lab
    env = private_cache(lab, "first cache", {"kernels"})
    side = {"patches": [str(patch_adding(lab, "greeting.patch", GREETING))]}
    path = scenario(lab, side, "dmesg | grep greetings")
    began = time.time_ns()

    def linking():
        objects = CACHE.glob("workspaces/x86_64-6.12*/objects/*/out/vmlinux.o")
        try:
            return any(file.stat().st_mtime_ns > began for file in objects)
        except FileNotFoundError:
            return False

    with lab.start("run", path, env=env) as process:
        while not linking():
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.05)
        process.kill()
    return lab.json("run", path, env=env), env


def test_build_after_a_kill_is_the_patched_kernel(module_lab, stock, greeting):
    report, _ = greeting
    assert module_lab.cases(report)["c"]["patched"]["outcomes"] == {"ok": 1}
    assert kernel_of(report)["image_sha256"] != stock["image_sha256"]


def test_undoing_the_patch_without_ccache_gives_the_same_bytes(lab, stock, greeting):
    env = private_cache(lab, "second cache", {"kernels", "ccache"})
    again = kernel_of(lab.json("run", scenario(lab, {}), "--out", "out", env=env))
    assert again["image_sha256"] == stock["image_sha256"]
    log = next(lab.folder.glob("out/*/kernels/0/build.log")).read_text()
    assert "CC      mm/mincore.o" in log and "CC      mm/memory.o" not in log


def fingerprint(tree):
    listing = ["find", tree, "-printf", "%p %s %i %T@\n"]
    return sorted(subprocess.run(listing, capture_output=True, check=True).stdout.splitlines())


def test_edited_tree_is_the_same_kernel_and_stays_untouched(lab, greeting):
    report, env = greeting
    manifest = kernel_of(report)["manifest"]
    about = next(
        file
        for file in CACHE.glob("sources/*/about.json")
        if json.loads(file.read_text()).get("id") == manifest["source_id"]
    )
    tree = lab.folder / "my linux"
    # Links are quick, where the file systems allow them; the edited file is replaced.
    copy = ["cp", "-aT", about.parent / "tree", tree]
    if subprocess.run([*copy, "-l"], stderr=subprocess.DEVNULL).returncode:
        subprocess.run(copy, check=True)
    edited = tree / "mm/mincore.c"
    text = edited.read_text().replace(ANCHOR, ANCHOR + GREETING)
    edited.unlink()
    edited.write_text(text)
    (tree / ".config").write_text("CONFIG_STALE=y\n")
    before = fingerprint(tree)

    mine = kernel_of(lab.json("run", scenario(lab, {}, source=tree), "--out", "out", env=env))
    assert mine["image_sha256"] == kernel_of(report)["image_sha256"]
    assert fingerprint(tree) == before
    build = json.loads(next(lab.folder.glob("out/*/kernels/0/build.json")).read_text())
    assert any(w.startswith("mm/mincore.c:24: 'never_used'") for w in build["warnings"])
    inputs = next(lab.folder.glob("out/*/kernels/0/inputs")).read_text().splitlines()
    assert {"mm/mincore.c", "mm/swap.h", "arch/x86/entry/entry_64.S"} <= set(inputs)
    assert "mm/nommu.c" not in inputs


def test_compile_error_is_a_regression_with_its_first_diagnostic(lab, stock):
    patch = patch_adding(lab, "broken.patch", "int broken = undeclared;\n")
    kernels = f"{{source: linux-6.12, patched: {{patches: ['{patch}']}}}}"
    path = lab.write("s.yaml", f"kernels: {kernels}\ncases: [{{name: c, run: 'true'}}]\n")
    report = lab.json("run", path, status=1)
    assert kernel_of(report)["problem"].startswith("mm/mincore.c:24: error: 'undeclared'")
