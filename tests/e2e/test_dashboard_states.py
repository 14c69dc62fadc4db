# SPDX-License-Identifier: GPL-2.0-or-later
"""The dashboard of an empty lab, of one with a stored past, and of one that overflows its pages."""

import json
import shutil

import pytest
from chromium import PHONE
from labd import Labd, until
from release import frozen

RELEASE = frozen.HERE / "0.1.0"
SECOND_NIGHT = "20261226-112812-next-20250102-b967-domains-x86_64"
FAILURE = "cannot build linux-6.12: no space left on the device"
LISTS = ["/", "/jobs", "/runs", "/regressions", "/trends"]


def new_labd(lab, name):
    (lab.folder / name).mkdir()
    return Labd(lab.program.with_name("labd"), lab.folder / name, lab.env, keep_days=36500)


@pytest.fixture(scope="module")
def empty(module_lab):
    with new_labd(module_lab, "empty") as labd:
        yield labd.start()


@pytest.fixture(scope="module")
def past(module_lab):
    """Four real nights and five jobs. The two jobs that were still queued have come to an end."""
    with new_labd(module_lab, "past") as labd:
        frozen.restore_state(RELEASE, labd.state)
        shutil.copytree(RELEASE / "runs/check", labd.state / "runs" / SECOND_NIGHT)
        (labd.add_run("damaged", verdict=None) / "plan.json").write_text("{")
        labd.sql("labd/queue.db",
                 "UPDATE jobs SET state = ?, result = ?, attempts = 1, finished = submitted + 60"
                 " WHERE id = ?",
                 [("cancelled", None, 3), ("done", json.dumps({"exit": 4, "error": FAILURE}), 5)])
        uri = f"qemu+unix:///system?socket={labd.socket}.absent"
        labd.configure(keep_days=36500, more=f"[host gone]\nuri = {uri}\nslots = 8")
        assert labd.command("--reindex").returncode == 0
        labd.start()
        until(lambda: labd.get("/status")["hosts"][1]["state"] == "unreachable")
        yield labd


@pytest.fixture(scope="module")
def crowded(module_lab):
    with new_labd(module_lab, "crowded") as labd:
        labd.start()
        for number in range(6):
            labd.add_run(f"run-{number}", days=number, title=f"run-{number}",
                         verdict="regression" if number == 2 else "pass")
        for state in ["new"] * 12 + ["fixed", "dismissed"] * 11:
            labd.add_regression(state)
        labd.add_nights(20, ["worse", "a-spike", "a-step", "unsteady"])
        labd.sql("history.db", "UPDATE points SET verdict = ? WHERE metric = ? AND night = ?",
                 [("regression" if night == 2 else "inconclusive", "unsteady", night)
                  for night in (2, 10, 12, 14)])
        labd.sql("history.db", "UPDATE points SET baseline = baseline * ?1, patched = patched * ?1"
                 " WHERE metric = ?2 AND night BETWEEN ?3 AND ?4",
                 [(50, "a-spike", 5, 5), (1.08, "a-spike", 12, 20), (1.3, "a-step", 9, 20)])
        labd.sql("history.db", "UPDATE nights SET body = json_set(body, '$.results', json(?))"
                 " WHERE id = 20", [(json.dumps([
                     {"scenario": "mmap-churn", "arch": arch, "verdict": verdict, "run": None,
                      "reason": f"it is {verdict}"}
                     for arch, verdict in [("arm64", "inconclusive"), ("x86_64", "regression")]
                 ]),)])
        assert labd.command("--reindex").returncode == 0
        yield labd


@pytest.fixture(scope="module", autouse=True)
def leave_the_overview(browser):
    """It would go on reloading."""
    yield
    browser.open("about:blank")


@pytest.mark.parametrize("path, words", [
    ("/", "Nothing is running"), ("/jobs", "no job yet"), ("/runs", "no run yet"),
    ("/regressions", "No nightly has run"), ("/trends", "No nightly has finished"),
])
def test_an_empty_lab_says_what_is_missing(browser, empty, path, words):
    empty.let_in(browser)(path, width=PHONE)
    assert words in " ".join(browser.texts(".empty"))
    assert not browser.texts(".rest a") and not browser.too_wide()


def test_a_phone_never_scrolls_sideways_so_a_reload_keeps_its_place(browser, past):
    visit = past.let_in(browser)
    for path in reversed(LISTS + ["/jobs/1", f"/runs/{SECOND_NIGHT}/files"]):
        visit(path, width=PHONE)
        assert not browser.too_wide() and not browser.broken_names(), path
    browser.events.clear()
    browser.evaluate("scrollTo(0, 500); document.querySelector('[http-equiv=refresh]').content = 0")
    browser.wait_for("Page.loadEventFired")
    until(lambda: browser.evaluate("scrollY") == 500, deadline=10)


@pytest.mark.parametrize("job, word, reason", [
    (1, "pass", "no regression in 1 case"),
    (2, "refused", "cannot read the job"),
    (3, "cancelled", "after it had started"),
    (4, "cancelled", "before it started"),
    (5, "error", FAILURE),
])
def test_a_job_that_has_ended_says_how(browser, past, job, word, reason):
    past.let_in(browser)("/jobs")
    row = f"tr:has(a[href='/jobs/{job}'])"
    assert browser.texts(f"{row} .badge") == [word] and reason in browser.texts(f"{row} small")[0]
    browser.follow(f"{row} a")
    assert browser.texts("h1 .badge") == [word] and reason in browser.texts(".reason")[0]
    assert not browser.texts("[http-equiv=refresh]")


def test_an_unreachable_host_says_why(browser, past):
    past.let_in(browser)("/")
    assert browser.texts("#hosts .badge") == ["reachable", "unreachable"]
    assert past.get("/status")["hosts"][1]["problem"] in browser.texts("#hosts small")


def test_a_closed_regression_stands_apart_and_says_why_it_is_closed(browser, past):
    past.let_in(browser)("/regressions")
    assert browser.texts("#closed ~ article h3") == [
        "#4 a build failure in kernel/exec_domain.c fixed"]
    assert browser.texts("#closed ~ article .faint") == ["the tag compiles"]
    assert len(browser.texts("article.regression")) == 5


def test_a_trend_names_the_night_of_a_change_and_leads_to_its_run(browser, past):
    past.let_in(browser)("/trends")
    assert browser.texts(".changes li") == ["next-20250102: +4.8% regression"]
    assert [label.split()[1] for label in browser.texts(".trend > text")[:2]] == ["insn", "insn"]
    assert browser.attributes(".trend a:has(.bad)", "href") == [f"/runs/{SECOND_NIGHT}"]
    browser.follow(".changes a")
    browser.open(browser.evaluate("document.querySelector('iframe').src"))
    assert browser.texts("h1") == ["regression"] and "op +4.91%" in browser.texts(".grid")[0]


def test_a_report_that_cannot_be_made_is_explained_in_its_frame(browser, past):
    past.let_in(browser)("/runs/damaged")
    (framed,) = [event["response"] for event in browser.reported("Network.responseReceived")
                 if "format=html" in event["response"]["url"]]
    assert "frame-ancestors 'self'" in framed["headers"]["Content-Security-Policy"]
    browser.open(framed["url"])
    assert "cannot make the report" in browser.texts(".reason")[0] and not browser.texts("nav")
    answer = past.ask("GET", "/api/v1/runs/damaged/report?format=html")
    assert "cannot make the report" in json.loads(answer.body)["error"]


@pytest.mark.parametrize("path, why, link", [
    ("/jobs?state=running", "No job is running.", "index"),
    ("/jobs?before=1", "There is no older job.", "first"),
    ("/runs?verdict=refuted", 'No run has the verdict "refuted".', "index"),
    ("/runs?before=gone", "No run is older than gone, or that run has been removed.", "first"),
])
def test_an_empty_list_says_why_and_offers_the_rest(browser, past, path, why, link):
    past.let_in(browser)(path)
    assert browser.texts(".empty") == [why]
    browser.follow(f"a[rel={link}]")
    assert browser.texts("td a")


def test_a_limited_list_keeps_its_filter_from_page_to_page(browser, past):
    past.let_in(browser)("/jobs?state=cancelled&limit=1")
    assert browser.attributes("td a", "href") == ["/jobs/4"]
    browser.follow("a[rel=next]")
    assert browser.attributes("td a", "href") == ["/jobs/3"] and not browser.texts("a[rel=next]")


def test_regressions_come_first_and_no_run_is_lost_between_pages(browser, crowded):
    visit = crowded.let_in(browser)
    visit("/runs?limit=3")
    assert browser.texts("td a") == ["run-2", "run-0", "run-1"]
    browser.follow("a[rel=next]")
    assert browser.texts("td a") == ["run-3", "run-4", "run-5"] and not browser.texts("a[rel=next]")
    visit("/regressions")
    assert browser.texts("tr:nth-child(2) .result small") == [
        "it is regression", "it is inconclusive"]
    visit("/trends")
    assert "worse" in browser.texts("h3")[0]


def test_older_nights_and_regressions_are_offered(browser, crowded):
    visit = crowded.let_in(browser)
    visit("/")
    assert browser.texts("#regressions .rest a") == ["And 2 more"]
    browser.follow("#regressions .rest a")
    assert browser.texts(".rest a") == ["And 6 older", "And 2 older"]
    browser.follow(".rest a[href*=nights]")
    assert len(browser.texts(".list td.wide")) == 20
    browser.follow(".rest a[href*=closed]")
    assert len(browser.texts("#closed ~ article")) == 22


def test_one_wild_night_does_not_flatten_a_trend_and_a_step_is_kept(browser, crowded):
    crowded.let_in(browser)("/trends")
    spike, step = "article:nth-child(2)", "article:nth-child(3)"
    dots = browser.boxes(f"{spike} circle")
    assert dots[10]["top"] - dots[11]["top"] > 40
    assert browser.texts(f"{spike} .changes li") == [
        "next-20260113: +8.0% in the mainline base",
        "next-20260106: off the scale, 500,500 insn against 500,000 insn"]
    assert browser.texts(f"{step} .changes li") == ["next-20260110: +30.0% in the mainline base"]
    assert not browser.texts(f"{step} .outlier")


def test_a_trend_names_its_regression_however_many_changes_came_later(browser, crowded):
    crowded.let_in(browser)("/trends")
    changes = browser.texts("article:last-of-type .changes li")
    assert changes[-2].endswith(" regression") and len(changes) == 6
    assert changes[-1] == "and 3 more, none of them a regression"
