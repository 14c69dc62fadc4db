/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The API of the nightlies' history. */
#include "http.h"

#include "lab/dashboard.h"

json_object *nights_regressions(const Request *request, gint64 closed, GError **error)
{
	SERVER_LOCK(&request->server->history_lock);

	return lab_history_regressions(request->server->history, closed, error);
}

json_object *nights_list(const Request *request, gint64 limit, GError **error)
{
	SERVER_LOCK(&request->server->history_lock);

	return lab_history_nights(request->server->history, limit, error);
}

json_object *nights_counts(const Request *request, GError **error)
{
	SERVER_LOCK(&request->server->history_lock);

	return lab_history_counts(request->server->history, error);
}

json_object *nights_trends(const Request *request, gint64 nights, GError **error)
{
	SERVER_LOCK(&request->server->history_lock);

	return lab_history_trends(request->server->history, nights, error);
}

gboolean api_regressions(Request *request, GError **error)
{
	gint64 closed = 0;

	return request_number(request, "closed", 0, LIST_MOST, &closed, error) &&
	       reply_list(request, "regressions", nights_regressions(request, closed, error));
}

gboolean api_nights(Request *request, GError **error)
{
	gint64 limit = NIGHTS_DEFAULT;

	return request_number(request, "limit", 1, LAB_DASHBOARD_NIGHTS, &limit, error) &&
	       reply_list(request, "nights", nights_list(request, limit, error));
}

gboolean api_trends(Request *request, GError **error)
{
	gint64 nights = NIGHTS_DEFAULT;

	return request_number(request, "nights", 1, LAB_DASHBOARD_NIGHTS, &nights, error) &&
	       reply_list(request, "trends", nights_trends(request, nights, error));
}
