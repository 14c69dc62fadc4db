/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The functions whose counts moved. Code that only changed its place is no move, so a function is
 * set against the caller that it was inlined into, or the one that replaced it. Counts only ever
 * pass from one row to another, so the rows always add up to the whole change.
 */
#include "lab/analyze.h"

#include <math.h>

#define MOST_ROWS 100
#define RENAMED_WITHIN 0.25 /* of its count, a function's successor may differ by this much */

typedef struct {
	LabMove *move;
	gboolean ran[LAB_SIDES];
	const char *file;
	GHashTable *inlined[LAB_SIDES];
} Row;

static void row_free(void *data)
{
	Row *row = data;

	lab_move_free(row->move);
	for (int side = 0; side < LAB_SIDES; side++)
		g_hash_table_unref(row->inlined[side]);
	g_free(row);
}

static double *count_of(const Row *row, int side)
{
	return side == LAB_PATCHED ? &row->move->patched : &row->move->baseline;
}

/* How much more it costs on that side than on the other. */
static double excess(const Row *row, int side)
{
	return *count_of(row, side) - *count_of(row, !side);
}

/* The compiler's copies and parts of a function, such as foo.isra.0 and foo.cold, are that
 * function. */
static Row *row_for(GPtrArray *rows, GHashTable *by_name, const char *symbol)
{
	g_autofree char *name = g_strndup(symbol, 1 + strcspn(symbol + 1, "."));
	Row *row = g_hash_table_lookup(by_name, name);

	if (row)
		return row;
	row = g_new0(Row, 1);
	row->move = lab_move_new();
	row->move->name = g_steal_pointer(&name);
	for (int side = 0; side < LAB_SIDES; side++)
		row->inlined[side] = g_hash_table_new(g_str_hash, g_str_equal);
	g_hash_table_insert(by_name, row->move->name, row);
	g_ptr_array_add(rows, row);
	return row;
}

static GPtrArray *make_rows(const LabFunctionCounts *const counts[LAB_SIDES], const char *key)
{
	GPtrArray *rows = g_ptr_array_new_with_free_func(row_free);
	g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);

	for (int side = 0; side < LAB_SIDES; side++) {
		LAB_EACH (const LabFunctionCount, function, counts[side]->functions) {
			double count = lab_values_get(function->counts, key);

			if (!(count > 0) || !function->name || !*function->name)
				continue;
			Row *row = row_for(rows, by_name, function->name);

			*count_of(row, side) += count;
			row->ran[side] = TRUE;
			row->file = function->file ?: row->file;
			LAB_EACH (char, callee, function->inlined)
				g_hash_table_add(row->inlined[side], callee);
		}
	}
	return rows;
}

static void hand_over(const Row *from, const Row *to, int side, double count, LabStrings *names)
{
	*count_of(from, side) -= count;
	*count_of(to, side) += count;
	lab_strings_add_unique(names, from->move->name);
}

/* Of the functions that hold `callee` on the other side, the one that gained most there. */
static Row *find_caller(const GPtrArray *rows, const Row *callee, int side)
{
	const char *name = callee->move->name;
	Row *best = NULL;

	LAB_EACH (Row, row, rows)
		if (row != callee && g_hash_table_contains(row->inlined[!side], name) &&
		    (!callee->ran[!side] || !g_hash_table_contains(row->inlined[side], name)) &&
		    excess(row, !side) > (best ? excess(best, !side) : 0))
			best = row;
	return best;
}

/* `callee` costs more on `side`, perhaps only because the other side has it inlined. */
static void merge_inlined(const GPtrArray *rows, const Row *callee, int side)
{
	const Row *last = NULL;

	for (guint left = rows->len; left && excess(callee, side) > 0; left--) {
		const Row *caller = find_caller(rows, callee, side);

		if (!caller)
			break;
		hand_over(callee, caller, side, MIN(excess(callee, side), excess(caller, !side)),
			  caller->move->inlined);
		last = caller;
	}
	/* What remains of a function that is gone is the cost of calling it. */
	if (last && !callee->ran[!side])
		hand_over(callee, last, side, *count_of(callee, side), last->move->inlined);
}

static void merge_renamed(const GPtrArray *rows, const Row *old)
{
	double count = old->move->baseline, nearest = RENAMED_WITHIN * count;
	const Row *successor = NULL;

	LAB_EACH (const Row, row, rows) {
		if (row->move->baseline > 0 || g_strcmp0(row->file, old->file) != 0 ||
		    fabs(row->move->patched - count) >= nearest)
			continue;
		nearest = fabs(row->move->patched - count);
		successor = row;
	}
	if (successor)
		hand_over(old, successor, LAB_BASELINE, count, successor->move->replaced);
}

static int by_move(const void *left, const void *right)
{
	const Row *a = *(const Row *const *)left, *b = *(const Row *const *)right;
	double first = fabs(excess(a, LAB_PATCHED)), second = fabs(excess(b, LAB_PATCHED));

	return (first < second) - (first > second) ?: strcmp(a->move->name, b->move->name);
}

static void merge_moved_code(GPtrArray *rows)
{
	g_ptr_array_sort(rows, by_move);
	LAB_EACH (const Row, row, rows)
		merge_inlined(rows, row, excess(row, LAB_PATCHED) > 0 ? LAB_PATCHED : LAB_BASELINE);
	LAB_EACH (const Row, row, rows)
		if (row->file && !row->ran[LAB_PATCHED])
			merge_renamed(rows, row);
	g_ptr_array_sort(rows, by_move);
}

static gboolean has_key(const LabFunctionCounts *counts, const char *key)
{
	LAB_EACH (const LabFunctionCount, function, counts->functions)
		if (lab_values_get(function->counts, key) > 0)
			return TRUE;
	return FALSE;
}

LabBreakdown *lab_break_down(const LabMetric *metric,
			     const LabFunctionCounts *const counts[LAB_SIDES])
{
	g_autofree char *span = g_strconcat(LAB_SPAN_KEY, metric->name, NULL);
	LabBreakdown *breakdown = lab_breakdown_new();
	gboolean own_counter = metric->counter && (has_key(counts[LAB_BASELINE], metric->name) ||
						   has_key(counts[LAB_PATCHED], metric->name));

	breakdown->counter =
		g_strdup(own_counter ? metric->name : lab_counter_names[LAB_INSN_KERNEL]);
	breakdown->span = has_key(counts[LAB_BASELINE], span) && has_key(counts[LAB_PATCHED], span);
	g_autoptr(GPtrArray) rows = make_rows(counts, breakdown->span ? span : breakdown->counter);

	merge_moved_code(rows);
	LAB_EACH (const Row, row, rows) {
		breakdown->baseline += row->move->baseline;
		breakdown->patched += row->move->patched;
		if (breakdown->functions->len < MOST_ROWS && fabs(excess(row, LAB_PATCHED)) > 1e-6)
			g_ptr_array_add(breakdown->functions, lab_move_copy(row->move));
	}
	return breakdown;
}
