/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * dashboard: labd's pages. Each is a whole HTML document with no script and no outside resource,
 * made from JSON as schemas/openapi.yaml describes it. Arguments are lent; a plural is an array.
 */
#pragma once

#include "lab/base.h"

char *lab_dashboard_home(json_object *status, json_object *runs, json_object *regressions,
			 json_object *nights);

/* `state` and `verdict` are the filter in force, or NULL. `more` adds a link to older ones. */
char *lab_dashboard_jobs(json_object *jobs, const char *state, gboolean more);
char *lab_dashboard_runs(json_object *runs, const char *verdict, gboolean more);

/* `log` is the end of the job's log, or NULL. */
char *lab_dashboard_job(json_object *job, const char *log);
/* With its report in a frame, and a link to it in each of `formats`. */
char *lab_dashboard_run(json_object *run, const char *const *formats);
char *lab_dashboard_files(const char *run, json_object *files);

char *lab_dashboard_regressions(json_object *regressions, json_object *nights);
char *lab_dashboard_trends(json_object *trends);
char *lab_dashboard_error(const char *title, const char *message);
