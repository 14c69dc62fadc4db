/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * client: labd's API, from the other side. All text that it gives is safe for a terminal. A request
 * that labd refuses as the sender's fault is LAB_ERROR_INPUT.
 *
 * A server that does not answer the first request is an error at once. Once it has answered, it is
 * waited for through a restart.
 *
 * An id stands for the job that the client first saw with it. If the server later has no such job,
 * or another with that id, each call for it fails with LAB_ERROR_NOT_FOUND and changes nothing.
 */
#pragma once

#include "lab/job.h"

typedef struct LabClient LabClient;

/*
 * `server` is a socket's path or a URL. NULL is env->services->client.server, or else the socket of
 * this host's labd. Connects to nothing yet. `env` must outlive the client.
 */
LabClient *lab_client_new(const LabEnv *env, const char *server, GError **error);
void lab_client_free(LabClient *client);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LabClient, lab_client_free)

const char *lab_client_name(const LabClient *client);

/* ---- Jobs; each is a JSON object, as schemas/openapi.yaml has it ---- */

json_object *lab_client_status(LabClient *client, GError **error);
/* The newest jobs that are done, as an array. */
json_object *lab_client_done(LabClient *client, gint64 limit, GError **error);
json_object *lab_client_job(LabClient *client, gint64 id, GError **error);
/* Uploads the blobs that the server lacks, and queues the job. */
json_object *lab_client_submit(LabClient *client, const LabParcel *parcel, GError **error);
/* It works after an interruption too. */
json_object *lab_client_cancel(LabClient *client, gint64 id, GError **error);

/* Takes a line of a log, without its newline. */
typedef void (*LabClientLine)(const char *line, void *data);
/* Passes on a job's log, and with `follow` all that is added until the job ends. Gives the job. */
json_object *lab_client_log(LabClient *client, gint64 id, gboolean follow, LabClientLine take,
			    void *data, GError **error);

/* ---- Runs ---- */

/* As lab_report_render() would give it there. */
char *lab_client_report(LabClient *client, const char *run, const char *format,
			const LabReportStyle *style, GError **error);
/* Copies a run folder into `dir`. It has no plan, and so is no run, until the rest has come. */
gboolean lab_client_fetch_run(LabClient *client, const char *run, const char *dir, GError **error);

/* ---- Builds ---- */

/* Gives `env` the way to the builds of its labd, which env->share may then allow. */
void lab_client_share_builds(LabEnv *env);

/* JSON text from the server as an object, with every string made safe. */
json_object *lab_client_parse(const char *text, GError **error);
