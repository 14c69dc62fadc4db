/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The groups of one architecture and profile share their options, so that they share two kernels.
 */
#include "plan.h"

#include "lab/collections.h"

#define NAMED_OPTIONS 6

static gboolean are_alike(const LabGroup *one, const LabGroup *other)
{
	return g_str_equal(one->scenario->arch, other->scenario->arch) &&
	       g_str_equal(lab_group_profile(one)->name, lab_group_profile(other)->name);
}

static gboolean only_measures(const LabGroup *group)
{
	LAB_EACH (const LabCase, spec, group->scenario->cases)
		if (!spec->measure)
			return FALSE;
	return group->suite;
}

/* A suite's costs are of the code that any kernel has, once another kernel tests the rest. */
gboolean check_group_gets_options(const GPtrArray *groups, const LabGroup *group)
{
	gboolean others = FALSE;

	LAB_EACH (const LabGroup, other, groups) {
		if (only_measures(other) ||
		    !g_str_equal(other->scenario->arch, group->scenario->arch))
			continue;
		if (are_alike(other, group))
			return TRUE;
		others = TRUE;
	}
	return !others;
}

/* The options that the picked tests will ask for. */
static LabStrings *options_of_tests(const LabEnv *env, const LabGroup *group, GError **error)
{
	g_autoptr(LabScenario) copy = lab_scenario_copy(group->scenario);
	guint known = lab_group_profile(group)->options->len;
	LabKernelRequest last = { .arch = lab_arch_find(copy->arch),
				  .side = copy->sides->pdata[copy->sides->len - 1] };
	g_autoptr(LabStrings) lines = lab_strings_new();

	if (!lab_collections_configure(&(LabTests){ env, copy, .request = &last }, error))
		return NULL;
	const LabStrings *options = ((const LabCase *)copy->cases->pdata[0])->profile->options;

	for (guint i = known; i < options->len; i++)
		lab_strings_add(lines, options->pdata[i], NULL);
	LAB_EACH (const LabCase, spec, copy->cases)
		LAB_EACH (const char, line, spec->machine->config)
			lab_strings_add_unique(lines, line);
	return g_steal_pointer(&lines);
}

static void add_to_alike(const GPtrArray *groups, const LabGroup *model, const LabStrings *lines,
			 gboolean told)
{
	g_autoptr(LabStrings) some = lab_strings_new();

	for (guint i = lines->len - MIN(lines->len, NAMED_OPTIONS); i < lines->len; i++)
		lab_strings_add(some, lines->pdata[i], NULL);
	g_autofree char *list = lab_strings_join(some, " ");

	LAB_EACH (LabGroup, group, groups) {
		if (!are_alike(group, model))
			continue;
		check_scenario_add_options(group->scenario, lines);
		g_autofree char *why =
			g_strdup_printf("%s; with %s%s for the changed lines", group->why, list,
					lines->len > some->len ? " and more" : "");

		if (told && lines->len)
			lab_text_set(&group->why, why);
	}
}

static gboolean is_first_of_its_kind(const GPtrArray *groups, const LabGroup *group)
{
	LAB_EACH (const LabGroup, other, groups)
		if (are_alike(other, group))
			return other == group;
	return TRUE;
}

/* Sets *blind if the change is all in source files that the group's baseline does not read. */
static gboolean find_blindness(const LabEnv *env, const LabSeries *series, const LabGroup *group,
			       gboolean *blind, GError **error)
{
	g_autoptr(LabScenario) baseline = lab_scenario_copy(group->scenario);

	LAB_EACH (const char, path, series->touched)
		if (lab_path_matters(path) && !g_str_has_suffix(path, ".c"))
			return TRUE;
	g_ptr_array_set_size(baseline->sides, 1);
	g_autoptr(GPtrArray) builds = lab_run_build(env, baseline, error);
	const LabBuild *build = builds ? builds->pdata[0] : NULL;

	if (!build || build->status != LAB_BUILD_OK)
		return build != NULL;
	g_auto(GStrv) inputs = lab_runfolder_lines(build->inputs, error);

	*blind = inputs != NULL;
	LAB_EACH (const char, path, series->touched)
		*blind = *blind && !g_strv_contains((const char *const *)inputs, path);
	return inputs != NULL;
}

static gboolean drop_blind_groups(const LabEnv *env, const LabSeries *series, GPtrArray *groups,
				  GError **error)
{
	for (guint i = groups->len; i-- > 0;) {
		const LabGroup *group = groups->pdata[i];
		gboolean blind = FALSE;

		if (!check_group_gets_options(groups, group) &&
		    !find_blindness(env, series, group, &blind, error))
			return FALSE;
		if (!blind)
			continue;
		lab_note(env, "Leaving out %s, as its kernel has none of the touched files",
			 group->scenario->name);
		g_ptr_array_remove_index(groups, i);
	}
	return TRUE;
}

gboolean check_settle_kernels(const CheckRepo *repo, const LabSeries *series,
			      const LabChanges *changes, GPtrArray *groups, GError **error)
{
	LAB_EACH (const LabGroup, group, groups) {
		if (!group->choices->len)
			continue;
		g_autoptr(LabStrings) lines = options_of_tests(repo->env, group, error);

		if (!lines)
			return FALSE;
		add_to_alike(groups, group, lines, FALSE);
	}
	LAB_EACH (const LabGroup, group, groups) {
		if (!is_first_of_its_kind(groups, group) ||
		    !check_group_gets_options(groups, group))
			continue;
		g_autoptr(CheckOptions) options =
			check_options_new(repo, lab_arch_find(group->scenario->arch), changes);
		g_autoptr(LabStrings) lines =
			check_options_settle(options, group->scenario, series->must_compile, error);

		if (!lines)
			return FALSE;
		add_to_alike(groups, group, lines, TRUE);
	}
	return drop_blind_groups(repo->env, series, groups, error);
}
