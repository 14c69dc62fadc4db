# SPDX-License-Identifier: GPL-2.0-or-later
"""The quickest of the reliability tests; tests/full/test_reliability.py has the rest."""

import os
import shlex
import signal
import socket
import time

AWKWARD = "it's a café, (50%) a=b:c " + "long " * 30


def test_awkward_and_long_paths_serve_a_run_and_a_debugger(lab):
    lab.write(f"{AWKWARD}/a, b.c", "int main(void) { return 0; }\n")
    path = lab.write(f"{AWKWARD}/s é.yaml", """
kernels: {source: linux-6.12}
programs: [{name: fine, sources: ['a, b.c']}]
trials: 1
cases: [{name: c, run: fine}]
""")
    lab.env["LABCTL_STATE_DIR"] = str(lab.folder / AWKWARD / "state")
    report = lab.json("run", path)
    with lab.start("replay", report["dir"], "c/patched-1", "--gdb") as replay:
        try:
            hint = next((line for line in replay.stderr if "target remote" in line), "")
            with socket.socket(socket.AF_UNIX) as debugger:
                debugger.settimeout(60)
                debugger.connect(shlex.split(hint)[-1].removeprefix("target remote "))
                debugger.sendall(b"$?#3f")
                assert debugger.recv(1) in b"+$"
        finally:
            replay.send_signal(signal.SIGINT)


def test_gc_takes_the_oldest_and_only_what_is_labctls(lab):
    lab.env["LABCTL_CACHE_DIR"] = str(lab.folder / "cache")
    old, new = (lab.write(f"cache/names/{digit * 32}.json", "x" * 600_000) for digit in "12")
    mine = lab.write("cache/names/mine.json", "{}")
    os.utime(old, (time.time() - 60,) * 2)
    assert lab.json("gc")["removed"] == []
    assert "with a unit" in lab("gc", "--limit", "1", status=2).stderr
    assert old.stem in lab("gc", "--limit", "1M", "--dry-run").stdout and old.exists()
    lab.write("lab.conf", "[cache]\nlimit = 1 MiB\n")
    result = lab.json("gc")
    assert result["after"] <= result["limit"] == 1 << 20 < result["before"]
    assert (old.exists(), new.exists()) == (False, True)
    lab("gc", "--limit", "0")
    assert (new.exists(), mine.exists()) == (False, True)
