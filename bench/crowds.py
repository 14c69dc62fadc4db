# SPDX-License-Identifier: GPL-2.0-or-later
"""What bench/speed's rows on sharing need: empty caches, and work that goes on meanwhile."""

import contextlib
import runpy
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from references import HERE, KEPT, Command, output

Labd = runpy.run_path(str(HERE.parent / "tests/labd.py"))["Labd"]
DOWNLOADED = ("apt", "downloads", "transfers", "names")


@contextlib.contextmanager
def cold_cache(usual: Path) -> Iterator[Path]:
    """It has the downloads of the usual one, so that the network is no part of a time."""
    KEPT.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(dir=KEPT, prefix="cache-"))
    try:
        for name in DOWNLOADED:
            if (usual / name).exists():
                (folder / name).symlink_to(usual / name)
        yield folder
    finally:
        shutil.rmtree(folder)


def with_cache(cache: Path, command: Command, *variables: str) -> Command:
    return ["env", f"LABCTL_CACHE_DIR={cache}", *variables, *command]


def timed(*streams: list[Command]) -> float:
    """The seconds until all streams have ended. Each runs its commands one after another."""
    began = time.monotonic()
    with ThreadPoolExecutor(len(streams)) as pool:
        list(pool.map(lambda stream: [output(*command) for command in stream], streams))
    return time.monotonic() - began


@contextlib.contextmanager
def while_building(command: Command) -> Iterator[None]:
    """Starts a labctl that is not quiet, waits until it is well into a build, and ends it."""
    with subprocess.Popen(list(map(str, command)), stdin=subprocess.DEVNULL, text=True,
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as builder:
        try:
            building = (line for line in builder.stderr or () if line.startswith("Building"))
            next(building), next(building)
            yield
            if builder.poll() is not None:
                raise SystemExit("the build ended too soon; ask for fewer runs")
        finally:
            builder.terminate()


@contextlib.contextmanager
def served(labctl: Path, cache: Path, folder: Path) -> Iterator[list[str]]:
    """Runs a labd on that cache. Gives the variables by which a labctl reads its builds."""
    with Labd(labctl.with_name("labd"), folder) as labd:
        labd.env["LABCTL_CACHE_DIR"] = str(cache)
        yield ["LABCTL_SHARE=read", f"LABCTL_SERVER=http://127.0.0.1:{labd.start().port}",
               f"LABCTL_TOKEN_FILE={folder / 'token'}"]
