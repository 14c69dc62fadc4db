# SPDX-License-Identifier: GPL-2.0-or-later
"""The fuzz targets build, take their seeds, and reach most of their parsers in a few seconds."""

import re
import subprocess
from pathlib import Path

import pytest

FUZZ = Path(__file__).resolve().parents[1] / "fuzz"


@pytest.mark.parametrize("target", sorted(path.stem for path in FUZZ.glob("*.c")))
def test_a_short_run_finds_nothing(target):
    done = subprocess.run([FUZZ / "run", "-s", "10", target], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    covered, lines = map(int, re.search(r"(\d+) of (\d+) lines", done.stdout).groups())
    assert covered > lines / 2
