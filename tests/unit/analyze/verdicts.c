/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Verdicts from outcomes, findings and subtests; claims; and the verdict of a run. */
#include "fixture.h"

#include <math.h>

#define GOOD ""
#define BAD "exit 1"
#define SKIP "exit 4"
#define UNKNOWN "say INCONCLUSIVE no pause"
#define ERROR "end error boot"
#define NO_BOOT "end deadline boot"
#define OOPS(title) "finding oops case " title "; end fault case"

/* `rounds` of 0 is not checked. */
static void check_spec(const LabCase *spec, const char *baseline, const char *patched,
		       const char *verdict, gint64 rounds, const char *reason)
{
	g_autoptr(Run) run = run_case(spec, baseline, patched);

	assert_verdict(run->judgement->verdict, verdict);
	assert_says(run->judgement->reason, reason);
	if (rounds)
		g_assert_cmpint(run->rounds[LAB_MODE_PLAIN], ==, rounds);
}

static void check(const char *baseline, const char *patched, const char *verdict, gint64 rounds,
		  const char *reason)
{
	g_autoptr(LabCase) spec = new_case();

	check_spec(spec, baseline, patched, verdict, rounds, reason);
}

static void the_table_holds_cell_by_cell(void)
{
	static const char *const sides[] = { GOOD, BAD, SKIP, UNKNOWN };
	static const char *const table[4][4] = {
		{ "pass", "regression", "inconclusive", "inconclusive" },
		{ "fixed", "failing", "inconclusive", "inconclusive" },
		{ "enabled", "regression", "skipped", "inconclusive" },
		{ "inconclusive", "inconclusive", "inconclusive", "inconclusive" },
	};
	static const int rounds[4][4] = {
		{ 3, 5, 3, 3 },
		{ 5, 3, 3, 3 },
		{ 5, 5, 3, 3 },
		{ 3, 3, 3, 3 },
	};

	for (int b = 0; b < 4; b++)
		for (int p = 0; p < 4; p++)
			check(sides[b], sides[p], table[b][p], rounds[b][p], "");
	check("end skipped boot", "end skipped boot", "skipped", 3, "both sides");
	check("end skipped boot", GOOD, "enabled", 5, "5 of 5");
	check("end unknown boot", "end unknown boot", "inconclusive", 3, "ended by unknown");
}

static void too_small_a_budget_decides_no_difference(void)
{
	g_autoptr(LabCase) spec = new_case();

	spec->trials = 1;
	spec->budget = 4;
	check_spec(spec, GOOD, GOOD, "pass", 1, "1 of 1");
	check_spec(spec, BAD, GOOD, "inconclusive", 1, "budget of 4");
	check_spec(spec, GOOD, BAD, "inconclusive", 1, "budget of 4");
	check_spec(spec, SKIP, GOOD, "inconclusive", 1, "5 or more");
}

static void a_patch_that_does_not_boot_is_a_regression(void)
{
	check(GOOD, NO_BOOT, "regression", 5, "did not boot in 5 of 5");
	check(BAD, NO_BOOT, "regression", 5, "did not boot");
	check(UNKNOWN, NO_BOOT, "regression", 5, "did not boot");
	check(NO_BOOT, NO_BOOT, "inconclusive", 3, "either side");
	check(NO_BOOT, GOOD, "inconclusive", 3, "on the baseline, boot-failure");
	check(ERROR, NO_BOOT, "inconclusive", 3, "");
	check(GOOD, NO_BOOT "|", "inconclusive", 0, "did not boot in 1 of");
	check(NO_BOOT "|", "|" NO_BOOT "|", "pass", 5, "gave no answer");
}

static void rare_lost_rounds_are_made_up_for(void)
{
	check(GOOD, ERROR "|", "pass", 4, "1 more gave no answer");
	check(BAD, "|" UNKNOWN "|", "fixed", 6, "5 of 5");
	check(GOOD, "|" SKIP "|", "pass", 4, "");
	check(GOOD, "|" SKIP, "inconclusive", 0, "on the patched kernel, skip");
	check(SKIP, SKIP "|", "inconclusive", 0, "all alike");
	check("end reset case|", GOOD, "pass", 4, "");
}

static void a_lost_round_does_not_hide_a_fault(void)
{
	check(ERROR "|", BAD "|", "inconclusive", 4, "where the baseline gave no answer");
	check(ERROR "|" BAD, BAD "|", "inconclusive", 0, "");
	check(GOOD, "end reset case|", "inconclusive", 4, "may hide a fault");
	check(BAD, "taint 9|", "inconclusive", 0, "tainted");
	check(GOOD, "end deadline setup|", "inconclusive", 4, "set-up");
}

/* As when a host drops out between the two trials of a pair. */
static void half_a_pair_counts_only_against_a_pass(void)
{
	static const char *const halves[][2] = { { GOOD, "pass" },
						 { BAD, "inconclusive" },
						 { "end reset case", "inconclusive" },
						 { OOPS("in f"), "inconclusive" } };

	for (gsize i = 0; i < G_N_ELEMENTS(halves); i++) {
		g_autoptr(LabCase) spec = new_case();
		g_autoptr(Run) run = run_new(spec);

		run_add(run, LAB_MODE_PLAIN, GOOD, halves[i][0]);
		g_ptr_array_set_size(run->comparison.baseline, 0);
		assert_verdict(run_finish(run, GOOD, GOOD)->verdict, halves[i][1]);
		g_assert_cmpint(run->judgement->patched->trials, ==,
				run->rounds[LAB_MODE_PLAIN] - 1);
	}
}

static void a_crash_does_not_hide_behind_missing_evidence(void)
{
	g_autoptr(LabCase) spec = new_case();
	LabProof *proof = lab_proof_new();

	proof->target = g_strdup("thp:hugepage_set_pmd");
	g_ptr_array_add(spec->evidence, proof);
	check_spec(spec, "proof 0 1", "proof 0 0|proof 0 1", "pass", 4, "");
	check_spec(spec, "proof 0 1", "proof 0 0; signal 11 1 a|proof 0 1", "inconclusive", 4,
		   "may hide");
	check_spec(spec, "proof 0 1", "proof 0 0; exit 1|proof 0 1", "inconclusive", 4, "may hide");
}

static void a_silent_taint_at_boot_forbids_green(void)
{
	g_autoptr(LabCase) spec = new_case();

	check(GOOD, "|boot-taint 9|", "inconclusive", 3, "tainted (W) when it had booted");
	check(BAD, "boot-taint 5", "inconclusive", 5, "(B)");
	check("boot-taint 9", "boot-taint 9", "pass", 3, "");
	check(GOOD, "boot-taint 12", "pass", 3, "");
	lab_strings_add(spec->ignore, "W", NULL);
	check_spec(spec, GOOD, "boot-taint 9; finding warning boot W", "pass", 3, "");
}

static void a_persistent_error_ends_the_case_quickly(void)
{
	g_autoptr(LabCase) spec = new_case();

	spec->trials = spec->budget = 1000;

	g_autoptr(Run) broken = run_case(spec, GOOD, ERROR);

	g_assert_true(broken->judgement->lab_error);
	g_assert_cmpint(broken->rounds[LAB_MODE_PLAIN], <=, 8);
	spec->trials = 3;

	g_autoptr(Run) later = run_case(spec, GOOD, BAD "||||||||||" ERROR);
	g_autoptr(Run) declined = run_case(spec, UNKNOWN, UNKNOWN);

	assert_verdict(later->judgement->verdict, "inconclusive");
	g_assert_true(later->judgement->lab_error);
	g_assert_cmpint(later->rounds[LAB_MODE_PLAIN], ==, 15);
	g_assert_false(declined->judgement->lab_error);
}

static void a_missing_command_is_no_result(void)
{
	check("exit 127", "exit 127", "inconclusive", 3, "not found");
	check("exit 126", "exit 126", "inconclusive", 3, "could not be run");
	check("end skipped boot", "exit 127", "inconclusive", 3, "not found");
	check(OOPS("A"), "exit 127", "inconclusive", 3, "not found");
	check(GOOD, "exit 126", "regression", 5, "could not be run");
}

static void new_findings_are_blamed(void)
{
	check(BAD, OOPS("A"), "regression", 5, "new kernel finding in 5 of 5");
	check(OOPS("A"), OOPS("B"), "regression", 5, "(B)");
	check("finding warning case W", "finding warning case W; " OOPS("B"), "regression", 5,
	      "(B)");
	check(OOPS("A"), OOPS("A"), "failing", 3, "oops: A");
	check(OOPS("A"), OOPS("A") "; finding panic case P", "failing", 3, "");
	check(OOPS("A"), BAD, "failing", 3, "patched, exit status 1");
	check(OOPS("A") "|" OOPS("A") "|" OOPS("A") "|" OOPS("B"), OOPS("B"), "failing", 5, "");
	check(OOPS("A") "|" OOPS("B") "|...", OOPS("B") "|" OOPS("A") "|...", "failing", 3, "");
	check("finding lockup case in f", "finding lockup case in g", "failing", 3, "");
	check(OOPS("A"),
	      OOPS("B") "|" OOPS("C") "|" OOPS("D") "|" OOPS("E") "|" OOPS("F") "|" OOPS("A"),
	      "inconclusive", 0, "too few to blame");
}

static void one_new_finding_forbids_green(void)
{
	g_autoptr(LabCase) spec = new_case();

	check(GOOD, "|finding warning case W|", "inconclusive", 0, "1 of");
	check(BAD, "|finding warning case W|", "inconclusive", 0, "(W)");
	for (const char *const *baseline = LAB_ARGV(GOOD, BAD); *baseline; baseline++) {
		g_autoptr(Run) run = run_new(spec);

		run_add(run, LAB_MODE_CALLGRAPH, GOOD, "finding warning case W");
		assert_verdict(run_finish(run, *baseline, GOOD)->verdict, "inconclusive");
		assert_says(run->judgement->reason, "(W)");
	}
	spec->expect->outcome = LAB_OUTCOME_WARNING;
	check_spec(spec, GOOD, "finding warning case W", "fixed", 5, "expected warning");
	check_spec(spec, GOOD, "finding warning case W; gap", "inconclusive", 5, "incomplete");
	check_spec(spec, GOOD, "finding warning case W; finding kasan case K", "regression", 5,
		   "(K)");
}

static void shared_and_ignored_findings_are_shown_and_not_blamed(void)
{
	g_autoptr(LabCase) spec = new_case();

	lab_strings_add(spec->ignore, "^noise", NULL);

	g_autoptr(Run) run = run_case(spec, "finding warning boot W",
				      "finding warning boot W; finding warning case noise 1");
	const LabTally *patched = run->judgement->patched;
	const LabFinding *shared = patched->findings->pdata[0],
			 *noise = patched->findings->pdata[1];

	assert_verdict(run->judgement->verdict, "pass");
	g_assert_cmpfloat(lab_values_get(patched->outcomes, "ok"), ==, 3);
	g_assert_true(shared->shared && noise->ignored);
	g_assert_cmpint(shared->count, ==, 3);
	g_assert_cmpstr(patched->finding_trials->pdata[0], ==, "1-0");

	/* The same baseline beside another patched side, which has cured the warning. */
	g_ptr_array_set_size(run->comparison.patched, 0);
	assert_verdict(run_finish(run, "finding warning boot W", GOOD)->verdict, "fixed");
	check(GOOD, "finding warning boot W", "regression", 5, "at boot");
	check("finding warning boot W", "finding warning boot W; exit 1", "regression", 5,
	      "status 1");
}

static void flaky_bugs_bring_more_trials(void)
{
	g_autoptr(LabCase) spec = new_case();
	g_autoptr(Run) run = run_case(spec, BAD "|||...", GOOD);

	assert_verdict(run->judgement->verdict, "fixed");
	assert_says(run->judgement->reason, "baseline went wrong in 14 of 40 against 0 of 40");
	g_assert_cmpfloat(run->judgement->p_value, <, 0.01);
	g_assert_cmpfloat_with_epsilon(pow(1 - run->judgement->missed_rate, 40), 0.05, 1e-9);
	g_assert_cmpint(run->batches, <=, 6);
	check(GOOD, BAD "|||...", "regression", 0,
	      "patched kernel went wrong in 14 of 40 against 0 of 40");
	check(BAD, BAD "|", "failing", 10, "10 of 10 against 1 of 10");
	check(BAD "||...", "|" BAD "|...", "failing", 0, "");
	check(BAD "|", GOOD, "inconclusive", 0, "cannot tell that from chance");
	check(BAD "|", BAD "|" BAD "|", "inconclusive", 0, "");
}

static void only_complete_pairs_count(void)
{
	g_autoptr(LabCase) spec = new_case();
	g_autoptr(Run) run = run_new(spec);

	g_assert_cmpint(run_judge(run)->more_plain, ==, 3);
	for (int round = 0; round < 5; round++)
		run_add(run, LAB_MODE_PLAIN, BAD, round % 2 ? NULL : GOOD);
	run_add(run, LAB_MODE_CALLGRAPH, BAD, GOOD);
	assert_verdict(run_judge(run)->verdict, "inconclusive");
	g_assert_cmpint(run->judgement->baseline->trials, ==, 3);
	g_assert_cmpint(run->judgement->more_plain, ==, 2);
	assert_says(run->judgement->reason, "not finished");
}

#define KTAP(b) "say 1..2; say not ok 1 a; say " b

static void a_subtest_cannot_hide_behind_another(void)
{
	check(KTAP("ok 2 b"), KTAP("ok 2 b"), "failing", 3, "subtest \"a\"");
	check(KTAP("ok 2 b"), KTAP("not ok 2 b"), "regression", 5,
	      "subtest \"b\" failed in 0 of 5");
	check(KTAP("ok 2 b"), KTAP("not ok 2 b") "|" KTAP("ok 2 b") "|...", "regression", 0,
	      "\"b\"");
	check(KTAP("ok 2 b"), KTAP("not ok 2 b") "|" KTAP("ok 2 b"), "inconclusive", 0, "\"b\"");
	check(KTAP("ok 2 b"), KTAP("ok 2 b # SKIP"), "inconclusive", 3,
	      "subtest \"b\" ran in 3 of 3");
	check(KTAP("ok 2 b"), KTAP("ok 2 b # XFAIL"), "inconclusive", 3, "subtest \"b\"");
	check(KTAP("ok 2 b"), KTAP("# the end"), "regression", 5, "planned 2 results and gave 1");
	check(KTAP("ok 2 # SKIP no b"), KTAP("not ok 2 b"), "regression", 5, "subtest \"b\"");
	check(KTAP("ok 2 b"), "say ok 1 a # SKIP; say ok 2 b", "inconclusive", 0, "subtest \"a\"");
	check("say ok 1 a; say ok 2 b", "say ok 1 a", "inconclusive", 3, "subtest \"b\"");
}

static void a_subtest_is_not_blamed_unfairly(void)
{
	check("say not ok 1 a", "say ok 1 a; say not ok 2 b", "failing", 0, "");
	check(OOPS("A"), "say ok 1 a; say ok 2 b", "fixed", 5, "");
	check("say ok 1 at 1|say ok 1 at 2|say ok 1 at 3",
	      "say ok 1 at 4|say ok 1 at 5|say ok 1 at 6", "pass", 3, "");
	check("say ok 1 a; say ok 2 b", "say ok 1 a; say ok 2 b # SKIP|say ok 1 a; say ok 2 b",
	      "pass", 4, "");
}

static void subtests_get_verdicts_of_their_own(void)
{
	g_autoptr(LabCase) spec = new_case();
	g_autoptr(Run) run = run_case(
		spec,
		"say not ok 1 a; say not ok 2 b; say ok 3 c # SKIP; say ok 4 d; say ok 5 e # SKIP",
		"say not ok 1 a; say ok 2 b; say ok 3 c; say ok 4 d");
	const char *const *verdict = LAB_ARGV("failing", "fixed", "enabled", "pass", "skipped");
	const LabSubtestVerdict *last = run->judgement->subtests->pdata[4];

	LAB_EACH (const LabSubtestVerdict, subtest, run->judgement->subtests)
		assert_verdict(subtest->verdict, *verdict++);
	g_assert_cmpfloat(lab_values_get(last->baseline, "skip"), ==, 5);
	g_assert_cmpfloat(lab_values_get(last->patched, "missing"), ==, 5);
}

static void claims_decide_the_run(void)
{
	static const struct {
		LabClaim claim;
		const char *baseline, *patched, *named, *in_suite;
	} rows[] = {
		{ LAB_CLAIM_FIXED, BAD, GOOD, "pass", "pass" },
		{ LAB_CLAIM_FIXED, BAD, BAD, "refuted", "pass" },
		{ LAB_CLAIM_FIXED, GOOD, GOOD, "inconclusive", "pass" },
		{ LAB_CLAIM_FIXED, GOOD, BAD, "regression", "regression" },
		{ LAB_CLAIM_FIXED, SKIP, GOOD, "inconclusive", "pass" },
		{ LAB_CLAIM_FIXED, BAD, UNKNOWN, "inconclusive", "inconclusive" },
		{ LAB_CLAIM_ENABLED, SKIP, GOOD, "pass", "pass" },
		{ LAB_CLAIM_ENABLED, SKIP, SKIP, "refuted", "inconclusive" },
		{ LAB_CLAIM_ENABLED, GOOD, GOOD, "inconclusive", "pass" },
		{ LAB_CLAIM_ENABLED, "say ok 1 a; say ok 2 b # SKIP", "say ok 1 a; say ok 2 b",
		  "pass", "pass" },
		{ LAB_CLAIM_UNCHANGED, GOOD, GOOD, "pass", "pass" },
		{ LAB_CLAIM_UNCHANGED, BAD, GOOD, "refuted", "pass" },
		{ LAB_CLAIM_FASTER, GOOD, GOOD, "inconclusive", "pass" },
		{ LAB_CLAIM_NONE, BAD, BAD, "inconclusive", "pass" },
		{ LAB_CLAIM_NONE, SKIP, SKIP, "inconclusive", "inconclusive" },
		{ LAB_CLAIM_NONE, ERROR, GOOD, "error", "error" },
	};

	for (gsize i = 0; i < G_N_ELEMENTS(rows); i++) {
		g_autoptr(LabCase) spec = new_case();
		LabRunTally named = { 0 }, suite = { 0 };

		spec->claim = rows[i].claim;

		g_autoptr(Run) run = run_case(spec, rows[i].baseline, rows[i].patched);

		lab_run_tally_add(&named, run->judgement, FALSE);
		lab_run_tally_add(&suite, run->judgement, TRUE);
		assert_verdict(lab_run_tally_verdict(&named), rows[i].named);
		assert_verdict(lab_run_tally_verdict(&suite), rows[i].in_suite);
	}
}

static void the_gravest_exit_wins(void)
{
	static const char *const cases[][3] = {
		{ SKIP, SKIP, "inconclusive" },	   { GOOD, GOOD, "pass" },
		{ GOOD, UNKNOWN, "inconclusive" }, { GOOD, ERROR, "error" },
		{ GOOD, BAD, "regression" },	   { GOOD, GOOD, "regression" },
	};
	g_autoptr(LabCase) spec = new_case();
	LabRunTally tally = { 0 };

	assert_verdict(lab_run_tally_verdict(&tally), "inconclusive");
	for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(Run) run = run_case(spec, cases[i][0], cases[i][1]);

		lab_run_tally_add(&tally, run->judgement, FALSE);
		assert_verdict(lab_run_tally_verdict(&tally), cases[i][2]);
	}
}

static char *random_scripts(GRand *random)
{
	static const char *const scripts[] = {
		GOOD,
		BAD,
		SKIP,
		UNKNOWN,
		ERROR,
		NO_BOOT,
		(OOPS("A")),
		(OOPS("B")),
		"gap",
		"exit 127",
		"finding warning boot W",
		"say ok 1 a",
		"say not ok 1 a",
		"say ok 1 a # SKIP",
	};
	const char *usual = scripts[g_rand_int_range(random, 0, 3)];
	GString *text = g_string_new(NULL);

	for (int i = 0; i < 12; i++)
		g_string_append_printf(
			text, "%s; time elapsed 9|",
			g_rand_int_range(random, 0, 5) ?
				usual :
				scripts[g_rand_int_range(random, 0, G_N_ELEMENTS(scripts))]);
	return g_string_free(g_string_append(text, "..."), FALSE);
}

static void any_mix_of_trials_ends_and_earns_its_green(void)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(3);

	for (int i = 0; i < 1000; i++) {
		g_autoptr(LabCase) spec =
			i % 3 ? new_case() : new_measured_case("instructions wall");
		g_autofree char *baseline = random_scripts(random),
				*patched = random_scripts(random);

		spec->trials = g_rand_int_range(random, 1, 7);
		spec->budget = spec->trials + g_rand_int_range(random, 0, 12);

		g_autoptr(Run) run = run_case(spec, baseline, patched);
		const LabJudgement *judgement = run->judgement;
		LabVerdict verdict = judgement->verdict;

		g_assert_false(judgement->lab_error && verdict != LAB_VERDICT_INCONCLUSIVE);
		g_assert_null(strstr(judgement->reason, "not finished"));
		if (verdict != LAB_VERDICT_PASS && verdict != LAB_VERDICT_FIXED &&
		    verdict != LAB_VERDICT_ENABLED)
			continue;
		g_assert_cmpint(judgement->patched->bad, ==, 0);
		g_assert_cmpint(judgement->patched->good, >=, spec->trials);
		if (verdict != LAB_VERDICT_PASS)
			g_assert_cmpfloat(judgement->p_value, <=, 0.01);
	}
}

static void a_picked_test_that_is_unfit_costs_few_rounds(void)
{
	static const struct {
		const char *baseline, *patched, *verdict;
		gint64 most;
	} rows[] = {
		{ "say ok 1 a; say ok 2 b; end deadline case", "say ok 1 a; end deadline case",
		  "skipped", 1 },
		{ "say ok 1 a; say ok 2 b", "say ok 1 a; end deadline case", "regression", 5 },
		{ GOOD "|" BAD "|" GOOD, BAD, "regression", 10 },
		{ "say INCONCLUSIVE no device", "say INCONCLUSIVE no device", "skipped", 5 },
		{ "say INCONCLUSIVE no device", "end reset case", "inconclusive", 5 },
	};

	for (gsize i = 0; i < G_N_ELEMENTS(rows); i++) {
		g_autoptr(LabCase) spec = new_case();

		spec->optional = TRUE;
		spec->trials = 1;
		spec->budget = 10;
		g_autoptr(Run) run = run_case(spec, rows[i].baseline, rows[i].patched);

		assert_verdict(run->judgement->verdict, rows[i].verdict);
		g_assert_cmpint(run->rounds[LAB_MODE_PLAIN], <=, rows[i].most);
	}
}

static void a_picked_test_gets_no_more_rounds_once_it_is_flaky(void)
{
	g_autoptr(LabCase) spec = new_case();
	g_autoptr(Run) run = run_new(spec);

	spec->optional = TRUE;
	spec->trials = 1;
	run_add(run, LAB_MODE_PLAIN, GOOD, BAD);
	run_add(run, LAB_MODE_PLAIN, BAD, BAD);
	g_assert_cmpint(run_judge(run)->more_plain, >, 0);
	run_add(run, LAB_MODE_PLAIN, GOOD, GOOD);
	g_assert_cmpint(run_judge(run)->more_plain, ==, 0);
	assert_verdict(run->judgement->verdict, "skipped");
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	ADD_TEST(the_table_holds_cell_by_cell);
	ADD_TEST(too_small_a_budget_decides_no_difference);
	ADD_TEST(a_patch_that_does_not_boot_is_a_regression);
	ADD_TEST(rare_lost_rounds_are_made_up_for);
	ADD_TEST(a_lost_round_does_not_hide_a_fault);
	ADD_TEST(half_a_pair_counts_only_against_a_pass);
	ADD_TEST(a_crash_does_not_hide_behind_missing_evidence);
	ADD_TEST(a_silent_taint_at_boot_forbids_green);
	ADD_TEST(a_persistent_error_ends_the_case_quickly);
	ADD_TEST(a_missing_command_is_no_result);
	ADD_TEST(new_findings_are_blamed);
	ADD_TEST(one_new_finding_forbids_green);
	ADD_TEST(shared_and_ignored_findings_are_shown_and_not_blamed);
	ADD_TEST(flaky_bugs_bring_more_trials);
	ADD_TEST(only_complete_pairs_count);
	ADD_TEST(a_subtest_cannot_hide_behind_another);
	ADD_TEST(a_subtest_is_not_blamed_unfairly);
	ADD_TEST(subtests_get_verdicts_of_their_own);
	ADD_TEST(claims_decide_the_run);
	ADD_TEST(the_gravest_exit_wins);
	ADD_TEST(any_mix_of_trials_ends_and_earns_its_green);
	ADD_TEST(a_picked_test_that_is_unfit_costs_few_rounds);
	ADD_TEST(a_picked_test_gets_no_more_rounds_once_it_is_flaky);
	return g_test_run();
}
