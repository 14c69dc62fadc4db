/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a run folder to its verdict. */
#include "fixture.h"

#include <glib/gstdio.h>

static const Guest fine = { 0 };
static const Guest crashes = { .end = LAB_END_FAULT, .console = oops_console };

static void test_a_fix_passes_and_earns_a_tested_by(void)
{
	g_autoptr(Run) run = run_new();
	LabCase *spec = run_add_case(run, "revoke");

	spec->expect->outcome = LAB_OUTCOME_SIGBUS;
	spec->claim = LAB_CLAIM_FIXED;
	run_pairs(run, spec, 5, fine, (Guest){ .sigbus = TRUE });
	json_object *report = run_finish(run), *patched = AT(run_case(run, 0), "patched");
	json_object *signal = ITEM(ITEM(patched, "trials", 0), "signals", 0);

	g_assert_cmpint(lab_report_verdict(report), ==, LAB_VERDICT_PASS);
	assert_text(report, "reason", "no regression in 1 case; revoke is fixed");
	assert_text(report, "tested_by", TESTER);
	assert_text(run_case(run, 0), "verdict", "fixed");
	assert_text(run_case(run, 0), "claim_verdict", "pass");
	g_assert_cmpint(INT(AT(patched, "outcomes"), "sigbus"), ==, 5);
	assert_text(signal, "code", "BUS_ADRERR");
	assert_holds(run_render(run, "text"),
		     "SIGBUS in child (pid 42), BUS_ADRERR at 0x7f0000200000");
}

static void test_a_claim_that_was_not_shown_is_the_reason(void)
{
	g_autoptr(Run) run = run_new();
	LabCase *spec = run_add_case(run, "revoke");

	spec->claim = LAB_CLAIM_FIXED;
	run_pairs(run, spec, 3, fine, fine);
	assert_text(run_finish(run), "verdict", "inconclusive");
	assert_holds(TEXT(run->report, "reason"), "revoke claims \"fixed\", but the bug did not");
	assert_holds(run_render(run, "text"), "pass, claim inconclusive");
	assert_text(run->report, "tested_by", NULL);
}

static void test_a_suite_lists_failing_cases_and_ignores_claims(void)
{
	g_autoptr(Run) run = run_new();
	LabCase *old = run_add_case(run, "old-bug"), *plain = run_add_case(run, "plain");

	run->group->suite = TRUE;
	old->claim = LAB_CLAIM_FIXED;
	run_pairs(run, old, 3, (Guest){ .status = 1 }, (Guest){ .status = 1 });
	run_pairs(run, plain, 3, fine, fine);
	assert_text(run_finish(run), "verdict", "pass");
	assert_holds(TEXT(run->report, "reason"), "old-bug is failing on both sides");
	assert_text(run_case(run, 0), "claim_verdict", NULL);
}

static void test_an_oops_is_shown_with_its_saved_source_lines(void)
{
	g_autoptr(Run) run = run_new();
	Guest located = crashes;

	located.symbols =
		"[{\"printed\": \"copy_huge_pmd+0x4c exact\", \"function\": \"copy_huge_pmd\", "
		"\"offset\": 76, \"exact\": true, \"file\": \"mm/huge_memory.c\", \"line\": 1620}]";
	run_pairs(run, run_add_case(run, "fork"), 5, fine, located);
	assert_text(run_finish(run), "verdict", "regression");
	json_object *finding = ITEM(AT(run_case(run, 0), "patched"), "findings", 0);

	assert_text(finding, "kind", "oops");
	assert_text(finding, "function", "copy_huge_pmd");
	assert_text(ITEM(finding, "frames", 0), "file", "mm/huge_memory.c");
	assert_holds(run_render(run, "text"), "copy_huge_pmd+0x4c mm/huge_memory.c:1620");
	assert_holds(run_render(run, "html"), "<mark>&lt;1&gt;[ 1.10] BUG: kernel NULL pointer");
}

static void test_a_demanded_message_is_watched_for(void)
{
	g_autoptr(Run) run = run_new();
	LabCase *specs[] = { run_add_case(run, "seen"), run_add_case(run, "unseen") };
	const Guest pauses = { .console = "<6>[    1.50] fork paused\n" };

	for (gsize i = 0; i < G_N_ELEMENTS(specs); i++) {
		LabProof *proof = lab_proof_new();

		*proof = (LabProof){ .kind = LAB_PROOF_MESSAGE, .target = g_strdup("fork pa.sed") };
		g_ptr_array_add(specs[i]->evidence, proof);
	}
	run_pairs(run, specs[0], 3, pauses, pauses);
	run_pairs(run, specs[1], 3, pauses, fine);
	run_finish(run);
	assert_text(run_case(run, 0), "verdict", "pass");
	assert_text(run_case(run, 1), "verdict", "inconclusive");
}

static void test_a_trial_that_never_started_needs_no_logs(void)
{
	g_autoptr(Run) run = run_new();
	const Guest skipped = { .end = LAB_END_SKIPPED };

	run_pairs(run, run_add_case(run, "needs-ksm"), 3, skipped, skipped);
	assert_text(run_finish(run), "verdict", "inconclusive");
	assert_text(run_case(run, 0), "verdict", "skipped");
	assert_holds(TEXT(run->report, "reason"), "nothing was tested");
}

static void test_a_lost_log_never_passes(const void *name)
{
	g_autoptr(Run) run = run_new();

	run_pairs(run, run_add_case(run, "race"), 3, fine, (Guest){ .output = "done\n" });
	assert_text(run_finish(run), "verdict", "pass");
	LAB_JSON_EACH (trial, AT(AT(run_case(run, 0), "patched"), "trials")) {
		g_autofree char *path = lab_runfolder_path(run->folder, TEXT(trial, "id"), name);

		g_assert_cmpint(g_unlink(path), ==, 0);
	}
	assert_text(run_judge(run), "verdict", "error");
	assert_holds(run_render(run, "text"), "is missing or cut short");
}

static void test_an_unfinished_run_never_passes(void)
{
	g_autoptr(Run) run = run_new();

	run_pairs(run, run_add_case(run, "plain"), 3, fine, fine);
	assert_text(run_judge(run), "verdict", "inconclusive");
	assert_text(run->report, "reason", "the run did not reach its end");
	assert_text(run->report, "tested_by", NULL);
	assert_holds(run_render(run, "junit"), "<error type=\"inconclusive\"");
	assert_holds(run_render(run, "kcidb"), "\"status\": \"MISS\"");
}

static void test_a_failure_of_the_lab_is_an_error_unless_there_is_a_regression(void)
{
	for (int regress = 0; regress <= 1; regress++) {
		g_autoptr(Run) run = run_new();

		run_pairs(run, run_add_case(run, "fork"), 5, fine, regress ? crashes : fine);
		g_assert_true(
			lab_runfolder_add_failure(run->folder, NULL, "the disk is full", NULL));
		assert_text(run_finish(run), "verdict", regress ? "regression" : "error");
		assert_holds(run_render(run, "text"), "the disk is full");
	}
}

static void test_builds_decide_where_a_side_has_no_kernel(void)
{
	static const struct {
		LabBuildStatus status[2];
		const char *verdict;
		const char *reason;
	} rows[] = {
		{ { LAB_BUILD_OK, LAB_BUILD_COMPILE_FAILED },
		  "regression",
		  "patched kernel does not compile" },
		{ { LAB_BUILD_COMPILE_FAILED, LAB_BUILD_OK },
		  "inconclusive",
		  "baseline kernel does not compile" },
		{ { LAB_BUILD_COMPILE_FAILED, LAB_BUILD_COMPILE_FAILED },
		  "inconclusive",
		  "baseline kernel" },
		{ { LAB_BUILD_OK, LAB_BUILD_INSTRUMENT_FAILED },
		  "inconclusive",
		  "not apply to the patched" },
		{ { LAB_BUILD_INSTRUMENT_FAILED, LAB_BUILD_COMPILE_FAILED },
		  "inconclusive",
		  "not apply to the baseline" },
	};

	for (gsize i = 0; i < G_N_ELEMENTS(rows); i++) {
		g_autoptr(Run) run = run_new();

		run_add_case(run, "plain");
		for (guint side = 0; side < 2; side++) {
			run_build(run, side)->status = rows[i].status[side];
			if (rows[i].status[side] != LAB_BUILD_OK)
				run_build(run, side)->problem =
					g_strdup("mm/memory.c:7: oh no\nmore");
		}
		assert_text(run_finish(run), "verdict", rows[i].verdict);
		assert_text(run_case(run, 0), "verdict", rows[i].verdict);
		assert_holds(TEXT(run->report, "reason"), rows[i].reason);
		EACH_FORMAT (format)
			assert_holds(run_render(run, *format), "mm/memory.c:7: oh no");
	}
}

static void test_a_compile_error_is_no_regression_from_a_baseline_that_cannot_boot(void)
{
	g_autoptr(Run) run = run_new();

	run_build(run, 1)->status = LAB_BUILD_COMPILE_FAILED;
	run_trials(run, run_add_case(run, "plain"), 0, 3, (Guest){ .end = LAB_END_RESET });
	assert_text(run_finish(run), "verdict", "inconclusive");
}

static void test_a_kernel_that_was_never_built_is_not_matched(void)
{
	g_autoptr(Run) run = run_new();

	run_add_case(run, "plain");
	g_ptr_array_set_size(run->builds, 1);
	assert_text(run_finish(run), "verdict", "inconclusive");
	g_assert_false(FLAG(run_result(run, 0), "matched"));
	EACH_FORMAT (format)
		assert_holds(run_render(run, *format), "the run did not build both");
}

static void test_a_touched_file_must_have_been_compiled_when_patched(void)
{
	g_autoptr(Run) run = run_new();

	lab_strings_add(run_add_series(run, "mm: tidy")->must_compile, "mm/memory.c", "mm/ksm.c",
			NULL);
	run_set_file(run, &run_build(run, 0)->inputs, "mm/ksm.c\nmm/memory.c\n");
	run_set_file(run, &run_build(run, 1)->inputs, "arch/x86/mm/ksm.c\nmm/memory.c\n");
	assert_text(run_finish_passing(run), "verdict", "inconclusive");
	assert_text(run->report, "reason", "no tested kernel compiled mm/ksm.c");
	g_assert_cmpuint(LENGTH(run->report, "uncompiled"), ==, 1);
}

static void test_costs_are_left_out_only_after_a_regression(void)
{
	for (int regression = 0; regression < 2; regression++) {
		g_autoptr(Run) run = run_new();
		LabCase *first = run_add_case(run, "first");

		run_add_timed_case(run, "costs");
		run_add_case(run, "picked")->optional = TRUE;
		run_add_series(run, "mm: tidy");
		run->group->suite = TRUE;
		run_pairs(run, first, 5, fine, regression ? crashes : fine);
		assert_text(run_finish(run), "verdict", regression ? "regression" : "inconclusive");
		assert_holds(run_render(run, "text"),
			     regression ? "or after the regression: costs, picked." :
					  "Left out for lack of time: picked.");
	}
}

static void test_a_picked_test_that_is_flaky_on_the_baseline_is_passed_over(void)
{
	static const struct {
		guint baseline, patched; /* failures in ten trials */
		const char *verdict;
		gboolean sigbus; /* is how the patched kernel fails */
	} rows[] = { { 1, 0, "skipped", FALSE },
		     { 2, 3, "skipped", FALSE },
		     { 1, 4, "inconclusive", FALSE },
		     { 0, 1, "inconclusive", FALSE },
		     { 2, 2, "inconclusive", TRUE } };

	for (gsize i = 0; i < G_N_ELEMENTS(rows); i++) {
		g_autoptr(Run) run = run_new();
		LabCase *spec = run_add_case(run, "picked");

		spec->optional = TRUE;
		spec->budget = 10;
		run_pairs(run, spec, 10, fine, fine);
		run_trials(run, spec, 0, rows[i].baseline, (Guest){ .status = 1 });
		run_trials(run, spec, 1, rows[i].patched,
			   (Guest){ .status = 1, .sigbus = rows[i].sigbus });
		assert_text(run_finish(run), "verdict", "inconclusive");
		assert_text(run_case(run, 0), "verdict", rows[i].verdict);
	}
}

static void test_a_flaky_subtest_beside_a_failing_one_is_passed_over_too(void)
{
	const Guest one = { .output = "1..2\nnot ok 1 always\nok 2 flaky\n", .status = 1 };
	const Guest both = { .output = "1..2\nnot ok 1 always\nnot ok 2 flaky\n", .status = 1 };

	for (guint failures = 3; failures <= 4; failures++) {
		g_autoptr(Run) run = run_new();
		LabCase *spec = run_add_case(run, "picked");

		spec->optional = TRUE;
		spec->budget = 10;
		run_pairs(run, spec, 10, one, one);
		run_trials(run, spec, 0, 2, both);
		run_trials(run, spec, 1, failures, both);
		run_finish(run);
		assert_text(run_case(run, 0), "verdict",
			    failures == 3 ? "skipped" : "inconclusive");
	}
}

static void test_each_patched_side_has_a_result_and_a_column(void)
{
	g_autoptr(Run) run = run_new();
	LabCase *spec = run_add_case(run, "fork");

	run_add_side(run, "v2", "v2.patch");
	run_pairs(run, spec, 5, fine, fine);
	run_trials(run, spec, 2, 5, crashes);
	assert_text(run_finish(run), "verdict", "regression");
	assert_text(run_case(run, 0), "verdict", "pass");
	assert_text(AT(run_result(run, 1), "sides"), "patched", "v2");
	g_assert_cmpstr(TEXT(run_result(run, 0), "id"), !=, TEXT(run_result(run, 1), "id"));
	assert_holds(TEXT(run->report, "reason"), "fork with v2");
	assert_holds(run_render(run, "text"),
		     "case baseline patched v2 fork ok 5/5 ok 5/5 oops 5/5 pass regression");
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	ADD_TEST(a_fix_passes_and_earns_a_tested_by);
	ADD_TEST(a_claim_that_was_not_shown_is_the_reason);
	ADD_TEST(a_suite_lists_failing_cases_and_ignores_claims);
	ADD_TEST(an_oops_is_shown_with_its_saved_source_lines);
	ADD_TEST(a_demanded_message_is_watched_for);
	ADD_TEST(a_trial_that_never_started_needs_no_logs);
	ADD_TEST(an_unfinished_run_never_passes);
	ADD_TEST(a_failure_of_the_lab_is_an_error_unless_there_is_a_regression);
	ADD_TEST(builds_decide_where_a_side_has_no_kernel);
	ADD_TEST(a_compile_error_is_no_regression_from_a_baseline_that_cannot_boot);
	ADD_TEST(a_kernel_that_was_never_built_is_not_matched);
	ADD_TEST(a_touched_file_must_have_been_compiled_when_patched);
	ADD_TEST(costs_are_left_out_only_after_a_regression);
	ADD_TEST(a_picked_test_that_is_flaky_on_the_baseline_is_passed_over);
	ADD_TEST(a_flaky_subtest_beside_a_failing_one_is_passed_over_too);
	ADD_TEST(each_patched_side_has_a_result_and_a_column);
	g_test_add_data_func("/a-lost-console-never-passes", LAB_FILE_CONSOLE,
			     test_a_lost_log_never_passes);
	g_test_add_data_func("/lost-output-never-passes", LAB_FILE_STDOUT,
			     test_a_lost_log_never_passes);
	return g_test_run();
}
