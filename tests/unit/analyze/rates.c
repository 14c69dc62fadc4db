/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The error rates of the two sequential rules. docs/statistics.md quotes what this prints. */
#include "fixture.h"
#include "statistics.h"

#include <math.h>

#define RUNS 10000
#define MOST 100 /* trials a side */

typedef struct {
	double verdict[LAB_VERDICT_ERROR + 1]; /* the share of runs that end in each */
	double rounds;			       /* on average */
} Rates;

/* The rule's answer to each pair of counts after each round, worked out when first needed. */
typedef struct {
	gint64 least, budget;
	LabRuling *rulings[MOST + 1];
} Rulings;

static const LabRuling *ruling_at(Rulings *all, gint64 n, gint64 a, gint64 b)
{
	LabTrialRule rule = { .least = all->least, .budget = all->budget, .left = all->budget - n };

	if (!all->rulings[n])
		all->rulings[n] = g_new0(LabRuling, (n + 1) * (n + 1));

	LabRuling *ruling = &all->rulings[n][a * (n + 1) + b];

	if (ruling->p_value == 0)
		*ruling = lab_rule_trials(&rule, n, a, b);
	return ruling;
}

static void rulings_clear(Rulings *all)
{
	for (int n = 0; n <= MOST; n++)
		g_free(all->rulings[n]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rulings, rulings_clear)

typedef double Counts[MOST + 1][MOST + 1]; /* chances, by the bad trials of each side */

static void run_round(Counts counts, gint64 n, double baseline, double patched)
{
	for (gint64 a = n + 1; a >= 0; a--)
		for (gint64 b = 0; b <= n; b++)
			counts[a][b] = counts[a][b] * (1 - baseline) +
				       (a ? counts[a - 1][b] * baseline : 0);
	for (gint64 a = 0; a <= n + 1; a++)
		for (gint64 b = n + 1; b >= 0; b--)
			counts[a][b] =
				counts[a][b] * (1 - patched) + (b ? counts[a][b - 1] * patched : 0);
}

/* Follows the chance of every pair of counts through the rule, so the result is exact. */
static Rates exact_rates(Rulings *all, double baseline, double patched)
{
	Counts *due[MOST + 1] = { g_new0(Counts, 1) }; /* by the round of their next look */
	Rates rates = { 0 };

	(*due[0])[0][0] = 1;
	for (gint64 n = 0; n <= all->budget; n++) {
		g_autofree Counts *now = g_steal_pointer(&due[n]);

		for (gint64 cell = 0; now && cell < (n + 1) * (n + 1); cell++) {
			gint64 a = cell / (n + 1), b = cell % (n + 1);
			double chance = (*now)[a][b];
			const LabRuling *ruling = chance > 0 ? ruling_at(all, n, a, b) : NULL;

			if (ruling && ruling->more) {
				gint64 next = n + ruling->more;

				due[next] = due[next] ?: g_new0(Counts, 1);
				(*due[next])[a][b] += chance;
			} else if (ruling) {
				rates.verdict[ruling->verdict] += chance;
				rates.rounds += chance * (double)n;
			}
		}
		for (gint64 later = n + 1; later <= all->budget; later++)
			if (due[later])
				run_round(*due[later], n, baseline, patched);
	}
	return rates;
}

static void equal_sides_differ_by_chance_in_at_most_one_run_of_100(void)
{
	static const int plans[][2] = { { 3, 40 }, { 1, 40 },  { 5, 5 },   { 3, 10 },  { 3, 20 },
					{ 7, 31 }, { 40, 40 }, { 20, 60 }, { 3, MOST } };

	for (gsize i = 0; i < G_N_ELEMENTS(plans); i++) {
		g_auto(Rulings) all = { .least = plans[i][0], .budget = plans[i][1] };
		double worst = 0;

		for (int percent = 1; percent < 100; percent += i ? 7 : 1) {
			Rates rates = exact_rates(&all, percent / 100.0, percent / 100.0);
			double sum = 0;

			for (gsize v = 0; v < G_N_ELEMENTS(rates.verdict); v++)
				sum += rates.verdict[v];
			g_assert_cmpfloat_with_epsilon(sum, 1, 1e-9);
			/* Twice, for the mirror image: the patched side seeming better. */
			worst = MAX(worst, 2 * MAX(rates.verdict[LAB_VERDICT_REGRESSION],
						   rates.verdict[LAB_VERDICT_FIXED]));
		}
		g_test_message("trials %d, budget %d: false alarms at most %.2f%%", plans[i][0],
			       plans[i][1], 100 * worst);
		g_assert_cmpfloat(worst, <=, 0.01);
	}
}

static void a_bug_of_one_run_in_three_is_usually_decided(void)
{
	for (int least = 3; least <= 10; least += 7) {
		g_auto(Rulings) all = { .least = least, .budget = LAB_DEFAULT_BUDGET };

		for (int one_in = 2; one_in <= 5; one_in++) {
			Rates broken = exact_rates(&all, 0, 1.0 / one_in);
			Rates fixed = exact_rates(&all, 1.0 / one_in, 0);
			double caught = broken.verdict[LAB_VERDICT_REGRESSION];

			g_test_message(
				"trials %d, 1 in %d: regression %.1f%%, pass %.1f%%, %.0f rounds",
				least, one_in, 100 * caught, 100 * broken.verdict[LAB_VERDICT_PASS],
				broken.rounds);
			g_assert_cmpfloat_with_epsilon(fixed.verdict[LAB_VERDICT_FIXED], caught,
						       1e-9);
			if (one_in <= 3)
				g_assert_cmpfloat(caught, >, least == 3 ? 0.65 : 0.95);
		}
	}
}

typedef struct {
	const char *name;
	double spread;	 /* of the logarithm of a boot's time */
	double outliers; /* the chance that a boot takes up to four times as long */
	double drift;	 /* of the logarithm, from one boot to the next */
	double threshold;
	gboolean exact;
} Host;

/* The noise is a normal part plus an exponential one, which only ever slows a boot down. */
static double boot(const Host *host, GRand *random, double *level, double trend)
{
	double noise = 0.6 * normal(random) - 0.8 * log(1 - g_rand_double(random));
	double stall =
		g_rand_double(random) < host->outliers ? g_rand_double_range(random, 1, 4) : 1;

	*level += trend + host->drift * normal(random);
	return 1e6 * exp(*level + host->spread * noise) * stall;
}

static LabEstimate simulate(const Host *host, GRand *random, double change)
{
	LabMetricRule rule = { .least = LAB_DEFAULT_TRIALS,
			       .budget = LAB_DEFAULT_BUDGET,
			       .alpha = LAB_ALPHA,
			       .threshold = host->threshold,
			       .accept = NAN,
			       .exact = host->exact };
	double times[2][LAB_DEFAULT_BUDGET], level = 0, trend = host->drift * normal(random);

	for (gint64 pairs = 0;;) {
		rule.left = rule.budget - pairs;

		LabEstimate estimate = lab_rule_metric(&rule, times[0], times[1], pairs);

		if (!estimate.more)
			return estimate;
		for (gint64 end = pairs + estimate.more; pairs < end; pairs++) {
			/* The side that goes first alternates. */
			times[pairs % 2][pairs] = boot(host, random, &level, trend);
			times[1 - pairs % 2][pairs] = boot(host, random, &level, trend);
			times[1][pairs] *= 1 + change;
		}
	}
}

static void count(Rates *rates, const LabEstimate *estimate)
{
	rates->verdict[estimate->verdict] += 1.0 / RUNS;
	rates->rounds += (double)estimate->used / RUNS;
}

static const Host hosts[] = {
	{ "instructions, 1 vCPU", 0.0001, 0, 0, 0.01, TRUE },
	{ "instructions, 2 vCPUs", 0.03, 0, 0, 0.01, TRUE },
	{ "wall, quiet", 0.03, 0.02, 0.003, 0.05, FALSE },
	{ "wall, busy", 0.3, 0.05, 0.02, 0.2, FALSE },
};

static void metrics_keep_their_error_rates(void)
{
	for (const Host *host = hosts; host < hosts + G_N_ELEMENTS(hosts); host++) {
		g_autoptr(GRand) random = g_rand_new_with_seed(4);
		Rates same = { 0 }, twice = { 0 }, promised = { 0 };

		for (int run = 0; run < RUNS; run++) {
			LabEstimate none = simulate(host, random, 0);
			LabEstimate doubled = simulate(host, random, 2 * host->threshold);
			LabEstimate found = simulate(host, random, none.detectable);

			count(&same, &none);
			count(&twice, &doubled);
			count(&promised, &found);
		}

		double alarms =
			same.verdict[LAB_VERDICT_REGRESSION] + same.verdict[LAB_VERDICT_IMPROVED];

		g_test_message(
			"%s: no change: alarms %.2f%%, unchanged %.1f%%, %.1f rounds; twice the "
			"threshold: unchanged %.2f%%, regression %.1f%%, %.1f rounds; "
			"detectable found %.1f%%",
			host->name, 100 * alarms, 100 * same.verdict[LAB_VERDICT_UNCHANGED],
			same.rounds, 100 * twice.verdict[LAB_VERDICT_UNCHANGED],
			100 * twice.verdict[LAB_VERDICT_REGRESSION], twice.rounds,
			100 * promised.verdict[LAB_VERDICT_REGRESSION]);
		g_assert_cmpfloat(alarms, <=, 0.01);
		g_assert_cmpfloat(twice.verdict[LAB_VERDICT_UNCHANGED], <=, 0.01);
		g_assert_cmpfloat(promised.verdict[LAB_VERDICT_REGRESSION], >=, 0.8);
	}
}

static void clear_changes_are_decided_early(void)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(5);
	Rates threefold = { 0 };

	for (int run = 0; run < RUNS; run++) {
		LabEstimate small = simulate(&hosts[0], random, 0.02);
		LabEstimate large = simulate(&hosts[3], random, -2.0 / 3);

		assert_verdict(small.verdict, "regression");
		g_assert_cmpint(small.used, <=, 6);
		count(&threefold, &large);
	}
	g_test_message("three times as fast on a busy host: improved %.1f%%, %.1f rounds",
		       100 * threefold.verdict[LAB_VERDICT_IMPROVED], threefold.rounds);
	g_assert_cmpfloat(threefold.verdict[LAB_VERDICT_IMPROVED], >, 0.99);
	g_assert_cmpfloat(threefold.rounds, <, 20);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	ADD_TEST(equal_sides_differ_by_chance_in_at_most_one_run_of_100);
	ADD_TEST(a_bug_of_one_run_in_three_is_usually_decided);
	ADD_TEST(metrics_keep_their_error_rates);
	ADD_TEST(clear_changes_are_decided_early);
	return g_test_run();
}
