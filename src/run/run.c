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

static gboolean check_destination(const char *out, GError **error)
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

static json_object *conclude(const LabEnv *env, LabEvidence *evidence, const GPtrArray *rigs,
			     const LabRunProbe *probe, GError **error)
{
	g_autoptr(GError) cause = NULL;
	gboolean ran = record_rigs(evidence, rigs, &cause) &&
		       lab_schedule(env, evidence, rigs, probe, &cause) &&
		       lab_evidence_finish(evidence, &cause);

	if (!ran && !g_error_matches(cause, LAB_ERROR, LAB_ERROR_CANCELLED))
		lab_evidence_add_failure(evidence, NULL, cause->message, NULL);
	/* Even so, whatever was decided is reported. */
	g_autoptr(json_object) report = lab_report_build(evidence, ran ? &cause : NULL);

	if (report && (probe || lab_report_save(evidence, report, ran ? &cause : NULL)) && ran)
		return g_steal_pointer(&report);
	lab_fail(error, cause->code == LAB_ERROR_CANCELLED ? LAB_ERROR_CANCELLED : LAB_ERROR_FAILED,
		 "%s; the evidence so far is in %s", cause->message, lab_evidence_dir(evidence));
	return NULL;
}

json_object *lab_run(const LabEnv *env, const LabRunRequest *request, char **dir, GError **error)
{
	if (!check_destination(request->out, error))
		return NULL;
	g_autoptr(LabPlan) plan = lab_plan_make(env, request);
	g_autoptr(GPtrArray) rigs = g_ptr_array_new_with_free_func((GDestroyNotify)lab_rig_free);
	g_autofree char *fresh = g_build_filename(env->state_dir, "runs", plan->id, NULL);

	LAB_EACH (LabGroup, group, plan->groups)
		g_ptr_array_add(rigs, lab_rig_new(group));
	if (!for_each_rig(env, rigs, lab_rig_check, error) ||
	    !for_each_rig(env, rigs, lab_rig_build, error) ||
	    !for_each_rig(env, rigs, lab_accel_choose, error))
		return NULL;
	g_autoptr(LabEvidence) evidence = lab_evidence_create(request->out ?: fresh, plan, error);

	if (!evidence)
		return NULL;
	if (!request->probe)
		link_as_last(env, evidence);
	json_object *report = conclude(env, evidence, rigs, request->probe, error);

	if (report)
		*dir = g_strdup(lab_evidence_dir(evidence));
	return report;
}

GPtrArray *lab_run_build(const LabEnv *env, const LabScenario *scenario, GError **error)
{
	g_autoptr(LabGroup) group = lab_group_new();

	group->scenario = lab_scenario_copy(scenario);
	g_autoptr(LabRig) rig = lab_rig_new(group);

	return lab_rig_build(env, rig, error) ? g_ptr_array_ref(rig->builds) : NULL;
}
