/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The API of blobs and jobs. */
#include "http.h"

#include "lab/job.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#define MAX_WAIT 60			       /* seconds */
#define GLANCE (500 * G_TIME_SPAN_MILLISECOND) /* between looks at a waiting client */
#define MAX_DEPTH 64

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_tokener, json_tokener_free)

gboolean api_has_blob(Request *request, GError **error)
{
	if (!lab_store_has_blob(request->server->store, request->args->pdata[0]))
		return lab_fail(error, LAB_ERROR_NOT_FOUND, "there is no such blob");
	return reply_text(request, TYPE_TEXT, g_strdup(""));
}

gboolean api_expect_blob(Request *request, GError **error)
{
	request->limit = request->setup->env->services->daemon.max_upload;
	request->upload = lab_upload_begin(request->server->store, request->args->pdata[0], error);
	return request->upload != NULL;
}

gboolean api_put_blob(Request *request, GError **error)
{
	if (!lab_upload_finish(request->upload, error))
		return FALSE;
	json_object *blob = json_object_new_object();

	lab_json_set_text(blob, "sha256", request->args->pdata[0]);
	lab_json_set_int(blob, "size", request->received);
	request->status = MHD_HTTP_CREATED;
	return reply_json(request, blob);
}

gboolean api_expect_job(Request *request, GError **error)
{
	const char *type = request_header(request, MHD_HTTP_HEADER_CONTENT_TYPE) ?: "";

	request->limit = LAB_JOB_REQUEST_LIMIT;
	request->body = g_string_new(NULL);
	if (g_ascii_strncasecmp(type, TYPE_JSON, strlen(TYPE_JSON)) == 0)
		return TRUE;
	g_set_error_literal(error, HTTP_ERROR, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE,
			    "send a request with Content-Type: " TYPE_JSON);
	return FALSE;
}

static json_object *parse_body(const GString *body, GError **error)
{
	g_autoptr(json_tokener) tokener = json_tokener_new_ex(MAX_DEPTH);

	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
	g_autoptr(json_object) value =
		json_tokener_parse_ex(tokener, body->str, (int)body->len + 1);

	if (json_object_is_type(value, json_type_object))
		return g_steal_pointer(&value);
	enum json_tokener_error problem = json_tokener_get_error(tokener);

	lab_fail(error, LAB_ERROR_INPUT, "the request is not a JSON object%s%s",
		 problem ? ": " : "", problem ? json_tokener_error_desc(problem) : "");
	return NULL;
}

gboolean api_submit(Request *request, GError **error)
{
	g_autoptr(json_object) wanted = parse_body(request->body, error);
	gboolean fresh = FALSE;

	if (!wanted || !lab_job_validate(wanted, error))
		return FALSE;
	json_object *job = lab_store_submit(request->server->store, wanted, &fresh, error);

	request->status = fresh ? MHD_HTTP_CREATED : MHD_HTTP_OK;
	server_wake(request->server);
	return reply_json(request, job);
}

json_object *jobs_list(const Request *request, GError **error)
{
	LabJobFilter filter = { .limit = LIST_DEFAULT };

	if (!request_choice(request, "state", lab_job_states, &filter.state, error) ||
	    !request_number(request, "limit", 1, LIST_MOST, &filter.limit, error) ||
	    !request_number(request, "before", 1, G_MAXINT64, &filter.before, error))
		return NULL;
	return lab_store_jobs(request->server->store, &filter, error);
}

gboolean api_jobs(Request *request, GError **error)
{
	return reply_list(request, "jobs", jobs_list(request, error));
}

/* Ids start again in each state folder, so a client may also give the `key` that it expects. */
json_object *jobs_find(const Request *request, GError **error)
{
	const char *text = request->args->pdata[0], *key = request_query(request, "key");
	gint64 id;

	if (!g_ascii_string_to_signed(text, 10, 1, G_MAXINT64, &id, NULL)) {
		lab_fail(error, LAB_ERROR_NOT_FOUND, "there is no job %s", text);
		return NULL;
	}
	g_autoptr(json_object) job = lab_store_job(request->server->store, id, error);

	if (!job || !key || !g_strcmp0(key, lab_json_get_text(job, "key")))
		return g_steal_pointer(&job);
	lab_fail(error, LAB_ERROR_NOT_FOUND, "there is no job %s with this key", text);
	return NULL;
}

gboolean api_job(Request *request, GError **error)
{
	json_object *job = jobs_find(request, error);
	g_autofree char *obstacle = server_obstacle(request->setup->env);

	if (job)
		lab_json_set_text(job, "obstacle", lab_json_get(job, "position") ? obstacle : NULL);
	return reply_json(request, job);
}

gboolean api_cancel(Request *request, GError **error)
{
	g_autoptr(json_object) found = jobs_find(request, error);
	json_object *job = found ? lab_store_cancel(request->server->store,
						    lab_json_get_int(found, "id"), error) :
				   NULL;

	server_wake(request->server);
	return reply_json(request, job);
}

static guint64 count_changes(Server *server)
{
	SERVER_LOCK(&server->lock);

	return server->changes;
}

static gboolean client_has_gone(const Request *request)
{
	struct pollfd peer = { .events = POLLRDHUP };

	peer.fd = MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_CONNECTION_FD)
			  ->connect_fd;
	return poll(&peer, 1, 0) > 0;
}

/* FALSE once the time is up, the listener closes, or nobody waits for the answer any more. */
static gboolean await_change(const Request *request, guint64 seen, gint64 deadline)
{
	Server *server = request->server;
	SERVER_LOCK(&server->lock);

	for (gint64 now; (now = g_get_monotonic_time()) < deadline;) {
		if (request->listener->closing || client_has_gone(request))
			break;
		if (server->changes != seen)
			return TRUE;
		g_cond_wait_until(&server->changed, &server->lock, MIN(deadline, now + GLANCE));
	}
	return FALSE;
}

static gboolean has_news(json_object *job, const char *first_state, const char *log, gint64 offset)
{
	struct stat status;

	return lab_json_get_text(job, "finished") ||
	       !g_str_equal(lab_json_get_text(job, "state"), first_state) ||
	       (stat(log, &status) == 0 && status.st_size > offset);
}

/* The state is read before the log, so that with a final state comes all of the rest. */
gboolean api_log(Request *request, GError **error)
{
	gint64 offset = 0, wait = 0;

	if (!request_number(request, "offset", 0, G_MAXINT64, &offset, error) ||
	    !request_number(request, "wait", 0, G_MAXINT64, &wait, error))
		return FALSE;
	gint64 deadline = g_get_monotonic_time() + MIN(wait, MAX_WAIT) * G_USEC_PER_SEC;
	guint64 seen = count_changes(request->server);
	g_autoptr(json_object) job = jobs_find(request, error);

	if (!job)
		return FALSE;
	g_autofree char *first_state = g_strdup(lab_json_get_text(job, "state"));
	g_autofree char *path = lab_store_job_path(request->server->store,
						   lab_json_get_int(job, "id"), LAB_JOB_LOG);

	while (!has_news(job, first_state, path, offset) && await_change(request, seen, deadline)) {
		seen = count_changes(request->server);
		json_object_put(job);
		job = jobs_find(request, error);
		if (!job)
			return FALSE;
	}
	if (!reply_file(request, TYPE_TEXT, open(path, O_RDONLY | O_CLOEXEC), offset))
		reply_text(request, TYPE_TEXT, g_strdup(""));
	reply_header(request, "Labd-State", lab_json_get_text(job, "state"));
	return TRUE;
}
