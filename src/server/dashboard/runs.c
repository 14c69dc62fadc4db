/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The list of runs, one run, and its files. */
#include "page.h"

#include <math.h>

static const char *word_for(json_object *run)
{
	return lab_json_get_text(run, "verdict") ?: "no-verdict";
}

static void write_row(Page *page, json_object *run)
{
	double seconds = lab_json_get_number(run, "seconds");

	PUT(page, "<tr><td>");
	page_badge(page, word_for(run));
	PUT(page, "</td><td class=\"wide\">");
	page_link(page, page_run_url(page, TEXT(run, "name")), TEXT(run, "title"));
	page_remark(page, lab_json_get_text(run, "reason") ?: TEXT(run, "name"));
	PUT(page, "</td><td>");
	LAB_JSON_EACH (arch, lab_json_get(run, "arches"))
		PUT(page, "%s ", json_object_get_string(arch));
	PUT(page, "</td><td class=\"number\">%s</td><td>",
	    isfinite(seconds) ? page_keep(page, lab_format_duration(seconds)) : "");
	page_time(page, TEXT(run, "created"));
	PUT(page, "</td></tr>\n");
}

void page_run_table(Page *page, json_object *runs, const char *otherwise)
{
	if (!page_table(page, runs, LAB_ARGV("Verdict", "Run", "On", "#Took", "Started"),
			otherwise))
		return;
	g_autoptr(GPtrArray) sorted = page_regressions_first(runs, word_for);

	LAB_EACH (json_object, run, sorted)
		write_row(page, run);
	page_end_table(page);
}

static const char *why_empty(Page *page, const LabDashboardPart *part)
{
	if (part->filter)
		return page_say(page, "No %srun has the verdict \"%s\".",
				part->before ? "older " : "", part->filter);
	if (part->before)
		return page_say(page, "No run is older than %s, or that run has been removed.",
				part->before);
	return NO_RUNS;
}

char *lab_dashboard_runs(json_object *runs, const LabDashboardPart *part)
{
	Page page = page_begin("/runs", "Runs", FALSE);

	PUT(&page, "<h1>Runs</h1>\n");
	page_filter(&page, "/runs", "verdict",
		    LAB_ARGV("regression", "refuted", "error", "inconclusive", "pass"),
		    part->filter);
	page_run_table(&page, runs, why_empty(&page, part));
	page_rest(&page, "/runs", "verdict", part, part->more ? TEXT(LAST(runs), "name") : NULL);
	return page_finish(&page);
}

char *lab_dashboard_run(json_object *run, const char *const *formats)
{
	Page page = page_begin("/runs", TEXT(run, "title"), FALSE);
	const char *url = page_run_url(&page, TEXT(run, "name"));

	PUT(&page, "<h1>");
	page_names(&page, TEXT(run, "title"));
	PUT(&page, " ");
	page_badge(&page, word_for(run));
	PUT(&page, "</h1>\n<p class=\"faint\">");
	page_names(&page, TEXT(run, "name"));
	PUT(&page, " started ");
	page_time(&page, TEXT(run, "created"));
	PUT(&page, "</p>\n<p class=\"choices\"><a href=\"%s/files\">files, %s</a>", url,
	    page_keep(&page, lab_format_size(lab_json_get_int(run, "size"))));
	for (; *formats; formats++)
		PUT(&page, "<a href=\"/api/v1%s/report?format=%s\">%s</a>", url, *formats,
		    *formats);
	PUT(&page,
	    "</p>\n<iframe title=\"The report\" src=\"/api/v1%s/report?format=html\"></iframe>\n",
	    url);
	return page_finish(&page);
}

char *lab_dashboard_files(const char *run, json_object *files)
{
	Page page = page_begin("/runs", run, FALSE);
	const char *url = page_run_url(&page, run);

	PUT(&page, "<h1>Files of <a href=\"%s\">%s</a></h1>\n", url, run);
	if (!page_table(&page, files, LAB_ARGV("File", "#Size"), "The folder is empty."))
		return page_finish(&page);
	LAB_JSON_EACH (file, files) {
		g_autofree char *path = g_uri_escape_string(TEXT(file, "path"), "/", FALSE);
		g_autofree char *size = lab_format_size(lab_json_get_int(file, "size"));

		PUT(&page, "<tr><td class=\"wide\"><a href=\"/api/v1%s/files/%s\"><code>", url,
		    path);
		page_names(&page, TEXT(file, "path"));
		PUT(&page, "</code></a></td><td class=\"number\">%s</td></tr>\n", size);
	}
	page_end_table(&page);
	return page_finish(&page);
}
