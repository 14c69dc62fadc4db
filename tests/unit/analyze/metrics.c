/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Verdicts from measurements. */
#include "fixture.h"

#include <math.h>

#define OP(value) "say METRIC op " #value " ns"
#define RATE(value) "say METRIC rate " #value " ops/s higher"
#define IPI(value) "time elapsed 5000; count ipi " #value

static const LabMetric *find(const Run *run, const char *name)
{
	LAB_EACH (const LabMetric, metric, run->judgement->metrics)
		if (g_str_equal(metric->name, name))
			return metric;
	return NULL;
}

/* Checks the first judged metric, the case that it decides, and the most rounds that it takes. */
static void check(const LabCase *spec, const char *baseline, const char *patched, const char *name,
		  const char *verdict, gint64 most, const char *reason)
{
	g_autoptr(Run) run = run_case(spec, baseline, patched);
	gboolean grave = g_str_equal(verdict, "regression") || g_str_equal(verdict, "inconclusive");

	assert_verdict(find(run, name)->verdict, verdict);
	assert_says(find(run, name)->reason, reason);
	assert_verdict(run->judgement->verdict, grave ? verdict : "pass");
	g_assert_cmpint(run->rounds[find(run, name)->clock], <=, most);
}

static void constant_samples_decide_in_a_few_rounds(void)
{
	g_autoptr(LabCase) spec = new_measured_case("");

	check(spec, OP(14263.32), OP(14263.32), "op", "unchanged", 3,
	      "instruction count unchanged");
	check(spec, OP(14263.32), OP(14270), "op", "unchanged", 3, "within 1%");
	check(spec, OP(5000), OP(5100), "op", "regression", 3, "+2.00%");
	check(spec, OP(5014), OP(14340), "op", "regression", 3, "2.9 times");
	check(spec, OP(5100), OP(5000), "op", "improved", 3, "better");
	check(spec, RATE(5100), RATE(5000), "rate", "regression", 3, "worse");
	check(spec, RATE(5000), RATE(5100), "rate", "improved", 3, "better");
	check(spec, OP(0), OP(0), "op", "unchanged", 3, "");
	check(spec, OP(0), OP(50), "op", "regression", 3, "from 0 to 50");
	check(spec, OP(-100), OP(-50), "op", "regression", 3, "+50");
	check(spec, OP(1000) "|" OP(3000) "|" OP(2000), OP(1050) "|" OP(3150) "|" OP(2100), "op",
	      "regression", 3, "+5.00%");
}

static void coarse_wall_times_that_agree_by_chance_raise_no_alarm(void)
{
	g_autoptr(LabCase) spec = new_measured_case("wall");
	g_autoptr(Run) run = run_new(spec);

	for (int round = 0; round < 4; round++) {
		run_add(run, LAB_MODE_WALL, OP(10), OP(20));
		assert_verdict(run_judge(run)->verdict, "inconclusive");
	}
	assert_verdict(run_finish(run, OP(10), OP(20))->verdict, "regression");
}

static void defaults_follow_the_clock_and_the_accelerator(void)
{
	g_autoptr(LabCase) spec = new_measured_case("instructions wall");

	for (const char *const *accel = LAB_ARGV("kvm", "tcg"); *accel; accel++) {
		g_autoptr(Run) run = run_new(spec);

		run->comparison.accel = *accel;
		g_assert_cmpint(run_judge(run)->more_plain, ==, 0);
		run_finish(run, "time elapsed 7", "time elapsed 7");

		const LabMetric *counted = run->judgement->metrics->pdata[0];
		const LabMetric *timed = run->judgement->metrics->pdata[1];

		g_assert_cmpint(run->judgement->patched->good, ==, 6);
		g_assert_cmpstr(counted->accel, ==, "tcg");
		g_assert_cmpfloat(counted->threshold, ==, 0.01);
		g_assert_cmpstr(timed->accel, ==, *accel);
		g_assert_cmpfloat(timed->threshold, ==, g_str_equal(*accel, "kvm") ? 0.05 : 0.2);
	}
	spec->profile->debug = TRUE;
	check(spec, OP(1), OP(1), "op", "unchanged", 3, "debug kernel");
}

static void accepted_costs_must_be_shown_within_their_bound(void)
{
	g_autoptr(LabCase) spec = new_measured_case("");

	lab_values_set(spec->accept, "op", 0.5);
	check(spec, OP(1000), OP(1400), "op", "accepted", 3, "accepted 50%");
	check(spec, OP(1000), OP(1600), "op", "regression", 3, "beyond the accepted 50%");
	check(spec, OP(1000), OP(1000), "op", "unchanged", 3, "");
	check(spec, OP(1000), OP(1300) "|" OP(1650) "|...", "op", "inconclusive", 40, "undecided");
}

static void small_counters_raise_no_alarm(void)
{
	g_autoptr(LabCase) spec = new_measured_case("");

	lab_strings_add(spec->measure->counters, "ipi", NULL);
	check(spec, IPI(0), IPI(0), "ipi", "unchanged", 3, "or one count");
	check(spec, IPI(0), IPI(1), "ipi", "unchanged", 3, "from 0 to 1");
	check(spec, IPI(2), IPI(1), "ipi", "unchanged", 3, "");
	check(spec, IPI(0), IPI(64), "ipi", "regression", 3, "from 0 to 64");
	check(spec, IPI(2) "|" IPI(3) "|" IPI(1) "|...", IPI(64) "|" IPI(61) "|" IPI(67) "|...",
	      "ipi", "regression", 6, "times");
}

static void unjudged_figures_are_only_shown(void)
{
	g_autoptr(LabCase) spec = new_measured_case("");
	g_autoptr(Run) run = run_case(
		spec, OP(9) "; time elapsed 100; count still 70; count moved 2; count nudged 0",
		OP(9) "; time elapsed 900; count still 71; count moved 64; count nudged 1");

	assert_verdict(run->judgement->verdict, "pass");
	g_assert_true(find(run, "op")->judged);
	g_assert_false(find(run, "elapsed")->judged);
	g_assert_cmpfloat_with_epsilon(find(run, "moved")->change, 31, 1e-9);
	g_assert_null(find(run, "still"));
	g_assert_null(find(run, "nudged"));
}

static void a_missing_metric_is_inconclusive(void)
{
	g_autoptr(LabCase) spec = new_measured_case("");

	check(spec, OP(1), "time elapsed 1", "op", "inconclusive", 3,
	      "patched kernel reported it in 0");
	check(spec, OP(1), "|" OP(1), "op", "inconclusive", 3, "in 2 of 3");
	check(spec, OP(1), "say METRIC op 1 us", "op", "inconclusive", 3, "unit");
	check(spec, "", "", "elapsed", "inconclusive", 3, "no trial reported");
	lab_values_set(spec->accept, "rat", 0.5);
	check(spec, RATE(1), RATE(1), "rat", "inconclusive", 3, "they reported rate");
	g_ptr_array_set_size(spec->accept, 0);
	lab_strings_add(spec->measure->metrics, "rates", NULL);
	check(spec, RATE(1), RATE(1), "rates", "inconclusive", 3, "did you mean \"rate\"");
}

static void a_side_that_crashed_has_no_timing(void)
{
	static const char *const rows[][2] = {
		{ OP(1) "; finding oops case O; end fault case", "fixed" },
		{ OP(1) "; exit 1", "fixed" },
		{ OP(1) "; exit 4", "enabled" },
	};
	g_autoptr(LabCase) spec = new_measured_case("");

	for (gsize i = 0; i < G_N_ELEMENTS(rows); i++) {
		g_autoptr(Run) run = run_case(spec, rows[i][0], OP(70));
		const LabMetric *metric = find(run, "op");

		assert_verdict(run->judgement->verdict, rows[i][1]);
		g_assert_false(metric->compared);
		g_assert_true(isnan(metric->baseline) && isnan(metric->change));
		g_assert_cmpfloat(metric->patched, ==, 70);
		assert_says(metric->reason, "the baseline has no timing");
	}
}

static void claims_follow_the_metrics(void)
{
	static const struct {
		const char *patched, *faster, *unchanged;
	} rows[] = {
		{ OP(900) ";" RATE(1000), "pass", "refuted" },
		{ OP(1000) ";" RATE(1000), "refuted", "pass" },
		{ OP(900) ";" RATE(500), "refuted", "refuted" },
		{ OP(900) ";" RATE(950), "pass", "refuted" },
		{ OP(1000) ";" RATE(950), "refuted", "refuted" },
		{ OP(900), "inconclusive", "inconclusive" },
	};
	g_autoptr(LabCase) spec = new_measured_case("");

	lab_values_set(spec->accept, "rate", 0.1);
	for (gsize i = 0; i < G_N_ELEMENTS(rows); i++) {
		spec->claim = LAB_CLAIM_FASTER;

		g_autoptr(Run) run = run_case(spec, OP(1000) ";" RATE(1000), rows[i].patched);

		assert_verdict(run->judgement->claim, rows[i].faster);
		spec->claim = LAB_CLAIM_UNCHANGED;
		assert_verdict(run_judge(run)->claim, rows[i].unchanged);
	}
}

static double width(const LabCase *spec, const char *more, gint64 series)
{
	g_autoptr(Run) run = run_new(spec);

	run->comparison.timed_series = series;
	for (int round = 0; round < 3; round++) {
		g_autofree char *script =
			g_strdup_printf("say METRIC op %d ns; %s", 9000 + round, more);

		run_add(run, LAB_MODE_INSTRUCTIONS, OP(9000), script);
	}
	run_judge(run);
	return find(run, "op")->high - find(run, "op")->low;
}

static void each_judged_metric_and_series_widens_the_interval(void)
{
	g_autoptr(LabCase) spec = new_measured_case("");

	g_assert_cmpfloat(width(spec, "", 2), >, 1.3 * width(spec, "", 1));
	g_assert_cmpfloat(width(spec, RATE(1), 1), ==, width(spec, "", 2));
	g_assert_cmpfloat(width(spec, "time user 1", 1), ==, width(spec, "", 1));
}

#define SMP(op, kernel, user) OP(op) "; count insn.kernel " #kernel "; count insn.user " #user

static LabCase *new_smp_case(const char *clocks)
{
	LabCase *spec = new_measured_case(clocks);

	spec->machine = spec->machine ?: lab_machine_new();
	spec->machine->cpus = 2;
	return spec;
}

static void time_that_vcpus_shared_decides_nothing(void)
{
	g_autoptr(LabCase) spec = new_smp_case("instructions");
	g_autoptr(Run) halved = run_case(spec, SMP(200, 9000, 500), SMP(100, 9000, 500));
	g_autoptr(Run) uncounted = run_case(spec, OP(100), OP(200));

	g_assert_true(find(halved, "op")->turns && !find(halved, "op")->judged);
	assert_says(find(halved, "op")->reason, "guest time");
	assert_verdict(uncounted->judgement->verdict, "inconclusive");
	assert_says(uncounted->judgement->reason, "op is guest time that several vCPUs shared");
	check(spec, SMP(100, 9000, 500), SMP(200, 9000, 500), "insn.kernel", "unchanged", 3, "");
	check(spec, SMP(100, 9000, 500), SMP(100, 9900, 500), "insn.kernel", "regression", 3,
	      "+10");
	lab_values_set(spec->accept, "op", 0.5);
	check(spec, SMP(100, 9000, 500), SMP(100, 9900, 500), "insn.kernel", "accepted", 3, "50%");
}

static void a_fixed_time_of_less_work_is_no_pass(void)
{
	g_autoptr(LabCase) spec = new_smp_case("instructions");

	check(spec, SMP(100, 9000, 500), SMP(125, 9050, 400), "insn.user", "inconclusive", 3,
	      "did not do the same work");
	lab_strings_add(spec->measure->counters, "insn.user", NULL);
	check(spec, SMP(100, 9000, 500), SMP(125, 9900, 400), "insn.kernel", "inconclusive", 3,
	      "same work");
}

static void a_breakdown_trial_changes_no_verdict(void)
{
	g_autoptr(LabCase) spec = new_measured_case("");
	g_autoptr(Run) run = run_case(spec, OP(100), OP(200));

	run_add(run, LAB_MODE_BREAKDOWN, OP(100), "end deadline case");
	assert_verdict(run_judge(run)->verdict, "regression");
}

static void only_what_comes_from_the_instruction_clock_is_set_aside(void)
{
	g_autoptr(LabCase) wall = new_smp_case("wall");
	g_autoptr(LabCase) spec = new_smp_case("instructions");

	lab_strings_add(wall->measure->metrics, "tlbi.broadcast", NULL);
	lab_strings_add(wall->measure->counters, "tlbi.broadcast", NULL);
	check(wall, OP(1000), OP(3000), "op", "regression", 9, "wall time");
	check(spec, "say METRIC size 100 pages", "say METRIC size 200 pages", "size", "regression",
	      3, "");
}

static void a_rate_is_known_by_its_unit(void)
{
	g_autoptr(LabCase) spec = new_smp_case("instructions");

	for (const char *const *unit =
		     LAB_ARGV("ops/s", "IOPS", "Mbps", "kHz", "score", "pages", "maps", "%");
	     *unit; unit++) {
		g_autofree char *line = g_strdup_printf("say METRIC op 5 %s higher", *unit);
		g_autoptr(Run) run = run_case(spec, line, line);

		g_assert_cmpint(find(run, "op")->judged, ==,
				g_strv_contains(LAB_ARGV("pages", "maps", "%"), *unit));
	}
}

static void gauges_are_not_shown_as_costs(void)
{
	g_autoptr(LabCase) spec = new_measured_case("");
	g_autoptr(Run) run =
		run_case(spec, OP(1) "; count vmstat.nr_free_pages -9; count vmstat.nr_dirtied 9",
			 OP(1) "; count vmstat.nr_free_pages 90; count vmstat.nr_dirtied 90");

	g_assert_null(find(run, "vmstat.nr_free_pages"));
	g_assert_nonnull(find(run, "vmstat.nr_dirtied"));
}

static void a_thousand_trials_are_judged(void)
{
	g_autoptr(LabCase) spec = new_measured_case("wall");

	spec->trials = spec->budget = 1000;
	check(spec, OP(90) "|" OP(110) "|...", OP(100) "|" OP(80) "|" OP(125) "|...", "op",
	      "unchanged", 1000, "emulated wall time unchanged within 20%");
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	ADD_TEST(constant_samples_decide_in_a_few_rounds);
	ADD_TEST(coarse_wall_times_that_agree_by_chance_raise_no_alarm);
	ADD_TEST(defaults_follow_the_clock_and_the_accelerator);
	ADD_TEST(accepted_costs_must_be_shown_within_their_bound);
	ADD_TEST(small_counters_raise_no_alarm);
	ADD_TEST(unjudged_figures_are_only_shown);
	ADD_TEST(a_missing_metric_is_inconclusive);
	ADD_TEST(a_side_that_crashed_has_no_timing);
	ADD_TEST(claims_follow_the_metrics);
	ADD_TEST(each_judged_metric_and_series_widens_the_interval);
	ADD_TEST(time_that_vcpus_shared_decides_nothing);
	ADD_TEST(a_fixed_time_of_less_work_is_no_pass);
	ADD_TEST(only_what_comes_from_the_instruction_clock_is_set_aside);
	ADD_TEST(a_breakdown_trial_changes_no_verdict);
	ADD_TEST(a_rate_is_known_by_its_unit);
	ADD_TEST(gauges_are_not_shown_as_costs);
	ADD_TEST(a_thousand_trials_are_judged);
	return g_test_run();
}
