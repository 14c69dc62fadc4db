/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The API of builds: labd's cache of configurations and kernels, for other labctls. */
#include "http.h"

#include "lab/kernel.h"

/* What a request looks up is kept from gc until this is freed, and not for labd's whole life. */
static LabEnv *cache_of(const Request *request)
{
	LabEnv *env = lab_env_new();

	lab_text_set(&env->cache_dir, request->setup->env->cache_dir);
	g_set_object(&env->cancel, request->server->env->cancel);
	return env;
}

gboolean api_build(Request *request, GError **error)
{
	g_autoptr(LabEnv) env = cache_of(request);
	int fd = lab_kernel_export(env, request->args->pdata[0], request->args->pdata[1], error);

	return reply_file(request, "application/zstd", fd, 0);
}

gboolean api_put_build(Request *request, GError **error)
{
	const char *blob = request_query(request, "blob") ?: "";
	g_autoptr(LabEnv) env = cache_of(request);

	if (!lab_store_has_blob(request->server->store, blob))
		return lab_fail(error, LAB_ERROR_INPUT, "`blob` must name a file that was stored");
	g_autofree char *tarball =
		g_build_filename(request->setup->env->state_dir, "blobs", blob, NULL);
	g_autofree char *dir = lab_kernel_import(env, request->args->pdata[0],
						 request->args->pdata[1], tarball, error);

	return dir && reply_text(request, TYPE_TEXT, g_strdup(""));
}
