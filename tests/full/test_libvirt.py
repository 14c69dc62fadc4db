# SPDX-License-Identifier: GPL-2.0-or-later
"""Guests through libvirt: embedded, and on two daemons that see none of the client's files."""

import hashlib
import json
import os
import re
import select
import shutil
import signal
import socket
import struct
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

KERNEL = "linux-6.12"
CRASH = "/sys/kernel/debug/provoke-crash/DIRECT"
DAY = 24 * 3600


def wait_for(condition, process=None, seconds=600):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert not process or process.poll() is None, process.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


def descendants(pid, name):
    """The processes under `pid` whose command starts with `name`."""
    found = []
    try:
        if Path(f"/proc/{pid}/comm").read_text().startswith(name):
            found.append(pid)
        for path in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in path.read_text().split():
                found += descendants(int(child), name)
    except (FileNotFoundError, ProcessLookupError):
        pass
    return found


class Host:
    """A libvirt daemon in a sandbox that holds the system's programs and one folder."""

    def __init__(self, folder):
        self.folder, self.name = folder, folder.name
        self.socket = folder / "run/libvirt/libvirt-sock"
        self.uri = f"qemu+unix:///session?socket={self.socket}"
        self.sandbox = None
        for name in "run", "tmp":
            (folder / name).mkdir(parents=True)

    def boot(self):
        system = [word for path in ("/usr", "/etc", "/sys", "/bin", "/sbin", "/lib", "/lib64")
                  for word in ("--ro-bind-try", path, path)]
        self.sandbox = subprocess.Popen([
            "bwrap", "--unshare-all", "--uid", "65534", "--gid", "65534", "--die-with-parent",
            *system, "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp", "--dir", "/var/lock",
            "--chdir", "/",
            "--bind", self.folder, "/host", "--bind", self.folder / "tmp", "/var/tmp",
            "--clearenv", "--setenv", "PATH", "/usr/sbin:/usr/bin", "--setenv", "HOME", "/host",
            "--setenv", "XDG_RUNTIME_DIR", "/host/run",
            "sh", "-c", "while read -r _; do libvirtd 2>>/host/log; done"], stdin=subprocess.PIPE)
        self.start_daemon()

    def start_daemon(self):
        self.sandbox.stdin.write(b"\n")
        self.sandbox.stdin.flush()
        wait_for(lambda: self.virsh("version", check=False), self.sandbox)

    def signal_daemon(self, number):
        with socket.socket(socket.AF_UNIX) as peer:
            peer.connect(str(self.socket))
            pid, _, _ = struct.unpack("3i", peer.getsockopt(socket.SOL_SOCKET,
                                                            socket.SO_PEERCRED, 12))
        os.kill(pid, number)

    def power_off(self):
        inside = [os.pidfd_open(pid) for pid in descendants(self.sandbox.pid, "bwrap")]
        self.sandbox.kill()
        self.sandbox.communicate()
        for process in inside:
            select.select([process], [], [], 60)
            os.close(process)

    def virsh(self, *args, check=True):
        done = subprocess.run(["virsh", "-q", "-c", self.uri + "&mode=legacy", *map(str, args)],
                              capture_output=True, text=True, timeout=300)
        assert not check or done.returncode == 0, done.stderr
        return done.stdout.strip()

    def domains(self):
        return set(self.virsh("list", "--all", "--name").split())

    def volumes(self, pattern):
        return sorted(self.folder.glob(f"tmp/labctl-*/{pattern}"))

    def upload_of(self, path):
        (volume,) = self.volumes("sha256-" + hashlib.sha256(path.read_bytes()).hexdigest())
        return volume

    def guests(self):
        return descendants(self.sandbox.pid, "qemu-system")


@pytest.fixture(scope="module")
def machines(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hosts")
    both = Host(folder / "a"), Host(folder / "b")
    yield both
    for host in both:
        if host.sandbox:
            host.power_off()
    shutil.rmtree(folder)


def use(lab, *hosts):
    """Lists the hosts in lab.conf, and starts any that is not running."""
    for host in hosts:
        if not host.sandbox or host.sandbox.poll() is not None:
            host.boot()
    lab.write("lab.conf", "".join(f"[host {h.name}]\nuri = {h.uri}\nslots = 1\n" for h in hosts))
    return hosts


@pytest.fixture
def hosts(lab, machines):
    return use(lab, *machines)


@pytest.fixture
def host(lab, machines):
    return use(lab, machines[0])[0]


@pytest.fixture(params=["embedded", "daemon"])
def either(request, lab):
    """Has the test's guests go through one kind of libvirt, then the other."""
    lab.env["LABCTL_BACKEND"] = "libvirt"
    if request.param == "daemon":
        request.getfixturevalue("host")


def scenario(lab, *cases, name="s", arch="x86_64", source=KERNEL, trials=1, **more):
    text = {"arch": arch, "kernels": {"source": source}, "trials": trials, "cases": cases, **more}
    return lab.write(f"{name}.yaml", json.dumps(text))


def trials_of(case):
    return case["baseline"]["trials"] + case["patched"]["trials"]


def judged(lab, report):
    return {name: (case["verdict"], *(set(case[side]["outcomes"]) for side in
                                      ("baseline", "patched")))
            for name, case in lab.cases(report).items()}


def logs(report, case, name):
    paths = sorted(Path(report["dir"]).glob(f"*/trials/*-{case}/*/{name}"))
    assert paths
    return [path.read_text(errors="replace") for path in paths]


@contextmanager
def running(lab, *args):
    with lab.start(*args) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def waiting_guest(lab):
    """A `labctl exec` whose guest is up, and stays."""
    with running(lab, "exec", "-k", KERNEL, "--", "sh", "-c", "echo up; sleep 1000") as process:
        assert process.stdout.readline() == "up\n", process.communicate()
        yield process


# ---- The same guest as without libvirt ----

@pytest.mark.parametrize("name, arch, fixed", [
    ("vfio-revoke-fork", "x86_64", "revoke-during-fork"),
    ("ppc-hash-vfio-fork", "ppc64le", "read-after-fork")])
def test_a_shipped_scenario_gets_the_same_verdicts(lab, name, arch, fixed):
    direct, through = (lab.json("run", name, "--arch", arch, "--backend", backend)
                       for backend in ("qemu", "libvirt"))
    assert judged(lab, through) == judged(lab, direct)
    ours, theirs = lab.cases(through)[fixed], lab.cases(direct)[fixed]
    assert ours["verdict"] == "fixed"
    assert {trial["host"] for trial in trials_of(ours)} == {"embedded"}
    assert ({(found["kind"], found["function"]) for found in ours["baseline"]["findings"]} ==
            {(found["kind"], found["function"]) for found in theirs["baseline"]["findings"]})


# It uses no slab, whose cost differs by over 0.1% from boot to boot on either backend.
CHURN = """
#include <sys/mman.h>
int main(void)
{
    char *page = mmap(0, 65536, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    for (int i = 0; i < 50000; i++) {
        *page = 1;
        madvise(page, 65536, MADV_DONTNEED);
    }
    return 0;
}
"""
SOURCES = {"x86_64": KERNEL, "arm64": KERNEL, "ppc64le": "linux-7.3"}


@pytest.mark.parametrize("arch", SOURCES)
def test_the_instruction_clock_agrees(lab, machines, arch):
    lab.write("churn.c", CHURN)
    path = scenario(lab, {"name": "churn", "run": "churn", "measure": {"clock": "instructions"}},
                    arch=arch, source=SOURCES[arch], programs=["churn.c"], machine={"cpus": 1})

    def count(backend):
        report = lab.json("run", path, "--backend", backend, "--seed", "1")
        return lab.cases(report)["churn"]["metrics"][0]["baseline"]

    direct, embedded = count("qemu"), count("libvirt")
    use(lab, machines[0])
    remote = count("libvirt")
    assert direct > 1e6
    assert [embedded, remote] == pytest.approx([direct, direct], rel=0.001)


INVENTORY = """
cd /sys/bus/pci/devices
grep . */vendor */device
ls -d */iommu_group /sys/class/virtio-ports/* /sys/bus/platform/devices/* /sys/bus/vio/devices/*
cd /sys/devices/system/cpu
grep . cpu*/topology/package_cpus_list cpu*/topology/core_cpus_list
grep -v -i -e mhz -e bogomips /proc/cpuinfo
grep -v -i -e reserved -e kernel /proc/iomem
true
"""


@pytest.mark.parametrize("arch", SOURCES)
def test_the_guest_sees_the_same_machine(lab, arch):
    machine = {"cpus": 4, "topology": {"sockets": 2}, "numa": 2, "memory": "1G",
               "devices": [{"type": "ivshmem", "bind": "vfio-pci"}, {"type": "edu"}],
               "qemu_args": ["-device", "virtio-rng-pci"]}
    path = scenario(lab, {"name": "look", "run": INVENTORY}, arch=arch, source=SOURCES[arch],
                    machine=machine)
    direct, through = (logs(lab.json("run", path, "--backend", backend), "look", "stdout.log")[0]
                       for backend in ("qemu", "libvirt"))
    assert "0x11e8" in direct
    assert through == direct


def test_a_guest_on_a_host_is_told_the_rate_of_its_tsc(lab, host):
    def rate(backend):
        cmdline = lab("exec", "--backend", backend, "-k", KERNEL, "cat", "/proc/cmdline").stdout
        return int(re.search(r"tsc_early_khz=(\d+)", cmdline)[1])

    assert rate("libvirt") == pytest.approx(rate("qemu"), rel=0.005)


# ---- Ends and dumps ----

def test_each_way_to_end_is_told_apart(lab, either):
    report = lab.json("run", scenario(
        lab,
        {"name": "panic", "run": f"echo PANIC > {CRASH}", "timeout": "10m"},
        {"name": "reboot", "run": "reboot -f", "timeout": "10m"},
        {"name": "poweroff", "run": "poweroff -f", "timeout": "10m"},
    ), status=3)
    for name in lab.cases(report):
        assert {json.loads(text)["end"] for text in logs(report, name, "trial.json")} == {"reset"}
    assert judged(lab, report)["panic"] == ("failing", {"panic"}, {"panic"})


@pytest.mark.parametrize("arch", SOURCES)
def test_a_hung_guest_gives_its_tasks_and_registers(lab, host, arch):
    path = scenario(lab, {"name": "hang", "run": "sleep 1000", "timeout": "3s"}, arch=arch,
                    source=SOURCES[arch])
    report = lab.json("run", path, status=3)
    assert judged(lab, report)["hang"] == ("failing", {"timeout"}, {"timeout"})
    for console in logs(report, "hang", "console.log"):
        assert "sysrq: Show State" in console and "task:sleep" in console
    for registers in logs(report, "hang", "registers.txt"):
        assert "CPU#0" in registers


def test_a_panic_on_pseries_is_the_guests_own_end(lab, either):
    path = scenario(lab, {"name": "panic", "run": f"echo PANIC > {CRASH}"}, arch="ppc64le",
                    source=SOURCES["ppc64le"])
    assert judged(lab, lab.json("run", path, status=3))["panic"] == (
        "failing", {"panic"}, {"panic"})


def test_no_console_byte_is_lost_while_the_daemon_stands_still(lab, host):
    count = 6000
    flood = (f"echo up; i=0; while [ $i -lt {count} ]; do echo \"<0>line $i\" > /dev/kmsg; "
             f"i=$((i + 1)); done; echo '<0>the end' > /dev/kmsg; reboot -f")
    with running(lab, "exec", "-k", KERNEL, "--console", "--", "sh", "-c", flood) as process:
        assert process.stdout.readline() == "up\n", process.communicate()
        host.signal_daemon(signal.SIGSTOP)
        time.sleep(2)
        host.signal_daemon(signal.SIGCONT)
        console = process.communicate(timeout=600)[1]
    lines = [line.split("] ")[-1] for line in console.splitlines()]
    assert [line for line in lines if line.startswith("line ")] == [
        f"line {number}" for number in range(count)]
    assert "the end" in lines and "reboot: Restarting system" in lines


@pytest.mark.parametrize("number, words", [
    (signal.SIGKILL, "QEMU was killed"), (signal.SIGTERM, "QEMU was ended from outside")])
def test_a_killed_qemu_is_the_labs_error(lab, host, number, words):
    with waiting_guest(lab) as process:
        (guest,) = host.guests()
        os.kill(guest, number)
        assert words in process.communicate(timeout=120)[1]
        assert process.returncode == 125


# ---- Hosts that drop out ----

def suite(lab):
    return [scenario(lab, {"name": "fine", "run": "sleep 1"},
                     {"name": "panic", "run": f"sleep 1; echo PANIC > {CRASH}"}, name=name)
            for name in ("one", "two")]


def verdicts(lab, report):
    return report["verdict"], [judged(lab, {"results": [result]}) for result in report["results"]]


def hosts_used(report):
    """Also checks that both sides of each comparison were on one host."""
    used = set()
    for result in report["results"]:
        for case in result["cases"]:
            baseline, patched = ([trial["host"] for trial in case[side]["trials"]]
                                 for side in ("baseline", "patched"))
            assert baseline == patched
            used.update(baseline)
    return used


@pytest.fixture(scope="module")
def undisturbed(module_lab, machines):
    use(module_lab, *machines)
    return module_lab.json("run", *suite(module_lab), status=3)


def test_a_suite_uses_both_hosts_and_leaves_nothing_running(lab, undisturbed, hosts):
    expected = {"fine": ("pass", {"ok"}, {"ok"}), "panic": ("failing", {"panic"}, {"panic"})}
    assert verdicts(lab, undisturbed) == ("inconclusive", [expected, expected])
    assert hosts_used(undisturbed) == {"a", "b"}
    kernel = next(Path(undisturbed["dir"]).glob("*/kernels/0/kernel"))
    for host in hosts:
        inside = Path(f"/proc/{descendants(host.sandbox.pid, 'libvirtd')[0]}/root")
        assert (inside / "host/log").exists()
        assert not (inside / kernel.relative_to("/")).exists()
        assert host.upload_of(kernel).read_bytes() == kernel.read_bytes()
        assert not host.domains() and not host.volumes("labctl-*")


@pytest.mark.parametrize("mishap", [
    Host.power_off,
    lambda host: host.signal_daemon(signal.SIGKILL),
    lambda host: host.signal_daemon(signal.SIGSTOP),
], ids=["power-cut", "daemon-killed", "daemon-hung"])
def test_losing_a_host_mid_run_changes_no_verdict(lab, undisturbed, hosts, mishap):
    def in_a_case():
        return any(b"labctl" in log.read_bytes() for log in hosts[1].volumes("*.console"))

    try:
        with running(lab, "run", "--json", *suite(lab)) as process:
            wait_for(lambda: hosts[1].guests() and in_a_case(), process)
            mishap(hosts[1])
            out, err = process.communicate(timeout=1200)
    finally:
        hosts[1].power_off()
        for stale in hosts[1].volumes("labctl-*"):
            stale.unlink()
    assert "without the host b" in err
    assert verdicts(lab, json.loads(out)) == verdicts(lab, undisturbed)
    assert "a" in hosts_used(json.loads(out))


def test_a_host_that_answers_but_starts_no_guest_is_passed_over(lab, undisturbed, hosts):
    lab("doctor", "--no-boot")
    (pool,) = hosts[1].folder.glob("tmp/labctl-*")
    pool.chmod(0o555)
    try:
        report = lab.json("run", *suite(lab), status=3)
    finally:
        pool.chmod(0o755)
    assert any("the host b could not start a guest" in note for note in report["notes"])
    assert verdicts(lab, report) == verdicts(lab, undisturbed)
    assert set(hosts_used(report)) == {"a"}


def test_a_deadline_that_passes_while_the_host_is_silent_is_no_timeout(lab, host):
    with running(lab, "exec", "-k", KERNEL, "--timeout", "4s", "--", "sh", "-c",
                 "echo up; sleep 2") as process:
        assert process.stdout.readline() == "up\n", process.communicate()
        host.signal_daemon(signal.SIGSTOP)
        time.sleep(7)
        host.signal_daemon(signal.SIGCONT)
        assert "fell silent" in process.communicate(timeout=120)[1]
        assert process.returncode == 125


def test_doctor_tells_which_hosts_answer(lab, hosts):
    hosts[1].power_off()
    checks = {check["name"]: check for check in lab.json("doctor", "--no-boot")["checks"]}
    assert checks["host a"]["status"] == "ok"
    assert "ppc64le" in checks["host a"]["detail"]
    assert checks["host b"]["status"] == "limited"


# ---- Files on a host ----

def kernel_and_upload(lab, host):
    report = lab.json("run", scenario(lab, {"name": "fine", "run": "true"}))
    kernel = next(Path(report["dir"]).glob("*/kernels/0/kernel"))
    return kernel, host.upload_of(kernel)


def test_a_file_goes_up_once(lab, host):
    def stamps():
        return {path: (path.stat().st_ino, path.stat().st_mtime_ns)
                for path in host.volumes("sha256-*")}

    kernel_and_upload(lab, host)
    before = stamps()
    kernel_and_upload(lab, host)
    assert stamps() == before


def test_a_cut_upload_is_completed(lab, host):
    kernel, volume = kernel_and_upload(lab, host)
    os.truncate(volume, 100001)
    kernel_and_upload(lab, host)
    assert volume.read_bytes() == kernel.read_bytes()


def test_clients_that_do_not_know_of_each_other_upload_at_once(lab, host):
    kernel, volume = kernel_and_upload(lab, host)
    host.virsh("vol-delete", "--pool", "labctl", volume.name)
    clients = []
    for number in range(3):
        # Under another URI, it shares no lock with the others.
        conf = lab.write(f"{number}.conf", f"[host h{number}]\nslots = 1\n"
                                           f"uri = {host.uri}&no_tty={number}\n")
        clients.append(lab.start("exec", "--config", conf, "-k", KERNEL, "true"))
    for client in clients:
        said = client.communicate(timeout=600)
        assert client.returncode == 0, said
    assert volume.read_bytes() == kernel.read_bytes()


def test_unused_uploads_expire_and_used_ones_do_not(lab, host):
    _, used = kernel_and_upload(lab, host)
    unused, foreign = used.with_name("sha256-" + "0" * 64), used.with_name("notes")
    for path, days in (used, 6), (unused, 8), (foreign, 400):
        path.touch()
        os.utime(path, (time.time() - days * DAY,) * 2)
    host.virsh("pool-refresh", "labctl")
    kernel_and_upload(lab, host)
    assert not unused.exists() and foreign.exists()
    assert used.stat().st_mtime > time.time() - DAY


def test_a_pool_whose_folder_was_cleaned_away_is_made_again(lab, host):
    shutil.rmtree(kernel_and_upload(lab, host)[1].parent)
    assert kernel_and_upload(lab, host)[1].exists()


def test_a_disk_is_not_written_and_its_overlay_comes_back(lab, either):
    lab.write("tree/etc/name", "mine\n")
    image = lab.folder / "root.raw"
    subprocess.run(["/sbin/mke2fs", "-q", "-t", "ext4", "-d", lab.folder / "tree", image, "64M"],
                   check=True)
    before = image.read_bytes()
    case = {"name": "panic", "run": "echo more >> /etc/name; sync; echo c > /proc/sysrq-trigger",
            "expect": "panic", "collect": ["/etc/name"]}
    # A kernel from source would need a build of its own for the disk.
    report = lab.json("run", scenario(lab, case, source="debian", disk=image.name,
                                      machine={"boot_timeout": "10m"}))
    assert set(logs(report, "panic", "files/etc/name")) == {"mine\nmore\n"}
    assert image.read_bytes() == before


# ---- Leftovers ----

def test_a_guest_ends_with_a_killed_labctl(lab, host):
    with waiting_guest(lab):
        assert len(host.domains()) == 1
    wait_for(lambda: not host.domains() and not host.volumes("labctl-*"), seconds=60)


def start_stranger(lab, host, name, owner=None):
    tag = f"<l:guest xmlns:l='urn:labctl:guest:1' owner='{owner}'/>" if owner else ""
    host.virsh("create", "--paused", lab.write("stranger.xml", f"""
        <domain type='qemu'><name>{name}</name><metadata>{tag}</metadata>
        <memory unit='MiB'>32</memory><os><type arch='x86_64'>hvm</type></os></domain>"""))
    return name


def test_only_our_own_dead_guests_are_reaped(lab, host):
    with waiting_guest(lab) as process:
        (orphan,) = host.domains()
        # All die at once, so that none can end the guest.
        host.signal_daemon(signal.SIGSTOP)
        os.kill(descendants(process.pid, "labvirt")[0], signal.SIGKILL)
        process.kill()
        host.signal_daemon(signal.SIGKILL)
    host.start_daemon()
    assert host.domains() == {orphan} and host.volumes(f"{orphan}.*")
    elsewhere = "0" * 16 + orphan[orphan.index("-", len("labctl-")):]
    spared = {start_stranger(lab, host, "web-server"),
              start_stranger(lab, host, orphan + "0"),
              start_stranger(lab, host, f"labctl-{elsewhere}", elsewhere)}
    try:
        with waiting_guest(lab):
            (live,) = host.domains() - spared
            assert live != orphan and not host.volumes(f"{orphan}.*")
            lab("exec", "-k", KERNEL, "true", env={"LABCTL_LEASE_DIR": str(lab.folder / "other")})
            assert host.domains() == spared | {live} and host.volumes(f"{live}.*")
    finally:
        for name in spared:
            host.virsh("destroy", name, check=False)


def embedded_guest(process):
    """A pidfd for the QEMU of the process's labvirt, which is no child of it."""
    (labvirt,) = descendants(process.pid, "labvirt")
    (pid_file,) = Path("/tmp").glob(f"labvirt-{os.getuid()}/*/run/qemu/labctl-*-{labvirt}-*.pid")
    return labvirt, os.pidfd_open(int(pid_file.read_text()))


@pytest.mark.parametrize("killed", ["labctl", "labvirt", "both"])
def test_no_embedded_guest_outlasts_a_kill(lab, killed):
    lab.env["LABCTL_BACKEND"] = "libvirt"
    with waiting_guest(lab) as process:
        labvirt, guest = embedded_guest(process)
        if killed == "both":
            process.send_signal(signal.SIGSTOP)
        if killed != "labctl":
            os.kill(labvirt, signal.SIGKILL)
        if killed == "labvirt":
            assert process.wait(120) == 125
    if killed == "both":
        lab("exec", "-k", KERNEL, "true")
    assert select.select([guest], [], [], 60)[0]
