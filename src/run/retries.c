/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Many a selftest gives its threads some milliseconds, and so fails on any emulated kernel with
 * checkers. On the instruction clock the guest is as quick as a machine of 1 GHz. So a picked test
 * that fails on the baseline too is tried there, if it ran a changed line that nothing else did.
 */
#include "internal.h"

#define FOR_A_GROUP 2

static gboolean fails_without_the_patch(const LabCaseResult *entry)
{
	const LabCase *spec = entry->spec;

	return spec->optional && !spec->fail_allocations && !spec->instruction_clock &&
	       !lab_case_passed(entry) &&
	       lab_values_get(entry->judgement->baseline->outcomes,
			      lab_outcome_names[LAB_OUTCOME_FAIL]) > 0;
}

static gboolean has_missed_line(const LabCoverage *coverage, const LabCodeMap *map,
				const guint8 *ran)
{
	LAB_EACH (const LabFileReach, file, coverage->files) {
		LAB_EACH (const LabLineReach, line, file->lines) {
			guint number = (guint)line->line->number;
			guint first = lab_code_map_seek(map, file->path, number);

			if (line->reach == LAB_REACH_MISSED &&
			    memchr(ran + first, TRUE,
				   lab_code_map_seek(map, file->path, number + 1) - first))
				return TRUE;
		}
	}
	return FALSE;
}

/* Blocks that cannot be read cost only this retry. */
static gboolean is_worth_it(const LabRunResult *run, const LabCaseResult *entry, LabCodeMap *map)
{
	g_autofree guint8 *ran = g_malloc0(lab_code_map_places(map)->len + 1);

	LAB_EACH (const LabObservation, seen, entry->trials[LAB_PATCHED]) {
		g_autofree char *path =
			lab_runfolder_path(run->folder, seen->trial->id, LAB_FILE_BLOCKS);

		lab_code_map_mark(map, path, ran, NULL);
	}
	return has_missed_line(run->coverage, map, ran);
}

static gboolean add_retry(LabRunFolder *folder, LabGroup *group, const LabCase *spec,
			  GError **error)
{
	g_autoptr(LabCase) retry = lab_case_copy(spec);

	g_free(retry->label);
	retry->label = g_strconcat(spec->label, " on the instruction clock", NULL);
	lab_text_set(&retry->name, retry->label);
	retry->instruction_clock = TRUE;
	return lab_runfolder_add_case(folder, group, retry, error);
}

gboolean lab_run_add_retries(LabRunFolder *folder, const LabRunResult *run, LabBootSet *set,
			     GError **error)
{
	const LabBuild *build = set->builds->pdata[set->builds->len - 1];
	g_autoptr(LabCodeMap) map = NULL;
	guint added = 0;

	LAB_EACH (const LabCase, spec, set->group->scenario->cases)
		if (spec->instruction_clock)
			return TRUE; /* the run was resumed */
	LAB_EACH (const LabCaseResult, entry, run->cases) {
		if (added == FOR_A_GROUP || !build->code_map || !fails_without_the_patch(entry) ||
		    !g_str_equal(entry->result->group->id, set->group->id))
			continue;
		map = map   ?:
			      lab_code_map_read(build->code_map,
						lab_runfolder_plan(folder)->series->touched, error);
		if (!map)
			return FALSE;
		if (!is_worth_it(run, entry, map))
			continue;
		if (!add_retry(folder, set->group, entry->spec, error))
			return FALSE;
		added++;
	}
	return TRUE;
}
