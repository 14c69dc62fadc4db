/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "page.h"

#include "lab/report.h"

#define REFRESH_SECONDS 15

static const struct {
	const char *path;
	const char *name;
} menu[] = {
	{ "/", "Overview" },	 { "/jobs", "Jobs" },
	{ "/runs", "Runs" },	 { "/regressions", "Regressions" },
	{ "/trends", "Trends" },
};

/* For the states of hosts, jobs and regressions. Verdicts have the report's colours. */
static const struct {
	const char *tone;
	const char *const *words;
} tones[] = {
	{ "good", LAB_ARGV("reachable") },
	{ "bad", LAB_ARGV("unreachable", "new", "still-there", "in-mainline") },
	{ "unsure", LAB_ARGV("not-tested", "refused", "cancelling") },
	{ "active", LAB_ARGV("running") },
};

static Page begin_document(const char *title, gboolean live)
{
	Page page = { g_string_new(NULL), lab_strings_new() };

	PUT(&page,
	    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
	    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	    "<title>%s - labd</title>\n",
	    title);
	if (live)
		PUT(&page, "<meta http-equiv=\"refresh\" content=\"%d\">\n", REFRESH_SECONDS);
	g_string_append_printf(page.out, "<style>\n%s</style>\n", dashboard_style_sheet);
	PUT(&page, "</head>\n<body>\n");
	return page;
}

static char *finish_document(Page *page)
{
	PUT(page, "</body>\n</html>\n");
	g_ptr_array_unref(page->kept);
	return g_string_free(page->out, FALSE);
}

Page page_begin(const char *section, const char *title, gboolean live)
{
	Page page = begin_document(title, live);

	PUT(&page, "<nav><b>labd</b>");
	for (gsize i = 0; i < G_N_ELEMENTS(menu); i++)
		page_choice(&page, menu[i].path, menu[i].name, g_str_equal(section, menu[i].path));
	PUT(&page, "</nav>\n<main>\n");
	return page;
}

char *page_finish(Page *page)
{
	PUT(page,
	    "</main>\n<footer>labd " LAB_VERSION " &middot; times are UTC &middot; "
	    "<a href=\"/api/v1/openapi.yaml\">API</a> &middot; <a href=\"/metrics\">metrics</a>"
	    "</footer>\n");
	return finish_document(page);
}

const char *page_keep(Page *page, char *text)
{
	g_ptr_array_add(page->kept, text);
	return text;
}

const char *page_run_url(Page *page, const char *run)
{
	g_autofree char *escaped = g_uri_escape_string(run, NULL, FALSE);

	return page_keep(page, g_strconcat("/runs/", escaped, NULL));
}

void page_names(Page *page, const char *text)
{
	lab_report_put_names(page->out, text);
}

void page_link(Page *page, const char *url, const char *text)
{
	PUT(page, "<a href=\"%s\">", url);
	page_names(page, text);
	PUT(page, "</a>");
}

void page_remark(Page *page, const char *text)
{
	PUT(page, "<small>");
	page_names(page, text);
	PUT(page, "</small>");
}

void page_time(Page *page, const char *iso)
{
	g_autofree char *minute = g_strndup(iso, strlen("YYYY-MM-DDTHH:MM"));

	if (*iso)
		PUT(page, "<time datetime=\"%s\">%s</time>", iso, g_strdelimit(minute, "T", ' '));
}

const char *page_tone(const char *word)
{
	for (gsize i = 0; i < G_N_ELEMENTS(tones); i++)
		if (g_strv_contains(tones[i].words, word))
			return tones[i].tone;
	return lab_report_tone(word);
}

void page_badge(Page *page, const char *word)
{
	g_autofree char *words = g_strdelimit(g_strdup(word), "-", ' ');

	PUT(page, "<span class=\"badge %s\">%s</span>", page_tone(word), words);
}

char *lab_dashboard_error(const char *title, const char *message, gboolean framed)
{
	Page page = framed ? begin_document(title, FALSE) : page_begin("", title, FALSE);

	PUT(&page, "<header class=\"unsure\"><h1>%s</h1><p class=\"reason\">", title);
	page_names(&page, message);
	PUT(&page, ".</p></header>\n");
	return framed ? finish_document(&page) : page_finish(&page);
}
