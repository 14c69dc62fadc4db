# SPDX-License-Identifier: GPL-2.0-or-later
"""What the scripts that measure `labctl check` share: a kernel's git tree, and a timed check."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from references import KEPT, Record, output, say

ROOT = Path(__file__).resolve().parent.parent
LABCTL = Path(os.environ.get("TEST_LABCTL", ROOT / "build" / "labctl"))
# The steps that a second patch on the same base would not repeat.
BASELINE_STEP = re.compile(r"^(?:Building|Configuring) (?:baseline|selftests).*: ended "
                           r"\((?:(\d+) min ?)?(?:(\d+) s)?\)$", re.M)


def git(tree: Path, *words: object) -> str:
    return output("git", "-C", tree, "-c", "user.name=Lab", "-c", "user.email=lab@example.org",
                  *words)


def commit_folder(tree: Path, source: Path, *words: object) -> str:
    """Commits all of `source` to a bare repository. `words` are for git commit-tree."""
    # One uncompressed pack is the quickest to write. Debian's .gitignore hides everything.
    git(tree, "-c", "core.compression=0", "-c", "core.bigFileThreshold=1", f"--git-dir={tree}",
        f"--work-tree={source}", "add", "-Af")
    return git(tree, "commit-tree", git(tree, "write-tree").strip(), *words).strip()


def debian_tree(package: str) -> Path:
    """A bare repository whose one commit is the source in a package, named as apt takes it."""
    tree = KEPT / f"{package.replace('=', '_')}.git"
    if tree.exists():
        return tree
    say(f"Importing {package}")
    KEPT.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=KEPT) as name:
        folder = Path(name)
        output("apt-get", "download", package, cwd=folder)
        output("dpkg-deb", "-x", next(folder.glob("*.deb")), folder)
        output("tar", "-xf", next(folder.glob("usr/src/linux-source-*.tar.xz")), cwd=folder)
        source, new = next(folder.glob("linux-source-*/")), folder / "new.git"
        git(folder, "init", "-q", "--bare", "-b", "main", new)
        git(new, "update-ref", "refs/heads/main", commit_folder(new, source, "-m", package))
        shutil.move(new, tree)
    return tree


def problems(report: Record, role: str) -> str:
    """Why that side's kernels do not build, if they do not."""
    kernels = [result["kernels"][role] for result in report["results"]]
    return " ".join(kernel["problem"] for kernel in kernels if kernel["problem"])


def labctl(*words: object) -> Record:
    """The report, with `wall` seconds, and `baselines` for those that went into the base."""
    began = time.monotonic()
    done = subprocess.run([str(word) for word in (LABCTL, *words, "--json")], text=True,
                          stdin=subprocess.DEVNULL, capture_output=True, check=False)
    report: Record = json.loads(done.stdout or "{}")
    if "verdict" not in report:
        raise SystemExit(done.stderr)
    if report["verdict"] == "error" or problems(report, "baseline"):
        raise SystemExit(report["reason"])
    steps = BASELINE_STEP.findall(done.stderr)
    return report | {"status": done.returncode, "wall": time.monotonic() - began,
                     "baselines": sum(60 * int(m or 0) + int(s or 0) for m, s in steps)}


class Results:
    """Rows by name, kept in a file, so that hours of checks can be done in parts."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.rows: dict[str, Record] = json.loads(path.read_text()) if path.exists() else {}

    def put(self, name: str, row: Record) -> None:
        self.rows[name] = row
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_text(json.dumps(self.rows, indent=1))
