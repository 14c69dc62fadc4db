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

static void write_rest(Markup *html, guint count, guint most)
{
	if (count <= most)
		return;
	report_put(html, "<p class=\"faint\">%u more are in ", count - most);
	report_put_link(html, "report.json", "report.json");
	report_put(html, ".</p>\n");
}

static void write_findings(Markup *html, json_object *side)
{
	guint count = LENGTH(side, "findings");

	for (guint i = 0; i < MIN(count, SHOWN_FINDINGS); i++) {
		json_object *finding = ITEM(side, "findings", i);
		gboolean harmless =
			report_finding_is_minor(finding) || report_finding_is_expected(finding);

		report_put(html, "<details class=\"finding%s\"%s><summary>", harmless ? "" : " bad",
			   harmless ? "" : " open");
		report_put_names(html, report_finding(html->pool, finding, side));
		report_put(html, "</summary>\n");
		write_trace(html, AT(finding, "frames"));
		report_put(html, "</details>\n");
	}
	write_rest(html, count, SHOWN_FINDINGS);
}

static void write_endings(Markup *html, json_object *side)
{
	g_autoptr(GPtrArray) trials = report_telling_trials(side);

	LAB_EACH (json_object, trial, trials) {
		const char *words = report_last_words(html->pool, trial);

		report_put(html, "<p>%s</p>\n", report_trial(html->pool, trial));
		if (*words)
			report_put(html, "<pre class=\"log\">%s</pre>\n", words);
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
		report_html_trials(html, side);
		report_put(html, "</div>\n");
	}
	report_put(html, "</div>\n");
}

static void write_subtest(Markup *html, json_object *subtest)
{
	json_object *result = report_subtest_result(subtest);

	report_put(html, "<tr><td>");
	report_put_names(html, json_object_get_string(subtest));
	report_put(html, "</td><td>%s</td><td>%s</td><td>",
		   report_outcomes(html->pool, AT(result, "baseline")),
		   report_outcomes(html->pool, AT(result, "patched")));
	report_html_badge(html, TEXT(result, "verdict"));
	report_put(html, "</td></tr>\n");
}

static void write_subtests(Markup *html, json_object *result, json_object *entry, gboolean changed)
{
	g_autoptr(GPtrArray) subtests = report_worst_first(AT(entry, "subtests"));
	guint count = 0, shown = 0;

	LAB_EACH (json_object, subtest, subtests)
		count += report_subtest_changed(subtest) == changed;
	if (!count)
		return;
	report_put(html,
		   "<details%s><summary>%s %s</summary>\n<div class=\"scroll\">"
		   "<table class=\"rows subtests\">\n"
		   "<tr><th>subtest</th><th>%s</th><th>%s</th><th>verdict</th></tr>\n",
		   changed ? " open" : "", report_count(html->pool, count, "subtest"),
		   changed ? "to look at" : "the same on both sides",
		   report_side_name(result, BASELINE), report_side_name(result, PATCHED));
	LAB_EACH (json_object, subtest, subtests)
		if (report_subtest_changed(subtest) == changed && shown++ < SHOWN_SUBTESTS)
			write_subtest(html, subtest);
	report_put(html, "</table></div>\n");
	write_rest(html, count, SHOWN_SUBTESTS);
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

static void write_heading(Markup *html, json_object *entry)
{
	const char *claim = report_claim(html->pool, entry);
	const char *missed = report_missed(html->pool, NUMBER(entry, "missed_rate"));

	report_put(html, "<h3>");
	report_put_names(html, TEXT(entry, "label"));
	report_put(html, " <span class=\"badge %s\">%s</span></h3>\n",
		   lab_report_tone(report_case_tone(entry)),
		   report_case_verdict(html->pool, entry));
	if (AT(entry, "description"))
		report_put(html, "<p class=\"description\">%s</p>\n", TEXT(entry, "description"));
	report_put(html, "<p>");
	report_put_names(html, report_sentence(html->pool, TEXT(entry, "reason")));
	report_put(html, " %s</p>\n", claim ?: "");
	if (!IS(AT(entry, "expect"), "outcome", "ok"))
		report_put(html, "<p class=\"faint\">The expected outcome is %s.</p>\n",
			   TEXT(AT(entry, "expect"), "outcome"));
	if (missed)
		report_put(html, "<p class=\"faint\">%s</p>\n", missed);
}

void report_html_case(Markup *html, json_object *result, json_object *entry)
{
	write_heading(html, entry);
	write_sides(html, result, entry);
	write_subtests(html, result, entry, TRUE);
	write_subtests(html, result, entry, FALSE);
	report_html_metrics(html, result, entry);
	report_html_breakdowns(html, entry);
	report_html_callgraph(html, result, AT(entry, "callgraph"));
	/* The logs of the side that went wrong come first. */
	int first = IS(entry, "verdict", "fixed") ? BASELINE : PATCHED;

	report_html_logs(html, entry, AT(entry, report_roles[first]));
	report_html_logs(html, entry, AT(entry, report_roles[!first]));
	write_setting(html, entry);
}
