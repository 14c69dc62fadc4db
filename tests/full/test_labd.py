# SPDX-License-Identifier: GPL-2.0-or-later
"""labd and its workers are killed at random while real guests run."""

import json
import os
import random
import runpy
import signal
import time
from collections import Counter
from pathlib import Path

SUPPORT = runpy.run_path(Path(__file__).parents[1] / "labd.py")
Labd, until = SUPPORT["Labd"], SUPPORT["until"]

SEED = int(os.environ.get("TEST_SEED", 6))
KILLS = 20
TRIALS = 3
SCENARIO = f"""
name: steady
kernels: {{source: linux-6.12, patched: {{cmdline: flag}}}}
trials: {TRIALS}
cases:
  - name: token
    run: sleep 0.3; cat /proc/sys/kernel/random/uuid
"""


def processes(mark):
    """The command line of each process that has `mark` in it or in its environment, by pid."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            command = (folder / "cmdline").read_bytes()
            if mark.encode() in command + (folder / "environ").read_bytes():
                found[int(folder.name)] = command
        except OSError:
            pass
    return found


def finished_trials(labd):
    """What each finished trial left. A repeat would print another token, into a new file."""
    return {path.parent: (path.stat().st_mtime_ns, (path.parent / "stdout.log").read_text())
            for path in labd.state.glob("runs/[0-9]*/*/trials/*/*/trial.json")}


def test_random_kills_lose_no_job_repeat_no_trial_and_leave_no_guest(lab):
    def guests():
        return {pid for pid, command in processes(str(labd.state)).items()
                if b"qemu-system" in command.split(b"\0")[0]}

    def workers():
        return [pid for job in labd.get("/status")["running"] if (pid := labd.worker(job["id"]))]

    dice = random.Random(SEED)
    scenario = lab.write("scenario.yaml", SCENARIO)
    accepted, finished, tally = [], {}, Counter()
    with Labd(lab.program.with_name("labd"), lab.folder, lab.env) as labd:
        labd.start()
        while tally["labd"] + tally["worker"] < KILLS:
            victim, moment = dice.choice(["labd", "worker"]), dice.random()
            pause = dice.uniform(0, 0.3)
            while labd.get("/status")["jobs"]["queued"] < 2:
                accepted.append(lab.json("submit", "run", scenario, "--server", labd.socket)["id"])
            # By events and not by the clock, so that a slow host is hit at the same stages.
            if moment > 0.5:
                count = len(finished_trials(labd))
                until(lambda: len(finished_trials(labd)) > count, 3000)
            if moment > 0.2:
                until(guests, 3000)
            time.sleep(pause)
            worker, orphans = until(workers)[0], guests()
            if victim == "labd":
                labd.kill()
            else:
                try:
                    os.kill(worker, signal.SIGKILL)
                except ProcessLookupError:
                    continue
            tally.update([victim] + ["with guests"] * bool(orphans))
            until(lambda: not orphans & guests(), 30)
            finished = {**finished_trials(labd), **finished}
            if victim == "labd":
                until(lambda: not processes(str(labd.state)), 30)
                labd.start()
        jobs = [labd.reaches(job, "done") for job in accepted]
        assert len(labd.get("/jobs?limit=1000")["jobs"]) == len(accepted)
        until(lambda: list(processes(str(labd.state))) == [labd.process.pid], 30)

    print(f"seed {SEED}: {dict(tally)}, {len(jobs)} jobs, {len(finished)} trials before a kill")
    assert min(tally["labd"], tally["worker"], tally["with guests"], len(finished)) >= 5
    assert [job["result"]["verdict"] for job in jobs] == ["pass"] * len(jobs)
    final = finished_trials(labd)
    assert finished.items() <= final.items() and len(final) == 2 * TRIALS * len(jobs)
    for job in jobs:
        run = labd.state / "runs" / job["result"]["run"]
        events = [json.loads(line) for line in (run / "journal.jsonl").read_text().splitlines()]
        ended = set()
        for event in events:
            assert event["event"] != "trial-start" or event["subject"] not in ended
            if event["event"] == "trial-end":
                ended.add(event["subject"])
        assert ended
        case = lab.cases(json.loads((run / "report.json").read_text()))["token"]
        assert case["baseline"]["outcomes"] == case["patched"]["outcomes"] == {"ok": TRIALS}
