# SPDX-License-Identifier: GPL-2.0-or-later
"""Finds what the releases stored, and compares it with what the program gives today."""

import json
import os
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import yaml

HERE = Path(__file__).resolve().parent


def each(pattern):
    """The paths that match in any release's folder."""
    found = sorted(HERE.glob(f"[0-9]*/{pattern}"))
    assert found, f"no release has {pattern}"
    return found


def name(path):
    return str(path.relative_to(HERE))


def read(path):
    return json.loads(path.read_text())


def interface(release):
    return yaml.safe_load((release / "interface.yaml").read_text())


def listed(section):
    """A pair of release and entry for each entry of this section of any interface.yaml."""
    return [(path.parent, entry) for path in each("interface.yaml")
            for entry in interface(path.parent)[section]]


def copy(stored, folder):
    return Path(shutil.copytree(stored, folder / stored.name)).resolve()


def restore_state(release, state):
    """Fills a state folder. Its databases are stored as SQL."""
    shutil.copytree(release / "state", state)
    for dump in state.rglob("*.db.sql"):
        with closing(sqlite3.connect(dump.with_suffix(""))) as database:
            database.executescript(dump.read_text())
        dump.unlink()


def git(tree, *args, stdin=b""):
    identity = ("-c", "user.name=Lab", "-c", "user.email=lab@example.org")
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    output = subprocess.check_output(["git", "-C", tree, *identity, *args], input=stdin, env=env)
    return output.decode().strip()


def make_toy_tree(tree):
    """`main..topic` only looks like a kernel series. The tag and its base `stable` are empty."""
    (tree / "mm").mkdir(parents=True)
    files = {"Kconfig": "", "Makefile": "", "Kbuild": "obj-y += mm/\n",
             "mm/Makefile": "obj-y := util.o\n", "mm/util.c": "int util;\n"}
    for path, text in files.items():
        (tree / path).write_text(text)
    git(tree, "init", "-q", "-b", "stable")
    git(tree, "commit", "-qm", "Mainline", "--allow-empty")
    git(tree, "checkout", "-qb", "main")
    git(tree, "commit", "-qm", "Next", "--allow-empty")
    git(tree, "tag", "next-20990101")
    git(tree, "add", ".")
    git(tree, "commit", "-qm", "Start")
    git(tree, "checkout", "-qb", "topic")
    (tree / "mm/util.c").write_text("int util = 1;\n")
    git(tree, "commit", "-qam", "mm: set util")


def keys(value, path=""):
    """The dotted path of every key in a JSON document. A list adds nothing to a path."""
    if isinstance(value, list):
        return {key for item in value for key in keys(item, path)}
    if isinstance(value, dict):
        return {key for name, item in value.items()
                for key in (path + name, *keys(item, f"{path}{name}."))}
    return set()


def is_reworded(old, new):
    """Two sentences of 0.1.0 were untrue, and have been corrected. Their facts must be the same."""
    if not isinstance(old, str):
        return False
    # A headline gave its first case's cause as that of all.
    if match := re.fullmatch(r"(in .+?) \(and (\d+) more cases?\)(, .*)", old):
        return new.startswith(f"{int(match[2]) + 1} cases ") and new.endswith(match[1] + match[3])
    # A metric that is no time was called an instruction count.
    return new == re.sub(r"^(children|steady): instruction count", r"\1: value", old)


def differences(old, new, path=""):
    """A line for each value of `old` that `new` lacks or has changed. Objects may gain keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        lines = [f"{path}.{key} is gone" for key in old if key not in new]
        pairs = [(f"{path}.{key}", old[key], new[key]) for key in old if key in new]
    elif isinstance(old, list) and isinstance(new, list):
        lines = [f"{path} had {len(old)} entries, and has {len(new)}"] * (len(old) != len(new))
        pairs = [(f"{path}[{index}]", *pair) for index, pair in enumerate(zip(old, new))]
    else:
        # In Python, True equals 1.
        same = old == new and isinstance(old, bool) == isinstance(new, bool)
        return [] if same or is_reworded(old, new) else [f"{path} was {old!r}, and is {new!r}"]
    return lines + [line for at, was, now in pairs for line in differences(was, now, at)]
