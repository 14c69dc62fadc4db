/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The list of jobs, and one job. */
#include "page.h"

#include "lab/model.h"

/* A job that is done goes by its verdict. It has none if its input was at fault. */
static const char *word_for(json_object *job)
{
	json_object *result = lab_json_get(job, "result");

	if (result)
		return lab_json_get_text(result, "verdict")			  ?:
			       lab_json_get_int(result, "exit") == LAB_EXIT_USAGE ? "refused" :
										    "error";
	return lab_json_get_bool(job, "cancelling") ? "cancelling" : TEXT(job, "state");
}

static const char *outcome_of(json_object *job)
{
	json_object *result = lab_json_get(job, "result");

	if (!result && g_str_equal(TEXT(job, "state"), "cancelled"))
		return lab_json_get_int(job, "attempts") ? "it was cancelled after it had started" :
							   "it was cancelled before it started";
	return lab_json_get_text(result, "error") ?: TEXT(result, "reason");
}

static void write_row(Page *page, json_object *job)
{
	g_autofree char *line = g_strndup(outcome_of(job), strcspn(outcome_of(job), "\n"));

	PUT(page, "<tr><td>");
	page_badge(page, word_for(job));
	PUT(page, "</td><td class=\"number\" data-label=\"job\">%s</td><td class=\"wide\">",
	    TEXT(job, "id"));
	page_link(page, page_say(page, "/jobs/%s", TEXT(job, "id")), TEXT(job, "title"));
	page_remark(page, line);
	PUT(page,
	    "</td><td>%s</td><td class=\"number\" data-label=\"priority\">%s</td>"
	    "<td class=\"number\" data-label=\"place\">%s</td><td>",
	    TEXT(job, "kind"), TEXT(job, "priority"), TEXT(job, "position"));
	page_time(page, TEXT(job, "submitted"));
	PUT(page, "</td></tr>\n");
}

void page_job_table(Page *page, json_object *jobs, const char *otherwise)
{
	if (!page_table(
		    page, jobs,
		    LAB_ARGV("State", "#Job", "Title", "Kind", "#Priority", "#Place", "Submitted"),
		    otherwise))
		return;
	g_autoptr(GPtrArray) sorted = page_regressions_first(jobs, word_for);

	LAB_EACH (json_object, job, sorted)
		write_row(page, job);
	page_end_table(page);
}

static const char *why_empty(Page *page, const LabDashboardPart *part)
{
	if (part->filter)
		return page_say(page, "No %sjob is %s.", part->before ? "older " : "",
				part->filter);
	if (part->before)
		return "There is no older job.";
	return "There is no job yet. Jobs come from labctl submit, and from the nightly's "
	       "schedule.";
}

char *lab_dashboard_jobs(json_object *jobs, const LabDashboardPart *part)
{
	Page page = page_begin("/jobs", "Jobs", FALSE);

	PUT(&page, "<h1>Jobs</h1>\n");
	page_filter(&page, "/jobs", "state", LAB_ARGV("queued", "running", "done", "cancelled"),
		    part->filter);
	page_job_table(&page, jobs, why_empty(&page, part));
	page_rest(&page, "/jobs", "state", part, part->more ? TEXT(LAST(jobs), "id") : NULL);
	return page_finish(&page);
}

static void write_facts(Page *page, json_object *job)
{
	const char *run = lab_json_get_text(lab_json_get(job, "result"), "run");

	PUT(page, "<article><dl>\n");
	if (run)
		PUT(page, "<dt>run</dt><dd><a href=\"%s\">%s</a></dd>\n", page_run_url(page, run),
		    run);
	for (const char *const *key = LAB_ARGV("kind", "priority", "position", "attempts"); *key;
	     key++)
		if (lab_json_get(job, *key))
			PUT(page, "<dt>%s</dt><dd>%s</dd>\n", *key, TEXT(job, *key));
	for (const char *const *key = LAB_ARGV("submitted", "started", "finished"); *key; key++) {
		if (!lab_json_get(job, *key))
			continue;
		PUT(page, "<dt>%s</dt><dd>", *key);
		page_time(page, TEXT(job, *key));
		PUT(page, "</dd>\n");
	}
	PUT(page, "</dl></article>\n");
}

char *lab_dashboard_job(json_object *job, const char *log)
{
	Page page = page_begin("/jobs", TEXT(job, "title"), !lab_json_get(job, "finished"));

	PUT(&page, "<h1>Job %s: ", TEXT(job, "id"));
	page_names(&page, TEXT(job, "title"));
	PUT(&page, " ");
	page_badge(&page, word_for(job));
	PUT(&page, "</h1>\n<p class=\"reason\">");
	page_names(&page, outcome_of(job));
	PUT(&page, "</p>\n");
	write_facts(&page, job);
	if (log)
		PUT(&page,
		    "<h2>Log <a href=\"/api/v1/jobs/%s/log\">The whole log</a></h2>\n"
		    "<pre class=\"tail\">%s</pre>\n",
		    TEXT(job, "id"), log);
	else
		PUT(&page, "<h2>Log</h2>\n<p class=\"empty\">The log is empty%s.</p>\n",
		    lab_json_get_int(job, "attempts") ? "" : ", as the job has not run");
	return page_finish(&page);
}
