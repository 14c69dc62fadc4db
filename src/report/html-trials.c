/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The trials of one side on the page: the list of them all, and the few whose logs are shown. */
#include "log.h"
#include "markup.h"

#include <sys/stat.h>

#define TRIALS_A_SIDE 3

const char *report_html_trial_name(Markup *html, json_object *trial)
{
	return report_keep(html->pool, g_path_get_basename(TEXT(trial, "id")));
}

const char *report_html_log_path(Markup *html, json_object *trial, const char *file)
{
	g_autofree char *path = lab_runfolder_path(html->folder, TEXT(trial, "id"), file);
	struct stat status;

	if (stat(path, &status) < 0 || !status.st_size)
		return NULL;
	return report_say(html->pool, "%s/%s", TEXT(trial, "id"), file);
}

static gboolean is_unexpected(json_object *trial)
{
	return !FLAG(trial, "expected") && !IS(trial, "outcome", "skip");
}

static GPtrArray *unexpected_first(json_object *side)
{
	GPtrArray *trials = g_ptr_array_new();

	for (int unexpected = TRUE; unexpected >= FALSE; unexpected--)
		LAB_JSON_EACH (trial, AT(side, "trials"))
			if (is_unexpected(trial) == unexpected)
				g_ptr_array_add(trials, trial);
	return trials;
}

static void write_row(Markup *html, json_object *trial)
{
	const char *comma = "";

	report_put(html, "<tr><td>");
	report_put_names(html, report_html_trial_name(html, trial));
	report_put(html, "<small>seed %s</small></td><td>%s</td><td>",
		   json_object_get_string(AT(trial, "seed")), TEXT(trial, "outcome"));
	for (const TrialLog *kind = report_trial_logs; kind->file; kind++) {
		const char *path = report_html_log_path(html, trial, kind->file);

		if (!path)
			continue;
		report_put(html, "%s", comma);
		report_put_link(html, path, kind->name);
		comma = ", ";
	}
	report_put(html, "</td></tr>\n");
}

void report_html_trials(Markup *html, json_object *side)
{
	g_autoptr(GPtrArray) trials = unexpected_first(side);

	if (!trials->len)
		return;
	report_put(html,
		   "<details><summary>%s</summary>\n<div class=\"scroll\">"
		   "<table class=\"rows trials\">\n"
		   "<tr><th>trial</th><th>outcome</th><th>logs</th></tr>\n",
		   report_count(html->pool, trials->len, "trial"));
	LAB_EACH (json_object, trial, trials)
		write_row(html, trial);
	report_put(html, "</table></div></details>\n");
}

/* One that the case expects gives way to any other. */
static json_object *first_finding(json_object *side, json_object *trial)
{
	json_object *expected = NULL;

	LAB_JSON_EACH (finding, AT(side, "findings")) {
		if (!IS(finding, "trial", TEXT(trial, "id")) || report_finding_is_minor(finding))
			continue;
		if (!report_finding_is_expected(finding))
			return finding;
		expected = expected ?: finding;
	}
	return expected;
}

/* Of those whose results differ between the sides. */
static const char *worst_subtest(json_object *entry)
{
	g_autoptr(GPtrArray) subtests = report_worst_first(AT(entry, "subtests"));

	LAB_EACH (json_object, subtest, subtests)
		if (report_subtest_changed(subtest) &&
		    !IS(report_subtest_result(subtest), "verdict", "failing"))
			return json_object_get_string(subtest);
	return NULL;
}

static gboolean fails_subtest(Markup *html, json_object *trial, const char *subtest)
{
	for (const char *const *file = LAB_ARGV(LAB_FILE_STDOUT, LAB_FILE_CONSOLE); *file; file++) {
		g_auto(Log) log = { 0 };

		if (report_log_open(&log, html->folder, trial, *file) &&
		    report_log_mark_subtest(&log, subtest))
			return TRUE;
	}
	return FALSE;
}

/* A subtest may fail in only some trials, while another makes all of them fail. */
static json_object *most_telling(Markup *html, const ShownTrial *shown)
{
	json_object *first = NULL;

	LAB_EACH (json_object, trial, shown->trials) {
		if (!is_unexpected(trial))
			break;
		if (!shown->subtest || fails_subtest(html, trial, shown->subtest))
			return trial;
		first = first ?: trial;
	}
	return first;
}

static GPtrArray *choose_trials(Markup *html, json_object *side, const ShownTrial *shown)
{
	g_autoptr(GPtrArray) telling = report_telling_trials(side);
	json_object *lead = most_telling(html, shown);
	GPtrArray *chosen = g_ptr_array_new();

	if (lead)
		g_ptr_array_add(chosen, lead);
	LAB_EACH (json_object, trial, shown->trials) {
		gboolean tells = g_ptr_array_find(telling, trial, NULL) &&
				 !IS(lead, "outcome", TEXT(trial, "outcome"));

		if (trial != lead && chosen->len < TRIALS_A_SIDE &&
		    (tells || first_finding(side, trial)))
			g_ptr_array_add(chosen, trial);
	}
	/* Where all went well, one trial stands for the rest, and leaves room for later faults. */
	if (!chosen->len && shown->trials->len && html->log_budget > REPORT_LOG_BUDGET / 2)
		g_ptr_array_add(chosen, shown->trials->pdata[0]);
	return chosen;
}

void report_html_logs(Markup *html, json_object *entry, json_object *side)
{
	g_autoptr(GPtrArray) trials = unexpected_first(side);
	ShownTrial shown = { .trials = trials, .subtest = worst_subtest(entry) };
	g_autoptr(GPtrArray) chosen = choose_trials(html, side, &shown);

	LAB_EACH (json_object, trial, chosen) {
		shown.trial = trial;
		shown.finding = first_finding(side, trial);
		shown.unexpected = is_unexpected(trial);
		report_html_trial_logs(html, &shown);
	}
}
