/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lists: their order, their tables, and the links to what a page leaves out of them. */
#include "page.h"

GPtrArray *page_regressions_first(json_object *items, const char *(*word_for)(json_object *))
{
	GPtrArray *sorted = g_ptr_array_new();

	for (int regression = TRUE; regression >= FALSE; regression--)
		LAB_JSON_EACH (item, items)
			if (g_str_equal(word_for(item), "regression") == regression)
				g_ptr_array_add(sorted, item);
	return sorted;
}

const char *page_verdict(json_object *item)
{
	return TEXT(item, "verdict");
}

gboolean page_table(Page *page, json_object *rows, const char *const *headings,
		    const char *otherwise)
{
	if (!lab_json_length(rows)) {
		PUT(page, "<p class=\"empty\">%s</p>\n", otherwise);
		return FALSE;
	}
	PUT(page, "<div class=\"list scroll\"><table>\n<tr>");
	for (; *headings; headings++)
		if (**headings == '#')
			PUT(page, "<th class=\"number\">%s</th>", *headings + 1);
		else
			PUT(page, "<th>%s</th>", *headings);
	PUT(page, "</tr>\n");
	return TRUE;
}

void page_end_table(Page *page)
{
	PUT(page, "</table></div>\n");
}

void page_choice(Page *page, const char *url, const char *name, gboolean current)
{
	PUT(page, "<a href=\"%s\"", url);
	if (current)
		PUT(page, " aria-current=\"page\"");
	PUT(page, ">%s</a>", name);
}

void page_filter(Page *page, const char *path, const char *name, const char *const *values,
		 const char *chosen)
{
	PUT(page, "<p class=\"choices\">");
	page_choice(page, path, "all", !chosen);
	for (; *values; values++) {
		g_autofree char *url = g_strdup_printf("%s?%s=%s", path, name, *values);

		page_choice(page, url, *values, g_strcmp0(chosen, *values) == 0);
	}
	PUT(page, "</p>\n");
}

static const char *url_of(Page *page, const char *path, const char *name,
			  const LabDashboardPart *part, const char *before)
{
	const char *const query[][2] = {
		{ name, part->filter },
		{ "limit", part->limit },
		{ "before", before },
	};
	GString *url = g_string_new(path);

	for (gsize i = 0; i < G_N_ELEMENTS(query); i++) {
		if (!query[i][1])
			continue;
		g_string_append_printf(url, "%c%s=", url->len > strlen(path) ? '&' : '?',
				       query[i][0]);
		g_string_append_uri_escaped(url, query[i][1], NULL, FALSE);
	}
	return page_keep(page, g_string_free(url, FALSE));
}

void page_rest(Page *page, const char *path, const char *name, const LabDashboardPart *part,
	       const char *last)
{
	PUT(page, "<p class=\"rest\">");
	if (part->before)
		PUT(page, "<a rel=\"first\" href=\"%s\">&larr; Newest</a> ",
		    url_of(page, path, name, part, NULL));
	if (part->more)
		PUT(page, "<a rel=\"next\" href=\"%s\">Older &rarr;</a> ",
		    url_of(page, path, name, part, last));
	if (part->filter)
		PUT(page, "<a rel=\"index\" href=\"%s\">Show those of any %s</a>", path, name);
	PUT(page, "</p>\n");
}
