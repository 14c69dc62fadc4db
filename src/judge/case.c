/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One case of a run: its trials read from the run folder, and judged together with its builds. */
#include "steps.h"

/* Why a side has no kernel to run, or NULL if it has one. */
static char *build_problem(const LabResult *result, int role)
{
	const LabBuild *build = result->builds[role];
	const char *name = lab_result_side(result, role)->name;

	if (!build)
		return g_strdup_printf("the run ended before the %s kernel was built", name);
	if (build->status == LAB_BUILD_OK)
		return NULL;
	const char *problem = build->problem ?: "see its build log";
	int first_line = (int)strcspn(problem, "\n");

	if (build->status == LAB_BUILD_COMPILE_FAILED)
		return g_strdup_printf("the %s kernel does not compile: %.*s", name, first_line,
				       problem);
	return g_strdup_printf("the instrumentation does not apply to the %s kernel: %.*s", name,
			       first_line, problem);
}

static gboolean failed_to_boot(const GPtrArray *observations)
{
	LAB_EACH (const LabObservation, seen, observations)
		if (seen->outcome == LAB_OUTCOME_BOOT_FAILURE)
			return TRUE;
	return FALSE;
}

/* Where a side has no kernel, the builds decide and not the trials. */
static void judge_builds(const LabResult *result, const LabComparison *comparison,
			 LabJudgement *judgement)
{
	const LabBuild *patched = result->builds[LAB_PATCHED];
	/*
	 * A baseline that was never tried, because the other side failed first, explains nothing.
	 */
	gboolean patched_first =
		!result->builds[LAB_BASELINE] && patched && !lab_result_built(result, LAB_PATCHED);
	char *problem = (patched_first ? NULL : build_problem(result, LAB_BASELINE)) ?:
				build_problem(result, LAB_PATCHED);

	if (!problem)
		return;
	gboolean broken = lab_result_built(result, LAB_BASELINE) && patched &&
			  patched->status == LAB_BUILD_COMPILE_FAILED &&
			  !failed_to_boot(comparison->baseline);

	judgement->verdict = broken ? LAB_VERDICT_REGRESSION : LAB_VERDICT_INCONCLUSIVE;
	judgement->lab_error = judgement->uncleared = FALSE;
	g_free(judgement->reason);
	judgement->reason = problem;
	if (comparison->spec->claim != LAB_CLAIM_NONE) {
		judgement->claim = LAB_VERDICT_INCONCLUSIVE;
		lab_text_set(&judgement->claim_reason, "the case could not be run");
	}
}

/* NULL unless a trial that counted by function went well. */
static LabFunctionCounts *read_counts(const LabRunFolder *folder, const GPtrArray *observations)
{
	LAB_EACH (const LabObservation, seen, observations) {
		g_autofree char *path =
			lab_runfolder_path(folder, seen->trial->id, LAB_FILE_COUNTS);

		if (seen->trial->mode == LAB_MODE_BREAKDOWN && seen->good)
			return lab_record_read(&lab_function_counts_type, path, NULL);
	}
	return NULL;
}

static void explain_costs(const LabRunFolder *folder, const LabCaseResult *entry)
{
	g_autoptr(LabFunctionCounts) before = read_counts(folder, entry->trials[LAB_BASELINE]);
	g_autoptr(LabFunctionCounts) after = read_counts(folder, entry->trials[LAB_PATCHED]);

	LAB_EACH (LabMetric, metric, entry->judgement->metrics)
		if (before && after && lab_metric_regressed(metric))
			metric->breakdown = lab_break_down(
				metric, (const LabFunctionCounts *[]){ before, after });
}

/* A run can have thousands of trials, so each keeps only what a report shows of it. */
static void drop_bulk(const GPtrArray *observations)
{
	LAB_EACH (LabObservation, seen, observations) {
		g_ptr_array_set_size(seen->log->findings, 0);
		g_ptr_array_set_size(seen->subtests, 0);
		g_ptr_array_set_size(seen->failed_checks, 0);
		g_ptr_array_set_size(seen->hints, 0);
		g_ptr_array_set_size(seen->skipped_checks, 0);
		g_ptr_array_set_size(seen->samples, 0);
		g_ptr_array_set_size(seen->trial->repeats, 0);
	}
}

gboolean lab_judge_stored_case(const LabRunFolder *folder, LabCaseResult *entry, GError **error)
{
	const LabResult *result = entry->result;
	LabRunTally alone = { .decided = 1 };

	if (!lab_judge_observe_sides(folder, result->group, entry->spec, result->index,
				     entry->trials, error))
		return FALSE;
	const LabComparison comparison = {
		.spec = entry->spec,
		.accel = result->group->accel,
		.timed_series = lab_plan_timed_series(lab_runfolder_plan(folder)),
		.baseline = entry->trials[LAB_BASELINE],
		.patched = entry->trials[LAB_PATCHED],
	};

	entry->judgement = lab_judge_case(&comparison);
	judge_builds(result, &comparison, entry->judgement);
	explain_costs(folder, entry);
	lab_run_tally_add(&alone, entry->judgement, result->group->suite || entry->spec->test);
	entry->effect = lab_run_tally_verdict(&alone);
	drop_bulk(comparison.baseline);
	drop_bulk(comparison.patched);
	return TRUE;
}
