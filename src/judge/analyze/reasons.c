/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The sentences that go with a case's verdict. */
#include "judge.h"

const char *const lab_side_phrases[LAB_SIDES] = { "the baseline", "the patched kernel" };

void lab_judge_say(LabJudge *judge, LabVerdict verdict, const char *format, ...)
{
	g_autofree char *earlier = judge->judgement->reason;
	va_list args;

	va_start(args, format);
	judge->judgement->verdict = verdict;
	judge->judgement->reason = g_strdup_vprintf(format, args);
	va_end(args);
}

/* An outcome with its reason; NULL for no trial. */
static char *phrase(const LabObservation *seen)
{
	if (!seen)
		return NULL;

	const char *name = lab_outcome_names[seen->outcome];

	if (!seen->reason)
		return g_strdup(name);
	if (lab_outcome_is_signal(seen->outcome) || seen->outcome == LAB_OUTCOME_FAIL ||
	    g_ascii_strncasecmp(seen->reason, name, strlen(name)) == 0)
		return g_strdup(seen->reason);
	return g_strdup_printf("%s: %s", name, seen->reason);
}

/* A side's first trial of that standing, or NULL. */
static const LabObservation *example(const LabJudge *judge, int side, LabStanding standing)
{
	LAB_EACH (LabRound, round, judge->rounds)
		if (round->standing[side] == standing)
			return round->side[side];
	return NULL;
}

static void append_counts(const LabJudge *judge, GString *text)
{
	const gint64 *bad = judge->bad;
	int worse = bad[LAB_PATCHED] > bad[LAB_BASELINE] ? LAB_PATCHED : LAB_BASELINE;
	gboolean alike = bad[worse] == bad[!worse];

	g_string_append(text, alike ? "both sides" : lab_side_phrases[worse]);
	if (judge->spec->expect->outcome == LAB_OUTCOME_OK)
		g_string_append(text, " went wrong");
	else
		g_string_append_printf(text, " missed the expected %s",
				       lab_outcome_names[judge->spec->expect->outcome]);
	g_string_append_printf(text, " in " OF, bad[worse], judge->counted);
	if (alike)
		g_string_append(text, " trials");
	else
		g_string_append_printf(text, " against " OF " on %s", bad[!worse], judge->counted,
				       lab_side_phrases[!worse]);
}

/* The case's own words for what all of its bad trials did, or NULL. */
static const char *words_for_bad(const LabJudge *judge)
{
	const LabObservation *first = NULL;

	LAB_EACH (const LabRound, round, judge->rounds) {
		for (int side = 0; side < LAB_SIDES; side++) {
			if (round->standing[side] != LAB_BAD)
				continue;
			first = first ?: round->side[side];
			if (round->side[side]->outcome != first->outcome ||
			    round->side[side]->early)
				return NULL;
		}
	}
	/* Words for the expected outcome do not fit a trial that only came close to it. */
	if (!first || first->outcome == judge->spec->expect->outcome)
		return NULL;
	return lab_pairs_get(judge->spec->outcome_words, lab_outcome_names[first->outcome]);
}

static void append_in_words(const LabJudge *judge, const char *words, GString *text)
{
	const char *detail =
		(example(judge, LAB_PATCHED, LAB_BAD) ?: example(judge, LAB_BASELINE, LAB_BAD))
			->reason;

	g_string_append(text, words);
	if (detail)
		g_string_append_printf(text, " (%s)", detail);
	g_string_append_printf(
		text, " in " OF " trials on the baseline, and in " OF " when patched",
		judge->bad[LAB_BASELINE], judge->counted, judge->bad[LAB_PATCHED], judge->counted);
}

static void append_in_outcomes(const LabJudge *judge, GString *text)
{
	g_autofree char *before = phrase(example(judge, LAB_BASELINE, LAB_BAD));
	g_autofree char *after = phrase(example(judge, LAB_PATCHED, LAB_BAD));

	append_counts(judge, text);
	if (before && after && strcmp(before, after) != 0)
		g_string_append_printf(text, " (baseline, %s; patched, %s)", before, after);
	else if (g_strcmp0(before ?: after, "ok") == 0)
		g_string_append(text, " (the outcome was ok instead)");
	else
		g_string_append_printf(text, " (%s)", before ?: after ?: "");
}

static void say_bad(LabJudge *judge, LabVerdict verdict, GString *text)
{
	const char *words = words_for_bad(judge);

	if (words)
		append_in_words(judge, words, text);
	else
		append_in_outcomes(judge, text);
	if (verdict == LAB_VERDICT_FIXED && judge->bad[LAB_BASELINE] < judge->counted)
		g_string_append_printf(text, "; a rate below %.0f%% could remain unseen",
				       100 * judge->judgement->missed_rate);
	if (verdict == LAB_VERDICT_INCONCLUSIVE && !lab_judge_wanted(judge))
		g_string_append_printf(text, "; a budget of " COUNT " " LAB_MAY_BE_CHANCE,
				       judge->spec->budget);
}

void lab_judge_say_counts(LabJudge *judge, LabVerdict verdict)
{
	g_autoptr(GString) text = g_string_new(NULL);
	g_autofree char *fault = phrase(example(judge, LAB_PATCHED, LAB_BAD));
	const LabObservation *skip = example(judge, LAB_BASELINE, LAB_SKIP);
	const char *expected = lab_outcome_names[judge->spec->expect->outcome];
	gint64 n = judge->counted;

	if (fault && !judge->bad[LAB_PATCHED])
		g_string_printf(
			text,
			"the patched kernel went wrong (%s) where the baseline gave no answer",
			fault);
	else if (judge->bad[LAB_BASELINE] || judge->bad[LAB_PATCHED])
		say_bad(judge, verdict, text);
	else if (judge->single_bad)
		g_string_printf(text, "the patched kernel went wrong in a trial whose partner on "
				      "the baseline was lost");
	else if (verdict == LAB_VERDICT_SKIPPED && skip)
		g_string_printf(text, "skipped on both sides (%s)", skip->reason);
	else if (judge->baseline_skips && judge->tally[LAB_PATCHED]->good)
		g_string_printf(
			text, "skipped on the baseline, and %s in " OF " trials when patched%s",
			expected, judge->tally[LAB_PATCHED]->good,
			judge->tally[LAB_PATCHED]->trials,
			verdict == LAB_VERDICT_ENABLED ? "" : "; it takes 5 or more, all alike");
	else if (verdict == LAB_VERDICT_PASS)
		g_string_printf(text, "%s on both sides in " OF " trials", expected, n, n);
	else
		g_string_printf(text, "only " OF " trials have run on both sides", n,
				judge->rule.least);
	if (judge->lost && (!fault || judge->bad[LAB_PATCHED]))
		g_string_append_printf(text, "; " COUNT " more gave no answer", judge->lost);
	lab_judge_say(judge, verdict, "%s", text->str);
}

void lab_judge_say_lost(LabJudge *judge)
{
	const LabRound *last = NULL;
	gint64 errors = 0;

	LAB_EACH (LabRound, round, judge->rounds) {
		if (round->counts)
			continue;
		last = round;
		errors += round->side[LAB_BASELINE]->outcome == LAB_OUTCOME_ERROR ||
			  round->side[LAB_PATCHED]->outcome == LAB_OUTCOME_ERROR;
	}
	g_return_if_fail(last);

	int side = last->standing[LAB_BASELINE] > last->standing[LAB_PATCHED] ? LAB_BASELINE :
										LAB_PATCHED;
	g_autofree char *what = phrase(last->side[side]);
	g_autofree char *other = phrase(last->side[!side]);
	gint64 rounds = judge->rounds->len;

	judge->judgement->lab_error = 2 * errors >= judge->lost;
	if (strcmp(what, other) == 0)
		lab_judge_say(judge, LAB_VERDICT_INCONCLUSIVE,
			      "no answer in " OF " trials, on either side (%s)", judge->lost,
			      rounds, what);
	else
		lab_judge_say(judge, LAB_VERDICT_INCONCLUSIVE,
			      "no answer in " OF " trials: on %s, %s; on %s, %s", judge->lost,
			      rounds, lab_side_phrases[side], what, lab_side_phrases[!side], other);
}
