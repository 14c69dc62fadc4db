/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What can be said of the hosts without waiting for one: the last survey, and the leases held. */
#include "server.h"

#include "lab/vm.h"

#define SURVEY "hosts.json"

/* Each host is probed by asking it to reap, which also ends the guests of a killed worker. */
gboolean hosts_survey(const LabEnv *env, GError **error)
{
	g_autofree char *path = setup_path(env, SURVEY);
	g_autoptr(json_object) survey = json_object_new_object();

	LAB_EACH (const LabHost, host, env->hosts) {
		g_autoptr(GError) problem = NULL;
		int reaped = lab_vm_reap(env, host, &problem);
		g_autoptr(GDateTime) now = g_date_time_new_now_utc();
		g_autofree char *time = g_date_time_format(now, "%FT%TZ");
		json_object *entry = json_object_new_object();

		if (reaped > 0)
			lab_note(env, "Ended %d stray guests on %s", reaped, host->name);
		lab_json_set_text(entry, "checked", time);
		lab_json_set_text(entry, "problem", problem ? problem->message : NULL);
		lab_json_set(survey, host->uri ?: "", entry);
	}
	return !env->hosts->len || lab_json_write(path, survey, error);
}

static json_object *describe(const LabEnv *env, const LabHost *host, json_object *found)
{
	json_object *entry = json_object_new_object();
	const char *problem = lab_json_get_text(found, "problem");
	gint64 slots = host->slots ?: env->jobs;
	g_autofree char *dir = host->slots ? lab_vm_lease_dir(env, host) : g_strdup(env->lease_dir);

	lab_json_set_text(entry, "name", host->name);
	lab_json_set_text(entry, "uri", host->uri);
	lab_json_set_text(entry, "state",
			  host->uri && !found ? "unknown" :
			  problem	      ? "unreachable" :
						"reachable");
	lab_json_set_text(entry, "problem", problem);
	lab_json_set_text(entry, "checked", lab_json_get_text(found, "checked"));
	lab_json_set_int(entry, "slots", slots);
	lab_json_set_int(entry, "busy", MIN(lab_leases_count_cores(dir), slots));
	return entry;
}

/* This host comes first. It builds the kernels, even if it runs no guest. */
json_object *hosts_describe(const LabEnv *env)
{
	g_autofree char *path = setup_path(env, SURVEY);
	g_autoptr(json_object) survey = env->hosts->len ? lab_json_read(path, NULL) : NULL;
	const LabHost own = { .name = (char *)g_get_host_name() };
	json_object *hosts = json_object_new_array();

	json_object_array_add(hosts, describe(env, &own, NULL));
	LAB_EACH (const LabHost, host, env->hosts)
		json_object_array_add(hosts,
				      describe(env, host, lab_json_get(survey, host->uri ?: "")));
	return hosts;
}
