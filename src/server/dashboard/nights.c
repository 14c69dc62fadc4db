/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Regressions, and the nights that found them. */
#include "page.h"

#define SHORT_COMMIT 12

static const char *commit(Page *page, json_object *object, const char *key)
{
	return page_keep(page, g_strndup(TEXT(object, key), SHORT_COMMIT));
}

static gboolean is_open(json_object *regression)
{
	return !g_strv_contains(LAB_ARGV("fixed", "dismissed"), TEXT(regression, "state"));
}

static void write_run_link(Page *page, const char *run, const char *name)
{
	if (run)
		PUT(page, "<a href=\"%s\">%s</a>", page_run_url(page, run), name);
}

static void write_heading(Page *page, json_object *regression)
{
	PUT(page, "<h3>#%s ", TEXT(regression, "id"));
	page_names(page, TEXT(regression, "title"));
	PUT(page, " ");
	page_badge(page, TEXT(regression, "state"));
	PUT(page, "</h3>\n<p class=\"faint\">");
	page_names(page, TEXT(regression, "reason"));
	PUT(page, "</p>\n");
}

static void write_regression(Page *page, json_object *regression)
{
	PUT(page, "<article id=\"r%s\" class=\"regression %s\">\n", TEXT(regression, "id"),
	    page_tone(TEXT(regression, "state")));
	write_heading(page, regression);
	PUT(page, "<dl>\n<dt>where</dt><dd>");
	page_names(page, TEXT(regression, "where"));
	PUT(page, "</dd>\n");
	PUT(page, "<dt>first seen</dt><dd>%s, ", TEXT(regression, "first_tag"));
	page_time(page, TEXT(regression, "opened"));
	PUT(page,
	    "</dd>\n<dt>state as of</dt><dd>%s</dd>\n<dt>last good</dt><dd><code>%s</code></dd>\n",
	    TEXT(regression, "tag"), commit(page, regression, "good"));
	json_object *first = json_object_array_get_idx(lab_json_get(regression, "symptoms"), 0);
	const char *heading = "moved";

	LAB_JSON_EACH (function, lab_json_get(first, "functions")) {
		PUT(page, "<dt>%s</dt><dd><code>%s</code></dd>\n", heading,
		    json_object_get_string(function));
		heading = "";
	}
	if (lab_json_get(regression, "culprit"))
		PUT(page, "<dt>culprit</dt><dd><code>%s</code> %s</dd>\n",
		    commit(page, regression, "culprit"), TEXT(regression, "subject"));
	else
		PUT(page, "<dt>no culprit</dt><dd>%s</dd>\n",
		    lab_json_get_text(regression, "no_culprit") ?: "not bisected");
	PUT(page, "</dl>\n<p class=\"choices\">");
	write_run_link(page, lab_json_get_text(regression, "first_run"), "first run");
	write_run_link(page, lab_json_get_text(regression, "confirm_run"), "confirmation");
	write_run_link(page, lab_json_get_text(regression, "last_run"), "latest run");
	PUT(page, "</p>\n</article>\n");
}

const char *page_night_word(json_object *night)
{
	return TEXT(night, g_str_equal(TEXT(night, "state"), "done") ? "verdict" : "state");
}

static void write_result(Page *page, json_object *result)
{
	const char *run = lab_json_get_text(result, "run");
	const char *name =
		page_say(page, "%s%s%s", TEXT(result, "scenario"),
			 lab_json_get(result, "arch") ? " on " : "", TEXT(result, "arch"));

	PUT(page, "<p class=\"result\">");
	if (run)
		page_link(page, page_run_url(page, run), name);
	else
		page_names(page, name);
	PUT(page, " ");
	page_badge(page, TEXT(result, "verdict"));
	page_remark(page, TEXT(result, "reason"));
	PUT(page, "</p>");
}

/* What did not pass stands in the open, and the rest is folded away. */
static void write_results(Page *page, json_object *night)
{
	g_autoptr(GPtrArray) passed = g_ptr_array_new();
	g_autoptr(GPtrArray) results =
		page_regressions_first(lab_json_get(night, "results"), page_verdict);

	LAB_EACH (json_object, result, results)
		if (g_str_equal(TEXT(result, "verdict"), "pass"))
			g_ptr_array_add(passed, result);
		else
			write_result(page, result);
	if (passed->len) {
		PUT(page, "<details><summary>%u passed</summary>", passed->len);
		LAB_EACH (json_object, result, passed)
			write_result(page, result);
		PUT(page, "</details>");
	}
	LAB_JSON_EACH (note, lab_json_get(night, "notes"))
		PUT(page, "<small>%s</small>", json_object_get_string(note));
}

/* The query's `name` asks for more of a list, and is the id of its heading too. */
static void write_rest(Page *page, const char *name, gint64 older, gint64 shown, int most)
{
	if (older <= 0)
		return;
	PUT(page, "<p class=\"rest\">");
	if (shown < most)
		PUT(page, "<a href=\"?%s=%d#%s\">And %d older</a>", name, most, name, (int)older);
	else
		PUT(page, "And %d older, which are more than a page holds.", (int)older);
	PUT(page, "</p>\n");
}

static void write_nights(Page *page, json_object *nights, json_object *counts)
{
	gint64 older = lab_json_get_int(counts, "nights");

	PUT(page, "<h2 id=\"nights\">Latest nights</h2>\n");
	if (!page_table(page, nights, LAB_ARGV("Verdict", "Tag", "Scenarios", "Started"),
			"No nightly has run. Schedule one with the key \"at\" under [nightly] in "
			"lab.conf."))
		return;
	LAB_JSON_EACH (night, nights) {
		PUT(page, "<tr><td>");
		page_badge(page, page_night_word(night));
		PUT(page,
		    "</td><td><b>%s</b><small>on <code>%s</code></small></td>"
		    "<td class=\"wide below\">",
		    TEXT(night, "tag"), commit(page, night, "base"));
		write_results(page, night);
		PUT(page, "</td><td>");
		page_time(page, TEXT(night, "started"));
		PUT(page, "</td></tr>\n");
		older -= g_str_equal(TEXT(night, "state"), "done");
	}
	page_end_table(page);
	write_rest(page, "nights", older, (gint64)lab_json_length(nights), LAB_DASHBOARD_NIGHTS);
}

static void write_closed(Page *page, json_object *regressions, json_object *counts)
{
	json_object *states = lab_json_get(counts, "regressions");
	gint64 all = lab_json_get_int(states, "fixed") + lab_json_get_int(states, "dismissed");
	gint64 shown = 0;

	if (all)
		PUT(page, "<h2 id=\"closed\">Closed regressions</h2>\n");
	LAB_JSON_EACH (regression, regressions) {
		if (is_open(regression))
			continue;
		write_regression(page, regression);
		shown++;
	}
	write_rest(page, "closed", all - shown, shown, LAB_DASHBOARD_CLOSED);
}

char *lab_dashboard_regressions(json_object *regressions, json_object *nights, json_object *counts)
{
	Page page = page_begin("/regressions", "Regressions", FALSE);
	guint open = 0;

	PUT(&page, "<h1>Open regressions</h1>\n");
	LAB_JSON_EACH (regression, regressions) {
		if (!is_open(regression))
			continue;
		write_regression(&page, regression);
		open++;
	}
	if (!open)
		PUT(&page, "<p class=\"empty\">None is open.</p>\n");
	write_nights(&page, nights, counts);
	write_closed(&page, regressions, counts);
	return page_finish(&page);
}
