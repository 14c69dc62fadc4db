/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One case on the page: its verdict, and what each side did. */
#include "markup.h"

#define SHOWN_FINDINGS 20
#define SHOWN_TASKS 10
#define SHOWN_SUBTESTS 500

void report_html_badge(Markup *html, const char *verdict)
{
	report_put(html, "<span class=\"badge %s\">%s</span>", lab_report_tone(verdict), verdict);
}

static void write_trace(Markup *html, json_object *frames)
{
	if (!lab_json_length(frames))
		return;
	report_put(html, "<pre class=\"trace\">");
	LAB_JSON_EACH (frame, frames) {
		LAB_JSON_EACH (inlined, AT(frame, "inlined"))
			report_put(html, "<span class=\"faint\">%s (inlined)</span>\n",
				   json_object_get_string(inlined));
		report_put(html, "%s\n", report_frame(html->pool, frame));
	}
	report_put(html, "</pre>\n");
}

static void write_findings(Markup *html, json_object *side)
{
	guint count = LENGTH(side, "findings");

	for (guint i = 0; i < MIN(count, SHOWN_FINDINGS); i++) {
		json_object *finding = ITEM(side, "findings", i);

		report_put(html, "<details class=\"finding\"%s><summary>%s</summary>\n",
			   report_finding_is_minor(finding) ? "" : " open",
			   report_finding(html->pool, finding, side));
		write_trace(html, AT(finding, "frames"));
		report_put(html, "</details>\n");
	}
	if (count > SHOWN_FINDINGS)
		report_put(html, "<p class=\"faint\">%u more are in report.json.</p>\n",
			   count - SHOWN_FINDINGS);
}

static void write_endings(Markup *html, json_object *side)
{
	g_autoptr(GPtrArray) trials = report_telling_trials(side);

	LAB_EACH (json_object, trial, trials) {
		report_put(html, "<p>%s</p>\n", report_trial(html->pool, trial));
		if (AT(trial, "stderr"))
			report_put(html, "<pre class=\"log\">%s</pre>\n", TEXT(trial, "stderr"));
		for (guint i = 0; i < MIN(LENGTH(trial, "tasks"), SHOWN_TASKS); i++) {
			json_object *task = ITEM(trial, "tasks", i);

			report_put(html, "<details%s><summary>%s, state %s</summary>\n",
				   i ? "" : " open", TEXT(task, "name"), TEXT(task, "state"));
			write_trace(html, AT(task, "frames"));
			report_put(html, "</details>\n");
		}
		if (LENGTH(trial, "cpu_functions"))
			report_put(
				html, "<p>The vCPUs stood in %s.</p>\n",
				report_list(html->pool, AT(trial, "cpu_functions"), SHOWN_TASKS));
	}
}

static void write_trials(Markup *html, json_object *side)
{
	if (!LENGTH(side, "trials"))
		return;
	report_put(html,
		   "<details><summary>%s</summary>\n<div class=\"scroll\"><table>\n"
		   "<tr><th>trial</th><th>outcome</th><th>seed</th></tr>\n",
		   report_count(html->pool, LENGTH(side, "trials"), "trial"));
	LAB_JSON_EACH (trial, AT(side, "trials"))
		report_put(html, "<tr><td title=\"%s\">%s</td><td>%s</td><td>%s</td></tr>\n",
			   TEXT(trial, "id"),
			   report_keep(html->pool, g_path_get_basename(TEXT(trial, "id"))),
			   TEXT(trial, "outcome"), json_object_get_string(AT(trial, "seed")));
	report_put(html, "</table></div></details>\n");
}

static void write_sides(Markup *html, json_object *result, json_object *entry)
{
	report_put(html, "<div class=\"sides\">\n");
	for (int role = BASELINE; role <= PATCHED; role++) {
		json_object *side = AT(entry, report_roles[role]);

		report_put(html, "<div class=\"side %s\">\n<h4>%s <b>%s</b></h4>\n",
			   report_roles[role], report_side_name(result, role),
			   report_outcomes(html->pool, AT(side, "outcomes")));
		write_findings(html, side);
		write_endings(html, side);
		write_trials(html, side);
		report_put(html, "</div>\n");
	}
	report_put(html, "</div>\n");
}

static void write_subtests(Markup *html, json_object *result, json_object *entry, gboolean changed)
{
	guint count = 0, shown = 0;

	LAB_JSON_EACH (subtest, AT(entry, "subtests"))
		count += report_subtest_changed(subtest) == changed;
	if (!count)
		return;
	report_put(html,
		   "<details%s><summary>%s %s</summary>\n<div class=\"scroll\"><table>\n"
		   "<tr><th>subtest</th><th>%s</th><th>%s</th><th>verdict</th></tr>\n",
		   changed ? " open" : "", report_count(html->pool, count, "subtest"),
		   changed ? "to look at" : "the same on both sides",
		   report_side_name(result, BASELINE), report_side_name(result, PATCHED));
	LAB_JSON_EACH (subtest, AT(entry, "subtests")) {
		if (report_subtest_changed(subtest) != changed || shown++ >= SHOWN_SUBTESTS)
			continue;
		report_put(
			html, "<tr><td>%s</td><td>%s</td><td>%s</td><td>",
			json_object_get_string(subtest),
			report_outcomes(html->pool, AT(report_subtest_result(subtest), "baseline")),
			report_outcomes(html->pool, AT(report_subtest_result(subtest), "patched")));
		report_html_badge(html, TEXT(report_subtest_result(subtest), "verdict"));
		report_put(html, "</td></tr>\n");
	}
	report_put(html, "</table></div>\n");
	if (count > SHOWN_SUBTESTS)
		report_put(html, "<p class=\"faint\">%u more are in report.json.</p>\n",
			   count - SHOWN_SUBTESTS);
	report_put(html, "</details>\n");
}

static void write_setting(Markup *html, json_object *entry)
{
	json_object *params = AT(entry, "params");

	report_put(html, "<details><summary>What was run</summary>\n<pre>%s</pre>\n<dl>\n",
		   TEXT(entry, "run"));
	json_object_object_foreach(params, name, value) report_put(
		html, "<dt>$%s</dt><dd>%s</dd>\n", name, json_object_get_string(value) ?: "");
	report_put(html,
		   "<dt>expected</dt><dd>%s</dd>\n<dt>machine</dt><dd>%s</dd>\n</dl></details>\n",
		   TEXT(AT(entry, "expect"), "outcome"),
		   report_machine(html->pool, AT(entry, "machine")));
}

void report_html_case(Markup *html, json_object *result, json_object *entry)
{
	const char *claim = report_claim(html->pool, entry);
	const char *missed = report_missed(html->pool, NUMBER(entry, "missed_rate"));

	report_put(html, "<h3>%s <span class=\"badge %s\">%s</span></h3>\n<p>%s %s</p>\n",
		   TEXT(entry, "label"), lab_report_tone(report_case_tone(entry)),
		   report_case_verdict(html->pool, entry),
		   report_sentence(html->pool, TEXT(entry, "reason")), claim ?: "");
	if (missed)
		report_put(html, "<p class=\"faint\">%s</p>\n", missed);
	write_sides(html, result, entry);
	write_subtests(html, result, entry, TRUE);
	write_subtests(html, result, entry, FALSE);
	report_html_metrics(html, result, entry);
	report_html_breakdowns(html, entry);
	report_html_callgraph(html, result, AT(entry, "callgraph"));
	for (int role = BASELINE; role <= PATCHED; role++)
		report_html_logs(html, report_side_name(result, role),
				 AT(entry, report_roles[role]));
	write_setting(html, entry);
}
