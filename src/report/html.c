/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The report as one page that needs nothing else: no script, no font, no request. */
#include "formats.h"
#include "markup.h"

static void write_head(Markup *html, json_object *report)
{
	report_put(html,
		   "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
		   "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		   "<meta http-equiv=\"Content-Security-Policy\" "
		   "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
		   "<title>%s: labctl run %s</title>\n<style>\n",
		   TEXT(report, "verdict"), TEXT(report, "id"));
	g_string_append(html->out, report_style_sheet);
	report_put(html, "</style>\n</head>\n<body>\n");
}

static void write_verdict(Markup *html, json_object *report)
{
	g_autoptr(LabStrings) notes = lab_strings_new(), caveats = lab_strings_new();

	report_put(html, "<header class=\"%s\">\n<h1>%s</h1>\n<p class=\"reason\">",
		   lab_report_tone(TEXT(report, "verdict")), TEXT(report, "verdict"));
	report_put_names(html, report_sentence(html->pool, TEXT(report, "reason")));
	report_put(html, "</p>\n</header>\n");
	LAB_JSON_EACH (note, AT(report, "notes"))
		lab_strings_add(notes, json_object_get_string(note), NULL);
	LAB_JSON_EACH (result, AT(report, "results")) {
		report_add_disclosures(notes, result);
		LAB_JSON_EACH (caveat, AT(result, "caveats"))
			lab_strings_add_unique(caveats, json_object_get_string(caveat));
	}
	LAB_EACH (const char, note, notes)
		report_put(html, "<p class=\"note\">%s</p>\n", note);
	LAB_EACH (const char, caveat, caveats)
		report_put(html, "<p class=\"faint\">%s</p>\n", caveat);
}

static void write_series(Markup *html, json_object *series)
{
	if (!series)
		return;
	report_put(html, "<section>\n<h2>%s</h2>\n<p>%s.</p>\n<ol>\n",
		   lab_json_get_text(series, "subject") ?: TEXT(series, "origin"),
		   report_base(html->pool, series));
	LAB_JSON_EACH (subject, AT(series, "subjects"))
		report_put(html, "<li>%s</li>\n", json_object_get_string(subject));
	report_put(html, "</ol>\n</section>\n");
}

static guint index_in(json_object *array, json_object *item)
{
	guint index = 0;

	while (index < lab_json_length(array) && json_object_array_get_idx(array, index) != item)
		index++;
	return index;
}

/* By its place in report.json, so that a link to a case outlasts the order of the page. */
static const char *anchor(Markup *html, json_object *report, json_object *result,
			  json_object *entry)
{
	return report_say(html->pool, "r%u-c%u", index_in(AT(report, "results"), result),
			  index_in(AT(result, "cases"), entry));
}

static void write_summary(Markup *html, json_object *entry, const char *target)
{
	g_autoptr(GPtrArray) metrics = report_worst_first(AT(entry, "metrics"));

	report_put(html, "<a class=\"badge %s\" href=\"#%s\">%s</a>",
		   lab_report_tone(report_case_tone(entry)), target,
		   report_case_verdict(html->pool, entry));
	report_put(html, "<small>%s &rarr; %s",
		   report_outcomes(html->pool, AT(AT(entry, "baseline"), "outcomes")),
		   report_outcomes(html->pool, AT(AT(entry, "patched"), "outcomes")));
	if (!IS(AT(entry, "expect"), "outcome", "ok"))
		report_put(html, " (%s is expected)", TEXT(AT(entry, "expect"), "outcome"));
	report_put(html, "</small>");
	LAB_EACH (json_object, metric, metrics) {
		if (!FLAG(metric, "judged") || !AT(metric, "change") ||
		    IS(metric, "verdict", "unchanged"))
			continue;
		report_put(html, "<small>");
		report_put_names(html, TEXT(metric, "name"));
		report_put(html, " %s (%s)</small>",
			   report_change(html->pool, NUMBER(metric, "change")),
			   TEXT(metric, "clock"));
	}
}

static void write_row(Markup *html, json_object *report, const GPtrArray *columns,
		      const char *label)
{
	report_put(html, "<tr><th scope=\"row\">");
	report_put_names(html, label);
	report_put(html, "</th>");
	LAB_EACH (json_object, result, columns) {
		report_put(html, "<td>");
		LAB_JSON_EACH (entry, AT(result, "cases"))
			if (IS(entry, "label", label))
				write_summary(html, entry, anchor(html, report, result, entry));
		report_put(html, "</td>");
	}
	report_put(html, "</tr>\n");
}

/* Each case stands where the worst of its verdicts puts it. */
static LabStrings *labels_of(const GPtrArray *columns)
{
	g_autoptr(json_object) cases = json_object_new_array();
	LabStrings *labels = lab_strings_new();

	LAB_EACH (json_object, result, columns)
		LAB_JSON_EACH (entry, AT(result, "cases"))
			json_object_array_add(cases, json_object_get(entry));
	g_autoptr(GPtrArray) sorted = report_worst_first(cases);

	LAB_EACH (json_object, entry, sorted)
		lab_strings_add_unique(labels, TEXT(entry, "label"));
	return labels;
}

/* A row for each case of the scenario, and a column for each kernel that it was compared on. */
static void write_grid(Markup *html, json_object *report, const GPtrArray *results,
		       const char *scenario)
{
	g_autoptr(GPtrArray) columns = g_ptr_array_new();

	report_put(html, "<div class=\"scroll\"><table class=\"rows grid\">\n<tr><th>");
	report_put_names(html, scenario);
	report_put(html, "</th>");
	LAB_EACH (json_object, result, results) {
		if (!IS(result, "scenario", scenario))
			continue;
		g_ptr_array_add(columns, result);
		report_put(html, "<th>%s<small>%s, %s</small></th>", TEXT(result, "arch"),
			   TEXT(result, "profile"), report_side_name(result, PATCHED));
	}
	report_put(html, "</tr>\n");
	g_autoptr(LabStrings) labels = labels_of(columns);

	LAB_EACH (const char, label, labels)
		write_row(html, report, columns, label);
	report_put(html, "</table></div>\n");
}

static void write_grids(Markup *html, json_object *report, const GPtrArray *results)
{
	g_autoptr(LabStrings) scenarios = lab_strings_new();

	LAB_EACH (json_object, result, results)
		lab_strings_add_unique(scenarios, TEXT(result, "scenario"));
	LAB_EACH (const char, scenario, scenarios)
		write_grid(html, report, results, scenario);
}

static void write_result(Markup *html, json_object *report, json_object *result)
{
	g_autoptr(GPtrArray) cases = report_worst_first(AT(result, "cases"));

	report_put(html, "<section>\n<h2>");
	report_put_names(html, report_title(html->pool, result));
	report_put(html, ": %s against %s</h2>\n", report_side_name(result, PATCHED),
		   report_side_name(result, BASELINE));
	if (AT(result, "description"))
		report_put(html, "<p>%s</p>\n", TEXT(result, "description"));
	if (AT(result, "why"))
		report_put(html, "<p class=\"faint\">Chosen: %s</p>\n", TEXT(result, "why"));
	report_html_diagnostics(html, result);
	LAB_EACH (json_object, entry, cases) {
		report_put(html, "<article id=\"%s\">\n", anchor(html, report, result, entry));
		report_html_case(html, result, entry);
		report_put(html, "</article>\n");
	}
	report_plot_sweeps(html, result);
	LAB_JSON_EACH (growth, AT(result, "growth"))
		report_put(html, "<p>%s</p>\n", report_growth(html->pool, result, growth));
	report_html_kernels(html, result);
	report_put(html, "</section>\n");
}

static void write_run(Markup *html, json_object *report)
{
	Pool *pool = html->pool;
	json_object *host = AT(report, "host");
	g_autoptr(LabStrings) command = report_command(report);

	report_put(html, "<section>\n<h2>Repeat this run</h2>\n<pre class=\"command\">");
	if (AT(report, "cwd"))
		report_put(
			html, "%s\n",
			report_keep(pool, lab_text_command(LAB_ARGV("cd", TEXT(report, "cwd")))));
	report_put(html, "%s</pre>\n<dl>\n",
		   report_keep(pool, lab_text_command(lab_strings_argv(command))));
	report_put(html, "<dt>run</dt><dd>%s, by labctl %s</dd>\n", TEXT(report, "id"),
		   TEXT(report, "version"));
	report_put(html, "<dt>started</dt><dd>%s, and took %s</dd>\n", TEXT(report, "created"),
		   report_keep(pool, lab_format_duration(NUMBER(report, "seconds"))));
	report_put(html, "<dt>evidence</dt><dd>%s</dd>\n", TEXT(report, "dir"));
	json_object_object_foreach(host, name, value) report_put(
		html, "<dt>host %s</dt><dd>%s</dd>\n", name, json_object_get_string(value) ?: "");
	if (AT(report, "tested_by"))
		report_put(html, "<dt>Tested-by</dt><dd>%s</dd>\n", TEXT(report, "tested_by"));
	report_put(html, "</dl>\n</section>\n");
}

char *report_as_html(const Rendering *rendering)
{
	json_object *report = rendering->report;
	g_autoptr(Pool) pool = lab_strings_new();
	g_autoptr(GPtrArray) results = report_worst_first(AT(report, "results"));
	Markup html = { g_string_new(NULL), pool, rendering->folder, REPORT_LOG_BUDGET };

	write_head(&html, report);
	write_verdict(&html, report);
	write_grids(&html, report, results);
	write_series(&html, AT(report, "series"));
	report_html_diff(&html, AT(report, "coverage"));
	LAB_EACH (json_object, result, results)
		write_result(&html, report, result);
	write_run(&html, report);
	report_put(&html, "</body>\n</html>\n");
	return g_string_free(html.out, FALSE);
}
