/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Besides what labd reads, a run or a check has these members:
 *
 *   run       JobRun, but for its groups
 *   groups    LabGroup, with each path of the client replaced by an upload or the repository
 *   uploads   for each bundle, its `manifest`, and its `origin` on the client for messages
 *   packs     the blobs that make up the job's git repository
 *
 * A nightly may have `nightly`, with the members of LabNightlyRequest.
 */
#pragma once

#include "lab/job.h"

#define JOB_SUM_DIGITS 64

typedef struct {
	LabStrings *command;
	char *cwd;
	char *tester;
	gint64 seed;
	gboolean aa;
	gboolean coverage;
	LabSeries *series;
	gboolean cold;
	char *accel; /* these two are NULL to leave the choice to the server */
	char *backend;
	char *debian_suite;
} JobRun;
LAB_RECORD(JobRun, job_run)

/* With the default priority and no blobs. A NULL `key` is a random one. */
json_object *job_request_new(LabJobKind kind, const char *title, const char *key);
LabParcel *job_parcel_new(LabJobKind kind, const char *title);
gboolean job_is_hex(const char *text, gsize digits);
LabStrings *job_sorted_keys(GHashTable *table);

/* Sets the verdict, the reason and the exit status of `result`, or fails. */
gboolean job_execute_nightly(const LabEnv *env, json_object *request, LabJobResult *result,
			     GError **error);

/* ---- Paths ---- */

/* What `path` has after `folder` and its slash; NULL if it lies elsewhere. */
const char *job_path_below(const char *path, const char *folder);
/* Whether it is absolute, and no part of what every host has of its own: tools and libraries. */
gboolean job_path_is_private(const char *path);

/* Whether a URL, or whatever else git takes for one, leads to this host. */
gboolean job_url_is_local(const char *url);

/* Called for each string that may name a file of the host. `key` is the member that it is in. */
typedef gboolean (*JobVisit)(const char *key, json_object *string, void *data, GError **error);
gboolean job_visit_paths(json_object *groups, JobVisit visit, void *data, GError **error);
/*
 * Fails if some member still holds an absolute path, which would mean another file on the server.
 */
gboolean job_refuse_paths(json_object *groups, GError **error);
/* The same for the free text of QEMU's and Kconfig's options, which only the client can judge. */
gboolean job_refuse_hidden_paths(const LabScenario *scenario, GError **error);
