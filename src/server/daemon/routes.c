/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Every route. schemas/openapi.yaml describes them, and a test holds the two together. */
#include "http.h"

#define OPENAPI_LIMIT LAB_MIB

static Handler api_index, api_openapi;

static const Route routes[] = {
	{ "GET", API, api_index, NULL },
	{ "GET", API "/openapi.yaml", api_openapi, NULL },
	{ "GET", API "/status", api_status, NULL },
	{ "HEAD", API "/blobs/{sha256}", api_has_blob, NULL },
	{ "PUT", API "/blobs/{sha256}", api_put_blob, api_expect_blob },
	{ "GET", API "/builds/{kind}/{key}", api_build, NULL },
	{ "PUT", API "/builds/{kind}/{key}", api_put_build, NULL },
	{ "GET", API "/jobs", api_jobs, NULL },
	{ "POST", API "/jobs", api_submit, api_expect_job },
	{ "GET", API "/jobs/{id}", api_job, NULL },
	{ "DELETE", API "/jobs/{id}", api_cancel, NULL },
	{ "GET", API "/jobs/{id}/log", api_log, NULL },
	{ "GET", API "/runs", api_runs, NULL },
	{ "GET", API "/runs/{name}", api_run, NULL },
	{ "GET", API "/runs/{name}/report", api_report, NULL },
	{ "GET", API "/runs/{name}/files", api_files, NULL },
	{ "GET", API "/runs/{name}/files/{path}", api_file, NULL },
	{ "GET", API "/runs/{name}/{path}", api_linked_file, NULL }, /* after those it also fits */
	{ "GET", API "/nights", api_nights, NULL },
	{ "GET", API "/regressions", api_regressions, NULL },
	{ "GET", API "/trends", api_trends, NULL },
	{ "GET", "/healthz", api_health, NULL },
	{ "GET", "/metrics", api_metrics, NULL },
	{ "GET", "/", page_home, NULL },
	{ "GET", "/jobs", page_jobs, NULL },
	{ "GET", "/jobs/{id}", page_job, NULL },
	{ "GET", "/runs", page_runs, NULL },
	{ "GET", "/runs/{name}", page_run, NULL },
	{ "GET", "/runs/{name}/files", page_files, NULL },
	{ "GET", "/regressions", page_regressions, NULL },
	{ "GET", "/trends", page_trends, NULL },
	{ 0 },
};

static gboolean api_index(Request *request, GError **error)
{
	g_autoptr(LabStrings) names = lab_strings_new();

	for (const Route *route = routes; route->path; route++)
		lab_strings_addf(names, "%s %s", route->method, route->path);
	return reply_list(request, "routes", lab_json_strings(names));
}

static gboolean api_openapi(Request *request, GError **error)
{
	g_autofree char *path =
		g_build_filename(request->setup->env->data_dir, "schemas", "openapi.yaml", NULL);

	return reply_text(request, "application/yaml",
			  lab_file_read(path, OPENAPI_LIMIT, NULL, error));
}

static gboolean matches(const char *pattern, const char *url, LabStrings *args)
{
	g_ptr_array_set_size(args, 0);
	for (const char *brace; (brace = strchr(pattern, '{')); pattern = strchr(brace, '}') + 1) {
		if (strncmp(pattern, url, brace - pattern) != 0)
			return FALSE;
		url += brace - pattern;
		gsize length = g_str_equal(brace, "{path}") ? strlen(url) : strcspn(url, "/");

		if (!length)
			return FALSE;
		lab_strings_addf(args, "%.*s", (int)length, url);
		url += length;
	}
	return g_str_equal(pattern, url);
}

gboolean routes_find(Request *request, const char *method, const char *url, GError **error)
{
	gboolean known = FALSE;

	for (const Route *route = routes; route->path; route++) {
		if (!matches(route->path, url, request->args))
			continue;
		known = TRUE;
		if (g_str_equal(route->method, method) ||
		    (g_str_equal(route->method, "GET") && g_str_equal(method, "HEAD"))) {
			request->route = route;
			return TRUE;
		}
	}
	if (!known)
		return lab_fail(error, LAB_ERROR_NOT_FOUND,
				"there is nothing at %s; " API " lists what there is", url);
	g_set_error(error, HTTP_ERROR, MHD_HTTP_METHOD_NOT_ALLOWED, "%s does not take %s", url,
		    method);
	return FALSE;
}

char *routes_methods(const char *url)
{
	g_autoptr(LabStrings) methods = lab_strings_new(), args = lab_strings_new();

	for (const Route *route = routes; route->path; route++)
		if (matches(route->path, url, args))
			lab_strings_add_unique(methods, route->method);
	return lab_strings_join(methods, ", ");
}
