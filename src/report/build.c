/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The top level of report.json. */
#include "document.h"
#include "words.h"

#include <math.h>

#define REPORT_FORMAT 1
#define NAMED_TESTS 12

static void add_run(json_object *report, const LabRunFolder *folder, const LabJournal *journal)
{
	const LabPlan *plan = lab_runfolder_plan(folder);

	lab_json_set_text(report, "id", plan->id);
	lab_json_set_text(report, "dir", lab_runfolder_dir(folder));
	lab_json_set_text(report, "version", plan->version);
	lab_json_set(report, "command", lab_json_strings(plan->command));
	lab_json_set_text(report, "cwd", plan->cwd);
	lab_json_set_text(report, "created", plan->created);
	lab_json_set_number(report, "seconds", round(journal->seconds * 1000) / 1000);
	lab_json_set_int(report, "seed", plan->seed);
	lab_json_set(report, "host", report_pairs(plan->host));
	lab_json_set(report, "series", lab_record_to_json(&lab_series_type, plan->series));
	lab_json_set_bool(report, "aa", plan->aa);
	lab_json_set_bool(report, "finished", journal->finished);
	json_object *failures = report_add_array(report, "failures");

	LAB_EACH (const LabPair, pair, journal->failures) {
		json_object *failure = report_append_object(failures);

		lab_json_set_text(failure, "group", pair->name && *pair->name ? pair->name : NULL);
		lab_json_set_text(failure, "message", pair->value);
	}
}

static void note_left_out(json_object *notes, const LabRunResult *run)
{
	g_autoptr(Pool) pool = lab_strings_new();
	g_autoptr(json_object) names = lab_json_strings(run->left_out);
	gboolean ended_early =
		run->verdict == LAB_VERDICT_REGRESSION && lab_runfolder_plan(run->folder)->series;

	if (run->left_out->len)
		report_append_text(notes, "Left out for lack of time%s: %s.",
				   ended_early ? ", or after the regression" : "",
				   report_list(pool, names, NAMED_TESTS));
}

static void add_notes(json_object *report, const LabRunResult *run)
{
	const LabStrings *uncompiled = run->uncompiled;
	json_object *notes = report_add_array(report, "notes");
	g_autofree char *paths = lab_strings_join(uncompiled, ", ");

	lab_json_set(report, "uncompiled", lab_json_strings(uncompiled));
	lab_json_set(report, "left_out", lab_json_strings(run->left_out));
	if (lab_json_get_bool(report, "aa"))
		report_append_text(notes, "This is an A/A run, of the baseline against itself: any "
					  "difference in it is this host's noise.");
	if (!lab_json_get_bool(report, "finished"))
		report_append_text(notes, "The run did not reach its end.");
	LAB_JSON_EACH (failure, lab_json_get(report, "failures"))
		report_append_text(notes, "The lab failed in %s: %s",
				   lab_json_get_text(failure, "group") ?: "this run",
				   lab_json_get_text(failure, "message") ?: "");
	LAB_EACH (const char, notice, run->journal->notices)
		report_append_text(notes, REPORT_DURING_THE_RUN "%s.", notice);
	if (uncompiled->len)
		report_append_text(notes, "Changed, but compiled into no tested kernel: %s.",
				   paths);
	note_left_out(notes, run);
}

json_object *lab_report_document(const LabRunResult *run, GError **error)
{
	g_autoptr(json_object) report = json_object_new_object();
	g_autofree char *reason = lab_report_reason(run);

	lab_json_set_int(report, "format", REPORT_FORMAT);
	lab_json_set_text(report, "verdict", lab_verdict_names[run->verdict]);
	lab_json_set_text(report, "reason", reason);
	if (run->folder) {
		add_run(report, run->folder, run->journal);
		add_notes(report, run);
		lab_json_set_text(report, "tested_by",
				  run->tested_by ? lab_runfolder_plan(run->folder)->tester : NULL);
		if (run->coverage)
			report_add_coverage(run, report);
	} else {
		lab_json_set(report, "series", lab_record_to_json(&lab_series_type, run->series));
	}
	json_object *results = report_add_array(report, "results");

	LAB_EACH (const LabResult, result, run->results)
		if (!report_add_result(run->folder, result, report_append_object(results), error))
			return NULL;
	return g_steal_pointer(&report);
}

json_object *lab_report_build(const LabRunFolder *folder, GError **error)
{
	g_autoptr(LabRunResult) run = lab_judge_run(lab_runfolder_dir(folder), error);

	return run ? lab_report_document(run, error) : NULL;
}

LabVerdict lab_report_verdict(json_object *report)
{
	int verdict = lab_enum_find(lab_verdict_names, lab_json_get_text(report, "verdict"));

	return verdict < 0 ? LAB_VERDICT_ERROR : (LabVerdict)verdict;
}
