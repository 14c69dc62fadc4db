/* SPDX-License-Identifier: GPL-2.0-or-later */
/* KTAP results, compared name by name, so that one failure cannot hide another. */
#include "judge.h"
#include "observe.h"

typedef struct {
	LabSubtestVerdict *shown;
	gint64 listed[LAB_SIDES];
	gint64 ran[LAB_SIDES]; /* trials in which it passed or failed */
	gint64 bad[LAB_SIDES];
	gint64 reached; /* baseline trials that listed it, or went to their end without it */
	gint64 more;
	gboolean worse; /* it is undecided, and the patch may have harmed it */
} Subtest;

static GPtrArray *statuses(const Subtest *subtest, int side)
{
	return side == LAB_BASELINE ? subtest->shown->baseline : subtest->shown->patched;
}

/* Whether the baseline went wrong before it came as far as the patched kernel. */
static gboolean broke_off(const LabRound *round)
{
	return round->standing[LAB_BASELINE] == LAB_BAD &&
	       round->side[LAB_BASELINE]->subtests->len < round->side[LAB_PATCHED]->subtests->len;
}

static void count_trial(LabJudge *judge, GPtrArray *all, GHashTable *by_name, GHashTable *renamed,
			const LabRound *round, int side)
{
	LAB_EACH (const LabSubtest, result, round->side[side]->subtests) {
		char *name = g_hash_table_lookup(renamed, result->name) ?: result->name;
		Subtest *subtest = g_hash_table_lookup(by_name, name);

		if (!subtest) {
			subtest = g_new0(Subtest, 1);
			subtest->shown = lab_subtest_verdict_new();
			subtest->shown->name = g_strdup(name);
			g_ptr_array_add(judge->judgement->subtests, subtest->shown);
			g_ptr_array_add(all, subtest);
			g_hash_table_insert(by_name, name, subtest);
		}
		lab_values_count(statuses(subtest, side), lab_subtest_status_names[result->status]);
		subtest->listed[side]++;
		subtest->ran[side] +=
			result->status == LAB_SUBTEST_OK || lab_subtest_failed(result->status);
		subtest->bad[side] += lab_subtest_failed(result->status);
		subtest->reached += side == LAB_BASELINE && broke_off(round);
	}
}

/* Nearly all subtests have the same counts, so they share one list of them. */
static void share_counts(GHashTable *lists, GPtrArray **counts)
{
	g_autoptr(GString) text = g_string_new(NULL);

	LAB_EACH (const LabValue, count, *counts)
		g_string_append_printf(text, "%s %.0f ", count->name, count->value);
	GPtrArray *alike = g_hash_table_lookup(lists, text->str);

	if (alike) {
		g_ptr_array_unref(*counts);
		*counts = g_ptr_array_ref(alike);
	} else {
		g_hash_table_insert(lists, g_strdup(text->str), *counts);
	}
}

static GPtrArray *count_subtests(LabJudge *judge)
{
	GPtrArray *all = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) lists = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) renamed = lab_judge_renamed(judge);
	gint64 whole = 0;

	LAB_EACH (LabRound, round, judge->rounds) {
		if (!round->counts)
			continue;
		whole += !broke_off(round);
		for (int side = 0; side < LAB_SIDES; side++)
			count_trial(judge, all, by_name, renamed, round, side);
	}
	LAB_EACH (Subtest, subtest, all) {
		subtest->reached += whole;
		for (int side = 0; side < LAB_SIDES; side++)
			if (subtest->listed[side] < judge->counted)
				lab_values_set(statuses(subtest, side), "missing",
					       (double)(judge->counted - subtest->listed[side]));
		share_counts(lists, &subtest->shown->baseline);
		share_counts(lists, &subtest->shown->patched);
	}
	return all;
}

/* A name that only one trial printed holds an address, a time or the like. */
static gboolean is_fleeting(const LabJudge *judge, const Subtest *subtest)
{
	return judge->counted > 1 && subtest->listed[LAB_BASELINE] <= 1 &&
	       subtest->listed[LAB_PATCHED] <= 1 && !subtest->bad[LAB_PATCHED];
}

/* The baseline never ran it, and it did not fail when patched. */
static LabVerdict rule_new(const LabJudge *judge, Subtest *subtest)
{
	gint64 n = judge->counted;

	if (!subtest->ran[LAB_PATCHED])
		return lab_values_get(subtest->shown->patched, "xfail") > 0 ? LAB_VERDICT_PASS :
									      LAB_VERDICT_SKIPPED;
	if (subtest->ran[LAB_PATCHED] < n || subtest->reached < n)
		return LAB_VERDICT_INCONCLUSIVE;

	LabRuling ruling = lab_rule_trials(&judge->rule, n, n, 0);

	subtest->more = ruling.more;
	return ruling.verdict == LAB_VERDICT_FIXED ? LAB_VERDICT_ENABLED : LAB_VERDICT_INCONCLUSIVE;
}

static LabVerdict rule_subtest(const LabJudge *judge, const LabTrialRule *rule, Subtest *subtest)
{
	gint64 n = judge->counted, ran = subtest->ran[LAB_PATCHED];
	gint64 before = subtest->bad[LAB_BASELINE], after = subtest->bad[LAB_PATCHED];
	gint64 owed = MIN(subtest->ran[LAB_BASELINE], judge->spec->trials);

	if (is_fleeting(judge, subtest))
		return LAB_VERDICT_SKIPPED;
	if (!subtest->ran[LAB_BASELINE] && !after)
		return rule_new(judge, subtest);
	if (!subtest->reached)
		return LAB_VERDICT_INCONCLUSIVE;
	if (ran < owed || 2 * ran < subtest->ran[LAB_BASELINE]) {
		subtest->worse = TRUE;
		subtest->more = ran ? MAX(owed - ran, 0) : 0;
		return LAB_VERDICT_INCONCLUSIVE;
	}

	/* Trials that ended before they came to it must not speak for the baseline. */
	gint64 unreached = after > before ? MIN(n - subtest->reached, after - before) : 0;
	LabRuling ruling = lab_rule_trials(rule, n, before + unreached, after);

	subtest->worse = ruling.verdict == LAB_VERDICT_INCONCLUSIVE && after > before + unreached;
	if (subtest->worse || (before == n && !after))
		subtest->more = ruling.more;
	if (ruling.verdict == LAB_VERDICT_FIXED && ran < n)
		return LAB_VERDICT_INCONCLUSIVE;
	return ruling.verdict;
}

static void blame(LabJudge *judge, const Subtest *subtest, gint64 alike)
{
	g_autofree char *others =
		alike > 1 ? g_strdup_printf(" (and " COUNT " more)", alike - 1) : NULL;
	gboolean failed = subtest->bad[LAB_PATCHED] > subtest->bad[LAB_BASELINE];
	const gint64 *counts = failed ? subtest->bad : subtest->ran;

	lab_judge_say(judge, subtest->shown->verdict,
		      "subtest \"%s\"%s %s in " OF " trials on the baseline against " OF
		      " when patched",
		      subtest->shown->name, others ?: "", failed ? "failed" : "ran",
		      counts[LAB_BASELINE], judge->counted, counts[LAB_PATCHED], judge->counted);
}

void lab_judge_subtests(LabJudge *judge)
{
	g_autoptr(GPtrArray) all = count_subtests(judge);
	LabTrialRule rule = judge->rule;
	LabVerdict so_far = judge->judgement->verdict;
	const Subtest *regressed = NULL, *doubted = NULL;
	gint64 regressions = 0, doubts = 0, more = 0;

	LAB_EACH (const Subtest, subtest, all)
		rule.shares += subtest->bad[LAB_BASELINE] != subtest->bad[LAB_PATCHED];
	LAB_EACH (Subtest, subtest, all) {
		LabVerdict verdict = rule_subtest(judge, &rule, subtest);

		subtest->shown->verdict = verdict;
		judge->subtest_enabled |= verdict == LAB_VERDICT_ENABLED;
		more = MAX(more, subtest->more);
		if (verdict == LAB_VERDICT_REGRESSION && !regressions++)
			regressed = subtest;
		if (subtest->worse && !doubts++)
			doubted = subtest;
	}
	if (so_far == LAB_VERDICT_REGRESSION || !lab_judge_answered(judge))
		return;
	if (regressed)
		blame(judge, regressed, regressions);
	else if (doubted && so_far != LAB_VERDICT_INCONCLUSIVE)
		blame(judge, doubted, doubts);
	lab_judge_want(judge, more);
}
