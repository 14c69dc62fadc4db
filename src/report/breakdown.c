/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The functions behind a cost regression, as text and on the page. */
#include "markup.h"
#include "page.h"

#include <math.h>

#define MOST_IN_TEXT 15
#define MOST_ON_THE_PAGE 50
#define UNEXPLAINED 0.05 /* the list ends once the other functions move the total by less */
#define NAMES_SHOWN 3

enum {
	NAME,
	BEFORE,
	CHANGE,
	COLUMNS
};

static const char *const headings[COLUMNS] = { "function", "before", "change" };

static double change_of(json_object *counts)
{
	return NUMBER(counts, "patched") - NUMBER(counts, "baseline");
}

static const char *title_of(Pool *pool, json_object *metric)
{
	json_object *breakdown = AT(metric, "breakdown");

	if (FLAG(breakdown, "span"))
		return report_say(pool, "The kernel's instructions in %s, by function:",
				  TEXT(metric, "name"));
	return report_say(pool, "%s in one emulated run of the case, by function:",
			  IS(breakdown, "counter", "insn.kernel") ?
				  "The kernel's instructions" :
				  report_say(pool, "The count of %s", TEXT(breakdown, "counter")));
}

static const char *name_of(Pool *pool, json_object *function)
{
	const char *name = TEXT(function, "name");

	if (LENGTH(function, "replaced"))
		name = report_say(pool, "%s, in place of %s", name,
				  report_list(pool, AT(function, "replaced"), NAMES_SHOWN));
	if (LENGTH(function, "inlined"))
		name = report_say(pool, "%s, with %s", name,
				  report_list(pool, AT(function, "inlined"), NAMES_SHOWN));
	return name;
}

static void add_row(Pool *pool, GPtrArray *cells, const char *name, double before, double change)
{
	g_ptr_array_add(cells, (char *)name);
	g_ptr_array_add(cells, (char *)report_amount(pool, NULL, round(before * 10) / 10));
	g_ptr_array_add(cells, (char *)report_delta(pool, NULL, round(change * 10) / 10 + 0.0));
}

/* Row by row. The last is the sum of the others. */
static GPtrArray *cells_of(Pool *pool, json_object *breakdown, guint most)
{
	GPtrArray *cells = g_ptr_array_new();
	double whole = change_of(breakdown), rest = whole, before = NUMBER(breakdown, "baseline");

	LAB_JSON_EACH (function, AT(breakdown, "functions")) {
		if (cells->len == most * COLUMNS ||
		    fmax(fabs(rest), fabs(change_of(function))) < UNEXPLAINED * fabs(whole))
			break;
		add_row(pool, cells, name_of(pool, function), NUMBER(function, "baseline"),
			change_of(function));
		rest -= change_of(function);
		before -= NUMBER(function, "baseline");
	}
	add_row(pool, cells, "the other functions", before, rest);
	add_row(pool, cells, "all", NUMBER(breakdown, "baseline"), whole);
	return cells;
}

/* Metrics that have no counts of their own share those of the whole case, which are shown once. */
static gboolean is_worth_showing(json_object *entry, json_object *metric)
{
	LAB_JSON_EACH (other, AT(entry, "metrics"))
		if (AT(other, "breakdown") &&
		    json_object_equal(AT(other, "breakdown"), AT(metric, "breakdown")))
			return other == metric;
	return FALSE;
}

void report_write_breakdowns(Page *page, int indent, json_object *entry)
{
	LAB_JSON_EACH (metric, AT(entry, "metrics")) {
		if (!is_worth_showing(entry, metric))
			continue;
		g_autoptr(GPtrArray) cells =
			cells_of(page->pool, AT(metric, "breakdown"), MOST_IN_TEXT);

		report_wrap(page, indent, 2, TONE_PLAIN, title_of(page->pool, metric));
		Table *table = report_table(page, indent + 2);

		for (guint i = 0; i < COLUMNS + cells->len; i++) {
			const char *text = i < COLUMNS ? headings[i] : cells->pdata[i - COLUMNS];
			Tone tone = i < COLUMNS ? TONE_FAINT : TONE_PLAIN;

			if (i % COLUMNS == NAME)
				report_row(table);
			(i % COLUMNS == NAME ? report_cell : report_figure)(table, tone, text);
		}
		report_table_finish(table);
	}
}

void report_html_breakdowns(Markup *html, json_object *entry)
{
	LAB_JSON_EACH (metric, AT(entry, "metrics")) {
		if (!is_worth_showing(entry, metric))
			continue;
		g_autoptr(GPtrArray) cells =
			cells_of(html->pool, AT(metric, "breakdown"), MOST_ON_THE_PAGE);

		report_put(html,
			   "<p>%s</p>\n<div class=\"scroll\"><table class=\"rows figures\">\n"
			   "<tr><th>%s</th><th>%s</th><th>%s</th></tr>\n",
			   title_of(html->pool, metric), headings[NAME], headings[BEFORE],
			   headings[CHANGE]);
		for (char **row = (char **)cells->pdata; row < (char **)cells->pdata + cells->len;
		     row += COLUMNS)
			report_put(html, "<tr><td>%s</td><td>%s</td><td>%s</td></tr>\n", row[NAME],
				   row[BEFORE], row[CHANGE]);
		report_put(html, "</table></div>\n");
	}
}
