"""Guests' networks, and what else they get from the host: packages, folders and modules."""

import json
import shutil

import pytest

# The second card moves to a namespace of its own, so that packets must cross the link.
TWO_CARDS = """
unshare -n sleep 60 &
while [ "$(readlink /proc/$!/ns/net)" = "$(readlink /proc/self/ns/net)" ]; do sleep 0.1; done
ip link set eth1 netns $!
ip addr add 10.0.0.1/24 dev eth0; ip link set eth0 up
nsenter -t $! -n sh -c 'ip addr add 10.0.0.2/24 dev eth1; ip link set eth1 up'
for try in $(seq 30); do ping -c 1 -W 1 10.0.0.2 >/dev/null && exit; done; exit 1
"""


def execute(lab, *args, **options):
    return lab("exec", "-q", "-k", "debian", *args, **options).stdout


def test_loopback_is_up(lab):
    assert "1 packets received" in execute(lab, "ping -c 1 -W 2 127.0.0.1")


def test_the_cards_reach_each_other_and_have_no_backend_on_the_host(lab):
    done = lab.json("exec", "-k", "debian", "--device", "virtio-net", "--device", "virtio-net",
                    TWO_CARDS)
    command = done["trial"]["command"]
    backends = [command[at + 1] for at, word in enumerate(command) if word == "-netdev"]
    assert [backend.split(",")[0] for backend in backends] == ["hubport", "hubport"]


def test_a_script_that_needs_more_than_busyboxs_ip_gets_it(lab):
    assert execute(lab, "ip netns add a; ip netns list") == "a\n"
    assert "socat version" in execute(lab, "LC_ALL=C timeout 9 socat -V")
    assert "BusyBox" in execute(lab, "ip link set lo up; ip 2>&1; true")


def test_a_requested_package_wins_over_the_applet(lab):
    assert "GNU sed" in execute(lab, "--package", "sed", "sed --version; sh -c 'sed --version'")
    assert "not GNU sed" in execute(lab, "sed --version")


def test_a_package_gives_the_command_that_debian_links_to_it(lab):
    assert "GNU Awk" in execute(lab, "--package", "gawk", "awk --version")


@pytest.fixture(scope="module")
def extras(module_lab):
    module_lab.write("tools/note", "from the host\n")
    shutil.copy("/usr/bin/tac", module_lab.folder / "tools/backwards")
    commands = {
        "read": "cat /lab/share/tools/note",
        "write": "touch /lab/share/tools/new 2>&1",
        "dynamic": "seq 2 | /lab/share/tools/backwards | xargs",
        "sudo": "sudo A=b sh -c 'echo $A' | sudo -E tee /dev/null",
        "user": "sudo -u nobody id -u",
        "modprobe": "for m in dummy vfat; do modprobe $m; done; "
                    "cut -d' ' -f1 /proc/modules | xargs",
    }
    script = "\n".join(f"printf '{name} '; {command}" for name, command in commands.items())
    lines = execute(module_lab, "--share", "tools", script).splitlines()
    return dict(line.split(" ", 1) for line in lines)


def test_a_shared_folder_is_read_only(extras):
    assert extras["read"] == "from the host"
    assert "Read-only file system" in extras["write"]


def test_a_dynamic_program_brings_its_libraries(extras):
    assert extras["dynamic"] == "2 1"


def test_sudo_runs_the_command(extras):
    assert (extras["sudo"], extras["user"]) == ("b", "65534")


def test_modprobe_loads_a_prebuilt_kernels_modules_and_what_they_need(extras):
    assert {"dummy", "vfat", "fat"} <= set(extras["modprobe"].split())


def test_a_build_folder_boots_with_its_symbols_and_compiles_nothing(lab):
    report = lab.json("run", lab.write("s.yaml", json.dumps({
        "kernels": {"source": "linux-6.12"}, "trials": 1,
        "cases": [{"name": "a", "run": "true"}]})))
    (kernel,) = (lab.folder / report["dir"]).glob("*/kernels/0")
    vmlinux = json.loads((kernel / "build.json").read_text())["vmlinux"]
    lab.write("out/.config", (kernel / "config").read_text())
    shutil.copy(vmlinux, lab.folder / "out/vmlinux")
    assert "has no arch/x86/boot/bzImage" in lab("exec", "-k", "out", "true", status=125).stderr
    shutil.copy(kernel / "kernel", lab.write("out/arch/x86/boot/bzImage", ""))

    done = lab("exec", "-k", "out", "echo WARNING >/sys/kernel/debug/provoke-crash/DIRECT",
               status=123)
    assert "drivers/misc/lkdtm/bugs.c:" in done.stderr.split("lkdtm_WARNING", 2)[2]
    assert "Building" not in done.stderr
