/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A measured case's metrics, and what they make of its verdict. */
#include "judge.h"
#include "observe.h"

#include <math.h>

#define THRESHOLD_INSTRUCTIONS 0.01
#define THRESHOLD_KVM 0.05
#define THRESHOLD_EMULATED 0.20
#define THRESHOLD_MOVED 0.05	   /* the least that gets an unjudged counter listed */
#define ROUNDS_AFTER_REGRESSION 13 /* other metrics get this many once the case is lost */

/* The comparison under one clock. */
typedef struct {
	LabJudge *judge;
	LabMode mode;
	const char *accel;
	gboolean compared;
	LabMetricRule rule;
	LabStrings *set_aside; /* see lab_judged_names() */
} Clock;

static double threshold_of(const LabCase *spec, LabMode mode, const char *accel)
{
	if (spec->measure->threshold > 0)
		return spec->measure->threshold;
	if (mode == LAB_MODE_INSTRUCTIONS)
		return THRESHOLD_INSTRUCTIONS;
	return g_strcmp0(accel, "kvm") == 0 ? THRESHOLD_KVM : THRESHOLD_EMULATED;
}

static void append_change(GString *text, const LabMetric *metric)
{
	if (isnan(metric->change))
		g_string_append_printf(text, "from %g to %g", metric->baseline, metric->patched);
	else if (metric->change >= 1)
		g_string_append_printf(text, "%.1f times the baseline", metric->change + 1);
	else
		g_string_append_printf(text, "%+.2f%%", 100 * metric->change);
	if (isfinite(metric->low) && metric->high < 1)
		g_string_append_printf(text, ", interval %+.2f%% to %+.2f%%", 100 * metric->low,
				       100 * metric->high);
}

static char *explain(const Clock *clock, const LabMetric *metric)
{
	const char *what = !lab_unit_is_time(metric->unit)	? "value" :
			   metric->turns			? "guest time" :
			   clock->mode == LAB_MODE_INSTRUCTIONS ? "instruction count" :
			   g_strcmp0(clock->accel, "kvm") == 0	? "wall time" :
								  "emulated wall time";
	GString *text = g_string_new(NULL);

	g_string_printf(text, "%s: %s ", metric->name, metric->counter ? "count" : what);
	if (metric->verdict == LAB_VERDICT_UNCHANGED)
		g_string_append_printf(text, "unchanged within %g%%%s", 100 * metric->threshold,
				       metric->counter ? " or one count" : "");
	else if (metric->verdict == LAB_VERDICT_ACCEPTED)
		g_string_append_printf(text, "within the accepted %g%%", 100 * metric->accept);
	else if (metric->verdict == LAB_VERDICT_INCONCLUSIVE)
		g_string_append_printf(text, "undecided at %g%% after %u round%s",
				       100 * fmax(metric->threshold, metric->accept),
				       metric->baseline_samples->len,
				       metric->baseline_samples->len == 1 ? "" : "s");
	else
		g_string_append(text, metric->verdict == LAB_VERDICT_IMPROVED ? "better" : "worse");
	g_string_append(text, " (");
	append_change(text, metric);
	g_string_append_c(text, ')');
	if (metric->verdict == LAB_VERDICT_REGRESSION && !isnan(metric->accept))
		g_string_append_printf(text, ", beyond the accepted %g%%", 100 * metric->accept);
	if (!metric->counter && clock->judge->spec->profile->debug)
		g_string_append(text, ", on a debug kernel, whose checkers distort timing");
	return g_string_free(text, FALSE);
}

/* Whether `name` is that counter, and is judged only in place of times that were set aside. */
static gboolean stands_in(const Clock *clock, const char *name, LabInstructionKind counter)
{
	return clock->set_aside->len && g_str_equal(name, lab_counter_names[counter]) &&
	       !lab_strings_contain(clock->judge->spec->measure->counters, name);
}

/* A stand-in gets the tightest bound of the times that it replaces, if they all have one. */
static double accepted(const Clock *clock, const char *name)
{
	const GPtrArray *bounds = clock->judge->spec->accept;
	double least = INFINITY;

	if (!stands_in(clock, name, LAB_INSN_KERNEL))
		return lab_values_get(bounds, name);
	LAB_EACH (const char, time, clock->set_aside) {
		if (isnan(lab_values_get(bounds, time)))
			return NAN;
		least = fmin(least, lab_values_get(bounds, time));
	}
	return least;
}

static LabMetric *metric_new(const Clock *clock, const char *name, gboolean judged)
{
	LabMetric *metric = lab_metric_new();

	metric->name = g_strdup(name);
	metric->clock = clock->mode;
	metric->accel = g_strdup(clock->accel);
	metric->judged = judged;
	metric->baseline = metric->patched = metric->change = NAN;
	metric->low = metric->high = metric->detectable = NAN;
	metric->threshold = clock->rule.threshold;
	metric->accept = accepted(clock, name);
	metric->verdict = LAB_VERDICT_INCONCLUSIVE;
	return metric;
}

static const double *numbers(const GArray *values)
{
	return (const double *)(const void *)values->data;
}

static void show(LabMetric *metric, const LabReadings *readings, guint most)
{
	const GArray *before = readings->values[LAB_BASELINE],
		     *after = readings->values[LAB_PATCHED];

	metric->unit = g_strdup(readings->first->unit);
	metric->higher = readings->first->higher;
	metric->counter = readings->first->counter;
	g_array_append_vals(metric->baseline_samples, before->data, MIN(before->len, most));
	g_array_append_vals(metric->patched_samples, after->data, MIN(after->len, most));
	metric->baseline = lab_median(numbers(before), metric->baseline_samples->len);
	metric->patched = lab_median(numbers(after), metric->patched_samples->len);
}

static double least(const GArray *values)
{
	double smallest = INFINITY;

	for (guint i = 0; i < values->len; i++)
		smallest = fmin(smallest, numbers(values)[i]);
	return smallest;
}

/*
 * A program whose measurement failed often prints a negative number, or 0 for a time. Where only
 * one side does so, that is no change in cost. A rate that collapses is left to be a regression.
 */
static gboolean failed_to_measure(const LabReadings *readings, int side)
{
	const LabSample *kind = readings->first;
	double own = least(readings->values[side]), other = least(readings->values[!side]);

	if (!kind->own || other <= 0 || (kind->higher && side == LAB_PATCHED))
		return FALSE;
	return own < 0 || (own == 0 && side == LAB_PATCHED && lab_unit_is_time(kind->unit));
}

/* Why the two sides' values cannot be compared, or NULL. */
static char *obstacle(const Clock *clock, const LabReadings *readings)
{
	const char *name = readings->first->name;

	for (int side = 0; side < LAB_SIDES; side++) {
		guint count = readings->values[side]->len;

		if (!clock->compared && !count)
			return g_strdup_printf("%s: %s has no timing", name,
					       lab_side_phrases[side]);
		if (clock->compared && count != clock->judge->usable[clock->mode])
			return g_strdup_printf(
				"%s: %s reported it in %u of %" G_GINT64_FORMAT " trials", name,
				lab_side_phrases[side], count, clock->judge->usable[clock->mode]);
	}
	for (int side = 0; clock->compared && side < LAB_SIDES; side++)
		if (failed_to_measure(readings, side))
			return g_strdup_printf("%s: only %s reported 0 or less, so its measurement "
					       "may have failed",
					       name, lab_side_phrases[side]);
	if (readings->mixed)
		return g_strdup_printf("%s: its unit or direction differs between trials", name);
	return clock->compared ? NULL : g_strdup_printf("%s: the sides behaved differently", name);
}

/* Fills in the metric, and tells whether it clearly moved. */
static gboolean compare(const Clock *clock, const LabReadings *readings, LabMetric *metric)
{
	LabMetricRule rule = clock->rule;
	gint64 pairs = clock->judge->usable[clock->mode];

	metric->turns = lab_sample_has_turns(clock->judge->spec, clock->mode, readings->first);
	metric->reason = obstacle(clock, readings);
	if (metric->reason) {
		show(metric, readings, G_MAXUINT);
		return FALSE;
	}
	if (!metric->judged) {
		rule.least = rule.budget = pairs;
		rule.left = 0;
		rule.alpha = LAB_ALPHA;
		if (readings->first->counter)
			metric->threshold = rule.threshold = MAX(rule.threshold, THRESHOLD_MOVED);
	}
	rule.accept = metric->accept;
	rule.higher = readings->first->higher;
	rule.counter = readings->first->counter;

	LabEstimate estimate = lab_rule_metric(&rule, numbers(readings->values[LAB_BASELINE]),
					       numbers(readings->values[LAB_PATCHED]), pairs);

	show(metric, readings, estimate.used);
	metric->compared = TRUE;
	metric->verdict = estimate.verdict;
	metric->change = estimate.change;
	metric->low = estimate.low;
	metric->high = estimate.high;
	metric->detectable = estimate.detectable;
	metric->reason = explain(clock, metric);
	if (clock->judge->behaviour == LAB_VERDICT_PASS)
		clock->judge->more[clock->mode] =
			MAX(clock->judge->more[clock->mode], estimate.more);
	return estimate.clear;
}

static LabMetric *judged_counter(const Clock *clock, LabInstructionKind counter)
{
	LAB_EACH (LabMetric, metric, clock->judge->judgement->metrics)
		if (metric->clock == clock->mode &&
		    g_str_equal(metric->name, lab_counter_names[counter]))
			return metric;
	g_assert_not_reached();
}

/*
 * The kernel's instructions are the cost of the work only if both sides did the same work. A
 * program that runs for a fixed time does less on a slower kernel, which then runs as many as
 * before.
 */
static void require_same_work(const Clock *clock)
{
	LabMetric *kernel = judged_counter(clock, LAB_INSN_KERNEL);
	LabMetric *user = judged_counter(clock, LAB_INSN_USER);
	gboolean asked = !stands_in(clock, user->name, LAB_INSN_USER);

	if (user->verdict != LAB_VERDICT_IMPROVED &&
	    (asked || user->verdict != LAB_VERDICT_REGRESSION))
		return;
	g_free(user->reason);
	user->reason = g_strdup_printf(
		"%s went from %.0f to %.0f, so the sides did not do the same work; with several "
		"vCPUs, name counters in `metrics`, or use the wall clock",
		user->name, user->baseline, user->patched);
	lab_text_set(&kernel->reason, user->reason);
	user->verdict = kernel->verdict = LAB_VERDICT_INCONCLUSIVE;
}

static char *explain_lack(const Clock *clock, const GPtrArray *all, const char *name)
{
	if (!stands_in(clock, name, LAB_INSN_KERNEL) && !stands_in(clock, name, LAB_INSN_USER))
		return lab_readings_lack(all, name);
	return g_strdup_printf("%s is guest time that several vCPUs shared, and QEMU did not count "
			       "their instructions; use one vCPU, or the wall clock",
			       (const char *)clock->set_aside->pdata[0]);
}

static void judge_clock(Clock *clock)
{
	LabJudge *judge = clock->judge;
	g_autoptr(GPtrArray) all = lab_judge_readings(judge, clock->mode, clock->compared);
	g_autoptr(LabStrings) set_aside = lab_strings_new();
	g_autoptr(LabStrings) judged = lab_judged_names(judge->spec, clock->mode, all, set_aside);

	clock->set_aside = set_aside;
	if (!all->len && judge->behaviour != LAB_VERDICT_PASS)
		return;
	clock->rule.alpha =
		LAB_ALPHA / (double)MAX(judge->comparison->timed_series, 1) / judged->len;
	LAB_EACH (const char, name, judged) {
		const LabReadings *readings = lab_readings_find(all, name);
		LabMetric *metric = metric_new(clock, name, TRUE);

		if (readings)
			compare(clock, readings, metric);
		else
			metric->reason = explain_lack(clock, all, name);
		g_ptr_array_add(judge->judgement->metrics, metric);
	}
	if (set_aside->len)
		require_same_work(clock);
	LAB_EACH (const LabReadings, readings, all) {
		if (lab_strings_contain(judged, readings->first->name) ||
		    (readings->first->counter && lab_counter_is_gauge(readings->first->name)))
			continue;

		g_autoptr(LabMetric) metric = metric_new(clock, readings->first->name, FALSE);

		if (compare(clock, readings, metric) || !metric->counter)
			g_ptr_array_add(judge->judgement->metrics, g_steal_pointer(&metric));
	}
}

static int gravity(const LabMetric *metric)
{
	switch (metric->verdict) {
	case LAB_VERDICT_REGRESSION:
		return 5;
	case LAB_VERDICT_INCONCLUSIVE:
		return metric->compared ? 3 : 4;
	case LAB_VERDICT_IMPROVED:
		return 2;
	default:
		return metric->verdict == LAB_VERDICT_ACCEPTED;
	}
}

/* The gravest of the judged metrics speaks for the case. */
static void conclude(LabJudge *judge)
{
	const LabMetric *gravest = NULL;

	LAB_EACH (const LabMetric, metric, judge->judgement->metrics)
		if (metric->judged && (!gravest || gravity(metric) > gravity(gravest)))
			gravest = metric;
	g_return_if_fail(gravest);

	gboolean lost = gravest->verdict == LAB_VERDICT_REGRESSION;

	for (LabMode mode = 0; mode < LAB_MODE_COUNT; mode++)
		if (!gravest->compared || (lost && judge->usable[mode] >= ROUNDS_AFTER_REGRESSION))
			judge->more[mode] = 0;
	lab_judge_say(judge,
		      lost || gravest->verdict == LAB_VERDICT_INCONCLUSIVE ? gravest->verdict :
									     LAB_VERDICT_PASS,
		      "%s", gravest->reason);
}

void lab_judge_metrics(LabJudge *judge)
{
	const LabCase *spec = judge->spec;

	for (LabMode mode = LAB_MODE_INSTRUCTIONS; mode <= LAB_MODE_WALL; mode++) {
		Clock clock = {
			.judge = judge,
			.mode = mode,
			.accel = mode == LAB_MODE_INSTRUCTIONS ? "tcg" : judge->comparison->accel,
			.compared = judge->usable[mode] && !judge->baseline_skips &&
				    !judge->bad[LAB_BASELINE] && !judge->bad[LAB_PATCHED],
			.rule = {
				.least = spec->trials,
				.budget = spec->budget,
				.left = MAX(spec->budget - judge->run[mode], 0),
				.threshold = threshold_of(spec, mode, judge->comparison->accel),
				.exact = mode == LAB_MODE_INSTRUCTIONS,
			},
		};

		if (judge->modes & 1U << mode)
			judge_clock(&clock);
	}
	if (judge->behaviour == LAB_VERDICT_PASS)
		conclude(judge);
}
