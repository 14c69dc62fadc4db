/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * From runs' coverage to an index. A function gets the few tests that together run most of its
 * lines. A line counts for more the fewer tests run it, so a test of its error paths beats one that
 * merely passes through.
 */
#include "index.h"

#define FOR_HOT 3	 /* tests for a hot function */
#define REPEATED 0.05	 /* what a line is still worth once a listed test runs it */
#define UNFINISHED 2.0	 /* a guess at how much longer a test would have taken */
#define SPECIALIST 0.001 /* the weight of a test's share in the rest of the file */

/* From a path to a GTree from a function's name to its Lines. */
typedef GTree Reached;
/* From a line's number to a GArray of the tests that ran it. */
typedef GHashTable Lines;

static GArray *tests_of(Reached *reached, const LabPlace *place)
{
	GTree *functions = g_tree_lookup(reached, place->path);

	if (!functions)
		g_tree_insert(reached, g_strdup(place->path),
			      functions = index_tree_new((GDestroyNotify)g_hash_table_unref));
	Lines *lines = g_tree_lookup(functions, place->function);

	if (!lines)
		g_tree_insert(functions, g_strdup(place->function),
			      lines = g_hash_table_new_full(NULL, NULL, NULL,
							    (GDestroyNotify)g_array_unref));
	GArray *tests = g_hash_table_lookup(lines, GUINT_TO_POINTER(place->line));

	if (!tests)
		g_hash_table_insert(lines, GUINT_TO_POINTER(place->line),
				    tests = g_array_new(FALSE, FALSE, sizeof(guint)));
	return tests;
}

/*
 * A trial of a collection's test that can tell two kernels apart, or NULL. One with a subtest that
 * always fails still can, if others pass, and so can one that needed more time than it was given.
 */
static const LabTrial *useful_trial(const LabCaseResult *entry)
{
	const LabJudgement *judgement = entry->judgement;
	gboolean passes = lab_case_passed(entry);

	LAB_EACH (const LabSubtestVerdict, subtest, judgement->subtests)
		passes |= subtest->verdict == LAB_VERDICT_PASS && entry->effect == LAB_VERDICT_PASS;
	LAB_EACH (const LabObservation, seen, entry->trials[LAB_PATCHED])
		passes |= seen->outcome == LAB_OUTCOME_TIMEOUT && entry->effect == LAB_VERDICT_PASS;
	/* LTP's folder is one user's. */
	if (!passes || !entry->spec->test || entry->spec->fail_allocations ||
	    entry->spec->instruction_clock || g_str_has_prefix(entry->spec->test, "ltp:") ||
	    strchr(entry->spec->name, '\n'))
		return NULL;
	LAB_EACH (const LabObservation, seen, entry->trials[LAB_PATCHED])
		if (seen->trial->covered &&
		    (seen->trial->end == LAB_END_FINISHED || seen->outcome == LAB_OUTCOME_TIMEOUT))
			return seen->trial;
	return NULL;
}

/* A built-in KUnit suite runs as the kernel boots, where it cannot be told from the rest. */
static gboolean add_result(LabTestIndex *index, Reached *reached, const LabRunFolder *folder,
			   const LabResult *result, GError **error)
{
	const char *file =
		result->builds[LAB_PATCHED] ? result->builds[LAB_PATCHED]->code_map : NULL;
	double slowdown = MAX(1, lab_group_profile(result->group)->timeout_scale);
	g_autoptr(LabCodeMap) map = NULL;
	g_autofree GArray **known = NULL; /* by place */

	LAB_EACH (const LabCaseResult, entry, result->cases) {
		const LabTrial *trial = file ? useful_trial(entry) : NULL;

		if (!trial || g_hash_table_contains(index->numbers, entry->spec->name))
			continue;
		if (!map && !(map = lab_code_map_read(file, NULL, error)))
			return FALSE;
		const GArray *places = lab_code_map_places(map);
		g_autofree guint8 *ran = g_malloc0(places->len + 1);
		g_autofree char *blocks = lab_runfolder_path(folder, trial->id, LAB_FILE_BLOCKS);
		guint test =
			index_add_test(index, entry->spec->name,
				       trial->seconds / slowdown *
					       (trial->end == LAB_END_FINISHED ? 1 : UNFINISHED));

		known = known ?: g_new0(GArray *, places->len);
		if (!lab_code_map_mark(map, blocks, ran, error))
			return FALSE;
		for (guint i = 0; i < places->len; i++) {
			const LabPlace *place = &g_array_index(places, LabPlace, i);

			if (!ran[i] || !place->path || !place->function ||
			    strchr("/.", *place->path))
				continue;
			known[i] = known[i] ?: tests_of(reached, place);
			g_array_append_val(known[i], test);
		}
	}
	return TRUE;
}

/* Adds to each test's score what it runs of the function, beyond the tests in `list`. */
static void score_lines(Lines *lines, const IndexList *list, double *scores)
{
	GHashTableIter iter;
	GArray *tests;

	for (g_hash_table_iter_init(&iter, lines);
	     g_hash_table_iter_next(&iter, NULL, (void **)&tests);) {
		const guint *all = (const guint *)tests->data;
		double worth = 1.0 / tests->len;

		for (guint i = 0; i < tests->len; i++)
			for (guint listed = 0; listed < list->count; listed++)
				worth *= all[i] == list->numbers[listed] ? REPEATED : 1;
		for (guint i = 0; i < tests->len; i++)
			scores[all[i]] += worth;
	}
}

/* `in_file` has each test's score over the whole file. FALSE if none of that kind is left. */
static gboolean add_best(const LabTestIndex *index, Lines *lines, const double *in_file,
			 gboolean stressor, IndexEntry *entry)
{
	g_autofree double *scores = g_new0(double, index->tests->len);
	IndexList *list = stressor ? &entry->stressors : &entry->tests;
	double best = 0;

	score_lines(lines, list, scores);
	for (guint i = 0; i < list->count; i++)
		scores[list->numbers[i]] = 0;
	for (guint test = 0; test < index->tests->len; test++) {
		double seconds = ((const IndexTest *)index->tests->pdata[test])->seconds;
		double value = (scores[test] + SPECIALIST * in_file[test]) / (1 + seconds / SLOW);

		if (scores[test] <= 0 || index_is_stressor(index, test) != stressor)
			continue;
		entry->reach += !stressor && !list->count;
		if (value > best) {
			best = value;
			list->numbers[list->count] = test;
		}
	}
	list->count += best > 0;
	return best > 0;
}

static void add_file(LabTestIndex *index, const char *path, GTree *functions)
{
	g_autofree double *in_file = g_new0(double, index->tests->len);

	TREE_EACH (function, functions)
		score_lines(g_tree_node_value(function), &(IndexList){ 0 }, in_file);
	TREE_EACH (function, functions) {
		IndexEntry *entry = index_entry(index, path, g_tree_node_key(function));
		Lines *lines = g_tree_node_value(function);

		while (entry->tests.count < (entry->reach > INDEX_HOT ? FOR_HOT : INDEX_TESTS) &&
		       add_best(index, lines, in_file, FALSE, entry))
			;
		while (entry->stressors.count < INDEX_STRESSORS &&
		       add_best(index, lines, in_file, TRUE, entry))
			;
	}
}

LabTestIndex *index_of_runs(const GPtrArray *runs, GError **error)
{
	g_autoptr(LabTestIndex) index = index_new();
	g_autoptr(GTree) reached = index_tree_new((GDestroyNotify)g_tree_unref);

	LAB_EACH (const LabRunResult, run, runs)
		LAB_EACH (const LabResult, result, run->results)
			if (!add_result(index, reached, run->folder, result, error))
				return NULL;
	TREE_EACH (file, reached)
		add_file(index, g_tree_node_key(file), g_tree_node_value(file));
	return g_steal_pointer(&index);
}
