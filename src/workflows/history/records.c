/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "lab/history.h"

const char *const lab_tracked_kind_names[] = {
	"build", "boot", "finding", "outcome", "metric", NULL
};
const char *const lab_regression_state_names[] = { "new",	 "still-there", "in-mainline",
						   "not-tested", "fixed",	"dismissed",
						   NULL };
const char *const lab_night_state_names[] = { "running", "done", "abandoned", NULL };

LAB_RECORD_DEFINE(LabTrackedSymptom, lab_tracked_symptom,
		  LAB_FIELD_OF(LabTrackedSymptom, kind, lab_tracked_kind_names),
		  LAB_FIELD(LabTrackedSymptom, scenario), LAB_FIELD(LabTrackedSymptom, arch),
		  LAB_FIELD(LabTrackedSymptom, label), LAB_FIELD(LabTrackedSymptom, signature),
		  LAB_FIELD_OF(LabTrackedSymptom, mode, lab_mode_names),
		  LAB_FIELD(LabTrackedSymptom, shown), LAB_FIELD(LabTrackedSymptom, missed),
		  LAB_FIELD(LabTrackedSymptom, change), LAB_FIELD(LabTrackedSymptom, least),
		  LAB_FIELD(LabTrackedSymptom, most), LAB_FIELD(LabTrackedSymptom, threshold),
		  LAB_FIELD(LabTrackedSymptom, functions));

LAB_RECORD_DEFINE(LabRegression, lab_regression, LAB_FIELD(LabRegression, id),
		  LAB_FIELD_OF(LabRegression, state, lab_regression_state_names),
		  LAB_FIELD(LabRegression, title), LAB_FIELD(LabRegression, reason),
		  LAB_FIELD(LabRegression, where), LAB_FIELD(LabRegression, first_tag),
		  LAB_FIELD(LabRegression, tag), LAB_FIELD(LabRegression, opened),
		  LAB_FIELD(LabRegression, changed), LAB_FIELD(LabRegression, good),
		  LAB_FIELD(LabRegression, culprit), LAB_FIELD(LabRegression, subject),
		  LAB_FIELD(LabRegression, fixes), LAB_FIELD(LabRegression, bisection),
		  LAB_FIELD(LabRegression, no_culprit), LAB_FIELD(LabRegression, first_run),
		  LAB_FIELD(LabRegression, confirm_run), LAB_FIELD(LabRegression, last_run),
		  LAB_FIELD(LabRegression, mainline), LAB_FIELD(LabRegression, watched),
		  LAB_FIELD(LabRegression, drift),
		  LAB_FIELD_OF(LabRegression, symptoms, &lab_tracked_symptom_type));

LAB_RECORD_DEFINE(LabNightResult, lab_night_result, LAB_FIELD(LabNightResult, scenario),
		  LAB_FIELD(LabNightResult, arch),
		  LAB_FIELD_OF(LabNightResult, verdict, lab_verdict_names),
		  LAB_FIELD(LabNightResult, reason), LAB_FIELD(LabNightResult, run),
		  LAB_FIELD(LabNightResult, left_out));

LAB_RECORD_DEFINE(LabNight, lab_night, LAB_FIELD(LabNight, id),
		  LAB_FIELD_OF(LabNight, state, lab_night_state_names),
		  LAB_FIELD_OF(LabNight, verdict, lab_verdict_names), LAB_FIELD(LabNight, name),
		  LAB_FIELD(LabNight, tree), LAB_FIELD(LabNight, tag), LAB_FIELD(LabNight, commit),
		  LAB_FIELD(LabNight, base), LAB_FIELD(LabNight, base_reason),
		  LAB_FIELD(LabNight, suite), LAB_FIELD(LabNight, arches),
		  LAB_FIELD(LabNight, started), LAB_FIELD(LabNight, finished),
		  LAB_FIELD_OF(LabNight, results, &lab_night_result_type),
		  LAB_FIELD(LabNight, reason), LAB_FIELD(LabNight, key),
		  LAB_FIELD(LabNight, changes), LAB_FIELD(LabNight, notes));

LAB_RECORD_DEFINE(LabTrendPoint, lab_trend_point, LAB_FIELD(LabTrendPoint, scenario),
		  LAB_FIELD(LabTrendPoint, arch), LAB_FIELD(LabTrendPoint, label),
		  LAB_FIELD(LabTrendPoint, metric), LAB_FIELD(LabTrendPoint, clock),
		  LAB_FIELD(LabTrendPoint, unit), LAB_FIELD(LabTrendPoint, higher),
		  LAB_FIELD(LabTrendPoint, baseline), LAB_FIELD(LabTrendPoint, patched),
		  LAB_FIELD(LabTrendPoint, change), LAB_FIELD(LabTrendPoint, verdict),
		  LAB_FIELD(LabTrendPoint, run));

gboolean lab_regression_is_open(const LabRegression *regression)
{
	return regression->state < LAB_REGRESSION_FIXED;
}
