# SPDX-License-Identifier: GPL-2.0-or-later
"""Git repositories of real Linux 6.12, for the commands that work on history."""

import fcntl
import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
XDG_CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
CACHE = Path(os.environ.get("LABCTL_CACHE_DIR", XDG_CACHE / "labctl"))
GIT_ENV = {
    **{name: value for name, value in os.environ.items() if not name.startswith("GIT_")},
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{
        f"GIT_{role}_{key}": value
        for role in ("AUTHOR", "COMMITTER")
        for key, value in (
            ("NAME", "Lab"), ("EMAIL", "lab@example.org"), ("DATE", "2025-01-01T00:00:00Z")
        )
    },
}
# A line of kernel/sys.c, and a harmless and a fatal one to put before it.
UMASK = "\tmask = xchg(&current->fs->umask, mask & S_IRWXUGO);\n"
NOTICE = '\tpr_info_once("umask is in use\\n");\n'
NULL_READ = "\tif (mask == 027)\n\t\treturn READ_ONCE(*(int *)(long)current->exit_code);\n"


class Repository:
    """Commits are made by plumbing, so no file need be checked out. Their ids are repeatable."""

    def __init__(self, path):
        self.path = path

    def __str__(self):
        return str(self.path)

    def git(self, *args, stdin=None, env=None, strip=True):
        argv = ["git", "-C", str(self.path), *map(str, args)]
        done = subprocess.run(
            argv, input=stdin, env={**GIT_ENV, **(env or {})}, capture_output=True, text=True
        )
        assert done.returncode == 0, f"{argv}: {done.stderr}"
        return done.stdout.strip() if strip else done.stdout

    def read(self, path, ref="HEAD"):
        return self.git("cat-file", "blob", f"{ref}:{path}", strip=False)

    def _with_file(self, tree, path, blob):
        """The id of `tree` with one file replaced or added. `-` is a folder that is new."""
        name, _, rest = path.partition("/")
        rows = [] if tree == "-" else self.git("ls-tree", tree).splitlines()
        entries = {entry: about for about, entry in (row.split("\t") for row in rows)}
        mode, kind, old = entries.get(name, "040000 tree -" if rest else "100644 blob -").split()
        entries[name] = f"{mode} {kind} {self._with_file(old, rest, blob) if rest else blob}"
        return self.git("mktree", stdin="".join(f"{a}\t{e}\n" for e, a in entries.items()))

    def commit(self, message, changes=None, parent="HEAD", branch=None):
        """
        Gives the id of a new commit on `parent`, and points `branch` at it if one is named.
        `changes` maps a path to its whole text, or to (old, new), where `old` occurs once.
        """
        tree = self.git("rev-parse", f"{parent}^{{tree}}")
        for path, text in (changes or {}).items():
            if isinstance(text, tuple):
                before = self.read(path, parent)
                assert before.count(text[0]) == 1, f"{path} must have {text[0]!r} once"
                text = before.replace(*text)
            tree = self._with_file(tree, path, self.git("hash-object", "-w", "--stdin", stdin=text))
        commit = self.git("commit-tree", tree, "-p", parent, stdin=message)
        if branch:
            self.git("update-ref", f"refs/heads/{branch}", commit)
        return commit


def cached_source():
    """The folder that labctl unpacked 6.12 into, if it has."""
    for makefile in sorted(CACHE.glob("sources/*/tree/Makefile")):
        if "\nVERSION = 6\nPATCHLEVEL = 12\n" in makefile.read_text():
            return makefile.parent
    return None


def import_source(source, path):
    shutil.rmtree(path, ignore_errors=True)
    path.mkdir()
    repository = Repository(path)
    repository.git("init", "-q", "--bare", "-b", "main")
    # One uncompressed pack is the quickest to write. Debian's .gitignore hides everything.
    packing = ("-c", "core.compression=0", "-c", "core.bigFileThreshold=1")
    repository.git(*packing, f"--git-dir={path}", f"--work-tree={source}", "add", "-Af")
    commit = repository.git("commit-tree", repository.git("write-tree"), stdin="Linux 6.12\n")
    repository.git("update-ref", "refs/heads/main", commit)


@pytest.fixture(scope="session")
def linux_git():
    """A bare Repository, kept between runs, whose `main` is one commit. Do not change it."""
    if not cached_source():
        labctl = os.environ.get("TEST_LABCTL", ROOT / "build" / "labctl")
        subprocess.run([labctl, "exec", "-k", "linux-6.12", "--", "true"], check=True)
    source = cached_source()
    path = XDG_CACHE / "labctl-tests" / f"linux-{source.parent.name}.git"
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists():
            import_source(source, path.with_suffix(".new"))
            path.with_suffix(".new").rename(path)
    return Repository(path)


@pytest.fixture(scope="session")
def linux_clone(linux_git, tmp_path_factory):
    """Makes a scratch Repository that borrows its objects, with `main` tracking origin/main."""

    def clone(checkout=False):
        path = tmp_path_factory.mktemp("linux")
        linux_git.git("clone", "-q", "--shared", *([] if checkout else ["-n"]), ".", path)
        return Repository(path)

    return clone
