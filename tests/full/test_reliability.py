# SPDX-License-Identifier: GPL-2.0-or-later
"""
Faults of the host and of the guest. None may give a pass that was not earned, hang, or harm an
earlier result. Builds use the miniature kernel of the unit tests, made to put out a real image.
"""

import json
import os
import shlex
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
MIB = 1 << 20
DEADLINE = 900
HEADER = "include/uapi/linux/value.h"
LAST_STEP = """
cp ../real.image vmlinux && cp vmlinux arch/x86/boot/bzImage
cp ../real.release include/config/kernel.release
"""


def wait_for(process, condition):
    deadline = time.monotonic() + DEADLINE
    while not condition():
        assert process.poll() is None, process.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.05)


def finish(process):
    try:
        out, err = process.communicate(timeout=DEADLINE)
    finally:
        process.kill()
    return process.returncode, out, err


# ---- Guests ----

MARKER = "$(dmesg | sed -n 's/.*labctl \\(.*\\) case$/\\1/p' | tail -n 1)"
FORGE_DONE = f'echo "<15>labctl {MARKER} done" > /dev/kmsg'
WARN = "echo WARNING > /sys/kernel/debug/provoke-crash/DIRECT"
MISDEEDS = {
    "floods-output": ({"run": "head -c 20000000 /dev/zero"}, {"inconclusive"}),
    "floods-for-ever": ({"run": "yes", "timeout": "3s"}, {"timeout"}),
    "floods-while-measured": (
        {"run": "head -c 40000000 /dev/zero", "measure": {}, "timeout": "5m"}, {"inconclusive"}),
    "floods-the-log": (
        {"run": "while :; do echo flood > /dev/kmsg; done", "timeout": "3s"}, {"timeout"}),
    "floods-files": ({"run": "yes > /tmp/a; yes > b", "timeout": "2m"}, {"fail", "oom", "panic"}),
    "forks-without-end": (
        {"run": "f() { f | f & }; f; sleep 1000", "timeout": "10s"}, {"timeout", "oom", "fail"}),
    "runs-out-of-memory": ({"run": "tail /dev/zero; true", "timeout": "2m"}, {"oom"}),
    "kills-everything": ({"run": "kill -9 1; kill -9 -1; exit 1"}, {"fail"}),
    "kills-the-agent": ({"run": "echo j > /proc/sysrq-trigger; kill -STOP 1; kill -SEGV 1; "
                                "echo i > /proc/sysrq-trigger"}, {"fail"}),
    "stops-the-agent": ({"run": "seize & sleep 1", "timeout": "5s"}, {"timeout"}),
    "opens-the-port": ({"run": "echo junk | tee /dev/vport*"}, {"fail"}),
    "forges-a-run": ({"run": "impostor; exit 1"}, {"error"}),
    "forges-the-end": ({"run": f"{FORGE_DONE}; impostor done; sleep 5; {WARN}"}, {"error"}),
    "forges-a-marker": ({"run": f"{FORGE_DONE}; {WARN}"}, {"warning"}),
    "reboots": ({"run": "echo b > /proc/sysrq-trigger"}, {"inconclusive"}),
    "powers-off": ({"run": "poweroff -f", "timeout": "20s"}, {"inconclusive"}),
}


@pytest.mark.parametrize("name", MISDEEDS)
def test_a_guest_that_misbehaves_does_not_pass(lab, name):
    case, outcomes = MISDEEDS[name]
    scenario = {
        "kernels": {"source": "linux-6.12"},
        "machine": {"memory": "128M"},
        "programs": [str(ROOT / f"tests/programs/{one}.c") for one in ("impostor", "seize")],
        "trials": 1,
        "budget": 1,
        "cases": [{"name": "c", **case}],
    }
    path = lab.write("s.yaml", json.dumps(scenario))
    report = lab.json("run", path, status=None, timeout=DEADLINE)
    assert report["verdict"] != "pass"
    for side in ("baseline", "patched"):
        assert set(lab.cases(report)["c"][side]["outcomes"]) <= outcomes


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP])
def test_a_qemu_that_is_killed_or_stopped_is_no_fault_of_the_kernel(lab, number):
    path = lab.write("s.yaml", """
kernels: {source: linux-6.12}
trials: 1
budget: 1
cases: [{name: c, run: echo running; sleep 1000, timeout: 10s, expect: timeout}]
""")
    process = lab.start("run", "--json", "-j1", path, "--out", "run")
    wait_for(process, lambda: any(
        log.read_text() for log in lab.folder.glob("run/*/trials/*/*/stdout.log")))
    (guest,) = (int(pid) for path in Path(f"/proc/{process.pid}/task").glob("*/children")
                for pid in path.read_text().split())
    os.kill(guest, number)
    status, out, _ = finish(process)
    assert status == 4 and "QEMU" in out
    assert not Path(f"/proc/{guest}").exists()


# ---- The cache ----

@pytest.fixture(scope="module")
def real_kernel(module_lab):
    """The image and the release of the demo's kernel."""
    path = module_lab.write("s.yaml", "kernels: {source: linux-6.12}\narch: x86_64\ntrials: 1\n"
                                      "cases: [{name: c, run: 'true'}]\n")
    (side,) = Path(module_lab.json("run", path)["dir"]).glob("*/kernels/0")
    return side / "kernel", json.loads((side / "build.json").read_text())["release"]


class Bench:
    """A miniature kernel, a scenario that patches it, and a cache that holds only busybox."""

    def __init__(self, lab, real_kernel, name="bench"):
        self.lab = lab
        self.folder = lab.folder / name
        self.tree = self.folder / "tree"
        shutil.copytree(ROOT / "tests/unit/kernel/tree", self.tree)
        for source in self.tree.glob("**/*.c.in"):
            source.rename(source.with_suffix(""))
        shutil.copy(real_kernel[0], self.tree / "real.image")
        (self.tree / "real.release").write_text(real_kernel[1])
        (self.tree / "scripts/last.sh").write_text(LAST_STEP)
        (self.folder / "fine.c").write_text("int main(void) { return 0; }\n")
        self.use_cache(self.folder / "cache")
        lab.env["LABCTL_ACCEL"] = "tcg"
        self.scenario = self.describe(2)

    def use_cache(self, cache, reached_at=None):
        """Copies, since links would lead damage and gc into the user's own cache."""
        self.cache = reached_at or cache
        self.lab.env["LABCTL_CACHE_DIR"] = str(cache)
        shutil.copytree(self.lab.cache / "answers", self.cache / "answers")
        answers = [json.loads(path.read_text()) for path in self.cache.glob("answers/*.json")]
        for key in {package["sha256"] for answer in answers for package in answer["packages"]
                    if package["name"] == "busybox-static"}:
            if (self.lab.cache / "downloads" / key).exists():
                shutil.copytree(self.lab.cache / "downloads" / key, self.cache / "downloads" / key)
                shutil.copy(self.lab.cache / "downloads" / f"{key}.seal", self.cache / "downloads")

    def describe(self, value, source="./tree", run="fine"):
        (self.folder / f"{value}.patch").write_text(
            f"--- a/{HEADER}\n+++ b/{HEADER}\n@@ -1,2 +1,2 @@\n"
            " /* SPDX-License-Identifier: GPL-2.0-or-later */\n"
            f"-#define VALUE 1\n+#define VALUE {value}\n")
        path = self.folder / f"{value}.yaml"
        path.write_text(json.dumps({
            "arch": "x86_64",
            "kernels": {"source": source, "patched": {"patches": [f"{value}.patch"]}},
            "programs": ["fine.c"],
            "trials": 1,
            "cases": [{"name": "c", "run": run}],
        }))
        return path

    def run(self, scenario=None):
        return self.lab.json("run", scenario or self.scenario, timeout=DEADLINE)


@pytest.fixture
def bench(lab, real_kernel):
    return Bench(lab, real_kernel)


def cut_short(path):
    os.truncate(path, path.stat().st_size // 2)


def scramble(path):
    """Keeps the size, and in a finished entry the time too."""
    before, data = path.stat(), bytearray(path.read_bytes())
    for at in range(0, len(data), 64):
        data[at] ^= 1
    with open(path, "r+b") as file:
        file.write(data)
    if "objects" not in path.parts:
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def files_under(folder, pattern):
    return [path for path in folder.glob(pattern) if path.is_file() and not path.is_symlink()]


@pytest.mark.parametrize("damage, source", [(cut_short, "./tree"), (scramble, "./tree.tar")])
def test_damage_in_the_cache_is_mended(bench, damage, source):
    subprocess.run(["tar", "cf", "tree.tar", "tree"], cwd=bench.folder, check=True)
    time.sleep(3)  # Nothing is remembered about files that have just been written.
    first = bench.run(bench.describe(2, source))
    rounds = (
        ["kernels/*/*", "images/*/*", "programs/*/*", "states/*/*", "scans/*",
         "listings/*/*", "emulators/*/*"],
        ["overlays/*/files/**/*", "roots/*/*/**/*", "sources/*/tree/mm/*", "configs/*/*",
         "workspaces/*/tree/**/*", "tools/*/*", "digests/*/*", "recipes/*"],
        ["workspaces/*/objects/*/out/**/*", "ccache/**/*", "*/*.sums", "*/*.deep"],
        ["workspaces/*/listing", "workspaces/*/audited", "sources/*/listing", "*/*.seal"],
    )
    for value, patterns in enumerate(rounds, 3):
        for path in {path.stat().st_ino: path for pattern in patterns
                     for path in files_under(bench.cache, pattern)}.values():
            damage(path)
        # What was cached, and then what must be built from it.
        for scenario in (bench.describe(2, source), bench.describe(value, source)):
            assert bench.run(scenario)["verdict"] == "pass"
    assert bench.lab.json("report", first["dir"])["results"] == first["results"]


def test_damage_in_a_prebuilt_kernels_package_is_mended(bench, real_kernel):
    (bench.folder / "package/boot").mkdir(parents=True)
    shutil.copy(real_kernel[0], bench.folder / f"package/boot/vmlinuz-{real_kernel[1]}")
    subprocess.run(["tar", "cf", "../k.tar", "boot"], cwd=bench.folder / "package", check=True)
    command = ("exec", "--arch", "x86_64", "-k", bench.folder / "k.tar", "true")
    bench.lab(*command)
    for path in files_under(bench.cache, "sources/*/root/boot/*"):
        scramble(path)
    shutil.rmtree(bench.cache / "prebuilt")
    assert "unpacked anew" in bench.lab(*command).stderr


def test_four_runs_share_one_cache_while_gc_empties_it(bench):
    scenarios = [bench.describe(value) for value in (2, 2, 3, 4)]
    runs = [bench.lab.start("run", "-q", path) for path in scenarios]
    deadline = time.monotonic() + DEADLINE
    # By then busybox is held, so the test needs no network.
    wait_for(runs[0], lambda: list(bench.cache.glob("images/*.seal")))
    while any(run.poll() is None for run in runs) and time.monotonic() < deadline:
        bench.lab("gc", "--limit", "0")
        time.sleep(0.3)
    for status, out, err in map(finish, runs):
        assert status == 0, out + err
    assert bench.lab.json("gc", "--limit", "0")["after"] == 0
    assert not list(bench.cache.glob("[!c]*/*"))
    for folder in (bench.lab.folder / "state/runs").glob("2*"):
        assert bench.lab.json("report", folder)["verdict"] == "pass"
    bench.lab("replay", folder, "c/patched-1")


def test_gc_spares_the_logs_of_a_running_guest(bench, real_kernel):
    with bench.lab.start("exec", "--arch", "x86_64", "-k", real_kernel[0],
                         "echo up; sleep 1000") as guest:
        try:
            assert guest.stdout.readline() == "up\n"
            bench.lab("gc", "--limit", "0")
            assert list(bench.lab.folder.glob("state/guests/*/console.log"))
        finally:
            guest.kill()
    bench.lab("gc", "--limit", "0")
    assert not list(bench.lab.folder.glob("state/guests/*"))


@pytest.mark.parametrize("sandbox", ["yes", "no"])
def test_every_path_may_be_awkward(lab, real_kernel, sandbox):
    bench = Bench(lab, real_kernel, "a café, it's [50%] $x #1 a=b:c")
    for name in ("LABCTL_STATE_DIR", "LABCTL_LEASE_DIR"):
        lab.env[name] = str(bench.folder / name)
    lab.env["LABCTL_SANDBOX"] = sandbox
    report = bench.run()
    assert lab.json("replay", report["dir"], "c/patched-1")["reproduced"]
    unconfined = (bench.cache / "workspaces/unconfined").resolve()
    lab("gc", "--limit", "0")
    if sandbox == "no":
        unconfined.rmdir()


# ---- Full disks ----

class Disk:
    """A small file system that only the lab's commands see, at `path`."""

    def __init__(self, path, seen_from_outside):
        self.path = path
        self.outside = seen_from_outside

    def leave_free(self, size):
        ballast = self.outside / "ballast"
        ballast.unlink(missing_ok=True)
        room = shutil.disk_usage(self.outside).free
        if size is not None and room > size:
            with open(ballast, "wb") as file:
                os.posix_fallocate(file.fileno(), 0, room - size)


@contextmanager
def small_disk(lab):
    path = lab.folder / "disk"
    path.mkdir()
    mount = 'mount -t tmpfs -o size=400M tmpfs "$0" && echo && read -r _'
    with subprocess.Popen(["unshare", "-Urm", "sh", "-c", mount, path], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as keeper:
        assert keeper.stdout.readline()
        enter = ["nsenter", "-U", "-m", "-t", keeper.pid, "--preserve-credentials",
                 f"--wdns={lab.folder}", lab.program]
        lab.program = lab.write("labctl", f'#!/bin/sh\nexec {shlex.join(map(str, enter))} "$@"\n')
        lab.program.chmod(0o755)
        yield Disk(path, Path(f"/proc/{keeper.pid}/root{path}"))


def assert_blames_the_disk(done):
    assert done.returncode == 4, done.stdout + done.stderr
    assert "No space left" in done.stdout + done.stderr


def test_a_disk_that_fills_at_any_point_of_a_build_is_the_labs_error(bench):
    with small_disk(bench.lab) as disk:
        bench.use_cache(disk.path / "cache", disk.outside / "cache")
        # Each attempt gets a little further, on whatever the ones before it left.
        for free in [0, *(4096 << n for n in range(12)), *range(12 * MIB, 200 * MIB, 6 * MIB)]:
            disk.leave_free(free)
            done = bench.lab("run", bench.scenario, status=None)
            if done.returncode == 0:
                break
            assert_blames_the_disk(done)
        assert done.returncode == 0 and free > 16 * MIB


def test_a_file_cut_short_in_silence_is_not_blamed_on_the_patch(bench):
    with small_disk(bench.lab) as disk:
        bench.use_cache(disk.path / "cache", disk.outside / "cache")
        (bench.tree / "scripts/last.sh").write_text(LAST_STEP + f"""
grep -q 'VALUE 3' ../{HEADER} || exit 0
head -c 60M /dev/zero > table 2> /dev/null && exit
echo 'table.c:1:1: error: expected declaration at end of input'; exit 1
""")
        bench.run()
        disk.leave_free(50 * MIB)
        assert_blames_the_disk(bench.lab("run", bench.describe(3), status=None))
        disk.leave_free(None)
        assert bench.run(bench.describe(3))["verdict"] == "pass"


def test_a_disk_that_fills_during_a_run_is_the_labs_error(bench):
    scenario = bench.describe(2, run="head -c 1000000 /dev/zero")
    with small_disk(bench.lab) as disk:
        bench.lab.env["LABCTL_STATE_DIR"] = str(disk.path)
        first = bench.run(scenario)
        needed = shutil.disk_usage(disk.outside).used
        for free in (0, MIB, *(needed - lack for lack in (2 * MIB, MIB + 30000, MIB // 2, 20000))):
            disk.leave_free(free)
            assert_blames_the_disk(bench.lab("run", scenario, status=None))
        assert bench.lab.json("report", first["dir"])["results"] == first["results"]
        disk.leave_free(None)
        assert bench.lab.json("resume", disk.path / "runs/last")["verdict"] == "pass"
