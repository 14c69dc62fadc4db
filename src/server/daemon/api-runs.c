/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The API of runs. */
#include "http.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define REPORT_SECONDS 100
#define MAX_WIDTH 10000
#define SNIFF_BYTES 4096
#define ERROR_PREFIX "labd: "

json_object *runs_list(const Request *request, GError **error)
{
	const char *verdict = NULL;
	gint64 limit = LIST_DEFAULT;

	if (!request_choice(request, "verdict", lab_verdict_names, &verdict, error) ||
	    !request_number(request, "limit", 1, LIST_MOST, &limit, error))
		return NULL;
	return lab_store_runs(request->server->store, verdict, request_query(request, "before"),
			      limit, error);
}

gboolean api_runs(Request *request, GError **error)
{
	return reply_list(request, "runs", runs_list(request, error));
}

/* A run that is not in the index yet is looked for on disk, so that a link to it works at once. */
json_object *runs_find(const Request *request, GError **error)
{
	LabStore *store = request->server->store;
	const char *name = request->args->pdata[0];
	g_autofree char *dir = lab_store_run_dir(store, name, error);

	if (!dir)
		return NULL;
	json_object *run = lab_store_run(store, name, NULL);

	return run					       ?:
		       lab_store_index_run(store, name, error) ? lab_store_run(store, name, error) :
								 NULL;
}

gboolean api_run(Request *request, GError **error)
{
	return reply_json(request, runs_find(request, error));
}

gboolean api_files(Request *request, GError **error)
{
	return reply_list(
		request, "files",
		lab_store_list_files(request->server->store, request->args->pdata[0], error));
}

/* A guest may have written it, so it is plain text or a download, whatever its name says. */
gboolean api_file(Request *request, GError **error)
{
	int fd = lab_store_open_file(request->server->store, request->args->pdata[0],
				     request->args->pdata[1], error);
	char head[SNIFF_BYTES];
	gssize length = fd < 0 ? 0 : pread(fd, head, sizeof(head), 0);
	gboolean binary = length > 0 && memchr(head, '\0', length);

	return reply_file(request, binary ? "application/octet-stream" : TYPE_TEXT, fd, 0);
}

/*
 * Where a report's relative links lead. It is always text, as the report's sandbox would block the
 * download of a console that holds a NUL.
 */
gboolean api_linked_file(Request *request, GError **error)
{
	request->framed = request_takes_html(request);
	return reply_file(request, TYPE_TEXT,
			  lab_store_open_file(request->server->store, request->args->pdata[0],
					      request->args->pdata[1], error),
			  0);
}

/* The page that the run saved, unless the run has gone on since; or -1. */
static int open_saved_page(const Request *request)
{
	const LabStore *store = request->server->store;
	g_auto(LabFd) page =
		lab_store_open_file(store, request->args->pdata[0], "report.html", NULL);
	g_auto(LabFd) journal =
		lab_store_open_file(store, request->args->pdata[0], "journal.jsonl", NULL);
	struct stat saved, last;

	if (page < 0 || journal < 0 || fstat(page, &saved) < 0 || fstat(journal, &last) < 0)
		return -1;
	return saved.st_mtime >= last.st_mtime ? g_steal_fd(&page) : -1;
}

static LabStrings *report_command(const Request *request, const char *format, GError **error)
{
	const char *origin =
		request_query(request, "origin") ?: request->setup->env->services->kcidb_origin;
	g_autofree char *dir =
		lab_store_run_dir(request->server->store, request->args->pdata[0], error);
	gint64 colour = 0, width = 0;

	if (!dir || !request_number(request, "colour", 0, 1, &colour, error) ||
	    !request_number(request, "width", 0, MAX_WIDTH, &width, error))
		return NULL;
	if (!g_regex_match_simple("\\A[a-z0-9_]+\\z", origin, G_REGEX_RAW, 0)) {
		lab_fail(error, LAB_ERROR_INPUT,
			 "`origin` must be lower-case letters, digits and _");
		return NULL;
	}
	LabStrings *argv = setup_command(request->setup, "--report", dir);

	lab_strings_add(argv, "--format", format, "--origin", origin, NULL);
	lab_strings_addf(argv, "--colour=%d", (int)colour);
	lab_strings_addf(argv, "--width=%d", (int)width);
	return argv;
}

/* Judging reads every log of a run, so a child process does it and labd stays small. */
static char *render(const Request *request, const LabStrings *argv, GError **error)
{
	SERVER_LOCK(&request->server->report_lock);
	const LabCommand command = { .argv = lab_strings_argv(argv), .timeout = REPORT_SECONDS };
	g_autoptr(LabCommandResult) result = lab_command_run(request->server->env, &command, error);

	if (!result)
		return NULL;
	if (!result->status)
		return g_strdup(result->out->str);
	const char *why = g_strchomp(result->err->str);

	lab_fail(error, result->status == LAB_EXIT_USAGE ? LAB_ERROR_NOT_FOUND : LAB_ERROR_FAILED,
		 "cannot make the report: %s",
		 why + (g_str_has_prefix(why, ERROR_PREFIX) ? strlen(ERROR_PREFIX) : 0));
	return NULL;
}

static const char *type_of(const char *format)
{
	if (g_strv_contains(LAB_ARGV("json", "kcidb"), format))
		return TYPE_JSON;
	if (g_str_equal(format, "junit"))
		return "application/xml";
	return g_str_equal(format, "html") ? TYPE_HTML : TYPE_TEXT;
}

gboolean api_report(Request *request, GError **error)
{
	const char *format = "json";
	g_autoptr(LabStrings) argv =
		request_choice(request, "format", lab_report_formats, &format, error) ?
			report_command(request, format, error) :
			NULL;

	request->framed = g_str_equal(format, "html") && request_takes_html(request);
	if (!argv)
		return FALSE;
	return (g_str_equal(format, "html") &&
		reply_file(request, TYPE_HTML, open_saved_page(request), 0)) ||
	       reply_text(request, type_of(format), render(request, argv, error));
}
