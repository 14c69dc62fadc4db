# SPDX-License-Identifier: GPL-2.0-or-later
"""A browser for the tests of pages. It can reach only files and the loopback address."""

import json
import os
import select
import shutil
import signal
import subprocess

import pytest

FLAGS = [
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
    "--disable-background-networking", "--disable-component-update", "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--remote-debugging-pipe",
]
DEADLINE = 120
PHONE = 360


class Browser:
    """A tab of headless Chromium. `events` holds what it has reported of the present page."""

    def __init__(self, profile):
        program = shutil.which("chromium") or shutil.which("chromium-browser")
        assert program, "these tests need chromium on the PATH"
        flags = FLAGS + ["--no-sandbox"] * (os.geteuid() == 0) + [f"--user-data-dir={profile}"]
        # Chromium reads commands from descriptor 3 and answers on 4.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", program, *flags],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
            bufsize=0, start_new_session=True,
        )
        self.unread = b""
        self.events = []
        self.session = {}

    def __enter__(self):
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        self.call("Page.enable")
        self.call("Network.enable")
        return self

    def __exit__(self, *exception):
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], DEADLINE)[0], "Chromium is silent"
            data = self.process.stdout.read(1 << 20)
            assert data, "Chromium has exited"
            self.unread += data
        message, self.unread = self.unread.split(b"\0", 1)
        return json.loads(message)

    def call(self, method, **params):
        command = {"id": 1, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(command).encode() + b"\0")
        while "id" not in (message := self.receive()):
            self.events.append(message)
        assert "result" in message, message
        return message["result"]

    def open(self, place, width=1100, scheme="light"):
        """`place` is a URL or a Path."""
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=800,
                  deviceScaleFactor=1, mobile=False)
        self.call("Emulation.setEmulatedMedia",
                  features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.events.clear()
        self.call("Page.navigate", url=place if isinstance(place, str) else place.as_uri())
        self.wait_for("Page.loadEventFired")

    def wait_for(self, method):
        while not self.reported(method):
            self.events.append(self.receive())

    def reported(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def evaluate(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def texts(self, selector):
        found = f"document.querySelectorAll({json.dumps(selector)})"
        return self.evaluate(f"Array.from({found}, element => element.textContent)")

    def attributes(self, selector, name):
        found = f"document.querySelectorAll({json.dumps(selector)})"
        return self.evaluate(f"Array.from({found}, element => element.getAttribute('{name}'))")

    def boxes(self, selector):
        """Where each element is on the screen: its left, right, top, bottom, width and height."""
        found = f"document.querySelectorAll({json.dumps(selector)})"
        return self.evaluate(f"Array.from({found}, one => one.getBoundingClientRect().toJSON())")

    def follow(self, selector):
        self.open(self.evaluate(f"document.querySelector({json.dumps(selector)}).href"))

    def unfold(self):
        self.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")

    def too_wide(self):
        """The text of whatever must be scrolled sideways to be read. Logs and diffs may be."""
        return self.evaluate("""Array.from(document.querySelectorAll('html, .scroll'))
            .filter(one => one.scrollWidth > one.clientWidth)
            .filter(one => !one.querySelector(':scope > .diff'))
            .map(one => one.textContent.slice(0, 200))""")

    def broken_names(self):
        """The words of headings and tables that lie on two lines, though one would hold them."""
        return self.evaluate(r"""{
            const broken = [], range = document.createRange();
            const walk = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
            for (let node; node = walk.nextNode();) {
                if (!node.parentElement.closest('h1, h2, h3, .rows, .list'))
                    continue;
                for (const word of node.data.matchAll(/\S+/g)) {
                    range.setStart(node, word.index);
                    range.setEnd(node, word.index + word[0].length);
                    if (word[0].length <= 24 && range.getClientRects().length > 1)
                        broken.push(word[0]);
                }
            }
            broken
        }""")


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    with Browser(tmp_path_factory.mktemp("chromium")) as tab:
        yield tab
