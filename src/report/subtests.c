/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A case's `subtests`. There may be 100,000, and an object of json-c takes a kilobyte. So a row is
 * a string, its name, that points to a result which like rows share, and is written out as an
 * object.
 */
#include "document.h"

#include <printbuf.h>

static int write_row(json_object *row, struct printbuf *out, int level, int flags)
{
	g_autoptr(json_object) name = json_object_new_string(json_object_get_string(row));
	int form = flags & ~JSON_C_TO_STRING_PRETTY;

	/* The result's own opening brace is left out. */
	return sprintbuf(out, "{ \"name\": %s,%s", json_object_to_json_string_ext(name, form),
			 json_object_to_json_string_ext(report_subtest_result(row), form) + 1);
}

static void release_result(json_object *row, void *result)
{
	json_object_put(result);
}

static json_object *shared_result(GHashTable *results, const LabSubtestVerdict *subtest)
{
	g_autoptr(json_object) result = json_object_new_object();

	lab_json_set_text(result, "verdict", lab_verdict_names[subtest->verdict]);
	lab_json_set(result, "baseline", report_counts(subtest->baseline));
	lab_json_set(result, "patched", report_counts(subtest->patched));
	const char *text = json_object_to_json_string(result);

	if (g_hash_table_contains(results, text))
		return json_object_get(g_hash_table_lookup(results, text));
	g_hash_table_insert(results, g_strdup(text), result);
	return g_steal_pointer(&result);
}

void report_add_subtests(const LabJudgement *judgement, json_object *entry)
{
	g_autoptr(GHashTable) results =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	json_object *rows = report_add_array(entry, "subtests");

	LAB_EACH (const LabSubtestVerdict, subtest, judgement->subtests) {
		json_object *row = lab_json_text(subtest->name);

		json_object_set_serializer(row, write_row, shared_result(results, subtest),
					   release_result);
		json_object_array_add(rows, row);
	}
}

json_object *report_subtest_result(json_object *row)
{
	return json_object_get_userdata(row);
}
