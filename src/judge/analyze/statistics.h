/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The two sequential rules, on bare numbers. docs/statistics.md explains them. */
#pragma once

#include "lab/analyze.h"

#define LAB_ALPHA 0.01

void lab_sort_numbers(double *values, gsize count);

/* The t that Student's distribution exceeds, in either direction, with probability `alpha`. */
double lab_student(double alpha, gint64 freedom);

typedef struct {
	double mean;
	double error; /* its standard error */
	gint64 freedom;
} LabTrimmed;

/* The mean without the `cut` lowest and highest values. Sorts them; at least 2 must remain. */
LabTrimmed lab_trimmed_mean(double *values, gsize count, gsize cut);

/* ---- Counts of bad trials ---- */

typedef struct {
	gint64 least;
	gint64 budget;
	gint64 left;   /* rounds that may still be run */
	gint64 shares; /* comparisons that share LAB_ALPHA */
} LabTrialRule;

typedef struct {
	LabVerdict verdict; /* PASS, FAILING, FIXED, REGRESSION or INCONCLUSIVE */
	gint64 more;	    /* rounds wanted; the verdict is INCONCLUSIVE unless this is 0 */
	double p_value;	    /* NaN where the counts are equal */
} LabRuling;

/* Of `rounds` trials on each side, `baseline` and `patched` were bad. */
LabRuling lab_rule_trials(const LabTrialRule *rule, gint64 rounds, gint64 baseline, gint64 patched);

/* ---- Measurements ---- */

typedef struct {
	gint64 least;
	gint64 budget;
	gint64 left;
	double alpha;
	double threshold;
	double accept; /* NaN for none */
	gboolean higher;
	gboolean counter;
	gboolean exact; /* the clock is deterministic, so equal values are no coincidence */
} LabMetricRule;

typedef struct {
	LabVerdict verdict; /* UNCHANGED, IMPROVED, ACCEPTED, REGRESSION or INCONCLUSIVE */
	gint64 more;
	gint64 used;	/* the leading pairs that the figures rest on */
	gboolean clear; /* the whole interval is beyond the threshold */
	double change;	/* these four are fractions of the baseline, or NaN */
	double low;
	double high;
	double detectable;
} LabEstimate;

LabEstimate lab_rule_metric(const LabMetricRule *rule, const double *baseline,
			    const double *patched, gint64 pairs);
