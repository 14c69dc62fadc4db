# SPDX-License-Identifier: GPL-2.0-or-later
"""
A user who is not root runs the demo and a check from the Debian package, and from `meson install`,
with no checkout in sight. Mount namespaces stand in for the installation; the host keeps nothing.
"""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from linux import NOTICE, NULL_READ, UMASK

NOBODY = 65534
DEMO = ["run", "--json", "vfio-revoke-fork", "--arch", "x86_64"]
# Under root, an account that owns nothing. Any other user is that user again.
if os.getuid() == 0:
    ENTER = ["unshare", "--mount"]
    DROP = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
else:
    ENTER = ["unshare", "--mount", "--map-root-user"]
    DROP = ["unshare", f"--map-user={os.getuid()}", f"--map-group={os.getgid()}"]
MOUNTS = """
mount --bind -o ro "$1" "$2"
[ -z "$3" ] || mount -t overlay overlay -o "ro,lowerdir=$3/usr:/usr" /usr
mount -t tmpfs checkout "$4"
shift 4
exec "$@"
"""


def output(*argv, status=0, **options):
    done = subprocess.run([str(word) for word in argv], stdin=subprocess.DEVNULL,
                          capture_output=True, text=True, **options)
    assert done.returncode == status, f"{argv}\n{done.stdout[-4000:]}\n{done.stderr[-4000:]}"
    return done.stdout


@pytest.fixture(scope="module")
def scratch():
    """Unlike pytest's own folders, anybody can enter it."""
    with tempfile.TemporaryDirectory(prefix="labctl-install-") as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


def clone(lab, folder):
    """What is committed, and nothing else."""
    output("git", "clone", "-q", lab.root.as_uri(), folder)
    return {"cwd": folder, "env": {**os.environ, "CCACHE_BASEDIR": str(folder),
                                   "CCACHE_NOHASHDIR": "1", "CC": "ccache cc"}}


class User:
    """Has a clone of Linux, the demo's kernels and a ccache. All else it fetches or builds."""

    def __init__(self, lab, home, linux):
        run = Path(lab.json(*DEMO[:1], *DEMO[2:])["dir"])
        builds = [json.loads(path.read_text()) for path in run.glob("*/kernels/*/build.json")]
        kernels = [Path(build["vmlinux"]).parent for build in builds]
        theirs, cache = kernels[0].parents[1], home / ".cache/labctl"
        self.home, self.checkout = home, lab.root
        (self.source,) = {
            path.parent for path in theirs.glob("sources/*/tree/Makefile")
            if "VERSION = {}\nPATCHLEVEL = {}\nSUBLEVEL = {}\n".format(
                *builds[0]["release"].split(".")) in path.read_text()}
        entries = [path for entry in (*kernels, self.source.parent)
                   for path in entry.parent.glob(f"{entry.name}*")]
        cache.mkdir(parents=True)
        # The source's 80,000 files are mounted, not copied.
        output("rsync", "-aR", "--exclude=/sources/*/tree/*", "names", "overlays", "configs",
               "ccache", *(path.relative_to(theirs) for path in entries), cache, cwd=theirs)
        self.mount_point = cache / self.source.relative_to(theirs)
        linux.git("clone", "-q", "--no-checkout", "--no-hardlinks", ".", home / "linux")
        tree = type(linux)(home / "linux")
        for branch, code in ("harmless", NOTICE), ("oops", NULL_READ):
            tree.commit(f"kernel: be {branch}\n", {"kernel/sys.c": (UMASK, code + UMASK)}, "main",
                        branch)
        (home / "empty").mkdir()
        if os.getuid() == 0:
            output("chown", "-R", f"{NOBODY}:{NOBODY}", home)

    def __call__(self, *argv, package="", path="/usr/bin", status=0):
        env = [f"HOME={self.home}", f"PATH={path}:/usr/bin:/bin", "LANG=C.UTF-8"]
        env += [f"{name}={value}" for name, value in os.environ.items()
                if name.lower().endswith("_proxy") or name.startswith("LABCTL_DEBIAN")]
        return output(*ENTER, "sh", "-ec", MOUNTS, "sh", self.source, self.mount_point, package,
                      self.checkout, *DROP, "env", "-i", *env, *argv,
                      cwd=self.home / "empty", timeout=3000, status=status)


@pytest.fixture(scope="module")
def user(module_lab, scratch, linux_git):
    return User(module_lab, scratch / "home", linux_git)


def use_as_a_newcomer(user, prefix, **where):
    assert user("id", "-u", **where).strip() != "0"
    assert user("ls", "-A", user.checkout, **where) == ""
    report = json.loads(user("labctl", *DEMO, **where))
    verdicts = {case["name"]: case["verdict"] for case in report["results"][0]["cases"]}
    assert verdicts == {"revoke-before-fork": "pass", "revoke-during-fork": "fixed"}
    assert Path(report["dir"]).is_relative_to(user.home)
    assert user("ls", "-A", **where) == ""

    check = ["labctl", "check", "--tree", user.home / "linux"]
    assert "kselftest:" in user(*check, "main..oops", "--dry-run", **where)
    quick = ["--scenario", "syscalls", "--format", "mail"]
    assert "I found no regression" in user(*check, "main..harmless", *quick, **where)
    assert "__x64_sys_umask" in user(*check, "main..oops", *quick, status=1, **where)

    shipped = sorted(path.parent.name for path in user.checkout.glob("scenarios/*/scenario.yaml"))
    found = json.loads(user("labctl", "validate", "--json", *shipped, **where))["scenarios"]
    assert [entry["path"] for entry in found] == [
        f"{prefix}/share/labctl/scenarios/{name}/scenario.yaml" for name in shipped]
    for arch, machine in ("arm64", "aarch64"), ("ppc64le", "ppc64le"):
        uname = user("labctl", "exec", "-k", "debian", "-a", arch, "--", "uname", "-m", **where)
        assert uname == f"{machine}\n"
    assert user("labd", "--version", **where).startswith("labd ")
    for page in "labctl", "labd", "labctl-scenario", "lab.conf":
        assert user("man", "-w", page, **where).startswith(f"{prefix}/share/man/")


@pytest.fixture(scope="module")
def packages(module_lab, scratch):
    """labctl and labctl-disk, built from a clone that is then removed."""
    source = scratch / "debian/labctl"
    output("dpkg-buildpackage", "--build=binary", "--no-sign", **clone(module_lab, source))
    shutil.rmtree(source)
    return [next(source.parent.glob(f"{name}_*.deb")) for name in ("labctl", "labctl-disk")]


def test_the_packages_satisfy_lintian_and_apt(module_lab, packages):
    output("lintian", "--fail-on", "error,warning", *packages)
    assert "Inst labctl-disk " in output("apt-get", "install", "--simulate", *packages)
    version = output("dpkg-deb", "--field", packages[0], "Version")
    assert module_lab("--version").stdout == f"labctl {version}"
    assert "libguestfs" not in output("dpkg-deb", "--field", packages[0], "Depends")


def test_the_package_has_labds_units_and_neither_enables_nor_starts_them(packages):
    files = output("dpkg-deb", "--contents", packages[0])
    assert "./lib/systemd/system/labd.service" in files
    assert "./usr/lib/systemd/user/labd.service" in files
    postinst = output("dpkg-deb", "--info", packages[0], "postinst")
    # debhelper's script restores only the links of a unit that the operator has enabled.
    assert postinst.count(" enable 'labd.service'") == postinst.count("debian-installed 'labd")
    assert "_dh_action=start" not in postinst and "invoke start" not in postinst


def test_the_demo_and_a_check_run_from_the_package(user, scratch, packages):
    output("dpkg-deb", "--extract", packages[0], scratch / "unpacked")
    use_as_a_newcomer(user, "/usr", package=scratch / "unpacked")


def test_they_run_from_a_clone_that_was_installed_and_removed(module_lab, user, scratch):
    source, prefix = scratch / "clone", scratch / "opt"
    inside = clone(module_lab, source)
    output("meson", "setup", "build", f"--prefix={prefix}", "-Doptimization=0", "-Dtests=false",
           "-Dwerror=true", **inside)
    output("meson", "install", "-C", "build", **inside)
    shutil.rmtree(source)
    use_as_a_newcomer(user, prefix, path=prefix / "bin")
