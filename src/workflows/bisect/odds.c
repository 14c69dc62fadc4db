/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The arithmetic of a bisection. docs/bisect.md explains it. */
#include "search.h"

#include <math.h>

#define HOPELESS 3 /* trials without an answer that end a probe which has had no other */

gint64 odds_total(const LabBisectTally *tally)
{
	return tally->shown + tally->clean + tally->other + tally->lost;
}

gint64 odds_wanted(const Goal *goal, const LabBisectTally *tally)
{
	gint64 total = odds_total(tally);

	if (tally->shown >= goal->shown || (!tally->shown && !tally->clean && total >= HOPELESS))
		return 0;
	return MAX(0, MIN(goal->clean - tally->clean, goal->most - total));
}

/*
 * Fisher's one-sided test: were all trials alike, this is the chance that every reproduction falls
 * among the earlier ones. Unlike a power of the observed rate, it allows for that rate being luck.
 */
static double next_missed(const LabBisectTally *broken, gint64 earlier)
{
	double clean = (double)(broken->clean + earlier + 1);

	return clean / (clean + (double)broken->shown);
}

double odds_missed(const LabBisectTally *broken, gint64 trials)
{
	double chance = 1;

	for (gint64 i = 0; i < trials; i++)
		chance *= next_missed(broken, i);
	return chance;
}

gint64 lab_bisect_trials(const LabBisectTally *broken, double risk, gint64 most)
{
	gint64 trials = 0;

	for (double chance = 1; chance > risk && trials <= most; trials++)
		chance *= next_missed(broken, trials);
	return trials;
}

gboolean odds_from_bad_end(const LabMetric *ends)
{
	return !isfinite(ends->change);
}

double odds_midpoint(const LabMetric *ends)
{
	if (odds_from_bad_end(ends))
		return (ends->baseline - ends->patched) / fabs(ends->patched) / 2;
	return ends->change / 2;
}

LabBisectMark odds_place(const LabMetric *ends, const LabMetric *measured)
{
	double midpoint = odds_midpoint(ends);
	gboolean above = measured->low > midpoint, below = measured->high < midpoint;

	if (above == below)
		return LAB_BISECT_SKIP;
	gboolean crossed = above == (midpoint > 0);

	return crossed != odds_from_bad_end(ends) ? LAB_BISECT_BAD : LAB_BISECT_GOOD;
}

/* Ratios within a run are free of the host's drift between runs, and their logarithms add up. */
double odds_share(const LabMetric *ends, const LabMetric *part)
{
	double whole = log1p(ends->change), piece = log1p(part->change);

	if (!ends->counter && isfinite(whole) && isfinite(piece))
		return piece / whole;
	return (part->patched - part->baseline) / (ends->patched - ends->baseline);
}

typedef struct {
	double least, most;
} Share;

/* An interval as a share of the whole change. That is linear, as the midpoint is. */
static Share share_of(const LabMetric *ends, const LabMetric *part)
{
	double scale = fabs(part->baseline / ends->baseline) / ends->change;

	return scale > 0 ? (Share){ part->low * scale, part->high * scale } :
			   (Share){ part->high * scale, part->low * scale };
}

double lab_bisect_midpoint_share(const LabBisection *result)
{
	const LabMetric *ends = result->target ? result->target->metric : NULL;
	Share around = { 0, 1 };   /* the nearest commits on each side of the midpoint */
	Share upon = { NAN, NAN }; /* one that cannot be told from it */
	double own = NAN;

	if (!ends || odds_from_bad_end(ends))
		return NAN;
	LAB_EACH (const LabBisectStep, step, result->steps) {
		if (!step->metric || step->purpose == LAB_BISECT_ENDS)
			continue;
		Share share = share_of(ends, step->metric);

		if (step->purpose == LAB_BISECT_CONFIRM)
			own = fmin(own, share.most);
		else if (step->mark == LAB_BISECT_GOOD)
			around.least = fmax(around.least, share.least);
		else if (step->mark == LAB_BISECT_BAD)
			around.most = fmin(around.most, share.most);
		else if (!(share.most - share.least >= upon.most - upon.least))
			upon = share;
	}
	if (!isnan(own))
		return own;
	return fmin(around.most - around.least,
		    fmax(upon.most - around.least, around.most - upon.least));
}
