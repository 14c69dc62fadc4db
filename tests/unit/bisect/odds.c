/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "search.h"

#include <math.h>

static void matches_fishers_test(void)
{
	/* With equal numbers of trials, the two-sided p is twice the one-sided. */
	for (gint64 shown = 3; shown <= 20; shown++)
		g_assert_cmpfloat_with_epsilon(
			2 *
				odds_missed(
					&(LabBisectTally){ .shown = shown, .clean = 20 - shown },
					20) /
				lab_fisher(shown, 20, 0, 20),
			1, 1e-9);
}

static void asks_for_the_fewest_trials(void)
{
	LabBisectTally always = { .shown = 8 }, third = { .shown = 8, .clean = 16 };
	LabBisectTally surer = { .shown = 80, .clean = 160 };
	gint64 trials = lab_bisect_trials(&third, 0.001, 400);

	g_assert_cmpint(lab_bisect_trials(&always, 0.001, 400), ==, 5);
	g_assert_cmpfloat(odds_missed(&third, trials), <=, 0.001);
	g_assert_cmpfloat(odds_missed(&third, trials - 1), >, 0.001);
	g_assert_cmpint(lab_bisect_trials(&surer, 0.001, 400), <, trials);
	g_assert_cmpint(lab_bisect_trials(&(LabBisectTally){ .clean = 9 }, 0.001, 400), ==, 401);
}

/* The rate is learnt from 8 reproductions, and may be luck; the risk must hold all the same. */
static void holds_the_risk_at_any_rate(void)
{
	static const double rates[] = { 0.02, 0.1, 1.0 / 3, 0.5, 0.8, 0.95 };

	for (gsize i = 0; i < G_N_ELEMENTS(rates); i++) {
		double miss = 1 - rates[i], risk = 0, chance = pow(rates[i], 8);

		for (gint64 clean = 0; clean < 2000; clean++) {
			LabBisectTally seen = { .shown = 8, .clean = clean };

			risk += chance *
				pow(miss, (double)lab_bisect_trials(&seen, 0.002, G_MAXINT));
			chance *= miss * (double)(clean + 8) / (double)(clean + 1);
		}
		g_assert_cmpfloat(risk, <=, 0.002);
		/* Nor should it waste trials where they are many. */
		g_assert_true(rates[i] > 0.4 || risk > 0.0005);
	}
}

static void stops_a_probe(void)
{
	const Goal goal = { .shown = 1, .clean = 10, .most = 23 };

	g_assert_cmpint(odds_wanted(&goal, &(LabBisectTally){ .clean = 4, .lost = 1 }), ==, 6);
	g_assert_cmpint(odds_wanted(&goal, &(LabBisectTally){ .clean = 4, .shown = 1 }), ==, 0);
	g_assert_cmpint(odds_wanted(&goal, &(LabBisectTally){ .other = 3 }), ==, 0);
	g_assert_cmpint(odds_wanted(&goal, &(LabBisectTally){ .clean = 4, .lost = 19 }), ==, 0);
}

static LabBisectMark place(const LabMetric *ends, double low, double high)
{
	return odds_place(ends, &(LabMetric){ .low = low, .high = high });
}

static void places_a_metric_by_its_whole_interval(void)
{
	const LabMetric up = { .change = 0.1 }, down = { .change = -0.1 };

	g_assert_cmpint(place(&up, -0.01, 0.04), ==, LAB_BISECT_GOOD);
	g_assert_cmpint(place(&up, 0.06, 0.2), ==, LAB_BISECT_BAD);
	g_assert_cmpint(place(&up, 0.04, 0.2), ==, LAB_BISECT_SKIP);
	g_assert_cmpint(place(&up, NAN, NAN), ==, LAB_BISECT_SKIP);
	g_assert_cmpint(place(&down, -0.04, 0.2), ==, LAB_BISECT_GOOD);
	g_assert_cmpint(place(&down, -0.2, -0.06), ==, LAB_BISECT_BAD);
}

static void measures_a_count_from_zero_against_the_bad_end(void)
{
	const LabMetric ends = { .counter = TRUE, .baseline = 0, .patched = 64, .change = NAN };

	g_assert_true(odds_from_bad_end(&ends));
	g_assert_cmpint(place(&ends, -1, -0.9), ==, LAB_BISECT_GOOD);
	g_assert_cmpint(place(&ends, -0.1, 0.1), ==, LAB_BISECT_BAD);
	g_assert_cmpfloat(odds_share(&ends, &(LabMetric){ .patched = 48, .change = NAN }), ==,
			  0.75);
}

static void add_step(LabBisection *result, LabBisectPurpose purpose, LabBisectMark mark,
		     double change)
{
	LabBisectStep *step = lab_bisect_step_new();

	step->purpose = purpose;
	step->mark = mark;
	step->metric = lab_metric_new();
	step->metric->baseline = 100;
	step->metric->low = change - 0.0005;
	step->metric->high = change + 0.0005;
	g_ptr_array_add(result->steps, step);
}

static void bounds_the_share_of_the_commit_at_the_midpoint(void)
{
	/* A throughput that falls is a cost too. */
	for (int sign = -1; sign <= 1; sign += 2) {
		g_autoptr(LabBisection) result = lab_bisection_new();

		g_assert_true(isnan(lab_bisect_midpoint_share(result)));
		result->target = lab_bisect_target_new();
		result->target->metric = lab_metric_new();
		result->target->metric->baseline = 100;
		result->target->metric->change = sign * 0.04;
		g_assert_cmpfloat(lab_bisect_midpoint_share(result), ==, 1);
		add_step(result, LAB_BISECT_SEARCH, LAB_BISECT_GOOD, sign * 0.018);
		add_step(result, LAB_BISECT_SEARCH, LAB_BISECT_BAD, sign * 0.023);
		g_assert_cmpfloat_with_epsilon(lab_bisect_midpoint_share(result), 0.15, 0.01);
		add_step(result, LAB_BISECT_SEARCH, LAB_BISECT_SKIP, sign * 0.02);
		g_assert_cmpfloat_with_epsilon(lab_bisect_midpoint_share(result), 0.1, 0.01);
		/* Those two lay on different branches, as the suspect's own parent shows. */
		add_step(result, LAB_BISECT_CONFIRM, LAB_BISECT_UNMARKED, sign * 0.022);
		g_assert_cmpfloat_with_epsilon(lab_bisect_midpoint_share(result), 0.56, 0.01);
		/* Shares are of the difference, however large the ratio. */
		result->target->metric->change = sign * 0.4;
		((LabBisectStep *)result->steps->pdata[3])->metric->baseline = 1000;
		g_assert_cmpfloat_with_epsilon(lab_bisect_midpoint_share(result), 0.56, 0.01);
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
#define ADD(test) g_test_add_func("/odds/" #test, test)
	ADD(matches_fishers_test);
	ADD(asks_for_the_fewest_trials);
	ADD(holds_the_risk_at_any_rate);
	ADD(stops_a_probe);
	ADD(places_a_metric_by_its_whole_interval);
	ADD(measures_a_count_from_zero_against_the_bad_end);
	ADD(bounds_the_share_of_the_commit_at_the_midpoint);
	return g_test_run();
}
