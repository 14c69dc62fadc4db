/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The overview. */
#include "page.h"

#define SHOWN_REGRESSIONS 10

static void write_tile(Page *page, const char *url, const char *tone, const char *figure,
		       const char *caption)
{
	PUT(page, "<a class=\"tile %s\" href=\"%s\"><b>%s</b>%s</a>\n", tone, url, figure, caption);
}

static void write_tiles(Page *page, json_object *status, json_object *regressions,
			json_object *nights)
{
	json_object *jobs = lab_json_get(status, "jobs");
	guint open = lab_json_length(regressions);

	PUT(page, "<div class=\"tiles\">\n");
	write_tile(page, "/jobs?state=running",
		   lab_json_get_int(jobs, "running") ? "active" : "none", TEXT(jobs, "running"),
		   "running");
	write_tile(page, "/jobs?state=queued", "none", TEXT(jobs, "queued"), "queued");
	write_tile(page, "/regressions",
		   open			   ? "bad" :
		   lab_json_length(nights) ? "good" :
					     "none",
		   page_keep(page, g_strdup_printf("%u", open)),
		   open == 1 ? "open regression" : "open regressions");
	LAB_JSON_EACH (night, nights)
		write_tile(page, "/regressions#nights", page_tone(page_night_word(night)),
			   page_night_word(night), TEXT(night, "tag"));
	write_tile(page, "/runs", "none", TEXT(status, "runs"), "runs kept");
	PUT(page, "</div>\n");
}

static void write_regressions(Page *page, json_object *regressions)
{
	int shown = 0;

	if (!lab_json_length(regressions))
		return;
	PUT(page, "<section id=\"regressions\"><h2>Open regressions <a href=\"/regressions\">All "
		  "regressions</a></h2>\n");
	page_table(page, regressions, LAB_ARGV("State", "Regression", "Since"), "");
	LAB_JSON_EACH (regression, regressions) {
		if (shown++ == SHOWN_REGRESSIONS)
			break;
		PUT(page, "<tr><td>");
		page_badge(page, TEXT(regression, "state"));
		PUT(page, "</td><td class=\"wide\">");
		page_link(page, page_say(page, "/regressions#r%s", TEXT(regression, "id")),
			  TEXT(regression, "title"));
		page_remark(page, TEXT(regression, "where"));
		PUT(page, "</td><td data-label=\"since\">%s</td></tr>\n",
		    TEXT(regression, "first_tag"));
	}
	page_end_table(page);
	if (lab_json_length(regressions) > SHOWN_REGRESSIONS)
		PUT(page, "<p class=\"rest\"><a href=\"/regressions\">And %d more</a></p>\n",
		    (int)lab_json_length(regressions) - SHOWN_REGRESSIONS);
	PUT(page, "</section>\n");
}

static void write_queue(Page *page, json_object *status)
{
	g_autoptr(json_object) jobs = json_object_new_array();
	json_object *queued = lab_json_get(status, "queued"),
		    *nightly = lab_json_get(status, "nightly");
	gint64 hidden = lab_json_get_int(lab_json_get(status, "jobs"), "queued") -
			(gint64)lab_json_length(queued);

	LAB_JSON_EACH (job, lab_json_get(status, "running"))
		json_object_array_add(jobs, json_object_get(job));
	LAB_JSON_EACH (job, queued)
		json_object_array_add(jobs, json_object_get(job));
	PUT(page, "<section id=\"queue\"><h2>Queue <a href=\"/jobs\">All jobs</a></h2>\n");
	if (lab_json_get_text(status, "obstacle"))
		PUT(page, "<p>No job can start: %s.</p>\n", TEXT(status, "obstacle"));
	page_job_table(page, jobs, "Nothing is running or waiting.");
	if (hidden > 0)
		PUT(page, "<p class=\"rest\"><a href=\"/jobs?state=queued\">And %d more</a></p>\n",
		    (int)hidden);
	PUT(page, "<p class=\"faint\">Jobs run %s at a time. ", TEXT(status, "workers"));
	PUT(page, "%s",
	    lab_json_get(nightly, "next") ? "The next nightly is due at " :
					    "No nightly is scheduled");
	page_time(page, TEXT(nightly, "next"));
	PUT(page, ".</p></section>\n");
}

static void write_hosts(Page *page, json_object *hosts)
{
	PUT(page, "<section id=\"hosts\"><h2>Hosts</h2>\n");
	page_table(page, hosts, LAB_ARGV("State", "Host", "Cores in use", "Last tried"), "");
	LAB_JSON_EACH (host, hosts) {
		PUT(page, "<tr><td>");
		page_badge(page, TEXT(host, "state"));
		PUT(page, "</td><td class=\"wide\">%s", TEXT(host, "name"));
		page_remark(page, lab_json_get_text(host, "uri") ?: "labd's own machine");
		page_remark(page, TEXT(host, "problem"));
		PUT(page, "</td><td data-label=\"cores in use\">");
		PUT(page,
		    "<svg class=\"meter\" aria-hidden=\"true\"><rect width=\"%f%%\" "
		    "height=\"100%%\"/></svg>%s of %s</td><td data-label=\"tried\">",
		    100 * lab_json_get_number(host, "busy") / lab_json_get_number(host, "slots"),
		    lab_json_get(host, "busy") ? TEXT(host, "busy") : "?", TEXT(host, "slots"));
		page_time(page, TEXT(host, "checked"));
		PUT(page, "</td></tr>\n");
	}
	page_end_table(page);
	PUT(page, "</section>\n");
}

char *lab_dashboard_home(json_object *status, json_object *runs, json_object *regressions,
			 json_object *nights)
{
	Page page = page_begin("/", "Overview", TRUE);

	PUT(&page, "<h1>Overview</h1>\n");
	write_tiles(&page, status, regressions, nights);
	write_regressions(&page, regressions);
	write_queue(&page, status);
	write_hosts(&page, lab_json_get(status, "hosts"));
	PUT(&page, "<section id=\"runs\"><h2>Latest runs <a href=\"/runs\">All runs</a></h2>\n");
	page_run_table(&page, runs, NO_RUNS);
	PUT(&page, "</section>\n");
	return page_finish(&page);
}
