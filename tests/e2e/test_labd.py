# SPDX-License-Identifier: GPL-2.0-or-later
"""labd as its operator meets it: access, limits, the queue, signals, retention and the schedule."""

import base64
import grp
import hashlib
import http.client
import json
import os
import re
import runpy
import shlex
import signal
import socket
import ssl
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SUPPORT = runpy.run_path(ROOT / "tests" / "labd.py")
Labd, TOKEN, until = SUPPORT["Labd"], SUPPORT["TOKEN"], SUPPORT["until"]
JSON = {"Content-Type": "application/json"}


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def basic(token):
    return {"Authorization": "Basic " + base64.b64encode(f"me:{token}".encode()).decode()}


def blob(content):
    return "/api/v1/blobs/" + hashlib.sha256(content).hexdigest()


def names(labd):
    return [run["name"] for run in labd.get("/runs")["runs"]]


@pytest.fixture
def labd(lab):
    """Not started yet."""
    with Labd(lab.program.with_name("labd"), lab.folder, lab.env) as server:
        yield server


@pytest.fixture(scope="module")
def shared(module_lab):
    program = module_lab.program.with_name("labd")
    with Labd(program, module_lab.folder, module_lab.env, max_upload="64K") as server:
        yield server.start()


# ---- Access ----

@pytest.mark.parametrize("headers", [
    {}, bearer(""), bearer("wrong"), bearer(TOKEN[:-1]), bearer(TOKEN + "x"), basic("wrong"),
    basic(""), {"Authorization": TOKEN}, {"Authorization": "Basic !"}, {"Authorization": "Basic "},
], ids=str)
def test_tcp_refuses_every_route_without_the_token(shared, headers):
    for route in shared.get("")["routes"]:
        method, path = re.sub(r"\{\w+\}", "1", route).split()
        answer = shared.ask(method, path, headers=headers, over=shared.tcp())
        assert answer.status == 401, route
        assert answer.headers["WWW-Authenticate"].startswith("Basic ")


def test_a_browser_may_read_but_not_write(shared):
    def status(method, path, headers):
        return shared.ask(method, path, headers=headers, over=shared.tcp()).status

    assert status("GET", "/", basic(TOKEN)) == status("GET", "/", bearer(TOKEN)) == 200
    for method, path in ("POST", "/api/v1/jobs"), ("DELETE", "/api/v1/jobs/9"), ("PUT", blob(b"")):
        assert status(method, path, {**basic(TOKEN), **JSON}) == 403
        assert shared.ask(method, path, headers={"Origin": "null", **JSON}).status == 403
    assert status("DELETE", "/api/v1/jobs/9", bearer(TOKEN)) == 404
    assert shared.ask("POST", "/api/v1/jobs", json.dumps(Labd.request())).status == 415


def test_the_socket_is_its_owners_until_a_group_is_named(labd):
    labd.configure(listen=None)
    labd.start()
    assert labd.socket.stat().st_mode & 0o777 == 0o600 and "http" not in labd.log
    labd.configure(listen=None, socket_group=grp.getgrgid(os.getgid()).gr_name)
    assert "Reloaded" in labd.reload()
    assert labd.socket.stat().st_mode & 0o777 == 0o660


def certify(labd, name):
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
         "-nodes", "-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1",
         "-keyout", f"{name}.key", "-out", f"{name}.pem"],
        cwd=labd.folder, check=True, capture_output=True)
    return {"tls_certificate": f"{name}.pem", "tls_key": f"{name}.key"}


def test_tls_and_its_renewal(labd):
    def status(trusted, headers):
        context = ssl.create_default_context(cafile=labd.folder / f"{trusted}.pem")
        connection = http.client.HTTPSConnection("127.0.0.1", labd.port, context=context)
        return labd.ask("GET", "/healthz", headers=headers, over=connection).status

    labd.configure(**certify(labd, "old"))
    labd.start()
    assert (status("old", bearer(TOKEN)), status("old", {})) == (200, 401)
    with pytest.raises((http.client.HTTPException, OSError)):
        labd.ask("GET", "/healthz", headers=bearer(TOKEN), over=labd.tcp())
    labd.configure(**certify(labd, "new"))
    assert "Reloaded" in labd.reload()
    assert status("new", bearer(TOKEN)) == 200
    labd.configure(tls_certificate="old.pem", tls_key="new.key")
    assert "not a certificate and its key" in labd.reload()
    labd.configure(listen="0.0.0.0:0", tls_certificate="new.pem", tls_key="new.key")
    assert labd.command("--check").returncode == 0


@pytest.mark.parametrize("settings, cure", [
    ({"token_file": None}, "needs a `token_file`"),
    ({"token_file": "missing"}, "missing"),
    ({"token_file": "short"}, "at least 16"),
    ({"token_file": "public"}, "chmod"),
    ({"listen": "0.0.0.0:0"}, "tls_certificate"),
    ({"listen": "[::]:0"}, "tls_certificate"),
    ({"listen": "lab.example.org:80"}, "an IP address"),
    ({"listen": "127.0.0.1:70000"}, "an IP address"),
    ({"tls_key": "token"}, "both"),
    ({"socket_group": "no such group"}, "no group"),
    ({"socket": "/tmp/" + "x" * 110}, "too long"),
    ({"nightly": "arch = x86_64, vax"}, "vax"),
    ({"nightly": "suite = missing"}, "missing"),
    ({"nightly": "mail_to = lab@example.org"}, "smtp"),
], ids=str)
def test_unsafe_or_useless_settings_are_refused(lab, labd, settings, cure):
    lab.write("short", "secret").chmod(0o600)
    lab.write("public", TOKEN).chmod(0o644)
    labd.configure(**settings)
    refusal = labd.command("--check")
    assert refusal.returncode == 2 and cure in refusal.stderr and "labd.conf" in refusal.stderr


@pytest.mark.parametrize("saved", [
    TOKEN.encode(),
    f"{TOKEN}\r\n".encode(),
    f" {TOKEN} \n\n".encode(),
    f"{TOKEN}\r\n\r\n".encode("utf-8-sig"),
    f"{TOKEN}\r\n".encode("utf-16"),
], ids=["bare", "crlf", "blank-line", "bom", "utf-16"])
def test_labd_and_the_client_read_a_token_file_alike(lab, labd, saved):
    (labd.folder / "token").write_bytes(saved)
    labd.start()
    assert labd.ask("GET", "/healthz", headers=bearer(TOKEN), over=labd.tcp()).status == 200
    lab("status", "--server", f"http://127.0.0.1:{labd.port}",
        env={"LABCTL_TOKEN_FILE": str(labd.folder / "token")})


def test_it_does_not_start_with_them_and_validate_says_so(lab, labd):
    assert lab.json("validate", "--config", labd.config)["labd"] is None
    labd.configure(token_file=None)
    assert labd.command().returncode == 2 and not labd.socket.exists()
    assert "needs a `token_file`" in lab("validate", "--config", labd.config).stdout


# ---- Bodies and paths ----

def test_a_blob_is_kept_only_under_its_own_hash(shared):
    content = os.urandom(64 << 10)
    assert shared.ask("PUT", blob(content), content[1:]).status == 400
    assert shared.ask("HEAD", blob(content)).status == 404
    request = Labd.request(blobs=[blob(content)[-64:]])
    assert shared.post(request).status == 409
    assert shared.ask("PUT", blob(content), content).status == 201
    assert shared.ask("HEAD", blob(content)).status == 200
    assert shared.post(request).status == 201
    assert [path.read_bytes() for path in (shared.state / "blobs").iterdir()] == [content]


@pytest.mark.parametrize("method, path, limit", [
    ("PUT", blob(b"x" * 65537), 65536), ("POST", "/api/v1/jobs", 8 << 20), ("GET", "/healthz", 0),
])
def test_too_large_a_body_is_refused(shared, method, path, limit):
    declared = shared.ask(method, path, headers={**JSON, "Content-Length": str(limit + 1)})
    chunked = shared.ask(method, path, iter([b"x" * (limit + 1)]), JSON)
    assert declared.status == chunked.status == 413
    until(lambda: not list((shared.state / "blobs").glob(blob(b"x" * 65537)[-64:] + "*")))


def test_an_endless_body_is_cut_off(shared):
    with pytest.raises(ConnectionError):
        shared.ask("PUT", blob(b"endless"), (b"x" * 65536 for _ in range(4096)))


@pytest.mark.parametrize("body", [
    b"", b"[]", b"{", b"\xff", b"[" * 100000, json.dumps(Labd.request()).encode() + b"x",
    json.dumps(Labd.request("reboot")), json.dumps(Labd.request(priority=101)),
    json.dumps(Labd.request(blobs=["../../token"])),
], ids=range(9))
def test_a_bad_request_makes_no_job(shared, body):
    before = len(shared.get("/jobs")["jobs"])
    answer = shared.ask("POST", "/api/v1/jobs", body, JSON)
    assert answer.status == 400 and json.loads(answer.body)["error"]
    assert len(shared.get("/jobs")["jobs"]) == before


def test_no_path_climbs_out_of_its_folder(shared):
    run, outside = shared.add_run("inside"), shared.folder
    (run / "to-file").symlink_to(outside / "token")
    (run / "report.html").symlink_to(outside / "token")
    (run / "to-folder").symlink_to(outside)
    (run.parent / "to-run").symlink_to(outside)
    os.mkfifo(run / "pipe")
    assert shared.ask("GET", "/api/v1/runs/inside/files/plan.json").status == 200
    for path in [
        "inside/files/../../../token", "inside/files/%2e%2e/%2e%2e/%2e%2e/token",
        "inside/files/..%2f..%2f..%2ftoken", f"inside/files/{outside}/token",
        "../files/labd/queue.db", "%2e%2e/files", "..%2f../files/token", "inside/files/to-file",
        "inside/files/to-folder/token", "to-run/files/token", "to-run/files", "to-run/report",
        "inside/files/pipe", "inside/files/..%00/token", "inside/report?format=html", "..",
    ]:
        answer = shared.ask("GET", "/api/v1/runs/" + path)
        assert answer.status in (400, 404) and TOKEN.encode() not in answer.body, path
    listed = [file["path"] for file in shared.get("/runs/inside/files")["files"]]
    assert listed == ["journal.jsonl", "plan.json", "report.json"]
    for name in "..", "..%2fclimbed", "%2e%2e":
        assert shared.ask("PUT", "/api/v1/blobs/" + name).status in (400, 404)
    assert shared.ask("GET", "/api/v1/jobs/../log").status == 404


# ---- The queue ----

def test_a_request_that_comes_again_is_the_same_job(shared):
    request = Labd.request()
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(shared.post, [request] * 4))
    assert sorted(answer.status for answer in answers) == [200, 200, 200, 201]
    assert len({json.loads(answer.body)["id"] for answer in answers}) == 1
    assert shared.post({**request, "title": "another"}).status == 409


def test_jobs_take_their_turns_and_can_be_cancelled(labd):
    holder = labd.start().submit("nightly", priority=100)
    labd.reaches(holder, "running")
    low, first, dropped, second, high = (labd.submit(priority=p) for p in (1, 50, 50, 50, 99))
    assert json.loads(labd.ask("DELETE", f"/api/v1/jobs/{dropped}").body)["state"] == "cancelled"
    queue = [(job["id"], job["position"]) for job in labd.get("/status")["queued"]]
    assert queue == [(high, 1), (first, 2), (second, 3), (low, 4)]
    worker = until(lambda: labd.worker(holder))
    labd.ask("DELETE", f"/api/v1/jobs/{holder}")
    labd.reaches(holder, "cancelled")
    assert not Path(f"/proc/{worker}").exists()
    labd.reaches(low, "done")
    started = [int(job) for job in re.findall(r"Job (\d+): started", labd.log)]
    assert started == [holder, high, first, second, low]
    assert labd.ask("DELETE", f"/api/v1/jobs/{low}").status == 409
    assert [job["id"] for job in labd.get(f"/jobs?state=done&before={high}&limit=2")["jobs"]] == [
        second, first]


def test_a_nightly_gives_way_until_it_is_overdue(labd):
    nightly = labd.start().submit("nightly")
    labd.reaches(nightly, "running")
    labd.reaches(labd.submit(), "done")
    labd.reaches(nightly, "running", attempts=2)
    assert b"gives way" in labd.ask("GET", f"/api/v1/jobs/{nightly}/log").body
    labd.sql("labd/queue.db", "UPDATE jobs SET submitted = submitted - 7 * 3600")
    labd.stop()
    labd.start().reaches(nightly, "running", attempts=3)
    labd.reaches(labd.submit(), "done")
    assert labd.reaches(nightly, "running")["attempts"] == 3


def test_a_job_outlives_kills_but_not_crashes_without_end(labd):
    job = labd.start().submit("nightly")
    for attempt, number in enumerate([signal.SIGKILL] * 5 + [signal.SIGUSR1] * 3, 1):
        labd.reaches(job, "running", attempts=attempt)
        os.kill(until(lambda: labd.worker(job)), number)
    result = labd.reaches(job, "done")["result"]
    assert result["exit"] == 4 and "crashed 3 times" in result["error"]
    assert b"labd_worker_restarts_total 7\n" in labd.ask("GET", "/metrics").body


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_jobs_go_on_at_the_next_start(labd, end):
    running = labd.start().submit("nightly", priority=100)
    worker = Path(f"/proc/{until(lambda: labd.worker(running))}")
    waiting = labd.submit()
    getattr(labd, end)()
    assert labd.socket.exists() == (end == "kill")
    until(lambda: not os.path.exists(worker / "exe"))
    labd.start().reaches(running, "running", attempts=2)
    assert labd.get(f"/jobs/{waiting}")["position"] == 1


def test_a_long_poll_ends_when_the_log_grows_or_the_job_does_not_go_on(labd):
    job = labd.start().submit("nightly")
    until(lambda: labd.worker(job))
    log, far = labd.state / "jobs" / str(job) / "log", 1 << 20
    with ThreadPoolExecutor() as pool:
        grown, ended = (pool.submit(labd.ask, "GET", f"/api/v1/jobs/{job}/log?offset={at}&wait=60")
                        for at in (far, 2 * far))
        time.sleep(0.2)
        assert not grown.done()
        os.truncate(log, far + 3)
        assert grown.result(45).body.startswith(b"\0\0\0") and not ended.done()
        labd.ask("DELETE", f"/api/v1/jobs/{job}")
        assert ended.result(45).headers["Labd-State"] == "cancelled"


def test_long_polls_whose_clients_have_gone_free_their_places(labd):
    job = labd.start().submit("nightly")
    request = f"GET /api/v1/jobs/{job}/log?offset={1 << 20}&wait=60 HTTP/1.1\r\nHost: x\r\n\r\n"
    threads = Path(f"/proc/{labd.process.pid}/task")
    labd.reaches(job, "running")
    clients = [socket.socket(socket.AF_UNIX) for _ in range(100)]
    for client in clients:
        client.connect(str(labd.socket))
        client.sendall(request.encode())
    until(lambda: len(os.listdir(threads)) > len(clients))
    for client in clients:
        client.close()
    # Before their minute is over.
    until(lambda: len(os.listdir(threads)) < 20, deadline=45)


def test_a_job_that_waits_for_disk_space_says_so(lab, labd):
    labd.state.mkdir()
    inner = shlex.join(["sh", "-c", 'mount -t tmpfs -o size=32m none "$0" && exec "$@"',
                        str(labd.state), str(labd.program)])
    labd.program = lab.write("cramped", f'#!/bin/sh\nexec unshare -Urm {inner} "$@"\n')
    labd.program.chmod(0o755)
    job = labd.start().submit()
    assert "disk space" in labd.get(f"/jobs/{job}")["obstacle"]
    assert "disk space" in lab("status", "--server", labd.socket).stdout
    assert b"disk space" in labd.ask("GET", "/").body
    with lab.start("logs", "--follow", "--server", labd.socket, job) as client:
        said = client.stderr.readline()
        client.kill()
    assert "Waiting in the queue: place 1" in said and "disk space" in said


# ---- The daemon ----

def test_there_is_one_labd_to_a_state_folder_and_to_a_socket(labd):
    second = labd.start().command()
    assert second.returncode == 4 and f"process {labd.process.pid}" in second.stderr
    labd.env["LABCTL_STATE_DIR"] = str(labd.folder / "other")
    assert "is in use" in labd.command().stderr
    assert labd.ask("GET", "/healthz").body == b"ok\n"
    labd.configure(socket="token")
    assert labd.command().returncode != 0 and (labd.folder / "token").is_file()


def test_a_reload_takes_all_or_nothing(labd):
    def accepts(token):
        return labd.ask("GET", "/healthz", headers=bearer(token), over=labd.tcp()).status == 200

    labd.start()
    (labd.folder / "token").write_text("another-" + TOKEN)
    labd.configure(workers=3)
    assert "Reloaded" in labd.reload()
    assert accepts("another-" + TOKEN) and not accepts(TOKEN)
    taken = f"127.0.0.1:{labd.silent.getsockname()[1]}"
    labd.configure(workers=4, listen=taken, socket=labd.socket.with_name("new"))
    assert "Kept the old" in labd.reload() and not labd.socket.with_name("new").exists()
    labd.configure(workers="many")
    assert "labd.conf:5:" in labd.reload()
    assert labd.get("/status")["workers"] == 3 and accepts("another-" + TOKEN)
    # The worker has the old settings too: it calls the tree that they name.
    labd.config.write_text("nonsense")
    labd.submit("nightly")
    labd.silent.settimeout(120)
    labd.silent.accept()[0].close()


def test_systemd_hears_of_each_step(labd):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        labd.env["NOTIFY_SOCKET"] = str(labd.socket.with_name("notify"))
        manager.bind(labd.env["NOTIFY_SOCKET"])
        labd.start().reload()
        labd.stop()
        manager.settimeout(10)
        heard = list(iter(lambda: manager.recv(100).decode(), "STOPPING=1"))
    assert "WATCHDOG=1" in heard
    assert [line for line in heard if line != "WATCHDOG=1"] == ["READY=1", "RELOADING=1", "READY=1"]


@pytest.mark.parametrize("unit", ["labd.service", "user/labd.service"])
def test_systemd_accepts_the_units(lab, unit):
    text = (ROOT / "lab" / "systemd" / unit).read_text()
    text = text.replace("/usr/bin/labd", str(lab.program.with_name("labd")))
    verdict = subprocess.run(["systemd-analyze", "verify", "--man=no", lab.write(unit, text)],
                             capture_output=True, text=True)
    assert verdict.returncode == 0 and "labd" not in verdict.stderr, verdict.stderr


def test_a_missed_nightly_is_made_up_for_once(labd):
    def nightlies():
        labd.reaches(labd.submit(), "done")
        return [job["id"] for job in labd.get("/jobs")["jobs"] if job["kind"] == "nightly"]

    labd.configure(nightly=time.strftime("at = %H:%M", time.localtime(time.time() - 3 * 3600)))
    labd.start()
    (job,) = nightlies()
    assert labd.get("/status")["nightly"]["next"] > time.strftime("%FT%TZ", time.gmtime())
    labd.ask("DELETE", f"/api/v1/jobs/{job}")
    labd.reaches(job, "cancelled")
    labd.stop()
    labd.start()
    assert nightlies() == [job]


def test_hosts_are_tried_in_the_background_and_leases_counted(lab, labd):
    uri = f"qemu+unix:///system?socket={labd.socket}.absent"
    labd.env.update(LABCTL_LEASE_DIR=str(lab.folder), LABCTL_JOBS="3")
    labd.configure(more=f"[host gone]\nuri = {uri}\nslots = 8")
    labd.start()
    until(lambda: labd.get("/status")["hosts"][1]["state"] == "unreachable")
    with lab.start("exec", "-k", "linux-6.12", "--", "sh", "-c", "echo up; sleep 999",
                   env={"LABCTL_LEASE_DIR": str(lab.folder)}) as guest:
        assert guest.stdout.readline() == "up\n"
        own, gone = labd.get("/status")["hosts"]
        guest.kill()
    assert (own["slots"], own["busy"], gone["slots"], gone["busy"]) == (3, 1, 8, 0)
    assert b'labd_host_up{host="gone"} 0\n' in labd.ask("GET", "/metrics").body


# ---- The index, and retention ----

def test_the_index_follows_the_folders_and_can_be_made_again(labd):
    labd.add_run("older", days=2, verdict="regression")
    labd.add_run("newer", days=1, verdict=None)
    (labd.add_run("damaged", days=3) / "plan.json").write_text("{")
    (labd.state / "runs" / "last").symlink_to("newer")
    labd.start()
    assert until(lambda: names(labd)) == ["newer", "older", "damaged"]
    assert [run["name"] for run in labd.get("/runs?verdict=regression")["runs"]] == ["older"]
    assert [run["name"] for run in labd.get("/runs?before=newer&limit=1")["runs"]] == ["older"]
    labd.add_run("linked")
    assert labd.get("/runs/linked")["verdict"] == "pass"
    (labd.state / "runs" / "older").rename(labd.folder / "moved")
    assert labd.command("--reindex").returncode == 0
    known = labd.get("/runs")
    assert names(labd) == ["linked", "newer", "damaged"]
    labd.stop()
    (labd.state / "labd" / "runs.db").unlink()
    labd.start()
    until(lambda: labd.get("/runs") == known)


def test_retention_takes_the_oldest_and_spares_what_is_needed(labd):
    def tidy(**keys):
        labd.configure(**keys)
        assert labd.command("--chore", "tidy").returncode == 0
        return {path.name for path in (labd.state / "runs").iterdir()}

    labd.start()
    for content in b"needed", b"unused":
        labd.ask("PUT", blob(content), content)
    ended = labd.submit(blobs=[blob(b"unused")[-64:]])
    labd.reaches(ended, "done")
    running = labd.submit("nightly", blobs=[blob(b"needed")[-64:]])
    labd.reaches(running, "running")
    labd.stop()
    labd.sql("labd/queue.db",
             "UPDATE jobs SET started = started - 3 * 86400, finished = finished - 200 * 86400")
    for path in (labd.state / "blobs").iterdir():
        os.utime(path, (0, 0))
    labd.add_regression(first_run="cited")
    labd.add_regression("fixed", first_run="ancient")
    ages = {"cited": 300, "ancient": 200, "old": 20, "young": 10, "of-the-job": 2}
    for name, days in ages.items():
        labd.add_run(name, days, size=100_000)
    assert tidy() == {"cited", "old", "young", "of-the-job"}
    assert [path.name for path in (labd.state / "jobs").iterdir()] == [str(running)]
    assert [path.read_bytes() for path in (labd.state / "blobs").iterdir()] == [b"needed"]
    assert tidy(keep_size="350K") == {"cited", "young", "of-the-job"}
    assert tidy(keep_size="1K", keep_days=1) == {"cited", "of-the-job"}
    labd.add_run("just-made", size=100_000)
    labd.add_run("expired", days=5)
    labd.start()
    until(lambda: names(labd) == ["just-made", "of-the-job", "cited"])
    assert labd.ask("GET", f"/api/v1/jobs/{ended}").status == 404


def test_retention_covers_bisections(labd):
    labd.start().stop()
    labd.add_regression(bisection="cited")
    labd.add_regression("fixed", bisection="closed")
    labd.sql("history.db", "INSERT INTO nights (state, name, body) VALUES ('running', 'night', ?)",
             [(json.dumps({"state": "running", "name": "night"}),)])
    folder = labd.state / "bisections"
    for name in "cited", "closed", "night-1", "at-work":
        (folder / name / "runs").mkdir(parents=True)
        os.utime(folder / name, (0, 0))
        if name != "at-work":
            os.utime(folder / name / "runs", (0, 0))
    assert labd.command("--chore", "tidy").returncode == 0
    assert {path.name for path in folder.iterdir()} == {"cited", "night-1", "at-work"}


def test_the_cache_is_cut_to_its_limit(lab, labd):
    entry = lab.write("cache/kernels/" + "0" * 32 + "/image", "x" * 100_000)
    entry.parent.with_suffix(".seal").touch()
    labd.env["LABCTL_CACHE_DIR"] = str(lab.folder / "cache")
    assert labd.command("--chore", "cache").returncode == 0 and entry.exists()
    labd.configure(more="[cache]\nlimit = 10K")
    assert labd.command("--chore", "cache").returncode == 0 and not entry.exists()


def test_the_docs_have_every_setting_and_metric(shared):
    table = re.findall(r'\{ "\w+", "(\w+)", "(LABCTL_\w+)"',
                       "".join(path.read_text() for path in ROOT.glob("src/**/*.c")))
    manual, example = (ROOT / "docs/settings.md").read_text(), (ROOT / "lab/lab.conf").read_text()
    assert sorted(table) == sorted(re.findall(r"`(\w+)` \| `(LABCTL_\w+)`", manual))
    assert sorted(key for key, _ in table) == sorted(re.findall(r"^#(\w+) =", example, re.M))
    metrics = shared.ask("GET", "/metrics").body.decode()
    for line in metrics.splitlines():
        assert re.fullmatch(r'# (HELP|TYPE) \w+ .+|\w+(\{\w+="[\w.()-]+"\})? \d+', line)
    described = re.findall(r"`(labd_\w+)", (ROOT / "docs" / "operator.md").read_text())
    assert sorted(re.findall(r"# TYPE (\w+)", metrics)) == sorted(described)
