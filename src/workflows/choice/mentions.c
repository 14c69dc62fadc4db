/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The index knows functions, and getsockopt() is one function. A test that names the very constant
 * that stands by a changed line, such as SO_PEEK_OFF, is likely to run that line.
 */
#include "index.h"

#define CONSTANT "\\b([A-Z][A-Z0-9]*_[A-Z0-9_]+|[A-Z]{8,})\\b"
#define LISTED "^TEST_(?:GEN_)?PROGS *[+:]?=((?:.*\\\\\\n)*.*)"
#define MOST_CONSTANTS 1000
#define MOST_FILES 12 /* a constant that more of them use says nothing */

LAB_RECORD_DEFINE(Mention, choice_mention, LAB_FIELD(Mention, constant), LAB_FIELD(Mention, tests));

static void add_constants(LabStrings *constants, const char *text)
{
	g_autoptr(LabStrings) found = lab_text_find_all(CONSTANT, text);

	LAB_EACH (const char, constant, found)
		if (constants->len < MOST_CONSTANTS)
			lab_strings_add_unique(constants, constant);
}

/* The label of the `case` that a statement is in, which may lie above the diff's context. */
static void add_label(LabStrings *constants, char **lines, const LabStatement *statement)
{
	for (gint64 at = MIN(statement->line, g_strv_length(lines)); at > MAX(statement->first, 0);
	     at--) {
		const char *text = lines[at - 1];

		if (g_str_has_prefix(text + strspn(text, " \t"), "case ")) {
			add_constants(constants, text);
			return;
		}
	}
}

static LabStrings *find_constants(const LabChoiceRequest *request)
{
	LabStrings *constants = lab_strings_new();

	LAB_EACH (const LabFileChange, file, request->changes->files) {
		if (constants->len >= MOST_CONSTANTS)
			break;
		g_autofree char *text = request->read(file->path, request->data);
		g_auto(GStrv) lines = g_strsplit(text ?: "", "\n", -1);

		LAB_EACH (const LabDiffLine, line, file->lines) {
			add_constants(constants, line->text);
			if (line->kind == LAB_CODE_STATEMENT && line->statements->len)
				add_label(constants, lines, line->statements->pdata[0]);
		}
	}
	return constants;
}

/* Gives "PATH:CONSTANT" for each use, perhaps after "COMMIT:". There is none if git fails. */
static LabStrings *search(const LabChoiceRequest *request, const LabStrings *constants)
{
	g_autoptr(LabStrings) argv = lab_strings_new();

	lab_strings_add(argv, "grep", "--no-color", "--no-line-number", "--no-column", "-owFI",
			NULL);
	LAB_EACH (const char, constant, constants)
		lab_strings_add(argv, "-e", constant, NULL);
	lab_strings_add(argv, request->commit ?: "--cached", "--", SELFTESTS "*.c",
			SELFTESTS "*.sh", SELFTESTS "*.py", ":!" SELFTESTS "bpf", "include/uapi",
			"arch/*/include/uapi/*", NULL);
	return lab_git_list(request->git, lab_strings_argv(argv), NULL) ?: lab_strings_new();
}

static gboolean is_listed(const LabChoiceRequest *request, const char *collection, const char *name)
{
	g_autofree char *path = g_strconcat(SELFTESTS, collection, "/Makefile", NULL);
	g_autofree char *text = request->read(path, request->data);
	g_autoptr(LabStrings) lists = lab_text_find_all(LISTED, text ?: "");
	g_autofree char *all = lab_strings_join(lists, " ");
	g_auto(GStrv) words = g_strsplit_set(all, " \t\n", -1);

	return g_strv_contains((const char *const *)words, name);
}

/* A program that no script drives is meant to be run by hand, and most then need no argument. */
static gboolean stands_alone(const LabChoiceRequest *request, const char *collection,
			     const char *name)
{
	g_autofree char *scripts = g_strconcat(SELFTESTS, collection, "/*.sh", NULL);

	return !strchr(name, '.') &&
	       !lab_git_check(request->git,
			      LAB_ARGV("grep", "-qwF", "-e", name, request->commit ?: "--cached",
				       "--", scripts),
			      NULL);
}

/* The entry for the test that a source file makes, or NULL if it makes only a helper. */
static char *test_of(const LabTestIndex *index, const LabChoiceRequest *request,
		     const LabStrings *collections, const char *path)
{
	const char *collection = choice_collection_of(collections, path);

	if (!collection)
		return NULL;
	g_autofree char *name = g_strdup(path + strlen(SELFTESTS) + strlen(collection) + 1);

	if (strchr(name, '/'))
		return NULL;
	if (g_str_has_suffix(name, ".c"))
		*strrchr(name, '.') = '\0';
	g_autofree char *test = g_strdup_printf("kselftest:%s:%s", collection, name);

	return g_hash_table_contains(index->numbers, test) ||
			       is_listed(request, collection, name) ||
			       stands_alone(request, collection, name) ?
		       g_steal_pointer(&test) :
		       NULL;
}

/* The selftests' files, or none if no program can pass the constant, as with GFP_KERNEL. */
static LabStrings *files_with(const LabStrings *uses, const char *constant)
{
	LabStrings *files = lab_strings_new();
	gboolean exported = FALSE;

	LAB_EACH (const char, use, uses) {
		const char *path = strstr(use, SELFTESTS), *word = strrchr(use, ':');

		if (!word || !g_str_equal(word + 1, constant))
			continue;
		exported |= !path;
		if (!path || files->len > MOST_FILES)
			continue;
		g_autofree char *file = g_strndup(path, (gsize)(word - path));

		lab_strings_add_unique(files, file);
	}
	if (!exported)
		g_ptr_array_set_size(files, 0);
	return files;
}

GPtrArray *choice_mentions(const LabTestIndex *index, const LabChoiceRequest *request)
{
	GPtrArray *mentions = choice_mention_list();
	g_autoptr(LabStrings) constants = request->changes ? find_constants(request) : NULL;

	if (!constants || !constants->len)
		return mentions;
	g_autoptr(LabStrings) uses = search(request, constants);
	g_autoptr(LabStrings) collections = choice_collections(request);

	LAB_EACH (const char, constant, constants) {
		g_autoptr(LabStrings) files = files_with(uses, constant);
		g_autoptr(Mention) mention = choice_mention_new();

		mention->constant = g_strdup(constant);
		for (guint i = 0; files->len <= MOST_FILES && i < files->len; i++) {
			char *test = test_of(index, request, collections, files->pdata[i]);

			if (test)
				g_ptr_array_add(mention->tests, test);
		}
		if (mention->tests->len)
			g_ptr_array_add(mentions, g_steal_pointer(&mention));
	}
	return mentions;
}
