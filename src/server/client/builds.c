/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Builds from labd's cache, and for it. */
#include "call.h"

#include <fcntl.h>

static gboolean download(const LabEnv *env, const char *kind, const char *key, const char *file,
			 GError **error)
{
	g_autoptr(LabClient) client = lab_client_new(env, NULL, error);
	g_autofree char *path = g_strdup_printf("/builds/%s/%s", kind, key);
	g_auto(LabFd) fd = open(file, O_WRONLY | O_APPEND | O_CLOEXEC);
	g_auto(ClientCall) call = { .path = path, .may_lack = TRUE };

	if (!client)
		return FALSE;
	if (fd < 0)
		return lab_fail_errno(error, "cannot write a build");
	LAB_STEP(env, "Fetching a build from %s", client->name);

	return client_call_save(client, &call, fd, "a build", error) && call.status != 404;
}

static gboolean upload(const LabEnv *env, const char *kind, const char *key, const char *file,
		       GError **error)
{
	g_autoptr(LabClient) client = lab_client_new(env, NULL, error);
	g_autofree char *sum = client ? lab_file_sha256(file, error) : NULL;

	if (!sum)
		return FALSE;
	g_autofree char *path = g_strdup_printf("/builds/%s/%s?blob=%s", kind, key, sum);
	g_auto(ClientCall) call = { .method = "PUT", .path = path };
	LAB_STEP(env, "Sending a build to %s", client->name);

	client->impatient = TRUE;
	return client_upload(client, sum, file, step, error) && client_call(client, &call, error);
}

void lab_client_share_builds(LabEnv *env)
{
	env->sharing = g_memdup2(&(LabSharing){ download, upload, FALSE }, sizeof(LabSharing));
}
