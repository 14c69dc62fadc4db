# SPDX-License-Identifier: GPL-2.0-or-later
"""The run folders of each release are judged as that release judged them."""

import json
import runpy
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

frozen = SimpleNamespace(**runpy.run_path(Path(__file__).parents[1] / "release/frozen.py"))
each_run = pytest.mark.parametrize("stored", frozen.each("runs/*"), ids=frozen.name)
FINISHED = [run for run in frozen.each("runs/*") if run.name != "interrupted"]
STATUSES = {"pass": 0, "regression": 1, "refuted": 1, "inconclusive": 3, "error": 4}


def unpack(lab, stored):
    """Gives a copy of the run without its report, and the report that it should get there."""
    run = frozen.copy(stored, lab.folder)
    (run / "report.json").unlink()
    return run, {**frozen.read(stored / "report.json"), "dir": str(run)}


@each_run
def test_the_report_is_that_of_the_release(lab, stored):
    run, released = unpack(lab, stored)
    assert frozen.differences(released, lab.json("report", run)) == []


@each_run
def test_every_format_shows_every_case(lab, stored):
    run, released = unpack(lab, stored)
    shown = {name: lab("report", run, "--format", name).stdout
             for name in ("text", "mail", "html", "junit", "kcidb")}
    suites = ElementTree.fromstring(shown["junit"])
    tests = {test["path"] for test in json.loads(shown["kcidb"])["tests"]}
    for name in "text", "html":
        assert released["verdict"] in shown[name].lower()
    for result in released["results"]:
        for case in result["cases"]:
            assert all(case["name"] in shown[name] for name in ("text", "mail", "html"))
            assert suites.find(f".//testcase[@name='{case['label']}']") is not None
            assert f"labctl.{result['scenario']}.{case['name']}" in tests


@pytest.mark.parametrize("stored", FINISHED, ids=frozen.name)
def test_resume_of_a_finished_run_gives_its_report_and_status(lab, stored):
    run, released = unpack(lab, stored)
    report = lab.json("resume", run, status=STATUSES[released["verdict"]])
    assert frozen.differences(released, report) == []
    assert frozen.read(run / "report.json") == report


def put_kernels_back(lab, run):
    """The fixtures have no kernels, so take Debian's present one from a run that skips its case."""
    scenario = lab.write("donor.yaml", """
kernels: {source: debian}
cases: [{name: skipped, run: "true", requires: {min_kernel: "99.0"}}]
""")
    lab("run", scenario, "--arch", "x86_64", "--out", "donor", status=3)
    (donor,) = lab.folder.glob("donor/*/kernels/0")
    present = frozen.read(donor / "build.json")
    identity = {key: present[key] for key in ("release", "build_id", "image_sha256", "modules")}
    for record in run.glob("*/kernels/*/build.json"):
        record.write_text(json.dumps({**frozen.read(record), **identity}))
        for name in "kernel", "initramfs":
            (record.parent / name).symlink_to(donor / name)


@pytest.mark.parametrize("stored", frozen.each("runs/interrupted"), ids=frozen.name)
def test_an_interrupted_run_is_finished_in_guests_and_its_trials_stand(lab, stored):
    def records():
        return {path: path.read_text() for path in run.glob("*/trials/*/*/trial.json")}

    run, released = unpack(lab, stored)
    before = records()
    put_kernels_back(lab, run)
    report = lab.json("resume", run)
    assert (released["finished"], report["finished"], report["verdict"]) == (False, True, "pass")
    assert before and records().items() > before.items()


@pytest.mark.parametrize("stored", frozen.each("runs/regression"), ids=frozen.name)
def test_a_stored_trial_is_replayed_in_guests(lab, stored):
    run, _ = unpack(lab, stored)
    put_kernels_back(lab, run)
    again = lab.json("replay", run, "crash/patched-1")
    assert again.keys() >= {"reason", "findings", "trial", "dir"}
    assert (again["original"], again["outcome"], again["reproduced"]) == ("panic", "panic", True)

    plan = run / "plan.json"
    plan.write_text(plan.read_text().replace("echo c >", "echo h >"))
    assert lab.json("replay", run, "crash/patched-1", status=3)["reproduced"] is False
