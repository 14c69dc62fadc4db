/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "internal.h"

#include <unistd.h>

typedef gboolean (*Stage)(const LabEnv *env, LabRig *rig, GError **error);

/* Bad input or an interruption ends the run. Any other failure costs only its own group. */
static gboolean for_each_rig(const LabEnv *env, const GPtrArray *rigs, Stage stage, GError **error)
{
	LAB_EACH (LabRig, rig, rigs) {
		g_autoptr(GError) cause = NULL;

		if (rig->failure || stage(env, rig, &cause))
			continue;
		if (g_error_matches(cause, LAB_ERROR, LAB_ERROR_INPUT) ||
		    g_error_matches(cause, LAB_ERROR, LAB_ERROR_CANCELLED)) {
			g_propagate_error(error, g_steal_pointer(&cause));
			return FALSE;
		}
		rig->failure = g_strdup(cause->message);
	}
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

static gboolean record_rigs(LabEvidence *evidence, const GPtrArray *rigs, GError **error)
{
	LAB_EACH (const LabRig, rig, rigs) {
		if (rig->failure &&
		    !lab_evidence_add_failure(evidence, rig->group, rig->failure, error))
			return FALSE;
		for (guint side = 0; !rig->failure && side < rig->builds->len; side++)
			if (!lab_evidence_add_build(evidence, rig->group, side,
						    rig->builds->pdata[side],
						    rig->initramfs->pdata[side], error))
				return FALSE;
	}
	return TRUE;
}

/* A convenience, so it may fail. */
static void link_as_last(const LabEnv *env, const LabEvidence *evidence)
{
	g_autofree char *runs = g_build_filename(env->state_dir, "runs", NULL);
	g_autofree char *last = g_build_filename(runs, "last", NULL);
	g_autofree char *temporary = g_strconcat(last, ".", lab_evidence_plan(evidence)->id, NULL);

	if (lab_dir_make(runs, NULL) && symlink(lab_evidence_dir(evidence), temporary) == 0)
		rename(temporary, last);
}

static gboolean record_losses(LabEvidence *evidence, const LabFarm *farm, GError **error)
{
	LAB_EACH (const LabPlace, place, farm)
		if (lab_place_is_lost(place) &&
		    !lab_evidence_add_notice(evidence, place->problem, error))
			return FALSE;
	return TRUE;
}

/* Takes `stopped`, which is why the trials did not all run, or NULL. */
static json_object *conclude(LabEvidence *evidence, const LabRunProbe *probe, GError *stopped,
			     GError **error)
{
	g_autoptr(GError) cause = stopped;
	gboolean ran = !cause;

	if (!ran && !g_error_matches(cause, LAB_ERROR, LAB_ERROR_CANCELLED))
		lab_evidence_add_failure(evidence, NULL, cause->message, NULL);
	/* Even so, whatever was decided is reported. */
	g_autoptr(json_object) report = lab_report_build(evidence, ran ? &cause : NULL);

	if (report && (probe || lab_report_save(evidence, report, ran ? &cause : NULL)) && ran)
		return g_steal_pointer(&report);
	lab_fail(error, cause->code == LAB_ERROR_CANCELLED ? LAB_ERROR_CANCELLED : LAB_ERROR_FAILED,
		 "%s; the evidence so far is in %s%s", cause->message, lab_evidence_dir(evidence),
		 probe ? "" : ", and `labctl resume` goes on from there");
	return NULL;
}

static json_object *run_trials(const LabEnv *env, LabEvidence *evidence, const LabFarm *farm,
			       const GPtrArray *rigs, const LabRunProbe *probe, GError **error)
{
	GError *cause = NULL;

	if (lab_schedule(env, evidence, rigs, probe, &cause) &&
	    record_losses(evidence, farm, &cause))
		lab_evidence_finish(evidence, &cause);
	return conclude(evidence, probe, cause, error);
}

static GPtrArray *rigs_of(const LabPlan *plan, LabFarm *farm)
{
	GPtrArray *rigs = g_ptr_array_new_with_free_func((GDestroyNotify)lab_rig_free);

	LAB_EACH (LabGroup, group, plan->groups)
		g_ptr_array_add(rigs, lab_rig_new(group, farm));
	return rigs;
}

static json_object *start(const LabEnv *env, const LabRunRequest *request, char **dir,
			  GError **error)
{
	g_autoptr(LabPlan) plan = lab_plan_make(env, request);
	g_autoptr(LabFarm) farm = lab_farm_new(env);
	g_autoptr(GPtrArray) rigs = rigs_of(plan, farm);
	g_autofree char *fresh = g_build_filename(env->state_dir, "runs", plan->id, NULL);

	if (!for_each_rig(env, rigs, lab_rig_check, error) ||
	    !for_each_rig(env, rigs, lab_rig_build, error) ||
	    !for_each_rig(env, rigs, lab_accel_choose, error))
		return NULL;
	g_autoptr(LabEvidence) evidence = lab_evidence_create(request->out ?: fresh, plan, error);

	if (!evidence)
		return NULL;
	if (!record_rigs(evidence, rigs, error)) {
		lab_evidence_discard(evidence, NULL);
		return NULL;
	}
	if (!request->probe)
		link_as_last(env, evidence);
	json_object *report = run_trials(env, evidence, farm, rigs, request->probe, error);

	if (report)
		*dir = g_strdup(lab_evidence_dir(evidence));
	return report;
}

/* LAB_ERROR_NOT_FOUND if the run ended before it had stored its kernels, and so before any trial.
 */
static gboolean restore_rigs(const LabEvidence *evidence, const LabJournal *journal,
			     const GPtrArray *rigs, GError **error)
{
	LAB_EACH (LabRig, rig, rigs) {
		rig->failure = g_strdup(lab_pairs_get(journal->failures, rig->group->id));
		if (!rig->failure && !lab_rig_restore(evidence, rig, error))
			return FALSE;
	}
	return TRUE;
}

static json_object *go_on(const LabEnv *env, LabEvidence *evidence, const LabRunProbe *probe,
			  GError **error)
{
	const LabPlan *plan = lab_evidence_plan(evidence);
	g_autoptr(LabJournal) journal = lab_evidence_journal(evidence, error);
	const LabGroup *first = plan->groups->len ? plan->groups->pdata[0] : NULL;
	LabEnv as_before = *env;

	if (!journal)
		return NULL;
	/* A probe's caller learns what the trials showed only by being asked for more. */
	if (!probe && journal->finished && !lab_pairs_get(journal->failures, ""))
		return conclude(evidence, NULL, NULL, error);
	as_before.backend = first ? first->backend : NULL;
	g_autoptr(LabFarm) farm = lab_farm_new(&as_before);
	g_autoptr(GPtrArray) rigs = rigs_of(plan, farm);

	if (!restore_rigs(evidence, journal, rigs, error))
		return NULL;
	LAB_EACH (LabRig, rig, rigs)
		if (!rig->failure &&
		    (!lab_rig_find_berths(env, rig, error) || !lab_accel_restore(env, rig, error)))
			return NULL;
	if (!lab_evidence_resume(evidence, error))
		return NULL;
	return run_trials(env, evidence, farm, rigs, probe, error);
}

json_object *lab_run_resume(const LabEnv *env, const char *dir, GError **error)
{
	g_autoptr(LabEvidence) evidence = lab_evidence_open(dir, error);
	g_autoptr(GError) cause = NULL;

	if (!evidence || !lab_evidence_claim(evidence, error))
		return NULL;
	if (lab_evidence_plan(evidence)->probe) {
		lab_fail(error, LAB_ERROR_INPUT,
			 "%s is a step of a bisection; repeat that command to go on", dir);
		return NULL;
	}
	json_object *report = go_on(env, evidence, NULL, &cause);
	g_autofree char *command =
		lab_text_command(lab_strings_argv(lab_evidence_plan(evidence)->command));

	if (g_error_matches(cause, LAB_ERROR, LAB_ERROR_NOT_FOUND))
		lab_fail(error, LAB_ERROR_INPUT,
			 "%s lacks its kernels, and cannot go on; start anew: %s", dir, command);
	else if (cause)
		g_propagate_error(error, g_steal_pointer(&cause));
	return report;
}

/* Gives NULL and no error if there was nothing to go on from; then the folder is empty or absent.
 */
static json_object *take_over(const LabEnv *env, const LabRunRequest *request, char **dir,
			      GError **error)
{
	g_autoptr(LabEvidence) evidence = lab_evidence_open(request->out, NULL);
	g_autoptr(GError) cause = NULL;

	if (!evidence) {
		lab_evidence_clear_stillborn(request->out);
		return NULL;
	}
	json_object *report = lab_evidence_claim(evidence, &cause) ?
				      go_on(env, evidence, request->probe, &cause) :
				      NULL;

	if (report)
		*dir = g_strdup(lab_evidence_dir(evidence));
	else if (g_error_matches(cause, LAB_ERROR, LAB_ERROR_NOT_FOUND))
		lab_evidence_discard(evidence, error);
	else
		g_propagate_error(error, g_steal_pointer(&cause));
	return report;
}

json_object *lab_run(const LabEnv *env, const LabRunRequest *request, char **dir, GError **error)
{
	g_autoptr(GError) cause = NULL;
	json_object *report =
		request->resume && request->out ? take_over(env, request, dir, &cause) : NULL;

	if (cause)
		g_propagate_error(error, g_steal_pointer(&cause));
	else if (!report && lab_run_check_out(request->out, error))
		report = start(env, request, dir, error);
	return report;
}

GPtrArray *lab_run_build(const LabEnv *env, const LabScenario *scenario, GError **error)
{
	g_autoptr(LabGroup) group = lab_group_new();

	group->scenario = lab_scenario_copy(scenario);
	g_autoptr(LabRig) rig = lab_rig_new(group, NULL);

	return lab_rig_build(env, rig, error) ? g_ptr_array_ref(rig->builds) : NULL;
}
