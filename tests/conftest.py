"""Fixtures for the tests that drive the real program."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from chromium import browser  # noqa: F401
from linux import linux_clone, linux_git  # noqa: F401

ROOT = Path(__file__).resolve().parent.parent
XDG_CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
LONGEST = ("e2e/test_verdicts.py", "e2e/test_direct.py", "e2e/test_coverage.py")


def pytest_collection_modifyitems(items):
    """The longest files start first, so that the workers end together."""
    items.sort(key=lambda item: not item.nodeid.startswith(LONGEST))


class Lab:
    """Runs labctl in a scratch folder. The cache is the user's, so kernels are built once."""

    root = ROOT
    program = Path(os.environ.get("TEST_LABCTL", ROOT / "build" / "labctl"))
    cache = Path(os.environ.get("LABCTL_CACHE_DIR", XDG_CACHE / "labctl"))

    def __init__(self, folder):
        self.folder = folder
        self.env = {
            **os.environ,
            "LABCTL_STATE_DIR": str(folder / "state"),
            "XDG_CONFIG_HOME": str(folder / "config"),
        }

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def start(self, *args, env=None, **options):
        defaults = {
            "cwd": self.folder,
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            "text": True,
        }
        argv = [str(word) for word in (self.program, *args)]
        return subprocess.Popen(argv, env={**self.env, **(env or {})}, **{**defaults, **options})

    def __call__(self, *args, status=0, stdin=None, timeout=3000, **options):
        """Runs to the end, and checks the exit status unless `status` is None."""
        with self.start(*args, stdin=subprocess.PIPE, **options) as process:
            try:
                out, err = process.communicate(stdin, timeout)
            finally:
                process.kill()
        assert status in (None, process.returncode), f"exit {process.returncode}\n{out}\n{err}"
        return subprocess.CompletedProcess(args, process.returncode, out, err)

    def json(self, command, *args, **options):
        return json.loads(self(command, "--json", *args, **options).stdout)

    @staticmethod
    def cases(report, result=0):
        return {case["name"]: case for case in report["results"][result]["cases"]}


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)


@pytest.fixture(scope="module")
def module_lab(tmp_path_factory):
    """For a run that several tests of one file look at."""
    return Lab(tmp_path_factory.mktemp("lab"))
