/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The part of a request that labd reads. */
#include "request.h"

#define TEXT_LIMIT 200

const char *const lab_job_kind_names[] = { "run", "check", "nightly", NULL };

LAB_RECORD_DEFINE(LabJobResult, lab_job_result, LAB_FIELD(LabJobResult, exit),
		  LAB_FIELD(LabJobResult, verdict), LAB_FIELD(LabJobResult, reason),
		  LAB_FIELD(LabJobResult, error), LAB_FIELD(LabJobResult, run),
		  LAB_FIELD(LabJobResult, document));

LAB_RECORD_DEFINE(JobRun, job_run, LAB_FIELD(JobRun, command), LAB_FIELD(JobRun, cwd),
		  LAB_FIELD(JobRun, tester), LAB_FIELD(JobRun, seed), LAB_FIELD(JobRun, aa),
		  LAB_FIELD(JobRun, coverage), LAB_FIELD_OF(JobRun, series, &lab_series_type),
		  LAB_FIELD(JobRun, cold), LAB_FIELD(JobRun, accel), LAB_FIELD(JobRun, backend),
		  LAB_FIELD(JobRun, debian_suite));

json_object *job_request_new(LabJobKind kind, const char *title, const char *key)
{
	json_object *request = json_object_new_object();
	g_autofree char *random = g_uuid_string_random();
	g_autofree char *line = lab_text_line(title);
	g_autofree char *cut = g_utf8_substring(line, 0, MIN(g_utf8_strlen(line, -1), TEXT_LIMIT));

	lab_json_set_int(request, "format", LAB_JOB_FORMAT);
	lab_json_set_text(request, "kind", lab_job_kind_names[kind]);
	lab_json_set_text(request, "title", cut);
	lab_json_set_int(request, "priority",
			 kind == LAB_JOB_NIGHTLY ? LAB_JOB_PRIORITY_NIGHTLY :
						   LAB_JOB_PRIORITY_USER);
	lab_json_set_text(request, "key", key ?: random);
	lab_json_set(request, "blobs", json_object_new_array());
	return request;
}

json_object *lab_job_nightly_request(const char *key)
{
	return job_request_new(LAB_JOB_NIGHTLY, "nightly", key);
}

const char *lab_job_text(json_object *request)
{
	return json_object_to_json_string_ext(request, JSON_C_TO_STRING_NOSLASHESCAPE);
}

LabStrings *job_sorted_keys(GHashTable *table)
{
	g_autofree char **keys = (char **)g_hash_table_get_keys_as_array(table, NULL);
	LabStrings *list = lab_strings_new();

	for (char **key = keys; *key; key++)
		lab_strings_add(list, *key, NULL);
	lab_strings_sort(list);
	return list;
}

gboolean job_is_hex(const char *text, gsize digits)
{
	return text && strspn(text, "0123456789abcdef") == digits && !text[digits];
}

static gboolean is_short_text(const char *text)
{
	return text && *text && g_utf8_validate(text, -1, NULL) &&
	       g_utf8_strlen(text, -1) <= TEXT_LIMIT;
}

static gboolean lists_sums(json_object *blobs)
{
	for (gsize i = 0; i < lab_json_length(blobs); i++)
		if (!job_is_hex(json_object_get_string(json_object_array_get_idx(blobs, i)),
				JOB_SUM_DIGITS))
			return FALSE;
	return json_object_is_type(blobs, json_type_array);
}

gboolean lab_job_validate(json_object *request, GError **error)
{
	json_object *priority = lab_json_get(request, "priority");
	gint64 level = json_object_get_int64(priority);

	if (lab_json_get_int(request, "format") != LAB_JOB_FORMAT)
		return lab_fail(error, LAB_ERROR_INPUT,
				"the request is not of format %d; use the labctl of this labd, %s",
				LAB_JOB_FORMAT, LAB_VERSION);
	if (lab_enum_find(lab_job_kind_names, lab_json_get_text(request, "kind")) < 0)
		return lab_fail(error, LAB_ERROR_INPUT, "\"kind\" must be run, check or nightly");
	if (!is_short_text(lab_json_get_text(request, "title")) ||
	    !is_short_text(lab_json_get_text(request, "key")))
		return lab_fail(error, LAB_ERROR_INPUT,
				"\"title\" and \"key\" must be text of 1 to %d characters",
				TEXT_LIMIT);
	if (!json_object_is_type(priority, json_type_int) || level < 0 ||
	    level > LAB_JOB_PRIORITY_MAX)
		return lab_fail(error, LAB_ERROR_INPUT, "the priority must be from 0 to %d",
				LAB_JOB_PRIORITY_MAX);
	return lists_sums(lab_json_get(request, "blobs")) ||
	       lab_fail(error, LAB_ERROR_INPUT,
			"\"blobs\" must be a list of SHA-256 sums in lower case");
}
