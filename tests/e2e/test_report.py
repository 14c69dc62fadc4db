# SPDX-License-Identifier: GPL-2.0-or-later
"""Reports of real runs, read by the programs that they are meant for."""

import http.server
import json
import shutil
import threading

import jsonschema
import junitparser
import pytest

MARKUP = "<b id=odd>&amp;</b>"

# One kernel, which a word on its command line makes behave like two.
SCENARIO = r"""
name: flagged
kernels:
  source: linux-6.12
  patched: {cmdline: flag}
cases:
  - name: fix
    run: |
      printf '<b id=odd>&amp;</b>\033[2J\n' | tee /dev/kmsg
      grep -qw flag /proc/cmdline || echo c > /proc/sysrq-trigger
    claim: fixed
  - name: cost
    run: |
      grep -qw flag /proc/cmdline && count=4000 || count=1000
      dd if=/dev/zero of=/dev/null bs=4k count=$count
    measure: {clock: instructions, threshold: 20%, callgraph: true}
  - name: undecided
    run: printf 'INCONCLUSIVE <b id=odd>&amp;</b>\033[2J\033#8\n'
    trials: 1
    budget: 1
"""
VERDICTS = {"fix": "pass", "cost": "regression", "undecided": "inconclusive"}
STATUSES = {"fix": 0, "cost": 1, "undecided": 3}
each_run = pytest.mark.parametrize("name", VERDICTS)


@pytest.fixture(scope="module")
def runs(module_lab):
    """A run's folder for each case."""
    scenario = module_lab.write("scenario.yaml", SCENARIO)
    for name, status in STATUSES.items():
        module_lab("run", scenario, "--case", name, "--out", name, status=status)
    return {name: module_lab.folder / name for name in STATUSES}


@pytest.fixture
def server():
    """Stands in for KCIDB: keeps what is posted, and answers with its `status`."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            self.server.posts.append((self.path, self.headers["Authorization"], json.loads(body)))
            self.send_response(self.server.status)
            self.end_headers()

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as listening:
        listening.posts, listening.status = [], 200
        threading.Thread(target=listening.serve_forever, args=(0.01,)).start()
        yield listening
        listening.shutdown()


@each_run
def test_json_keeps_to_its_schema_and_follows_from_the_evidence(lab, runs, name):
    saved = json.loads((runs[name] / "report.json").read_text())
    jsonschema.validate(saved, json.loads((lab.root / "schemas/report.schema.json").read_text()))
    assert saved["verdict"] == VERDICTS[name]
    assert saved["results"][0]["matched"] and saved["tested_by"] is None

    moved = lab.folder / "moved"
    shutil.copytree(runs[name], moved, ignore=shutil.ignore_patterns("report.*", "kernel"))
    assert lab.json("report", moved) == {**saved, "dir": str(moved)}


@pytest.mark.parametrize("name, results", [
    ("fix", []), ("cost", [junitparser.Failure]), ("undecided", [junitparser.Error]),
])
def test_junit_is_green_only_for_a_pass(lab, runs, name, results):
    assert lab("report", runs[name], "--format", "junit", "--output", "out.xml").stdout == ""
    (suite,) = junitparser.JUnitXml.fromfile(str(lab.folder / "out.xml"))
    (case,) = suite
    assert case.name == name
    assert [type(result) for result in case.result] == results
    assert (suite.tests, suite.failures + suite.errors) == (1, len(results))


@each_run
def test_mail_fits_a_list(lab, runs, name):
    mail = lab("report", runs[name], "--format", "mail").stdout
    assert max(map(len, mail.splitlines())) <= 72
    words = {"pass": "I found no regression", "regression": "I found a regression"}
    assert words.get(VERDICTS[name], VERDICTS[name]) in " ".join(mail.split())
    assert "What was not tested" in mail and "Tested-by" not in mail


@pytest.mark.parametrize("form", ["text", "html", "json", "junit", "kcidb", "mail"])
def test_a_guests_escape_codes_reach_no_format(lab, runs, form):
    printed = lab("report", runs["undecided"], "--format", form).stdout
    assert "#8" in printed and "\033" not in printed


@each_run
def test_the_page_stands_alone_and_fits_a_phone(browser, runs, name):
    page = runs[name] / "report.html"
    browser.open(page, width=360)
    browser.unfold()
    assert browser.texts("body > :first-child h1") == [VERDICTS[name]]
    assert not browser.too_wide()
    assert browser.texts(".command")[0].endswith(f"scenario.yaml --case {name}")
    requests = browser.reported("Network.requestWillBeSent")
    assert [sent["request"]["url"] for sent in requests] == [page.as_uri()]


def test_the_page_follows_the_colour_scheme(browser, runs):
    def red(scheme):
        browser.open(runs["fix"] / "report.html", scheme=scheme)
        colour = browser.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(colour.removeprefix("rgb(").split(",")[0])

    assert red("dark") < 50 and red("light") > 200


def test_the_page_opens_the_console_at_the_fault(browser, runs):
    browser.open(runs["fix"] / "report.html")
    assert browser.texts(".grid a") == ["fixed"]
    assert "sysrq" in browser.texts(".baseline .trace")[0]
    assert "Kernel panic" in browser.texts(".console[open] > .log mark")[0]
    assert any(MARKUP in log for log in browser.texts(".log"))
    assert browser.texts("#odd") == []


def test_the_page_shows_where_the_cost_went(browser, runs):
    browser.open(runs["cost"] / "report.html")
    assert len(browser.texts(".samples .baseline circle")) >= 3
    dearer = browser.texts("details[open] .flames svg:has(.more) text")
    assert "vfs_read" in dearer

    report = json.loads((runs["cost"] / "report.json").read_text())
    side = report["results"][0]["cases"][0]["callgraph"]["patched"]
    stacks = (runs["cost"] / side["file"]).read_text().splitlines()
    assert sum(int(line.split()[-1]) for line in stacks) == pytest.approx(side["total"], rel=0.01)


@pytest.mark.parametrize("path", ["", "/submit"])
def test_kcidb_is_submitted_with_the_token(lab, runs, server, path):
    token = lab.write("token", "let-me-in\n")
    url = f"http://127.0.0.1:{server.server_port}{path}"
    lab.write("lab.conf", f"[kcidb]\nurl = {url}\ntoken_file = {token}\norigin = my_lab\n")
    env = {"no_proxy": "127.0.0.1"}
    document = json.loads(lab("report", runs["fix"], "--submit", env=env).stdout)
    assert server.posts == [("/submit", "Bearer let-me-in", document)]
    assert [test["status"] for test in document["tests"]] == ["FAIL", "PASS"]
    assert all(build["id"].startswith("my_lab:") for build in document["builds"])

    server.status = 401
    assert "401" in lab("report", runs["fix"], "--submit", env=env, status=4).stderr


@pytest.mark.parametrize("args, complaint", [
    (["--format", "pdf"], "text, html, json"),
    (["--submit"], "lab.conf"),
    (["--submit", "--format", "mail"], "KCIDB"),
    (["--json", "--format", "html"], "not JSON"),
])
def test_bad_usage_is_explained(lab, runs, args, complaint):
    assert complaint in lab("report", runs["fix"], *args, status=2).stderr


def test_an_unknown_run_is_bad_input(lab):
    assert "no run" in lab("report", "yesterday", status=2).stderr
