/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The diff, with a mark on each line that makes code: for terminals, mail and HTML. */
#include "markup.h"
#include "page.h"

#define SHOWN_ROWS 120 /* in a terminal */
#define SHOWN_ROWS_HTML 20000
#define NAMED_CASES 3
#define NAMED_FUNCTIONS 12
#define TAB_WIDTH 8

static const char *without_tabs(Pool *pool, const char *text, int width)
{
	GString *out = g_string_new(NULL);

	for (; *text; text++)
		if (*text != '\t')
			g_string_append_c(out, *text);
		else
			g_string_append_printf(out, "%*s", width - (int)(out->len % (gsize)width),
					       "");
	return report_keep(pool, g_string_free(out, FALSE));
}

/* Whether unchanged lines were left out before this row. `next` is the number that is due. */
static gboolean follows_a_gap(json_object *row, int *next)
{
	gboolean gap = AT(row, "line") && *next && INT(row, "line") != *next;

	*next = AT(row, "line") ? INT(row, "line") + 1 : *next;
	return gap;
}

static const char *file_summary(Pool *pool, json_object *file)
{
	guint lines = LENGTH(file, "ran") + LENGTH(file, "missed") + LENGTH(file, "not_compiled");

	if (!lines)
		return "no changed line makes code";
	return report_say(pool, "%u of %s ran", LENGTH(file, "ran"),
			  report_count(pool, lines, "line"));
}

static const char *unreached_lines(Pool *pool, json_object *file)
{
	g_autoptr(LabStrings) parts = lab_strings_new();

	if (LENGTH(file, "missed"))
		lab_strings_addf(parts, "%s not seen to run",
				 report_line_ranges(pool, AT(file, "missed")));
	if (LENGTH(file, "not_compiled"))
		lab_strings_addf(parts, "%s not compiled",
				 report_line_ranges(pool, AT(file, "not_compiled")));
	return parts->len ? report_say(pool, "%s: %s", TEXT(file, "path"),
				       report_keep(pool, lab_strings_join(parts, "; "))) :
			    NULL;
}

/* The sentences that follow the lines, in every format. */
static LabStrings *remarks(Pool *pool, json_object *coverage)
{
	json_object *functions = AT(coverage, "functions"), *kernel = AT(coverage, "kernel");
	LabStrings *lines = lab_strings_new();

	if (LENGTH(functions, "missed") && !INT(coverage, "lines"))
		lab_strings_addf(lines, "These differ, and did not run: %s.",
				 report_list(pool, AT(functions, "missed"), NAMED_FUNCTIONS));
	if (INT(coverage, "ran") < INT(coverage, "lines"))
		lab_strings_add(lines,
				"A line counts as run only in a test that passed, and the "
				"compiler's optimisation can hide one that ran.",
				NULL);
	if (kernel)
		lab_strings_addf(
			lines,
			"%d of the %d lines that the patched kernels compile ran; `labctl report "
			"--format lcov` lists them.",
			INT(kernel, "ran"), INT(kernel, "lines"));
	return lines;
}

static void write_remarks(Page *page, json_object *coverage)
{
	g_autoptr(LabStrings) lines = remarks(page->pool, coverage);

	if (lines->len)
		report_gap(page);
	LAB_EACH (const char, line, lines)
		report_wrap(page, 0, 0, TONE_PLAIN, line);
}

/* The cases are named where they change, under the line. */
static void write_rows(Page *page, json_object *file)
{
	const char *said = "";
	int next = 0;

	LAB_JSON_EACH (row, AT(file, "diff")) {
		const char *number =
			AT(row, "line") ? report_say(page->pool, "%d", INT(row, "line")) : "";
		const char *cases = report_say(
			page->pool, "%s %s", IS(row, "reach", "ran") ? "by" : "its function ran in",
			report_list(page->pool, AT(row, "cases"), NAMED_CASES));

		if (follows_a_gap(row, &next))
			report_line(page, 18, TONE_FAINT, "...");
		report_line(page, 2, report_reach_tone(row),
			    report_say(page->pool, "%-12s %6s %s%s", report_reach_mark(row), number,
				       TEXT(row, "sign"),
				       without_tabs(page->pool, TEXT(row, "text"), TAB_WIDTH / 2)));
		if (!LENGTH(row, "cases") || g_str_equal(cases, said))
			continue;
		report_wrap(page, 4, 2, TONE_FAINT, said = cases);
	}
}

void report_write_diff(Page *page, json_object *coverage)
{
	guint rows = 0;

	LAB_JSON_EACH (file, AT(coverage, "files")) {
		const char *unreached = unreached_lines(page->pool, file);

		rows += LENGTH(file, "diff");
		report_gap(page);
		report_wrap(page, 0, 2, TONE_STRONG,
			    report_say(page->pool, "%s: %s", TEXT(file, "path"),
				       file_summary(page->pool, file)));
		if (rows <= SHOWN_ROWS)
			write_rows(page, file);
		else if (unreached)
			report_wrap(page, 2, 2, TONE_UNSURE, unreached);
	}
	if (rows > SHOWN_ROWS) {
		report_gap(page);
		report_wrap(page, 0, 2, TONE_FAINT,
			    "report.html has the whole diff, with its marks.");
	}
	write_remarks(page, coverage);
}

void report_write_unreached(Page *page, json_object *coverage)
{
	if (AT(coverage, "summary")) {
		g_autofree char *summary = g_strdup(TEXT(coverage, "summary"));

		*summary = g_ascii_toupper(*summary);
		report_gap(page);
		/* The stories above have named the tests that did tell them apart. */
		report_wrap(page, 0, 0, TONE_PLAIN,
			    LENGTH(coverage, "told_apart") ?
				    report_sentence(page->pool, summary) :
				    report_say(page->pool, "%s. %s", summary,
					       report_told_apart(page->pool, coverage)));
		report_gap(page);
	}
	LAB_JSON_EACH (file, AT(coverage, "files"))
		if (unreached_lines(page->pool, file))
			report_wrap(page, 2, 2, TONE_PLAIN, unreached_lines(page->pool, file));
	if (!AT(coverage, "kernel"))
		write_remarks(page, coverage);
}

static void write_html_rows(Markup *html, json_object *file)
{
	int next = 0;

	report_put(html, "<div class=\"scroll\"><table class=\"diff\">\n");
	LAB_JSON_EACH (row, AT(file, "diff")) {
		Tone tone = report_reach_tone(row);

		if (follows_a_gap(row, &next))
			report_put(html, "<tr><td></td><td>&hellip;</td><td></td><td></td></tr>\n");
		report_put(
			html, "<tr class=\"%s\"><td>%s</td><td>%s</td><td><code>%s%s</code></td>",
			tone == TONE_GOOD   ? "good" :
			tone == TONE_UNSURE ? "unsure" :
					      "",
			report_reach_mark(row),
			AT(row, "line") ? report_say(html->pool, "%d", INT(row, "line")) : "",
			TEXT(row, "sign"), without_tabs(html->pool, TEXT(row, "text"), TAB_WIDTH));
		report_put(html, "<td>%s%s</td></tr>\n",
			   LENGTH(row, "cases") && tone != TONE_GOOD ? "its function ran in " : "",
			   LENGTH(row, "cases") ?
				   report_list(html->pool, AT(row, "cases"), NAMED_CASES) :
				   "");
	}
	report_put(html, "</table></div>\n");
}

void report_html_diff(Markup *html, json_object *coverage)
{
	g_autoptr(LabStrings) lines = remarks(html->pool, coverage);
	guint rows = 0;

	if (!coverage)
		return;
	report_put(html, "<section>\n<h2>Coverage%s%s</h2>\n", AT(coverage, "summary") ? ": " : "",
		   TEXT(coverage, "summary"));
	if (AT(coverage, "summary"))
		report_put(html, "<p>%s</p>\n", report_told_apart(html->pool, coverage));
	LAB_JSON_EACH (file, AT(coverage, "files")) {
		report_put(html, "<h4>%s: %s</h4>\n", TEXT(file, "path"),
			   file_summary(html->pool, file));
		if ((rows += LENGTH(file, "diff")) <= SHOWN_ROWS_HTML)
			write_html_rows(html, file);
		else
			report_put(html, "<p>%s</p>\n", unreached_lines(html->pool, file) ?: "");
	}
	LAB_EACH (const char, line, lines)
		report_put(html, "<p>%s</p>\n", line);
	report_put(html, "</section>\n");
}
