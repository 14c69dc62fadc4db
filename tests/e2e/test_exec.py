"""labctl exec and labctl doctor, and the help of every command."""

import os
import pty
import re
import select

import pytest

KERNEL = ("-k", "linux-6.12")


def test_streams_arguments_and_status_pass_through(lab):
    text = "line\n" * 100_000
    script = 'cat; echo "$1" >&2; exit 7'
    done = lab("exec", "-q", *KERNEL, "--", "sh", "-c", script, "sh", "a 'b' $c",
               stdin=text, status=7)
    assert (done.stdout == text, done.stderr) == (True, "a 'b' $c\n")


@pytest.mark.parametrize("arguments, status, said", [
    ((*KERNEL, "echo BUG > /sys/kernel/debug/provoke-crash/DIRECT"), 123, "lkdtm_BUG"),
    ((*KERNEL, "--timeout", "0.5s", "sleep 100"), 124, "timeout"),
    (("-k", "linus-6.12", "true"), 125, "linux-6.12"),
])
def test_the_labs_own_statuses(lab, arguments, status, said):
    assert said in lab("exec", *arguments, status=status).stderr


def test_without_a_command_there_is_a_shell_on_a_terminal(lab):
    ours, theirs = pty.openpty()
    process = lab.start("exec", *KERNEL, stdin=theirs, stdout=theirs, stderr=theirs)
    screen = b""
    for awaited, typed in [(b"# ", b"sh -c 'tty; sleep 1000'\r"), (b"/dev/pts/0", b"\x03"),
                           (b"# ", b"exit 5\r")]:
        while awaited not in screen:
            assert select.select([ours], [], [], 900)[0], screen
            screen += os.read(ours, 4096)
        screen = b""
        os.write(ours, typed)
    assert process.wait(60) == 5


def test_doctor_boots_a_guest_and_explains_the_accelerator(lab):
    checks = {check["name"]: check for check in lab.json("doctor", *KERNEL)["checks"]}
    assert checks["x86_64 guest"]["status"] == checks["ppc64le"]["status"] == "ok"
    assert re.match(r"(kvm|tcg): \S", checks["accelerator"]["detail"])


def test_doctor_names_the_package_that_is_missing(lab):
    done = lab("doctor", "--no-boot", env={"PATH": "/nowhere"}, status=4)
    assert "qemu-system-x86_64 is not installed: install what Debian calls qemu-system-x86" in (
        done.stdout)


def test_every_option_is_in_the_manual(lab):
    manual = "".join(page.read_text() for page in (lab.root / "docs").glob("*.md"))
    commands = re.findall(r"^  (\w+)  ", lab("--help").stdout, re.M)
    assert "run" in commands
    for command in commands:
        options = set(re.findall(r"--[a-z][a-z0-9-]*", lab(command, "--help").stdout))
        assert not [name for name in options if not re.search(name + r"\b", manual)], command
