/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A case's verdict: first from outcomes, then from findings, subtests and metrics in turn. */
#include "judge.h"

#include <math.h>

#define MISSED_CHANCE 0.05

static gboolean is_green(LabVerdict verdict)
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

static void judge_outcomes(LabJudge *judge)
{
	gboolean lacks = lacks_rounds(judge);
	LabRuling ruling = lab_rule_trials(&judge->rule, judge->counted, judge->bad[LAB_BASELINE],
					   judge->bad[LAB_PATCHED]);

	if (ruling.verdict == LAB_VERDICT_PASS && judge->baseline_skips)
		ruling = rule_enabled(judge);
	/* A bad trial stands against a green even if its partner gave no answer. */
	if (is_green(ruling.verdict) && judge->tally[LAB_PATCHED]->bad)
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

/* Whether the case has been given up for lack of answers, so that nothing else can decide it. */
static gboolean unanswered(const LabJudge *judge)
{
	return judge->stuck || judge->counted < judge->rule.least;
}

static void judge_new_findings(LabJudge *judge)
{
	const LabFinding *first = NULL;
	gint64 trials = 0, paired = 0;

	LAB_EACH (const LabObservation, seen, judge->comparison->patched) {
		const LabFinding *finding = lab_judge_new_finding(judge, seen);

		first = first ?: finding;
		trials += finding != NULL;
	}
	LAB_EACH (LabRound, round, judge->rounds)
		paired += round->counts && lab_judge_new_finding(judge, round->side[LAB_PATCHED]);
	if (!first || unanswered(judge))
		return;

	LabRuling ruling = lab_rule_trials(&judge->rule, judge->counted, 0, paired);

	if (ruling.verdict == LAB_VERDICT_REGRESSION)
		judge->judgement->p_value = ruling.p_value;
	else
		ruling.verdict = LAB_VERDICT_INCONCLUSIVE;
	lab_judge_want(judge, ruling.more);
	lab_judge_say(judge, ruling.verdict,
		      "only the patched kernel showed \"%s\", in %" G_GINT64_FORMAT
		      " of %u trials%s",
		      first->title, trials, judge->comparison->patched->len,
		      ruling.verdict == LAB_VERDICT_REGRESSION ?
			      "" :
			      ": too few to blame the patch, and too many to clear it");
}

/* More rounds make up for a lost one, unless the patched kernel may have been what lost it. */
static void judge_suspects(LabJudge *judge)
{
	LabVerdict verdict = judge->judgement->verdict;

	if (!is_green(verdict) && verdict != LAB_VERDICT_FAILING)
		return;
	LAB_EACH (LabRound, round, judge->rounds) {
		const LabObservation *seen = round->side[LAB_PATCHED];

		if (!seen->suspect)
			continue;
		lab_judge_say(judge, LAB_VERDICT_INCONCLUSIVE,
			      "a trial of the patched kernel may hide a fault: %s", seen->reason);
		return;
	}
}

static void judge_behaviour(LabJudge *judge)
{
	const LabTally *patched = judge->tally[LAB_PATCHED];

	judge->judgement->missed_rate = patched->good && !patched->bad ?
						1 - pow(MISSED_CHANCE, 1 / (double)patched->good) :
						NAN;
	judge_outcomes(judge);
	if (judge->judgement->verdict != LAB_VERDICT_REGRESSION)
		judge_new_findings(judge);
	lab_judge_subtests(judge);
	judge_suspects(judge);
	if (judge->judgement->verdict == LAB_VERDICT_REGRESSION)
		memset(judge->more, 0, sizeof(judge->more));
	judge->behaviour = judge->judgement->verdict;
}

LabJudgement *lab_judge_case(const LabComparison *comparison)
{
	LabJudgement *judgement = lab_judgement_new();
	LabJudge judge = {
		.comparison = comparison,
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
	if (lab_judge_wanted(&judge) && judgement->verdict != LAB_VERDICT_REGRESSION)
		lab_judge_say(&judge, LAB_VERDICT_INCONCLUSIVE, "not finished: %s",
			      judgement->reason);
	lab_judge_claim(&judge);
	judgement->more_plain = judge.more[LAB_MODE_PLAIN];
	judgement->more_instructions = judge.more[LAB_MODE_INSTRUCTIONS];
	judgement->more_wall = judge.more[LAB_MODE_WALL];
	g_hash_table_unref(judge.old_findings);
	g_ptr_array_unref(judge.rounds);
	return judgement;
}
