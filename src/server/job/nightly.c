/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A nightly as a job. It has no files: its tree, its suite and its history are the server's. */
#include "request.h"

LabParcel *lab_job_pack_nightly(const LabEnv *env, const LabNightlyRequest *request, GError **error)
{
	if (request->tree && job_url_is_local(request->tree)) {
		lab_fail(error, LAB_ERROR_INPUT,
			 "%s is on this host, and the server fetches a nightly's tree itself; give "
			 "a URL that it can reach, or set [nightly] tree there",
			 request->tree);
		return NULL;
	}
	if (request->suite &&
	    (strchr(request->suite, '/') || g_file_test(request->suite, G_FILE_TEST_IS_REGULAR))) {
		lab_fail(error, LAB_ERROR_INPUT,
			 "%s is a file of this host, and a nightly runs a suite of the server's; "
			 "give the name of one, or set [nightly] suite there",
			 request->suite);
		return NULL;
	}
	LabParcel *parcel = job_parcel_new(LAB_JOB_NIGHTLY, "nightly");
	json_object *nightly = json_object_new_object();

	lab_json_set(parcel->request, "nightly", nightly);
	lab_json_set_text(nightly, "tree", request->tree);
	lab_json_set_text(nightly, "suite", request->suite);
	lab_json_set_text(nightly, "time", request->time);
	lab_json_set(nightly, "arches", request->arches ? lab_json_strings(request->arches) : NULL);
	lab_json_set_bool(nightly, "again", request->again);
	lab_json_set_bool(nightly, "no_bisect", request->no_bisect);
	lab_json_set_int(nightly, "keep", request->keep);
	lab_json_set(nightly, "command",
		     request->command ? lab_json_strings(request->command) : NULL);
	return parcel;
}

static LabStrings *strings_of(json_object *array)
{
	LabStrings *list = lab_strings_new();

	LAB_JSON_EACH (item, array)
		lab_strings_add(list, json_object_get_string(item), NULL);
	return list;
}

gboolean job_execute_nightly(const LabEnv *env, json_object *request, LabJobResult *result,
			     GError **error)
{
	json_object *asked = lab_json_get(request, "nightly");
	g_autoptr(LabStrings) arches = strings_of(lab_json_get(asked, "arches"));
	g_autoptr(LabStrings) command = strings_of(lab_json_get(asked, "command"));
	const LabNightlyRequest nightly = {
		.tree = lab_json_get_text(asked, "tree"),
		.suite = lab_json_get_text(asked, "suite"),
		.time = lab_json_get_text(asked, "time"),
		.arches = arches,
		.again = lab_json_get_bool(asked, "again"),
		.no_bisect = lab_json_get_bool(asked, "no_bisect"),
		.keep = lab_json_get_int(asked, "keep"),
		.key = lab_json_get_text(request, "key"),
		.command = command->len ? command : NULL,
	};
	g_autoptr(json_object) document = lab_nightly(env, &nightly, error);

	if (!document)
		return FALSE;
	result->exit = lab_nightly_exit(document);
	result->verdict = g_strdup(lab_json_get_text(document, "verdict"));
	result->reason = g_strdup(lab_json_get_text(document, "reason"));
	result->document = g_strdup(lab_json_format(document));
	return TRUE;
}
