# SPDX-License-Identifier: GPL-2.0-or-later
"""The HTML report in Chromium. Most runs are stored ones, some with their evidence altered."""

import json
import shutil
from pathlib import Path
from urllib.parse import unquote

import pytest
from chromium import PHONE

STORED = Path(__file__).resolve().parents[1] / "release/0.1.0/runs"
LONG = "mremap-shrinks-a-huge-mapping / keeps_the_protection_of_its_neighbour_after_the_split"
SCENARIO = """
name: one-trial-each
kernels: {source: linux-6.12, patched: {cmdline: flag}}
trials: 1
budget: 1
cases:
  - name: crash-on-purpose
    description: Asks the kernel to panic.
    run: echo c > /proc/sysrq-trigger
    expect: panic
  - name: copy
    params: {count: [1, 200, 20000]}
    run: dd if=/dev/zero of=/dev/null bs=4k count=$count 2> /dev/null
    measure: {clock: instructions}
"""


def page_of(lab, name, alter=None):
    """The page of a stored run. `alter` gets each trial's folder and its record, to change them."""
    run = Path(shutil.copytree(STORED / name, lab.folder / name))
    for path in run.glob("*/trials/*/*/trial.json") if alter else ():
        trial = json.loads(path.read_text())
        alter(path.parent, trial)
        path.write_text(json.dumps(trial))
    lab("report", run, "--format", "html", "--output", run / "report.html")
    return run / "report.html"


def printing(failures):
    """Has the case `subtests` print 150 results. `failures` names those that fail in a trial."""
    names = ["always", "mended", *(f"steady-{n}" for n in range(100)), "sometimes", LONG,
             *(f"late-{n}" for n in range(46))]

    def alter(folder, trial):
        if trial["label"] != "subtests":
            return
        text = f"KTAP version 1\n1..{len(names)}\n" + "".join(
            f"{'not ok' if name in failures(folder.name) else 'ok'} {number} {name}\n"
            for number, name in enumerate(names, 1))
        (folder / "stdout.log").write_text(text)
        trial["repeats"][0]["output_end"] = len(text)
    return alter


@pytest.fixture
def broken(lab):
    return page_of(lab, "regression", printing(
        lambda trial: ["always", LONG if trial.startswith("patched") else "mended"]))


@pytest.fixture(scope="module")
def real(module_lab):
    module_lab("run", module_lab.write("scenario.yaml", SCENARIO), "--out", "run", status=3)
    return module_lab.folder / "run/report.html"


@pytest.mark.parametrize("name", sorted(path.name for path in STORED.iterdir()))
def test_a_page_fits_a_phone_and_its_links_hold(lab, browser, name):
    page = page_of(lab, name)
    browser.open(page, width=PHONE)
    browser.unfold()
    assert not browser.too_wide() and not browser.broken_names()
    links = browser.attributes("a", "href")
    assert links
    for link in links:
        assert browser.texts(link) if link[0] == "#" else (page.parent / unquote(link)).is_file()


def test_a_case_that_regressed_comes_first(lab, browser):
    def mend(folder, trial):
        """The first case loses its oops, and with it its regression."""
        if trial["label"] == "read" and folder.name.startswith("patched"):
            twin = folder.with_name(folder.name.replace("patched", "baseline"))
            shutil.copy(twin / "console.log", folder)
            trial.update(json.loads((twin / "trial.json").read_text()), id=trial["id"], side=1)

    browser.open(page_of(lab, "check", mend))
    assert browser.texts(".grid th[scope=row]") == ["list", "cost", "read"]
    headings = [browser.texts(f"{link} h3")[0] for link in browser.attributes(".grid a", "href")]
    assert headings == ["list regression", "cost regression", "read inconclusive"]
    assert browser.texts("article[id] > h3") == headings


def test_a_subtest_that_regressed_comes_first_and_a_phone_shows_its_result(browser, broken):
    browser.open(broken, width=PHONE)
    row = "details[open] .subtests tr:nth-child(2)"
    assert browser.texts(f"{row} td") == [LONG, "ok 5/5", "fail 5/5", "regression"]
    assert all(0 < box["left"] < box["right"] < PHONE for box in browser.boxes(f"{row} td"))
    assert not browser.too_wide() and not browser.broken_names()


def test_output_opens_at_the_failure_and_links_to_the_rest(browser, broken):
    browser.open(broken)
    output = "#r0-c1 .console[open]:has(a[href$='patched-1/stdout.log'])"
    assert browser.texts(f"{output} mark") == [f"not ok 104 {LONG}"]
    (mark,), (window,) = browser.boxes(f"{output} mark"), browser.boxes(f"{output} > .log")
    assert window["top"] < mark["top"] < mark["bottom"] < window["bottom"]
    assert browser.texts(f"{output} a") == ["The whole log"] + [f"patched-{n}" for n in range(2, 6)]


def test_a_subtest_that_fails_in_some_trials_is_shown_failing(lab, browser):
    browser.open(page_of(lab, "regression", printing(
        lambda trial: ["always"] + ["sometimes"] * (trial in ("patched-3", "patched-5")))))
    name, baseline, patched, _ = browser.texts("details[open] .subtests tr:nth-child(2) td")
    assert (name, baseline) == ("sometimes", "ok 5/5")
    assert sorted(patched.split(", ")) == ["fail 2/5", "ok 3/5"]
    assert browser.texts("#r0-c1 .console[open] > summary") == [
        "The output of patched-3 (fail)", "The output of baseline-1 (fail)"]
    assert browser.texts("#r0-c1 mark") == ["not ok 103 sometimes", "not ok 1 always"]


def test_empty_output_is_said_to_be_empty(lab, browser):
    browser.open(page_of(lab, "outcomes"))
    assert "The output of patched-1 (fail) is empty." in browser.texts("#r0-c2 .silent")


def test_an_expected_panic_is_labelled_and_not_red(browser, real):
    browser.open(real)
    assert browser.texts("#r0-c0 .description") == ["Asks the kernel to panic."]
    findings = browser.texts("#r0-c0 .finding > summary")
    assert findings and all("expected" in finding for finding in findings)
    assert "The console of patched-1 (panic, expected)" in browser.texts(".expected > summary")
    assert not browser.texts("#r0-c0 .bad")


def test_a_sweep_keeps_its_small_points_apart(browser, real):
    browser.open(real, width=PHONE)
    figure = "figure:has(.sweep):first-of-type"
    assert "over count" in browser.texts(f"{figure} figcaption")[0]
    assert "logarithmic" in browser.texts(f"{figure} figcaption")[0]
    assert browser.texts(f"{figure} text")[-3:] == ["1", "200", "20000"]
    first, second, third = browser.boxes(f"{figure} .patched circle")
    assert 0 < first["right"] < second["left"] < third["left"] < PHONE
    assert first["top"] > second["top"] + 5 > third["top"] + 50
    assert not browser.too_wide() and not browser.broken_names()


def test_a_flame_graph_stays_in_its_frame_with_callees_under_callers(lab, browser):
    browser.open(page_of(lab, "timing"), width=PHONE)
    (frame,) = browser.boxes("details[open] > .flames")
    flames = browser.boxes("details[open] > .flames > svg > rect:first-of-type")
    assert len(flames) > 5
    for flame in flames:
        middle = flame["left"] + flame["width"] / 2
        above = [other for other in flames if abs(other["bottom"] - flame["top"]) < 2]
        assert frame["left"] < middle < frame["right"]
        assert not above or any(other["left"] < middle < other["right"] for other in above)


def test_the_figures_are_explained_in_place(lab, browser):
    browser.open(page_of(lab, "timing"))
    assert "% interval" in browser.texts(".metric figcaption")[0]
    assert all(word in "".join(browser.texts(".legend")) for word in ("detectable", "~"))


def test_one_outlier_does_not_flatten_a_plot(lab, browser):
    def stall(folder, trial):
        if folder.name == "patched-instructions-2":
            for value in trial["repeats"][-1]["times"]:
                value["value"] *= 1000

    browser.open(page_of(lab, "timing", stall))
    plot = ".metric:has(.outlier)"
    (frame,) = browser.boxes(f"{plot} .samples")
    baseline, patched = browser.boxes(f"{plot} g > line:last-child")
    assert patched["left"] - baseline["left"] > frame["width"] / 2
    (outlier,) = browser.texts(f"{plot} .outlier title")
    assert f"{outlier} (slow)" in browser.texts(f"{plot} .outliers")[0]
