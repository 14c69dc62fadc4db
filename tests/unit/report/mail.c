/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The mail says what was tested, what happened and what was left out, and no more than is true. */
#include "mail.h"
#include "fixture.h"

static const Guest fine = { 0 };
static const Guest killed = { .sigbus = TRUE };
static const Guest crashes = { .end = LAB_END_FAULT, .console = oops_console };

static LabCase *add_race(Run *run)
{
	LabCase *spec = run_add_case(run, "race");

	spec->description = g_strdup("The BAR is revoked during fork.");
	spec->expect->outcome = LAB_OUTCOME_SIGBUS;
	lab_pairs_set(spec->outcome_words, "ok", "the child could read it");
	lab_pairs_set(spec->outcome_words, "sigbus", "the child took SIGBUS");
	return spec;
}

static const char *finish(Run *run)
{
	run_finish(run);
	return run_render(run, "mail");
}

static void test_a_case_speaks_in_its_own_words(void)
{
	g_autoptr(Run) run = run_new();

	lab_strings_add(run_build(run, 1)->subjects, "mm: recheck the PMD", NULL);
	run_pairs(run, add_race(run), 5, fine, killed);
	const char *mail = finish(run);

	assert_holds(mail, "I tested \"mm: recheck the PMD\" on top of Linux 6.12.0.");
	assert_holds(mail, "and the test race shows that the bug is fixed.");
	assert_holds(mail, "race: fixed The BAR is revoked during fork. "
			   "- Without the patch, the child could read it (5 of 5 runs). "
			   "- With the patch, the child took SIGBUS (5 of 5 runs).");
	assert_holds(mail, "The kernel log stayed clean in every run.");
	assert_holds(TEXT(run_case(run, 0), "reason"),
		     "the child could read it in 5 of 5 trials on the baseline, and in 0 of 5");
}

static void test_words_for_the_expected_outcome_are_not_lent_to_a_near_miss(void)
{
	g_autoptr(Run) run = run_new();
	LabCase *spec = add_race(run);

	spec->expect->process = g_strdup("reader");
	run_pairs(run, spec, 5, fine, killed);
	const char *mail = finish(run);

	assert_holds(mail, "With the patch, child got SIGBUS (BUS_ADRERR), where reader should");
	g_assert_false(holds(mail, "the child took SIGBUS"));
	g_assert_false(FLAG(ITEM(AT(run_case(run, 0), "patched"), "trials", 0), "expected"));
}

static void test_it_leaves_out_what_only_the_tester_can_use(void)
{
	g_autoptr(Run) run = run_new();

	run_pairs(run, run_add_case(run, "read"), 5, fine, killed);
	const char *mail = finish(run);

	assert_holds(mail, "I found a regression in read.");
	assert_holds(mail, "With the patch, child got SIGBUS (BUS_ADRERR) (5 of 5 runs).");
	for (const char *const *word = LAB_ARGV("pid", "0x7f", "/dev/kvm", "labctl", "--"); *word;
	     word++)
		g_assert_null(strstr(mail, *word));
}

static void test_a_log_is_called_clean_only_if_it_is_whole_and_has_no_finding(void)
{
	static const struct {
		Guest baseline, patched;
		const char *words;
	} rows[] = {
		{ { .end = LAB_END_FAULT, .console = oops_console },
		  { 0 },
		  "With the patch, the kernel log stayed clean in every run." },
		{ { 0 },
		  { .end = LAB_END_FAULT, .console = oops_console },
		  "With the patch, the kernel log was never clean. The set-up" },
		{ { 0 },
		  { .end = LAB_END_DEADLINE },
		  "With the patch, the kernel logs name no fault, but are incomplete" },
	};

	for (gsize i = 0; i < G_N_ELEMENTS(rows); i++) {
		g_autoptr(Run) run = run_new();

		run_pairs(run, run_add_case(run, "read"), 5, rows[i].baseline, rows[i].patched);
		const char *mail = finish(run);

		assert_holds(mail, rows[i].words);
	}
}

static void test_it_names_the_checkers_of_the_configuration(void)
{
	g_autoptr(Run) run = run_new();

	for (guint side = 0; side < 2; side++)
		run_set_file(run, &run_build(run, side)->config,
			     "CONFIG_KASAN=y\nCONFIG_DEBUG_VM=y\n");
	run_finish_passing(run);
	assert_holds(run_render(run, "mail"), "built by gcc 12.2, with KASAN and DEBUG_VM.");
	assert_holds(run_render(run, "mail"), "- A kernel with lockdep.");
}

static void test_it_says_what_was_not_tested_and_then_signs(void)
{
	g_autoptr(Run) run = run_new();

	run_add_series(run, "mm: tidy up")->base_subject = g_strdup("Linux 6.12");
	run_finish_passing(run);
	const char *mail = run_render(run, "mail"), *limits = strstr(mail, "What was not tested");

	assert_holds(mail, "on top of commit 0123456789ab (\"Linux 6.12\"), which is Linux 6.12.0. "
			   "1/2 mm: tidy up 2/2 mm: the second patch I found no regression.");
	assert_holds(mail, "in software emulation: 2 vCPUs, 512 MiB.");
	assert_holds(limits, "Any architecture but x86_64");
	assert_holds(limits, "KASAN or lockdep. - Performance.");
	g_assert_true(g_str_has_suffix(mail, "\n\nTested-by: " TESTER "\n"));
}

static void test_regressions_come_first_and_each_has_its_own_cause(void)
{
	g_autoptr(Run) run = run_new();
	LabCase *steady = run_add_case(run, "steady"), *oops = run_add_case(run, "oopses");
	LabCase *signal = run_add_case(run, "signalled");

	run_pairs(run, steady, 3, fine, fine);
	run_pairs(run, oops, 5, fine, crashes);
	run_pairs(run, signal, 5, fine, killed);
	const char *mail = finish(run);

	assert_holds(TEXT(run->report, "reason"),
		     "2 cases regressed (oopses, signalled); in oopses, ");
	assert_holds(mail, "copy_huge_pmd+0x4c");
	for (const char *const *format = LAB_ARGV("text", "mail"); *format; format++) {
		const char *text = run_render(run, *format);

		g_assert_true(strstr(text, "signalled") < strstr(text, "steady"));
	}
}

static void test_each_of_several_patched_kernels_is_named(void)
{
	g_autoptr(Run) run = run_new();
	LabCase *spec = add_race(run);

	run_add_side(run, "v2", "v2.patch");
	run_pairs(run, spec, 5, fine, killed);
	run_trials(run, spec, 2, 5, fine);
	const char *mail = finish(run);

	assert_holds(mail, "race with v2: fails on both kernels");
	assert_holds(mail, "race with patched: fixed");
}

static void test_another_patch_of_the_same_name_is_not_the_baselines(void)
{
	g_autoptr(Run) run = run_new();

	lab_strings_add(run_side(run, 0)->patches, "v1/fix.patch", NULL);
	lab_strings_add(run_side(run, 1)->patches, "tidy.patch", NULL);
	lab_pairs_set(run_build(run, 0)->manifest, "patches", "fix.patch (aa)");
	lab_pairs_set(run_build(run, 1)->manifest, "patches", "fix.patch (bb), tidy.patch (cc)");
	run_finish_passing(run);
	assert_holds(run_render(run, "mail"), "Their patches differ.");
	g_assert_false(holds(run_render(run, "mail"), "differ only"));
}

static void test_one_kernels_checkers_are_not_claimed_for_both(void)
{
	g_autoptr(Run) run = run_new();

	run_set_file(run, &run_build(run, 1)->config, "CONFIG_MMU=y\nCONFIG_KASAN=y\n");
	run_finish_passing(run);
	assert_holds(run_render(run, "mail"), "The baseline kernel ran without KASAN or lockdep. "
					      "The patched kernel ran with KASAN.");
}

static void test_a_test_that_was_dropped_is_not_taken_for_one_that_was_fixed(void)
{
	static const char *const outputs[][2] = {
		{ "1..2\nok 1 a\nnot ok 2 mmap huge\n", "1..2\nok 1 a\nok 2 mmap\n" },
		{ "1..2\nok 1 a\nnot ok 2 mmap: huge\n", "1..2\nok 1 a\nok 2 mmap\n" },
		{ "1..1\nnot ok 1 mmap: 2M\n", "1..2\nok 1 mmap\nnot ok 2 mmap: 2M\n" },
	};

	for (gsize i = 0; i < G_N_ELEMENTS(outputs); i++) {
		g_autoptr(Run) run = run_new();

		run_pairs(run, run_add_case(run, "maps"), 5, (Guest){ .output = outputs[i][0] },
			  (Guest){ .output = outputs[i][1] });
		run_finish(run);
		LAB_JSON_EACH (subtest, AT(run_case(run, 0), "subtests"))
			g_assert_false(IS(report_subtest_result(subtest), "verdict", "fixed"));
		g_assert_cmpstr(TEXT(run->report, "verdict"), !=, "pass");
	}
}

static void test_a_fault_that_only_the_patched_kernel_has_is_named_in_a_failing_case(void)
{
	g_autoptr(Run) run = run_new();

	run_pairs(run, run_add_case(run, "read"), 3, crashes, killed);
	assert_holds(finish(run), "the baseline may never have come that far");
}

static void test_a_difference_in_few_runs_may_be_chance(void)
{
	g_autoptr(Run) run = run_new();
	LabCase *spec = run_add_case(run, "read");

	spec->budget = 3;
	run_pairs(run, spec, 3, fine, killed);
	const char *mail = finish(run);

	assert_holds(mail, "That difference may be chance");
	g_assert_false(holds(mail, "budget"));
}

static guint times_in(const char *text, const char *part)
{
	guint count = 0;

	for (; (text = strstr(text, part)); text++)
		count++;
	return count;
}

static void test_all_regressions_come_first_and_shared_kernels_are_described_once(void)
{
	g_autoptr(Run) run = run_new();
	LabCase *first = run_add_case(run, "first"), *race = add_race(run);

	run_add_scenario(run, "other");
	run_pairs(run, run_add_case(run, "second"), 5, fine, killed);
	run_pairs(run, first, 5, fine, killed);
	run_pairs(run, race, 5, fine, killed);
	const char *mail = finish(run), *second = strstr(mail, "other/second: regression");

	assert_holds(mail, "I found a regression in demo/first and other/second.");
	g_assert_true(second && second < strstr(mail, "demo/race: fixed"));
	g_assert_cmpuint(times_in(mail, "gcc 12.2"), ==, 1);
	g_assert_cmpuint(times_in(run_render(run, "text"), "with fix.patch"), ==, 1);
}

static void test_a_broken_build_is_told_before_any_other_regression(void)
{
	g_autoptr(Run) run = run_new();
	LabCase *read = run_add_case(run, "read");

	run_add_scenario(run, "other");
	run_add_case(run, "write");
	run_pairs(run, read, 5, fine, killed);
	run_build(run, 1)->status = LAB_BUILD_COMPILE_FAILED;
	run_build(run, 1)->problem = g_strdup("mm/a.c:1: error: no such thing");
	g_assert_true(
		lab_runfolder_add_build(run->folder, run->group, 1, run_build(run, 1), NULL, NULL));
	const char *mail = finish(run);

	assert_holds(mail,
		     "the x86_64 kernel for other does not build. I found another in demo/read.");
	assert_holds(mail, "Not run, as a kernel did not build: other/write.");
	assert_holds(mail, "The patched kernel did not build.");
}

static void test_a_cost_is_in_the_first_sentence_about_it(void)
{
	g_autoptr(Run) run = run_new();

	run_pairs(run, run_add_timed_case(run, "spin"), 5,
		  (Guest){ .output = "METRIC op 10000 ns\n" },
		  (Guest){ .output = "METRIC op 10198 ns\n" });
	assert_holds(finish(run), "I found a regression in spin: op is 1.98% worse.");
}

static void test_a_lack_of_answers_is_explained_once(void)
{
	g_autoptr(Run) run = run_new();
	const Guest declines = { .output = "INCONCLUSIVE no window\n" };

	run_pairs(run, run_add_case(run, "read"), 3, declines, declines);
	g_assert_cmpuint(times_in(finish(run), "window"), ==, 1);
}

static void test_a_fault_whose_partner_was_lost_is_told(void)
{
	g_autoptr(Run) run = run_new();

	run_trials(run, run_add_case(run, "read"), 1, 1, crashes);
	assert_holds(finish(run), "whose partner on the baseline was lost");
}

static void test_a_cpu_is_not_placed_by_its_address(void)
{
	g_autoptr(Pool) pool = lab_strings_new();

	g_assert_cmpstr(
		mail_for_outsiders(pool, "sh in wait, CPU 0 in 0xffffffff81a1f17b, CPU 1 in spin"),
		==, "sh in wait, CPU 1 in spin");
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	ADD_TEST(a_case_speaks_in_its_own_words);
	ADD_TEST(words_for_the_expected_outcome_are_not_lent_to_a_near_miss);
	ADD_TEST(it_leaves_out_what_only_the_tester_can_use);
	ADD_TEST(a_log_is_called_clean_only_if_it_is_whole_and_has_no_finding);
	ADD_TEST(it_names_the_checkers_of_the_configuration);
	ADD_TEST(it_says_what_was_not_tested_and_then_signs);
	ADD_TEST(regressions_come_first_and_each_has_its_own_cause);
	ADD_TEST(each_of_several_patched_kernels_is_named);
	ADD_TEST(another_patch_of_the_same_name_is_not_the_baselines);
	ADD_TEST(one_kernels_checkers_are_not_claimed_for_both);
	ADD_TEST(a_test_that_was_dropped_is_not_taken_for_one_that_was_fixed);
	ADD_TEST(a_fault_that_only_the_patched_kernel_has_is_named_in_a_failing_case);
	ADD_TEST(a_difference_in_few_runs_may_be_chance);
	ADD_TEST(all_regressions_come_first_and_shared_kernels_are_described_once);
	ADD_TEST(a_broken_build_is_told_before_any_other_regression);
	ADD_TEST(a_cost_is_in_the_first_sentence_about_it);
	ADD_TEST(a_lack_of_answers_is_explained_once);
	ADD_TEST(a_fault_whose_partner_was_lost_is_told);
	ADD_TEST(a_cpu_is_not_placed_by_its_address);
	return g_test_run();
}
