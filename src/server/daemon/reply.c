/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Responses, and the headers that keep a browser from making more of them than they are. */
#include "http.h"

#include "lab/dashboard.h"

#include <sys/stat.h>

#define POLICY "Content-Security-Policy"
#define NOTHING_BUT_STYLE \
	"default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'; "
#define PAGE_POLICY NOTHING_BUT_STYLE "frame-src 'self'; frame-ancestors 'none'"
/* No script, and an origin of its own. */
#define SANDBOX_POLICY NOTHING_BUT_STYLE "sandbox; frame-ancestors 'self'"

void reply_header(Request *request, const char *name, const char *value)
{
	if (request->response)
		MHD_add_response_header(request->response, name, value);
}

gboolean reply_text(Request *request, const char *type, char *text)
{
	if (!text)
		return FALSE;
	request->response =
		MHD_create_response_from_buffer_with_free_callback(strlen(text), text, g_free);
	reply_header(request, MHD_HTTP_HEADER_CONTENT_TYPE, type);
	return TRUE;
}

gboolean reply_json(Request *request, json_object *document)
{
	g_autoptr(json_object) taken = document;

	return taken && reply_text(request, TYPE_JSON,
				   g_strconcat(json_object_to_json_string_ext(
						       taken, JSON_C_TO_STRING_NOSLASHESCAPE),
					       "\n", NULL));
}

gboolean reply_list(Request *request, const char *name, json_object *items)
{
	json_object *document = items ? json_object_new_object() : NULL;

	if (document)
		lab_json_set(document, name, items);
	return reply_json(request, document);
}

gboolean reply_file(Request *request, const char *type, int fd, gint64 offset)
{
	g_auto(LabFd) taken = fd;
	struct stat status;

	if (fd < 0)
		return FALSE;
	if (fstat(fd, &status) < 0 || status.st_size <= offset)
		return reply_text(request, type, g_strdup(""));
	request->response = MHD_create_response_from_fd_at_offset64(status.st_size - offset,
								    g_steal_fd(&taken), offset);
	reply_header(request, MHD_HTTP_HEADER_CONTENT_TYPE, type);
	return TRUE;
}

gboolean reply_page(Request *request, char *html)
{
	if (!reply_text(request, TYPE_HTML, html))
		return FALSE;
	reply_header(request, POLICY, PAGE_POLICY);
	return TRUE;
}

static unsigned status_of(const GError *error)
{
	if (error->domain == HTTP_ERROR)
		return error->code;
	if (g_error_matches(error, G_IO_ERROR, G_IO_ERROR_EXISTS))
		return MHD_HTTP_CONFLICT;
	switch (error->domain == LAB_ERROR ? error->code : LAB_ERROR_FAILED) {
	case LAB_ERROR_INPUT:
		return MHD_HTTP_BAD_REQUEST;
	case LAB_ERROR_NOT_FOUND:
		return MHD_HTTP_NOT_FOUND;
	case LAB_ERROR_CANCELLED:
		return MHD_HTTP_SERVICE_UNAVAILABLE;
	default:
		return MHD_HTTP_INTERNAL_SERVER_ERROR;
	}
}

void reply_error(Request *request, const GError *error)
{
	request->status = status_of(error);
	if (request->status == MHD_HTTP_INTERNAL_SERVER_ERROR)
		lab_note(request->server->env, "A request failed: %s", error->message);
	const char *title = MHD_get_reason_phrase_for(request->status);

	if (request->framed) {
		reply_text(request, TYPE_HTML, lab_dashboard_error(title, error->message, TRUE));
		return;
	}
	if (request->page) {
		reply_page(request, lab_dashboard_error(title, error->message, FALSE));
		return;
	}
	json_object *document = json_object_new_object();

	lab_json_set_text(document, "error", error->message);
	reply_json(request, document);
}

enum MHD_Result reply_send(Request *request)
{
	if (!request->response)
		return MHD_NO;
	if (!MHD_get_response_header(request->response, POLICY))
		reply_header(request, POLICY, SANDBOX_POLICY);
	reply_header(request, "X-Content-Type-Options", "nosniff");
	reply_header(request, "Cross-Origin-Resource-Policy", "same-origin");
	reply_header(request, "Referrer-Policy", "no-referrer");
	reply_header(request, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
	return MHD_queue_response(request->connection, request->status ?: MHD_HTTP_OK,
				  request->response);
}
