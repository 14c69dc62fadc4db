/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * When and where trials run. Each case goes in batches: its contest says what it wants, a pool for
 * each host runs that, and the contest looks again. Only this thread touches a contest.
 */
#include "contest.h"

#include <malloc.h>

/* A batch, on its way through a pool. */
typedef struct {
	LabContest *contest;
	const LabBerth *berth;
	gboolean cold;
	gboolean movable;
	GPtrArray *trials;
	GPtrArray *observations;
	GError *error;
} Task;

typedef struct {
	const LabEnv *env;
	LabEvidence *evidence;
	const LabRunProbe *probe; /* or NULL */
	GHashTable *pools;	  /* by LabPlace */
	GHashTable *stranded;	  /* the rigs that have run out of hosts */
	GAsyncQueue *finished;
	gint abandoned; /* read by the pools' threads */
	GError *error;
	guint pending; /* tasks */
	guint trials_planned;
	guint trials_done;
	LabStep *step;
} Schedule;

static LabObservation *run_trial(const Schedule *schedule, const Task *task, LabTrial *trial,
				 GError **error)
{
	const LabContest *contest = task->contest;
	LabTrialSetup setup = lab_rig_trial_setup(contest->rig, task->berth, contest->spec, trial);

	if (!lab_evidence_begin_trial(schedule->evidence, trial, error))
		return NULL;
	g_autofree char *dir = lab_evidence_path(schedule->evidence, trial->id, NULL);

	setup.dir = dir;
	setup.evidence = TRUE;
	setup.warm = !task->cold;
	setup.movable = task->movable;
	if (!lab_trial_execute(schedule->env, &setup, trial, error) ||
	    !lab_evidence_end_trial(schedule->evidence, trial, error))
		return NULL;
	/* No verdict needs these two, and they are most of a trial's size. */
	g_ptr_array_set_size(trial->command, 0);
	g_ptr_array_set_size(trial->guest, 0);
	/* From the folder, as the report will read it. */
	return lab_report_observe(schedule->evidence, contest->spec, trial, error);
}

static void run_task(const Schedule *schedule, Task *task)
{
	LabPlace *place = task->berth->place;
	const LabTrial *first = task->trials->pdata[0];
	g_autoptr(LabLease) lease = lab_place_lease(schedule->env, place, task->contest->spec,
						    first->mode, &task->error);

	for (guint i = 0; !task->error && !lab_place_is_lost(place) && i < task->trials->len; i++) {
		LabObservation *seen =
			run_trial(schedule, task, task->trials->pdata[i], &task->error);

		if (seen)
			g_ptr_array_add(task->observations, seen);
	}
	/* What it did not run, its contest will ask for again, elsewhere. */
	if (lab_place_note_loss(schedule->env, place, task->error))
		g_clear_error(&task->error);
}

static void work(void *data, void *user)
{
	Task *task = data;
	Schedule *schedule = user;

	if (!g_atomic_int_get(&schedule->abandoned) && !lab_place_is_lost(task->berth->place))
		run_task(schedule, task);
	g_async_queue_push(schedule->finished, task);
}

static void task_free(Task *task)
{
	g_ptr_array_unref(task->trials);
	g_ptr_array_unref(task->observations);
	g_clear_error(&task->error);
	g_free(task);
}

static void abandon(Schedule *schedule, GError *error)
{
	if (schedule->error)
		g_error_free(error);
	else
		schedule->error = error;
	g_atomic_int_set(&schedule->abandoned, TRUE);
}

static void submit(Schedule *schedule, LabContest *contest, GPtrArray *trials, gboolean cold)
{
	LabPlace *place = contest->berth->place;
	Task task = { .contest = contest,
		      .berth = contest->berth,
		      .cold = cold,
		      .movable = lab_rig_has_spare(contest->rig, contest->spec, contest->berth),
		      .trials = g_ptr_array_ref(trials),
		      .observations = lab_observation_list() };

	if (!g_hash_table_contains(schedule->pools, place))
		g_hash_table_insert(
			schedule->pools, place,
			g_thread_pool_new(work, schedule, (int)place->slots, FALSE, NULL));
	contest->pending++;
	place->load++;
	schedule->pending++;
	schedule->trials_planned += trials->len;
	g_thread_pool_push(g_hash_table_lookup(schedule->pools, place),
			   g_memdup2(&task, sizeof(task)), NULL);
}

/* The run goes on without this rig, and ends as an error that resuming can mend. */
static void strand(Schedule *schedule, const LabRig *rig)
{
	g_autoptr(GError) cause = NULL;
	GError *error = NULL;

	lab_rig_fail_stranded(rig, &cause);
	if (g_hash_table_add(schedule->stranded, (void *)rig) &&
	    !lab_evidence_add_failure(schedule->evidence, NULL, cause->message, &error))
		abandon(schedule, error);
}

/* A case stays on one host for as long as that host lasts. */
static void advance(Schedule *schedule, LabContest *contest)
{
	const LabBerth *berth = lab_rig_berth(contest->rig, contest->spec, contest->host);

	contest->berth = berth ?: contest->rig->berths->pdata[0];
	g_autoptr(GPtrArray) batches = lab_contest_next(contest, schedule->probe);
	gboolean cold = contest->plan->cold || lab_contest_needs_cold(contest);

	if (!berth && batches->len)
		strand(schedule, contest->rig);
	else
		LAB_EACH (GPtrArray, trials, batches)
			submit(schedule, contest, trials, cold);
}

/* A contest lives for as long as it has tasks out. */
static void advance_or_close(Schedule *schedule, LabContest *contest)
{
	if (!contest->pending && !schedule->error)
		advance(schedule, contest);
	if (!contest->pending)
		lab_contest_free(contest);
}

/* A host may answer and yet have no room. It is spared the rest of this rig. */
static gboolean pass_over(Schedule *schedule, const Task *task)
{
	GError *error = NULL;

	if (!task->movable || !g_error_matches(task->error, LAB_ERROR, LAB_ERROR_NOT_FOUND))
		return FALSE;
	LAB_EACH (LabBerth, berth, task->contest->rig->berths) {
		if (berth != task->berth || berth->problem)
			continue;
		berth->problem =
			g_strdup_printf("the host %s could not start a guest: %s",
					lab_place_name(berth->place), task->error->message);
		if (!lab_evidence_add_notice(schedule->evidence, berth->problem, &error))
			abandon(schedule, error);
	}
	return TRUE;
}

static void take_finished(Schedule *schedule)
{
	Task *task = g_async_queue_pop(schedule->finished);
	LabContest *contest = task->contest;

	schedule->trials_done += task->observations->len;
	schedule->trials_planned -= task->trials->len - task->observations->len;
	while (task->observations->len)
		lab_contest_add(contest, g_ptr_array_steal_index(task->observations, 0));
	if (task->error && !pass_over(schedule, task))
		abandon(schedule, g_steal_pointer(&task->error));
	task->berth->place->load--;
	task_free(task);
	schedule->pending--;
	contest->pending--;
	lab_step_detail(schedule->step, "%u of %u, %s on %s", schedule->trials_done,
			schedule->trials_planned, contest->spec->label, contest->rig->arch->name);
	advance_or_close(schedule, contest);
}

/* Only as many cases at once as keep the hosts busy. */
static void open_when_there_is_room(Schedule *schedule, const LabRig *rig, const LabCase *spec)
{
	GError *error = NULL;

	for (const LabBerth *berth;
	     (berth = lab_rig_berth(rig, spec, NULL)) && berth->place->load > berth->place->slots;)
		take_finished(schedule);
	if (schedule->error)
		return;
	LabContest *contest = lab_contest_open(schedule->evidence, rig, spec, &error);

	if (contest)
		advance_or_close(schedule, contest);
	else
		abandon(schedule, error);
}

static void pool_free(void *pool)
{
	g_thread_pool_free(pool, FALSE, TRUE);
}

gboolean lab_schedule(const LabEnv *env, LabEvidence *evidence, const GPtrArray *rigs,
		      const LabRunProbe *probe, GError **error)
{
	g_autoptr(GAsyncQueue) finished = g_async_queue_new();
	g_autoptr(LabStep) step = lab_step_begin(env, "Running trials");
	g_autoptr(GHashTable) stranded = g_hash_table_new(NULL, NULL);
	Schedule schedule = { .env = env,
			      .evidence = evidence,
			      .probe = probe,
			      .pools = g_hash_table_new_full(NULL, NULL, NULL, pool_free),
			      .stranded = stranded,
			      .finished = finished,
			      .step = step };

	LAB_EACH (const LabRig, rig, rigs)
		if (lab_rig_can_boot(rig, 0))
			LAB_EACH (const LabCase, spec, rig->group->scenario->cases)
				open_when_there_is_room(&schedule, rig, spec);
	while (schedule.pending)
		take_finished(&schedule);
	g_hash_table_unref(schedule.pools);
	/* What the pools' threads have freed is of no use to this one, which makes the report. */
	malloc_trim(0);
	if (!schedule.error)
		return TRUE;
	g_propagate_error(error, schedule.error);
	return FALSE;
}
