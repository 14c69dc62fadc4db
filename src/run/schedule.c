/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * When and where trials run. A case's LabRounds says which batches it wants, a thread pool for each
 * host runs them, and the case is asked again. Only the scheduling thread touches a LabRounds.
 */
#include "rounds.h"

#include <malloc.h>
#include <math.h>

#define GRACE 30.0 /* seconds of testing after a regression, for each other file of a series */

/* The order in which cases are begun. */
typedef enum {
	TURN_REQUIRED,
	TURN_OPTIONAL,
	TURN_DEFERRED,
} Turn;

/* A batch, on its way through a pool. */
typedef struct {
	LabRounds *rounds;
	const LabRunner *runner;
	gboolean cold;
	gboolean movable;
	GPtrArray *trials;
	GPtrArray *observations;
	GError *error;
} Task;

typedef struct {
	const LabEnv *env;
	LabRunFolder *folder;
	const LabRunProbe *probe; /* or NULL */
	GHashTable *pools;	  /* by LabPoolHost */
	GHashTable *stranded;	  /* the boot sets that have run out of hosts */
	GAsyncQueue *finished;
	gint64 timed_series;
	gint abandoned; /* read by the pools' threads */
	GError *error;
	guint pending; /* tasks */
	guint trials_planned;
	guint trials_done;
	LabStep *step;
	GHashTable *opened; /* the cases */
	double began;
	double optional_began; /* when the first optional case had its turn, or 0 */
	double regressed;      /* when a series first had a regression, or infinity */
	gint enough;	       /* optional cases get no more trials; read by the pools' threads */
} Schedule;

static LabObservation *run_trial(const Schedule *schedule, const Task *task, LabTrial *trial,
				 GError **error)
{
	const LabRounds *rounds = task->rounds;
	LabTrialSetup setup =
		lab_boot_set_trial_setup(rounds->set, task->runner, rounds->spec, trial);

	if (!lab_runfolder_begin_trial(schedule->folder, trial, error))
		return NULL;
	g_autofree char *dir = lab_runfolder_path(schedule->folder, trial->id, NULL);

	setup.dir = dir;
	setup.durable = TRUE;
	setup.warm = !task->cold;
	setup.movable = task->movable;
	if (lab_rounds_covers(rounds, trial)) {
		setup.coverage = TRUE;
		setup.emulator = rounds->set->recorder;
		setup.host = NULL;
		setup.movable = FALSE;
	}
	if (!lab_trial_execute(schedule->env, &setup, trial, error) ||
	    !lab_runfolder_end_trial(schedule->folder, trial, error))
		return NULL;
	/* No verdict needs these two, and they are most of a trial's size. */
	g_ptr_array_set_size(trial->command, 0);
	g_ptr_array_set_size(trial->guest, 0);
	/* From the folder, as the report will read it. */
	return lab_judge_observe(schedule->folder, rounds->spec, trial, error);
}

static void run_task(const Schedule *schedule, Task *task)
{
	LabPoolHost *pool_host = task->runner->pool_host;
	const LabTrial *first = task->trials->pdata[0];
	g_autoptr(LabLease) lease = lab_pool_host_lease(
		schedule->env, pool_host, task->rounds->spec, first->mode, &task->error);

	for (guint i = 0;
	     !task->error && !lab_pool_host_is_lost(pool_host) && i < task->trials->len; i++) {
		LabObservation *seen =
			run_trial(schedule, task, task->trials->pdata[i], &task->error);

		if (seen)
			g_ptr_array_add(task->observations, seen);
	}
	/* The case will ask again for the trials that did not run, on another host. */
	if (lab_pool_host_note_loss(schedule->env, pool_host, task->error))
		g_clear_error(&task->error);
}

static void work(void *data, void *user)
{
	Task *task = data;
	Schedule *schedule = user;

	if (!g_atomic_int_get(&schedule->abandoned) &&
	    !(task->rounds->spec->optional && g_atomic_int_get(&schedule->enough)) &&
	    !lab_pool_host_is_lost(task->runner->pool_host))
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

static void submit(Schedule *schedule, LabRounds *rounds, GPtrArray *trials, gboolean cold)
{
	LabPoolHost *pool_host = rounds->runner->pool_host;
	Task task = { .rounds = rounds,
		      .runner = rounds->runner,
		      .cold = cold,
		      .movable = lab_boot_set_has_spare(rounds->set, rounds->spec, rounds->runner),
		      .trials = g_ptr_array_ref(trials),
		      .observations = lab_observation_list() };

	if (!g_hash_table_contains(schedule->pools, pool_host))
		g_hash_table_insert(
			schedule->pools, pool_host,
			g_thread_pool_new(work, schedule, (int)pool_host->slots, FALSE, NULL));
	rounds->pending++;
	pool_host->load++;
	schedule->pending++;
	schedule->trials_planned += trials->len;
	g_thread_pool_push(g_hash_table_lookup(schedule->pools, pool_host),
			   g_memdup2(&task, sizeof(task)), NULL);
}

/* The run goes on without this set, and ends as an error that resuming can mend. */
static void strand(Schedule *schedule, const LabRounds *rounds)
{
	g_autoptr(GError) cause = NULL;
	GError *error = NULL;

	lab_boot_set_need_runner(rounds->set, rounds->spec, &cause);
	if (g_hash_table_add(schedule->stranded, (void *)rounds->set) &&
	    !lab_runfolder_add_failure(schedule->folder, NULL, cause->message, &error))
		abandon(schedule, error);
}

/* The answer is known by then. The more files a series has, the more may be worth looking for. */
static void heed_regression(Schedule *schedule, const LabSeries *series, gboolean found)
{
	if (series && found)
		schedule->regressed = fmin(schedule->regressed, lab_now());
	if (series && lab_now() >= schedule->regressed + GRACE * (series->must_compile->len - 1.0))
		g_atomic_int_set(&schedule->enough, TRUE);
}

/* A case stays on one host for as long as that host lasts. */
static void advance(Schedule *schedule, LabRounds *rounds)
{
	const LabRunner *runner = lab_boot_set_runner(rounds->set, rounds->spec, rounds->host);

	rounds->runner = runner ?: rounds->set->runners->pdata[0];
	g_autoptr(GPtrArray) batches = lab_rounds_next(rounds, schedule->probe);
	gboolean cold = rounds->plan->cold || lab_rounds_needs_cold(rounds);

	heed_regression(schedule, rounds->plan->series, rounds->regressed && !batches->len);
	if (rounds->spec->optional && schedule->enough)
		return;
	if (!runner && batches->len)
		strand(schedule, rounds);
	else
		LAB_EACH (GPtrArray, trials, batches)
			submit(schedule, rounds, trials, cold);
}

/* A LabRounds is freed once it has no task out and wants no more. */
static void advance_or_close(Schedule *schedule, LabRounds *rounds)
{
	if (!rounds->pending && !schedule->error)
		advance(schedule, rounds);
	if (!rounds->pending)
		lab_rounds_free(rounds);
}

/* A host may answer and yet have no room for a guest. It gets no more cases of this set. */
static gboolean pass_over(Schedule *schedule, const Task *task)
{
	GError *error = NULL;

	if (!task->movable || !g_error_matches(task->error, LAB_ERROR, LAB_ERROR_NOT_FOUND))
		return FALSE;
	LAB_EACH (LabRunner, runner, task->rounds->set->runners) {
		if (runner != task->runner || runner->problem)
			continue;
		runner->problem = g_strdup_printf("the host %s could not start a guest: %s",
						  lab_pool_host_name(runner->pool_host),
						  task->error->message);
		if (!lab_runfolder_add_notice(schedule->folder, runner->problem, &error))
			abandon(schedule, error);
	}
	return TRUE;
}

static void take_finished(Schedule *schedule)
{
	Task *task = g_async_queue_pop(schedule->finished);
	LabRounds *rounds = task->rounds;

	schedule->trials_done += task->observations->len;
	schedule->trials_planned -= task->trials->len - task->observations->len;
	while (task->observations->len)
		lab_rounds_add(rounds, g_ptr_array_steal_index(task->observations, 0));
	if (task->error && !pass_over(schedule, task))
		abandon(schedule, g_steal_pointer(&task->error));
	task->runner->pool_host->load--;
	task_free(task);
	schedule->pending--;
	rounds->pending--;
	lab_step_detail(schedule->step, "%u of %u, %s on %s", schedule->trials_done,
			schedule->trials_planned, rounds->spec->label, rounds->set->arch->name);
	advance_or_close(schedule, rounds);
}

/* However long the required cases took, the optional ones get half of the time. */
static gboolean is_too_late(Schedule *schedule, const LabGroup *group)
{
	double now = lab_now();

	if (schedule->optional_began == 0)
		schedule->optional_began = now;
	return group->time > 0 && now > schedule->began + group->time &&
	       now > schedule->optional_began + group->time / 2;
}

/* Only as many cases at once as keep the hosts busy. */
static void open_when_there_is_room(Schedule *schedule, const LabBootSet *set, const LabCase *spec)
{
	GError *error = NULL;

	for (const LabRunner *runner; (runner = lab_boot_set_runner(set, spec, NULL)) &&
				      runner->pool_host->load > runner->pool_host->slots;)
		take_finished(schedule);
	if (schedule->error)
		return;
	LabRounds *rounds =
		lab_rounds_open(schedule->folder, set, spec, schedule->timed_series, &error);

	if (!rounds)
		abandon(schedule, error);
	else if (spec->optional && !g_hash_table_size(rounds->finished) &&
		 is_too_late(schedule, set->group))
		lab_rounds_free(rounds);
	else
		advance_or_close(schedule, rounds);
}

static Turn turn_of(const Schedule *schedule, const LabGroup *group, const LabCase *spec)
{
	if (lab_plan_defers(lab_runfolder_plan(schedule->folder), group, spec))
		return TURN_DEFERRED;
	return spec->optional ? TURN_OPTIONAL : TURN_REQUIRED;
}

static void open_cases(Schedule *schedule, const GPtrArray *sets, Turn turn)
{
	LAB_EACH (const LabBootSet, set, sets)
		if (lab_boot_set_can_boot(set, 0))
			LAB_EACH (LabCase, spec, set->group->scenario->cases)
				if (turn_of(schedule, set->group, spec) == turn &&
				    g_hash_table_add(schedule->opened, spec))
					open_when_there_is_room(schedule, set, spec);
}

/* Runs the cases up to that turn which have not been opened. Gives whether it is worth going on. */
static gboolean run_cases(Schedule *schedule, const GPtrArray *sets, Turn last)
{
	for (Turn turn = TURN_REQUIRED; turn <= last; turn++)
		open_cases(schedule, sets, turn);
	while (schedule->pending)
		take_finished(schedule);
	return !schedule->error && isinf(schedule->regressed);
}

static void pool_free(void *pool)
{
	g_thread_pool_free(pool, FALSE, TRUE);
}

gboolean lab_schedule(const LabEnv *env, LabRunFolder *folder, const GPtrArray *sets,
		      const LabRunProbe *probe, GError **error)
{
	g_autoptr(GAsyncQueue) finished = g_async_queue_new();
	g_autoptr(LabStep) step = lab_step_begin(env, "Running trials");
	g_autoptr(GHashTable) stranded = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) opened = g_hash_table_new(NULL, NULL);
	Schedule schedule = { .env = env,
			      .folder = folder,
			      .probe = probe,
			      .pools = g_hash_table_new_full(NULL, NULL, NULL, pool_free),
			      .stranded = stranded,
			      .finished = finished,
			      .timed_series = lab_plan_timed_series(lab_runfolder_plan(folder)),
			      .step = step,
			      .opened = opened,
			      .began = lab_now(),
			      .regressed = INFINITY };
	const LabPlan *plan = lab_runfolder_plan(folder);

	gboolean go_on = run_cases(&schedule, sets, TURN_OPTIONAL);

	/* Picked tests that took all the time must not keep the error paths from being tried. */
	schedule.optional_began = 0;
	if (go_on && plan->series && plan->coverage)
		go_on = lab_run_add_error_paths(folder, sets, &schedule.error) &&
			run_cases(&schedule, sets, TURN_OPTIONAL);
	if (go_on)
		run_cases(&schedule, sets, TURN_DEFERRED);
	g_hash_table_unref(schedule.pools);
	/* The report is made in this thread, which cannot reuse what the pools' threads freed. */
	malloc_trim(0);
	if (!schedule.error)
		return TRUE;
	g_propagate_error(error, schedule.error);
	return FALSE;
}
