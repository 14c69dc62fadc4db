/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Guests outside of any comparison: `exec` and `replay`. */
#include "internal.h"

#define LISTED_MATCHES 12
#define RANKS 4 /* of the trials within a case */

LAB_RECORD_DEFINE(LabSolo, lab_solo, LAB_FIELD(LabSolo, dir), LAB_FIELD(LabSolo, accel_reason),
		  LAB_FIELD_OF(LabSolo, observation, &lab_observation_type),
		  LAB_FIELD_OF(LabSolo, original, &lab_observation_type));

gboolean lab_trial_execute_alone(const LabEnv *env, const LabRunner *runner,
				 const LabTrialSetup *setup, LabTrial *trial, GError **error)
{
	g_autoptr(LabLease) lease = NULL;

	/* A guest that waits for a person would keep timed trials waiting, perhaps for hours. */
	if (!setup->attachment.terminal && !setup->attachment.debugger) {
		lease = lab_pool_host_lease(env, runner->pool_host, setup->spec, trial, error);
		if (!lease)
			return FALSE;
	}
	return lab_trial_execute(env, setup, trial, error);
}

static LabSolo *run_alone(const LabEnv *env, const char *what, const LabRunner *runner,
			  LabTrialSetup setup, LabTrial *trial, GError **error)
{
	g_autoptr(LabSolo) solo = lab_solo_new();

	setup.dir = solo->dir = lab_plan_scratch(env, what, error);
	if (!solo->dir || !lab_trial_execute_alone(env, runner, &setup, trial, error))
		return NULL;
	g_autofree char *record = g_build_filename(solo->dir, "trial.json", NULL);
	g_autoptr(json_object) json = lab_record_to_json(&lab_trial_type, trial);

	/* Not synced: it is only for a person to look at, and is mostly removed at once. */
	if (json_object_to_file_ext(record, json,
				    JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_NOSLASHESCAPE) < 0)
		lab_fail_errno(error, "cannot write %s", record);
	else
		solo->observation = lab_judge_observe_dir(solo->dir, setup.spec, trial, error);
	return solo->observation ? g_steal_pointer(&solo) : NULL;
}

LabSolo *lab_run_exec(const LabEnv *env, const LabScenario *scenario,
		      const LabAttachment *attachment, GError **error)
{
	g_autoptr(LabGroup) group = lab_group_new();

	group->scenario = lab_scenario_copy(scenario);
	g_ptr_array_set_size(group->scenario->sides, 1);
	g_ptr_array_set_size(group->scenario->cases, 1);
	g_autoptr(LabHostPool) pool = lab_host_pool_new(env);
	g_autoptr(LabBootSet) set = lab_boot_set_new(group, pool);

	if (!lab_boot_set_check(env, set, error) || !lab_boot_set_build(env, set, error))
		return NULL;
	const LabBuild *build = set->builds->pdata[0];
	const LabCase *spec = group->scenario->cases->pdata[0];

	if (build->status != LAB_BUILD_OK) {
		lab_fail(error, LAB_ERROR_FAILED, "the kernel does not build: %s", build->problem);
		return NULL;
	}
	if (!lab_accel_choose(env, set, error))
		return NULL;
	const LabRunner *runner = lab_boot_set_need_runner(set, spec, error);

	if (!runner)
		return NULL;
	g_autoptr(LabTrial) trial =
		lab_plan_trial(group, runner, spec, g_random_int(), 0, LAB_MODE_PLAIN, 0);
	LabTrialSetup setup = lab_boot_set_trial_setup(set, runner, spec, trial);

	setup.attachment = *attachment;
	setup.warm = !env->cold;
	LabSolo *solo = run_alone(env, "exec", runner, setup, trial, error);

	if (solo)
		solo->accel_reason = g_strdup(group->accel_reason);
	return solo;
}

/* A trial of a stored run. */
typedef struct {
	const LabGroup *group;
	const LabCase *spec;
	LabObservation *seen;
	int rank;
} Choice;

/* The id that is `name` beats one that ends in it, and that one that merely holds it. Without a
 * name, an unexpected outcome wins. */
static int rank_of(const LabObservation *seen, const char *name)
{
	if (name)
		return 1 + g_str_has_suffix(seen->trial->id, name) +
		       g_str_equal(seen->trial->id, name);
	if (seen->good || seen->outcome == LAB_OUTCOME_SKIP)
		return seen->trial->side ? 2 : 1;
	return seen->trial->side ? RANKS : 3;
}

/* The id of the most telling trial of the worst case. NULL if the run compares nothing. */
static const char *worst_trial(const LabRunResult *run)
{
	const char *id = NULL;
	int best = 0;

	LAB_EACH (const LabCaseResult, judged, run->cases) {
		int weight = (judged->effect != LAB_VERDICT_PASS) +
			     (judged->effect == LAB_VERDICT_REGRESSION);

		for (int role = 0; role < LAB_SIDES; role++)
			LAB_EACH (const LabObservation, seen, judged->trials[role]) {
				int rank = rank_of(seen, NULL) +
					   (judged->trials[LAB_PATCHED]->len ? weight * RANKS : 0);

				if (rank > best) {
					best = rank;
					id = seen->trial->id;
				}
			}
	}
	return id;
}

static gboolean consider_case(const LabRunFolder *folder, const LabGroup *group,
			      const LabCase *spec, const char *name, Choice *best, LabStrings *ties,
			      GError **error)
{
	g_autoptr(GPtrArray) trials = lab_runfolder_trials(folder, group, spec, error);

	if (!trials)
		return FALSE;
	LAB_EACH (const LabTrial, trial, trials) {
		if (name && !strstr(trial->id, name))
			continue;
		g_autoptr(LabObservation) seen = lab_judge_observe(folder, spec, trial, error);

		if (!seen)
			return FALSE;
		int rank = rank_of(seen, name);

		if (rank > best->rank) {
			lab_observation_free(best->seen);
			*best = (Choice){ group, spec, g_steal_pointer(&seen), rank };
			g_ptr_array_set_size(ties, 0);
		}
		if (rank == best->rank && ties->len < LISTED_MATCHES)
			lab_strings_add(ties, trial->id, NULL);
	}
	return TRUE;
}

static gboolean choose(const LabRunFolder *folder, const char *name, Choice *best, GError **error)
{
	g_autoptr(LabStrings) ties = lab_strings_new();
	g_autoptr(LabRunResult) run = name ? NULL : lab_judge_run(lab_runfolder_dir(folder), error);

	if (!name && !run)
		return FALSE;
	name = name ?: worst_trial(run);
	LAB_EACH (const LabGroup, group, lab_runfolder_plan(folder)->groups)
		LAB_EACH (const LabCase, spec, group->scenario->cases)
			if (!consider_case(folder, group, spec, name, best, ties, error))
				return FALSE;
	g_autofree char *list = lab_strings_join(ties, "\n  ");

	if (name && ties->len > 1)
		return lab_fail(error, LAB_ERROR_INPUT,
				"\"%s\" fits several trials; name one, such as:\n  %s", name, list);
	return best->seen || lab_fail(error, LAB_ERROR_INPUT, "%s has no finished trial%s%s",
				      lab_runfolder_dir(folder),
				      name ? " whose folder is named like " : "", name ?: "");
}

/* The shell starts where the case would have, with the case's command at hand. */
static void replace_with_shell(LabCase *spec)
{
	lab_pairs_set(spec->params, "CASE", spec->run);
	lab_text_set(&spec->run,
		     "printf 'Set-up is done. eval \"$CASE\" runs:\\n%s\\n' \"$CASE\"; exec sh -i");
	g_clear_pointer(&spec->measure, lab_measure_free);
}

LabSolo *lab_run_replay(const LabEnv *env, const LabRunFolder *folder, const char *name,
			const LabAttachment *attachment, GError **error)
{
	Choice choice = { 0 };
	gboolean chosen = choose(folder, name, &choice, error);
	g_autoptr(LabObservation) original = choice.seen;

	if (!chosen || !original)
		return NULL;
	const LabTrial *old = original->trial;
	g_autoptr(LabGroup) group = lab_group_copy(choice.group);
	g_autoptr(LabCase) spec = lab_case_copy(choice.spec);
	g_autoptr(LabHostPool) pool = lab_host_pool_new(env);
	g_autoptr(LabBootSet) set = lab_boot_set_new(group, pool);

	if (!lab_boot_set_restore(env, folder, set, error) ||
	    !lab_boot_set_find_runners(env, set, error) || !lab_accel_restore(env, set, error))
		return NULL;
	const LabRunner *runner =
		lab_boot_set_runner(set, spec, old->host) ?: set->runners->pdata[0];
	g_autoptr(LabTrial) trial =
		lab_plan_trial(group, runner, spec, 0, (guint)old->side, old->mode, old->round);
	LabTrialSetup setup = lab_boot_set_trial_setup(set, runner, spec, trial);

	trial->seed = old->seed;
	trial->id = g_strdup(old->id);
	if (g_strcmp0(old->accel, "kvm") != 0)
		lab_text_set(&trial->accel, "tcg");
	setup.attachment = *attachment;
	if (attachment->terminal) {
		replace_with_shell(spec);
		setup.instructions = FALSE;
	}
	lab_note(env, "Replaying %s, seed %" G_GINT64_FORMAT ", under %s", old->id, old->seed,
		 trial->accel);
	LabSolo *solo = run_alone(env, "replay", runner, setup, trial, error);

	if (solo)
		solo->original = g_steal_pointer(&original);
	return solo;
}
