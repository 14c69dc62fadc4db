# SPDX-License-Identifier: GPL-2.0-or-later
"""QEMU 10 from bookworm-backports, unpacked beside the host's own and put first on PATH."""

import json
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

XDG_CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
# The demo's qxl device has moved to the last of these.
PACKAGES = ["qemu-system-x86", "qemu-system-arm", "qemu-system-ppc", "qemu-system-data",
            "qemu-system-common", "seabios", "qemu-system-modules-spice"]
KERNELS = [("x86_64", "linux-6.12"), ("arm64", "linux-6.12"), ("ppc64le", "linux-7.3")]
WRAPPER = """#!/bin/sh
root={root}
for libraries in "$root"/usr/lib/*-linux-gnu; do :; done
export LD_LIBRARY_PATH="$libraries" QEMU_MODULE_DIR="$libraries/qemu"
exec "$root/usr/bin/{name}" -L "$root/usr/share/qemu" -L "$root/usr/share/seabios" "$@"
"""


def output(*argv):
    return subprocess.run(argv, check=True, stdout=subprocess.PIPE, text=True).stdout


def download(state):
    """The packages and what they need beyond the host's, without touching the host's apt state."""
    mirror = os.environ.get("LABCTL_DEBIAN_MIRROR") or output(
        "apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)",
        "Release: bookworm").split()[0]
    for folder in "lists/partial", "cache/archives/partial":
        (state / folder).mkdir(parents=True)
    (state / "sources.list").write_text("".join(
        f"deb [signed-by={KEYRING}] {mirror} {suite} main\n"
        for suite in ("bookworm", "bookworm-backports")))
    apt = ["apt-get", "-qq", f"-oDir::State::lists={state}/lists", f"-oDir::Cache={state}/cache",
           f"-oDir::Etc::sourcelist={state}/sources.list", "-oDir::Etc::sourceparts=/dev/null",
           "-oDebug::NoLocking=1", "-oAPT::Sandbox::User=root"]
    output(*apt, "update")
    output(*apt, "install", "--download-only", "--reinstall", "--no-install-recommends",
           "-t", "bookworm-backports", *PACKAGES)
    return sorted(state.glob("cache/archives/*.deb"))


@pytest.fixture(scope="module")
def qemu10(tmp_path_factory):
    """A folder for PATH. It is kept between runs."""
    home = XDG_CACHE / "labctl-tests" / "qemu-backports"
    if not (home / "bin").exists():
        shutil.rmtree(home, ignore_errors=True)
        (home / "new").mkdir(parents=True)
        for package in download(tmp_path_factory.mktemp("apt")):
            output("dpkg-deb", "-x", package, home / "root")
        for name in "qemu-system-x86_64", "qemu-system-aarch64", "qemu-system-ppc64":
            wrapper = home / "new" / name
            wrapper.write_text(WRAPPER.format(root=shlex.quote(str(home / "root")), name=name))
            wrapper.chmod(0o755)
        (home / "new").rename(home / "bin")
    return home / "bin"


@pytest.fixture
def lab(lab, qemu10):
    lab.env["PATH"] = f"{qemu10}:{lab.env['PATH']}"
    return lab


def run(lab, scenario, *options):
    """The cases of a run that passed, and did so on QEMU 10."""
    report = lab.json("run", scenario, *options)
    assert "QEMU 10." in json.dumps(report["results"])
    return lab.cases(report)


@pytest.mark.parametrize("arch, kernel", KERNELS + [(arch, "debian") for arch, _ in KERNELS])
def test_a_command_runs_after_a_clean_boot(lab, arch, kernel):
    done = lab.json("exec", "-k", kernel, "-a", arch, "--cpus", 2, "--cold", "--", "nproc")
    assert (done["stdout"], done["findings"]) == ("2\n", [])


@pytest.mark.parametrize("arch", ["x86_64", "arm64"])
def test_each_qemu_restores_a_state_of_its_own(lab, arch):
    # The sleep needs timers that survived, and the parameter makes a machine not seen before.
    command = ["exec", "-k", "linux-6.12", "-a", arch, "--cmdline", f"new={os.urandom(8).hex()}",
               "--timeout", "60s", "--", "sleep 0.1; cat /proc/sys/kernel/random/uuid"]
    host = {"PATH": os.environ["PATH"]}
    runs = [lab.json(*command, env=env) for env in (host, {}, {}, {}, host)]
    assert [done["trial"]["restored"] for done in runs] == [False, False, True, True, True]
    assert len({done["stdout"] for done in runs}) == len(runs)


def test_the_demo_catches_its_race(lab):
    case = run(lab, "vfio-revoke-fork", "--arch", "x86_64")["revoke-during-fork"]
    assert case["verdict"] == "fixed"
    assert case["baseline"]["outcomes"] == {"ok": 5}
    assert case["patched"]["outcomes"] == {"sigbus": 5}


def test_the_ppc64_oops_is_found_and_fixed(lab):
    case = run(lab, "ppc-hash-vfio-fork", "--case", "read-after-fork")["read-after-fork"]
    assert case["verdict"] == "fixed"
    first = case["baseline"]["findings"][0]
    assert (first["kind"], first["function"]) == ("oops", "__hash_page_thp")


@pytest.mark.parametrize("arch, kernel", KERNELS)
def test_the_instruction_clock_repeats_across_boots(lab, arch, kernel):
    scenario = lab.root / "bench/syscall/instructions.yaml"
    case = run(lab, scenario, "--aa", "--arch", arch, "--baseline", kernel,
               "--param", "calls=1000000")["getppid"]
    (call,) = (metric for metric in case["metrics"] if metric["name"] == "call")
    samples = call["baseline_samples"] + call["patched_samples"]
    assert len(samples) >= 6 and max(samples) / min(samples) < 1.001, samples


@pytest.mark.parametrize("qemu", ["10", "the host's"])
@pytest.mark.parametrize("arch, kernel", KERNELS)
def test_the_counters_agree_with_the_clock(lab, arch, kernel, qemu):
    names = ["insn.kernel", "insn.user", "insn.atomic", "insn.barrier"]
    lab.write("s.yaml", f"kernels: {{source: {kernel}}}\ncases: [{{name: c, run: ls /proc,"
                        f" measure: {{counters: [{', '.join(names)}]}}}}]\n")
    report = lab.json("run", "s.yaml", "--aa", "-a", arch,
                      env={} if qemu == "10" else {"PATH": os.environ["PATH"]})
    counts = {metric["name"]: metric["baseline"] for metric in lab.cases(report)["c"]["metrics"]}
    assert all(counts[name] > 0 for name in names)
    counted = counts["insn.kernel"] + counts["insn.user"]
    assert counted == pytest.approx(counts["elapsed"], rel=0.002)


@pytest.mark.parametrize("qemu", ["10", "the host's"])
@pytest.mark.parametrize("arch, kernel", KERNELS)
def test_coverage_has_the_boot_and_the_case(lab, arch, kernel, qemu):
    lab.write("name.sh", "hostname lab\n")
    report = lab.json("run", "name.sh", "-k", kernel, "-a", arch, "--profile", "timing",
                      "--trials", 1, "--coverage",
                      env={} if qemu == "10" else {"PATH": os.environ["PATH"]})
    assert all("-plugin" in path.read_text() for path in Path(report["dir"]).rglob("trial.json"))
    lcov = lab("report", report["dir"], "--format", "lcov").stdout
    for line in "1,init_pipe_fs", "1,sys_sethostname", "0,sys_setdomainname":
        assert f"\nFNDA:{line}\n" in lcov
