# SPDX-License-Identifier: GPL-2.0-or-later
"""What bench/speed compares labctl with: bare QEMU, bare make and virtme-ng."""

import fcntl
import filecmp
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

Command = list[object]  # each word is passed through str()
Record = dict[str, Any]  # read from JSON

HERE = Path(__file__).resolve().parent
# Slow to make, so kept between runs.
KEPT = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "labctl-bench"
CORES = len(os.sched_getaffinity(0))
# The triplet, the stock machine and the kernel's parameters. x86's timer check fails at random
# under emulation; to skip it can only make the reference quicker.
STOCK = {
    "x86_64": ("x86_64-linux-gnu", "q35", "console=ttyS0 no_timer_check"),
    "arm64": ("aarch64-linux-gnu", "virt", "console=ttyAMA0"),
    "ppc64le": ("powerpc64le-linux-gnu", "pseries,x-vof=on", "console=hvc0"),
}
EDITED = "mm/mmap.c"
EDIT_MARK = "bench_edit"


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def output(*argv: object, cwd: Path | None = None, timeout: float | None = None) -> str:
    done = subprocess.run([str(word) for word in argv], stdin=subprocess.DEVNULL,
                          capture_output=True, text=True, errors="replace",
                          cwd=cwd, timeout=timeout)
    if done.returncode:
        sys.exit(f"{' '.join(done.args)}: exit {done.returncode}\n"
                 f"{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done.stdout


def option(command: list[str], name: str) -> str:
    return command[command.index(name) + 1]


def initramfs(arch: str, folder: Path) -> Path:
    """A cpio archive of one static program, which powers off."""
    init, archive = folder / f"init-{arch}", b""
    output(f"{STOCK[arch][0]}-gcc", "-O2", "-static", "-s", "-o", init, HERE / "probes/poweroff.c")
    for name, mode, data in (b"init\0", 0o100755, init.read_bytes()), (b"TRAILER!!!\0", 0, b""):
        fields = (1, mode, 0, 0, 1, 0, len(data), 0, 0, 0, 0, len(name), 0)
        for part in b"070701" + b"".join(b"%08x" % field for field in fields) + name, data:
            archive += part + bytes(-len(part) % 4)
    init.write_bytes(archive)
    return init


def bare_qemu(arch: str, image: Path, like: list[str], folder: Path) -> Command:
    """
    The stock machine, with the CPUs, memory and accelerator of labctl's QEMU command `like`. It
    has no display or network card, whose option ROMs would slow it. A panic leaves it hanging,
    so it cannot pass for a quick boot.
    """
    _, machine, cmdline = STOCK[arch]
    if option(like, "-accel") == "kvm" and arch == "arm64":
        machine += ",gic-version=host"
    argv: Command = [
        like[0], "-machine", machine, "-nodefaults", "-no-user-config", "-display", "none",
        "-serial", "stdio", "-kernel", image, "-initrd", initramfs(arch, folder),
        "-append", f"{cmdline} quiet"]
    for name in "-accel", "-cpu", "-smp", "-m":
        argv += [name, option(like, name)]
    if "init ran" not in output(*argv, timeout=120):
        sys.exit(f"bare QEMU did not reach its init on {arch}")
    return argv


def cached_source(cache: Path, release: str) -> Path:
    for makefile in cache.glob("sources/*/tree/Makefile"):
        numbers = re.findall(r"^(?:VERSION|PATCHLEVEL|SUBLEVEL) = (\d+)$", makefile.read_text(),
                             re.M)
        if ".".join(numbers) == release:
            return makefile.parent
    sys.exit(f"{cache} no longer has the source of {release}")


class Tree:
    """
    A developer's x86-64 source tree, built by make into the very vmlinux of labctl's `build`.
    It starts as a copy of labctl's workspace, and make sees it at the same path with the same
    variables, so that it need not compile a whole kernel first.
    """

    PLACE, OBJECTS = "/kernel", ".obj"

    def __init__(self, build: Record) -> None:
        self.vmlinux: Path = build["vmlinux"]
        self.cache = self.vmlinux.parents[2]
        self.path = KEPT / f"linux-{build['build_id']}"
        self.bzimage = self.path.with_suffix(".bzImage")
        if not self.bzimage.exists():
            say(f"Making {self.path}, once")
            self.copy(build["release"], build["config"])
            output(*self.make())
            if not filecmp.cmp(self.path / self.OBJECTS / "vmlinux", self.vmlinux, shallow=False):
                sys.exit(f"make in {self.path} did not give the same kernel as {self.vmlinux}")
            shutil.copy(self.path / self.OBJECTS / "arch/x86/boot/bzImage", self.bzimage)

    def copy(self, release: str, config: Path) -> None:
        workspace = self.cache / "workspaces" / f"x86_64-{'.'.join(release.split('.')[:2])}"
        objects = self.path / self.OBJECTS
        shutil.rmtree(self.path, ignore_errors=True)
        objects.mkdir(parents=True)
        shutil.copy(config, objects / ".config")
        if workspace.exists():
            with open(f"{workspace}.lock") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                output("cp", "-aT", workspace / "tree", self.path)
                for held in workspace.glob("objects/*/out/.config"):
                    if filecmp.cmp(held, config, shallow=False):
                        output("cp", "-aT", held.parent, objects)
                        break
        # By content and without times, so that make rebuilds what the workspace had patched.
        output("rsync", "-rlc", "--delete", f"--exclude=/{self.OBJECTS}",
               f"{cached_source(self.cache, release)}/", self.path)

    def make(self) -> Command:
        """ccache is named, as it is in the objects' recorded commands, but does nothing."""
        prefix_map = f"-fdebug-prefix-map={self.PLACE}={self.PLACE}"
        argv: Command = ["bwrap", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"]
        for folder in "/usr", "/bin", "/lib", "/lib64", "/etc":
            argv += ["--ro-bind-try", folder, folder]
        return argv + [
            "--bind", self.path, self.PLACE, "--chdir", self.PLACE,
            "env", "-i", "PATH=/usr/bin:/bin", "LC_ALL=C", "TZ=UTC", "CCACHE_DISABLE=1",
            "make", "-s", f"-j{CORES}", f"O={self.OBJECTS}", "ARCH=x86_64",
            "CROSS_COMPILE=x86_64-linux-gnu-", "CC=ccache x86_64-linux-gnu-gcc",
            "HOSTCC=ccache gcc", f"KCFLAGS=-g1 -gstatement-frontiers {prefix_map}",
            f"KAFLAGS={prefix_map}",
            "KBUILD_BUILD_TIMESTAMP=Thu Jan  1 00:00:00 UTC 1970", "KBUILD_BUILD_USER=labctl",
            "KBUILD_BUILD_HOST=labctl", "KBUILD_BUILD_VERSION=1", "LOCALVERSION=", "bzImage"]

    def edit(self) -> Command:
        """A command that replaces the last edit by one that no compiler has seen."""
        line = f'static const char {EDIT_MARK}[] __used = \\"$(date +%s%N)\\";'
        return ["sh", "-c", f'sed -i /{EDIT_MARK}/d "$0" && echo "{line}" >>"$0"',
                self.path / EDITED]


def generic_kernel() -> Path:
    """The boot image of Debian's generic kernel, unpacked. Unlike the lab's kernels, it has 9p."""
    depends = output("apt-cache", "depends", "linux-image-amd64")
    release = re.findall(r"Depends: linux-image-(\S+)", depends)[0]
    root = KEPT / f"debian-{release}"
    if not (root / f"lib/modules/{release}/modules.dep").exists():
        say(f"Fetching {root}, once")
        root.mkdir(parents=True, exist_ok=True)
        output("apt-get", "download", f"linux-image-{release}", cwd=root)
        for package in root.glob("*.deb"):
            output("dpkg-deb", "-x", package, root)
            package.unlink()
        output("/sbin/depmod", "-b", root, release)
    return root / f"boot/vmlinuz-{release}"


def virtme(image: Path, like: list[str]) -> Command:
    """virtme-ng running `true`, with the CPUs, memory and accelerator of `like`."""
    cpus = option(like, "-smp").split(",")[0]
    return ["vng", "--run", image, "--cpus", cpus, "--memory", option(like, "-m"),
            *(["--disable-kvm"] if option(like, "-accel") != "kvm" else []),
            "--cwd", "/", "--exec", "true"]
