/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A test that labctl picked may not work in this lab at all, or only now and then. That says
 * nothing of the patch. So it is skipped, gets no more rounds, and what it ran counts for nothing.
 */
#include "judge.h"

static gboolean kernel_stayed_well(const GPtrArray *observations)
{
	LAB_EACH (const LabObservation, seen, observations)
		if (seen->log->findings->len || !lab_observation_booted(seen))
			return FALSE;
	return TRUE;
}

static gboolean shows_nothing_new(const LabComparison *comparison)
{
	g_autoptr(LabKnown) known = lab_known_new(comparison->baseline);

	LAB_EACH (const LabObservation, seen, comparison->patched) {
		g_autoptr(GPtrArray) new = lab_new_symptoms(known, seen);

		if (new->len || seen->suspect)
			return FALSE;
	}
	return TRUE;
}

/* Whether the baseline fails now and then, and the patched kernel hardly more. */
static gboolean is_flaky(const LabJudgement *judgement)
{
	const LabTally *baseline = judgement->baseline, *patched = judgement->patched;
	gboolean varies = baseline->good && patched->good;

	LAB_EACH (const LabSubtestVerdict, subtest, judgement->subtests) {
		const char *fail = lab_subtest_status_names[LAB_SUBTEST_FAIL];
		double before = lab_values_get(subtest->baseline, fail);

		if (subtest->verdict != LAB_VERDICT_INCONCLUSIVE)
			continue;
		/* A subtest that has gone missing is no symptom. */
		if (!(before > 0) || lab_values_get(subtest->patched, fail) > before + 1)
			return FALSE;
		/* Beside one that always fails, the trials themselves do not vary. */
		varies |= before < (double)baseline->trials;
	}
	return varies && baseline->bad && patched->good + patched->bad == patched->trials &&
	       patched->bad <= baseline->bad + 1;
}

/* How far it then comes on each side is chance. */
static gboolean always_times_out(const LabTally *tally)
{
	return lab_values_get(tally->outcomes, lab_outcome_names[LAB_OUTCOME_TIMEOUT]) ==
	       (double)tally->trials;
}

static gboolean any_is_suspect(const GPtrArray *observations)
{
	LAB_EACH (const LabObservation, seen, observations)
		if (seen->suspect)
			return TRUE;
	return FALSE;
}

static const char *excuse_for(const LabJudge *judge)
{
	const LabTally *baseline = judge->judgement->baseline, *patched = judge->judgement->patched;

	/* A guest that only the patched kernel stops for no known reason may hide a fault. */
	if (any_is_suspect(judge->comparison->patched) &&
	    !any_is_suspect(judge->comparison->baseline))
		return NULL;
	if (baseline->unknown && baseline->unknown == baseline->trials && !patched->bad)
		return lab_judge_wanted(judge) ? NULL : "";
	if (!shows_nothing_new(judge->comparison))
		return NULL;
	if (always_times_out(baseline) && always_times_out(patched))
		return "it outlasts its time without the patch too: ";
	return is_flaky(judge->judgement) ? "it is flaky without the patch too: " : NULL;
}

void lab_judge_unfit(LabJudge *judge)
{
	LabJudgement *judgement = judge->judgement;

	if (!judge->spec->optional ||
	    (judgement->verdict != LAB_VERDICT_INCONCLUSIVE && !lab_judge_wanted(judge)) ||
	    judgement->verdict == LAB_VERDICT_REGRESSION ||
	    !kernel_stayed_well(judge->comparison->patched))
		return;
	const char *excuse = excuse_for(judge);

	if (!excuse)
		return;
	lab_judge_say(judge, LAB_VERDICT_SKIPPED, "%s%s", excuse, judgement->reason);
	judgement->lab_error = FALSE;
	memset(judge->more, 0, sizeof(judge->more));
}
