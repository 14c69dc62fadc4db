# SPDX-License-Identifier: GPL-2.0-or-later
"""
All of a nightly but the kernels: tags, bases, the history and the messages. The remote's commits
hold no kernel, so each scenario is bad input. tests/full has the real nights.
"""

import base64
import json
import runpy
import socket
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
import yaml

RECEIVERS = runpy.run_path(Path(__file__).parents[1] / "receivers.py")
UNTESTED, ERROR = 3, 4
HOSTILE = "oops in é\r\nBcc: spy@example.org\r\n.\r\nQUIT =?utf-8?q?=0Ax?= \x1b[31m"


class Remote:
    def __init__(self, path):
        self.path = path
        path.mkdir()
        self.git("init", "-q", "--bare", "-b", "master")

    def git(self, *args, stdin=""):
        identity = ("-c", "user.name=Lab", "-c", "user.email=lab@example.org")
        argv = ["git", "--git-dir", self.path, *identity, *args]
        return subprocess.check_output(argv, input=stdin, text=True).strip()

    def commit(self, subject, *parents, origin=None, branch=None):
        listing = ""
        if origin:
            heads = self.git("hash-object", "-w", "--stdin", stdin=f"origin\t\t{origin}\n")
            folder = self.git("mktree", stdin=f"100644 blob {heads}\tSHA1s\n")
            listing = f"040000 tree {folder}\tNext\n"
        options = [word for parent in parents for word in ("-p", parent)]
        commit = self.git("commit-tree", self.git("mktree", stdin=listing), *options, "-m", subject)
        if branch:
            self.git("update-ref", f"refs/heads/{branch}", commit)
        return commit

    def publish(self, tag):
        commit = self.commit(tag, self.base, origin=self.base)
        self.git("tag", "--no-sign", "-f", "-a", "-m", tag, tag, commit)
        return commit


@pytest.fixture
def remote(lab):
    remote = Remote(lab.folder / "linux next.git")
    remote.base = remote.commit("mainline")
    return remote


@pytest.fixture
def lab(lab):
    lab.write("s.yaml", "arch: [x86_64]\nkernels: {}\ncases: [{name: c, run: 'true'}]\n")
    lab.write("test.suite", "[suite]\nscenarios = s.yaml\n")
    lab.write("lab.conf", "[nightly]\ntree = linux next.git\nsuite = test.suite\n")
    lab.env["no_proxy"] = "127.0.0.1"
    return lab


@pytest.fixture
def hook(lab):
    with RECEIVERS["Receiver"](RECEIVERS["Webhook"]) as receiver:
        lab.env["LABCTL_NIGHTLY_WEBHOOK"] = f"http://127.0.0.1:{receiver.port}/secret-path"
        yield receiver


@pytest.fixture
def smtp(lab):
    with RECEIVERS["Receiver"](RECEIVERS["Smtp"]) as receiver:
        lab.env["LABCTL_NIGHTLY_SMTP"] = f"smtp://127.0.0.1:{receiver.port}"
        lab.env["LABCTL_NIGHTLY_MAIL_FROM"] = "The lab <lab@example.org>"
        lab.env["LABCTL_NIGHTLY_MAIL_TO"] = "mm@example.org, Ops <ops@example.org>"
        yield receiver


def night(lab, *args, status=UNTESTED):
    return lab.json("nightly", *args, status=status)["night"]


def plant(lab, remote, title="an oops"):
    """Leaves an open regression in the history, and a new tag on which it cannot be tested."""
    remote.publish("next-20250101")
    night(lab)
    symptom = {"kind": "finding", "scenario": "s", "arch": "x86_64", "label": "c", "shown": 10}
    body = {
        "state": "new", "watched": True, "title": title, "subject": title, "culprit": remote.base,
        "good": remote.base, "symptoms": [{**symptom, "signature": title}],
    }
    with closing(sqlite3.connect(lab.folder / "state/history.db")) as db, db:
        db.execute("INSERT INTO regressions VALUES (1, 'new', 1, 1, ?)", [json.dumps(body)])
    remote.publish("next-20250102")


def test_newest_tag_is_tested_once(lab, remote):
    for tag in ("next-20241231", "next-20250110", "next-99", "next-20260101-test", "v9.9"):
        remote.publish(tag)
    first = night(lab)
    assert (first["tag"], first["base"]) == ("next-20250110", remote.base)
    assert first["arches"] == ["x86_64", "arm64", "ppc64le"]
    done = lab("nightly", "-q")
    assert (done.stdout, done.stderr) == ("", "")
    assert night(lab, "--arch", "amd64", status=0) is None
    assert night(lab, "--again")["id"] == first["id"] + 1


def test_tag_that_moved_is_new_and_one_that_is_older_is_not(lab, remote):
    remote.publish("next-20250101")
    remote.publish("next-20250102")
    night(lab)
    remote.base = remote.commit("more", remote.base)
    commit = remote.publish("next-20250102")
    assert night(lab)["commit"] == commit
    remote.git("tag", "-d", "next-20250102")
    assert night(lab, "--again", status=0) is None


def test_base_is_found_on_mainlines_own_line_after_that_has_moved_on(lab, remote):
    topic = remote.commit("topic", remote.base)
    base = remote.commit("fix", remote.base)
    stray = remote.commit("not in the tag")
    remote.git("tag", "next-20250101", remote.commit("merge", base, topic, origin=stray))
    assert "set `mainline` under [nightly]" in lab("nightly", status=ERROR).stderr

    remote.commit("mainline pulls the topic", base, topic, branch="master")
    lab.env["LABCTL_NIGHTLY_MAINLINE"] = str(remote.path)
    assert night(lab)["base"] == base

    del lab.env["LABCTL_NIGHTLY_MAINLINE"]
    remote.git("branch", "stable", base)
    found = night(lab, "--again")
    assert (found["base"], found["base_reason"]) == (base, "the branch stable")


def test_bad_scenarios_are_reported_and_stop_no_other(lab, remote):
    remote.publish("next-20250101")
    lab.write("broken.yaml", "cases: [\n")
    lab.write("test.suite", "[suite]\nscenarios = broken.yaml s.yaml\n")
    text = lab("nightly", status=UNTESTED).stdout
    assert "broken.yaml:" in text and "x86_64   s: " in text
    assert text.endswith("inconclusive: nothing was tested\n")


def test_a_short_night_begins_with_what_is_new_and_then_with_what_has_waited(lab, remote):
    for name, covers in ("a", "mm/"), ("b", "mm/"), ("c", "Next/"):
        lab.write(f"{name}.yaml", f"arch: [x86_64]\ncovers: [{covers}]\nkernels: {{}}\n"
                                  "cases: [{name: c, run: 'true'}]\n")
    lab.write("test.suite", "[suite]\nscenarios = a.yaml b.yaml c.yaml\n")
    tried = []
    for day in 1, 2, 3:
        remote.publish(f"next-2025010{day}")
        results = night(lab, "--time", "1ms")["results"]
        tried += [result["scenario"] for result in results if not result["left_out"]]
        assert ["time was up" in result["reason"] for result in results] == [False, True, True]
    assert tried == ["c", "a", "b"]
    assert not any(result["left_out"] for result in night(lab, "--again")["results"])


def test_shipped_suite_gets_as_far_as_its_kernels(lab, remote):
    remote.publish("next-20250101")
    results = night(lab, "--suite", "nightly", "--arch", "x86_64")["results"]
    assert {"syscalls", "picked-tests"} <= {result["scenario"] for result in results}


def test_shipped_suite_is_sound_on_three_architectures(lab, remote):
    suite = (lab.root / "lab/suites/nightly.suite").read_text()
    lists = (line.split("=")[1] for line in suite.splitlines() if line.startswith(("al", "sc")))
    names = " ".join(lists).split()
    lab("validate", *names)
    texts = [(lab.root / "scenarios" / name / "scenario.yaml").read_text() for name in names]
    assert not any("instrument:" in text or "max_kernel" in text for text in texts)
    assert any("arch: [x86_64, arm64, ppc64le]" in text for text in texts)


@pytest.mark.parametrize(
    "args, env, status, words",
    [
        ((), {}, 2, "has no tag named next-YYYYMMDD"),
        (("--tree", "missing"), {}, ERROR, "cannot list the tags of missing"),
        (("--arch", "x86_64,vax"), {}, 2, 'no architecture "vax"'),
        (("--suite", "nope"), {}, 2, "nope"),
        (("--time", "soon"), {}, 2, '--time: "soon" is no length of time'),
        (("--keep", "-1"), {}, 2, "--keep"),
        (("--dismiss", "7"), {}, 2, "no regression 7"),
        ((), {"LABCTL_NIGHTLY_SMTP": "smtp://127.0.0.1:1"}, 2, "needs mail_from"),
    ],
)
def test_bad_input_is_named(lab, remote, args, env, status, words):
    assert words in lab("nightly", *args, env=env, status=status).stderr


def test_two_at_once_test_the_tag_once_and_send_once(lab, remote, hook):
    plant(lab, remote)
    both = [lab.start("nightly") for _ in range(2)]
    for process in both:
        process.communicate(timeout=300)
    assert sorted(process.returncode for process in both) == [0, UNTESTED]
    assert len(hook.take()) == 1


def test_webhook_is_retried_until_it_is_taken_and_never_after(lab, remote, hook):
    lab.env["LABCTL_NIGHTLY_WEBHOOK_TOKEN_FILE"] = str(lab.write("token", "sesame\n"))
    plant(lab, remote)
    hook.down = True
    done = lab("nightly", status=ERROR)
    assert "Not sent by webhook: the receiver answered 503" in done.stdout
    assert "secret-path" not in done.stdout + done.stderr
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/"
        assert lab.json("nightly", env={"LABCTL_NIGHTLY_WEBHOOK": url}, status=ERROR)["unsent"]

    hook.down = False
    assert lab("nightly").stdout == "Sent by webhook.\n"
    (message,) = hook.take()
    assert message["subject"] == "[labctl] next-20250102: not tested: an oops"
    assert [change["state"] for change in message["changes"]] == ["not-tested"]
    assert message["headers"]["Authorization"] == "Bearer sesame"
    assert message["headers"]["Idempotency-Key"] == message["id"]

    remote.publish("next-20250103")
    assert lab.json("nightly", status=UNTESTED)["changes"] == []
    assert hook.take() == []


def test_mail_keeps_hostile_text_out_of_its_headers(lab, remote, smtp, hook):
    lab.env["LABCTL_NIGHTLY_SMTP_USER"] = "lab"
    lab.env["LABCTL_NIGHTLY_SMTP_PASSWORD_FILE"] = str(lab.write("password", "sesame\n"))
    plant(lab, remote, HOSTILE.replace("\r\n", "\r", 1))
    smtp.down = True
    done = lab("nightly", status=ERROR)
    assert "Sent by webhook" in done.stdout and "Not sent by smtp" in done.stdout
    assert "\x1b" not in done.stdout

    smtp.down = False
    lab("nightly")
    lab("nightly")
    (mail,), (message,) = smtp.take(), hook.take()
    assert set(mail.keys()) == {
        "From", "To", "Date", "Subject", "Message-Id", "Auto-Submitted", "MIME-Version",
        "Content-Type", "Content-Transfer-Encoding",
    }
    assert mail["Subject"].startswith(r"[labctl] next-20250102: not tested: oops in é\x0dBcc: spy")
    assert mail["Message-Id"] == f"<{message['id']}@example.org>"
    assert mail.get_content().splitlines() == message["text"].splitlines()
    assert base64.b64encode(b"\0lab\0sesame").decode() in mail.dialogue
    assert [line for line in mail.dialogue if line.startswith("RCPT")] == [
        "RCPT TO:<mm@example.org>", "RCPT TO:<ops@example.org>"
    ]


def test_last_good_commit_outlives_the_tags_and_a_regression_can_be_dismissed(lab, remote):
    good = remote.base
    plant(lab, remote)
    night(lab)
    remote.base = remote.commit("another history")
    remote.publish("next-20250103")
    night(lab)
    mirror = ["git", "--git-dir", lab.folder / "state/nightly/linux.git"]
    assert good in subprocess.check_output([*mirror, "rev-list", "--all"], text=True)

    assert lab("nightly", "--dismiss", "1").stdout == "Dismissed regression 1: an oops\n"
    assert "already dismissed" in lab("nightly", "--dismiss", "1", status=2).stderr
    assert lab.json("nightly")["regressions"] == []


@pytest.mark.parametrize("service", ["github", "gitlab"])
def test_ci_example_remembers_its_night_by_what_it_caches(lab, remote, service):
    document = yaml.safe_load((lab.root / "lab/ci" / f"{service}.yml").read_text())
    if service == "github":
        job = document["jobs"]["nightly"]
        env, commands = job["env"], [step["run"] for step in job["steps"] if "run" in step]
        inputs = [step["with"] for step in job["steps"] if "cache" in step.get("uses", "")]
        caches = [each["path"].split() for each in inputs]
        assert caches[:2] == caches[2:]
        history = caches[1]
    else:
        job = document["linux-next"]
        env, commands = job["variables"], job["script"] + job["after_script"]
        history = job["cache"][0]["paths"]
    assert commands[0] == "./setup build"
    (lab.folder / "build").symlink_to(lab.program.parent)
    assert env["LABCTL_CACHE_DIR"] == ".lab/cache"
    lab.write("s.yaml", "a scenario that is refused before it fills that cache\n")
    remote.publish("next-20250101")

    def run():
        options = {"cwd": lab.folder, "env": {**lab.env, **env}, "shell": True}
        return [subprocess.run(command, **options).returncode for command in commands[1:]]

    assert run() == [UNTESTED, 0]
    saved = {path for pattern in history for path in lab.folder.glob(pattern)}
    for path in set(lab.folder.glob(".lab/state/*")) - saved:
        subprocess.run(["rm", "-r", path], check=True)
    assert run() == [0, 0]
