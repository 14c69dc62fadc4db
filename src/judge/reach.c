/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which changed lines one patched kernel ran, in cases that passed. */
#include "steps.h"

#define NAMED_CASES 8

/* One kernel, and what one of its cases ran. */
typedef struct {
	LabCodeMap *map;
	const LabPlace *places;
	guint count;
	guint8 *ran;
	GHashTable *config;
	GStrv inputs;
	GArray *differing;   /* the places of the symbols whose code differs */
	GHashTable *symbols; /* from a name, without its file, to its place plus one */
} Kernel;

static void kernel_clear(Kernel *kernel)
{
	g_clear_pointer(&kernel->map, lab_code_map_free);
	g_clear_pointer(&kernel->config, g_hash_table_unref);
	g_clear_pointer(&kernel->differing, g_array_unref);
	g_clear_pointer(&kernel->symbols, g_hash_table_unref);
	g_strfreev(kernel->inputs);
	g_free(kernel->ran);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Kernel, kernel_clear)

static LabReach reach_of_lines(const Kernel *kernel, const char *path, gint64 from, gint64 to)
{
	guint first = lab_code_map_seek(kernel->map, path, (guint)from);
	guint end = lab_code_map_seek(kernel->map, path, (guint)to + 1);

	if (first >= end)
		return LAB_REACH_NOT_COMPILED;
	return memchr(kernel->ran + first, TRUE, end - first) ? LAB_REACH_RAN : LAB_REACH_MISSED;
}

static LabReach reach_of_function(const Kernel *kernel, const LabStatement *statement)
{
	return reach_of_lines(kernel, statement->path, statement->first, statement->last);
}

/* `enabled` is whether the configuration allows for it. */
static LabReach reach_of_statement(const Kernel *kernel, const LabStatement *statement,
				   gboolean enabled)
{
	LabReach own = reach_of_lines(kernel, statement->path, statement->line, statement->line);

	if (own != LAB_REACH_NOT_COMPILED || !enabled)
		return own;
	if (reach_of_lines(kernel, statement->path, statement->from, statement->to) ==
	    LAB_REACH_RAN)
		return LAB_REACH_RAN;
	return MIN(reach_of_function(kernel, statement), LAB_REACH_MISSED);
}

static const char *without_file(const char *symbol)
{
	return strchr(symbol, ':') ? strchr(symbol, ':') + 1 : symbol;
}

/* As the source names it: without its file, and without the compiler's suffix. */
static char *source_name(const char *symbol)
{
	const char *name = without_file(symbol);

	return g_strndup(name, strcspn(name, "."));
}

/* Assembler has no line table, so the symbol that holds the line stands for it. */
static LabReach reach_of_symbol(const Kernel *kernel, const LabStatement *statement)
{
	LabReach own = reach_of_lines(kernel, statement->path, statement->line, statement->line);
	guint place = statement->function ? GPOINTER_TO_UINT(g_hash_table_lookup(
						    kernel->symbols, statement->function)) :
					    0;

	if (own != LAB_REACH_NOT_COMPILED || !place)
		return own;
	return kernel->ran[place - 1] ? LAB_REACH_RAN : LAB_REACH_MISSED;
}

/* `read` is whether the build read the line's file. */
static LabReach reach_of_line(const Kernel *kernel, const LabDiffLine *line, gboolean read)
{
	gboolean enabled = lab_diff_line_is_enabled(line, kernel->config);
	LabReach reach = LAB_REACH_NOT_COMPILED;

	/* Only an added statement's own instructions can show that its needs were misread. */
	if (!read || (!enabled && (line->kind != LAB_CODE_STATEMENT || *line->sign != '+')))
		return reach;
	LAB_EACH (const LabStatement, statement, line->statements)
		reach = MAX(reach, line->kind == LAB_CODE_OPAQUE ?
					   reach_of_symbol(kernel, statement) :
					   reach_of_statement(kernel, statement, enabled));
	if (line->kind == LAB_CODE_DATA)
		return MAX(reach, LAB_REACH_MISSED);
	return line->statements->len ? reach : LAB_REACH_NO_CODE;
}

/* A line without instructions may have been compiled out, and then equal kernels say nothing of it.
 */
static gboolean is_in_doubt(const Kernel *kernel, const LabDiffLine *line)
{
	LAB_EACH (const LabStatement, statement, line->statements)
		if (reach_of_lines(kernel, statement->path, statement->from, statement->to) !=
		    LAB_REACH_NOT_COMPILED)
			return FALSE;
	return line->kind != LAB_CODE_OPAQUE && line->statements->len;
}

/* `label` is NULL for what the kernel shows before any case has run. */
static void note_reach(LabLineReach *line, LabReach reach, gboolean entered, const char *label)
{
	if (reach == LAB_REACH_RAN && line->reach != LAB_REACH_RAN)
		g_ptr_array_set_size(line->cases, 0);
	line->reach = MAX(line->reach, reach);
	if (label && reach == line->reach &&
	    (reach == LAB_REACH_RAN || (reach == LAB_REACH_MISSED && entered)) &&
	    line->cases->len < NAMED_CASES)
		lab_strings_add_unique(line->cases, label);
}

static gboolean was_entered(const Kernel *kernel, const LabDiffLine *line)
{
	return line->kind == LAB_CODE_STATEMENT && line->statements->len &&
	       reach_of_function(kernel, line->statements->pdata[0]) == LAB_REACH_RAN;
}

static void note_file(const Kernel *kernel, const LabFileChange *change, LabFileReach *file,
		      const char *label, LabCoverage *coverage)
{
	gboolean read = g_strv_contains((const char *const *)kernel->inputs, change->path);
	guint at = 0;

	LAB_EACH (const LabDiffLine, line, change->lines) {
		if (line->kind == LAB_CODE_INERT)
			continue;
		LabReach reach = reach_of_line(kernel, line, read);

		while (((LabLineReach *)file->lines->pdata[at])->line->kind == LAB_CODE_INERT)
			at++;
		note_reach(file->lines->pdata[at++], reach, was_entered(kernel, line), label);
		if (!label && reach == LAB_REACH_MISSED && is_in_doubt(kernel, line))
			coverage->same_code = FALSE;
	}
}

/* `files` has a LabFileReach for each file of `changes`. */
static void note_case(const Kernel *kernel, const LabChanges *changes, const GPtrArray *files,
		      const char *label, LabCoverage *coverage)
{
	for (guint i = 0; i < files->len; i++)
		note_file(kernel, changes->files->pdata[i], files->pdata[i], label, coverage);
	for (guint i = 0; i < kernel->differing->len; i++) {
		guint place = g_array_index(kernel->differing, guint, i);
		char *name = source_name(kernel->places[place].function);

		if (kernel->ran[place] || !g_hash_table_contains(coverage->functions, name))
			g_hash_table_insert(coverage->functions, name,
					    GINT_TO_POINTER(kernel->ran[place]));
		else
			g_free(name);
	}
}

gboolean lab_case_passed(const LabCaseResult *entry)
{
	LabVerdict verdict = entry->judgement->verdict;

	return verdict == LAB_VERDICT_PASS || verdict == LAB_VERDICT_FIXED ||
	       verdict == LAB_VERDICT_ENABLED;
}

gboolean lab_case_mark(const LabRunFolder *folder, const LabCaseResult *entry, const char *name,
		       LabCodeMap *map, guint8 *ran, GError **error)
{
	LAB_EACH (const LabObservation, seen, entry->trials[LAB_PATCHED]) {
		g_autofree char *path = lab_runfolder_path(folder, seen->trial->id, name);

		if (seen->good && seen->trial->covered && g_file_test(path, G_FILE_TEST_EXISTS) &&
		    !lab_code_map_mark(map, path, ran, error))
			return FALSE;
	}
	return TRUE;
}

static gboolean note_cases(const LabRunFolder *folder, const LabResult *result, Kernel *kernel,
			   const LabChanges *changes, const GPtrArray *files, LabCoverage *coverage,
			   GError **error)
{
	note_case(kernel, changes, files, NULL, coverage);
	LAB_EACH (const LabCaseResult, entry, result->cases) {
		if (!lab_case_passed(entry))
			continue;
		if (!lab_case_mark(folder, entry, LAB_FILE_BLOCKS, kernel->map, kernel->ran, error))
			return FALSE;
		note_case(kernel, changes, files, entry->spec->label, coverage);
		memset(kernel->ran, 0, kernel->count);
	}
	LAB_EACH (const LabCaseResult, entry, result->cases)
		if (lab_case_passed(entry) && !lab_case_mark(folder, entry, LAB_FILE_BOOT_BLOCKS,
							     kernel->map, kernel->ran, error))
			return FALSE;
	note_case(kernel, changes, files, LAB_REACHED_AT_BOOT, coverage);
	return TRUE;
}

/* The touched files, and those that use what they define. */
static LabStrings *paths_of(const LabChanges *changes)
{
	LabStrings *paths = lab_strings_new();

	lab_strings_extend(paths, changes->touched);
	LAB_EACH (const LabFileChange, file, changes->files)
		LAB_EACH (const LabDiffLine, line, file->lines)
			LAB_EACH (const LabStatement, statement, line->statements)
				if (line->kind != LAB_CODE_STATEMENT)
					lab_strings_add_unique(paths, statement->path);
	return paths;
}

static void index_functions(Kernel *kernel, GHashTable *differing)
{
	kernel->differing = g_array_new(FALSE, FALSE, sizeof(guint));
	kernel->symbols = g_hash_table_new(g_str_hash, g_str_equal);
	for (guint i = 0; i < kernel->count; i++) {
		const LabPlace *place = &kernel->places[i];

		if (!place->path && g_hash_table_contains(differing, place->function))
			g_array_append_val(kernel->differing, i);
		if (!place->path)
			g_hash_table_insert(kernel->symbols, (char *)without_file(place->function),
					    GUINT_TO_POINTER(i + 1));
	}
}

gboolean lab_judge_reach(const LabRunFolder *folder, const LabResult *result,
			 const LabChanges *changes, GHashTable *differing, const GPtrArray *files,
			 LabCoverage *coverage, GError **error)
{
	const LabBuild *build = result->builds[LAB_PATCHED];
	g_autoptr(LabStrings) paths = paths_of(changes);
	g_auto(Kernel) kernel = { 0 };

	if (!(kernel.map = lab_code_map_read(build->code_map, paths, error)) ||
	    !(kernel.config = lab_kconfig_read(build->config, error)) ||
	    !(kernel.inputs = lab_runfolder_lines(build->inputs, error)))
		return FALSE;
	kernel.places = (const LabPlace *)lab_code_map_places(kernel.map)->data;
	kernel.count = lab_code_map_places(kernel.map)->len;
	kernel.ran = g_malloc0(kernel.count + 1);
	index_functions(&kernel, differing);
	return note_cases(folder, result, &kernel, changes, files, coverage, error);
}
