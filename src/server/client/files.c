/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Files that go to labd, or come from it. */
#include "call.h"

#include <unistd.h>

typedef struct {
	const char *file;
	int fd;
} Saving;

static gboolean start_over(ClientCall *call, GError **error)
{
	const Saving *saving = call->data;

	return ftruncate(saving->fd, 0) == 0 ||
	       lab_fail_errno(error, "cannot write %s", saving->file);
}

static gboolean save(ClientCall *call, const char *data, gsize length, GError **error)
{
	const Saving *saving = call->data;

	return lab_write_all(saving->fd, data, length) ||
	       lab_fail_errno(error, "cannot write %s", saving->file);
}

gboolean client_call_save(LabClient *client, ClientCall *call, int fd, const char *name,
			  GError **error)
{
	Saving saving = { name, fd };

	call->begin = start_over;
	call->take = save;
	call->data = &saving;
	gboolean saved = client_call(client, call, error);

	call->data = NULL;
	return saved;
}

gboolean client_upload(LabClient *client, const char *sum, const char *file, LabStep *step,
		       GError **error)
{
	g_autofree char *path = g_strconcat("/blobs/", sum, NULL);
	g_auto(ClientCall) ask = { .method = "HEAD", .path = path, .may_lack = TRUE };
	g_auto(ClientCall) put = { .method = "PUT", .path = path, .file = file, .step = step };

	if (!client_call(client, &ask, error))
		return FALSE;
	if (ask.status != 404 || client_call(client, &put, error))
		return TRUE;
	g_prefix_error(error, "cannot upload %s: ", file);
	return FALSE;
}
