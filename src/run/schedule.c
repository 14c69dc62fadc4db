/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Which trials to run, and when. Each case goes in batches: the judge says how many more rounds it
 * wants, the pool runs them, and the judge looks again. Only this thread touches a Contest.
 */
#include "internal.h"

#define CALLGRAPH_ROUNDS 2

/* One case, while it is being decided. */
typedef struct {
	const LabRig *rig;
	const LabCase *spec;
	GPtrArray *seen;		  /* by side, an array of LabObservation */
	gint64 (*rounds)[LAB_MODE_COUNT]; /* by side, how many have been started */
	guint pending;
	gboolean sampled;
} Contest;

/* Trials that run one after another under one lease. */
typedef struct {
	Contest *contest;
	GPtrArray *trials;
	GPtrArray *observations;
	GError *error;
} Task;

typedef struct {
	const LabEnv *env;
	LabEvidence *evidence;
	const LabRunProbe *probe; /* or NULL */
	GThreadPool *pool;
	GAsyncQueue *finished;
	gint abandoned; /* read by the pool's threads */
	GError *error;
	guint pending; /* tasks */
	guint trials_planned;
	guint trials_done;
	LabStep *step;
} Schedule;

static LabObservation *run_trial(const Schedule *schedule, const Contest *contest, LabTrial *trial,
				 GError **error)
{
	LabTrialSetup setup = lab_rig_trial_setup(contest->rig, contest->spec, trial);

	if (!lab_evidence_begin_trial(schedule->evidence, trial, error))
		return NULL;
	g_autofree char *dir = lab_evidence_path(schedule->evidence, trial->id, NULL);

	setup.dir = dir;
	if (!lab_trial_execute(schedule->env, &setup, trial, error) ||
	    !lab_evidence_end_trial(schedule->evidence, trial, error))
		return NULL;
	/* From the folder, as the report will read it. */
	return lab_report_observe(schedule->evidence, contest->spec, trial, error);
}

static void work(void *data, void *user)
{
	Task *task = data;
	Schedule *schedule = user;
	const LabTrial *first = task->trials->pdata[0];
	LabLease *lease = NULL;

	if (!g_atomic_int_get(&schedule->abandoned))
		lease = lab_trial_lease(schedule->env, task->contest->spec, first->mode,
					&task->error);
	for (guint i = 0; lease && !task->error && i < task->trials->len; i++) {
		LabObservation *seen =
			run_trial(schedule, task->contest, task->trials->pdata[i], &task->error);

		if (seen)
			g_ptr_array_add(task->observations, seen);
	}
	g_clear_pointer(&lease, lab_lease_release);
	g_async_queue_push(schedule->finished, task);
}

static Task *task_new(Contest *contest)
{
	Task *task = g_new0(Task, 1);

	task->contest = contest;
	task->trials = lab_trial_list();
	task->observations = lab_observation_list();
	return task;
}

static void task_free(Task *task)
{
	g_ptr_array_unref(task->trials);
	g_ptr_array_unref(task->observations);
	g_clear_error(&task->error);
	g_free(task);
}

static void submit(Schedule *schedule, Task *task)
{
	task->contest->pending++;
	schedule->pending++;
	schedule->trials_planned += task->trials->len;
	g_thread_pool_push(schedule->pool, task, NULL);
}

/*
 * Brings each side up to its number of rounds. The order of the sides flips with each round, so
 * that drift favours none. A wall-clock round is one task, so that nothing comes between a pair.
 */
static void submit_rounds(Schedule *schedule, Contest *contest, LabMode mode, const gint64 *goals)
{
	gint64 seed = lab_evidence_plan(schedule->evidence)->seed, first = goals[0];
	guint sides = contest->seen->len;

	for (guint side = 0; side < sides; side++)
		if (contest->rounds[side][mode] < goals[side])
			first = MIN(first, contest->rounds[side][mode]);
	for (gint64 round = first; round < goals[0]; round++) {
		Task *task = NULL;

		for (guint i = 0; i < sides; i++) {
			guint side = round % 2 ? sides - 1 - i : i;

			if (contest->rounds[side][mode] != round || round >= goals[side])
				continue;
			contest->rounds[side][mode]++;
			task = task ?: task_new(contest);
			g_ptr_array_add(task->trials,
					lab_plan_trial(contest->rig->group, contest->spec, seed,
						       side, mode, round));
			if (mode != LAB_MODE_WALL)
				submit(schedule, g_steal_pointer(&task));
		}
		if (task)
			submit(schedule, task);
	}
}

/* `wanted` is by side. The sides that want more all get the same number, and so stay in step. */
static void submit_wanted(Schedule *schedule, Contest *contest, LabMode mode,
			  gint64 (*wanted)[LAB_MODE_COUNT])
{
	guint sides = contest->seen->len;
	g_autofree gint64 *goals = g_new0(gint64, sides);
	gint64 batch = G_MAXINT64;

	for (guint side = 1; side < sides; side++)
		if (wanted[side][mode] > 0)
			batch = MIN(batch, wanted[side][mode]);
	for (guint side = 1; side < sides; side++) {
		if (wanted[side][mode] > 0)
			goals[side] = contest->rounds[side][mode] + batch;
		goals[0] = MAX(goals[0], goals[side]);
	}
	submit_rounds(schedule, contest, mode, goals);
}

static void advance(Schedule *schedule, Contest *contest)
{
	const LabMeasure *measure = contest->spec->measure;
	g_autofree gint64(*wanted)[LAB_MODE_COUNT] =
		g_malloc0_n(contest->seen->len, sizeof(*wanted));

	for (guint side = 1; side < contest->seen->len; side++) {
		if (!lab_rig_can_boot(contest->rig, side))
			continue;
		g_autoptr(LabJudgement) judgement = lab_judge_case(&(LabComparison){
			.spec = contest->spec,
			.accel = contest->rig->group->accel,
			.timed_series =
				lab_plan_timed_series(lab_evidence_plan(schedule->evidence)),
			.baseline = contest->seen->pdata[0],
			.patched = contest->seen->pdata[side],
		});

		wanted[side][LAB_MODE_PLAIN] = judgement->more_plain;
		wanted[side][LAB_MODE_INSTRUCTIONS] = judgement->more_instructions;
		wanted[side][LAB_MODE_WALL] = judgement->more_wall;
		if (judgement->baseline->good && judgement->patched->good)
			wanted[side][LAB_MODE_CALLGRAPH] = CALLGRAPH_ROUNDS;
	}
	for (LabMode mode = 0; mode < LAB_MODE_CALLGRAPH; mode++)
		submit_wanted(schedule, contest, mode, wanted);
	if (!contest->pending && !contest->sampled && measure && measure->callgraph) {
		contest->sampled = TRUE;
		submit_wanted(schedule, contest, LAB_MODE_CALLGRAPH, wanted);
	}
}

/* One trial for each core at a time, as any of them may be the last that is needed. */
static void advance_probe(Schedule *schedule, Contest *contest)
{
	guint modes = lab_case_modes(contest->spec, contest->rig->group->accel);
	LabMode mode = (LabMode)g_bit_nth_lsf(modes, -1);
	gint64 wanted = schedule->probe->wanted(contest->seen->pdata[0], schedule->probe->data);
	gint64 at_once = mode == LAB_MODE_WALL ? 1 : schedule->env->jobs;
	g_autofree gint64 *goals = g_new0(gint64, contest->seen->len);

	goals[0] = contest->rounds[0][mode] + MIN(wanted, at_once);
	submit_rounds(schedule, contest, mode, goals);
}

/* A contest lives for as long as it has tasks out. */
static void advance_or_close(Schedule *schedule, Contest *contest)
{
	if (!contest->pending && !schedule->error)
		(schedule->probe ? advance_probe : advance)(schedule, contest);
	if (contest->pending)
		return;
	g_ptr_array_unref(contest->seen);
	g_free(contest->rounds);
	g_free(contest);
}

static void open_contest(Schedule *schedule, const LabRig *rig, const LabCase *spec)
{
	Contest *contest = g_new0(Contest, 1);

	contest->rig = rig;
	contest->spec = spec;
	contest->seen = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	while (contest->seen->len < rig->builds->len)
		g_ptr_array_add(contest->seen, lab_observation_list());
	contest->rounds = g_malloc0_n(rig->builds->len, sizeof(*contest->rounds));
	advance_or_close(schedule, contest);
}

static void take_finished(Schedule *schedule)
{
	Task *task = g_async_queue_pop(schedule->finished);
	Contest *contest = task->contest;

	while (task->observations->len) {
		LabObservation *seen = g_ptr_array_steal_index(task->observations, 0);

		g_ptr_array_add(contest->seen->pdata[seen->trial->side], seen);
		schedule->trials_done++;
	}
	if (task->error && !schedule->error) {
		schedule->error = g_steal_pointer(&task->error);
		g_atomic_int_set(&schedule->abandoned, TRUE);
	}
	task_free(task);
	schedule->pending--;
	contest->pending--;
	lab_step_detail(schedule->step, "%u of %u, %s on %s", schedule->trials_done,
			schedule->trials_planned, contest->spec->label, contest->rig->arch->name);
	advance_or_close(schedule, contest);
}

gboolean lab_schedule(const LabEnv *env, LabEvidence *evidence, const GPtrArray *rigs,
		      const LabRunProbe *probe, GError **error)
{
	g_autoptr(GAsyncQueue) finished = g_async_queue_new();
	g_autoptr(LabStep) step = lab_step_begin(env, "Running trials");
	Schedule schedule = {
		.env = env, .evidence = evidence, .probe = probe, .finished = finished, .step = step
	};

	schedule.pool = g_thread_pool_new(work, &schedule, (int)env->jobs, FALSE, NULL);
	LAB_EACH (const LabRig, rig, rigs) {
		if (!lab_rig_can_boot(rig, 0))
			continue;
		LAB_EACH (const LabCase, spec, rig->group->scenario->cases) {
			/* Only as many cases at once as keep the cores busy. */
			while (schedule.pending > env->jobs)
				take_finished(&schedule);
			open_contest(&schedule, rig, spec);
		}
	}
	while (schedule.pending)
		take_finished(&schedule);
	g_thread_pool_free(schedule.pool, FALSE, TRUE);
	if (!schedule.error)
		return TRUE;
	g_propagate_error(error, schedule.error);
	return FALSE;
}
