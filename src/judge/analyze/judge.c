/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A case's verdict: first from outcomes, then from subtests, new symptoms and metrics in turn. */
#include "judge.h"
#include "observe.h"

#include <math.h>

#define MISSED_CHANCE 0.05
#define FIRST_BATCH 8 /* at most, until some round has given an answer */

gboolean lab_verdict_is_green(LabVerdict verdict)
{
	return verdict == LAB_VERDICT_PASS || verdict == LAB_VERDICT_FIXED ||
	       verdict == LAB_VERDICT_ENABLED || verdict == LAB_VERDICT_SKIPPED;
}

/* The rounds that some mode lacks of its least, as far as they can still be run. */
static gboolean lacks_rounds(LabJudge *judge)
{
	gboolean lacks = FALSE;

	for (LabMode mode = 0; mode < LAB_MODE_COUNT; mode++) {
		gint64 lack = judge->spec->trials - judge->usable[mode];

		if (!(judge->modes & 1U << mode) || lack <= 0)
			continue;
		lacks = TRUE;
		if (!judge->usable[mode])
			lack = MIN(lack, FIRST_BATCH);
		if (!judge->stuck)
			judge->more[mode] = CLAMP(judge->spec->budget - judge->run[mode], 0, lack);
	}
	return lacks;
}

/* Neither side went wrong, and the baseline skips. */
static LabRuling rule_enabled(const LabJudge *judge)
{
	const LabTally *patched = judge->tally[LAB_PATCHED];

	if (!patched->good)
		return (LabRuling){ .verdict = LAB_VERDICT_SKIPPED, .p_value = NAN };

	LabRuling ruling = lab_rule_trials(&judge->rule, judge->counted, judge->counted, 0);

	if (patched->skipped)
		ruling = (LabRuling){ .verdict = LAB_VERDICT_INCONCLUSIVE, .p_value = NAN };
	else if (ruling.verdict == LAB_VERDICT_FIXED)
		ruling.verdict = LAB_VERDICT_ENABLED;
	return ruling;
}

static gboolean tried_to_boot(const LabObservation *seen)
{
	return seen->outcome == LAB_OUTCOME_BOOT_FAILURE || lab_observation_booted(seen);
}

/* Boots are compared apart from what follows them. TRUE if the patched kernel's are worse. */
static gboolean judge_boots(LabJudge *judge)
{
	LabTrialRule rule = judge->rule;
	gint64 rounds = 0, failed[LAB_SIDES] = { 0 };
	const char *why = NULL;

	LAB_EACH (const LabRound, round, judge->rounds) {
		if (!tried_to_boot(round->side[LAB_BASELINE]) ||
		    !tried_to_boot(round->side[LAB_PATCHED]))
			continue;
		rounds++;
		for (int side = 0; side < LAB_SIDES; side++)
			failed[side] += round->side[side]->outcome == LAB_OUTCOME_BOOT_FAILURE;
		if (round->side[LAB_PATCHED]->outcome == LAB_OUTCOME_BOOT_FAILURE)
			why = round->side[LAB_PATCHED]->reason;
	}
	if (failed[LAB_PATCHED] <= failed[LAB_BASELINE])
		return FALSE;
	if (2 * rounds > judge->rounds->len)
		rule.left = judge->left;

	LabRuling ruling =
		lab_rule_trials(&rule, rounds, failed[LAB_BASELINE], failed[LAB_PATCHED]);

	judge->judgement->p_value = ruling.p_value;
	lab_judge_want(judge, ruling.more);
	lab_judge_say(judge, ruling.verdict,
		      "the patched kernel did not boot in " OF " trials, against " OF
		      " on the baseline (%s)",
		      failed[LAB_PATCHED], rounds, failed[LAB_BASELINE], rounds, why);
	return TRUE;
}

static void judge_outcomes(LabJudge *judge)
{
	gboolean lacks = lacks_rounds(judge);
	LabRuling ruling = lab_rule_trials(&judge->rule, judge->counted, judge->bad[LAB_BASELINE],
					   judge->bad[LAB_PATCHED]);

	if (ruling.verdict == LAB_VERDICT_PASS && judge->baseline_skips)
		ruling = rule_enabled(judge);
	/* A bad trial stands against a green even if its partner gave no answer, or never ran. */
	if (lab_verdict_is_green(ruling.verdict) &&
	    (judge->tally[LAB_PATCHED]->bad || judge->single_bad))
		ruling.verdict = LAB_VERDICT_INCONCLUSIVE;
	if (lab_judge_wanted(judge) ||
	    ((lacks || judge->stuck) && ruling.verdict != LAB_VERDICT_REGRESSION))
		ruling.verdict = LAB_VERDICT_INCONCLUSIVE;
	if (!lab_judge_wanted(judge))
		lab_judge_want(judge, ruling.more);
	judge->judgement->p_value = ruling.p_value;
	if (ruling.verdict == LAB_VERDICT_INCONCLUSIVE && judge->lost && !lab_judge_wanted(judge) &&
	    (lacks || judge->stuck))
		lab_judge_say_lost(judge);
	else
		lab_judge_say_counts(judge, ruling.verdict);
}

static void judge_behaviour(LabJudge *judge)
{
	const LabTally *patched = judge->tally[LAB_PATCHED];

	judge->judgement->missed_rate = patched->good && !patched->bad ?
						1 - pow(MISSED_CHANCE, 1 / (double)patched->good) :
						NAN;
	if (judge_boots(judge)) {
		judge->behaviour = judge->judgement->verdict;
		return;
	}
	judge_outcomes(judge);
	lab_judge_subtests(judge);
	lab_judge_suspects(judge);
	lab_judge_novelty(judge);
	if (judge->judgement->verdict == LAB_VERDICT_REGRESSION)
		memset(judge->more, 0, sizeof(judge->more));
	judge->behaviour = judge->judgement->verdict;
}

/* Those trials only explain a verdict, and run on a machine that the case may not have asked for.
 */
static GPtrArray *without_breakdowns(const GPtrArray *observations)
{
	GPtrArray *kept = g_ptr_array_sized_new(observations->len);

	LAB_EACH (LabObservation, seen, observations)
		if (seen->trial->mode != LAB_MODE_BREAKDOWN)
			g_ptr_array_add(kept, seen);
	return kept;
}

LabJudgement *lab_judge_case(const LabComparison *comparison)
{
	g_autoptr(GPtrArray) baseline = without_breakdowns(comparison->baseline);
	g_autoptr(GPtrArray) patched = without_breakdowns(comparison->patched);
	const LabComparison judged = { comparison->spec, comparison->accel,
				       comparison->timed_series, baseline, patched };
	LabJudgement *judgement = lab_judgement_new();
	LabJudge judge = {
		.comparison = &judged,
		.spec = comparison->spec,
		.judgement = judgement,
		.tally = { lab_tally_new(), lab_tally_new() },
		.modes = lab_case_modes(comparison->spec, comparison->accel),
		.rounds = g_ptr_array_new_with_free_func(g_free),
	};

	judgement->baseline = judge.tally[LAB_BASELINE];
	judgement->patched = judge.tally[LAB_PATCHED];
	lab_judge_findings(&judge);
	lab_judge_pair(&judge);
	judge_behaviour(&judge);
	if (judge.spec->measure)
		lab_judge_metrics(&judge);
	lab_judge_unfit(&judge);
	if (lab_judge_wanted(&judge) && judgement->verdict != LAB_VERDICT_REGRESSION)
		lab_judge_say(&judge, LAB_VERDICT_INCONCLUSIVE, "not finished: %s",
			      judgement->reason);
	lab_judge_claim(&judge);
	judgement->more_plain = judge.more[LAB_MODE_PLAIN];
	judgement->more_instructions = judge.more[LAB_MODE_INSTRUCTIONS];
	judgement->more_wall = judge.more[LAB_MODE_WALL];
	g_ptr_array_unref(judge.rounds);
	return judgement;
}
