# SPDX-License-Identifier: GPL-2.0-or-later
"""Several runs on one host, and several caches that share their kernels through labd."""

import fcntl
import hashlib
import json
import os
import runpy
import signal
from pathlib import Path

import pytest

SUPPORT = runpy.run_path(Path(__file__).parents[1] / "labd.py")
Labd, until = SUPPORT["Labd"], SUPPORT["until"]
EXEC = ("exec", "-k", "linux-6.12", "--")


def image_of(document):
    command = document["trial"]["command"]
    return Path(command[command.index("-kernel") + 1])


def test_a_wait_says_for_whom_and_ends_when_that_run_is_stopped(lab):
    lab.env.update(LABCTL_LEASE_DIR=str(lab.folder / "leases"), LABCTL_JOBS="1")
    with lab.start(*EXEC, "sh", "-c", "echo up; sleep 999") as first:
        try:
            assert first.stdout.readline() == "up\n"
            with lab.start(*EXEC, "true") as second:
                said = next(line for line in second.stderr if "Waiting" in line)
                first.send_signal(signal.SIGSTOP)
                assert second.wait(600) == 0
        finally:
            first.kill()
    assert f"`labctl exec linux-6.12` (process {first.pid}) has the cores" in said


@pytest.fixture
def second_cache(lab):
    """It has the usual one's sources and tools, but nothing that was built from them."""
    folder = lab.folder / "second"
    folder.mkdir()
    lab(*EXEC, "true")
    for entry in lab.cache.iterdir():
        if entry.name not in ("configs", "kernels", "workspaces", "ccache"):
            (folder / entry.name).symlink_to(entry)
    return folder


def test_a_second_cache_takes_its_kernel_from_labd(lab, second_cache):
    with Labd(lab.program.with_name("labd"), lab.folder) as labd:
        lab.write("lab.conf", f"[build]\nshare = read\n[client]\ntoken_file = token\n"
                              f"server = http://127.0.0.1:{labd.start().port}\n")
        image = image_of(lab.json(*EXEC, "true", env={"LABCTL_CACHE_DIR": str(second_cache)}))
    assert image.is_relative_to(second_cache) and not (second_cache / "workspaces").exists()
    assert image.read_bytes() == image_of(lab.json(*EXEC, "true")).read_bytes()


def test_labd_takes_a_whole_build_and_nothing_else(lab):
    key = image_of(lab.json(*EXEC, "true")).parent.name
    route, empty = f"/api/v1/builds/kernels/{key}", lab.folder / "empty"

    def put(labd, content, where=route):
        name = hashlib.sha256(content).hexdigest()
        assert labd.ask("PUT", f"/api/v1/blobs/{name}", content).status == 201
        return labd.ask("PUT", f"{where}?blob={name}").status

    with Labd(lab.program.with_name("labd"), lab.folder) as labd:
        tarball = labd.start().ask("GET", route).body
        labd.stop()
        labd.env["LABCTL_CACHE_DIR"] = str(empty)
        assert labd.start().ask("GET", route).status == 404
        assert put(labd, tarball[:len(tarball) // 2]) == 400
        assert put(labd, tarball, route.replace("kernels", "untrusted-kernels")) == 400
        assert put(labd, tarball) == 200
        assert labd.ask("GET", route).body == tarball


@pytest.mark.parametrize("interrupted", [False, True])
def test_an_architecture_that_is_ready_runs_while_the_next_is_built(lab, interrupted):
    lab.write("s.yaml", "arch: [arm64, x86_64]\nkernels: {source: debian}\ntrials: 1\n"
                        "machine: {modules: [binfmt_misc]}\ncases: [{name: c, run: 'true'}]\n")
    # The last step of x86_64's build is to pack its modules into this entry of the cache. No other
    # test asks for that module, so none uses the entry meanwhile.
    command = lab.json("exec", "-k", "debian", "-a", "x86_64", "--module", "binfmt_misc",
                       "true")["trial"]["command"]
    entry = Path(command[command.index("-initrd") + 1]).parent
    with open(f"{entry}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        os.unlink(f"{entry}.seal")
        run = lab.start("run", "s.yaml", "--json", "--out", "out")
        until(lambda: len(list(lab.folder.glob("out/*arm64*/trials/*/*/trial.json"))) == 2, 900)
        assert not list(lab.folder.glob("out/*x86_64*"))
        if interrupted:
            run.send_signal(signal.SIGINT)
            assert "resume" not in run.communicate()[1] and run.returncode == 130
            assert lab.json("report", "out", status=None)["verdict"] == "inconclusive"
            assert "start anew" in lab("resume", "out", status=2).stderr
            return
    report = json.loads(run.communicate()[0])
    assert [result["cases"][0]["verdict"] for result in report["results"]] == ["pass", "pass"]
