/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The functions behind a change in a counter, and its growth over a sweep. */
#include "fixture.h"

#include <math.h>

/* Functions are separated by ';', and each is "NAME FILE COUNT INLINED...". */
static LabFunctionCounts *counts_of(const char *key, const char *text)
{
	LabFunctionCounts *counts = lab_function_counts_new();
	g_auto(GStrv) rows = g_strsplit(text, ";", -1);

	for (char **row = rows; *row; row++) {
		g_auto(GStrv) words = g_strsplit(g_strstrip(*row), " ", -1);
		LabFunctionCount *function = lab_function_count_new();

		function->name = g_strdup(words[0]);
		function->file = g_strdup(words[1]);
		lab_values_set(function->counts, key, g_ascii_strtod(words[2], NULL));
		for (char **callee = words + 3; *callee; callee++)
			lab_strings_add(function->inlined, *callee, NULL);
		g_ptr_array_add(counts->functions, function);
	}
	return counts;
}

static LabBreakdown *break_down(const LabMetric *metric, const char *key, const char *baseline,
				const char *patched)
{
	g_autoptr(LabFunctionCounts) before = counts_of(key, baseline);
	g_autoptr(LabFunctionCounts) after = counts_of(key, patched);

	return lab_break_down(metric, (const LabFunctionCounts *[]){ before, after });
}

/* A row is "NAME CHANGE", with +INLINED and =REPLACED after the name. */
static void check(const char *baseline, const char *patched, const char *expected)
{
	g_autoptr(LabBreakdown) breakdown =
		break_down(&(LabMetric){ .name = "op" }, "insn.kernel", baseline, patched);
	g_autoptr(GString) text = g_string_new(NULL);

	LAB_EACH (const LabMove, move, breakdown->functions) {
		g_string_append_printf(text, "%s%s", text->len ? "; " : "", move->name);
		LAB_EACH (const char, name, move->inlined)
			g_string_append_printf(text, "+%s", name);
		LAB_EACH (const char, name, move->replaced)
			g_string_append_printf(text, "=%s", name);
		g_string_append_printf(text, " %+g", move->patched - move->baseline);
	}
	g_assert_cmpstr(text->str, ==, expected);
}

static void functions_are_ranked_by_their_change(void)
{
	check("a a.c 100; b a.c 50; c a.c 9", "a a.c 103; b a.c 40; c a.c 9; d d.c 7",
	      "b -10; d +7; a +3");
	check("a a.c 100; a.cold a.c 5", "a.isra.0 a.c 105", "");
}

static void inlining_is_no_move(void)
{
	check("a a.c 100; b a.c 500", "a a.c 596 b", "a+b -4");
	check("a a.c 596 b", "a a.c 100; b a.c 520", "a+b +24");
	check("a a.c 100; c c.c 100; b a.c 500", "a a.c 400 b; c c.c 310 b", "c+b +10");
	check("a a.c 100; b a.c 500; c a.c 200", "a a.c 803 b c", "a+b+c +3");
	/* It still runs for another caller. */
	check("a a.c 100; b a.c 500", "a a.c 305 b; b a.c 300", "a+b +5");
	/* The caller had it inlined all along, so these are two changes. */
	check("a a.c 100 b; b a.c 500", "a a.c 305 b; b a.c 300", "a +205; b -200");
}

static void renaming_is_no_move(void)
{
	check("old a.c 500; x a.c 1", "new a.c 510; near a.c 440; x a.c 1",
	      "near +440; new=old +10");
	check("old a.c 500", "new b.c 510", "new +510; old -500");
	check("old a.c 500", "new a.c 900", "new +900; old -500");
}

static void a_metric_is_explained_by_its_own_counts(void)
{
	g_autoptr(LabBreakdown) span =
		break_down(&(LabMetric){ .name = "op" }, "span op", "a a.c 1", "a a.c 2");
	g_autoptr(LabBreakdown) flushes =
		break_down(&(LabMetric){ .name = "tlbi.local", .counter = TRUE }, "tlbi.local",
			   "a a.c 0", "a a.c 2");

	g_assert_true(span->span && span->patched == 2);
	g_assert_cmpstr(flushes->counter, ==, "tlbi.local");
	g_assert_true(!flushes->span && flushes->patched == 2);
}

static char *random_functions(GRand *dice, double *sum)
{
	GString *text = g_string_new("main a.c 1");

	*sum = 1;
	for (int i = 0; i < 30; i++) {
		int count = g_rand_int_range(dice, 1, 1000);

		if (g_rand_boolean(dice))
			continue;
		*sum += count;
		g_string_append_printf(text, "; f%d %d.c %d f%d f%d", i, i % 2, count,
				       g_rand_int_range(dice, 0, 30),
				       g_rand_int_range(dice, 0, 30));
	}
	return g_string_free(text, FALSE);
}

static void the_rows_always_add_up(void)
{
	g_autoptr(GRand) dice = g_rand_new_with_seed(1);

	for (int i = 0; i < 500; i++) {
		double before, after, moved = 0;
		g_autofree char *baseline = random_functions(dice, &before);
		g_autofree char *patched = random_functions(dice, &after);
		g_autoptr(LabBreakdown) breakdown =
			break_down(&(LabMetric){ .name = "op" }, "insn.kernel", baseline, patched);

		LAB_EACH (const LabMove, move, breakdown->functions) {
			g_assert_true(move->baseline >= 0 && move->patched >= 0);
			moved += move->patched - move->baseline;
		}
		g_assert_true(breakdown->baseline == before && breakdown->patched == after);
		g_assert_cmpfloat(moved, ==, after - before);
	}
}

static LabGrowth fit(gsize points, const double *counts)
{
	return lab_fit_growth((const double[]){ 2, 3, 4, 8 }, counts, points, 2, 100);
}

static void growth_takes_the_simplest_law_that_fits(void)
{
	LabGrowth flat = fit(3, (const double[]){ 100, 102, 98 });
	LabGrowth line = fit(4, (const double[]){ 64, 128, 192, 448 });
	LabGrowth square = fit(4, (const double[]){ 20, 60, 120, 560 });

	g_assert_true(flat.law == LAB_GROWTH_CONSTANT && line.law == LAB_GROWTH_LINEAR &&
		      square.law == LAB_GROWTH_QUADRATIC);
	g_assert_cmpfloat_with_epsilon(flat.extrapolated, 100, 1e-6);
	g_assert_cmpfloat_with_epsilon(line.extrapolated, 64 * 99, 1e-6);
	g_assert_cmpfloat_with_epsilon(square.extrapolated, 10 * 100 * 99, 1e-6);
}

static void no_figure_is_made_up(void)
{
	g_assert_cmpint(fit(3, (const double[]){ 400, 900, 1600 }).law, ==, LAB_GROWTH_IRREGULAR);
	g_assert_cmpint(fit(3, (const double[]){ 100, 104, 108 }).law, ==, LAB_GROWTH_LINEAR);
	/* Any three points lie on a parabola. */
	g_assert_cmpint(fit(3, (const double[]){ 10, 90, 20 }).law, ==, LAB_GROWTH_IRREGULAR);
	g_assert_true(isnan(fit(4, (const double[]){ 10, 90, 20, 70 }).extrapolated));
	g_assert_true(isnan(fit(3, (const double[]){ 90, 60, 30 }).extrapolated));
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	ADD_TEST(functions_are_ranked_by_their_change);
	ADD_TEST(inlining_is_no_move);
	ADD_TEST(renaming_is_no_move);
	ADD_TEST(a_metric_is_explained_by_its_own_counts);
	ADD_TEST(the_rows_always_add_up);
	ADD_TEST(growth_takes_the_simplest_law_that_fits);
	ADD_TEST(no_figure_is_made_up);
	return g_test_run();
}
