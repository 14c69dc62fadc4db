# SPDX-License-Identifier: GPL-2.0-or-later
"""Guests on disks, with the real libguestfs, Debian's packages and Debian's kernels."""

import hashlib
import json
import os
import shutil
import subprocess

import pytest

TOOLS = {**os.environ, "PATH": os.environ["PATH"] + ":/usr/sbin"}
PANIC = "echo c > /proc/sysrq-trigger"
CRASHER = "int main(void) { return *(volatile int *)8; }\n"
MIB = 1 << 20


def run(lab, cases, *args, status=0, **keys):
    """Gives the report, and the run folder."""
    scenario = {"kernels": {"source": "debian"}, "trials": 1, "timeout": "10m", **keys}
    scenario["machine"] = {"boot_timeout": "10m"}
    scenario["cases"] = [{"name": name, **case} for name, case in cases.items()]
    out = lab.folder / f"run-{len(list(lab.folder.glob('run-*')))}"
    path = lab.write("scenario.yaml", json.dumps(scenario))
    return lab.json("run", path, "--out", out, *args, status=status), out


def outcomes(lab, report, name):
    case = lab.cases(report)[name]
    assert case["baseline"]["outcomes"] == case["patched"]["outcomes"]
    return case["patched"]["outcomes"]


def trials(out, name):
    """The folder and the record of each."""
    records = sorted(out.glob(f"*/trials/*-{name}/*/trial.json"))
    assert records
    return [(path.parent, json.loads(path.read_text())) for path in records]


def tool(*argv, stdin=None):
    subprocess.run(list(map(str, argv)), input=stdin, env=TOOLS, text=True, check=True)


def fingerprint(path):
    return hashlib.sha256(path.read_bytes()).hexdigest(), path.stat().st_ctime_ns


def execute(lab, disk, command, *args, **options):
    return lab("exec", "-k", "debian", "--disk", disk, *args, "--", command, **options)


# ---- Recipes ----

CASES = {
    "userland": {
        "run": "set -ex; ldd /usr/bin/strace; strace -o /tmp/trace -e openat ls /;"
        "grep libc.so /tmp/trace; test -z \"$(dpkg --audit)\"; awk 'BEGIN {}';"
        "test \"$(stat -c '%a %U %G' /usr/sbin/unix_chkpwd)\" = '2755 root shadow';"
        "unshare --user true; test \"$(cat data/note)\" = carried; uname -m > /tmp/machine",
        "collect": ["/tmp/machine"],
    },
    "fresh": {"run": "test ! -e /etc/mark && echo x > /etc/mark && sync", "trials": 2},
    # The shell outlives its child and exits with 0, so only the core dump's pipe can tell.
    "signal": {"run": "crasher; true", "expect": {"outcome": "sigsegv", "code": "SEGV_MAPERR"}},
    "panic": {
        # Syncing one file commits the journal and no more, so it takes a replay to find that.
        "run": f"echo last words > /tmp/log; echo here > out; sync /tmp/log out; {PANIC}",
        "expect": "panic",
        "collect": ["/tmp/l?g", "out", "/absent"],
    },
}


@pytest.fixture(scope="module", params=["x86_64", "arm64"])
def debian(request, module_lab):
    module_lab.write("crasher.c", CRASHER)
    module_lab.write("data/note", "carried")
    keys = {"disk": "debian", "packages": ["strace"], "programs": ["crasher.c"], "files": ["data"]}
    return (*run(module_lab, CASES, arch=request.param, **keys), request.param)


def test_a_dynamically_linked_debian_program_runs(module_lab, debian):
    report, out, arch = debian
    assert outcomes(module_lab, report, "userland") == {"ok": 1}
    for folder, _ in trials(out, "userland"):
        assert "libc.so.6 => /lib/" in (folder / "stdout.log").read_text()
        assert (folder / "files/tmp/machine").read_text() == arch.replace("arm", "aarch") + "\n"


def test_no_trial_sees_what_another_wrote(module_lab, debian):
    report, out, _ = debian
    assert outcomes(module_lab, report, "fresh") == {"ok": 2}
    assert not list(out.glob("**/overlay*"))


def test_fatal_signals_are_seen(module_lab, debian):
    assert outcomes(module_lab, debian[0], "signal") == {"sigsegv": 1}


def test_files_synced_before_a_panic_are_salvaged(module_lab, debian):
    report, out, _ = debian
    assert outcomes(module_lab, report, "panic") == {"panic": 1}
    for folder, trial in trials(out, "panic"):
        assert trial["collected"] == ["tmp/log", "lab/work/out"]
        assert (folder / "files/tmp/log").read_text() == "last words\n"
        assert (folder / "files/lab/work/out").read_text() == "here\n"
        assert trial["remarks"] == ["nothing to salvage at /absent"]


def test_the_report_shows_that_the_disk_matched(debian):
    result = debian[0]["results"][0]
    baseline, patched = (result["kernels"][side]["manifest"] for side in ("baseline", "patched"))
    assert result["matched"] and baseline["disk"] == patched["disk"]
    assert baseline["disk"].startswith("debian ")
    assert baseline["disk_packages"].startswith("strace=")


def test_a_replay_needs_only_the_run_folder(module_lab, debian):
    folder, _ = trials(debian[1], "userland")[0]
    name = "/".join(folder.parts[-2:])
    empty = {"LABCTL_CACHE_DIR": str(module_lab.folder / "empty")}
    assert "libc.so.6" in module_lab("replay", debian[1], name, env=empty).stdout


def test_an_edited_reproducer_remakes_no_disk(module_lab, debian):
    module_lab.write("edited.c", "int main(void) { return 7; }\n")
    more = ("--arch", debian[2], "--package", "strace", "--program", "edited.c")
    assert "Making the disk" not in execute(module_lab, "debian", "edited", *more, status=7).stderr


def test_a_package_that_does_not_exist_is_named(lab):
    result = execute(lab, "debian", "true", "--package", "no-such-package", status=125)
    assert "no-such-package" in result.stderr and "Making the disk" not in result.stderr


# ---- Users' images ----


def make_image(path, *roots):
    """Each root maps paths to texts. Several get a partition each; one gets the whole file."""
    size, start = 96 * MIB, MIB if len(roots) > 1 else 0
    with open(path, "wb") as image:
        image.truncate(2 * start + size * len(roots))
    if start:
        tool("sfdisk", "-q", path, stdin="label: gpt\n" + "size=96MiB\n" * len(roots))
    for number, files in enumerate(roots):
        tree = path.with_suffix(f".{number}")
        for name, content in files.items():
            (tree / name).parent.mkdir(parents=True, exist_ok=True)
            (tree / name).write_text(content)
        offset = f"offset={start + number * size}"
        tool("mke2fs", "-qF", "-t", "ext4", "-d", tree, "-E", offset, path, f"{size // 1024}k")
    return path


@pytest.fixture(scope="module")
def image(module_lab):
    """Has no shell, and an /init of its own."""
    return make_image(module_lab.folder / "my, é.raw", {"etc/name": "mine", "init": "other"})


def test_a_users_image_is_never_written(module_lab, image):
    before = fingerprint(image)
    script = "grep mine /etc/name && rm /etc/name && sync"
    report, _ = run(module_lab, {"a": {"run": script}}, disk=image.name, trials=2)
    assert outcomes(module_lab, report, "a") == {"ok": 2}
    assert fingerprint(image) == before
    shutil.copy(image, module_lab.folder / "copy.img")
    assert "Making the disk" not in execute(module_lab, "copy.img", "true").stderr


def test_salvage_keeps_to_the_limits_of_collection(module_lab, image):
    secret = module_lab.write("of-the-host", "secret")
    script = (
        f"mkdir /out; cd /out; ln -s {secret} /link; ln -s /etc/name /inside; ln -s / loop;"
        f"mkfifo a-pipe; echo x > 'b\nc'; truncate -s 1G huge; echo x > late; sync; {PANIC}"
    )
    case = {"run": script, "expect": "panic", "collect": ["/link", "/inside", "/out"]}
    _, out = run(module_lab, {"a": case}, disk=image.name)
    for folder, trial in trials(out, "a"):
        assert trial["collected"] == ["inside", "out/b\nc", "out/huge"]
        assert (folder / "files/inside").read_text() == "mine"
        assert sum((folder / "files" / f).stat().st_size for f in trial["collected"]) == 64 * MIB
        assert "reached their limit" in trial["remarks"][-1]


def test_a_disk_that_cannot_be_salvaged_changes_no_verdict(module_lab, image):
    script = f"mount -o remount,ro /; dd if=/dev/zero of=/dev/vda bs=1M count=1 conv=fsync; {PANIC}"
    case = {"run": script, "expect": "panic", "collect": ["/etc/name"]}
    report, out = run(module_lab, {"a": case}, disk=image.name)
    assert report["verdict"] == "pass" and outcomes(module_lab, report, "a") == {"panic": 1}
    for _, trial in trials(out, "a"):
        assert not trial["collected"] and "could not be salvaged" in trial["remarks"][0]


def test_the_disk_has_the_agent_that_booted(module_lab, image):
    execute(module_lab, image, "test ! /init -ef /proc/1/exe && cmp /init /proc/1/exe")


def test_the_root_of_a_partitioned_qcow2_with_a_backing_file_is_found(lab):
    base = make_image(lab.folder / "base.raw", {"vmlinuz": ""}, {"bin/sh": "", "etc/name": "root"})
    top = lab.folder / "top.qcow2"
    tool("qemu-img", "create", "-q", "-f", "qcow2", "-F", "raw", "-b", base.name, top)
    before = fingerprint(base), fingerprint(top)
    result = execute(lab, top, "cat /etc/name; grep ' / ext4' /proc/mounts")
    assert result.stdout.startswith("root/dev/vda2 ")
    assert (fingerprint(base), fingerprint(top)) == before


def test_of_two_possible_roots_the_scenario_names_one(lab):
    path = make_image(lab.folder / "two.raw", {"first": ""}, {"second": ""})
    assert "ext4 on partition 1, ext4 on partition 2" in execute(lab, path, ":", status=125).stderr
    report, _ = run(lab, {"a": {"run": "ls /second"}}, disk={"image": path.name, "partition": 2})
    assert outcomes(lab, report, "a") == {"ok": 1}


def test_a_btrfs_root_gets_its_module(lab):
    lab.write("tree/etc/name", "btrfs")
    path = lab.write("btrfs.raw", "")
    os.truncate(path, 256 * MIB)
    tool("mkfs.btrfs", "-q", "--rootdir", lab.folder / "tree", path)
    assert execute(lab, path, "cat /etc/name").stdout == "btrfs"


def test_an_image_of_another_architecture_is_refused(lab):
    source, shell = lab.write("sh.c", CRASHER), lab.write("tree/bin/sh", "")
    tool("aarch64-linux-gnu-gcc", "-o", shell, source)
    tool("mke2fs", "-qF", "-t", "ext4", "-d", lab.folder / "tree", lab.folder / "arm.raw", "16M")
    result = execute(lab, "arm.raw", "true", "--arch", "x86_64", status=125)
    assert "not a program for x86_64" in result.stderr
