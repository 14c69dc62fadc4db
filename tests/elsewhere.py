# SPDX-License-Identifier: GPL-2.0-or-later
"""A real labd that, like one on another host, cannot see its client's files."""

import json
import os
import re
import runpy
import select
import signal
import socket
import struct
import subprocess
from pathlib import Path

until = runpy.run_path(Path(__file__).with_name("labd.py"))["until"]


class Elsewhere:
    """Wherever the client has one of the `hidden` folders, the server sees `decoy`."""

    def __init__(self, lab, folder, hidden, settings=""):
        self.lab, self.state, self.decoy = lab, folder / "state", folder / "decoy"
        self.socket, self.config = folder / "labd.sock", folder / "lab.conf"
        self.decoy.mkdir(parents=True)
        self.config.write_text(f"[labd]\nsocket = {self.socket}\nworkers = 1\n{settings}")
        self.mounts = [word for path in hidden for word in ("--bind", self.decoy, path)]

    def __str__(self):
        return str(self.socket)

    def __enter__(self):
        labd = self.lab.program.with_name("labd")
        self.process = subprocess.Popen(
            ["bwrap", "--dev-bind", "/", "/", *self.mounts, labd, "--config", self.config],
            cwd=self.decoy,
            stdin=subprocess.DEVNULL,
            env={**self.lab.env, "LABCTL_STATE_DIR": str(self.state),
                 "GIT_AUTHOR_NAME": "The server", "GIT_AUTHOR_EMAIL": "labd@example.org"},
        )
        self.pid = until(self._listener)
        return self

    def __exit__(self, *unused):
        self.stop(signal.SIGTERM)

    def _listener(self):
        assert self.process.poll() is None, "labd has ended"
        with socket.socket(socket.AF_UNIX) as probe:
            if probe.connect_ex(str(self.socket)):
                return None
            peer = probe.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, struct.calcsize("3i"))
            return struct.unpack("3i", peer)[0]

    def stop(self, number):
        os.kill(self.pid, number)
        self.process.wait(120)

    def restart(self, number):
        self.stop(number)
        self.__enter__()

    def blobs(self):
        return {path.name: path.stat().st_size for path in (self.state / "blobs").glob("?" * 64)}

    def job(self, number):
        return self.lab.json("status", "--server", self, number)


def await_line(process, text):
    """Reads a client's standard error up to the line that holds `text`, and gives that line."""
    line = b""
    while not (line.endswith(b"\n") and text.encode() in line):
        assert select.select([process.stderr], [], [], 600)[0], f"no word of {text}"
        byte = os.read(process.stderr.fileno(), 1)
        assert byte, f"it ended without a word of {text}: {line}"
        line = byte if line.endswith(b"\n") else line + byte
    return line.decode()


def steady(text):
    """Text without the addresses and process ids of its guests."""
    return re.sub(r"0x[0-9a-f]{12}|pid \d+", "_", text)


def essence(report):
    """A report without what differs between any two runs."""
    varying = {"id", "dir", "command", "created", "seconds", "started", "restored", "pid"}

    def strip(pairs):
        return {key: value for key, value in pairs if key not in varying}

    return json.loads(steady(json.dumps(report)), object_pairs_hook=strip)
