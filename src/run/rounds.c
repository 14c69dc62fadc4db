/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rounds.h"

#define CALLGRAPH_ROUNDS 2
#define FIRST_ROUNDS 3 /* too few to decide a difference */
#define LATER_ROUNDS 8

typedef gint64 ByMode[LAB_MODE_COUNT];

static gint64 key_of(const LabRounds *rounds, gint64 side, LabMode mode, gint64 round)
{
	return (round * LAB_MODE_COUNT + mode) * rounds->seen->len + side;
}

static const LabTrial *finished(const LabRounds *rounds, guint side, LabMode mode, gint64 round)
{
	gint64 key = key_of(rounds, side, mode, round);

	return g_hash_table_lookup(rounds->finished, &key);
}

void lab_rounds_add(LabRounds *rounds, LabObservation *seen)
{
	LabTrial *trial = seen->trial;
	gint64 key = key_of(rounds, trial->side, trial->mode, trial->round);

	g_ptr_array_add(rounds->seen->pdata[trial->side], seen);
	g_hash_table_insert(rounds->finished, g_memdup2(&key, sizeof(key)), trial);
	if (trial->host)
		rounds->host = trial->host;
}

LabRounds *lab_rounds_open(const LabRunFolder *folder, const LabBootSet *set, const LabCase *spec,
			   gint64 timed_series, GError **error)
{
	g_autoptr(LabRounds) rounds = g_new0(LabRounds, 1);
	g_autoptr(GPtrArray) trials = lab_runfolder_trials(folder, set->group, spec, error);

	rounds->set = set;
	rounds->spec = spec;
	rounds->timed_series = timed_series;
	rounds->plan = lab_runfolder_plan(folder);
	rounds->finished = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	rounds->seen = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	while (rounds->seen->len < set->builds->len)
		g_ptr_array_add(rounds->seen, lab_observation_list());
	if (!trials)
		return NULL;
	LAB_EACH (const LabTrial, trial, trials) {
		LabObservation *seen = lab_judge_observe(folder, spec, trial, error);

		if (!seen)
			return NULL;
		lab_rounds_add(rounds, seen);
	}
	return g_steal_pointer(&rounds);
}

void lab_rounds_free(LabRounds *rounds)
{
	g_hash_table_unref(rounds->finished);
	g_ptr_array_unref(rounds->seen);
	g_free(rounds);
}

static gboolean can_count(const LabRounds *rounds)
{
	return rounds->set->recorder && rounds->set->recorder->plugin;
}

/* Only this host's QEMU has the plugin, so a case that is judged on its counters runs here. */
static LabTrial *new_trial(const LabRounds *rounds, guint side, LabMode mode, gint64 round)
{
	const LabCase *spec = rounds->spec;
	LabTrial *trial = lab_plan_trial(rounds->set->group, rounds->runner, spec,
					 rounds->plan->seed, side, mode, round);

	if (mode == LAB_MODE_INSTRUCTIONS && can_count(rounds) &&
	    (spec->machine->cpus > 1 ||
	     lab_measure_needs_emulator(spec->measure, rounds->set->arch)))
		g_clear_pointer(&trial->host, g_free);
	return trial;
}

/*
 * Whether a side can still get a pair in this round. Half a pair is left single, and another round
 * takes its place, if its partner would run on another host or, for wall time, at another time.
 */
static gboolean is_open(const LabRounds *rounds, guint side, LabMode mode, gint64 round)
{
	g_autoptr(LabTrial) next = NULL;

	if (finished(rounds, 0, mode, round) && finished(rounds, side, mode, round))
		return FALSE;
	/* Every side's trial counts, since a new baseline trial is the partner of them all. */
	for (guint other = 0; other < rounds->seen->len; other++) {
		const LabTrial *half = finished(rounds, other, mode, round);

		if (!half)
			continue;
		next = next ?: new_trial(rounds, 0, mode, round);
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
static void add_round(const LabRounds *rounds, LabMode mode, gint64 round,
		      const gboolean *takes_part, GPtrArray *batches)
{
	guint sides = rounds->seen->len;
	GPtrArray *batch = NULL;

	for (guint i = 0; i < sides; i++) {
		guint side = round % 2 ? sides - 1 - i : i;

		if (!takes_part[side] || finished(rounds, side, mode, round))
			continue;
		if (!batch || mode != LAB_MODE_WALL) {
			batch = lab_trial_list();
			g_ptr_array_add(batches, batch);
		}
		g_ptr_array_add(batch, new_trial(rounds, side, mode, round));
	}
}

/* `wanted` is by side. The sides that want more all get the same number, and so stay in step. */
static void add_rounds(const LabRounds *rounds, LabMode mode, ByMode *wanted, GPtrArray *batches)
{
	guint sides = rounds->seen->len, wanting = 0;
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
					   is_open(rounds, side, mode, round);
			takes_part[0] |= takes_part[side];
			if (takes_part[side] && ++given[side] == each)
				wanting--;
		}
		add_round(rounds, mode, round, takes_part, batches);
	}
}

static gint64 callgraphs_lacking(const LabRounds *rounds, guint side)
{
	const LabMeasure *measure = rounds->spec->measure;
	gint64 lacking = measure && measure->callgraph ? CALLGRAPH_ROUNDS : 0;

	LAB_EACH (const LabObservation, seen, (GPtrArray *)rounds->seen->pdata[side])
		lacking -= seen->trial->mode == LAB_MODE_CALLGRAPH &&
			   finished(rounds, 0, LAB_MODE_CALLGRAPH, seen->trial->round);
	return lacking;
}

/* One round explains a cost regression, if the kernels have symbols to name functions by. */
static gboolean lacks_breakdown(const LabRounds *rounds, guint side, const LabJudgement *judgement)
{
	const LabBuild *baseline = rounds->set->builds->pdata[0];
	const LabBuild *patched = rounds->set->builds->pdata[side];

	if (!can_count(rounds) || !baseline->vmlinux || !patched->vmlinux ||
	    (finished(rounds, 0, LAB_MODE_BREAKDOWN, 0) &&
	     finished(rounds, side, LAB_MODE_BREAKDOWN, 0)))
		return FALSE;
	LAB_EACH (const LabMetric, metric, judgement->metrics)
		if (lab_metric_regressed(metric))
			return TRUE;
	return FALSE;
}

/*
 * Restored trials go a few at a time, so that cold boots can take over soon after a failure. A
 * flaky subtest asks for many rounds, of which a steady one may need only the first.
 */
static gint64 most_at_once(const LabRounds *rounds, gint64 done)
{
	gboolean cold = rounds->plan->cold || lab_rounds_needs_cold(rounds);

	if (!cold && done < FIRST_ROUNDS)
		return FIRST_ROUNDS - done;
	if (done >= rounds->spec->trials && done < LAB_UNANIMOUS)
		return LAB_UNANIMOUS - done;
	return cold ? G_MAXINT64 : MAX(LATER_ROUNDS, rounds->runner->pool_host->slots);
}

/* A case that went well without recording what it ran gets one trial that does. */
static void add_coverage(const LabRounds *rounds, GPtrArray *batches)
{
	guint last = rounds->seen->len - 1;
	gboolean good = FALSE;

	LAB_EACH (const LabObservation, seen, (GPtrArray *)rounds->seen->pdata[last]) {
		if (seen->trial->covered || seen->trial->mode == LAB_MODE_COVERAGE)
			return;
		good |= seen->good;
	}
	if (!good)
		return;
	GPtrArray *batch = lab_trial_list();

	g_ptr_array_add(batch, new_trial(rounds, last, LAB_MODE_COVERAGE, 0));
	g_ptr_array_add(batches, batch);
}

static void add_comparisons(LabRounds *rounds, GPtrArray *batches)
{
	g_autofree ByMode *wanted = g_new0(ByMode, rounds->seen->len);
	LabComparison comparison = {
		.spec = rounds->spec,
		.accel = rounds->set->group->accel,
		.timed_series = rounds->timed_series,
		.baseline = rounds->seen->pdata[0],
	};

	rounds->regressed = FALSE;
	for (guint side = 1; side < rounds->seen->len; side++) {
		if (!lab_boot_set_can_boot(rounds->set, side))
			continue;
		comparison.patched = rounds->seen->pdata[side];
		g_autoptr(LabJudgement) judgement = lab_judge_case(&comparison);

		rounds->regressed |= judgement->verdict == LAB_VERDICT_REGRESSION;
		wanted[side][LAB_MODE_PLAIN] = MIN(
			judgement->more_plain, most_at_once(rounds, judgement->patched->trials));
		wanted[side][LAB_MODE_INSTRUCTIONS] = judgement->more_instructions;
		wanted[side][LAB_MODE_WALL] = judgement->more_wall;
		wanted[side][LAB_MODE_BREAKDOWN] = lacks_breakdown(rounds, side, judgement);
		if (judgement->baseline->good && judgement->patched->good)
			wanted[side][LAB_MODE_CALLGRAPH] = callgraphs_lacking(rounds, side);
	}
	for (LabMode mode = 0; mode < LAB_MODE_CALLGRAPH; mode++)
		add_rounds(rounds, mode, wanted, batches);
	if (!batches->len) {
		add_rounds(rounds, LAB_MODE_BREAKDOWN, wanted, batches);
		add_rounds(rounds, LAB_MODE_CALLGRAPH, wanted, batches);
	}
	if (!batches->len && rounds->set->coverage)
		add_coverage(rounds, batches);
}

/* One trial for each core at a time, as any of them may be the last that is needed. */
static void add_probes(const LabRounds *rounds, const LabRunProbe *probe, GPtrArray *batches)
{
	LabMode mode =
		(LabMode)g_bit_nth_lsf(lab_case_modes(rounds->spec, rounds->set->group->accel), -1);
	gint64 wanted = probe->wanted(rounds->seen->pdata[0], probe->data);
	gint64 at_once = mode == LAB_MODE_WALL ? 1 : rounds->runner->pool_host->slots;
	g_autofree gboolean *takes_part = g_new0(gboolean, rounds->seen->len);

	takes_part[0] = TRUE;
	for (gint64 round = 0; batches->len < MIN(wanted, at_once); round++)
		add_round(rounds, mode, round, takes_part, batches);
}

GPtrArray *lab_rounds_next(LabRounds *rounds, const LabRunProbe *probe)
{
	GPtrArray *batches = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);

	if (probe)
		add_probes(rounds, probe, batches);
	else
		add_comparisons(rounds, batches);
	return batches;
}

/* Both sides do, so that they stay matched. The plugin would slow the wall clock. */
gboolean lab_rounds_covers(const LabRounds *rounds, const LabTrial *trial)
{
	return rounds->set->coverage && !trial->host && g_str_equal(trial->accel, "tcg") &&
	       trial->mode != LAB_MODE_WALL && trial->mode != LAB_MODE_CALLGRAPH &&
	       trial->mode != LAB_MODE_BREAKDOWN;
}

gboolean lab_rounds_show_news(const LabRounds *rounds)
{
	const GPtrArray *before = rounds->seen->pdata[0];
	g_autoptr(LabKnown) baseline = lab_known_new(before);

	for (guint side = 1; before->len && side < rounds->seen->len; side++) {
		LAB_EACH (const LabObservation, seen, (GPtrArray *)rounds->seen->pdata[side]) {
			g_autoptr(GPtrArray) new = lab_new_symptoms(baseline, seen);

			if (new->len)
				return TRUE;
		}
	}
	return FALSE;
}

static gboolean complained_at_boot(const LabObservation *seen)
{
	LAB_EACH (const LabFinding, finding, seen->log->findings)
		if (finding->phase == LAB_PHASE_BOOT && !finding->shared && !finding->ignored)
			return TRUE;
	return FALSE;
}

/*
 * Trials restored from one state share whatever happened by chance in its boot. So a difference
 * between the sides must also show on guests that booted cold. The first rounds need not, unless
 * the boot itself is in doubt.
 */
gboolean lab_rounds_needs_cold(const LabRounds *rounds)
{
	g_autoptr(LabKnown) baseline = lab_known_new(rounds->seen->pdata[0]);

	LAB_EACH (const GPtrArray, trials, rounds->seen) {
		LAB_EACH (const LabObservation, seen, trials) {
			g_autoptr(GPtrArray) new = lab_new_symptoms(baseline, seen);

			if (complained_at_boot(seen) || seen->outcome < LAB_OUTCOME_OOPS ||
			    seen->outcome == LAB_OUTCOME_INCONCLUSIVE ||
			    (trials->len >= FIRST_ROUNDS && (!seen->good || new->len)))
				return TRUE;
		}
	}
	return FALSE;
}
