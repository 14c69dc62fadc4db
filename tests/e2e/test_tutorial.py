# SPDX-License-Identifier: GPL-2.0-or-later
"""The tutorial's commands, as they are printed, give the output that is printed after them."""

import re
import subprocess

MARK = "=== next block"


def pattern(printed):
    """The lines in order, with anything in place of each `...`."""
    pieces = re.split(r"(?m)^\.\.\.\n", printed)
    return "(?s:.*)".join(map(re.escape, pieces))


def test_the_tutorial_works_as_printed(lab):
    blocks = re.findall(r"(?ms)^```(\w*)\n(.*?)^```$", (lab.root / "docs/tutorial.md").read_text())
    checkout = lab.folder / "checkout"
    checkout.mkdir()
    (checkout / "docs").symlink_to(lab.root / "docs")
    (checkout / "build").symlink_to(lab.program.parent)
    script = "".join(f"echo '{MARK}'\n{text}" for kind, text in blocks if kind == "sh")
    env = {**lab.env, "HOME": str(lab.folder), "LABCTL_CACHE_DIR": str(lab.cache)}
    done = subprocess.run(["bash", "-c", script], cwd=checkout, env=env, text=True, timeout=3000,
                          stdin=subprocess.DEVNULL, capture_output=True, check=False)
    outputs = iter(done.stdout.split(f"{MARK}\n")[1:])
    compared = 0
    for kind, text in blocks:
        if kind == "sh":
            output = next(outputs)
        else:
            assert re.match(pattern(text), output), f"{text}\n{output}\n{done.stderr}"
            compared += 1
    assert compared == 4 and done.returncode == 0
