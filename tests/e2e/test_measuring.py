"""Clocks, counters, sweeps and call graphs, through real guests."""

import pytest

SCENARIO = r"""
kernels:
  source: linux-6.12
  patched: [{name: same}, {name: slow, cmdline: slow}]
cases:
  - name: forks
    run: |
      grep -q slow /proc/cmdline && count=$((count * 2))
      for i in $(seq $count); do /bin/busybox true; done
      echo "made $count children"
      echo "reopening it loses nothing" > /dev/stdout
    params: {count: 20}
    measure:
      clock: instructions
      warmup: 1
      metrics: [elapsed, children]
      counters: [function.kernel_clone]
      patterns: [{name: children, regex: 'made (\d+)', unit: forks}]
      callgraph: true
"""


@pytest.fixture(scope="module")
def report(module_lab):
    return module_lab.json("run", module_lab.write("s.yaml", SCENARIO), status=1)


def metrics(lab, report, result):
    return {metric["name"]: metric for metric in lab.cases(report, result)["forks"]["metrics"]}


def test_the_same_work_is_unchanged(lab, report):
    assert lab.cases(report, 0)["forks"]["verdict"] == "pass"
    assert metrics(lab, report, 0)["elapsed"]["verdict"] == "unchanged"


def test_twice_the_work_is_a_regression_in_time_counter_and_pattern(lab, report):
    slow = metrics(lab, report, 1)
    assert slow["elapsed"]["verdict"] == "regression"
    assert 0.6 < slow["elapsed"]["interval"][0] <= slow["elapsed"]["interval"][1] < 1.1
    assert (slow["children"]["baseline"], slow["children"]["patched"]) == (20, 40)
    clones = slow["function.kernel_clone"]
    assert (clones["patched"] - clones["baseline"], clones["verdict"]) == (20, "regression")


def test_the_call_graph_says_where_the_cost_went(lab, report):
    moved = lab.cases(report, 1)["forks"]["callgraph"]["functions"]
    assert {"do_syscall_64", "handle_mm_fault"} & {function["name"] for function in moved}


def test_a_pair_shares_its_seed_and_no_other_pair_does(lab, report):
    case = lab.cases(report, 1)["forks"]
    baseline, patched = ([trial["seed"] for trial in case[side]["trials"]]
                         for side in ("baseline", "patched"))
    assert set(patched) <= set(baseline) and len(set(patched)) == len(patched) >= 3
