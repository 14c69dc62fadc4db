/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The order of every list in a report: the worst first, and otherwise as they were run. */
#include "words.h"

static int rank_of_verdict(const char *verdict)
{
	static const char *const worst[] = { "regression", "refuted", "error", "inconclusive",
					     NULL };
	int rank = lab_enum_find(worst, verdict);

	return rank < 0 ? (int)G_N_ELEMENTS(worst) : rank;
}

static int rank_of(json_object *item)
{
	if (json_object_is_type(item, json_type_string))
		return rank_of_verdict(TEXT(report_subtest_result(item), "verdict"));
	int rank =
		MIN(rank_of_verdict(TEXT(item, "verdict")), rank_of_verdict(TEXT(item, "effect")));

	LAB_JSON_EACH (entry, AT(item, "cases"))
		rank = MIN(rank, rank_of(entry));
	return rank;
}

static int by_rank(const void *left, const void *right)
{
	return rank_of(*(json_object *const *)left) - rank_of(*(json_object *const *)right);
}

GPtrArray *report_worst_first(json_object *array)
{
	GPtrArray *items = g_ptr_array_new();

	LAB_JSON_EACH (item, array)
		g_ptr_array_add(items, item);
	g_ptr_array_sort(items, by_rank);
	return items;
}

/* Of the case at `index` over the group's results; of all its cases for G_MAXUINT. */
static int rank_in_group(const GPtrArray *results, guint index)
{
	int rank = G_MAXINT;

	LAB_EACH (json_object, result, results)
		rank = MIN(rank,
			   rank_of(index == G_MAXUINT ? result : ITEM(result, "cases", index)));
	return rank;
}

static int by_group_rank(const void *left, const void *right)
{
	return rank_in_group(*(GPtrArray *const *)left, G_MAXUINT) -
	       rank_in_group(*(GPtrArray *const *)right, G_MAXUINT);
}

GPtrArray *report_groups(json_object *report)
{
	GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	GPtrArray *group = NULL;

	LAB_JSON_EACH (result, AT(report, "results")) {
		if (!group || !IS(group->pdata[0], "group", TEXT(result, "group"))) {
			group = g_ptr_array_new();
			g_ptr_array_add(groups, group);
		}
		g_ptr_array_add(group, result);
	}
	g_ptr_array_sort(groups, by_group_rank);
	return groups;
}

static int by_case_rank(const void *left, const void *right, void *results)
{
	return rank_in_group(results, *(const guint *)left) -
	       rank_in_group(results, *(const guint *)right);
}

GArray *report_case_order(const GPtrArray *results)
{
	GArray *order = g_array_new(FALSE, FALSE, sizeof(guint));

	for (guint i = 0; i < LENGTH(results->pdata[0], "cases"); i++)
		g_array_append_val(order, i);
	g_array_sort_with_data(order, by_case_rank, (void *)results);
	return order;
}
