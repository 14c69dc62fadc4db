/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The lab at a glance, and whether labd is well. */
#include "http.h"

#define SHOWN_QUEUED 20

static void set_time(json_object *object, const char *key, GDateTime *time)
{
	g_autoptr(GDateTime) utc = time ? g_date_time_to_utc(time) : NULL;
	g_autofree char *text = utc ? g_date_time_format(utc, "%FT%TZ") : NULL;

	lab_json_set_text(object, key, text);
}

static json_object *describe_schedule(const char *at)
{
	json_object *schedule = json_object_new_object();
	g_autoptr(GDateTime) now = g_date_time_new_now_local();
	g_autoptr(GDateTime) next = at ? schedule_next(at, now) : NULL;

	lab_json_set_text(schedule, "at", at);
	set_time(schedule, "next", next);
	return schedule;
}

static gboolean add(json_object *object, const char *key, json_object *value)
{
	lab_json_set(object, key, value);
	return value != NULL;
}

json_object *status_describe(const Request *request, GError **error)
{
	const LabEnv *env = request->setup->env;
	LabStore *store = request->server->store;
	const LabJobFilter running = { .state = "running", .by_turn = TRUE };
	const LabJobFilter queued = { .state = "queued", .by_turn = TRUE, .limit = SHOWN_QUEUED };
	g_autoptr(GDateTime) started = g_date_time_new_from_unix_utc(request->server->started);
	g_autoptr(json_object) status = json_object_new_object();
	g_autoptr(json_object) verdicts = lab_store_count_runs(store, error);
	gint64 runs = 0;

	lab_json_set_text(status, "version", LAB_VERSION);
	set_time(status, "started", started);
	lab_json_set_int(status, "workers", env->services->daemon.workers);
	if (!verdicts || !add(status, "jobs", lab_store_count_jobs(store, error)) ||
	    !add(status, "running", lab_store_jobs(store, &running, error)) ||
	    !add(status, "queued", lab_store_jobs(store, &queued, error)))
		return NULL;
	LAB_JSON_EACH (verdict, verdicts)
		runs += lab_json_get_int(verdict, "count");
	g_autofree char *obstacle = server_obstacle(env);

	lab_json_set_text(status, "obstacle", obstacle);
	lab_json_set_int(status, "runs", runs);
	lab_json_set(status, "hosts", hosts_describe(env));
	lab_json_set(status, "nightly", describe_schedule(env->services->nightly.at));
	return g_steal_pointer(&status);
}

gboolean api_status(Request *request, GError **error)
{
	return reply_json(request, status_describe(request, error));
}

gboolean api_health(Request *request, GError **error)
{
	g_autoptr(GError) cause = NULL;
	g_autoptr(json_object) counts = lab_store_count_jobs(request->server->store, &cause);

	if (counts && server_has_room(request->setup->env, &cause) &&
	    lab_env_check(request->server->env, NULL))
		return reply_text(request, TYPE_TEXT, g_strdup("ok\n"));
	g_set_error_literal(error, HTTP_ERROR, MHD_HTTP_SERVICE_UNAVAILABLE,
			    cause ? cause->message : "labd is stopping");
	return FALSE;
}
