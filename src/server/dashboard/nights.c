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

static void write_regression(Page *page, json_object *regression)
{
	PUT(page, "<article id=\"r%s\" class=\"regression %s\">\n<h3>#%s %s ",
	    TEXT(regression, "id"), page_tone(TEXT(regression, "state")), TEXT(regression, "id"),
	    TEXT(regression, "title"));
	page_badge(page, TEXT(regression, "state"));
	PUT(page, "</h3>\n<p class=\"faint\">%s</p>\n<dl>\n<dt>where</dt><dd>%s</dd>\n",
	    TEXT(regression, "reason"), TEXT(regression, "where"));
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
		    lab_json_get_text(regression, "no_culprit") ?: "not bisected yet");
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

	PUT(page, "<a class=\"badge %s\" title=\"%s: %s\"", page_tone(TEXT(result, "verdict")),
	    TEXT(result, "verdict"), TEXT(result, "reason"));
	if (run)
		PUT(page, " href=\"%s\"", page_run_url(page, run));
	PUT(page, ">%s %s</a> ", TEXT(result, "scenario"), TEXT(result, "arch"));
}

/* What did not pass stands in the open, and the rest is folded away. */
static void write_results(Page *page, json_object *night)
{
	g_autoptr(GPtrArray) passed = g_ptr_array_new();

	LAB_JSON_EACH (result, lab_json_get(night, "results"))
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

static void write_nights(Page *page, json_object *nights)
{
	PUT(page, "<h2 id=\"nights\">Latest nights</h2>\n");
	if (!page_table(page, nights, LAB_ARGV("Verdict", "Tag", "Scenarios", "Started"),
			"No nightly has run. Schedule one with the key \"at\" under [nightly] in "
			"lab.conf."))
		return;
	LAB_JSON_EACH (night, nights) {
		PUT(page, "<tr><td>");
		page_badge(page, page_night_word(night));
		PUT(page, "</td><td>%s<small>on <code>%s</code></small></td><td class=\"wide\">",
		    TEXT(night, "tag"), commit(page, night, "base"));
		write_results(page, night);
		PUT(page, "</td><td>");
		page_time(page, TEXT(night, "started"));
		PUT(page, "</td></tr>\n");
	}
	page_end_table(page);
}

char *lab_dashboard_regressions(json_object *regressions, json_object *nights)
{
	Page page = page_begin("/regressions", "Regressions", FALSE);
	guint open = 0, closed = 0;

	PUT(&page, "<h1>Open regressions</h1>\n");
	LAB_JSON_EACH (regression, regressions) {
		if (!is_open(regression))
			continue;
		write_regression(&page, regression);
		open++;
	}
	if (!open)
		PUT(&page, "<p class=\"empty\">None is open.</p>\n");
	write_nights(&page, nights);
	LAB_JSON_EACH (regression, regressions) {
		if (is_open(regression))
			continue;
		if (!closed++)
			PUT(&page, "<h2>Closed regressions</h2>\n");
		write_regression(&page, regression);
	}
	return page_finish(&page);
}
