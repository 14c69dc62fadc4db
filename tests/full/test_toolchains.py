# SPDX-License-Identifier: GPL-2.0-or-later
"""Kernels that are built otherwise than the usual ones."""

import json


def run(lab, script, **keys):
    path = lab.write("s.yaml", json.dumps({
        "kernels": {"source": "linux-6.12"}, "trials": 1,
        "cases": [{"name": "a", "run": script}], **keys}))
    return lab.json("run", path, status=0)


def test_llvm_builds_a_kernel_whose_faults_have_their_lines(lab):
    report = run(lab, "grep 'clang version.* LLD ' /proc/version",
                 kernels={"source": "linux-6.12", "compiler": "llvm"})
    assert "clang" in report["results"][0]["kernels"]["patched"]["manifest"]["compiler"]
    done = lab.json("exec", "-k", "linux-6.12", "--compiler", "llvm", "--",
                    "echo WARNING > /sys/kernel/debug/provoke-crash/DIRECT", status=None)
    frame = done["findings"][0]["frames"][0]
    assert (frame["function"], frame["file"]) == ("lkdtm_WARNING", "drivers/misc/lkdtm/bugs.c")


def test_arm64_is_built_with_64k_pages(lab):
    run(lab, "grep 'KernelPageSize: *64 kB' /proc/self/smaps", arch="arm64",
        machine={"page_size": "64K"})
