"""Clocks, counters, sweeps and call graphs, through real guests."""

from pathlib import Path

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
      counters: [function.kernel_clone,
                 insn.kernel, insn.user, tlbi.local, insn.atomic, insn.barrier]
      patterns: [{name: children, regex: 'made (\d+)', unit: forks}]
      callgraph: true
"""
SPANS = f"""
kernels: {{source: linux-6.12, patched: {{cmdline: slow}}}}
programs: [{Path(__file__).parents[1]}/programs/spans.c]
cases:
  - name: spans
    run: if grep -q slow /proc/cmdline; then spans 30; else spans 20; fi
    measure: {{}}
"""
SWEEP = """
kernels: {source: linux-6.12, patched: {cmdline: slow}}
machine: {cpus: "${cpus}"}
cases:
  - name: forks
    params: {cpus: [2, 3, 4]}
    run: |
      grep -q slow /proc/cmdline && each=4 || each=2
      for i in $(seq $((each * $(nproc)))); do /bin/busybox true; done
    measure: {metrics: [function.begin_new_exec], extrapolate: 64}
    budget: 1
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


def test_the_emulator_counts_what_the_clock_does(lab, report):
    same, slow = (metrics(lab, report, result) for result in (0, 1))
    counted = same["insn.kernel"]["baseline"] + same["insn.user"]["baseline"]
    assert counted == pytest.approx(same["elapsed"]["baseline"], rel=0.001)
    for name in "insn.kernel", "insn.user", "tlbi.local", "insn.atomic", "insn.barrier":
        assert slow[name]["verdict"] == "regression", name


def test_a_regression_comes_with_functions_that_add_up_to_it(lab, report):
    slow = metrics(lab, report, 1)
    for name in "insn.kernel", "insn.atomic":
        breakdown = slow[name]["breakdown"]
        listed = sum(each["patched"] - each["baseline"] for each in breakdown["functions"])
        change = slow[name]["patched"] - slow[name]["baseline"]
        assert breakdown["counter"] == name
        assert breakdown["patched"] - breakdown["baseline"] == pytest.approx(change, rel=0.03)
        assert 0.6 * change < listed < 1.03 * change
    assert slow["elapsed"]["breakdown"] == slow["insn.kernel"]["breakdown"]
    assert metrics(lab, report, 0)["elapsed"]["breakdown"] is None
    for form in "text", "mail", "html":
        text = lab("report", report["dir"], "--format", form, status=None).stdout
        assert slow["elapsed"]["breakdown"]["functions"][0]["name"] in text, form


def test_a_span_is_explained_by_its_own_functions(lab):
    case = lab.cases(lab.json("run", lab.write("s.yaml", SPANS), status=1))["spans"]
    name, parent = (metric for metric in case["metrics"] if metric["judged"])
    assert (parent["verdict"], parent["breakdown"]) == ("unchanged", None)
    breakdown = name["breakdown"]
    moved = " ".join(function["name"] for function in breakdown["functions"])
    assert breakdown["span"] and "uname" in moved and "umask" not in moved
    change = name["patched"] - name["baseline"]
    assert 0.9 * change < breakdown["patched"] - breakdown["baseline"] < change


def test_a_sweep_over_cpus_is_extrapolated_and_judges_no_time(lab):
    report = lab.json("run", lab.write("s.yaml", SWEEP), status=3)
    (growth,) = report["results"][0]["growth"]
    assert (growth["cpus"], growth["extrapolated_to"]) == ([2, 3, 4], 64)
    for side, each in ("baseline", 2), ("patched", 4):
        assert growth[side]["law"] == "linear"
        assert growth[side]["extrapolated"] == growth[side]["measured"][0] + each * (64 - 2)
    text = " ".join(lab("report", report["dir"], status=None).stdout.split())
    assert "extrapolates to about" in text and "never judged" in text
    times = [metric for case in report["results"][0]["cases"] for metric in case["metrics"]
             if not metric["counter"]]
    assert times and all(metric["turns"] and not metric["judged"] for metric in times)


def test_an_emulators_counter_is_refused_on_the_wall_clock(lab):
    path = lab.write("s.yaml", SWEEP.replace("metrics: [function.begin_new_exec]",
                                             "clock: wall, counters: [insn.atomic]"))
    assert "s.yaml:10:" in (problem := lab("validate", path, status=2).stderr)
    assert "insn.atomic is counted only on the instruction clock" in problem
