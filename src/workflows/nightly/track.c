/* SPDX-License-Identifier: GPL-2.0-or-later */
/* docs/nightly.md has these rules as a table. */
#include "track.h"

#include <math.h>

#define RISK 0.001 /* of a kernel that is as broken as before passing for a fixed one */
#define MOST_TRIALS 400

/* All that tonight has shown of a regression. */
typedef struct {
	gboolean present;    /* on the tag */
	gboolean in_base;    /* as far as was seen */
	gboolean base_clear; /* shown not to be there */
	gboolean unproven;   /* some symptom was neither seen nor shown to be gone */
	gboolean absent;     /* every symptom's case is outside tonight's suite */
	gboolean unfit;	     /* every symptom is */
	Counts telling;	     /* the counts that decide */
} Summary;

static void summary_clear(Summary *summary)
{
	counts_clear(&summary->telling);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Summary, summary_clear)

void counts_clear(Counts *counts)
{
	g_clear_pointer(&counts->words, g_free);
}

static gboolean same_case(const LabTrackedSymptom *a, const LabTrackedSymptom *b)
{
	return g_str_equal(a->scenario, b->scenario) && g_str_equal(a->label, b->label);
}

static gboolean is_behaviour(const LabTrackedSymptom *symptom)
{
	return symptom->kind == LAB_TRACKED_FINDING || symptom->kind == LAB_TRACKED_OUTCOME;
}

static gboolean alike(const LabTrackedSymptom *a, const LabTrackedSymptom *b)
{
	if (is_behaviour(a) && is_behaviour(b) && (!a->signature || !b->signature))
		return same_case(a, b);
	if (a->kind != b->kind)
		return FALSE;
	if (a->kind == LAB_TRACKED_BOOT)
		return TRUE;
	/* A build and a finding are the kernel's, whichever case meets them. */
	return g_strcmp0(a->signature, b->signature) == 0 &&
	       (a->kind == LAB_TRACKED_BUILD || a->kind == LAB_TRACKED_FINDING || same_case(a, b));
}

gboolean track_same(const LabTrackedSymptom *a, const LabTrackedSymptom *b)
{
	return g_str_equal(a->arch, b->arch) && alike(a, b);
}

gboolean track_related(const LabTrackedSymptom *a, const LabTrackedSymptom *b)
{
	return alike(a, b) || (a->kind == LAB_TRACKED_OUTCOME && b->kind == LAB_TRACKED_OUTCOME &&
			       same_case(a, b));
}

/* A known cost that has reached mainline is in both kernels, so it explains no difference. */
static gboolean hides_in_base(const LabRegression *regression, const LabTrackedSymptom *symptom)
{
	return symptom->kind == LAB_TRACKED_METRIC && regression->mainline;
}

/* By the intervals, so that noise does not make a known cost new again. */
static gboolean outgrows(const LabTrackedSymptom *symptom, const LabTrackedSymptom *known)
{
	return symptom->kind == LAB_TRACKED_METRIC &&
	       symptom->least > known->most + known->threshold;
}

gboolean track_explains(const LabRegression *regression, const LabTrackedSymptom *symptom)
{
	if (!regression->watched || regression->state == LAB_REGRESSION_FIXED ||
	    hides_in_base(regression, symptom))
		return FALSE;
	LAB_EACH (const LabTrackedSymptom, known, regression->symptoms)
		if (track_same(known, symptom) && !outgrows(symptom, known))
			return TRUE;
	return FALSE;
}

gboolean track_was_borderline(const LabRegression *regression, const LabTrackedSymptom *symptom,
			      double first_change)
{
	gboolean related = FALSE;

	if (symptom->kind != LAB_TRACKED_METRIC || !regression->watched ||
	    regression->state == LAB_REGRESSION_FIXED || regression->mainline)
		return FALSE;
	LAB_EACH (const LabTrackedSymptom, known, regression->symptoms) {
		if (track_same(known, symptom))
			return FALSE;
		related |= alike(known, symptom);
	}
	return related && first_change / symptom->change > MOST_OF_IT &&
	       symptom->least <= fabs(first_change) + symptom->threshold;
}

void track_follow_drift(LabRegression *regression, const LabTrackedSymptom *tonight)
{
	LAB_EACH (LabTrackedSymptom, known, regression->symptoms)
		if (regression->drift && track_same(known, tonight) && !outgrows(tonight, known))
			known->most = tonight->most;
}

/* The clean trials that show a kernel to be free of the symptom. */
static gint64 needed(const LabTrackedSymptom *symptom)
{
	LabBisectTally broken = { .shown = symptom->shown, .clean = symptom->missed };

	if (symptom->kind == LAB_TRACKED_BUILD || symptom->kind == LAB_TRACKED_METRIC)
		return 1;
	return lab_bisect_trials(&broken, RISK, MOST_TRIALS);
}

static gboolean is_clear(const LabBisectTally *tally, gint64 trials)
{
	return !tally->shown && !tally->other && tally->clean >= trials;
}

static void tell(Summary *summary, Counts *counts)
{
	counts_clear(&summary->telling);
	summary->telling = *counts;
	counts->words = NULL;
}

static void note_presence(Summary *summary, LabTrackedSymptom *symptom, Counts *counts)
{
	symptom->shown += counts->tag.shown;
	symptom->missed += counts->tag.clean;
	if (!summary->present)
		tell(summary, counts);
	summary->present = TRUE;
}

/*
 * Tonight's run of the suite can show that a regression is present. It is too short to clear one.
 */
static gboolean look_at_tonight(LabRegression *regression, const Comparer *comparer,
				Summary *summary, GError **error)
{
	LAB_EACH (LabTrackedSymptom, symptom, regression->symptoms) {
		g_auto(Counts) counts = { 0 };
		gboolean metric = symptom->kind == LAB_TRACKED_METRIC;

		if (!comparer->compare(comparer->data, symptom, NULL, 0, &counts, error))
			return FALSE;
		summary->absent &= counts.absent;
		summary->unfit &= counts.unfit;
		summary->in_base |= counts.older.shown && (symptom->signature || !counts.worse);
		summary->base_clear &= !metric && is_clear(&counts.older, needed(symptom));
		if (counts.tag.shown && !hides_in_base(regression, symptom))
			note_presence(summary, symptom, &counts);
	}
	return TRUE;
}

static gboolean look_for_fix(const LabRegression *regression, LabTrackedSymptom *symptom,
			     const Comparer *comparer, Summary *summary, GError **error)
{
	g_auto(Counts) tonight = { 0 };
	g_auto(Counts) counts = { 0 };
	gint64 trials = needed(symptom);
	gboolean metric = symptom->kind == LAB_TRACKED_METRIC;
	/* A build failure is gone once the tag compiles, with no need for a comparison. */
	const char *good = symptom->kind == LAB_TRACKED_BUILD ? NULL : regression->good;

	if (!comparer->compare(comparer->data, symptom, NULL, 0, &tonight, error) ||
	    !comparer->compare(comparer->data, symptom, good, MIN(trials, MOST_TRIALS), &counts,
			       error))
		return FALSE;
	if (counts.tag.shown) {
		/* The tag has the cost, and the base is no cheaper. */
		summary->in_base |= metric && tonight.tag.clean;
		symptom->missed += metric ? 0 : tonight.tag.clean;
		note_presence(summary, symptom, &counts);
	} else if (!summary->unproven) {
		summary->unproven = !is_clear(&counts.tag, trials) || (good && !counts.older.clean);
		tell(summary, &counts);
	}
	return TRUE;
}

static LabRegressionState state_by(const LabRegression *regression, const Summary *summary)
{
	if (regression->state == LAB_REGRESSION_DISMISSED)
		return LAB_REGRESSION_DISMISSED;
	if (summary->present)
		return regression->mainline ? LAB_REGRESSION_MAINLINE : LAB_REGRESSION_STILL;
	return summary->unproven && regression->state != LAB_REGRESSION_FIXED ?
		       LAB_REGRESSION_NOT_TESTED :
		       LAB_REGRESSION_FIXED;
}

static char *reason_for(const LabRegression *regression, const Summary *summary)
{
	const char *words = summary->telling.words ?: "nothing was seen";

	if (regression->state == LAB_REGRESSION_NOT_TESTED)
		return g_strconcat("no run shows it, and none shows it gone: ", words, NULL);
	if (regression->state != LAB_REGRESSION_FIXED)
		return g_strdup(words);
	return g_strconcat(words, regression->mainline ? "; mainline still has it" : "", NULL);
}

static void conclude(LabRegression *regression, const LabNight *night, const Summary *summary)
{
	gboolean gone = !summary->present && !summary->unproven;

	/* A few trials of the base may miss a rare bug that it has. */
	if (summary->in_base || summary->base_clear || gone)
		regression->mainline = summary->in_base;
	if (summary->present && summary->base_clear)
		lab_text_set(&regression->good, night->base);
	regression->state = state_by(regression, summary);
	/* A fix that only the tag has may be dropped again, and then both sides would fail. */
	if (regression->state == LAB_REGRESSION_DISMISSED)
		regression->watched = !gone && !regression->mainline;
	else
		regression->watched = !gone || regression->mainline;
	if (regression->state == LAB_REGRESSION_DISMISSED ||
	    (regression->state == LAB_REGRESSION_FIXED && !gone))
		return;
	g_free(regression->reason);
	regression->reason = reason_for(regression, summary);
	lab_text_set(&regression->tag, night->tag);
	lab_text_set(&regression->last_run, summary->telling.run);
}

static void dismiss(LabRegression *regression, const char *why)
{
	regression->state = LAB_REGRESSION_DISMISSED;
	regression->watched = FALSE;
	lab_text_set(&regression->reason, why);
}

gboolean track_update(LabRegression *regression, const LabNight *night, const Comparer *comparer,
		      gboolean *news, GError **error)
{
	g_auto(Summary) summary = { .base_clear = TRUE, .absent = TRUE, .unfit = TRUE };
	LabRegressionState before = MAX(regression->state, LAB_REGRESSION_STILL);

	*news = FALSE;
	if (!look_at_tonight(regression, comparer, &summary, error))
		return FALSE;
	if (summary.unfit) {
		*news = lab_regression_is_open(regression);
		dismiss(regression,
			"it was in guest time that several vCPUs shared, which measures nothing");
		return TRUE;
	}
	/* Another part of the suite has judged it on this very tag. */
	if (summary.absent && g_strcmp0(regression->tag, night->tag) == 0)
		return TRUE;
	LAB_EACH (LabTrackedSymptom, symptom, regression->symptoms)
		if (!summary.present &&
		    !look_for_fix(regression, symptom, comparer, &summary, error))
			return FALSE;
	conclude(regression, night, &summary);
	/* No commit will be reverted for drift, so it is told once, and ends when mainline has it.
	 */
	if (regression->drift && regression->state == LAB_REGRESSION_MAINLINE)
		dismiss(regression, "it is drift, and mainline has taken it in");
	*news = regression->state != before && !regression->drift;
	return TRUE;
}
