# SPDX-License-Identifier: GPL-2.0-or-later
"""A first look at embedded libvirt. tests/full/test_libvirt.py has the rest."""

import subprocess


def test_a_guest_runs_a_command_and_its_panic_is_seen(lab):
    command = "echo 'a <b> & c'; sleep 0.2; echo PANIC > /sys/kernel/debug/provoke-crash/DIRECT"
    done = lab("exec", "--backend", "libvirt", "-k", "linux-6.12", "--cmdline", "x='<&>'",
               "--", "sh", "-c", f"cat /proc/cmdline; {command}", status=123)
    assert done.stdout.endswith(" x='<&>'\na <b> & c\n")
    assert "panic" in done.stderr


def test_a_host_that_is_down_is_named(lab):
    lab.write("lab.conf", f"[host attic]\nuri = qemu+unix:///system?socket={lab.folder}/none\n")
    done = lab("exec", "-k", "linux-6.12", "true", status=125)
    assert "attic" in done.stderr and "No such file" in done.stderr


def test_labctl_does_not_load_libvirt(lab):
    def libraries(program):
        return subprocess.check_output(["ldd", program], text=True)

    assert "libvirt" in libraries(lab.program.with_name("labvirt"))
    assert "libvirt" not in libraries(lab.program)
