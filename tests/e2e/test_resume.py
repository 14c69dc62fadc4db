"""An interrupted run is finished with no trial repeated."""

import collections
import json
import signal
import time

import pytest

SCENARIO = """
kernels: {source: linux-6.12}
cases: [{name: first, run: "true"}, {name: second, run: "true"}]
"""


def events(lab, name):
    lines = (lab.folder / "run/journal.jsonl").read_text().splitlines()
    return [entry.get("subject") for entry in map(json.loads, lines) if entry["event"] == name]


def records(lab):
    return {path: path.read_text() for path in lab.folder.glob("run/*/trials/*/*/trial.json")}


def start_and_wait(lab, text, ready):
    process = lab.start("run", lab.write("s.yaml", text), "--out", "run", "-j1")
    while not ready():
        assert process.poll() is None, process.communicate()
        time.sleep(0.01)
    return process


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_finished_trials_stand_and_the_rest_are_run(lab, number):
    process = start_and_wait(lab, SCENARIO, lambda: len(records(lab)) >= 3)
    process.send_signal(number)
    process.communicate(timeout=60)
    before = records(lab)
    assert len(before) < 12
    (lab.folder / "s.yaml").unlink()
    with open(lab.folder / "run/journal.jsonl", "a") as journal:
        journal.write('{"time": 1, "eve')

    report = lab.json("resume")
    assert (report["verdict"], report["finished"]) == ("pass", True)
    assert len(records(lab)) == 12 and records(lab).items() >= before.items()
    assert max(collections.Counter(events(lab, "trial-end")).values()) == 1

    started = events(lab, "trial-start")
    assert lab.json("resume", "run") == report
    assert events(lab, "trial-start") == started


def test_a_run_at_work_is_left_alone(lab):
    endless = "kernels: {source: linux-6.12}\ncases: [{name: a, run: sleep 1000, timeout: 10m}]"
    process = start_and_wait(lab, endless, lambda: any(lab.folder.glob("run/*/trials")))
    try:
        assert "at work" in lab("resume", "run", status=2).stderr
    finally:
        process.kill()
        process.communicate()
    next(lab.folder.glob("run/*/kernels/1/build.json")).unlink()
    assert "start anew" in lab("resume", "run", status=2).stderr


def test_a_fault_in_an_interrupted_trial_is_not_forgotten(lab):
    text = """
kernels: {source: linux-6.12, patched: {cmdline: lab.rare}}
trials: 1
budget: 1
cases:
  - name: a
    timeout: 10m
    run: |
      grep -q lab.rare /proc/cmdline || exit 0
      echo WARNING >/sys/kernel/debug/provoke-crash/DIRECT
      sleep 1000
"""
    process = start_and_wait(lab, text, lambda: any(
        "end trace" in log.read_text() for log in lab.folder.glob("run/*/trials/*/*/console.log")))
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=60)
    case = lab.cases(lab.json("resume", status=None, timeout=60))["a"]
    assert case["verdict"] == "inconclusive"
    assert [finding["kind"] for finding in case["patched"]["findings"]] == ["warning"]
