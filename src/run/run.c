/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "builder.h"

#include <unistd.h>

static gboolean for_each_set(const LabEnv *env, const GPtrArray *sets, LabStage stage,
			     GError **error)
{
	LAB_EACH (LabBootSet, set, sets)
		if (!lab_boot_set_advance(env, set, stage, error))
			return FALSE;
	return TRUE;
}

gboolean lab_run_check_out(const char *out, GError **error)
{
	if (!out)
		return TRUE;
	g_autofree char *nearest = g_canonicalize_filename(out, NULL);

	while (!g_file_test(nearest, G_FILE_TEST_EXISTS))
		strrchr(nearest, '/')[strrchr(nearest, '/') == nearest] = '\0';
	if (access(nearest, W_OK) < 0)
		return lab_fail(error, LAB_ERROR_INPUT, "cannot write to %s; name another folder",
				nearest);
	if (!g_file_test(out, G_FILE_TEST_EXISTS))
		return TRUE;
	g_autoptr(LabStrings) present = lab_dir_list(out, NULL);

	return (present && !present->len) ||
	       lab_fail(error, LAB_ERROR_INPUT,
			"%s is not an empty folder, and a run overwrites nothing; name a new one",
			out);
}

static gboolean record_sets(LabRunFolder *folder, const GPtrArray *sets, GError **error)
{
	LAB_EACH (const LabBootSet, set, sets)
		if (!lab_boot_set_store(folder, set, error))
			return FALSE;
	return TRUE;
}

/* A convenience, so it may fail. */
static void link_as_last(const LabEnv *env, const LabRunFolder *folder)
{
	g_autofree char *runs = g_build_filename(env->state_dir, "runs", NULL);
	g_autofree char *last = g_build_filename(runs, "last", NULL);
	g_autofree char *temporary = g_strconcat(last, ".", lab_runfolder_plan(folder)->id, NULL);

	if (lab_dir_make(runs, NULL) && symlink(lab_runfolder_dir(folder), temporary) == 0)
		rename(temporary, last);
}

static gboolean record_losses(LabRunFolder *folder, const LabHostPool *pool, GError **error)
{
	LAB_EACH (const LabPoolHost, pool_host, pool)
		if (lab_pool_host_is_lost(pool_host) &&
		    !lab_runfolder_add_notice(folder, pool_host->problem, error))
			return FALSE;
	return TRUE;
}

static gboolean save_report(const LabRunResult *result, GError **error)
{
	g_autoptr(json_object) report = lab_report_document(result, error);

	return result && lab_report_save(result->folder, report, error);
}

/* Takes `stopped`, which is why the trials did not all run, or NULL. */
static LabRunResult *conclude(LabRunFolder *folder, const LabRunProbe *probe, gboolean built,
			      GError *stopped, GError **error)
{
	g_autoptr(GError) cause = stopped;
	gboolean ran = !cause;

	if (!ran && !g_error_matches(cause, LAB_ERROR, LAB_ERROR_CANCELLED))
		lab_runfolder_add_failure(folder, NULL, cause->message, NULL);
	/* Even so, whatever was decided is reported. */
	g_autoptr(LabRunResult) result =
		lab_judge_run(lab_runfolder_dir(folder), ran ? &cause : NULL);

	if (result && (probe || save_report(result, ran ? &cause : NULL)) && ran)
		return g_steal_pointer(&result);
	gboolean keeps_code =
		cause->code == LAB_ERROR_CANCELLED || (!built && cause->code == LAB_ERROR_INPUT);

	lab_fail(error, keeps_code ? cause->code : LAB_ERROR_FAILED,
		 "%s; the evidence so far is in %s%s", cause->message, lab_runfolder_dir(folder),
		 probe || !built ? "" : ", and `labctl resume` goes on from there");
	return NULL;
}

static LabRunResult *run_trials(const LabEnv *env, LabRunFolder *folder, const LabHostPool *pool,
				const GPtrArray *sets, const LabRunProbe *probe, GError **error)
{
	GError *cause = NULL;

	if (lab_schedule(env, folder, sets, probe, &cause) && record_losses(folder, pool, &cause))
		lab_runfolder_finish(folder, &cause);
	return conclude(folder, probe, TRUE, cause, error);
}

static GPtrArray *sets_of(const LabPlan *plan, LabHostPool *pool)
{
	GPtrArray *sets = g_ptr_array_new_with_free_func((GDestroyNotify)lab_boot_set_free);

	LAB_EACH (LabGroup, group, plan->groups) {
		LabBootSet *set = lab_boot_set_new(group, pool);

		set->coverage = plan->coverage;
		/* A series must not get its pass by removing a test. */
		set->any_tree = group->suite && !plan->series;
		g_ptr_array_add(sets, set);
	}
	return sets;
}

/*
 * Builds would eat into a check's time for tests, and disturb the wall clock. And a caller that
 * resumes its runs needs all their kernels.
 */
static gboolean builds_first(const LabRunRequest *request, const LabPlan *plan)
{
	LAB_EACH (const LabGroup, group, plan->groups)
		LAB_EACH (const LabCase, spec, group->scenario->cases)
			if (lab_case_modes(spec, "kvm") & 1U << LAB_MODE_WALL)
				return TRUE;
	return request->series || request->resume || request->probe;
}

/* Runs the sets that are `ready`, and adds the next ones to the run, until all are built. */
static gboolean run_while_building(const LabEnv *env, LabRunFolder *folder, LabBuilder *builder,
				   const GPtrArray *ready, GError **error)
{
	g_autoptr(GPtrArray) later = NULL;

	if (!lab_builder_store_in(builder, folder, error))
		return FALSE;
	while (!lab_builder_is_done(builder)) {
		if (!lab_schedule(env, folder, later ?: ready, NULL, error))
			return FALSE;
		g_clear_pointer(&later, g_ptr_array_unref);
		later = lab_builder_take(builder, FALSE, error);
		if (!later)
			return FALSE;
		LAB_EACH (const LabBootSet, set, later)
			lab_runfolder_set_group(folder, set->group);
	}
	return TRUE;
}

static LabRunResult *start(const LabEnv *env, const LabRunRequest *request, GError **error)
{
	g_autoptr(LabPlan) plan = lab_plan_make(env, request);
	g_autoptr(LabHostPool) pool = lab_host_pool_new(env);
	g_autoptr(GPtrArray) sets = sets_of(plan, pool);
	g_autofree char *fresh = g_build_filename(env->state_dir, "runs", plan->id, NULL);

	if (!for_each_set(env, sets, lab_boot_set_check, error) ||
	    !for_each_set(env, sets, lab_boot_set_find_recorder, error))
		return NULL;
	g_autoptr(LabPlan) known = lab_plan_copy(plan);
	g_autoptr(LabBuilder) builder = lab_builder_start(env, sets);
	g_autoptr(GPtrArray) ready = lab_builder_take(builder, builds_first(request, known), error);
	GError *cause = NULL;

	if (!ready)
		return NULL;
	LAB_EACH (const LabBootSet, set, ready)
		lab_plan_set_group(known, set->group);
	g_autoptr(LabRunFolder) folder = lab_runfolder_create(request->out ?: fresh, known, error);

	if (!folder)
		return NULL;
	if (!record_sets(folder, ready, error)) {
		lab_runfolder_discard(folder, NULL);
		return NULL;
	}
	if (!request->probe)
		link_as_last(env, folder);
	run_while_building(env, folder, builder, ready, &cause);
	gboolean built = lab_builder_halt(builder);

	if (cause)
		return conclude(folder, NULL, built, cause, error);
	return run_trials(env, folder, pool, sets, request->probe, error);
}

/* LAB_ERROR_NOT_FOUND if the run ended before it had stored its kernels. */
static gboolean restore_sets(const LabEnv *env, const LabRunFolder *folder,
			     const LabJournal *journal, const GPtrArray *sets, GError **error)
{
	LAB_EACH (LabBootSet, set, sets) {
		set->failure = g_strdup(lab_pairs_get(journal->failures, set->group->id));
		if (!set->failure && !lab_boot_set_restore(env, folder, set, error))
			return FALSE;
	}
	return TRUE;
}

static LabRunResult *go_on(const LabEnv *env, LabRunFolder *folder, const LabRunProbe *probe,
			   GError **error)
{
	const LabPlan *plan = lab_runfolder_plan(folder);
	g_autoptr(LabJournal) journal = lab_runfolder_journal(folder, error);
	const LabGroup *first = plan->groups->len ? plan->groups->pdata[0] : NULL;
	LabEnv as_before = *env;

	if (!journal)
		return NULL;
	/* A probe's caller learns what the trials showed only by being asked for more. */
	if (!probe && journal->finished && !lab_pairs_get(journal->failures, ""))
		return conclude(folder, NULL, TRUE, NULL, error);
	as_before.backend = first ? first->backend : NULL;
	g_autoptr(LabHostPool) pool = lab_host_pool_new(&as_before);
	g_autoptr(GPtrArray) sets = sets_of(plan, pool);

	if (!restore_sets(env, folder, journal, sets, error))
		return NULL;
	LAB_EACH (LabBootSet, set, sets)
		if (!set->failure && (!lab_boot_set_find_runners(env, set, error) ||
				      !lab_boot_set_find_recorder(env, set, error) ||
				      !lab_accel_restore(env, set, error)))
			return NULL;
	if (!lab_runfolder_resume(folder, error))
		return NULL;
	return run_trials(env, folder, pool, sets, probe, error);
}

LabRunResult *lab_run_resume(const LabEnv *env, const char *dir, GError **error)
{
	g_autoptr(LabRunFolder) folder = lab_runfolder_open(dir, error);
	g_autoptr(GError) cause = NULL;

	if (!folder || !lab_runfolder_claim(folder, error))
		return NULL;
	if (lab_runfolder_plan(folder)->probe) {
		lab_fail(error, LAB_ERROR_INPUT,
			 "%s is a step of a bisection; repeat that command to go on", dir);
		return NULL;
	}
	LabRunResult *result = go_on(env, folder, NULL, &cause);
	g_autofree char *command =
		lab_text_command(lab_strings_argv(lab_runfolder_plan(folder)->command));

	if (g_error_matches(cause, LAB_ERROR, LAB_ERROR_NOT_FOUND))
		lab_fail(error, LAB_ERROR_INPUT,
			 "%s lacks its kernels, and cannot go on; start anew: %s", dir, command);
	else if (cause)
		g_propagate_error(error, g_steal_pointer(&cause));
	return result;
}

/*
 * Gives NULL and no error if there was nothing to go on from; then the folder is empty or absent.
 */
static LabRunResult *take_over(const LabEnv *env, const LabRunRequest *request, GError **error)
{
	g_autoptr(LabRunFolder) folder = lab_runfolder_open(request->out, NULL);
	g_autoptr(GError) cause = NULL;

	if (!folder) {
		lab_runfolder_clear_stillborn(request->out);
		return NULL;
	}
	LabRunResult *result = lab_runfolder_claim(folder, &cause) ?
				       go_on(env, folder, request->probe, &cause) :
				       NULL;

	if (g_error_matches(cause, LAB_ERROR, LAB_ERROR_NOT_FOUND))
		lab_runfolder_discard(folder, error);
	else if (cause)
		g_propagate_error(error, g_steal_pointer(&cause));
	return result;
}

LabRunResult *lab_run(const LabEnv *env, const LabRunRequest *request, GError **error)
{
	g_autoptr(GError) cause = NULL;
	LabRunResult *result =
		request->resume && request->out ? take_over(env, request, &cause) : NULL;

	if (cause)
		g_propagate_error(error, g_steal_pointer(&cause));
	else if (!result && lab_run_check_out(request->out, error))
		result = start(env, request, error);
	return result;
}

GPtrArray *lab_run_build(const LabEnv *env, const LabScenario *scenario, GError **error)
{
	g_autoptr(LabGroup) group = lab_group_new();

	group->scenario = lab_scenario_copy(scenario);
	g_autoptr(LabBootSet) set = lab_boot_set_new(group, NULL);

	return lab_boot_set_build(env, set, error) ? g_ptr_array_ref(set->builds) : NULL;
}

LabBuild *lab_run_configure(const LabEnv *env, const LabScenario *scenario, GError **error)
{
	g_autoptr(LabGroup) group = lab_group_new();

	group->scenario = lab_scenario_copy(scenario);
	g_autoptr(LabBootSet) set = lab_boot_set_new(group, NULL);

	return lab_boot_set_configure(env, set, error);
}
