/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The `coverage` of report.json, and the words for it. */
#include "words.h"

#define NAMED_FILES 3
#define NAMED_FUNCTIONS 200

static void add_file(json_object *entry, const LabFileReach *file)
{
	lab_json_set_text(entry, "path", file->path);
	for (LabReach reach = LAB_REACH_RAN; reach > LAB_REACH_NO_CODE; reach--)
		report_add_array(entry, lab_reach_names[reach]);
	report_add_array(entry, lab_reach_names[LAB_REACH_NOT_COMPILED]);
	json_object *diff = report_add_array(entry, "diff");

	LAB_EACH (const LabLineReach, line, file->lines) {
		json_object *row = report_append_object(diff);

		lab_json_set_text(row, "sign", line->line->sign);
		lab_json_set(row, "line",
			     line->line->number ? json_object_new_int64(line->line->number) : NULL);
		lab_json_set_text(row, "text", line->line->text);
		if (line->reach == LAB_REACH_NO_CODE)
			continue;
		lab_json_set_text(row, "reach", lab_reach_names[line->reach]);
		lab_json_set(row, "cases", lab_json_strings(line->cases));
		json_object_array_add(AT(entry, lab_reach_names[line->reach]),
				      json_object_new_int64(line->line->number));
	}
}

static void add_functions(json_object *entry, const LabCoverage *coverage)
{
	g_autoptr(LabStrings) missed = lab_strings_new();
	GHashTableIter iter;
	void *name, *ran;

	for (g_hash_table_iter_init(&iter, coverage->functions);
	     g_hash_table_iter_next(&iter, &name, &ran);)
		if (!ran)
			lab_strings_add(missed, name, NULL);
	lab_strings_sort(missed);
	g_ptr_array_set_size(missed, (int)MIN(missed->len, NAMED_FUNCTIONS));
	lab_json_set_int(entry, "differ", g_hash_table_size(coverage->functions));
	lab_json_set_int(entry, "ran", coverage->functions_ran);
	lab_json_set(entry, "missed", lab_json_strings(missed));
}

static gboolean tells_apart(const LabJudgement *judgement)
{
	LAB_EACH (const LabMetric, metric, judgement->metrics)
		if (lab_metric_has_verdict(metric) && (metric->verdict == LAB_VERDICT_IMPROVED ||
						       metric->verdict == LAB_VERDICT_ACCEPTED))
			return TRUE;
	LAB_EACH (const LabSubtestVerdict, subtest, judgement->subtests)
		if (subtest->verdict == LAB_VERDICT_FIXED ||
		    subtest->verdict == LAB_VERDICT_ENABLED)
			return TRUE;
	return judgement->verdict == LAB_VERDICT_FIXED ||
	       judgement->verdict == LAB_VERDICT_ENABLED ||
	       judgement->verdict == LAB_VERDICT_REGRESSION;
}

void report_add_coverage(const LabRunResult *run, json_object *report)
{
	const LabCoverage *coverage = run->coverage;
	json_object *entry = report_add_object(report, "coverage");
	g_autoptr(Pool) pool = lab_strings_new();

	lab_json_set_int(entry, "lines", coverage->lines);
	lab_json_set_int(entry, "ran", coverage->ran);
	json_object *files = report_add_array(entry, "files");
	json_object *apart = report_add_array(entry, "told_apart");

	LAB_EACH (const LabFileReach, file, coverage->files)
		add_file(report_append_object(files), file);
	LAB_EACH (const LabCaseResult, judged, run->cases)
		if (judged->trials[LAB_PATCHED]->len && tells_apart(judged->judgement))
			report_append_text(apart, "%s", judged->spec->label);
	add_functions(report_add_object(entry, "functions"), coverage);
	lab_json_set_bool(entry, "same_code", coverage->same_code);
	lab_json_set_text(entry, "summary", report_reach(pool, coverage));
	lab_json_set(entry, "left_out", lab_json_strings(run->left_out));
	if (!coverage->kernel_lines)
		return;
	json_object *kernel = report_add_object(entry, "kernel");

	lab_json_set_int(kernel, "lines", coverage->kernel_lines);
	lab_json_set_int(kernel, "ran", coverage->kernel_ran);
}

const char *report_reach(Pool *pool, const LabCoverage *coverage)
{
	guint functions = g_hash_table_size(coverage->functions);

	if (coverage->unread)
		return report_say(pool,
				  "more than %d files differ, so their lines were not followed",
				  LAB_COVERED_FILES);
	if (!coverage->compared || (coverage->kernel_lines && !coverage->files->len))
		return NULL;
	if (coverage->same_code)
		return "no generated code has changed";
	if (coverage->lines)
		return report_say(pool, "%u of %s ran", (guint)coverage->ran,
				  report_count(pool, (guint)coverage->lines, "changed line"));
	if (functions)
		return report_say(pool, "%u of %s whose code differs ran",
				  (guint)coverage->functions_ran,
				  report_count(pool, functions, "function"));
	return "the kernels differ, but in no code that a test could run";
}

const char *report_shortfall(Pool *pool, const LabRunResult *run)
{
	const char *summary = report_reach(pool, run->coverage) ?: "no coverage was recorded";
	g_autoptr(json_object) unreached = json_object_new_array();

	if (run->coverage->unread)
		return report_say(pool, "%s; check a part of the series, or pass --reach 0",
				  summary);
	if (!run->coverage->lines && !g_hash_table_size(run->coverage->functions))
		return report_say(pool, "%s; --reach 0 asks for none", summary);
	LAB_EACH (const LabFileReach, file, run->coverage->files)
		if (file->counted && !file->ran)
			report_append_text(unreached, "%s", file->path);
	const char *lack = lab_json_length(unreached) ?
				   report_say(pool, "and no test that passed ran the change to %s",
					      report_list(pool, unreached, NAMED_FILES)) :
				   report_say(pool, "and a pass needs %g%%",
					      100 * lab_runfolder_plan(run->folder)->series->reach);

	return report_say(pool, "%s, %s; bring a reproducer with `labctl check --scenario repro.c`",
			  summary, lack);
}

const char *report_line_ranges(Pool *pool, json_object *numbers)
{
	g_autoptr(LabStrings) ranges = lab_strings_new();

	for (gsize i = 0, end; i < lab_json_length(numbers); i = end) {
		int first = json_object_get_int(json_object_array_get_idx(numbers, i));

		for (end = i + 1; end < lab_json_length(numbers) &&
				  json_object_get_int(json_object_array_get_idx(numbers, end)) ==
					  first + (int)(end - i);)
			end++;
		if (end - i > 1)
			lab_strings_addf(ranges, "%d-%d", first, first + (int)(end - i) - 1);
		else
			lab_strings_addf(ranges, "%d", first);
	}
	return report_keep(pool, lab_strings_join(ranges, ", "));
}

const char *report_reach_mark(json_object *row)
{
	return IS(row, "reach", "not_compiled") ? "not compiled" : TEXT(row, "reach");
}

Tone report_reach_tone(json_object *row)
{
	if (!AT(row, "reach"))
		return TONE_FAINT;
	return IS(row, "reach", "ran") ? TONE_GOOD : TONE_UNSURE;
}

const char *report_told_apart(Pool *pool, json_object *coverage)
{
	if (!LENGTH(coverage, "told_apart"))
		return "No test told the two kernels apart.";
	return report_say(pool, "The two kernels were told apart by %s.",
			  report_list(pool, AT(coverage, "told_apart"), NAMED_FILES));
}
