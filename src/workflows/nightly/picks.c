/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The tests that `check` would pick, if the tag were a series on its base. */
#include "night.h"

#include "lab/choice.h"

/* One architecture, as these kernels are the slowest to build: the host's, if the night has it. */
static const LabArch *pick_arch(const Night *night)
{
	const LabStrings *arches = night->record->arches;
	const LabArch *host = lab_arch_host();

	return host && lab_strings_contain(arches, host->name) ? host :
								 lab_arch_find(arches->pdata[0]);
}

/* A merge window changes 15,000 files. Only the lines of those that tests are known to run matter.
 */
static LabChanges *read_changes(const Night *night, const LabArch *arch, GError **error)
{
	LAB_STEP(night->env, "Reading what %s changes", night->record->tag);
	char *commits[] = { night->record->base, night->record->commit };
	g_autoptr(GPtrArray) sides = lab_side_list();
	g_autoptr(LabTestIndex) index = lab_test_index_open(night->env, error);

	if (!index)
		return NULL;
	g_autoptr(GHashTable) known = lab_test_index_files(index);

	for (gsize i = 0; i < G_N_ELEMENTS(commits); i++) {
		LabSide *side = lab_side_new();

		g_ptr_array_add(sides, side);
		side->source = lab_source_new();
		side->source->kind = LAB_SOURCE_TREE;
		side->source->spec = g_strdup(commits[i]);
		side->source->location = g_strdup(night->mirror);
		side->source->ref = g_strdup(commits[i]);
	}
	return lab_kernel_changes(night->env,
				  &(LabKernelRequest){ .arch = arch, .side = sides->pdata[0] },
				  &(LabKernelRequest){ .arch = arch, .side = sides->pdata[1] },
				  (LabChangesScope){ .only = known }, error);
}

/* A regression that is not looked for again would stay `not-tested`. */
static void add_watched(const Night *night, GPtrArray *choices)
{
	LAB_EACH (const LabRegression, regression, night->regressions) {
		LAB_EACH (const LabTrackedSymptom, symptom, regression->symptoms) {
			LabChoice choice = { .test = symptom->label,
					     .why = "it showed a regression",
					     .chosen = TRUE };

			if (g_str_equal(symptom->scenario, LAB_PICKED_TESTS) &&
			    lab_config_is_test(symptom->label))
				g_ptr_array_add(choices, lab_choice_copy(&choice));
		}
	}
}

/* They go last, and are there for their options: a kernel without those may not have the bug. */
static void add_first_night(const Night *night, const LabRegression *regression, GPtrArray *choices)
{
	g_autofree char *dir =
		g_build_filename(night->env->state_dir, "runs", regression->first_run, NULL);
	g_autoptr(LabRunFolder) folder = lab_runfolder_open(dir, NULL);

	if (!folder)
		return;
	LAB_EACH (const LabGroup, group, lab_runfolder_plan(folder)->groups)
		LAB_EACH (const LabChoice, choice, group->choices)
			if (choice->chosen)
				g_ptr_array_add(choices, lab_choice_copy(choice));
}

char *picks_write(const Night *night, GPtrArray *choices, GError **error)
{
	const LabArch *arch = pick_arch(night);
	const char *name = night->suite->test_profile;
	g_autoptr(LabProfile) profile = lab_config_profile(night->env, name, NULL, arch, error);
	g_autoptr(LabChanges) changes = profile ? read_changes(night, arch, error) : NULL;

	if (!changes)
		return NULL;
	LAB_STEP(night->env, "Picking tests");
	LabChoiceRequest request = { .read = mirror_read,
				     .data = (void *)night,
				     .git = MIRROR(night),
				     .commit = night->record->commit,
				     .seconds = budget_for_picks(night),
				     .profile = profile };
	g_autoptr(GPtrArray) chosen = lab_choose_for_changes(night->env, changes, request, error);

	if (!chosen)
		return NULL;
	add_watched(night, choices);
	g_ptr_array_extend_and_steal(choices, g_steal_pointer(&chosen));
	LAB_EACH (const LabRegression, regression, night->regressions)
		add_first_night(night, regression, choices);
	g_autoptr(json_object) document = lab_choice_document(choices, name, arch->name);
	g_autofree char *path = g_strdup_printf("%s/nightly/%s-" LAB_PICKED_TESTS ".yaml",
						night->env->state_dir, night->record->name);

	/* A night that goes on keeps the tests that its run has. */
	return g_file_test(path, G_FILE_TEST_EXISTS) || lab_json_write(path, document, error) ?
		       g_steal_pointer(&path) :
		       NULL;
}
