/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Some subtests add to their name when they fail: "ok 7 seal" becomes "not ok 7 seal: line:689".
 * Taking two tests for one could call a dropped test fixed, so every doubt keeps them apart.
 */
#include "judge.h"
#include "observe.h"

/* For each place in the list of results, the name that it has when it passes, or NULL. */
static GPtrArray *passing_names(const GPtrArray *lists)
{
	GPtrArray *names = g_ptr_array_new();

	LAB_EACH (const GPtrArray, results, lists) {
		g_ptr_array_set_size(names, (int)MAX(names->len, results->len));
		for (guint i = 0; i < results->len; i++) {
			const LabSubtest *result = results->pdata[i];

			if (!names->pdata[i] && result->status == LAB_SUBTEST_OK)
				names->pdata[i] = result->name;
		}
	}
	return names;
}

/* What is added must look like a diagnostic, with a line or a value in it. */
static gboolean extends(const LabSubtest *result, const char *passing)
{
	if (!passing || !lab_subtest_failed(result->status) ||
	    !g_str_has_prefix(result->name, passing))
		return FALSE;
	const char *added = result->name + strlen(passing);

	return *added && strchr(":,;", *added) && strpbrk(added, G_CSET_DIGITS);
}

/* A name that does not fail, or that shares a trial with the other, is a test of its own. */
static void keep_apart(GHashTable *renamed, const GPtrArray *results)
{
	g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);

	LAB_EACH (const LabSubtest, result, results)
		g_hash_table_add(taken, result->name);
	LAB_EACH (const LabSubtest, result, results) {
		char *usual = g_hash_table_lookup(renamed, result->name);

		if (usual &&
		    (!lab_subtest_failed(result->status) || !g_hash_table_add(taken, usual)))
			g_hash_table_remove(renamed, result->name);
	}
}

GHashTable *lab_judge_renamed(const LabJudge *judge)
{
	GHashTable *renamed = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) lists = g_ptr_array_new();

	LAB_EACH (const LabRound, round, judge->rounds)
		for (int side = 0; round->counts && side < LAB_SIDES; side++)
			g_ptr_array_add(lists, round->side[side]->subtests);
	g_autoptr(GPtrArray) passing = passing_names(lists);

	LAB_EACH (const GPtrArray, results, lists) {
		for (guint i = 0; i < results->len; i++) {
			const LabSubtest *result = results->pdata[i];

			if (extends(result, passing->pdata[i]))
				g_hash_table_insert(renamed, result->name, passing->pdata[i]);
		}
	}
	LAB_EACH (const GPtrArray, results, lists)
		if (g_hash_table_size(renamed))
			keep_apart(renamed, results);
	return renamed;
}
