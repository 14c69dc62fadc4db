/* SPDX-License-Identifier: GPL-2.0-or-later */
/* ltp:FOLDER:RUNTEST[/TEST], from a folder that LTP's `make install` has filled. */
#include "row.h"

#include <fnmatch.h>

#define INSTALLED "/lab/ltp"
#define BIN "testcases/bin"
#define RUNTEST_LIMIT (16 * LAB_MIB)
#define TIMEOUT 300.0

typedef struct {
	char *folder;
	char *runtest;
	GPtrArray *lines;      /* LabPair: the tag and command of each test that the entry names */
	json_object *metadata; /* of LTP's tests by name, or NULL */
} Selection;

static void selection_clear(Selection *selection)
{
	g_free(selection->folder);
	g_free(selection->runtest);
	g_clear_pointer(&selection->lines, g_ptr_array_unref);
	json_object_put(selection->metadata);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Selection, selection_clear)

static gboolean select_lines(const LabCase *entry, const char *name, Selection *selection,
			     GError **error)
{
	const char *rest = strrchr(name, ':') + 1, *slash = strchrnul(rest, '/');
	const char *glob = *slash ? slash + 1 : "*";

	selection->folder = g_strndup(name, (gsize)(rest - 1 - name));
	selection->runtest = g_strndup(rest, (gsize)(slash - rest));
	selection->lines = lab_pair_list();
	g_autofree char *lists = g_build_filename(selection->folder, "runtest", NULL);
	g_autofree char *path = g_build_filename(lists, selection->runtest, NULL);
	g_autofree char *about = g_build_filename(selection->folder, "metadata/ltp.json", NULL);
	g_autofree char *text = lab_file_read(path, RUNTEST_LIMIT, NULL, NULL);
	g_autoptr(LabStrings) known = text ? lab_strings_new() : lab_dir_list(lists, error);

	if (!text)
		return known && lab_tests_refuse(entry->test, selection->runtest, known, error);
	g_auto(GStrv) parts =
		g_regex_split_simple("^[ \\t]*([^#\\s][^][\\s]*)[ \\t]+(\\S[^\\r\\n]*)", text,
				     G_REGEX_MULTILINE | G_REGEX_RAW, 0);

	for (char **part = parts; part[0] && part[1]; part += 3) {
		lab_strings_add(known, part[1], NULL);
		if (fnmatch(glob, part[1], 0) == 0)
			lab_pairs_set(selection->lines, part[1], part[2]);
	}
	selection->metadata = lab_json_read(about, NULL);
	return selection->lines->len || lab_tests_refuse(entry->test, glob, known, error);
}

/* Without LTP's metadata, any test may. */
static gboolean wants_disk(const Selection *selection, const char *command)
{
	g_autofree char *program = g_strndup(command, strcspn(command, " \t"));
	json_object *about = lab_json_get(lab_json_get(selection->metadata, "tests"), program);

	for (const char *const *key =
		     LAB_ARGV("needs_device", "format_device", "mount_device", "all_filesystems");
	     *key; key++)
		if (lab_json_get(about, *key))
			return TRUE;
	return !selection->metadata;
}

/* All of LTP would not fit in a guest. Helpers are named after their test, or for the library. */
static gboolean is_needed(const Selection *selection, const char *file, gboolean scripts)
{
	if (scripts && (g_str_has_prefix(file, "tst_") || g_str_has_suffix(file, ".sh")))
		return TRUE;
	LAB_EACH (const LabPair, line, selection->lines) {
		gsize stem = strcspn(line->value, " \t" G_CSET_DIGITS);

		if (strstr(line->value, file) ||
		    (!strncmp(file, line->value, stem) && strstr(file, "_child")) ||
		    !strncmp(file, line->value, strcspn(line->value, " \t")))
			return TRUE;
	}
	return FALSE;
}

/* The paths, from LTP's folder, of the programs and data that the selected tests need. */
static LabStrings *list_files(const Selection *selection)
{
	LabStrings *files = lab_strings_new();
	gboolean scripts = FALSE;

	LAB_EACH (const LabPair, line, selection->lines)
		scripts |= strstr(line->value, ".sh") != NULL;
	for (const char *const *folder = LAB_ARGV(BIN, "testcases/data"); *folder; folder++) {
		g_autofree char *path = g_build_filename(selection->folder, *folder, NULL);
		g_autoptr(LabStrings) names = lab_dir_list(path, NULL) ?: lab_strings_new();

		LAB_EACH (const char, name, names)
			if (is_needed(selection, name, scripts))
				lab_strings_addf(files, "%s/%s", *folder, name);
	}
	return files;
}

static gboolean configure(const LabTests *tests, LabCase *entry, const char *name, GError **error)
{
	g_auto(Selection) selection = { 0 };
	g_autoptr(LabMachine) needs = lab_machine_new();

	if (!select_lines(entry, name, &selection, error))
		return FALSE;
	LAB_EACH (const LabPair, line, selection.lines) {
		if (strstr(line->value, ".sh"))
			lab_strings_add_unique(tests->scenario->packages, "bash");
		if (wants_disk(&selection, line->value) && !needs->scratch->len)
			lab_machine_add_scratch(needs, LAB_DEFAULT_SCRATCH, LAB_BUS_VIRTIO);
	}
	if (needs->scratch->len)
		lab_strings_add_unique(tests->scenario->packages, "e2fsprogs");
	lab_strings_extend(entry->machine->config, needs->config);
	lab_strings_extend(entry->machine->modules, needs->modules);
	return TRUE;
}

static void add_case(const LabTests *tests, const LabCase *entry, const Selection *selection,
		     const LabPair *line)
{
	gboolean disk = wants_disk(selection, line->value);
	g_autofree char *name =
		g_strdup_printf("%s%s/%s", lab_ltp.prefix, selection->runtest, line->name);
	g_autofree char *run = g_strdup_printf("export LTPROOT=" INSTALLED " TMPDIR=/tmp%s; %s",
					       disk ? " LTP_DEV=$LAB_SCRATCH0" : "", line->value);
	LabMachine *machine = lab_tests_add(tests, entry, name, run, TIMEOUT)->machine;

	if (disk && !machine->scratch->len)
		lab_machine_add_scratch(machine, LAB_DEFAULT_SCRATCH, LAB_BUS_VIRTIO);
}

static gboolean list(const LabTests *tests, const LabCase *entry, const char *name, GError **error)
{
	g_auto(Selection) selection = { 0 };

	if (!select_lines(entry, name, &selection, error))
		return FALSE;
	g_autofree char *own = g_strconcat(lab_ltp.prefix, selection.folder, ":", NULL);

	LAB_EACH (const LabCase, other, tests->scenario->cases)
		if (other->test && g_str_has_prefix(other->test, lab_ltp.prefix) &&
		    !g_str_has_prefix(other->test, own))
			return lab_fail(error, LAB_ERROR_INPUT,
					"%s and %s are in two copies of LTP; run them apart",
					other->test, entry->test);
	g_autoptr(LabStrings) files = list_files(&selection);

	LAB_EACH (const char, file, files) {
		g_autofree char *inside = g_build_filename(INSTALLED, file, NULL);
		g_autofree char *outside = g_build_filename(selection.folder, file, NULL);

		lab_pairs_set(tests->image->folders, inside, outside);
	}
	lab_strings_add_unique(tests->image->path, INSTALLED "/" BIN);
	LAB_EACH (const LabPair, line, selection.lines)
		add_case(tests, entry, &selection, line);
	return TRUE;
}

const LabCollection lab_ltp = { "ltp:", configure, list, .in_tree = FALSE };
