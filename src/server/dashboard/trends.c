/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The page of trends: for each scenario, the charts of its metrics. */
#include "page.h"

static const char *latest_verdict(json_object *trend)
{
	return page_verdict(LAST(lab_json_get(trend, "points")));
}

static void write_spans(Page *page, gint64 nights)
{
	static const int spans[] = { 14, 30, 90, LAB_DASHBOARD_NIGHTS };

	PUT(page, "<p class=\"choices\">");
	for (gsize i = 0; i < G_N_ELEMENTS(spans); i++)
		page_choice(page, page_say(page, "?nights=%d", spans[i]),
			    page_say(page, "%d nights", spans[i]), spans[i] == nights);
	PUT(page, "</p>\n");
}

static const char *why_empty(gint64 asked, gint64 finished)
{
	if (!finished)
		return "No nightly has finished yet.";
	if (asked < finished)
		return "These nights measured no metric. Older ones may have: choose more nights.";
	return "No nightly has measured a metric. Only a case with \"measure:\" does.";
}

static void write_scenarios(Page *page, json_object *trends)
{
	g_autoptr(GPtrArray) sorted = page_regressions_first(trends, latest_verdict);
	g_autoptr(LabStrings) scenarios = lab_strings_new();

	LAB_EACH (json_object, trend, sorted)
		lab_strings_add_unique(scenarios, TEXT(trend, "scenario"));
	LAB_EACH (const char, scenario, scenarios) {
		PUT(page, "<h2>%s</h2>\n<div class=\"charts\">\n", scenario);
		LAB_EACH (json_object, trend, sorted) {
			if (g_str_equal(TEXT(trend, "scenario"), scenario))
				page_chart(page, trend);
			g_ptr_array_set_size(page->kept, 0);
		}
		PUT(page, "</div>\n");
	}
}

char *lab_dashboard_trends(json_object *trends, gint64 nights, json_object *counts)
{
	Page page = page_begin("/trends", "Trends", FALSE);
	gint64 finished = lab_json_get_int(counts, "nights");

	PUT(&page, "<h1>Trends</h1>\n");
	if (finished)
		write_spans(&page, nights);
	if (!lab_json_length(trends)) {
		PUT(&page, "<p class=\"empty\">%s</p>\n", why_empty(nights, finished));
		return page_finish(&page);
	}
	PUT(&page,
	    "<p class=\"faint\">The last %d of %d nights: <span class=\"key patched\">the night's "
	    "tag</span> and <span class=\"key baseline\">its mainline base</span>. A point leads "
	    "to "
	    "its run.</p>\n",
	    (int)MIN(nights, finished), (int)finished);
	write_scenarios(&page, trends);
	return page_finish(&page);
}
