/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A changed line that did not run, in a function that did, is often on an error path. So the cases
 * that reach the function are run again, with the allocations beneath it failing in turn.
 */
#include "internal.h"

#define FOR_A_FUNCTION 2 /* new cases */
#define FOR_A_GROUP 6

typedef struct {
	LabRunFolder *folder;
	const LabRunResult *run;
	LabBootSet *set;
	LabCodeMap *map;
	LabStrings *served; /* the functions */
	guint added;
} Planning;

static gboolean can_confine_failures(const LabBuild *build)
{
	g_autoptr(GHashTable) config = lab_kconfig_read(build->config, NULL);

	return config && lab_option_is_on(config, "FAILSLAB") &&
	       lab_option_is_on(config, "FAIL_PAGE_ALLOC") &&
	       lab_option_is_on(config, "FAULT_INJECTION_STACKTRACE_FILTER");
}

static gboolean can_repeat(const LabCase *spec)
{
	return !spec->measure && !spec->then && !spec->fail_allocations &&
	       spec->expect->outcome == LAB_OUTCOME_OK;
}

/* The symbols in which the case ran the function, which may have been inlined into several. */
static LabStrings *symbols_run(const Planning *planning, const LabCaseResult *entry,
			       const LabStatement *statement, GError **error)
{
	g_autofree guint8 *ran = g_malloc0(lab_code_map_places(planning->map)->len + 1);

	if (!lab_case_mark(planning->folder, entry, LAB_FILE_BLOCKS, planning->map, ran, error))
		return NULL;
	return lab_code_map_symbols(planning->map, statement->path, (guint)statement->first,
				    (guint)statement->last, ran);
}

static gboolean add_twin(Planning *planning, const LabCase *spec, const char *symbol,
			 GError **error)
{
	g_autoptr(LabCase) twin = lab_case_copy(spec);
	g_autofree char *label =
		g_strdup_printf("%s with failing allocations in %s", spec->label, symbol);

	LAB_EACH (const LabCase, known, planning->set->group->scenario->cases)
		if (g_str_equal(known->label, label))
			return TRUE;
	lab_text_set(&twin->label, label);
	lab_text_set(&twin->name, label);
	twin->fail_allocations = twin->optional = TRUE;
	twin->fail_within = g_strdup(symbol);
	twin->claim = LAB_CLAIM_NONE;
	twin->trials = 1;
	planning->added++;
	return lab_runfolder_add_case(planning->folder, planning->set->group, twin, error);
}

static gboolean serve(Planning *planning, const LabLineReach *line, GError **error)
{
	const LabStatement *statement = line->line->statements->pdata[0];
	guint most = MIN(planning->added + FOR_A_FUNCTION, FOR_A_GROUP);

	if (lab_strings_contain(planning->served, statement->function))
		return TRUE;
	lab_strings_add(planning->served, statement->function, NULL);
	LAB_EACH (const LabCaseResult, entry, planning->run->cases) {
		if (planning->added >= most || !can_repeat(entry->spec) ||
		    !g_str_equal(entry->result->group->id, planning->set->group->id) ||
		    !lab_strings_contain(line->cases, entry->spec->label))
			continue;
		g_autoptr(LabStrings) symbols = symbols_run(planning, entry, statement, error);

		if (!symbols)
			return FALSE;
		LAB_EACH (const char, symbol, symbols)
			if (planning->added < most &&
			    !add_twin(planning, entry->spec, symbol, error))
				return FALSE;
	}
	return TRUE;
}

/* A line that stands in for deleted ones says nothing of a branch that went with them. */
static gboolean may_hide_an_error_path(const LabLineReach *line)
{
	return line->line->kind == LAB_CODE_STATEMENT && line->cases->len &&
	       (line->reach == LAB_REACH_MISSED || *line->line->sign == ' ');
}

gboolean lab_run_add_error_paths(LabRunFolder *folder, const LabRunResult *run, LabBootSet *set,
				 GError **error)
{
	const LabBuild *build = set->builds->pdata[set->builds->len - 1];
	g_autoptr(LabStrings) paths = lab_strings_new(), served = lab_strings_new();
	g_autoptr(LabCodeMap) map = NULL;
	Planning planning = { folder, run, set, .served = served };

	LAB_EACH (const LabCase, spec, set->group->scenario->cases)
		if (spec->fail_within)
			return TRUE; /* the run was resumed */
	if (!build->code_map || !can_confine_failures(build))
		return TRUE;
	LAB_EACH (const LabFileReach, file, run->coverage->files)
		lab_strings_add(paths, file->path, NULL);
	LAB_EACH (const LabFileReach, file, run->coverage->files) {
		LAB_EACH (const LabLineReach, line, file->lines) {
			if (!may_hide_an_error_path(line))
				continue;
			planning.map = map =
				map ?: lab_code_map_read(build->code_map, paths, error);
			if (!map || !serve(&planning, line, error))
				return FALSE;
		}
	}
	return TRUE;
}
