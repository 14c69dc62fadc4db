/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A run's coverage, over all of its patched kernels, and whether that is enough for a pass. */
#include "steps.h"

#define FUNCTIONS_LIMIT (256 * LAB_MIB)
#define SUM_LENGTH 17 /* with the blank after it */
#define NAME_START ((gsize)2 * SUM_LENGTH)

const char *const lab_reach_names[] = { "not_compiled", "no_code", "missed", "ran", NULL };

LAB_RECORD_DEFINE(LabLineReach, lab_line_reach,
		  LAB_FIELD_OF(LabLineReach, line, &lab_diff_line_type),
		  LAB_FIELD_OF(LabLineReach, reach, lab_reach_names),
		  LAB_FIELD(LabLineReach, cases));

LAB_RECORD_DEFINE(LabFileReach, lab_file_reach, LAB_FIELD(LabFileReach, path),
		  LAB_FIELD_OF(LabFileReach, lines, &lab_line_reach_type),
		  LAB_FIELD(LabFileReach, counted), LAB_FIELD(LabFileReach, ran));

void lab_coverage_free(LabCoverage *coverage)
{
	g_ptr_array_unref(coverage->files);
	g_hash_table_unref(coverage->functions);
	g_free(coverage);
}

/* The lines of a LabBuild.functions file. There is none if there is no such file. */
static LabStrings *read_sums(const char *path, GError **error)
{
	g_autoptr(GString) text =
		path ? lab_file_read_gzip(path, FUNCTIONS_LIMIT, error) : g_string_new(NULL);

	if (!text)
		return NULL;
	LabStrings *lines = lab_strings_new();

	for (char *rest = text->str, *line; (line = strsep(&rest, "\n"));)
		if (strlen(line) > NAME_START)
			lab_strings_add(lines, line, NULL);
	return lines;
}

/* The line's first or second sum, with its name. */
static char *sum_key(const char *line, gsize which)
{
	return g_strdup_printf("%.*s%s", SUM_LENGTH, line + which * SUM_LENGTH, line + NAME_START);
}

/* The names of the patched kernel's functions that the baseline does not have with the same code.
 */
static GHashTable *differing_functions(const LabResult *result, GError **error)
{
	g_autoptr(LabStrings) before = read_sums(result->builds[LAB_BASELINE]->functions, error);
	g_autoptr(LabStrings) after =
		before ? read_sums(result->builds[LAB_PATCHED]->functions, error) : NULL;
	g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	if (!after)
		return NULL;
	GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	if (!before->len || !after->len) {
		if (!result->same_image)
			g_hash_table_add(names, g_strdup(LAB_FUNCTIONS_WHOLE));
		return names;
	}
	LAB_EACH (const char, line, before) {
		g_hash_table_add(known, sum_key(line, 0));
		g_hash_table_add(known, sum_key(line, 1));
	}
	LAB_EACH (const char, line, after) {
		g_autofree char *first = sum_key(line, 0), *second = sum_key(line, 1);

		if (!g_hash_table_contains(known, first) && !g_hash_table_contains(known, second))
			g_hash_table_add(names, g_strdup(line + NAME_START));
	}
	return names;
}

/* Instrumentation may have moved the lines, so only their text is compared. */
static gboolean is_same_change(const LabFileReach *file, const LabFileChange *change)
{
	g_autoptr(GString) one = g_string_new(file->path), other = g_string_new(change->path);

	LAB_EACH (const LabLineReach, reach, file->lines)
		if (reach->line->kind != LAB_CODE_INERT)
			g_string_append_printf(one, "\n%s", reach->line->text);
	LAB_EACH (const LabDiffLine, line, change->lines)
		if (line->kind != LAB_CODE_INERT)
			g_string_append_printf(other, "\n%s", line->text);
	return g_string_equal(one, other);
}

static LabFileReach *file_for(LabCoverage *coverage, const LabFileChange *change)
{
	LAB_EACH (LabFileReach, file, coverage->files)
		if (g_str_equal(file->path, change->path) && is_same_change(file, change))
			return file;
	LabFileReach *file = lab_file_reach_new();

	file->path = g_strdup(change->path);
	LAB_EACH (const LabDiffLine, line, change->lines) {
		LabLineReach *reach = lab_line_reach_new();

		reach->line = lab_diff_line_copy(line);
		reach->reach =
			line->kind == LAB_CODE_INERT ? LAB_REACH_NO_CODE : LAB_REACH_NOT_COMPILED;
		g_ptr_array_add(file->lines, reach);
	}
	g_ptr_array_add(coverage->files, file);
	return file;
}

static gboolean add_changes(const LabRunFolder *folder, const LabResult *result,
			    LabCoverage *coverage, GError **error)
{
	g_autoptr(LabChanges) changes =
		lab_record_read(&lab_changes_type, result->builds[LAB_PATCHED]->changes, error);
	g_autoptr(GHashTable) differing = changes ? differing_functions(result, error) : NULL;
	g_autoptr(GPtrArray) files = g_ptr_array_new();

	if (!differing)
		return FALSE;
	coverage->compared = TRUE;
	coverage->unread |= changes->unread;
	coverage->same_code &=
		changes->cosmetic || !g_hash_table_contains(differing, LAB_FUNCTIONS_WHOLE);
	if (changes->cosmetic || changes->unread)
		g_hash_table_remove_all(differing);
	LAB_EACH (const LabFileChange, change, changes->files)
		g_ptr_array_add(files, file_for(coverage, change));
	return !files->len || changes->cosmetic ||
	       lab_judge_reach(folder, result, changes, differing, files, coverage, error);
}

guint *lab_judge_count_cases(const LabRunFolder *folder, const LabGroup *group, gint64 side,
			     LabCodeMap *map, GError **error)
{
	guint count = lab_code_map_places(map)->len;
	g_autofree guint *cases = g_new0(guint, count + 1);

	LAB_EACH (const LabCase, spec, group->scenario->cases) {
		g_autoptr(GPtrArray) trials = lab_runfolder_trials(folder, group, spec, error);
		g_autofree guint8 *ran = g_malloc0(count + 1);

		if (!trials)
			return NULL;
		LAB_EACH (const LabTrial, trial, trials) {
			for (const char *const *name =
				     LAB_ARGV(LAB_FILE_BLOCKS, LAB_FILE_BOOT_BLOCKS);
			     *name && trial->side == side; name++) {
				g_autofree char *path =
					lab_runfolder_path(folder, trial->id, *name);

				if (g_file_test(path, G_FILE_TEST_EXISTS) &&
				    !lab_code_map_mark(map, path, ran, error))
					return NULL;
			}
		}
		for (guint i = 0; i < count; i++)
			cases[i] += ran[i];
	}
	return g_steal_pointer(&cases);
}

/* The whole kernel's figures. A series has no use for them. */
static gboolean add_totals(const LabRunFolder *folder, const LabResult *result,
			   LabCoverage *coverage, GError **error)
{
	g_autoptr(LabCodeMap) map =
		lab_code_map_read(result->builds[LAB_PATCHED]->code_map, NULL, error);
	g_autofree guint *cases =
		map ? lab_judge_count_cases(folder, result->group, result->index[LAB_PATCHED], map,
					    error) :
		      NULL;

	for (guint i = 0; cases && i < lab_code_map_places(map)->len; i++) {
		if (!g_array_index(lab_code_map_places(map), LabPlace, i).path)
			continue;
		coverage->kernel_lines++;
		coverage->kernel_ran += cases[i] > 0;
	}
	return cases != NULL;
}

/* Lines that compile to what was there before are no change, but those that were left out may be.
 */
static void add_up(LabCoverage *coverage)
{
	LAB_EACH (const LabFileReach, file, coverage->files)
		LAB_EACH (const LabLineReach, line, file->lines)
			coverage->same_code &= line->reach != LAB_REACH_NOT_COMPILED;
	coverage->same_code &= coverage->compared;
	LAB_EACH (LabFileReach, file, coverage->files) {
		LAB_EACH (LabLineReach, line, file->lines) {
			if (coverage->same_code)
				line->reach = LAB_REACH_NO_CODE;
			file->counted += line->reach != LAB_REACH_NO_CODE;
			file->ran += line->reach == LAB_REACH_RAN;
		}
		coverage->lines += file->counted;
		coverage->ran += file->ran;
	}
	g_autoptr(GList) marks = g_hash_table_get_values(coverage->functions);

	for (const GList *mark = marks; mark; mark = mark->next)
		coverage->functions_ran += mark->data != NULL;
}

static gboolean is_enough(const LabCoverage *coverage, double share)
{
	if (coverage->same_code)
		return TRUE;
	if (!coverage->compared || coverage->unread ||
	    (!coverage->lines && !g_hash_table_size(coverage->functions)))
		return FALSE;
	LAB_EACH (const LabFileReach, file, coverage->files)
		if (file->counted && !file->ran)
			return FALSE;
	/* Rounded as the share was typed, since 0.7 times 10 is a little over 7. */
	share -= 1e-9;
	return coverage->lines ? (double)coverage->ran >= share * (double)coverage->lines :
				 (double)coverage->functions_ran >=
					 share * g_hash_table_size(coverage->functions);
}

gboolean lab_judge_coverage(LabRunResult *run, GError **error)
{
	const LabPlan *plan = lab_runfolder_plan(run->folder);
	LabCoverage *coverage = run->coverage = g_new0(LabCoverage, 1);

	coverage->files = lab_file_reach_list();
	coverage->functions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	coverage->same_code = TRUE;
	LAB_EACH (const LabResult, result, run->results) {
		const LabBuild *build = result->builds[LAB_PATCHED];

		if (!lab_result_built(result, LAB_BASELINE) ||
		    !lab_result_built(result, LAB_PATCHED) || !build->code_map)
			continue;
		if ((build->changes && !add_changes(run->folder, result, coverage, error)) ||
		    (!plan->series && !add_totals(run->folder, result, coverage, error)))
			return FALSE;
	}
	add_up(coverage);
	coverage->short_of = plan->series && plan->series->reach > 0 &&
			     !is_enough(coverage, plan->series->reach);
	return TRUE;
}
