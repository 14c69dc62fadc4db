/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * When and where trials run. A case's LabRounds says which batches it wants, they run, and the case
 * is asked again. Only the scheduling thread touches a LabRounds.
 */
#include "batches.h"

#include <malloc.h>
#include <math.h>

#define GRACE 30.0 /* seconds of testing after a regression, for each other file of a series */

/* The order in which cases are begun. */
typedef enum {
	TURN_REQUIRED,
	TURN_OPTIONAL,
	TURN_DEFERRED,
} Turn;

typedef struct {
	const LabEnv *env;
	LabRunFolder *folder;
	const LabRunProbe *probe; /* or NULL */
	LabBatches *batches;
	GHashTable *stranded; /* the boot sets that have run out of hosts */
	gint64 timed_series;
	GError *error;
	guint suspects; /* cases that have become one */
	guint trials_planned;
	guint trials_done;
	LabStep *step;
	GHashTable *opened; /* the cases */
	double began;
	double optional_began; /* when the first optional case had its turn, or 0 */
	double regressed;      /* when a series first had a regression, or infinity */
	gboolean enough;       /* optional cases get no more trials */
} Schedule;

static void abandon(Schedule *schedule, GError *error)
{
	if (schedule->error)
		g_error_free(error);
	else
		schedule->error = error;
	lab_batches_abandon(schedule->batches);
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
	if (!series || lab_now() < schedule->regressed + GRACE * (series->must_compile->len - 1.0))
		return;
	schedule->enough = TRUE;
	lab_batches_stop_optional(schedule->batches);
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
	if (!runner && batches->len) {
		strand(schedule, rounds);
		return;
	}
	if (rounds->plan->series && !rounds->suspect && lab_rounds_show_news(rounds))
		rounds->suspect = ++schedule->suspects;
	LAB_EACH (GPtrArray, trials, batches) {
		schedule->trials_planned += trials->len;
		lab_batches_submit(schedule->batches, rounds, trials, cold);
	}
}

/* A LabRounds is freed once it has no batch out and wants no more. */
static void advance_or_close(Schedule *schedule, LabRounds *rounds)
{
	if (!rounds->pending && !schedule->error)
		advance(schedule, rounds);
	if (!rounds->pending)
		lab_rounds_free(rounds);
}

/* A host may answer and yet have no room for a guest. It gets no more cases of this set. */
static gboolean pass_over(Schedule *schedule, const LabBatch *batch)
{
	GError *error = NULL;

	if (!batch->movable || !g_error_matches(batch->error, LAB_ERROR, LAB_ERROR_NOT_FOUND))
		return FALSE;
	LAB_EACH (LabRunner, runner, batch->rounds->set->runners) {
		if (runner != batch->runner || runner->problem)
			continue;
		runner->problem = g_strdup_printf("the host %s could not start a guest: %s",
						  lab_pool_host_name(runner->pool_host),
						  batch->error->message);
		if (!lab_runfolder_add_notice(schedule->folder, runner->problem, &error))
			abandon(schedule, error);
	}
	return TRUE;
}

static void take_finished(Schedule *schedule)
{
	g_autoptr(LabBatch) batch = lab_batches_take(schedule->batches);
	LabRounds *rounds = batch->rounds;

	schedule->trials_done += batch->observations->len;
	schedule->trials_planned -= batch->trials->len - batch->observations->len;
	while (batch->observations->len)
		lab_rounds_add(rounds, g_ptr_array_steal_index(batch->observations, 0));
	if (batch->error && !pass_over(schedule, batch))
		abandon(schedule, g_steal_pointer(&batch->error));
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
	while (lab_batches_out(schedule->batches))
		take_finished(schedule);
	return !schedule->error && isinf(schedule->regressed);
}

/* Adds cases for the changed lines that have not run so far. */
static gboolean plan_for_missed_lines(LabRunFolder *folder, const GPtrArray *sets, GError **error)
{
	g_autoptr(LabRunResult) run = lab_judge_run(lab_runfolder_dir(folder), error);

	if (!run)
		return FALSE;
	LAB_EACH (LabBootSet, set, sets)
		if (run->verdict != LAB_VERDICT_REGRESSION && lab_boot_set_can_boot(set, 0) &&
		    (!lab_run_add_retries(folder, run, set, error) ||
		     !lab_run_add_error_paths(folder, run, set, error)))
			return FALSE;
	return TRUE;
}

gboolean lab_schedule(const LabEnv *env, LabRunFolder *folder, const GPtrArray *sets,
		      const LabRunProbe *probe, GError **error)
{
	g_autoptr(LabStep) step = lab_step_begin(env, "Running trials");
	g_autoptr(GHashTable) stranded = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) opened = g_hash_table_new(NULL, NULL);
	Schedule schedule = { .env = env,
			      .folder = folder,
			      .probe = probe,
			      .batches = lab_batches_new(env, folder),
			      .stranded = stranded,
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
		go_on = plan_for_missed_lines(folder, sets, &schedule.error) &&
			run_cases(&schedule, sets, TURN_OPTIONAL);
	if (go_on)
		run_cases(&schedule, sets, TURN_DEFERRED);
	lab_batches_free(schedule.batches);
	/* The report is made in this thread, which cannot reuse what the pools' threads freed. */
	malloc_trim(0);
	if (!schedule.error)
		return TRUE;
	g_propagate_error(error, schedule.error);
	return FALSE;
}
