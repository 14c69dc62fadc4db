/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * daemon: labd. The server answers requests and supervises. All that is slow or may take much
 * memory, it leaves to further processes of the same program: workers, chores and reports.
 */
#pragma once

#include "lab/report.h"

/* ---- The server ---- */

/*
 * Serves until SIGTERM or SIGINT, and reloads on SIGHUP. `config` is a lab.conf, or NULL for the
 * usual one. Of `env` it uses only the progress, as its log, and cancels it as it stops.
 */
gboolean lab_daemon_serve(const LabEnv *env, const char *config, GError **error);
/* Whether it would accept these settings, and the files and names that they refer to. */
gboolean lab_daemon_check(const char *config, GError **error);
/* Reads every run folder into the index again. A server may be running. */
gboolean lab_daemon_reindex(const LabEnv *env, GError **error);

/* ---- Its processes ---- */

#define LAB_DAEMON_INTERRUPTED 130 /* the exit status for LAB_ERROR_CANCELLED */

/* Takes over the settings that are in force in the server that saved them in `path`. */
gboolean lab_daemon_inherit(LabEnv *env, const char *path, GError **error);
/* Executes a job and leaves its result. It fails only if it leaves none. */
gboolean lab_daemon_work(LabEnv *env, gint64 id, GError **error);
/* "tidy" indexes runs and applies retention, "hosts" tries each host, "cache" cuts the cache. */
gboolean lab_daemon_chore(const LabEnv *env, const char *name, GError **error);
/* Judges the run in `dir` from its evidence. */
char *lab_daemon_report(const char *dir, const char *format, const LabReportStyle *style,
			GError **error);
