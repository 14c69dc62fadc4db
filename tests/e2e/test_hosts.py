# SPDX-License-Identifier: GPL-2.0-or-later
"""Hosts that are not Debian, imitated by their PATH; and the settings for each architecture."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

HELLO = '#include <stdio.h>\nint main(void) { return puts("hello") < 0; }\n'
DEBIANS_OWN = r"apt.*|dpkg.*|x86_64-linux-gnu-.*|busybox.*|dnf|pacman|rpm"


@pytest.fixture(scope="module")
def kernel(module_lab):
    """A boot image of Linux 6.12, which these hosts need not build."""
    command = module_lab.json("exec", "-k", "linux-6.12", "true")["trial"]["command"]
    return command[command.index("-kernel") + 1]


def script(folder, name, body):
    (folder / name).unlink(missing_ok=True)
    (folder / name).write_text(f"#!/bin/sh\n{body}\n")
    (folder / name).chmod(0o755)


def imitate(lab, kernel, distribution):
    """Gives `lab` that distribution's PATH and an empty cache, and gives the PATH's folder."""
    folder = lab.folder / "bin"
    folder.mkdir()
    for program in Path("/usr/bin").iterdir():
        if not re.fullmatch(DEBIANS_OWN, program.name):
            (folder / program.name).symlink_to(program)
    busybox = next(path for path in lab.cache.glob("roots/*/**/usr/bin/busybox")
                   if path.read_bytes()[18] == 62)
    shutil.copy(busybox, folder)
    if distribution == "fedora":
        script(folder, "x86_64-linux-gnu-gcc", "echo 'ld: cannot find crt1.o' >&2; exit 1")
        script(folder, "dnf", f'echo "$@" >>{lab.folder}/installed')
        script(folder, "rpm", "exit 1")
    else:
        (folder / "x86_64-linux-gnu-gcc").symlink_to("/usr/bin/gcc")
        script(folder, "pacman", f'[ "$1" != -T ] && echo "$@" >>{lab.folder}/installed')
    lab.env.update(PATH=str(folder), LABCTL_CACHE_DIR=str(lab.folder / "cache"), LABCTL_ACCEL="tcg")
    return folder


@pytest.mark.parametrize("distribution", ["fedora", "arch"])
def test_a_scenario_with_programs_runs(lab, kernel, distribution):
    imitate(lab, kernel, distribution)
    lab.write("hello.c", HELLO)
    lab.write("made/again.c", HELLO)
    lab.write("made/Makefile", "again: again.c\n\tgcc -o again again.c\n")
    lab.write("s.yaml", json.dumps({
        "kernels": {"source": kernel}, "trials": 1,
        "programs": ["hello.c", {"makefile": "made/Makefile"}],
        "cases": [{"name": "c", "run": "hello && again"}]}))
    assert lab.cases(lab.json("run", "s.yaml"))["c"]["patched"]["outcomes"] == {"ok": 1}


def checks_of(lab, *flags, status=0):
    return {check["name"]: check for check in lab.json("doctor", *flags, status=status)["checks"]}


@pytest.mark.parametrize("distribution, cure", [("fedora", "dnf install glibc"),
                                                ("arch", "pacman -S gcc glibc")])
def test_doctor_finds_what_would_fail_and_names_this_hosts_cure(lab, kernel, distribution, cure):
    folder = imitate(lab, kernel, distribution)
    checks = checks_of(lab)
    assert (checks["x86_64"]["status"], checks["debian"]["status"]) == ("ok", "limited")
    assert checks["arm64"]["status"] == "limited" and "`busybox`" in checks["arm64"]["detail"]
    script(folder, "gcc", "echo 'ld: cannot find -lc' >&2; exit 1")
    said = checks_of(lab, status=4)["x86_64"]["detail"]
    assert "cannot find -lc" in said and cure in said.replace("install gcc", "install")


@pytest.mark.parametrize("distribution, wanted", [
    ("fedora", {"glibc-static", "json-c-devel", "busybox", "qemu-device-display-qxl", "flex"}),
    ("arch", {"glib2", "aarch64-linux-gnu-gcc", "busybox", "qemu-hw-display-qxl", "flex"})])
def test_setup_asks_for_this_hosts_packages(lab, kernel, distribution, wanted):
    folder = imitate(lab, kernel, distribution)
    for name, body in ("meson", ""), ("ninja", ""), ("sudo", 'exec "$@"'):
        script(folder, name, body)
    subprocess.run([lab.root / "setup", "build"], env=lab.env, check=True)
    asked = set((lab.folder / "installed").read_text().split())
    assert wanted <= asked and not [name for name in asked if name.endswith(("-dev", "-cross"))]


def test_the_agent_gets_no_compiler_that_cannot_link(lab, kernel):
    folder = imitate(lab, kernel, "fedora")

    def compiler(*words, **env):
        return subprocess.run([lab.root / "tools/agent-compiler", *words], text=True,
                              env={**lab.env, **env}, capture_output=True).stdout

    assert compiler("x86_64", "x86_64-linux-gnu") == "gcc\n"
    assert compiler("arm64", "aarch64-linux-gnu") == "aarch64-linux-gnu-gcc\n"
    script(folder, "aarch64-linux-gnu-gcc", "exit 1")
    assert compiler("arm64", "aarch64-linux-gnu") == ""
    prefix = "/usr/bin/aarch64-linux-gnu-"
    assert compiler("arm64", "-", LABCTL_ARM64_USER_CROSS_COMPILE=prefix) == prefix + "gcc\n"


def test_another_qemu_without_the_usual_firmware_and_another_cpu(lab, kernel):
    script(lab.folder, "my-qemu",
           '[ "$*" != "-L help" ] || exec echo /nowhere\nexec qemu-system-x86_64 "$@"')
    lab.write("lab.conf", "[arch x86_64]\nqemu = ./my-qemu\ncpu = Nehalem\n")
    probe = "grep -q sse4_2 /proc/cpuinfo"
    trial = lab.json("exec", "--accel", "tcg", "-k", kernel, probe)["trial"]
    assert trial["command"][0] == str(lab.folder / "my-qemu")
    assert "qboot.rom" not in trial["command"]


@pytest.mark.parametrize("text, said", [
    ("[arch arm]\nqemu = x\n", "arch arm64"),
    ("[arch arm64]\ncross_compiler = x-\n", "cross_compile"),
    ("[arch arm64]\nqemu = qemu -m 1\n", "lab.conf:2"),
])
def test_a_mistake_in_an_architectures_section_is_named(lab, text, said):
    lab.write("lab.conf", text)
    assert said in lab("validate", status=2).stderr


def test_a_variable_outranks_the_section(lab, kernel):
    lab.write("lab.conf", "[arch x86_64]\nbusybox = /bin/first\n")
    done = lab("exec", "-k", kernel, "true", env={"LABCTL_X86_64_BUSYBOX": os.devnull}, status=125)
    assert f"{os.devnull} is not a static program for x86_64" in done.stderr
