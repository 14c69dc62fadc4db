/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The run as a whole: its results, its verdict, and whether it earns a Tested-by. */
#include "steps.h"

static void case_free(LabCaseResult *entry)
{
	lab_judgement_free(entry->judgement);
	for (int role = 0; role < LAB_SIDES; role++)
		g_ptr_array_unref(entry->trials[role]);
	g_free(entry);
}

static void result_free(LabResult *result)
{
	for (int role = 0; role < LAB_SIDES; role++)
		lab_build_free(result->builds[role]);
	g_ptr_array_unref(result->differences);
	g_ptr_array_unref(result->new_warnings);
	g_ptr_array_unref(result->cases);
	g_free(result->mismatch);
	g_free(result);
}

static LabRunResult *run_new(void)
{
	LabRunResult *run = g_new0(LabRunResult, 1);

	run->uncompiled = lab_strings_new();
	run->left_out = lab_strings_new();
	run->results = g_ptr_array_new_with_free_func((GDestroyNotify)result_free);
	run->cases = g_ptr_array_new_with_free_func((GDestroyNotify)case_free);
	return run;
}

void lab_run_result_free(LabRunResult *run)
{
	g_ptr_array_unref(run->cases);
	g_ptr_array_unref(run->results);
	g_ptr_array_unref(run->uncompiled);
	g_ptr_array_unref(run->left_out);
	g_clear_pointer(&run->coverage, lab_coverage_free);
	g_clear_pointer(&run->folder, lab_runfolder_free);
	lab_journal_free(run->journal);
	lab_series_free(run->series);
	g_free(run->untested);
	g_free(run);
}

const LabCaseResult *lab_run_result_case(const LabRunResult *run, const char *label)
{
	if (run)
		LAB_EACH (const LabCaseResult, entry, run->cases)
			if (g_strcmp0(entry->spec->label, label) == 0)
				return entry;
	return NULL;
}

/* Leaves *build NULL if the run did not get that far. */
static gboolean load_build(const LabRunFolder *folder, const LabGroup *group, gint64 side,
			   LabBuild **build, GError **error)
{
	g_autoptr(GError) failure = NULL;

	*build = lab_runfolder_build(folder, group, side, &failure);
	if (*build || g_error_matches(failure, LAB_ERROR, LAB_ERROR_NOT_FOUND))
		return TRUE;
	g_propagate_error(error, g_steal_pointer(&failure));
	return FALSE;
}

static gboolean judge_side(LabRunResult *run, const LabGroup *group, gint64 side, GError **error)
{
	LabResult *result = g_new(LabResult, 1);

	*result = (LabResult){ .group = group,
			       .index = { 0, side },
			       .differences = lab_difference_list(),
			       .new_warnings = lab_strings_new(),
			       .cases = g_ptr_array_new() };
	g_ptr_array_add(run->results, result);
	if (!load_build(run->folder, group, 0, &result->builds[LAB_BASELINE], error) ||
	    !load_build(run->folder, group, side, &result->builds[LAB_PATCHED], error) ||
	    !lab_judge_match(result, error))
		return FALSE;
	lab_judge_warnings(result);
	LAB_EACH (const LabCase, spec, group->scenario->cases) {
		LabCaseResult *entry = g_new(LabCaseResult, 1);

		*entry = (LabCaseResult){
			result, spec, .trials = { lab_observation_list(), lab_observation_list() }
		};
		g_ptr_array_add(run->cases, entry);
		g_ptr_array_add(result->cases, entry);
		if (!lab_judge_stored_case(run->folder, entry, error))
			return FALSE;
	}
	return lab_judge_strike_compiled(result, run->uncompiled, error);
}

/* Without a regression, a deferred case that has no trial stays, and forbids a pass. */
static void leave_out_untried(LabRunResult *run)
{
	const LabPlan *plan = lab_runfolder_plan(run->folder);
	gboolean regression = FALSE;

	LAB_EACH (const LabCaseResult, entry, run->cases)
		regression |= entry->judgement->verdict == LAB_VERDICT_REGRESSION;
	for (guint i = 0; i < run->cases->len; i++) {
		LabCaseResult *entry = run->cases->pdata[i];
		const LabResult *result = entry->result;
		gboolean built = lab_result_built(result, LAB_BASELINE) &&
				 lab_result_built(result, LAB_PATCHED);

		gboolean baseline = entry->trials[LAB_BASELINE]->len > 0;
		gboolean patched = entry->trials[LAB_PATCHED]->len > 0;
		/* The regression may have come between the two trials of a pair. */
		gboolean tried = regression ? baseline && patched : baseline || patched;
		gboolean deferred =
			built && regression && lab_plan_defers(plan, result->group, entry->spec);

		if (tried || !(entry->spec->optional || deferred))
			continue;
		if (built)
			lab_strings_add_unique(run->left_out, entry->spec->label);
		g_ptr_array_remove(result->cases, entry);
		g_ptr_array_remove_index(run->cases, i--);
		if (deferred && !result->cases->len)
			g_ptr_array_remove(run->results, (void *)result);
	}
	LAB_EACH (const LabGroup, group, plan->groups)
		LAB_EACH (const LabChoice, choice, group->choices)
			if (!choice->chosen && !lab_run_result_case(run, choice->test))
				lab_strings_add_unique(run->left_out, choice->test);
}

static gboolean ran_another_image(const LabResult *result)
{
	LAB_EACH (const LabCaseResult, entry, result->cases)
		if (!result->same_image && entry->judgement->verdict != LAB_VERDICT_SKIPPED)
			return TRUE;
	return FALSE;
}

/*
 * Every result must be matched, and every patched side must have run some case on an image that is
 * not the baseline's. It need not do so everywhere: a patch for arm64 leaves x86-64 as it was.
 */
static gboolean earns_tested_by(const LabRunResult *run, const LabPlan *plan)
{
	g_autoptr(LabStrings) sides = lab_strings_new(), tested = lab_strings_new();

	LAB_EACH (const LabResult, result, run->results) {
		const char *side = lab_result_side(result, LAB_PATCHED)->name;

		if (result->mismatch)
			return FALSE;
		/* The steps on the way to a whole series may well leave the image as it was. */
		if (plan->series && g_strcmp0(side, "patched") != 0)
			continue;
		lab_strings_add_unique(sides, side);
		if (ran_another_image(result))
			lab_strings_add_unique(tested, side);
	}
	if (plan->series && plan->series->reach > 0 && run->coverage && run->coverage->same_code)
		return FALSE;
	return run->verdict == LAB_VERDICT_PASS && !plan->aa && tested->len &&
	       tested->len == sides->len;
}

LabRunResult *lab_judge_run(const char *dir, GError **error)
{
	g_autoptr(LabRunResult) run = run_new();

	if (!(run->folder = lab_runfolder_open(dir, error)) ||
	    !(run->journal = lab_runfolder_journal(run->folder, error)))
		return NULL;
	const LabPlan *plan = lab_runfolder_plan(run->folder);

	if (plan->series)
		lab_strings_extend(run->uncompiled, plan->series->must_compile);
	LAB_EACH (const LabGroup, group, plan->groups)
		for (gint64 side = 1; side < group->scenario->sides->len; side++)
			if (!judge_side(run, group, side, error))
				return NULL;
	leave_out_untried(run);
	if (plan->coverage && !lab_judge_coverage(run, error))
		return NULL;
	LabRunTally tally = {
		.error = run->journal->failures->len > 0,
		.inconclusive = !run->journal->finished || run->uncompiled->len ||
				(run->coverage && run->coverage->short_of),
	};

	LAB_EACH (const LabCaseResult, entry, run->cases)
		lab_run_tally_add_case(&tally, entry->spec, entry->judgement,
				       entry->result->group->suite);
	run->verdict = lab_run_tally_verdict(&tally);
	run->tested_by = earns_tested_by(run, plan);
	return g_steal_pointer(&run);
}

LabRunResult *lab_judge_nothing(const LabSeries *series, const char *why)
{
	LabRunResult *run = run_new();

	run->verdict = LAB_VERDICT_INCONCLUSIVE;
	run->series = lab_series_copy(series);
	run->untested = g_strdup(why);
	return run;
}
