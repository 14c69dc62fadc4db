/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A check from start to end: the series, the plan, the options, the run. */
#include "plan.h"

#include "lab/choice.h"

struct LabCheck {
	CheckRepo *repo;
	CheckSeries *series;
	LabChanges *changes;
	GPtrArray *groups;	/* LabGroup */
	GPtrArray *options;	/* LabStrings for each group, going by its profile alone */
	const char *untestable; /* why nothing is to be run, or NULL */
};

void lab_check_free(LabCheck *check)
{
	g_clear_pointer(&check->repo, check_repo_free);
	g_clear_pointer(&check->series, check_series_free);
	g_clear_pointer(&check->groups, g_ptr_array_unref);
	g_ptr_array_unref(check->options);
	lab_changes_free(check->changes);
	g_free(check);
}

/* Going by the group's profile alone, which needs no build. */
static LabStrings *guess_options(const LabCheck *check, const LabGroup *group, GError **error)
{
	g_autoptr(GHashTable) config = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(CheckOptions) options = check_options_new(
		check->repo, lab_arch_find(group->scenario->arch), check->changes);

	if (!check_group_gets_options(check->groups, group))
		return lab_strings_new();
	LAB_EACH (const char, line, lab_group_profile(group)->options) {
		g_autofree char *name = lab_option_name(line);

		if (g_str_has_suffix(line, "=n"))
			g_hash_table_remove(config, name);
		else
			g_hash_table_add(config, g_steal_pointer(&name));
	}
	return check_options_suggest(options, config, check->series->about->must_compile, 0, error);
}

static gboolean guess_all_options(LabCheck *check, GError **error)
{
	LAB_EACH (const LabGroup, group, check->groups) {
		LabStrings *options = guess_options(check, group, error);

		if (!options)
			return FALSE;
		g_ptr_array_add(check->options, options);
	}
	return TRUE;
}

static gboolean read_changes(LabCheck *check, const LabSide *baseline, const LabSide *patched,
			     GError **error)
{
	/* A tree's source is the same for every architecture. */
	LabKernelRequest before = { .arch = lab_arch_at(0), .side = baseline };
	LabKernelRequest after = { .arch = lab_arch_at(0), .side = patched };

	check->changes = lab_kernel_changes(check->repo->env, &before, &after,
					    (LabChangesScope){ 0 }, error);
	return check->changes != NULL;
}

static gboolean plan(LabCheck *check, const LabCheckRequest *request, GError **error)
{
	LabSeries *about = check->series->about;
	gboolean matters = FALSE;

	LAB_EACH (const char, path, about->touched) {
		matters |= lab_path_matters(path);
		if (lab_path_is_source(path) && !lab_strings_contain(check->series->deleted, path))
			lab_strings_add(about->must_compile, path, NULL);
	}
	g_autoptr(LabSide) baseline = check_series_side(check->repo, check->series, 0, "baseline");
	g_autoptr(LabSide) patched =
		check_series_side(check->repo, check->series, check->series->steps->len, "patched");

	about->reach = request->reach;
	if (!read_changes(check, baseline, patched, error) ||
	    !(check->groups = check_pick_groups(check->repo, request, check->series, check->changes,
						error)))
		return FALSE;
	if (!matters) {
		check->untestable = "the series touches no file that goes into a kernel of an "
				    "architecture that labctl runs";
		g_ptr_array_set_size(check->groups, 0);
	} else if (!check->groups->len) {
		check->untestable =
			"no scenario of the suite covers a file that the series touches";
	}
	return guess_all_options(check, error);
}

static LabCheck *check_open(const LabEnv *env, const char *tree, GError **error)
{
	g_autoptr(LabCheck) check = g_new0(LabCheck, 1);

	check->options = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	check->repo = check_repo_open(env, tree, error);
	return check->repo ? g_steal_pointer(&check) : NULL;
}

LabCheck *lab_check_new(const LabEnv *env, const LabCheckRequest *request, GError **error)
{
	LAB_STEP(env, "Reading the series");
	g_autoptr(LabCheck) check = check_open(env, request->tree, error);

	if (check)
		check->series = check_series_read(check->repo, request, error);
	return check && check->series && plan(check, request, error) ? g_steal_pointer(&check) :
								       NULL;
}

LabCheck *lab_check_adopt(const LabEnv *env, const LabSeries *series, const GPtrArray *groups,
			  GError **error)
{
	/* In every group the last side has the whole series. */
	const GPtrArray *sides = ((const LabGroup *)groups->pdata[0])->scenario->sides;
	const LabSide *whole = sides->pdata[sides->len - 1];

	if (whole->source->kind != LAB_SOURCE_TREE || !whole->source->ref) {
		lab_fail(error, LAB_ERROR_INPUT, "the series stands on no commit");
		return NULL;
	}
	g_autoptr(LabCheck) check = check_open(env, whole->source->location, error);

	if (!check || !(check->series = check_series_of_side(check->repo, series, whole, error)))
		return NULL;
	check->groups = lab_group_list();
	LAB_EACH (const LabGroup, group, groups)
		g_ptr_array_add(check->groups, lab_group_copy(group));
	return read_changes(check, sides->pdata[0], whole, error) &&
			       guess_all_options(check, error) ?
		       g_steal_pointer(&check) :
		       NULL;
}

LabRunRequest lab_check_request(const LabCheck *check, LabRunRequest request)
{
	request.groups = check->groups;
	request.series = check->series->about;
	return request;
}

json_object *lab_check_describe(const LabCheck *check)
{
	json_object *document = json_object_new_object(), *groups = json_object_new_array();

	lab_json_set(document, "series",
		     lab_record_to_json(&lab_series_type, check->series->about));
	lab_json_set_bool(document, "untrusted", check->series->untrusted);
	lab_json_set_text(document, "untestable", check->untestable);
	lab_json_set(document, "plan", groups);
	for (guint i = 0; i < check->groups->len; i++) {
		const LabGroup *group = check->groups->pdata[i];
		g_autoptr(LabStrings) sides = lab_strings_new();
		json_object *entry = json_object_new_object(), *tests = json_object_new_array();

		LAB_EACH (const LabSide, side, group->scenario->sides)
			lab_strings_add(sides, side->name, NULL);
		lab_json_set_text(entry, "scenario", group->scenario->name);
		lab_json_set_text(entry, "arch", group->scenario->arch);
		lab_json_set_text(entry, "why", group->why);
		lab_json_set_bool(entry, "suite", group->suite);
		lab_json_set(entry, "sides", lab_json_strings(sides));
		lab_json_set(entry, "options", lab_json_strings(check->options->pdata[i]));
		lab_json_set_text(entry, "profile", lab_group_profile(group)->name);
		lab_json_set(entry, "tests", tests);
		LAB_EACH (const LabChoice, choice, group->choices)
			json_object_array_add(tests, lab_record_to_json(&lab_choice_type, choice));
		json_object_array_add(groups, entry);
	}
	return document;
}

/* A series of makefiles or scripts has no file to look for, so the images must tell. */
static gboolean rule_out_no_effect(LabCheck *check, GError **error)
{
	LAB_EACH (const LabGroup, group, check->groups) {
		g_autoptr(GPtrArray) builds =
			lab_run_build(check->repo->env, group->scenario, error);

		if (!builds)
			return FALSE;
		LAB_EACH (const LabBuild, build, builds)
			if (build->status != LAB_BUILD_OK ||
			    g_strcmp0(build->image_sha256,
				      ((const LabBuild *)builds->pdata[0])->image_sha256) != 0)
				return TRUE;
	}
	check->untestable = "the series touches no source file, and leaves every kernel as it was";
	return TRUE;
}

LabRunResult *lab_check_run(LabCheck *check, LabRunRequest request, GError **error)
{
	if (!check->untestable &&
	    !(check->series->about->must_compile->len ?
		      check_settle_kernels(check->repo, check->series->about, check->changes,
					   check->groups, error) :
		      rule_out_no_effect(check, error)))
		return NULL;
	if (check->untestable)
		return lab_judge_nothing(check->series->about, check->untestable);
	request = lab_check_request(check, request);
	return lab_run_and_learn(check->repo->env, &request, error);
}
