/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Metrics and call graphs. */
#include "fixture.h"

#define ROUNDS 10

static const Guest cheap = { .output = "METRIC op 5000 ns\n" };
static const Guest dear = { .output = "METRIC op 15000 ns\n" };

static Guest sampled(const char *stacks)
{
	return (Guest){ .mode = LAB_MODE_CALLGRAPH, .output = cheap.output, .stacks = stacks };
}

static void test_a_metric_names_its_clock_and_what_that_cannot_see(void)
{
	g_autoptr(Run) run = run_new();

	run_pairs(run, run_add_timed_case(run, "churn"), ROUNDS, cheap, dear);
	assert_text(run_finish(run), "verdict", "regression");
	json_object *metric = ITEM(run_case(run, 0), "metrics", 0);

	assert_text(metric, "clock", "instructions");
	assert_holds(run_render(run, "text"), "elapsed 2M insn 2M insn ~");
	g_assert_cmpfloat_with_epsilon(NUMBER(metric, "change"), 2, 1e-6);
	g_assert_cmpfloat_with_epsilon(json_object_get_double(ITEM(metric, "interval", 0)), 2, 0.1);
	assert_holds(run_render(run, "text"),
		     "op 5,000 insn 15,000 insn +200% regression 99% interval +");
	for (const char *const *format = LAB_ARGV("text", "mail", "html", "junit"); *format;
	     format++) {
		assert_holds(run_render(run, *format), "instruction clock under TCG");
		assert_holds(run_render(run, *format), "cannot see cache, TLB or cross-CPU costs");
	}
}

static void test_a_side_that_crashed_is_not_compared(void)
{
	g_autoptr(Run) run = run_new();

	run_pairs(run, run_add_timed_case(run, "churn"), ROUNDS, cheap,
		  (Guest){ .end = LAB_END_FAULT, .console = oops_console });
	run_finish(run);
	g_assert_null(AT(ITEM(run_case(run, 0), "metrics", 0), "interval"));
	assert_holds(run_render(run, "text"), "op 5,000 insn - -");
	g_assert_false(holds(run_render(run, "html"), "nan"));
}

static void test_a_sweep_is_plotted_over_the_parameter_that_varies(void)
{
	g_autoptr(Run) run = run_new();

	for (const char *const *size = LAB_ARGV("4K", "2M"); *size; size++) {
		LabCase *spec = run_add_timed_case(run, "churn");

		lab_text_set(&spec->label, report_say(run->pool, "churn[size=%s]", *size));
		lab_pairs_set(spec->params, "loops", "100");
		lab_pairs_set(spec->params, "size", *size);
	}
	LAB_EACH (const LabCase, spec, run->group->scenario->cases)
		run_pairs(run, spec, ROUNDS, cheap, dear);
	run_finish(run);
	assert_holds(run_render(run, "html"), "<b>op</b> over size<");
	assert_holds(run_render(run, "html"), "<title>churn[size=2M]: 15,000 insn</title>");
}

static void test_functions_are_ranked_by_how_far_their_mean_cost_moved(void)
{
	g_autoptr(Run) run = run_new();
	LabCase *spec = run_add_timed_case(run, "churn");

	run_pairs(run, spec, ROUNDS, cheap, cheap);
	run_trials(run, spec, 0, 1, sampled("sys;unmap;rb_erase 300\nsys;fault 700\n"));
	run_trials(run, spec, 1, 2, sampled("sys;unmap;walk;walk 1100\nsys;fault 700\nnonsense\n"));
	run_trials(run, spec, 1, 1, sampled("sys;unmap;walk;walk 1500\nsys;fault 700\nsys;x -5\n"));
	run_finish(run);
	json_object *callgraph = AT(run_case(run, 0), "callgraph");
	json_object *walk = ITEM(callgraph, "functions", 0), *patched = AT(callgraph, "patched");

	assert_text(walk, "name", "walk");
	g_assert_cmpint(INT(walk, "delta"), ==, 1300);
	g_assert_cmpint(INT(walk, "delta_total"), ==, 1300);
	assert_text(ITEM(callgraph, "functions", 1), "name", "rb_erase");
	g_assert_cmpint(INT(ITEM(callgraph, "functions", 2), "delta_total"), ==, 1000);
	g_assert_cmpuint(LENGTH(callgraph, "functions"), ==, 4);
	assert_holds(run_render(run, "text"), "100.0% sys 70.0% fault 30.0% unmap 30.0% rb_erase");
	assert_holds(run_render(run, "html"), "x=\"65%\" y=\"18\" width=\"35%\"");
	g_assert_true(lab_report_save(run->folder, run->report, NULL));
	g_autofree char *path = lab_runfolder_path(run->folder, NULL, TEXT(patched, "file"));
	g_autofree char *folded = lab_file_read(path, LAB_MIB, NULL, NULL);

	g_assert_cmpstr(folded, ==, "sys;fault 700\nsys;unmap;walk;walk 1300\n");
}

static void test_a_sampled_trial_that_failed_is_left_out(void)
{
	g_autoptr(Run) run = run_new();
	LabCase *spec = run_add_timed_case(run, "churn");
	Guest failed = sampled("sys 10\n");

	failed.status = 1;
	run_pairs(run, spec, 1, sampled("sys 1000\n"), failed);
	run_finish(run);
	json_object *callgraph = AT(run_case(run, 0), "callgraph");

	g_assert_cmpint(INT(AT(callgraph, "baseline"), "total"), ==, 1000);
	g_assert_false(FLAG(callgraph, "compared"));
	g_assert_cmpuint(LENGTH(callgraph, "functions"), ==, 0);
}

static void test_a_stack_of_any_depth_is_cut(void)
{
	g_autoptr(Run) run = run_new();
	g_autoptr(GString) stack = g_string_new("sys");

	for (int i = 0; i < 100000; i++)
		g_string_append(stack, ";f");
	g_string_append(stack, " 10\n");
	run_pairs(run, run_add_timed_case(run, "deep"), 1, sampled(stack->str),
		  sampled(stack->str));
	run_finish(run);
	g_assert_cmpuint(LENGTH(AT(AT(run_case(run, 0), "callgraph"), "patched"), "tree"), ==, 128);
	assert_holds(run_render(run, "html"), "class=\"flames\" height=\"2304\"");
}

static void test_figures_are_rounded_for_reading(void)
{
	g_autoptr(Pool) pool = lab_strings_new();
	g_autoptr(json_object) wall = json_tokener_parse("{\"clock\": \"wall\", \"unit\": \"ns\"}");
	g_autoptr(json_object) rate = json_tokener_parse("{\"unit\": \"ops/s\"}");

	g_assert_cmpstr(report_amount(pool, wall, 999.99), ==, "1 us");
	g_assert_cmpstr(report_amount(pool, wall, 12345678), ==, "12.35 ms");
	g_assert_cmpstr(report_amount(pool, rate, -123456.7), ==, "-123,457 ops/s");
	g_assert_cmpstr(report_change(pool, 0.00123), ==, "+0.12%");
	g_assert_cmpstr(report_change(pool, -0.00001), ==, "0%");
	g_assert_cmpstr(report_change(pool, 31), ==, "+3,100%");
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	ADD_TEST(a_metric_names_its_clock_and_what_that_cannot_see);
	ADD_TEST(a_side_that_crashed_is_not_compared);
	ADD_TEST(a_sweep_is_plotted_over_the_parameter_that_varies);
	ADD_TEST(functions_are_ranked_by_how_far_their_mean_cost_moved);
	ADD_TEST(a_sampled_trial_that_failed_is_left_out);
	ADD_TEST(a_stack_of_any_depth_is_cut);
	ADD_TEST(figures_are_rounded_for_reading);
	return g_test_run();
}
