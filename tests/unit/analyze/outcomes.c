/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The headline of a single trial. */
#include "fixture.h"
#include "observe.h"

typedef struct {
	const char *script;
	const char *outcome;
	const char *reason; /* a part of it */
	gboolean good;
} Row;

static void check(const LabCase *spec, int side, const Row *rows)
{
	for (; rows->script; rows++) {
		g_autoptr(LabObservation) seen = observe(spec, side, rows->script);

		g_test_message("%s -> %s", rows->script, seen->reason ?: "ok");
		g_assert_cmpstr(lab_outcome_names[seen->outcome], ==, rows->outcome);
		assert_says(seen->reason, rows->reason);
		g_assert_cmpint(seen->good, ==, rows->good);
	}
}

#define CHECK(spec, side, ...) check(spec, side, (const Row[]){ __VA_ARGS__, { 0 } })
#define GOOD(script, outcome)             \
	{                                 \
		script, outcome, "", TRUE \
	}
#define NOT(script, outcome, reason)           \
	{                                      \
		script, outcome, reason, FALSE \
	}

static void first_that_applies_wins(void)
{
	g_autoptr(LabCase) spec = new_case();

	CHECK(spec, 0, NOT("end error setup; finding oops setup A", "error", "ended by error"),
	      NOT("end reset boot; finding panic boot no init", "boot-failure", "no init"),
	      NOT("end deadline boot", "boot-failure", "deadline"),
	      NOT("end skipped boot", "skip", "skipped"),
	      NOT("end unknown boot", "inconclusive", "unknown"),
	      NOT("finding warning case W; finding oops case O; end deadline case", "warning", "W"),
	      NOT("finding warning boot W", "warning", "at boot"),
	      NOT("end deadline setup", "error", "set-up did not finish"),
	      NOT("end reset setup", "error", "set-up did not finish"),
	      NOT("end reset setup; finding oops setup O", "oops", "during set-up"),
	      NOT("end deadline case; signal 7 2 a; cpu spin_here", "timeout",
		  "CPU 0 in spin_here"),
	      NOT("exit 4; signal 7 2 a", "skip", "status 4"),
	      NOT("say INCONCLUSIVE no pause; signal 7 2 a", "inconclusive", "no pause"),
	      NOT("signal 11 1 child; exit 1", "sigsegv", "child got SIGSEGV (SEGV_MAPERR)"),
	      NOT("exit 3", "fail", "exit status 3"), NOT("again; exit 1", "fail", "status 1"),
	      NOT("killed 9", "fail", "signal 9"), NOT("exit 127", "fail", "not found"),
	      GOOD("say Oops", "ok"), GOOD("say INCONCLUSIVELY", "ok"));
}

static void expected_fault_excuses_nothing_else(void)
{
	g_autoptr(LabCase) spec = new_case();

	spec->expect->outcome = LAB_OUTCOME_OOM;
	CHECK(spec, 1, GOOD("finding oom case O; exit 137", "oom"),
	      NOT("finding oom case O; end deadline case", "oom", "and then"),
	      NOT("finding oom case O; signal 11 1 a", "oom", "died of a signal"),
	      NOT("finding oom case O; say INCONCLUSIVE no swap", "inconclusive", "no swap"));
	spec->expect->outcome = LAB_OUTCOME_TIMEOUT;
	CHECK(spec, 1, GOOD("end deadline case", "timeout"),
	      NOT("say INCONCLUSIVE no device; end deadline case", "inconclusive", "no device"));
}

static void boot_finding_of_the_baseline_hides_no_regression(void)
{
	g_autoptr(LabCase) spec = new_case();
	g_autoptr(Run) broken = run_case(spec, "finding warning boot W", "exit 1");
	g_autoptr(Run) as_before = run_case(spec, "finding warning boot W; exit 1", "exit 1");

	assert_verdict(broken->judgement->verdict, "regression");
	assert_verdict(as_before->judgement->verdict, "failing");
}

static void error_from_the_patched_guest_is_not_made_up_for(void)
{
	g_autoptr(LabCase) spec = new_case();
	g_autoptr(Run) run = run_new(spec);

	run_add(run, LAB_MODE_PLAIN, "exit 0", "end error setup");
	LabObservation *seen = run->comparison.patched->pdata[0];

	seen->trial->guest_error = TRUE;
	lab_observation_conclude(seen, spec);
	assert_verdict(run_finish(run, "exit 0", "exit 0")->verdict, "inconclusive");
}

static void timeout_names_what_a_task_waits_for(void)
{
	g_autoptr(LabCase) spec = new_case();
	g_autoptr(LabObservation) hung = observe(spec, 0, "end deadline case");
	LabTask *task = lab_task_new();

	task->name = g_strdup("reader");
	for (const char *const *name = LAB_ARGV("__schedule", "pipe_read", "vfs_read"); *name;
	     name++) {
		LabFrame *frame = lab_frame_new();

		frame->function = g_strdup(*name);
		g_ptr_array_add(task->frames, frame);
	}
	g_ptr_array_add(hung->log->tasks, task);

	g_autoptr(LabObservation) seen = lab_observe(spec, lab_trial_copy(hung->trial),
						     lab_log_copy(hung->log), &(LabOutput){ 0 });

	assert_says(seen->reason, "reader in pipe_read");
}

static void doubt_is_never_ok(void)
{
	g_autoptr(LabCase) spec = new_case();

	lab_strings_add(spec->ignore, "^known", NULL);
	CHECK(spec, 0, NOT("end reset case", "inconclusive", "no kernel finding"),
	      NOT("end fault case; finding oops case known", "inconclusive", "no kernel finding"),
	      NOT("end deadline done", "inconclusive", "deadline"),
	      NOT("gap", "inconclusive", "dropped"), NOT("gap; exit 4", "inconclusive", "dropped"),
	      NOT("console-cut", "inconclusive", "size limit"),
	      NOT("log case", "inconclusive", "end of the case"),
	      NOT("output-cut", "inconclusive", "output was cut"),
	      NOT("output-cut; say 1..9; say ok 1 a", "inconclusive", "output was cut"),
	      NOT("output-cut; exit 1", "fail", "status 1"), NOT("taint 9", "inconclusive", "(W)"),
	      NOT("taint 7", "inconclusive", "(D)"), NOT("taint 5", "inconclusive", "(B)"),
	      NOT("taint 14", "inconclusive", "(L)"), NOT("taint 4", "inconclusive", "(M)"),
	      GOOD("taint 18", "ok"), GOOD("taint 9; finding warning case known one", "ok"),
	      NOT("taint 9; finding warning boot known one", "inconclusive", "(W)"),
	      NOT("taint 7; finding warning case known one", "inconclusive", "(D)"),
	      NOT("finding warning case known; finding kasan case new", "kasan", "new"));
}

static void expected_finding_must_strike_in_the_case(void)
{
	g_autoptr(LabCase) spec = new_case();

	spec->expect->outcome = LAB_OUTCOME_OOPS;
	CHECK(spec, 0, GOOD("finding oops case O; end reset case", "oops"),
	      NOT("finding oops setup O; end reset setup", "oops", "set-up"), NOT("", "ok", ""));
	spec->expect->outcome = LAB_OUTCOME_FAIL;
	CHECK(spec, 0, GOOD("exit 1", "fail"), NOT("exit 127", "fail", "not found"),
	      NOT("exit 126", "fail", "could not be run"));
}

static void only_the_kernels_signals_count(void)
{
	g_autoptr(LabCase) spec = new_case();

	CHECK(spec, 0, GOOD("signal 11 0 a", "ok"), GOOD("signal 6 -6 a", "ok"),
	      NOT("signal 11 0 a; killed 11", "fail", "signal 11"),
	      NOT("signal 11 128 a", "sigsegv", "SI_KERNEL"),
	      NOT("signal 7 ? a", "sigbus", "a got"), NOT("killed 7", "sigbus", "SIGBUS"),
	      NOT("killed 6", "fail", "signal 6"),
	      GOOD("signal 7 2 a; say 1..1; say ok 1 dies", "ok"),
	      NOT("signal 7 2 a; say 1..2; say ok 1 a", "sigbus", ""),
	      NOT("signal 7 2 a; say ok 1 a", "sigbus", ""),
	      NOT("signal 7 2 a; say 1..1; say ok 1 a; exit 135", "sigbus", ""),
	      NOT("signal 7 2 a; say 1..1; say not ok 1 a; say Bail out! 1 failed; exit 1", "fail",
		  "subtest \"a\""));
}

static void expected_signal_must_fit(void)
{
	g_autoptr(LabCase) spec = new_case();

	spec->expect->outcome = LAB_OUTCOME_SIGBUS;
	CHECK(spec, 0, GOOD("signal 7 2 a; exit 1", "sigbus"), GOOD("killed 7", "sigbus"),
	      NOT("signal 7 0 a", "ok", ""),
	      NOT("signal 7 2 a; signal 11 1 b", "sigbus", "then b got SIGSEGV"),
	      NOT("signal 7 2 a; say INCONCLUSIVE: late", "inconclusive", "late"));
	spec->expect->process = g_strdup("a-name-too-long-for-comm");
	spec->expect->code = g_strdup("BUS_ADRERR");
	CHECK(spec, 0, GOOD("signal 7 2 a-name-too-long", "sigbus"),
	      NOT("signal 7 2 a-name", "sigbus", "should get BUS_ADRERR"),
	      NOT("signal 7 1 a-name-too-long", "sigbus", "(BUS_ADRALN)"),
	      NOT("signal 7 ? a-name-too-long", "inconclusive", "not known"),
	      NOT("killed 7", "inconclusive", "not known"));
}

static void demand(LabCase *spec, LabProofKind kind, const char *target, const char *side)
{
	LabProof *proof = lab_proof_new();

	proof->kind = kind;
	proof->target = g_strdup(target);
	proof->side = g_strdup(side);
	g_ptr_array_add(spec->evidence, proof);
}

static void missing_evidence_is_inconclusive(void)
{
	g_autoptr(LabCase) spec = new_case();

	spec->expect->outcome = LAB_OUTCOME_SIGBUS;
	demand(spec, LAB_PROOF_MESSAGE, "re.*checked", "patched");
	demand(spec, LAB_PROOF_KPROBE, "copy_huge_pmd", NULL);
	CHECK(spec, 0, GOOD("signal 7 2 a; proof 1 3", "sigbus"),
	      NOT("signal 7 2 a; proof 1 0", "inconclusive", "\"copy_huge_pmd\" was never seen"),
	      NOT("signal 7 2 a; remark no such symbol", "inconclusive", "set: no such symbol"),
	      NOT("exit 4", "skip", ""), NOT("finding oops case O; end fault case", "oops", ""));
	CHECK(spec, 1, NOT("signal 7 2 a; proof 1 3", "inconclusive", "re.*checked"),
	      GOOD("signal 7 2 a; proof 1 3; matched re.*checked", "sigbus"));
}

static void ktap_overrules_status_zero(void)
{
	g_autoptr(LabCase) spec = new_case();

	CHECK(spec, 0, NOT("say 1..2; say ok 1 a; say not ok 2 b", "fail", "subtest \"b\""),
	      NOT("say 1..3; say ok 1 a", "fail", "planned 3 results and gave 1"),
	      NOT("say 1..1; say ok 1 a; say ok 2 b", "fail", "planned 1"),
	      NOT("say 1..1", "fail", "gave 0"),
	      NOT("say Bail out! no memory", "fail", "no memory"),
	      NOT("say 1..1; say # 1..2; say # ok 1 a; say ok 1 t", "fail", "planned 2"),
	      NOT("say 1..0 # SKIP no THP", "skip", "every subtest"),
	      NOT("say ok 1 a # SKIP; say ok 2 b # skip", "skip", "every subtest"),
	      NOT("say 1..1; say   1..1; say   ok 1 a # SKIP; say ok 1 t", "skip", "every subtest"),
	      NOT("say 1..5; say ok 1 # SKIP no root; exit 4", "skip", "status 4"),
	      NOT("say ok 1 a # SKIP; exit 1", "fail", "status 1"),
	      NOT("say not ok 1 a; exit 4", "fail", "subtest"),
	      NOT("say not ok 1 a; warmup; say ok 1 a", "fail", "subtest"),
	      GOOD("say 1..2; say # 1..5; say # ok 1 # SKIP x; say ok 1 t # SKIP; say ok 2 u",
		   "ok"),
	      GOOD("say 1..1; say TAP version 13; say ok 1 a", "ok"),
	      NOT("say 1..1; say TAP version 13; say 1..1; say ok 1 a", "fail", "gave 0"),
	      NOT("say TAP version 13; say 1..1; say TAP version 13; say ok 1 a", "fail", "gave 0"),
	      GOOD("say 1..1; say ok 1 a; again; say 1..1; say ok 1 a", "ok"),
	      GOOD("say ok 1 a # SKIP; say not ok 2 b # TODO", "ok"));
}

static void a_failure_is_read_wherever_it_is_printed(void)
{
	g_autoptr(LabCase) spec = new_case();

	CHECK(spec, 0, NOT("err not ok 1 a", "fail", "subtest \"a\""),
	      NOT("kmsg KTAP version 1; kmsg 1..1; kmsg not ok 1 a", "fail", "subtest \"a\""),
	      NOT("say \tnot ok 1 a", "fail", "subtest \"a\""),
	      NOT("say  not ok 2 a", "fail", "subtest \"a\""),
	      NOT("say \033[31mnot ok\033[0m 1 a", "fail", "subtest \"a\""),
	      NOT("say [    1.500000] not ok 1 a", "fail", "subtest \"a\""),
	      NOT("say <6>[    1.500000][   T12]     not ok 1 a", "fail", "subtest \"a\""),
	      NOT("say [Sat Dec 26 10:00:00 2026] not ok 1 a", "fail", "subtest \"a\""),
	      NOT("say 2026-01-02T03:04:05Z not ok 1 a", "fail", "subtest \"a\""),
	      NOT("say Jan  2 03:04:05 lab kernel: not ok 1 a", "fail", "subtest \"a\""),
	      NOT("say 1..1; say # [ 1.0] 1..1; say # [ 1.1] not ok 1 a; say ok 1 t", "fail",
		  "t / a"),
	      NOT("say not ok", "fail", "not ok"),
	      NOT("err not ok the map is gone", "fail", "map is gone"),
	      NOT("say not ok: 3 left", "fail", "3 left"),
	      NOT("err mmap01.c:42: \033[1mTFAIL: \033[0mgot 0x1000", "fail",
		  "TFAIL at mmap01.c:42"),
	      NOT("say fork01      2  TBROK  :  no memory", "fail", "TBROK at fork01"),
	      NOT("say TFAIL: wrong", "fail", "TFAIL: wrong"),
	      NOT("boot KTAP version 1; boot 1..1; boot not ok 1 list", "warning",
		  "failed kernel test: list (at boot)"),
	      GOOD("boot KTAP version 1; boot 1..1; boot ok 1 list", "ok"),
	      GOOD("say it is not ok to swap; say # not ok yet; say not okay; say [OK] 1 page",
		   "ok"),
	      GOOD("say not ok here # TODO", "ok"), GOOD("say no TFAIL: expected", "ok"),
	      GOOD("err a.c:1: TPASS: fine; err a.c:2: TCONF: no swap", "ok"));
}

static void ktap_must_be_whole(void)
{
	g_autoptr(LabCase) spec = new_case();

	CHECK(spec, 0, NOT("say 1..3; say ok 1 a; say ok 1 b; say ok 3 c", "fail", "test number"),
	      NOT("say ok 1 a; say ok 1 b; say ok 3 c", "fail", "test number"),
	      NOT("say TAP version 13; say ok 1 a; say ok 1 b", "fail", "test number"),
	      NOT("say 1..2; say ok 1 a; say ok 5 b", "fail", "test number"),
	      NOT("say KTAP version 1", "fail", "header and no result"),
	      NOT("say 1..1; say # TAP version 13; say ok 1 t", "fail", "header and no result"),
	      NOT("say TAP version 13; exit 4", "skip", ""),
	      GOOD("say 1..3; say ok 2 b; say ok 1 a; say ok c", "ok"),
	      GOOD("say ok 1 a; say ok 2 b; say ok 1 c", "ok"),
	      GOOD("say ok 5 pages mapped", "ok"));
}

static void a_test_that_did_not_run_is_never_good(void)
{
	g_autoptr(LabCase) spec = new_case();

	CHECK(spec, 0, NOT("command 127 reproo", "fail", "not found (exit status 127) in `reproo`"),
	      NOT("not-run it has no command", "inconclusive", "no command"),
	      NOT("exit 77", "skip", "status 77"),
	      NOT("err a.c:9: TCONF: no swap; exit 32", "skip", "TCONF"),
	      NOT("err a.c:9: TCONF: no swap", "skip", "TCONF"),
	      NOT("exit 32", "fail", "status 32"), GOOD("command 1 grep", "ok"));
	spec->expect->outcome = LAB_OUTCOME_FAIL;
	CHECK(spec, 0, NOT("not-run a syntax error; exit 2", "inconclusive", "syntax"),
	      NOT("command 127 reproo; exit 1", "fail", "not found"), GOOD("exit 32", "fail"));
	spec->expect->outcome = LAB_OUTCOME_WARNING;
	CHECK(spec, 0, NOT("finding warning case W; command 127 check", "fail", "not found"));
}

static void the_end_of_standard_error_is_kept(void)
{
	g_autoptr(LabCase) spec = new_case();
	g_autoptr(LabObservation) seen =
		observe(spec, 0, "err 1; err 2; err; err 3; err \033[1m4; exit 1");

	g_assert_cmpstr(seen->last_errors, ==, "2\n3\n4");
}

static void a_broken_escape_cuts_no_character_in_two(void)
{
	g_autoptr(LabCase) spec = new_case();
	g_autoptr(LabObservation) seen =
		observe(spec, 0, "err \033(é; err \033[1€\033[; err \033[\xff\033(; exit 1");

	g_assert_cmpstr(seen->last_errors, ==, "é\n€\n\uFFFD");
	CHECK(spec, 0, NOT("say \033(é not ok 1 a; say not ok 1 \033[é", "fail", "subtest \"é\""));
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	ADD_TEST(first_that_applies_wins);
	ADD_TEST(expected_fault_excuses_nothing_else);
	ADD_TEST(boot_finding_of_the_baseline_hides_no_regression);
	ADD_TEST(error_from_the_patched_guest_is_not_made_up_for);
	ADD_TEST(timeout_names_what_a_task_waits_for);
	ADD_TEST(doubt_is_never_ok);
	ADD_TEST(expected_finding_must_strike_in_the_case);
	ADD_TEST(only_the_kernels_signals_count);
	ADD_TEST(expected_signal_must_fit);
	ADD_TEST(missing_evidence_is_inconclusive);
	ADD_TEST(ktap_overrules_status_zero);
	ADD_TEST(a_failure_is_read_wherever_it_is_printed);
	ADD_TEST(ktap_must_be_whole);
	ADD_TEST(a_test_that_did_not_run_is_never_good);
	ADD_TEST(the_end_of_standard_error_is_kept);
	ADD_TEST(a_broken_escape_cuts_no_character_in_two);
	return g_test_run();
}
