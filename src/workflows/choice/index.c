/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An index in memory and in its files. */
#include "index.h"

#define HEADING "labctl test index 1\n"
#define FILE_NAME "test-index.gz"
#define FILE_LIMIT (256 * LAB_MIB)

static void test_free(void *test)
{
	g_free(((IndexTest *)test)->name);
	g_free(test);
}

static int by_name(const void *left, const void *right, void *data)
{
	return strcmp(left, right);
}

GTree *index_tree_new(GDestroyNotify free_value)
{
	return g_tree_new_full(by_name, NULL, g_free, free_value);
}

LabTestIndex *index_new(void)
{
	LabTestIndex *index = g_new0(LabTestIndex, 1);

	index->tests = g_ptr_array_new_with_free_func(test_free);
	index->numbers = g_hash_table_new(g_str_hash, g_str_equal);
	index->files = index_tree_new((GDestroyNotify)g_tree_unref);
	return index;
}

void lab_test_index_free(LabTestIndex *index)
{
	g_tree_unref(index->files);
	g_hash_table_unref(index->numbers);
	g_ptr_array_unref(index->tests);
	g_free(index);
}

guint index_add_test(LabTestIndex *index, const char *name, double seconds)
{
	if (!g_hash_table_contains(index->numbers, name)) {
		IndexTest test = { g_strdup(name), seconds };

		g_ptr_array_add(index->tests, g_memdup2(&test, sizeof(test)));
		g_hash_table_insert(index->numbers, test.name, GUINT_TO_POINTER(index->tests->len));
	}
	return GPOINTER_TO_UINT(g_hash_table_lookup(index->numbers, name)) - 1;
}

gboolean index_is_stressor(const LabTestIndex *index, guint test)
{
	return g_str_has_prefix(((const IndexTest *)index->tests->pdata[test])->name, LAB_STRESSOR);
}

const IndexEntry *index_find(const LabTestIndex *index, const char *path, const char *function)
{
	GTree *functions = g_tree_lookup(index->files, path);

	return functions ? g_tree_lookup(functions, function) : NULL;
}

IndexEntry *index_entry(LabTestIndex *index, const char *path, const char *function)
{
	GTree *functions = g_tree_lookup(index->files, path);
	IndexEntry *entry = functions ? g_tree_lookup(functions, function) : NULL;

	if (!functions)
		g_tree_insert(index->files, g_strdup(path), functions = index_tree_new(g_free));
	if (!entry)
		g_tree_insert(functions, g_strdup(function), entry = g_new0(IndexEntry, 1));
	return entry;
}

static gboolean lists(const IndexList *list, guint test)
{
	for (guint i = 0; i < list->count; i++)
		if (list->numbers[i] == test)
			return TRUE;
	return FALSE;
}

static void add_to_entry(const LabTestIndex *index, IndexEntry *entry, guint test)
{
	gboolean stressor = index_is_stressor(index, test);
	IndexList *list = stressor ? &entry->stressors : &entry->tests;

	if (list->count < (stressor ? INDEX_STRESSORS : INDEX_TESTS) && !lists(list, test))
		list->numbers[list->count++] = test;
	entry->reach = MAX(entry->reach, entry->tests.count);
}

/* `test` is a number of the index `from`. */
static void add_from(LabTestIndex *index, IndexEntry *entry, const LabTestIndex *from, guint test)
{
	const IndexTest *about = from->tests->pdata[test];

	add_to_entry(index, entry, index_add_test(index, about->name, about->seconds));
}

/* `numbers` has the index's own number for each test of the file. */
static gboolean read_entry(LabTestIndex *index, const char *path, char *line, const GArray *numbers)
{
	const char *name = strsep(&line, " ");

	if (!path || !line)
		return FALSE;
	IndexEntry *entry = index_entry(index, path, name);
	guint reach = (guint)strtoul(line, &line, 10);

	entry->reach = MAX(entry->reach, reach);
	while (*line == ' ') {
		guint64 test = strtoul(line + 1, &line, 10);

		if (test >= numbers->len)
			return FALSE;
		add_to_entry(index, entry, g_array_index(numbers, guint, test));
	}
	return !*line;
}

/* Adds the file to what the index has. */
static gboolean index_read(LabTestIndex *index, const char *file, GError **error)
{
	g_autoptr(GString) text = lab_file_read_gzip(file, FILE_LIMIT, error);
	g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(guint));
	const char *path = NULL;

	if (!text)
		return FALSE;
	gboolean sound = g_str_has_prefix(text->str, HEADING);

	for (char *line = text->str + (sound ? strlen(HEADING) : 0), *end;
	     sound && (end = strchr(line, '\n')); line = end + 1) {
		*end = '\0';
		if (g_str_has_prefix(line, "F ")) {
			path = line + 2;
		} else if (!path && g_str_has_prefix(line, "T ")) {
			double seconds = g_ascii_strtod(line + 2, &line);
			guint number = index_add_test(index, line + (*line == ' '), seconds);

			g_array_append_val(numbers, number);
		} else {
			sound = read_entry(index, path, line, numbers);
		}
	}
	return sound || lab_fail(error, LAB_ERROR_INPUT,
				 "%s is no index of tests that this labctl knows", file);
}

static void write_list(GString *text, const IndexList *list)
{
	for (guint i = 0; i < list->count; i++)
		g_string_append_printf(text, " %u", list->numbers[i]);
}

gboolean index_write(const LabTestIndex *index, const char *path, GError **error)
{
	g_autoptr(GString) text = g_string_new(HEADING);

	LAB_EACH (const IndexTest, test, index->tests)
		g_string_append_printf(text, "T %.1f %s\n", test->seconds, test->name);
	TREE_EACH (file, index->files) {
		g_string_append_printf(text, "F %s\n", (const char *)g_tree_node_key(file));
		TREE_EACH (function, (GTree *)g_tree_node_value(file)) {
			const IndexEntry *entry = g_tree_node_value(function);

			g_string_append_printf(text, "%s %u",
					       (const char *)g_tree_node_key(function),
					       entry->reach);
			write_list(text, &entry->tests);
			write_list(text, &entry->stressors);
			g_string_append_c(text, '\n');
		}
	}
	return lab_file_write_gzip(path, text->str, text->len, error);
}

static gboolean read_local(const LabEnv *env, LabTestIndex *index, GError **error)
{
	g_autofree char *path = g_build_filename(env->state_dir, FILE_NAME, NULL);
	g_autoptr(GError) cause = NULL;

	return !g_file_test(path, G_FILE_TEST_EXISTS) || index_read(index, path, &cause) ||
	       lab_fail(error, LAB_ERROR_INPUT, "%s; remove it, and later runs make it anew",
			cause->message);
}

LabTestIndex *lab_test_index_open(const LabEnv *env, GError **error)
{
	g_autoptr(LabTestIndex) index = index_new();
	g_autofree char *shipped = g_build_filename(env->data_dir, "lab", FILE_NAME, NULL);

	return index_read(index, shipped, error) && read_local(env, index, error) ?
		       g_steal_pointer(&index) :
		       NULL;
}

/* Both lists take turns. `ours` is of `index`, and `theirs` of `part`. */
static void interleave(LabTestIndex *index, IndexEntry *merged, const IndexList *ours,
		       const LabTestIndex *part, const IndexList *theirs)
{
	for (guint i = 0; i < INDEX_TESTS; i++) {
		if (i < ours->count)
			add_to_entry(index, merged, ours->numbers[i]);
		if (i < theirs->count)
			add_from(index, merged, part, theirs->numbers[i]);
	}
}

/* A part adds nothing to a function that is hot already. */
static void merge(LabTestIndex *index, const LabTestIndex *part)
{
	TREE_EACH (file, part->files) {
		TREE_EACH (function, (GTree *)g_tree_node_value(file)) {
			const IndexEntry *other = g_tree_node_value(function);
			IndexEntry *entry = index_entry(index, g_tree_node_key(file),
							g_tree_node_key(function));
			IndexEntry merged = { .reach = entry->reach + other->reach };

			if (entry->reach > INDEX_HOT)
				continue;
			interleave(index, &merged, &entry->tests, part, &other->tests);
			interleave(index, &merged, &entry->stressors, part, &other->stressors);
			*entry = merged;
		}
	}
}

gboolean lab_test_index_make(const GPtrArray *runs, const char *path, GError **error)
{
	g_autoptr(LabTestIndex) part = index_of_runs(runs, error), index = index_new();

	if (!part || (g_file_test(path, G_FILE_TEST_EXISTS) && !index_read(index, path, error)))
		return FALSE;
	if (!part->tests->len)
		return lab_fail(
			error, LAB_ERROR_INPUT,
			"no test of a collection passed there with its coverage recorded; run "
			"some with --coverage");
	merge(index, part);
	return index_write(index, path, error);
}

/* A few tests cannot tell which is best for a function that nearly all run, so it is left alone. */
static void add_news(LabTestIndex *local, const LabTestIndex *known, const LabTestIndex *seen,
		     const char *path, GTreeNode *function)
{
	const IndexEntry *entry = g_tree_node_value(function);
	const IndexEntry *old = index_find(known, path, g_tree_node_key(function));
	const IndexList *list = old || entry->tests.count ? &entry->tests : &entry->stressors;

	for (guint i = 0; i < list->count; i++) {
		const IndexTest *test = seen->tests->pdata[list->numbers[i]];
		guint number = GPOINTER_TO_UINT(g_hash_table_lookup(known->numbers, test->name));

		if (old && (old->reach > INDEX_HOT || old->tests.count == INDEX_TESTS ||
			    (number && lists(&old->tests, number - 1))))
			continue;
		IndexEntry *new = index_entry(local, path, g_tree_node_key(function));

		new->reach = MAX(new->reach, entry->reach);
		add_from(local, new, seen, list->numbers[i]);
	}
}

static gboolean refine(const LabEnv *env, const LabRunResult *run, GError **error)
{
	g_autoptr(GPtrArray) runs = g_ptr_array_new();
	g_autofree char *path = g_build_filename(env->state_dir, FILE_NAME, NULL);

	g_ptr_array_add(runs, (void *)run);
	g_autoptr(LabTestIndex) seen = index_of_runs(runs, error);

	if (!seen || !seen->tests->len)
		return seen != NULL;
	g_autoptr(LabTestIndex) known = lab_test_index_open(env, error), local = index_new();

	if (!known || !read_local(env, local, error))
		return FALSE;
	TREE_EACH (file, seen->files)
		TREE_EACH (function, (GTree *)g_tree_node_value(file))
			add_news(local, known, seen, g_tree_node_key(file), function);
	return lab_dir_make(env->state_dir, error) && index_write(local, path, error);
}

LabRunResult *lab_run_and_learn(const LabEnv *env, const LabRunRequest *request, GError **error)
{
	LabRunResult *result = lab_run(env, request, error);
	g_autoptr(GError) cause = NULL;

	if (result && !refine(env, result, &cause))
		lab_note(env, "The index of tests was not updated: %s", cause->message);
	return result;
}

static gboolean lies_under(const char *path, const char *name)
{
	gsize length = strlen(name);

	return length && g_str_has_prefix(path, name) &&
	       (!path[length] || path[length] == '/' || name[length - 1] == '/');
}

gboolean lab_test_index_find(const LabTestIndex *index, const char *name, LabStrings *paths,
			     GPtrArray *functions)
{
	guint before = functions->len;

	TREE_EACH (file, index->files) {
		char *path = g_tree_node_key(file);

		TREE_EACH (function, (GTree *)g_tree_node_value(file)) {
			if (!lies_under(path, name) &&
			    !g_str_equal(g_tree_node_key(function), name))
				continue;
			g_ptr_array_add(functions, lab_pair_copy(&(LabPair){
							   path, g_tree_node_key(function) }));
			lab_strings_add_unique(paths, path);
		}
	}
	return functions->len > before;
}

GHashTable *lab_test_index_files(const LabTestIndex *index)
{
	GHashTable *files = g_hash_table_new(g_str_hash, g_str_equal);

	TREE_EACH (file, index->files)
		g_hash_table_add(files, g_tree_node_key(file));
	return files;
}
