/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Requests and their answers. All of this runs in the threads of connections. */
#pragma once

#include "server.h"

#include <microhttpd.h>

#define API "/api/v1"

struct Listener {
	Server *server;
	struct MHD_Daemon *http;
	char *place;	 /* the socket's path, or the address as it was set */
	gboolean remote; /* over TCP, where the token is needed */
	GSocket *socket;
	Setup *setup;	  /* that it was opened with */
	gboolean closing; /* under the server's lock */
};

typedef struct Route Route;

typedef struct {
	Server *server;
	Listener *listener;
	Setup *setup;
	struct MHD_Connection *connection;
	const Route *route;
	gboolean page;	  /* a person asked, so an error is a page too */
	gboolean framed;  /* the same, for what stands in the frame of a run's page */
	LabStrings *args; /* what stood for each {name} of the route */
	gint64 received;
	gint64 limit;
	GString *body;
	LabUpload *upload;
	GError *refusal; /* found while the body was coming in */
	unsigned status;
	struct MHD_Response *response;
} Request;

/* Makes a response, or fails. */
typedef gboolean Handler(Request *request, GError **error);

struct Route {
	const char *method; /* GET answers HEAD too */
	const char *path;   /* {path} takes all that is left, and any other {name} one part */
	Handler *answer;
	Handler *prepare; /* sets `limit`, and `body` or `upload`; NULL if it takes no body */
};

/* Errors whose code is an HTTP status. Those of the lab get the status that fits. */
#define HTTP_ERROR (g_quark_from_static_string("labd-http"))

/* ---- http.c ---- */

enum MHD_Result http_handle(void *listener, struct MHD_Connection *connection, const char *url,
			    const char *method, const char *version, const char *data, size_t *size,
			    void **state);
void http_complete(void *listener, struct MHD_Connection *connection, void **state,
		   enum MHD_RequestTerminationCode code);

/* Each is NULL if it is not there. An empty query value is not. */
const char *request_header(const Request *request, const char *name);
const char *request_query(const Request *request, const char *name);
gboolean request_takes_html(const Request *request);
/* These two leave *value as it is if the query does not have it. */
gboolean request_number(const Request *request, const char *name, gint64 least, gint64 most,
			gint64 *value, GError **error);
gboolean request_choice(const Request *request, const char *name, const char *const *choices,
			const char **value, GError **error);

/* ---- reply.c: each takes what it is given, and is FALSE if that is NULL or -1 ---- */

#define TYPE_TEXT "text/plain; charset=utf-8"
#define TYPE_HTML "text/html; charset=utf-8"
#define TYPE_JSON "application/json"

gboolean reply_text(Request *request, const char *type, char *text);
gboolean reply_json(Request *request, json_object *document);
gboolean reply_list(Request *request, const char *name, json_object *items); /* {name: items} */
gboolean reply_file(Request *request, const char *type, int fd, gint64 offset);
/* A page of the dashboard. Whatever else is sent, a browser keeps in a sandbox. */
gboolean reply_page(Request *request, char *html);
void reply_error(Request *request, const GError *error);
/* Adds to the response that was made. */
void reply_header(Request *request, const char *name, const char *value);
enum MHD_Result reply_send(Request *request);

/* ---- access.c ---- */

gboolean access_check(const Request *request, const char *method, GError **error);

/* ---- routes.c ---- */

/* Sets `route` and `args`. */
gboolean routes_find(Request *request, const char *method, const char *url, GError **error);
/* The methods that `url` has, for the Allow header. */
char *routes_methods(const char *url);

/* ---- What the API and the pages both show ---- */

json_object *status_describe(const Request *request, GError **error);
/* The job, or the run, that the route's first argument names. */
json_object *runs_find(const Request *request, GError **error);
json_object *jobs_find(const Request *request, GError **error);
/* These two follow the query. */
json_object *jobs_list(const Request *request, GError **error);
json_object *runs_list(const Request *request, GError **error);
json_object *nights_trends(const Request *request, gint64 nights, GError **error);
json_object *nights_regressions(const Request *request, gint64 closed, GError **error);
json_object *nights_list(const Request *request, gint64 limit, GError **error);
json_object *nights_counts(const Request *request, GError **error);

#define LIST_DEFAULT 50
#define LIST_MOST 1000
#define NIGHTS_DEFAULT 30

/* ---- Handlers ---- */

Handler api_has_blob, api_expect_blob, api_put_blob, api_expect_job, api_submit, api_jobs, api_job,
	api_cancel, api_log;
Handler api_build, api_put_build;
Handler api_runs, api_run, api_report, api_files, api_file, api_linked_file;
Handler api_regressions, api_trends, api_nights;
Handler api_status, api_health, api_metrics;
Handler page_home, page_jobs, page_job, page_runs, page_run, page_files, page_regressions,
	page_trends;
