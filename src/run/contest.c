/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "contest.h"

#define CALLGRAPH_ROUNDS 2
#define FIRST_ROUNDS 3 /* too few to decide a difference */
#define LATER_ROUNDS 8

typedef gint64 ByMode[LAB_MODE_COUNT];

static gint64 key_of(const LabContest *contest, gint64 side, LabMode mode, gint64 round)
{
	return (round * LAB_MODE_COUNT + mode) * contest->seen->len + side;
}

static const LabTrial *finished(const LabContest *contest, guint side, LabMode mode, gint64 round)
{
	gint64 key = key_of(contest, side, mode, round);

	return g_hash_table_lookup(contest->finished, &key);
}

void lab_contest_add(LabContest *contest, LabObservation *seen)
{
	LabTrial *trial = seen->trial;
	gint64 key = key_of(contest, trial->side, trial->mode, trial->round);

	g_ptr_array_add(contest->seen->pdata[trial->side], seen);
	g_hash_table_insert(contest->finished, g_memdup2(&key, sizeof(key)), trial);
	contest->host = trial->host;
}

LabContest *lab_contest_open(const LabEvidence *evidence, const LabRig *rig, const LabCase *spec,
			     GError **error)
{
	g_autoptr(LabContest) contest = g_new0(LabContest, 1);
	g_autoptr(GPtrArray) trials = lab_evidence_trials(evidence, rig->group, spec, error);

	contest->rig = rig;
	contest->spec = spec;
	contest->plan = lab_evidence_plan(evidence);
	contest->finished = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	contest->seen = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	while (contest->seen->len < rig->builds->len)
		g_ptr_array_add(contest->seen, lab_observation_list());
	if (!trials)
		return NULL;
	LAB_EACH (const LabTrial, trial, trials) {
		LabObservation *seen = lab_report_observe(evidence, spec, trial, error);

		if (!seen)
			return NULL;
		lab_contest_add(contest, seen);
	}
	return g_steal_pointer(&contest);
}

void lab_contest_free(LabContest *contest)
{
	g_hash_table_unref(contest->finished);
	g_ptr_array_unref(contest->seen);
	g_free(contest);
}

static LabTrial *new_trial(const LabContest *contest, guint side, LabMode mode, gint64 round)
{
	return lab_plan_trial(contest->rig->group, contest->berth, contest->spec,
			      contest->plan->seed, side, mode, round);
}

/*
 * Whether a side can still get a pair in this round. Half a pair is left single, and another round
 * takes its place, if its partner would run on another host or, for wall time, at another time.
 */
static gboolean is_open(const LabContest *contest, guint side, LabMode mode, gint64 round)
{
	g_autoptr(LabTrial) next = NULL;

	if (finished(contest, 0, mode, round) && finished(contest, side, mode, round))
		return FALSE;
	/* Any side's, since a new baseline would be the partner of them all. */
	for (guint other = 0; other < contest->seen->len; other++) {
		const LabTrial *half = finished(contest, other, mode, round);

		if (!half)
			continue;
		next = next ?: new_trial(contest, 0, mode, round);
		if (mode == LAB_MODE_WALL || g_strcmp0(half->host, next->host) != 0 ||
		    g_strcmp0(half->accel, next->accel) != 0)
			return FALSE;
	}
	return TRUE;
}

/*
 * The order of the sides flips with each round, so that drift favours none. A wall-clock round is
 * one batch, so that nothing comes between a pair.
 */
static void add_round(const LabContest *contest, LabMode mode, gint64 round,
		      const gboolean *takes_part, GPtrArray *batches)
{
	guint sides = contest->seen->len;
	GPtrArray *batch = NULL;

	for (guint i = 0; i < sides; i++) {
		guint side = round % 2 ? sides - 1 - i : i;

		if (!takes_part[side] || finished(contest, side, mode, round))
			continue;
		if (!batch || mode != LAB_MODE_WALL) {
			batch = lab_trial_list();
			g_ptr_array_add(batches, batch);
		}
		g_ptr_array_add(batch, new_trial(contest, side, mode, round));
	}
}

/* `wanted` is by side. The sides that want more all get the same number, and so stay in step. */
static void add_rounds(const LabContest *contest, LabMode mode, ByMode *wanted, GPtrArray *batches)
{
	guint sides = contest->seen->len, wanting = 0;
	g_autofree gboolean *takes_part = g_new0(gboolean, sides);
	g_autofree gint64 *given = g_new0(gint64, sides);
	gint64 each = G_MAXINT64;

	for (guint side = 1; side < sides; side++) {
		if (wanted[side][mode] > 0) {
			each = MIN(each, wanted[side][mode]);
			wanting++;
		}
	}
	for (gint64 round = 0; wanting; round++) {
		takes_part[0] = FALSE;
		for (guint side = 1; side < sides; side++) {
			takes_part[side] = wanted[side][mode] > 0 && given[side] < each &&
					   is_open(contest, side, mode, round);
			takes_part[0] |= takes_part[side];
			if (takes_part[side] && ++given[side] == each)
				wanting--;
		}
		add_round(contest, mode, round, takes_part, batches);
	}
}

static gint64 callgraphs_lacking(const LabContest *contest, guint side)
{
	const LabMeasure *measure = contest->spec->measure;
	gint64 lacking = measure && measure->callgraph ? CALLGRAPH_ROUNDS : 0;

	LAB_EACH (const LabObservation, seen, (GPtrArray *)contest->seen->pdata[side])
		lacking -= seen->trial->mode == LAB_MODE_CALLGRAPH &&
			   finished(contest, 0, LAB_MODE_CALLGRAPH, seen->trial->round);
	return lacking;
}

/* While trials may start from a saved state, they go in batches small enough to stop that in time.
 */
static gint64 most_at_once(const LabContest *contest, gint64 rounds)
{
	if (contest->plan->cold || lab_contest_needs_cold(contest))
		return G_MAXINT64;
	return rounds < FIRST_ROUNDS ? FIRST_ROUNDS - rounds :
				       MAX(LATER_ROUNDS, contest->berth->place->slots);
}

static void add_comparisons(const LabContest *contest, GPtrArray *batches)
{
	g_autofree ByMode *wanted = g_new0(ByMode, contest->seen->len);
	LabComparison comparison = {
		.spec = contest->spec,
		.accel = contest->rig->group->accel,
		.timed_series = lab_plan_timed_series(contest->plan),
		.baseline = contest->seen->pdata[0],
	};

	for (guint side = 1; side < contest->seen->len; side++) {
		if (!lab_rig_can_boot(contest->rig, side))
			continue;
		comparison.patched = contest->seen->pdata[side];
		g_autoptr(LabJudgement) judgement = lab_judge_case(&comparison);

		wanted[side][LAB_MODE_PLAIN] = MIN(
			judgement->more_plain, most_at_once(contest, judgement->patched->trials));
		wanted[side][LAB_MODE_INSTRUCTIONS] = judgement->more_instructions;
		wanted[side][LAB_MODE_WALL] = judgement->more_wall;
		if (judgement->baseline->good && judgement->patched->good)
			wanted[side][LAB_MODE_CALLGRAPH] = callgraphs_lacking(contest, side);
	}
	for (LabMode mode = 0; mode < LAB_MODE_CALLGRAPH; mode++)
		add_rounds(contest, mode, wanted, batches);
	if (!batches->len)
		add_rounds(contest, LAB_MODE_CALLGRAPH, wanted, batches);
}

/* One trial for each core at a time, as any of them may be the last that is needed. */
static void add_probes(const LabContest *contest, const LabRunProbe *probe, GPtrArray *batches)
{
	LabMode mode = (LabMode)g_bit_nth_lsf(
		lab_case_modes(contest->spec, contest->rig->group->accel), -1);
	gint64 wanted = probe->wanted(contest->seen->pdata[0], probe->data);
	gint64 at_once = mode == LAB_MODE_WALL ? 1 : contest->berth->place->slots;
	g_autofree gboolean *takes_part = g_new0(gboolean, contest->seen->len);

	takes_part[0] = TRUE;
	for (gint64 round = 0; batches->len < MIN(wanted, at_once); round++)
		add_round(contest, mode, round, takes_part, batches);
}

GPtrArray *lab_contest_next(LabContest *contest, const LabRunProbe *probe)
{
	GPtrArray *batches = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);

	if (probe)
		add_probes(contest, probe, batches);
	else
		add_comparisons(contest, batches);
	return batches;
}

static gboolean complained_at_boot(const LabObservation *seen)
{
	LAB_EACH (const LabFinding, finding, seen->log->findings)
		if (finding->phase == LAB_PHASE_BOOT && !finding->shared && !finding->ignored)
			return TRUE;
	return FALSE;
}

/*
 * Trials from one saved state share the accidents of one boot, so no difference between the sides
 * may rest on them alone.
 */
gboolean lab_contest_needs_cold(const LabContest *contest)
{
	LAB_EACH (const GPtrArray, trials, contest->seen)
		LAB_EACH (const LabObservation, seen, trials)
			if (!seen->good || complained_at_boot(seen))
				return TRUE;
	return FALSE;
}
