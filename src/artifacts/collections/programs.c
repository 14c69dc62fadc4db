/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The scenario's `kselftest:` key: static selftests on the PATH, for its own cases to run. */
#include "row.h"

#define INSTALLED "/lab/kselftest"
#define NAME_PATTERN "^[\\w+-]+(/[\\w+-]+)*(:[\\w+-][\\w.+-]*)?$"

static LabStrings *list_collections(const LabTools *tools, const LabStrings *names, GError **error)
{
	g_autoptr(LabStrings) collections = lab_strings_new();

	LAB_EACH (const char, name, names) {
		g_autofree char *collection = g_strndup(name, strcspn(name, ":"));

		if (!g_regex_match_simple(NAME_PATTERN, name, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY,
					  0) ||
		    !lab_tools_has_makefile(tools, collection)) {
			lab_fail(error, LAB_ERROR_INPUT,
				 "there is no selftest %s under " LAB_SELFTESTS, name);
			return NULL;
		}
		lab_strings_add_unique(collections, collection);
	}
	return g_steal_pointer(&collections);
}

/* The collection's tests that were named, or NULL if all of it was. */
static LabStrings *named_tests(const LabStrings *names, const char *collection)
{
	g_autofree char *prefix = g_strconcat(collection, ":", NULL);

	if (lab_strings_contain(names, collection))
		return NULL;
	LabStrings *named = lab_strings_new();

	LAB_EACH (const char, name, names)
		if (g_str_has_prefix(name, prefix))
			lab_strings_add_unique(named, name + strlen(prefix));
	return named;
}

static gboolean make_all(LabTools *tools, const LabStrings *names, GError **error)
{
	g_autoptr(LabStrings) collections = list_collections(tools, names, error);

	if (!collections)
		return FALSE;
	LAB_EACH (const char, collection, collections) {
		g_autoptr(LabStrings) named = named_tests(names, collection);
		const char *diagnostic = NULL;

		if (!lab_tools_make(tools, collection, named, &diagnostic, error))
			return FALSE;
		if (diagnostic)
			return lab_fail(error, LAB_ERROR_INPUT,
					"the selftests of %s do not build: %s; %s", collection,
					diagnostic,
					strstr(diagnostic, "No rule to make") ?
						"check the names under `kselftest:`" :
						"name libraries under `packages:`, or single tests "
						"as COLLECTION:TEST");
	}
	return TRUE;
}

static void add_to_path(const LabStrings *names, LabStrings *path)
{
	g_autoptr(LabStrings) folders = lab_strings_new();

	LAB_EACH (const char, name, names)
		lab_strings_addf(folders, INSTALLED "/%.*s", (int)strcspn(name, ":/"), name);
	lab_strings_sort(folders);
	LAB_EACH (const char, folder, folders)
		lab_strings_add_unique(path, folder);
}

/* The programs that the folder has a source for, by the usual naming. */
static LabStrings *programs_in(const char *excerpt, const char *collection)
{
	g_autofree char *folder = g_build_filename(excerpt, LAB_SELFTESTS, collection, NULL);
	g_autoptr(LabStrings) files = lab_dir_list(folder, NULL) ?: lab_strings_new();
	LabStrings *programs = lab_strings_new();

	LAB_EACH (const char, file, files)
		lab_strings_addf(programs, "%.*s",
				 (int)strlen(file) - 2 * g_str_has_suffix(file, ".c"), file);
	return programs;
}

static void skip_cases_of(LabScenario *scenario, const char *name, const char *successor)
{
	g_autofree char *escaped = g_regex_escape_string(strchr(name, ':') + 1, -1);
	g_autofree char *word = g_strdup_printf("(?<![\\w.+-])%s(?![\\w.+-])", escaped);
	g_autofree char *why = g_strconcat("this tree has dropped or renamed the selftest ", name,
					   successor ? ", perhaps to " : NULL, successor, NULL);

	LAB_EACH (LabCase, spec, scenario->cases)
		if (!spec->test && g_regex_match_simple(word, spec->run, 0, 0))
			lab_text_set(&spec->lost, why);
}

/* Gives the names that the tree still has. The cases that run one of the others now skip. */
static LabStrings *drop_lost(const LabTests *tests, GError **error)
{
	g_autofree char *excerpt = lab_kernel_excerpt(tests->env, tests->request, "selftests",
						      LAB_SELFTESTS "/*", error);
	LabStrings *kept = excerpt ? lab_strings_new() : NULL;

	for (guint i = 0; excerpt && i < tests->scenario->kselftest->len; i++) {
		const char *name = tests->scenario->kselftest->pdata[i];
		g_auto(GStrv) parts = g_strsplit(name, ":", 2);
		g_autoptr(LabStrings) programs = programs_in(excerpt, parts[0]);

		if (!parts[1] || lab_strings_contain(programs, parts[1]))
			lab_strings_add(kept, name, NULL);
		else
			skip_cases_of(tests->scenario, name,
				      lab_text_nearest(parts[1], lab_strings_argv(programs)));
	}
	return kept;
}

static char *build(const LabTests *tests, const LabStrings *names, GError **error)
{
	LabToolsRequest wanted = { "selftests",	   LAB_SELFTESTS, names,
				   tests->sysroot, make_all,	  FALSE };

	return lab_kernel_tools(tests->env, tests->request, &wanted, error);
}

gboolean lab_selftest_programs_build(const LabTests *tests, GError **error)
{
	g_autoptr(LabStrings) names = g_ptr_array_ref(tests->scenario->kselftest);
	g_autoptr(GError) cause = NULL;
	g_autofree char *dir = build(tests, names, &cause);

	/* A suite is for any tree, and one lost test should not cost it all the others. */
	if (tests->any_tree && g_error_matches(cause, LAB_ERROR, LAB_ERROR_INPUT)) {
		g_clear_error(&cause);
		g_ptr_array_unref(names);
		names = drop_lost(tests, &cause);
		dir = names ? build(tests, names, &cause) : NULL;
	}
	if (!dir) {
		g_propagate_error(error, g_steal_pointer(&cause));
		return FALSE;
	}
	lab_pairs_set(tests->image->folders, INSTALLED, dir);
	add_to_path(names, tests->image->path);
	return TRUE;
}
