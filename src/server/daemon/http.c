/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A request's course: access, route, body, answer. */
#include "http.h"

/* A response cannot interrupt a body, so this much of a refused one is read to let it through. */
#define DRAIN_LIMIT (16 * LAB_MIB)

const char *request_header(const Request *request, const char *name)
{
	return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

const char *request_query(const Request *request, const char *name)
{
	const char *value =
		MHD_lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name);

	return value && *value ? value : NULL;
}

gboolean request_takes_html(const Request *request)
{
	return strstr(request_header(request, MHD_HTTP_HEADER_ACCEPT) ?: "", "text/html") != NULL;
}

gboolean request_number(const Request *request, const char *name, gint64 least, gint64 most,
			gint64 *value, GError **error)
{
	const char *text = request_query(request, name);

	return !text || g_ascii_string_to_signed(text, 10, least, most, value, NULL) ||
	       lab_fail(error, LAB_ERROR_INPUT,
			"`%s` must be a whole number from %" G_GINT64_FORMAT
			" to %" G_GINT64_FORMAT,
			name, least, most);
}

gboolean request_choice(const Request *request, const char *name, const char *const *choices,
			const char **value, GError **error)
{
	const char *text = request_query(request, name);

	if (!text || g_strv_contains(choices, text)) {
		*value = text ?: *value;
		return TRUE;
	}
	g_autofree char *known = g_strjoinv(", ", (char **)choices);

	return lab_fail(error, LAB_ERROR_INPUT, "`%s` must be one of %s", name, known);
}

static gboolean check_size(const Request *request, guint64 size, GError **error)
{
	if (size <= (guint64)request->limit)
		return TRUE;
	g_autofree char *limit = lab_format_size(request->limit);

	g_set_error(error, HTTP_ERROR, MHD_HTTP_CONTENT_TOO_LARGE,
		    "the body is larger than the limit of %s%s", limit,
		    request->upload ? "; labd's `max_upload` sets it" : "");
	return FALSE;
}

/* All that the headers can settle, so that a refused body is never sent or read. */
static gboolean admit(Request *request, const char *method, const char *url, GError **error)
{
	const char *length = request_header(request, MHD_HTTP_HEADER_CONTENT_LENGTH);

	return access_check(request, method, error) && routes_find(request, method, url, error) &&
	       (!request->route->prepare || request->route->prepare(request, error)) &&
	       check_size(request, g_ascii_strtoull(length ?: "0", NULL, 10), error);
}

static Request *request_new(Listener *listener, struct MHD_Connection *connection, const char *url)
{
	Request *request = g_new0(Request, 1);

	request->server = listener->server;
	request->listener = listener;
	request->setup = server_setup(listener->server);
	request->connection = connection;
	request->args = lab_strings_new();
	request->page = !g_str_has_prefix(url, "/api/") && request_takes_html(request);
	return request;
}

static enum MHD_Result refuse(Request *request, const char *url)
{
	reply_error(request, request->refusal);
	if (request->status == MHD_HTTP_UNAUTHORIZED)
		reply_header(request, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Basic realm=\"labd\"");
	if (request->status == MHD_HTTP_METHOD_NOT_ALLOWED) {
		g_autofree char *methods = routes_methods(url);

		reply_header(request, MHD_HTTP_HEADER_ALLOW, methods);
	}
	return reply_send(request);
}

static enum MHD_Result receive(Request *request, const char *data, gsize size)
{
	request->received += (gint64)size;
	if (request->refusal || !check_size(request, request->received, &request->refusal))
		return request->received - request->limit > DRAIN_LIMIT ? MHD_NO : MHD_YES;
	if (request->upload)
		lab_upload_write(request->upload, data, size, &request->refusal);
	else
		g_string_append_len(request->body, data, (gssize)size);
	return MHD_YES;
}

/* Called once for the headers, once for each piece of the body, and once after it. */
enum MHD_Result http_handle(void *listener, struct MHD_Connection *connection, const char *url,
			    const char *method, const char *version, const char *data, size_t *size,
			    void **state)
{
	Request *request = *state;
	gsize piece = *size;

	*size = 0;
	if (!request) {
		*state = request = request_new(listener, connection, url);
		return admit(request, method, url, &request->refusal) ? MHD_YES :
									refuse(request, url);
	}
	if (piece)
		return receive(request, data, piece);
	if (request->refusal || !request->route->answer(request, &request->refusal))
		return refuse(request, url);
	return reply_send(request);
}

void http_complete(void *listener, struct MHD_Connection *connection, void **state,
		   enum MHD_RequestTerminationCode code)
{
	Request *request = g_steal_pointer(state);

	if (!request)
		return;
	if (request->body)
		g_string_free(request->body, TRUE);
	g_clear_pointer(&request->upload, lab_upload_free);
	g_clear_pointer(&request->response, MHD_destroy_response);
	g_clear_error(&request->refusal);
	g_ptr_array_unref(request->args);
	setup_unref(request->setup);
	g_free(request);
}
