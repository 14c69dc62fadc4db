# SPDX-License-Identifier: GPL-2.0-or-later
"""A lab with a real run in it: its dashboard in Chromium, and its API against the OpenAPI file."""

import hashlib
import io
import json
import runpy
import tarfile
from pathlib import Path

import jsonschema
import pytest
import yaml

TESTS = Path(__file__).resolve().parents[1]
SUPPORT = runpy.run_path(TESTS / "labd.py")
Labd = SUPPORT["Labd"]

MARKUP = "<script id=odd>document.title='ran'</script>\"'&amp;"
SCENARIO = r"""
name: writer
kernels: {source: linux-6.12, patched: {cmdline: flag}}
trials: 1
cases:
  - name: page
    run: echo "<script id=odd>document.title='ran'</script>" | tee /tmp/page.html
    collect: [/tmp/page.html]
"""


@pytest.fixture(scope="module")
def labd(module_lab):
    lab = module_lab
    with Labd(lab.program.with_name("labd"), lab.folder, lab.env) as server:
        server.start()
        lab("run", lab.write("scenario.yaml", SCENARIO), "--server", server.socket)
        server.run = server.get("/jobs/1")["result"]["run"]
        server.reaches(server.submit("nightly", priority=100), "running")
        server.submit(title=MARKUP)
        for number in range(60):
            server.add_run(f"old #{number}?", days=1 + number / 10, title=MARKUP)
        server.add_regression("still-there", title=MARKUP, subject=MARKUP, first_run=server.run)
        server.add_regression("fixed", title="long gone", culprit=None)
        server.add_nights(12, ["op", MARKUP], server.run)
        assert server.command("--reindex").returncode == 0
        yield server


@pytest.fixture(scope="module")
def browser(browser, labd):
    browser.visit = labd.let_in(browser)
    yield browser
    # The overview would go on reloading.
    browser.open("about:blank")


@pytest.mark.parametrize("path", [
    "/", "/jobs", "/jobs/3", "/runs", "/runs/{run}", "/runs/{run}/files", "/regressions", "/trends",
    "/runs/%3Cb%20id=odd%3E",
])
def test_a_page_stands_alone_fits_a_phone_and_keeps_text_as_text(labd, browser, path):
    browser.visit(path.format(run=labd.run), width=360)
    asked = [event["request"]["url"] for event in browser.reported("Network.requestWillBeSent")]
    assert asked and all(url.startswith(f"http://127.0.0.1:{labd.port}/") for url in asked)
    assert browser.texts("nav a") == ["Overview", "Jobs", "Runs", "Regressions", "Trends"]
    assert not browser.texts("script, #odd, form")
    assert not browser.too_wide() and not browser.broken_names()


def test_the_overview_shows_the_queue_hosts_regressions_and_runs(labd, browser):
    browser.visit("/")
    assert browser.texts(".tile b") == ["1", "1", "1", "regression", "61"]
    assert browser.texts("#queue .badge") == ["running", "queued"]
    assert browser.texts("#queue td a") == ["nightly", MARKUP]
    assert browser.texts("#hosts .badge") == ["reachable"]
    assert browser.texts("#regressions td a") == [MARKUP]
    assert browser.texts("#runs td a")[:2] == ["writer", MARKUP]


def test_links_lead_from_a_job_to_its_report(labd, browser):
    browser.visit("/jobs?state=done")
    browser.follow("td a")
    browser.follow("dd a")
    assert browser.texts("h1") == ["writer pass"]
    framed = [event["response"] for event in browser.reported("Network.responseReceived")
              if "format=html" in event["response"]["url"]]
    assert [response["status"] for response in framed] == [200]
    browser.visit(browser.evaluate("document.querySelector('iframe').getAttribute('src')"))
    assert browser.texts("h1") == ["pass"]


def test_a_served_report_leads_to_a_whole_log(labd, browser):
    browser.visit(f"/api/v1/runs/{labd.run}/report?format=html")
    browser.events.clear()
    browser.evaluate("document.querySelector('.console a[href$=\"stdout.log\"]').click()")
    browser.wait_for("Page.loadEventFired")
    assert browser.evaluate("document.body.textContent").startswith("<script id=odd>")
    assert browser.evaluate("[document.title, window.origin]") == ["", "null"]


def test_runs_come_in_pages(browser):
    browser.visit("/runs")
    assert len(browser.texts("td a")) == 50
    browser.follow("a[rel=next]")
    assert len(browser.texts("td a")) == 11 and not browser.texts("a[rel=next]")
    browser.follow("td a")
    assert browser.texts("h1") == [MARKUP + " pass"]


def test_a_guests_page_is_shown_as_text_in_an_origin_of_its_own(labd, browser):
    browser.visit(f"/runs/{labd.run}/files")
    browser.follow('a[href$="page.html"]')
    assert "<script id=odd>" in browser.evaluate("document.body.textContent")
    assert browser.evaluate("[document.title, window.origin]") == ["", "null"]


def test_regressions_are_open_or_closed(browser):
    browser.visit("/regressions")
    assert browser.texts("article .badge") == ["still there", "fixed"]
    assert browser.texts("h2") == ["Latest nights", "Closed regressions"]
    assert "c4c4c4c4c4c4 " + MARKUP in browser.texts("#r1 dd")


def test_a_trend_has_a_point_for_each_night_and_a_regression_stands_higher(labd, browser):
    browser.visit("/trends")
    assert len(browser.texts("svg.trend")) == 2
    points = browser.evaluate("""Array.from(
        document.querySelectorAll('article:first-child circle'),
        dot => [dot.getBoundingClientRect().x, dot.getBoundingClientRect().y,
                dot.parentNode.getAttribute('href')])""")
    across, down, links = zip(*points)
    assert len(points) == 12 and list(across) == sorted(set(across))
    assert max(down[-3:]) + 50 < min(down[:-3]) and set(links) == {f"/runs/{labd.run}"}
    assert len(browser.texts("circle.bad")) == 3


@pytest.mark.parametrize("form", ["text", "html", "json", "junit", "kcidb", "mail"])
def test_a_report_is_the_one_that_labctl_makes(module_lab, labd, form):
    served = labd.ask("GET", f"/api/v1/runs/{labd.run}/report?format={form}")
    assert served.body.decode() == module_lab("report", labd.run, "--format", form).stdout


# ---- OpenAPI ----

@pytest.fixture(scope="module")
def api(labd):
    return yaml.safe_load(labd.ask("GET", "/api/v1/openapi.yaml").body)


def operations(api):
    return [(method.upper(), path, operation) for path, item in api["paths"].items()
            for method, operation in item.items() if method != "parameters"]


def conforms(api, operation, answer, method="GET"):
    def check(value, schema):
        jsonschema.Draft202012Validator({**schema, "components": api["components"]}).validate(value)

    responses = operation["responses"]
    assert answer.status >= 400 or str(answer.status) in responses
    described = responses.get(str(answer.status), api["components"]["responses"]["Error"])
    for name, header in described.get("headers", {}).items():
        check(answer.headers[name], header["schema"])
    if method != "HEAD":
        content = described["content"][answer.headers.get_content_type()]
        if "schema" in content:
            check(json.loads(answer.body), content["schema"])


def test_openapi_names_every_route_and_every_member(labd, api):
    assert sorted(labd.get("")["routes"]) == sorted(f"{m} {p}" for m, p, _ in operations(api))
    status = labd.get("/status")
    samples = {"Status": status, "Host": status["hosts"][0], "Job": labd.get("/jobs/1"),
               "Run": labd.get(f"/runs/{labd.run}"), "Trend": labd.get("/trends")["trends"][0]}
    for name, sample in samples.items():
        assert set(sample) == set(api["components"]["schemas"][name]["properties"])


def shared_configuration():
    """The smallest tarball that labd takes for a build."""
    packed = io.BytesIO()
    files = {"build.json": b'{"status": "ok", "config": "config"}', "config": b"CONFIG_A=y\n"}
    with tarfile.open(fileobj=packed, mode="w") as tarball:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tarball.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def test_each_answer_is_as_described(labd, api):
    blob = shared_configuration()
    digest = hashlib.sha256(blob).hexdigest()
    request = Labd.request(blobs=[digest])
    jsonschema.validate(request, {**api["components"]["schemas"]["Request"], **api})
    present = {"id": 1, "name": labd.run, "path": "plan.json", "sha256": digest,
               "kind": "configs", "key": digest[:32]}
    absent = {"id": 999, "name": "absent", "path": "absent", "sha256": "0" * 64,
              "kind": "configs", "key": "0" * 32}
    bodies = {"PUT": blob, "POST": json.dumps(request)}
    order = ["PUT", "HEAD", "POST", "DELETE", "GET"]
    for method, path, operation in sorted(operations(api), key=lambda o: order.index(o[0])):
        def ask(values, query=""):
            names_blob = method == "PUT" and "/builds/" in path
            query = query or (f"?blob={values['sha256']}" if names_blob else "")
            answer = labd.ask(method, path.format(**values) + query,
                              None if names_blob else bodies.get(method),
                              {"Content-Type": "application/json"})
            conforms(api, operation, answer, method)
            return answer.status

        assert ask({**present, "id": 4} if method == "DELETE" else present) < 300, path
        if "{" in path:
            assert ask(absent) == (400 if method == "PUT" else 404), path
        for parameter in operation.get("parameters", []):
            schema, query = parameter["schema"], f"?{parameter['name']}="
            if parameter["in"] != "query" or schema == {"type": "string"}:
                continue
            assert ask(present, query + "-1") == 400, query
            if "maximum" in schema:
                assert ask(present, query + str(schema["maximum"])) == 200, query
                assert ask(present, query + str(schema["maximum"] + 1)) == 400, query
        conforms(api, operation, labd.ask(method, path.format(**present), over=labd.tcp()), method)
