"""Nothing outlives labctl, and nothing that dies under it turns into a verdict."""

import json
import os
import select
import signal
import time
from pathlib import Path

import pytest

ENDLESS = """
kernels: {source: linux-6.12}
trials: 1
cases: [{name: endless, run: echo running; sleep 1000, timeout: 10m}]
"""


def start_guests(lab):
    """Starts a run, and gives it with a pidfd for each QEMU once a case is under way."""
    process = lab.start("run", "--json", lab.write("s.yaml", ENDLESS), "--out", "run")
    while not any(log.read_text() for log in lab.folder.glob("run/*/trials/*/*/stdout.log")):
        assert process.poll() is None, process.communicate()
        time.sleep(0.05)
    children = Path(f"/proc/{process.pid}/task").glob("*/children")
    guests = [os.pidfd_open(int(pid)) for path in children for pid in path.read_text().split()]
    assert guests
    return process, guests


@pytest.mark.parametrize("number, status", [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_no_guest_is_left_and_the_run_does_not_pass(lab, number, status):
    process, guests = start_guests(lab)
    process.send_signal(number)
    process.communicate(timeout=60)
    assert process.returncode == status
    for guest in guests:
        assert select.select([guest], [], [], 30)[0]
    assert lab.json("report", "run")["verdict"] in ("inconclusive", "error")
    assert "Building" not in lab("exec", "-k", "linux-6.12", "true").stderr


def test_a_killed_qemu_is_the_labs_error(lab):
    process, guests = start_guests(lab)
    for guest in guests:
        signal.pidfd_send_signal(guest, signal.SIGTERM)
    while not (records := list(lab.folder.glob("run/*/trials/*/*/trial.json"))):
        assert process.poll() is None, process.communicate()
        time.sleep(0.05)
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=60)
    trial = json.loads(records[0].read_text())
    assert trial["end"] == "error" and "QEMU" in trial["problem"]


def test_a_folder_in_use_is_not_overwritten(lab):
    precious = lab.write("run/notes", "mine")
    assert "not an empty folder" in lab("run", "smoke", "--out", "run", status=2).stderr
    assert precious.read_text() == "mine"


@pytest.mark.parametrize("text, complaint", [
    ("cases: [{name: a, run: x, timout: 1s}]", "s.yaml:2:"),
    ("programs: [bad.c]\ncases: [{name: a, run: bad}]", "bad.c:1:"),
])
def test_a_broken_scenario_builds_nothing(lab, text, complaint):
    lab.write("bad.c", "int main(void) { return x; }\n")
    lab.write("s.yaml", "kernels: {source: linux-6.12, config: [CONFIG_NET=y]}\n" + text)
    done = lab("run", "s.yaml", status=2, timeout=120)
    assert complaint in done.stderr
    assert not (lab.folder / "state/runs").exists()
