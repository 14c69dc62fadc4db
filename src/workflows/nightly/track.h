/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The states of a regression. They know kernels only through a Comparer. */
#pragma once

#include "lab/bisect.h"
#include "lab/history.h"

#define MOST_OF_IT 0.5 /* of a change in a metric */

/*
 * What a comparison shows of one symptom. A build counts as one trial. So does a metric: the tag
 * shows it if it is worse than the older kernel, and the older kernel if it is worse than the tag.
 */
typedef struct {
	LabBisectTally older;
	LabBisectTally tag;
	gboolean worse;	 /* the case's verdict is `regression` */
	gboolean unfit;	 /* it is a figure that an earlier release judged, and that measures nothing
			  */
	gboolean absent; /* tonight's suite lacks the case */
	char *words;	 /* what was seen, or why nothing was */
	const char *run; /* or NULL */
} Counts;

void counts_clear(Counts *counts);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Counts, counts_clear)

typedef struct {
	/* The tag against `good`, with at least so many trials; for NULL, tonight's own run. */
	gboolean (*compare)(void *data, const LabTrackedSymptom *symptom, const char *good,
			    gint64 trials, Counts *counts, GError **error);
	void *data;
} Comparer;

/* Whether they are the same fault on the same architecture. */
gboolean track_same(const LabTrackedSymptom *a, const LabTrackedSymptom *b);
/* Whether two that are new on one night are taken for one regression. */
gboolean track_related(const LabTrackedSymptom *a, const LabTrackedSymptom *b);
/* Whether a symptom of tonight is no news, as it is this regression's. */
gboolean track_explains(const LabRegression *regression, const LabTrackedSymptom *symptom);

/*
 * Whether a cost that is over its threshold tonight is this regression's, on an architecture that
 * was at the threshold when that was found. `first_change` is what it measured there on that night.
 */
gboolean track_was_borderline(const LabRegression *regression, const LabTrackedSymptom *symptom,
			      double first_change);

/* Drift that creeps on stays the same drift. Only a jump in one night is a new regression. */
void track_follow_drift(LabRegression *regression, const LabTrackedSymptom *tonight);

/* Moves a watched regression on by one night. Sets *news if its state is worth a message. */
gboolean track_update(LabRegression *regression, const LabNight *night, const Comparer *comparer,
		      gboolean *news, GError **error);
