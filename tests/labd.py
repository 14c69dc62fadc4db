# SPDX-License-Identifier: GPL-2.0-or-later
"""A real labd for tests and benchmarks, and things to fill its state folder with."""

import http.client
import json
import os
import re
import socket
import sqlite3
import subprocess
import tempfile
import time
import uuid
from contextlib import closing, suppress
from pathlib import Path
from types import SimpleNamespace

TOKEN = "0123456789abcdef-token"
DEADLINE = 300


def until(probe, deadline=DEADLINE):
    """The first true value of `probe`."""
    end = time.monotonic() + deadline
    while not (value := probe()):
        assert time.monotonic() < end, f"waited {deadline} s in vain"
        time.sleep(0.02)
    return value


class UnixConnection(http.client.HTTPConnection):
    def __init__(self, path):
        super().__init__("labd", timeout=DEADLINE)
        self.path = path

    def connect(self):
        self.sock = socket.socket(socket.AF_UNIX)
        self.sock.settimeout(self.timeout)
        self.sock.connect(str(self.path))


class Labd:
    """
    It listens on a socket and on a loopback port. Its nightly's tree is a server that never
    answers, so a nightly is a job that runs for as long as a test likes.
    """

    def __init__(self, program, folder, env=None, **settings):
        self.program, self.folder, self.state = program, folder, folder / "state"
        self.short = tempfile.TemporaryDirectory(prefix="labd")
        self.socket = Path(self.short.name) / "sock"
        self.silent = socket.create_server(("127.0.0.1", 0))
        self.config = folder / "labd.conf"
        self.env = {**(env or os.environ), "LABCTL_STATE_DIR": str(self.state), "no_proxy": "*"}
        self.process = None
        (folder / "token").touch(0o600)
        (folder / "token").write_text(TOKEN + "\n")
        self.configure(**settings)

    def configure(self, more="", nightly="", **keys):
        keys = {"socket": self.socket, "listen": "127.0.0.1:0", "token_file": "token", **keys}
        lines = "".join(f"{key} = {value}\n" for key, value in keys.items() if value is not None)
        tree = f"git://127.0.0.1:{self.silent.getsockname()[1]}/next"
        self.config.write_text(f"[labd]\n{lines}[nightly]\ntree = {tree}\n{nightly}\n{more}\n")

    def command(self, *args):
        return subprocess.run([self.program, "--config", self.config, *args], env=self.env,
                              capture_output=True, text=True, timeout=DEADLINE)

    @property
    def log(self):
        return (self.folder / "labd.log").read_text()

    @property
    def port(self):
        return int(re.findall(r"Listening on http\S+:(\d+)", self.log)[-1])

    def start(self):
        with open(self.folder / "labd.log", "w") as log:
            self.process = subprocess.Popen([self.program, "--config", self.config], stderr=log,
                                            stdin=subprocess.DEVNULL, env=self.env)
        until(lambda: "is ready" in self.log or self.process.poll() is not None)
        assert self.process.poll() is None, self.log
        return self

    def stop(self):
        self.process.terminate()
        assert self.process.wait(DEADLINE) == 0, self.log

    def kill(self):
        self.process.kill()
        self.process.wait()

    def reload(self):
        """Gives the line that says how it went."""
        seen = len(self.log)
        self.process.send_signal(1)
        return until(lambda: re.search("(Reloaded|Kept) the .*", self.log[seen:]))[0]

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        try:
            if self.process and self.process.poll() is None:
                self.stop()
        finally:
            if self.process:
                self.kill()
            self.silent.close()
            self.short.cleanup()

    def url(self, path):
        return f"http://127.0.0.1:{self.port}{path}"

    def let_in(self, browser):
        """Gives a browser the token once, as a person would. Gives a function to visit a path."""
        browser.open(f"http://me:{TOKEN}@127.0.0.1:{self.port}/healthz")
        return lambda path, **options: browser.open(self.url(path), **options)

    def tcp(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=DEADLINE)

    def ask(self, method, path, body=None, headers=None, over=None):
        with closing(over or UnixConnection(self.socket)) as connection:
            # labd may refuse a request, and hang up, before its body has been sent.
            with suppress(BrokenPipeError):
                connection.request(method, path, body, headers or {})
            answer = connection.getresponse()
            return SimpleNamespace(status=answer.status, headers=answer.headers, body=answer.read())

    def get(self, path):
        answer = self.ask("GET", "/api/v1" + path)
        assert answer.status == 200, answer
        return json.loads(answer.body)

    @staticmethod
    def request(kind="run", **members):
        """With nothing packed in it, a run is refused by its worker, and so is soon done."""
        return {"format": 1, "kind": kind, "title": kind, "key": str(uuid.uuid4()), "blobs": [],
                "priority": 10 if kind == "nightly" else 50, **members}

    def post(self, request):
        return self.ask("POST", "/api/v1/jobs", json.dumps(request),
                        {"Content-Type": "application/json"})

    def submit(self, kind="run", **members):
        answer = self.post(self.request(kind, **members))
        assert answer.status == 201, answer
        return json.loads(answer.body)["id"]

    def reaches(self, job, state, attempts=0):
        def probe():
            now = self.get(f"/jobs/{job}")
            return now["state"] == state and now["attempts"] >= attempts and now
        return until(probe)

    def worker(self, job):
        """The process of a job, or None."""
        task = Path(f"/proc/{self.process.pid}/task/{self.process.pid}/children")
        for pid in task.read_text().split():
            try:
                if f"\0--work\0{job}\0" in Path(f"/proc/{pid}/cmdline").read_text():
                    return int(pid)
            except OSError:
                pass
        return None

    def sql(self, database, statement, rows=((),)):
        with closing(sqlite3.connect(self.state / database, timeout=60)) as db, db:
            db.executemany(statement, rows)

    def add_run(self, name, days=0, size=0, verdict="pass", title="mmap-churn"):
        """As much of a run folder as the index reads, last changed so many days ago."""
        folder, then = self.state / "runs" / name, time.time() - days * 86400
        created = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(then))
        groups = [{"scenario": {"name": title, "arch": "x86_64"}}]
        folder.mkdir(parents=True)
        (folder / "plan.json").write_text(json.dumps({"created": created, "groups": groups}))
        (folder / "journal.jsonl").write_bytes(b"\n" * size)
        if verdict:
            (folder / "report.json").write_text(json.dumps(
                {"verdict": verdict, "reason": "2 cases", "finished": True, "seconds": 42.0}))
        for path in folder / "journal.jsonl", folder:
            os.utime(path, (then, then))
        return folder

    def add_regression(self, state="new", **members):
        when = "2026-01-12T06:55:00Z"
        body = {
            "state": state, "title": "oops in __split_vma", "reason": "5 of 5 trials, and again",
            "where": "mmap-churn: churn on x86_64", "first_tag": "next-20260112", "opened": when,
            "tag": "next-20260114", "changed": when, "good": "3f" * 20, "culprit": "c4" * 20,
            "subject": "mm: split lazily", "first_run": "first", "last_run": None, "symptoms": [],
            **members,
        }
        is_open = state not in ("fixed", "dismissed")
        self.sql("history.db",
                 "INSERT INTO regressions (state, open, watched, body) VALUES (?, ?, ?, ?)",
                 [(state, is_open, is_open, json.dumps(body))])

    def add_nights(self, count, metrics=("op",), run="first"):
        """The first metric is a fifth worse on the last three."""
        for night in range(1, count + 1):
            day = time.gmtime(1767225600 + night * 86400)
            tag, when = time.strftime("next-%Y%m%d", day), time.strftime("%Y-%m-%dT06:30:00Z", day)
            verdict = "regression" if night > count - 3 else "pass"
            result = {"scenario": "mmap-churn", "arch": "x86_64", "verdict": verdict,
                      "reason": "1 case", "run": run}
            body = {"state": "done", "verdict": verdict, "tag": tag, "commit": "9a" * 20,
                    "base": "3f" * 20, "started": when, "finished": when, "results": [result],
                    "notes": []}
            self.sql("history.db", "INSERT INTO nights (id, state, name, tag, finished, body)"
                     " VALUES (?, 'done', ?, ?, ?, ?)", [(night, tag, tag, when, json.dumps(body))])
            points = []
            for number, metric in enumerate(metrics):
                base = 5000 * (number + 1) + night // 7 * 40
                bad = verdict == "regression" and number == 0
                change = 0.2 if bad else (night * 7 + number) % 5 / 1000
                points.append((night, metric, base, base * (1 + change), change,
                               "regression" if bad else "unchanged", run))
            self.sql("history.db", "INSERT INTO points VALUES (?, 'mmap-churn', 'x86_64', 'churn',"
                     " ?, 'instructions', 'ns', 0, ?, ?, ?, ?, ?)", points)
