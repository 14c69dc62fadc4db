/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * dashboard: labd's pages. Each is a whole HTML document with no script and no outside resource,
 * made from JSON as schemas/openapi.yaml describes it. Arguments are lent; a plural is an array.
 */
#pragma once

#include "lab/base.h"

/* The most nights, and closed regressions, that a page may be asked for. */
#define LAB_DASHBOARD_NIGHTS 366
#define LAB_DASHBOARD_CLOSED 1000

char *lab_dashboard_home(json_object *status, json_object *runs, json_object *regressions,
			 json_object *nights);

/* Which part of a list was asked for. Each text is as the query has it, or NULL. */
typedef struct {
	const char *filter; /* a job's state, or a run's verdict */
	const char *limit;
	const char *before;
	gboolean more; /* there are older ones */
} LabDashboardPart;

char *lab_dashboard_jobs(json_object *jobs, const LabDashboardPart *part);
char *lab_dashboard_runs(json_object *runs, const LabDashboardPart *part);

/* `log` is the end of the job's log, or NULL. */
char *lab_dashboard_job(json_object *job, const char *log);
/* With its report in a frame, and a link to it in each of `formats`. */
char *lab_dashboard_run(json_object *run, const char *const *formats);
char *lab_dashboard_files(const char *run, json_object *files);

/* `counts` is what lab_history_counts() gives. `nights` is how many the trends were asked for. */
char *lab_dashboard_regressions(json_object *regressions, json_object *nights, json_object *counts);
char *lab_dashboard_trends(json_object *trends, gint64 nights, json_object *counts);

/* A page that will stand in the frame of another has no menu. */
char *lab_dashboard_error(const char *title, const char *message, gboolean framed);
