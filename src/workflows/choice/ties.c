/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the tree says of a path's tests: in its names, its makefiles and MAINTAINERS. */
#include "index.h"

#include <fnmatch.h>

#define COLLECTION "^TARGETS *\\+?= *([\\w/-]+)$"
#define SUITE "struct kunit_suite\\b[^;]*?\\.name\\s*=\\s*\"([\\w. -]+)\""
#define SUITE_OBJECT "^obj-\\$\\(CONFIG_\\w*(?:KUNIT|TEST)\\w*\\)\\s*\\+=\\s*([\\w/-]+)\\.o"
#define SHORTEST_STEM 3
#define MANY_PATHS 100

LAB_RECORD_DEFINE(Tie, choice_tie, LAB_FIELD(Tie, test), LAB_FIELD(Tie, why), LAB_FIELD(Tie, own),
		  LAB_FIELD(Tie, named));

typedef struct {
	const LabChoiceRequest *request;
	LabStrings *collections;
	GPtrArray *
		sections; /* LabStrings: the files of each part of MAINTAINERS that has selftests */
	LabStrings *makefiles; /* those that may build a suite; NULL for any */
	GHashTable *objects;   /* from each makefile that has been read to its suites' objects */
	GPtrArray *ties;
} Tree;

static LabStrings *find_all(const Tree *tree, const char *pattern, const char *path)
{
	g_autofree char *text = tree->request->read(path, tree->request->data);

	return lab_text_find_all(pattern, text ?: "");
}

/* Lends the tie, which may have been there. */
static Tie *add_tie(Tree *tree, const char *prefix, const char *name, gboolean own, const char *why,
		    const char *path)
{
	g_autofree char *test = g_strconcat(prefix, name, NULL);

	LAB_EACH (Tie, known, tree->ties)
		if (g_str_equal(known->test, test) && known->own >= own)
			return known;
	Tie *tie = choice_tie_new();

	tie->test = g_steal_pointer(&test);
	tie->why = g_strconcat(why, " ", path, NULL);
	tie->own = own;
	g_ptr_array_add(tree->ties, tie);
	return tie;
}

LabStrings *choice_collections(const LabChoiceRequest *request)
{
	return find_all(&(Tree){ .request = request }, COLLECTION, SELFTESTS "Makefile");
}

const char *choice_collection_of(const LabStrings *collections, const char *path)
{
	const char *best = NULL;

	if (!g_str_has_prefix(path, SELFTESTS))
		return NULL;
	path += strlen(SELFTESTS);
	LAB_EACH (const char, name, collections)
		if (g_str_has_prefix(path, name) && strchr("/*", path[strlen(name)]) &&
		    (!best || strlen(name) > strlen(best)))
			best = name;
	return best;
}

static char *stem_of(const char *path)
{
	char *stem = g_path_get_basename(path);

	*strchrnul(stem, '.') = '\0';
	return stem;
}

/* The file may be a test, or a helper of the whole collection. */
static void tie_changed_selftest(Tree *tree, const char *collection, const char *path)
{
	g_autofree char *stem = stem_of(path);
	g_autofree char *glob = g_strdup_printf("%s:%s*", collection, stem);

	if (lab_text_has("/\\w[\\w-]*\\.(c|sh|py|pkt)\\z", path))
		add_tie(tree, "kselftest:", glob, TRUE, "the change touches", path);
	add_tie(tree, "kselftest:", collection, FALSE, "the change touches", path);
}

static void tie_suites(Tree *tree, const char *source, gboolean own, const char *why,
		       const char *path)
{
	g_autoptr(LabStrings) suites = find_all(tree, SUITE, source);

	LAB_EACH (const char, suite, suites)
		add_tie(tree, "kunit:", suite, own, why, path);
}

/* A suite lies beside the code that it tests, or in tests/ there, and bears its name. */
static void tie_by_makefile(Tree *tree, const char *path, const char *subfolder)
{
	g_autofree char *folder = g_path_get_dirname(path), *stem = stem_of(path);
	g_autofree char *makefile = g_build_filename(folder, subfolder, "Makefile", NULL);
	LabStrings *objects = g_hash_table_lookup(tree->objects, makefile);

	if (!objects) {
		objects = tree->makefiles && !lab_strings_contain(tree->makefiles, makefile) ?
				  lab_strings_new() :
				  find_all(tree, SUITE_OBJECT, makefile);
		g_hash_table_insert(tree->objects, g_steal_pointer(&makefile), objects);
	}
	LAB_EACH (const char, object, objects) {
		g_autofree char *name = g_strconcat(object, ".c", NULL);
		g_autofree char *source = g_build_filename(folder, subfolder, name, NULL);

		if (strlen(stem) >= SHORTEST_STEM && strstr(object, stem))
			tie_suites(tree, source, FALSE, "the makefile builds it beside", path);
	}
}

static void tie_by_name(Tree *tree, const char *path)
{
	g_autofree char *folder = g_path_get_dirname(path), *stem = stem_of(path);
	g_autofree char *parent = g_path_get_basename(folder);

	LAB_EACH (const char, collection, tree->collections) {
		g_autofree char *name = g_path_get_basename(collection);
		/* As net/af_unix is named for net/unix. */
		const char *last = strchr(collection, '/') && strchr(name, '_') ?
					   strrchr(name, '_') + 1 :
					   name;

		/* Many a subsystem has a core. */
		if (g_str_equal(name, "core"))
			continue;
		/* A top folder, such as lib, holds too much for its name to tell anything. */
		if (g_str_equal(name, stem) ||
		    ((g_str_equal(name, parent) || g_str_equal(last, parent)) &&
		     strchr(folder, '/')))
			add_tie(tree, "kselftest:", collection, FALSE, "it is named for", path)
				->named = TRUE;
	}
}

static gboolean is_listed(const LabStrings *patterns, const char *path)
{
	LAB_EACH (const char, pattern, patterns)
		if (fnmatch(pattern, path, FNM_PATHNAME) == 0 ||
		    (g_str_has_suffix(pattern, "/") && g_str_has_prefix(path, pattern)))
			return TRUE;
	return FALSE;
}

static void tie_by_maintainers(Tree *tree, const char *path)
{
	LAB_EACH (const LabStrings, patterns, tree->sections)
		if (is_listed(patterns, path))
			LAB_EACH (const char, pattern, patterns)
				if (choice_collection_of(tree->collections, pattern))
					add_tie(tree, "kselftest:",
						choice_collection_of(tree->collections, pattern),
						FALSE, "MAINTAINERS lists it with", path);
}

static GPtrArray *read_sections(const LabChoiceRequest *request)
{
	g_autofree char *text = request->read("MAINTAINERS", request->data);
	g_auto(GStrv) parts = g_strsplit(text ?: "", "\n\n", -1);
	GPtrArray *sections = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);

	for (char **part = parts; *part; part++)
		if (strstr(*part, SELFTESTS))
			g_ptr_array_add(sections, lab_text_find_all("^F:\\s*(\\S+)", *part));
	return sections;
}

/* One search is quicker than reading the makefiles of a merge window's thousands of folders. */
static LabStrings *find_makefiles(const LabChoiceRequest *request)
{
	if (!request->git || request->paths->len < MANY_PATHS)
		return NULL;
	LabStrings *paths =
		lab_git_list(request->git,
			     LAB_ARGV("grep", "-z", "-lE", "CONFIG_[A-Za-z0-9_]*(KUNIT|TEST)",
				      request->commit ?: "--cached", "--", "*Makefile"),
			     NULL);

	/* In a commit, each is COMMIT:PATH. */
	if (paths && request->commit)
		LAB_EACH (char, path, paths)
			memmove(path, path + strlen(request->commit) + 1,
				strlen(path) - strlen(request->commit));
	return paths;
}

GPtrArray *choice_ties(const LabChoiceRequest *request)
{
	Tree tree = { request, .ties = choice_tie_list() };

	if (!request->read)
		return tree.ties;
	g_autoptr(LabStrings) collections = tree.collections = choice_collections(request);
	g_autoptr(GPtrArray) sections = tree.sections = read_sections(request);
	g_autoptr(LabStrings) makefiles = tree.makefiles = find_makefiles(request);
	g_autoptr(GHashTable) objects = tree.objects = g_hash_table_new_full(
		g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);

	LAB_EACH (const char, path, request->paths) {
		if (choice_collection_of(collections, path))
			tie_changed_selftest(&tree, choice_collection_of(collections, path), path);
		if (!lab_path_is_source(path))
			continue;
		tie_by_name(&tree, path);
		tie_by_maintainers(&tree, path);
		if (strstr(path, "test") || strstr(path, "kunit"))
			tie_suites(&tree, path, TRUE, "the change touches", path);
		tie_by_makefile(&tree, path, "");
		tie_by_makefile(&tree, path, "tests");
	}
	return tree.ties;
}
