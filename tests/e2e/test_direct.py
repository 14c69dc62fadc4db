"""`labctl run` on a reproducer as it was mailed, or on a collection's tests, with no YAML."""

import gzip
import json
import re

import pytest

KERNEL = ("-k", "linux-6.12", "--profile", "timing", "--trials", "1")
UMASK = """\
SPDX-License-Identifier: GPL-2.0
--- a/kernel/sys.c
+++ b/kernel/sys.c
@@ -1927,5 +1927,7 @@
 SYSCALL_DEFINE1(umask, int, mask)
 {
+\tif (mask == 0753)
+\t\tasm volatile("int3");
 \tmask = xchg(&current->fs->umask, mask & S_IRWXUGO);
 \treturn mask;
 }
"""
PROGRAM = """\
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
int main(int argc, char **argv)
{
\tumask(argc > 1 ? strtol(argv[1], NULL, 8) : 0);
\tprintf("ran with %d\\n", argc - 1);
}
"""


def run(lab, *args, status=0):
    """Each case, with what its first patched trial printed."""
    report = lab.json("run", *KERNEL, *args, status=status)
    cases = lab.cases(report)
    for case in cases.values():
        trial = lab.folder / report["dir"] / case["patched"]["trials"][0]["id"]
        case["stdout"] = (trial / "stdout.log").read_text()
    return cases


def test_a_c_file_with_a_patch_and_arguments(lab):
    lab.write("test.c", PROGRAM)
    cases = run(lab, "test.c", "--patch", lab.write("bug.patch", UMASK), "--", "0753", status=1)
    assert (cases["test"]["verdict"], cases["test"]["patched"]["outcomes"]) == (
        "regression", {"oops": 5})


@pytest.mark.parametrize("rules", [
    "CC = gcc\nrepro: repro.c\n\t$(CC) -o $@ $<\n",
    "CXX = gcc\nrepro: repro.c\n\t$(CXX) -o $@ $<\n",
    "all:\n\tgcc -o repro repro.c\n",
])
def test_a_makefile_builds_for_the_guest_whatever_it_calls_the_compiler(lab, rules):
    lab.write("mail/repro.c", PROGRAM)
    cases = run(lab, lab.write("mail/Makefile", rules), "--", "0", "1")
    assert cases["Makefile"]["stdout"] == "ran with 2\n"


def test_a_bash_script_from_windows_drives_the_program_beside_it(lab):
    lab.write("repro.c", PROGRAM)
    script = '#!/bin/bash\nwords=(a "$@")\necho ${#words[@]} | sudo tee /tmp/n\n./repro 0\n'
    (lab.folder / "run.sh").write_bytes(b"\xef\xbb\xbf" + script.replace("\n", "\r\n").encode())
    cases = run(lab, "run.sh", "repro.c", "--", "b c", "-d")
    assert {name: case["stdout"] for name, case in cases.items()} == {"run.sh": "3\nran with 1\n"}


@pytest.mark.parametrize("script", [
    "reproo\necho done\n", "#!/bin/bash\na=(1)\nreproo\necho done\n",
    "#!/bin/bash\nif true; then\n",
    "#!/bin/sh\n# to do\n",
])
def test_a_script_that_ran_nothing_does_not_pass(lab, script):
    cases = run(lab, lab.write("run.sh", script), "--budget", "1", status=3)
    assert cases["run.sh"]["verdict"] == "inconclusive"


@pytest.mark.parametrize("script", [
    '#!/bin/sh\n[ -n "$AGAIN" ] || AGAIN=1 exec "$0"\n. ./lib.sh; main\n',
    '#!/bin/bash\n. ./lib.sh\nif [[ ${BASH_SOURCE[0]} == "$0" ]]; then main; fi\n',
])
def test_a_script_knows_its_name_and_finds_its_helper(lab, script):
    lab.write("lib.sh", "main() { echo ran; }\r\n")
    cases = run(lab, lab.write("run.sh", script), "lib.sh")
    assert {name: case["stdout"] for name, case in cases.items()} == {"run.sh": "ran\n"}


def test_the_options_of_a_shebang_hold(lab):
    cases = run(lab, lab.write("run", "#!/bin/sh -e\nfalse\necho on\n"), status=3)
    assert (cases["run"]["verdict"], cases["run"]["stdout"]) == ("failing", "")


@pytest.mark.parametrize("name, text", [
    ("repro.c", "int main(void)\n{\n\u00a0\u00a0return 0;\n}\n"),
    ("repro.sh", "#!/bin/sh\n\necho\u00a0a\n"),
])
def test_a_non_breaking_space_is_named(lab, name, text):
    done = lab("run", lab.write(name, text), *KERNEL, status=2)
    assert f"{name}:3 has a non-breaking space" in done.stderr


@pytest.mark.parametrize("name", ["repro.c", "repro.sh", "Makefile"])
def test_an_empty_file_is_named(lab, name):
    assert f"{name} is empty" in lab("run", lab.write(name, "\n"), *KERNEL, status=2).stderr


def test_a_counter_that_moved_is_in_the_answer(lab):
    script = "grep -q side=old /proc/cmdline || for i in $(seq 30); do /bin/true; done\n"
    scenario = {"kernels": {"source": "linux-6.12", "baseline": {"cmdline": "side=old"}},
                "cases": [{"name": "a", "run": script + "echo METRIC op 5 ns", "measure": {}}]}
    path = lab.write("s.yaml", json.dumps(scenario))
    assert " in a went from " in lab.json("run", path)["reason"]
    lab.write("repro.c", PROGRAM)
    assert run(lab, "repro.c", "--measure")["repro"]["metrics"][0]["verdict"] == "unchanged"


@pytest.mark.parametrize("args, words", [
    (["repro.c"], "name the kernel"),
    (["smoke", "-k", "debian"], "a scenario takes --baseline"),
    (["repro.c", "0753", "-k", "debian"], "after --"),
    (["absent.c", "-k", "debian"], "absent.c"),
    (["kselftest:", "-k", "debian"], "write kselftest:COLLECTION"),
    (["kselftest:mm", "-k", "debian"], "is prebuilt"),
    (["kselftest:futexx", *KERNEL], 'did you mean "futex"'),
    (["stress-ng:evnetfd", "-k", "debian"], 'did you mean "eventfd"'),
])
def test_mistakes_are_explained(lab, args, words):
    lab.write("repro.c", PROGRAM)
    assert words in lab("run", *args, status=2).stderr


def test_validate_says_that_a_reproducer_is_no_scenario(lab):
    assert "takes it as it is" in lab("validate", lab.write("r.sh", "true\n"), status=2).stderr


@pytest.mark.parametrize("name, text, words", [
    ("r.c", '#include <labctl.h>\nint main(void) { perror("x"); lab_fail("read %d", 0); }\n',
     "| FAIL read 0"),
    ("r.sh", "echo 100% packet loss; false\n", "| 100% packet loss"),
])
def test_a_reproducers_own_words_say_why_it_failed(lab, name, text, words):
    assert words in lab("run", lab.write(name, text), *KERNEL, status=3).stdout
    assert words in lab("report", "last", "--format", "mail", status=None).stdout


def test_a_profile_that_lacks_a_feature_is_named_as_the_likely_cause(lab):
    script = lab.write("r.sh", "ip link show\n")
    assert "`general`" in lab("run", script, *KERNEL, status=3).stdout


@pytest.fixture
def ltp(lab):
    """Stand-ins, which talk as LTP's tests do."""
    tests = {
        "good01": "echo 'good01.c:9: TPASS: fine' >&2; good01_child $LTPROOT",
        "good01_child": 'cat "$1/testcases/data/good01/sample"',
        "known01": "echo 'known01.c:9: TFAIL: wrong' >&2; exit 1",
        "skip01": "echo 'skip01.c:9: TCONF: absent' >&2; exit 32",
        "unlisted": "exit 1",
    }
    for name, text in tests.items():
        lab.write(f"ltp/testcases/bin/{name}", f"#!/bin/sh\n{text}\n").chmod(0o755)
    lab.write("ltp/testcases/data/good01/sample", "data\n")
    lab.write("ltp/runtest/calls",
              "#DESCRIPTION\n\ngood good01 -i 1\r\nknown known01\nskip skip01\n")
    lab.write("ltp/metadata/ltp.json", '{"tests": {}}')
    return "ltp:ltp:calls"


def test_each_of_ltps_tests_is_a_case_and_a_known_failure_is_only_listed(lab, ltp):
    cases = run(lab, ltp)
    assert {name: case["verdict"] for name, case in cases.items()} == {
        "ltp:calls/good": "pass", "ltp:calls/known": "failing", "ltp:calls/skip": "skipped"}
    assert cases["ltp:calls/good"]["stdout"] == "data\n"


def test_tests_of_which_none_passes_are_no_pass(lab, ltp):
    assert set(run(lab, ltp + "/*k*", status=3)) == {"ltp:calls/known", "ltp:calls/skip"}


def test_case_picks_tests_of_a_collection(lab, ltp):
    assert set(run(lab, ltp, "--case", "ltp:*/g*", "--case", "ltp:calls/skip")) == {
        "ltp:calls/good", "ltp:calls/skip"}
    refusal = lab("run", *KERNEL, ltp, "--case", "ltp:*/g*", "--case", "ltp:calls/knwon", status=2)
    assert 'did you mean "ltp:calls/known"' in refusal.stderr


def test_an_ltp_test_that_wants_a_device_gets_a_scratch_disk(lab, ltp):
    lab.write("ltp/testcases/bin/good01", '#!/bin/sh\n[ -b "$LTP_DEV" ] && echo "$LTP_DEV"\n')
    lab.write("ltp/metadata/ltp.json", '{"tests": {"good01": {"needs_device": "1"}}}')
    report = lab.json("run", ltp + "/good", "-k", "debian", "--trials", "1")
    assert lab.cases(report)["ltp:calls/good"]["verdict"] == "pass"


def test_each_stressor_is_a_case_and_one_that_the_kernel_lacks_is_skipped(lab):
    report = lab.json("run", "stress-ng:eventf*", "stress-ng:apparmor", "stress-ng:hdd:ext4",
                      "stress-ng:mlockmany", "-k", "debian", "--trials", "1")
    assert {name: case["verdict"] for name, case in lab.cases(report).items()} == {
        "stress-ng:eventfd": "pass", "stress-ng:apparmor": "skipped", "stress-ng:hdd:ext4": "pass",
        "stress-ng:mlockmany": "pass"}


def test_an_index_is_made_in_parts_and_stressors_do_not_count_as_tests(lab):
    lab.write("index.gz", "").write_bytes(gzip.compress(
        b"labctl test index 1\nT 1.0 kselftest:toys:kite\nF fs/eventfd.c\neventfd_read 1 0\n"))
    report = lab.json("run", "stress-ng:eventfd", *KERNEL, "--coverage")
    lab("tests", "--make-index", "index.gz", report["dir"])
    text = gzip.decompress((lab.folder / "index.gz").read_bytes()).decode()
    assert re.findall(r"^T \S+ (.*)", text, re.M) == ["kselftest:toys:kite", "stress-ng:eventfd"]
    assert "\neventfd_read 1 0 1\n" in text and "\neventfd_write 0 1\n" in text
