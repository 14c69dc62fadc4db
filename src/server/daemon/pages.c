/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The dashboard's routes. Each gathers what the API would give, and hands it to a page. */
#include "http.h"

#include "lab/dashboard.h"

#include <fcntl.h>
#include <unistd.h>

#define RECENT_RUNS 10
#define RECENT_NIGHTS 14
#define CLOSED_REGRESSIONS 20
#define LOG_TAIL (64 * LAB_KIB)

gboolean page_home(Request *request, GError **error)
{
	g_autoptr(json_object) status = status_describe(request, error);
	g_autoptr(json_object) runs =
		status ? lab_store_runs(request->server->store, NULL, NULL, RECENT_RUNS, error) :
			 NULL;
	g_autoptr(json_object) regressions = runs ? nights_regressions(request, 0, error) : NULL;
	g_autoptr(json_object) nights = regressions ? nights_list(request, 1, error) : NULL;

	return nights && reply_page(request, lab_dashboard_home(status, runs, regressions, nights));
}

static LabDashboardPart part_asked(const Request *request, const char *filter)
{
	return (LabDashboardPart){ .filter = request_query(request, filter),
				   .limit = request_query(request, "limit"),
				   .before = request_query(request, "before") };
}

static json_object *last_of(json_object *list)
{
	gsize length = lab_json_length(list);

	return length ? json_object_array_get_idx(list, length - 1) : NULL;
}

gboolean page_jobs(Request *request, GError **error)
{
	g_autoptr(json_object) jobs = jobs_list(request, error);
	LabDashboardPart part = part_asked(request, "state");
	const LabJobFilter next = { .state = part.filter,
				    .before = lab_json_get_int(last_of(jobs), "id"),
				    .limit = 1 };
	g_autoptr(json_object) older =
		jobs ? lab_store_jobs(request->server->store, &next, error) : NULL;

	part.more = last_of(jobs) && last_of(older);
	return older && reply_page(request, lab_dashboard_jobs(jobs, &part));
}

/* The last whole lines of a job's log. */
static char *read_tail(const char *path)
{
	g_auto(LabFd) fd = open(path, O_RDONLY | O_CLOEXEC);
	g_autofree char *bytes = g_malloc0(LOG_TAIL + 1);

	if (fd < 0)
		return NULL;
	off_t start = MAX(0, lseek(fd, 0, SEEK_END) - LOG_TAIL);
	gssize length = pread(fd, bytes, LOG_TAIL, start);
	gssize cut = start ? (gssize)strcspn(bytes, "\n") + 1 : 0;

	return length > cut ? lab_text_terminal(bytes + cut, length - cut) : NULL;
}

gboolean page_job(Request *request, GError **error)
{
	g_autoptr(json_object) job = jobs_find(request, error);

	if (!job)
		return FALSE;
	g_autofree char *path = lab_store_job_path(request->server->store,
						   lab_json_get_int(job, "id"), LAB_JOB_LOG);
	g_autofree char *log = read_tail(path);

	return reply_page(request, lab_dashboard_job(job, log));
}

gboolean page_runs(Request *request, GError **error)
{
	g_autoptr(json_object) runs = runs_list(request, error);
	LabDashboardPart part = part_asked(request, "verdict");
	const char *last = lab_json_get_text(last_of(runs), "name");
	g_autoptr(json_object) older =
		runs ? lab_store_runs(request->server->store, part.filter, last, 1, error) : NULL;

	part.more = last && last_of(older);
	return older && reply_page(request, lab_dashboard_runs(runs, &part));
}

gboolean page_run(Request *request, GError **error)
{
	g_autoptr(json_object) run = runs_find(request, error);

	return run && reply_page(request, lab_dashboard_run(run, lab_report_formats));
}

gboolean page_files(Request *request, GError **error)
{
	const char *name = request->args->pdata[0];
	g_autoptr(json_object) files = lab_store_list_files(request->server->store, name, error);

	return files && reply_page(request, lab_dashboard_files(name, files));
}

gboolean page_regressions(Request *request, GError **error)
{
	gint64 closed = CLOSED_REGRESSIONS, limit = RECENT_NIGHTS;

	if (!request_number(request, "closed", 0, LAB_DASHBOARD_CLOSED, &closed, error) ||
	    !request_number(request, "nights", 1, LAB_DASHBOARD_NIGHTS, &limit, error))
		return FALSE;
	g_autoptr(json_object) regressions = nights_regressions(request, closed, error);
	g_autoptr(json_object) nights = regressions ? nights_list(request, limit, error) : NULL;
	g_autoptr(json_object) counts = nights ? nights_counts(request, error) : NULL;

	return counts &&
	       reply_page(request, lab_dashboard_regressions(regressions, nights, counts));
}

gboolean page_trends(Request *request, GError **error)
{
	gint64 nights = NIGHTS_DEFAULT;

	if (!request_number(request, "nights", 1, LAB_DASHBOARD_NIGHTS, &nights, error))
		return FALSE;
	g_autoptr(json_object) trends = nights_trends(request, nights, error);
	g_autoptr(json_object) counts = trends ? nights_counts(request, error) : NULL;

	return counts && reply_page(request, lab_dashboard_trends(trends, nights, counts));
}
