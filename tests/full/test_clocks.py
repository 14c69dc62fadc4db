"""The two clocks on a busy host. bench/verdicts repeats these runs for their rates."""

import os
import subprocess

import pytest


@pytest.fixture
def compare(lab):
    """Gives the judged metric of a scenario in bench/syscall."""
    def run(name, *options, status=0):
        scenario = lab.root / f"bench/syscall/{name}.yaml"
        lab("run", scenario, *options, "--trials", 1, "--budget", 1, status=None)
        burners = [subprocess.Popen(["sh", "-c", "while :; do :; done"])
                   for _ in os.sched_getaffinity(0)]
        try:
            report = lab.json("run", scenario, *options, status=status)
        finally:
            for burner in burners:
                burner.kill()
                burner.wait()
        return {metric["name"]: metric for metric in lab.cases(report)["getppid"]["metrics"]}
    return run


@pytest.mark.parametrize("arch, kernel", [
    ("x86_64", "linux-6.12"), ("arm64", "linux-6.12"), ("ppc64le", "linux-7.3")])
def test_the_instruction_clock_repeats_across_boots(compare, arch, kernel):
    metrics = compare("instructions", "--aa", "--arch", arch, "--baseline", kernel,
                      "--param", "calls=1000000")
    for name in ("call", "elapsed"):
        samples = metrics[name]["baseline_samples"] + metrics[name]["patched_samples"]
        assert len(samples) >= 6 and max(samples) / min(samples) < 1.001, samples


def test_two_percent_more_instructions_are_a_regression(compare):
    call = compare("slower", status=1)["call"]
    assert call["verdict"] == "regression" and 0.015 < call["change"] < 0.025


def test_a_fifth_of_a_percent_is_found_and_named(compare):
    kernel = compare("slightly-slower", status=1)["insn.kernel"]
    # The larger kernel also fills its slabs at other moments, which is worth up to 0.02%.
    assert 0.0017 < kernel["change"] < 0.0023
    first = kernel["breakdown"]["functions"][0]
    assert "umask" in first["name"] and first["patched"] - first["baseline"] == 42000


def test_a_patch_to_unrelated_code_is_unchanged(compare):
    assert compare("unrelated")["call"]["verdict"] == "unchanged"


def test_the_wall_clock_gives_an_interval_from_separate_boots(compare):
    call = compare("wall", "--aa", "--budget", 6, status=None)["call"]
    assert call["clock"] == "wall" and call["interval"][0] < call["interval"][1]
    assert len(set(call["baseline_samples"])) >= 3
