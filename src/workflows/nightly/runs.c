/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A night's runs. Each has a name that follows from what it runs, so a night that is started again
 * finds those that it finished, and finishes the one that it was at.
 */
#include "night.h"

#include "lab/choice.h"

#include <math.h>

#define SPARE_BUDGET 2 /* times the trials asked for, as some may give no answer */
#define ALL_NIGHTS (-1)

void run_free(Run *run)
{
	g_free(run->name);
	g_clear_pointer(&run->result, lab_run_result_free);
	g_free(run->problem);
	g_free(run);
}

void unit_free(Unit *unit)
{
	lab_scenario_free(unit->scenario);
	g_clear_pointer(&unit->choices, g_ptr_array_unref);
	g_free(unit);
}

static char *name_of(const Night *night, const LabScenario *scenario, const char *purpose)
{
	g_autofree char *slug = lab_text_slug(scenario->name);

	return g_strjoin("-", night->record->name, slug, scenario->arch, purpose, NULL);
}

/* Only an interruption is a failure: anything else costs just this run. */
static const Run *perform(Night *night, const Unit *unit, const char *purpose, const char *why,
			  GError **error)
{
	const LabScenario *scenario = unit->scenario;
	g_autofree char *name = name_of(night, scenario, purpose);
	Run *run = g_hash_table_lookup(night->runs, name);

	if (run)
		return run;
	g_autofree char *out = g_build_filename(night->env->state_dir, "runs", name, NULL);
	g_autoptr(GPtrArray) groups = lab_group_list();
	g_autoptr(GError) cause = NULL;
	LabEnv cold = *night->env;
	LabGroup *group = lab_group_new();
	LabRunRequest request = {
		.groups = groups, .out = out, .command = night->request->command, .resume = TRUE
	};

	g_ptr_array_add(groups, group);
	group->scenario = lab_scenario_copy(scenario);
	group->suite = TRUE;
	group->why = g_strdup(why);
	for (guint i = 0; unit->choices && i < unit->choices->len; i++)
		g_ptr_array_add(group->choices, lab_choice_copy(unit->choices->pdata[i]));
	group->time = unit->choices ? budget_for_picks(night) : 0;
	lab_note(night->env, "%s on %s: %s", scenario->name, scenario->arch, why);
	/* Trials that share a saved boot would count one boot's luck many times. */
	cold.cold = TRUE;
	g_autoptr(LabRunResult) result = lab_run(&cold, &request, &cause);

	/* The run has its own copy of what it needs, and a night is long. */
	lab_cache_release(night->env);
	if (!lab_env_check(night->env, error))
		return NULL;
	run = g_new0(Run, 1);
	run->name = g_steal_pointer(&name);
	run->result = g_steal_pointer(&result);
	run->problem = cause ? words_line(cause->message) : NULL;
	run->lab_failed = cause ? !g_error_matches(cause, LAB_ERROR, LAB_ERROR_INPUT) :
				  run->result->verdict == LAB_VERDICT_ERROR;
	night->tally.error |= run->lab_failed;
	g_hash_table_insert(night->runs, run->name, run);
	return run;
}

static void aim(const Night *night, LabSide *side, const char *commit)
{
	const LabNight *record = night->record;

	lab_text_set(&side->source->ref, commit);
	g_free(side->source->spec);
	side->source->spec = g_str_equal(commit, record->commit) ?
				     g_strconcat(record->tree, "@", record->tag, NULL) :
				     g_strdup_printf("%s@%.12s", record->tree, commit);
}

/* Those that the scenario itself is for, and tonight too. */
static GPtrArray *load(const Night *night, const char *path, GError **error)
{
	g_autofree char *base = g_strconcat(night->mirror, "@", night->record->base, NULL);
	g_autoptr(LabStrings) tag = lab_strings_new();
	LabOverrides overrides = { .baseline = base, .patched = tag };

	lab_strings_addf(tag, "%s@%s", night->mirror, night->record->commit);
	GPtrArray *scenarios = lab_config_load_scenario(night->env, path, &overrides, error);

	for (guint i = scenarios ? scenarios->len : 0; i--;) {
		LabScenario *scenario = scenarios->pdata[i];

		aim(night, scenario->sides->pdata[0], night->record->base);
		aim(night, scenario->sides->pdata[1], night->record->commit);
		LAB_EACH (LabCase, spec, scenario->cases)
			lab_bisect_detach(spec);
		if (!lab_strings_contain(night->record->arches, scenario->arch))
			g_ptr_array_remove_index(scenarios, i);
	}
	return scenarios;
}

static LabNightResult *add_result(Night *night, const char *scenario, const char *arch,
				  const char *reason)
{
	LabNightResult *result = lab_night_result_new();

	result->scenario = g_strdup(scenario);
	result->arch = g_strdup(arch);
	result->verdict = LAB_VERDICT_INCONCLUSIVE;
	result->reason = words_line(reason);
	g_ptr_array_add(night->record->results, result);
	return result;
}

/* A regression is not counted here: it has yet to be confirmed, and may have been dismissed. */
static void add_run_result(Night *night, const Unit *unit)
{
	const Run *run = unit->run;
	g_autofree char *reason = run->result ? lab_report_reason(run->result) : NULL;
	LabNightResult *result = add_result(night, unit->scenario->name, unit->scenario->arch,
					    run->problem ?: reason);
	gboolean skipped = TRUE;

	night->tally.inconclusive |= !run->result;
	if (run->result) {
		LAB_EACH (const LabCaseResult, entry, run->result->cases) {
			skipped &= entry->judgement->verdict == LAB_VERDICT_SKIPPED;
			night->tally.inconclusive |= entry->effect == LAB_VERDICT_INCONCLUSIVE;
			night->tally.error |= entry->effect == LAB_VERDICT_ERROR;
		}
		night->tally.decided += !skipped;
		result->run = g_strdup(run->name);
		result->verdict = skipped ? LAB_VERDICT_SKIPPED : run->result->verdict;
	}
	if (run->lab_failed)
		result->verdict = LAB_VERDICT_ERROR;
}

static const Unit *find_unit(const Night *night, const char *name, const char *arch)
{
	g_autofree char *wanted = lab_text_slug(name);

	LAB_EACH (const Unit, unit, night->units) {
		g_autofree char *slug = lab_text_slug(unit->scenario->name);

		if (g_str_equal(slug, wanted) && g_str_equal(unit->scenario->arch, arch))
			return unit;
	}
	return NULL;
}

static void add_untested(Night *night, const char *name, const char *arch, const char *why)
{
	add_result(night, name, arch, why);
	night->tally.inconclusive = TRUE;
}

/* `choices` is as in a Unit. */
static void add_units(Night *night, const char *path, GPtrArray *choices)
{
	g_autoptr(GError) cause = NULL;
	g_autoptr(GPtrArray) scenarios = load(night, path, &cause);

	if (!scenarios) {
		add_untested(night, path, NULL, cause->message);
		return;
	}
	LAB_EACH (const LabScenario, scenario, scenarios) {
		if (find_unit(night, scenario->name, scenario->arch)) {
			add_untested(night, path, scenario->arch,
				     "another scenario of the suite has its name; rename one");
			continue;
		}
		Unit *unit = g_new0(Unit, 1);

		unit->scenario = lab_scenario_copy(scenario);
		g_ptr_array_add(night->units, unit);
		if (!choices)
			continue;
		unit->choices = g_ptr_array_ref(choices);
		lab_choice_make_optional(unit->scenario);
	}
}

static void add_picked_tests(Night *night)
{
	g_autoptr(GError) cause = NULL;
	g_autoptr(GPtrArray) choices = lab_choice_list();
	g_autofree char *path = picks_write(night, choices, &cause);

	if (path)
		add_units(night, path, choices);
	else
		add_untested(night, LAB_PICKED_TESTS, NULL, cause->message);
}

static gboolean is_watched(const Night *night, const Unit *unit)
{
	LAB_EACH (const LabRegression, regression, night->regressions)
		LAB_EACH (const LabTrackedSymptom, symptom, regression->symptoms)
			if (find_unit(night, symptom->scenario, symptom->arch) == unit)
				return TRUE;
	return FALSE;
}

/*
 * The first is always run, so that every scenario gets its turn in the end. So is one that has
 * begun, and one that a regression is followed in.
 */
static gboolean leave_out(Night *night, Unit *unit)
{
	const char *why = budget_bars_scenario(night);
	g_autofree char *name = name_of(night, unit->scenario, NULL);
	g_autofree char *dir = g_build_filename(night->env->state_dir, "runs", name, NULL);

	if (!why || unit == night->units->pdata[0] || is_watched(night, unit) ||
	    g_file_test(dir, G_FILE_TEST_EXISTS))
		return FALSE;
	Run *run = g_memdup2(&(Run){ .name = g_steal_pointer(&name), .problem = g_strdup(why) },
			     sizeof(Run));

	g_hash_table_insert(night->runs, run->name, run);
	unit->run = run;
	add_result(night, unit->scenario->name, unit->scenario->arch, why)->left_out =
		unit->waited + 1;
	night->tally.inconclusive = TRUE;
	return TRUE;
}

gboolean runs_suite(Night *night, GError **error)
{
	g_autofree char *why = g_strconcat(night->record->tag, " against its mainline base", NULL);

	LAB_EACH (const char, path, night->suite->scenarios)
		add_units(night, path, NULL);
	if (night->suite->test_profile)
		add_picked_tests(night);
	budget_order(night);
	LAB_EACH (Unit, unit, night->units) {
		if (leave_out(night, unit))
			continue;
		if (!(unit->run = perform(night, unit, NULL, why, error)))
			return FALSE;
		add_run_result(night, unit);
		if (unit->run->result)
			lab_bisect_split_tests(unit->scenario,
					       lab_runfolder_plan(unit->run->result->folder));
	}
	return TRUE;
}

const Unit *runs_unit(const Night *night, const LabTrackedSymptom *symptom)
{
	const Unit *unit = find_unit(night, symptom->scenario, symptom->arch);

	return unit && lab_bisect_case(unit->scenario, symptom->label) ? unit : NULL;
}

const Run *runs_case(Night *night, const LabTrackedSymptom *symptom, const char *older,
		     gint64 trials, GError **error)
{
	gboolean metric = symptom->kind == LAB_TRACKED_METRIC;
	g_autoptr(LabScenario) scenario =
		lab_bisect_narrow(runs_unit(night, symptom)->scenario, symptom->label,
				  symptom->mode, metric ? symptom->signature : NULL);
	LabCase *spec = scenario->cases->pdata[0];

	aim(night, scenario->sides->pdata[0], older);
	spec->trials = MAX(spec->trials, trials);
	spec->budget = MAX(spec->budget, SPARE_BUDGET * trials);
	if (symptom->mode == LAB_MODE_PLAIN)
		g_clear_pointer(&spec->measure, lab_measure_free);
	/* A cost that has slipped just under the threshold is not gone: half of it must be. */
	if (metric && trials && spec->measure)
		spec->measure->threshold =
			fmin(symptom->threshold, MOST_OF_IT * fabs(symptom->change));
	g_autoptr(json_object) json = lab_record_to_json(&lab_scenario_type, scenario);
	g_autofree char *sum =
		g_compute_checksum_for_string(G_CHECKSUM_SHA256, lab_json_format(json), -1);
	g_autofree char *purpose = g_strdup_printf("%s-%.8s", trials ? "verify" : "confirm", sum);
	g_autofree char *why =
		g_strdup_printf(trials ? "%s against %.12s, a regression's last good kernel" :
					 "%s against %.12s again, to confirm a regression",
				night->record->tag, older);

	return perform(night, &(Unit){ .scenario = scenario }, purpose, why, error);
}

static gboolean prune_folder(const Night *night, const char *folder, const LabStrings *old,
			     const LabStrings *kept, GError **error)
{
	g_autofree char *dir = g_build_filename(night->env->state_dir, folder, NULL);
	g_autoptr(LabStrings) names = lab_dir_list(dir, NULL) ?: lab_strings_new();

	LAB_EACH (const char, name, names) {
		g_autofree char *path = g_build_filename(dir, name, NULL);

		LAB_EACH (const char, prefix, old)
			if (g_str_has_prefix(name, prefix) && !lab_strings_contain(kept, name) &&
			    !lab_remove(path, error))
				return FALSE;
	}
	return TRUE;
}

gboolean runs_prune(const Night *night, gint64 nights, GError **error)
{
	g_autoptr(LabStrings) old = lab_strings_new();
	g_autoptr(LabStrings) kept = lab_history_kept_runs(night->history, error);
	g_autoptr(json_object) all =
		kept ? lab_history_nights(night->history, ALL_NIGHTS, error) : NULL;

	if (!all)
		return FALSE;
	LAB_JSON_EACH (record, all)
		if (nights-- <= 0)
			lab_strings_addf(old, "%s-", lab_json_get_text(record, "name"));
	LAB_EACH (const LabRegression, regression, night->regressions)
		if (lab_regression_is_open(regression))
			lab_strings_add(kept, regression->bisection, NULL);
	return prune_folder(night, "runs", old, kept, error) &&
	       prune_folder(night, "nightly", old, kept, error) &&
	       prune_folder(night, "bisections", old, kept, error);
}
