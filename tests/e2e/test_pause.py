"""Pause points, driven from a shell. The demo's tests drive one from C."""

import json

import pytest

POINT = {"name": "copy", "file": "mm/huge_memory.c", "function": "copy_huge_pmd",
         "after": r"pmd_special\(", "before": r"pmd_lock\("}
UMASK = {"name": "umask", "file": "kernel/sys.c", "function": "umask", "before": "xchg"}
CALL = "sh -c 'umask 0; echo after' & lab-pause wait umask; echo held"
CASES = {
    "released": f"lab-pause arm umask; {CALL}; lab-pause release umask; wait",
    "unused": "true",
    "thread": "threads",
    "not-reached": "lab-pause arm umask",
    "timed-out": "lab-pause arm umask 0 10; umask 0",
    "left": f"lab-pause arm umask; {CALL}",
    "misspelt": "lab-pause arm umsak",
}
THREADS = """\
#include <labctl.h>
#include <pthread.h>
#include <sys/stat.h>
static void *victim(void *unused)
{
\tlab_pause_arm("umask", syscall(SYS_gettid), 10000);
\tumask(0);
\treturn NULL;
}
int main(void)
{
\tpthread_t thread;

\tpthread_create(&thread, NULL, victim, NULL);
\tlab_pause_wait("umask");
\tlab_pause_release("umask");
\treturn pthread_join(thread, NULL);
}
"""


def scenario(lab, point, cases):
    lab.write("threads.c", THREADS)
    return lab.write("s.yaml", json.dumps({
        "version": 2, "kernels": {"source": "linux-6.12", "pause": [point]}, "trials": 1,
        "programs": ["threads.c"], "budget": 1,
        "cases": [{"name": name, "run": run} for name, run in cases.items()]}))


@pytest.fixture(scope="module")
def report(module_lab):
    return module_lab.json("run", scenario(module_lab, UMASK, CASES), status=3)


def test_a_task_is_held_until_it_is_released(lab, report):
    cases = lab.cases(report)
    trial = lab.folder / report["dir"] / cases["released"]["patched"]["trials"][0]["id"]
    assert (cases["released"]["verdict"], cases["unused"]["verdict"]) == ("pass", "pass")
    assert (trial / "stdout.log").read_text() == "held\nafter\n"
    assert report["results"][0]["instrumentation"] == ["a pause point in umask"]


def test_a_thread_can_be_named(lab, report):
    assert lab.cases(report)["thread"]["verdict"] == "pass"


@pytest.mark.parametrize("name, words", [
    ("not-reached", "was not reached"), ("timed-out", "timed out"),
    ("left", "was never released"), ("misspelt", "no pause point"),
])
def test_a_hold_that_went_wrong_is_inconclusive_by_itself(lab, report, name, words):
    case = lab.cases(report)[name]
    assert case["verdict"] == "inconclusive" and words in case["reason"]


@pytest.mark.parametrize("change, words", [
    ({"after": None}, ["matches several", "mm/huge_memory.c:", "pmd_lock(dst_mm"]),
    ({"before": "nothing"}, ["matches no statement", "pmdp_get_lockless"]),
    ({"before": "set_pmd_at"}, ["is atomic", "pmd_lock(dst_mm"]),
    ({"function": "copy_huge_pnd"}, ["did you mean copy_huge_pmd"]),
    ({"file": "mm/absent.c"}, ["no file mm/absent.c"]),
])
def test_a_bad_place_is_refused_with_its_candidates(lab, change, words):
    done = lab("run", scenario(lab, {**POINT, **change}, {"a": "true"}), status=2)
    assert all(word in done.stderr for word in words), done.stderr
