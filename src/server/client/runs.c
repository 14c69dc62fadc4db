/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A run's report, and its folder. */
#include "call.h"

#include <fcntl.h>

#define PLAN "plan.json"

char *lab_client_report(LabClient *client, const char *run, const char *format,
			const LabReportStyle *style, GError **error)
{
	g_autofree char *name = g_uri_escape_string(run, NULL, FALSE);
	g_autofree char *path = g_strdup_printf(
		"/runs/%s/report?format=%s&colour=%d&width=%d%s%s", name, format, style->colour,
		style->width, style->origin ? "&origin=" : "", style->origin ?: "");
	g_auto(ClientCall) call = { .path = path };

	if (!client_call(client, &call, error))
		return NULL;
	return style->colour ? client_text_coloured(call.body->str) :
			       lab_text_terminal(call.body->str, (gssize)call.body->len);
}

/* Only folders and plain files are made, so no link can lead a later one out of `dir`. */
static gboolean fetch_file(LabClient *client, const char *files, const char *name, const char *dir,
			   GError **error)
{
	if (!lab_job_path_is_inner(name))
		return lab_fail(error, LAB_ERROR_FAILED,
				"%s lists a file \"%s\", which leads out of the run folder",
				client->name, name);
	g_autofree char *escaped = g_uri_escape_string(name, "/", FALSE);
	g_autofree char *path = g_strconcat(files, "/", escaped, NULL);
	g_autofree char *file = g_build_filename(dir, name, NULL);
	g_autofree char *parent = g_path_get_dirname(file);

	if (!lab_dir_make(parent, error))
		return FALSE;
	g_auto(LabFd) fd = open(file, O_WRONLY | O_APPEND | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	g_auto(ClientCall) call = { .path = path };

	if (fd < 0)
		return lab_fail_errno(error, "cannot write %s", file);
	return client_call_save(client, &call, fd, file, error);
}

gboolean lab_client_fetch_run(LabClient *client, const char *run, const char *dir, GError **error)
{
	LAB_STEP(client->env, "Fetching the run");
	g_autofree char *name = g_uri_escape_string(run, NULL, FALSE);
	g_autofree char *files = g_strconcat("/runs/", name, "/files", NULL);
	g_auto(ClientCall) call = { .path = files };

	if (!client_call(client, &call, error))
		return FALSE;
	/* Not lab_client_parse(): it escapes control characters, which a file name may have. */
	g_autoptr(json_object) listing = json_tokener_parse(call.body->str);
	json_object *entries = lab_json_get(listing, "files");
	gsize count = 0;

	if (!lab_json_length(entries))
		return lab_fail(error, LAB_ERROR_FAILED, "%s lists no file of the run %s",
				client->name, run);
	LAB_JSON_EACH (entry, entries) {
		const char *path = lab_json_get_text(entry, "path") ?: "";

		lab_step_detail(step, "file %zu of %zu", ++count, lab_json_length(entries));
		if (!g_str_equal(path, PLAN) && !fetch_file(client, files, path, dir, error))
			return FALSE;
	}
	return fetch_file(client, files, PLAN, dir, error);
}
