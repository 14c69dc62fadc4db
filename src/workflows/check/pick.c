/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Picks architectures and scenarios by the paths that a series touches. */
#include "plan.h"

#include "lab/choice.h"

#define FOR_TESTS 0.6 /* of --time; the rest is for the suite, and for error paths */
#define BOOT_SCENARIO                                                                      \
	"{name: each-patch, description: The kernel builds and boots after every patch., " \
	"kernels: {profile: timing}, trials: 1, cases: [{name: boot, run: 'true'}]}"

typedef struct {
	const CheckRepo *repo;
	const LabCheckRequest *request;
	const CheckSeries *series;
	const LabChanges *changes;
	LabOverrides overrides;
	GPtrArray *arches; /* LabPair: each name, with the reason for it */
	GPtrArray *groups;
	const char *test_profile; /* the suite's, or NULL */
} Picking;

static gboolean take_given_arches(Picking *picking, const LabStrings *names, GError **error)
{
	LAB_EACH (const char, name, names) {
		const LabArch *arch = lab_arch_require(name, error);

		if (!arch) {
			g_prefix_error(error, "--arch: ");
			return FALSE;
		}
		lab_pairs_set(picking->arches, arch->name, "by --arch");
	}
	return TRUE;
}

static gboolean pick_arches(Picking *picking, GError **error)
{
	const LabStrings *given = picking->request->overrides.arches;
	const LabArch *host = lab_arch_host();
	gboolean generic = FALSE;

	if (given && given->len)
		return take_given_arches(picking, given, error);
	LAB_EACH (const char, path, picking->series->about->touched) {
		const LabArch *arch = lab_path_arch(path);
		g_autofree char *reason = g_strconcat("for ", path, NULL);

		if (!lab_path_matters(path))
			continue;
		generic |= !arch;
		if (arch && !lab_pairs_get(picking->arches, arch->name))
			lab_pairs_set(picking->arches, arch->name, reason);
	}
	if (host && (generic || !picking->arches->len))
		lab_pairs_set(picking->arches, host->name, "as the host's architecture");
	return picking->arches->len ||
	       lab_fail(error, LAB_ERROR_INPUT,
			"labctl has no guests of this host's architecture; pass --arch");
}

/* The group has the baseline and the whole series as its sides. */
static LabGroup *add_group(Picking *picking, const LabScenario *scenario, const char *why)
{
	const char *arch_reason = lab_pairs_get(picking->arches, scenario->arch);
	LabGroup *group = lab_group_new();

	group->scenario = lab_scenario_copy(scenario);
	group->time = picking->request->time;
	group->why = g_strdup_printf("%s; %s %s", why, scenario->arch,
				     arch_reason ?: "as the scenario says");
	g_ptr_array_set_size(group->scenario->sides, 0);
	g_ptr_array_add(group->scenario->sides,
			check_series_side(picking->repo, picking->series, 0, "baseline"));
	g_ptr_array_add(group->scenario->sides,
			check_series_side(picking->repo, picking->series,
					  picking->series->steps->len, "patched"));
	g_ptr_array_add(picking->groups, group);
	return group;
}

static LabStrings *picked_arches(const Picking *picking)
{
	LabStrings *arches = lab_strings_new();

	LAB_EACH (const LabPair, arch, picking->arches)
		lab_strings_add(arches, arch->name, NULL);
	return arches;
}

static gboolean add_each(Picking *picking, GError **error)
{
	const CheckSeries *series = picking->series;
	g_autoptr(LabStrings) arches = picked_arches(picking);
	LabOverrides overrides = picking->overrides;

	overrides.arches = arches;
	g_autoptr(GPtrArray) scenarios = lab_config_parse_scenario(
		picking->repo->env, "--each", BOOT_SCENARIO, &overrides, error);

	if (!scenarios)
		return FALSE;
	LAB_EACH (const LabScenario, scenario, scenarios) {
		GPtrArray *sides =
			add_group(picking, scenario, "asked for by --each")->scenario->sides;

		g_ptr_array_set_size(sides, 1);
		for (guint i = 1; i <= series->steps->len; i++) {
			g_autofree char *slug =
				lab_text_slug(series->about->subjects->pdata[i - 1]);
			g_autofree char *name = g_strdup_printf("patch-%u-%.40s", i, slug);

			g_ptr_array_add(sides, check_series_side(picking->repo, series, i, name));
		}
	}
	return TRUE;
}

/* On those of its architectures that were picked, or on all of them if none was. */
static gboolean add_named(Picking *picking, const char *name, GError **error)
{
	const LabEnv *env = picking->repo->env;
	g_autofree char *path = lab_config_find_scenario(env, name, error);
	g_autoptr(GPtrArray) scenarios =
		path ? lab_config_load_scenario(env, path, &picking->overrides, error) : NULL;
	gboolean overlap = FALSE;

	if (!scenarios)
		return FALSE;
	LAB_EACH (const LabScenario, scenario, scenarios)
		overlap |= lab_pairs_get(picking->arches, scenario->arch) != NULL;
	LAB_EACH (const LabScenario, scenario, scenarios)
		if (!overlap || lab_pairs_get(picking->arches, scenario->arch))
			add_group(picking, scenario, "named by --scenario");
	return TRUE;
}

static gboolean is_picked(const Picking *picking, const LabScenario *scenario)
{
	LAB_EACH (const LabGroup, group, picking->groups)
		if (!g_strcmp0(group->scenario->path, scenario->path) &&
		    g_str_equal(group->scenario->arch, scenario->arch))
			return TRUE;
	return FALSE;
}

/* NULL if there is no reason to run it. */
static char *reason_to_run(const Picking *picking, const LabSuite *suite, const char *file,
			   const LabScenario *scenario)
{
	if (!lab_pairs_get(picking->arches, scenario->arch) || is_picked(picking, scenario))
		return NULL;
	if (lab_strings_contain(suite->always, file))
		return g_strdup_printf("the %s suite always runs it", suite->name);
	const char *path = lab_scenario_covered_path(scenario, picking->series->about->touched);

	return path ? g_strdup_printf("it covers %s", path) : NULL;
}

static char *read_patched(const char *path, void *repo)
{
	return check_repo_read(repo, path);
}

static GPtrArray *choose_tests(const Picking *picking, const LabProfile *profile, GError **error)
{
	LabChoiceRequest request = { .read = read_patched,
				     .data = (void *)picking->repo,
				     .git = &picking->repo->patched,
				     .seconds = FOR_TESTS * picking->request->time /
						picking->arches->len,
				     .profile = profile };

	return lab_choose_for_changes(picking->repo->env, picking->changes, request, error);
}

static gboolean add_tests(Picking *picking, const char *profile_name, const char *arch,
			  GError **error)
{
	const LabEnv *env = picking->repo->env;
	g_autoptr(LabProfile) profile = lab_config_profile(
		env, picking->overrides.profile ?: profile_name, NULL, lab_arch_find(arch), error);
	g_autoptr(GPtrArray) choices = profile ? choose_tests(picking, profile, error) : NULL;
	LabOverrides overrides = picking->overrides;

	if (!choices || !choices->len)
		return choices != NULL;
	overrides.arches = NULL;
	g_autoptr(json_object) document = lab_choice_document(choices, profile_name, arch);
	g_autoptr(GPtrArray) scenarios = lab_config_parse_scenario(
		env, "the picked tests", lab_json_format(document), &overrides, error);

	if (!scenarios)
		return FALSE;
	LabGroup *group = add_group(picking, scenarios->pdata[0],
				    "the kernel's own tests for the changed code");

	lab_choice_make_optional(group->scenario);
	group->suite = TRUE;
	g_ptr_array_extend_and_steal(group->choices, g_steal_pointer(&choices));
	return TRUE;
}

static gboolean is_measured(const LabScenario *scenario)
{
	LAB_EACH (const LabCase, spec, scenario->cases)
		if (spec->measure)
			return TRUE;
	return FALSE;
}

/* Checkers find what a test alone would miss, and would distort what is measured. */
static GPtrArray *load_for_suite(const Picking *picking, const LabSuite *suite, const char *file,
				 GError **error)
{
	const LabEnv *env = picking->repo->env;
	LabOverrides overrides = picking->overrides;

	/* A suite never takes a scenario to an architecture that it was not written for. */
	overrides.arches = NULL;
	g_autoptr(GPtrArray) scenarios = lab_config_load_scenario(env, file, &overrides, error);

	if (!scenarios || !suite->test_profile || overrides.profile ||
	    !lab_strings_contain(suite->always, file) || is_measured(scenarios->pdata[0]))
		return g_steal_pointer(&scenarios);
	overrides.profile = suite->test_profile;
	return lab_config_load_scenario(env, file, &overrides, error);
}

static gboolean add_suite(Picking *picking, const LabSuite *suite, GError **error)
{
	LAB_EACH (const char, file, suite->scenarios) {
		g_autoptr(GPtrArray) scenarios = load_for_suite(picking, suite, file, error);

		if (!scenarios)
			return FALSE;
		LAB_EACH (const LabScenario, scenario, scenarios) {
			g_autofree char *why = reason_to_run(picking, suite, file, scenario);

			if (why)
				add_group(picking, scenario, why)->suite = TRUE;
		}
	}
	LAB_EACH (const LabPair, arch, picking->arches)
		if (suite->test_profile && !picking->changes->cosmetic &&
		    !add_tests(picking, suite->test_profile, arch->name, error))
			return FALSE;
	return TRUE;
}

/* On the profile of the suite's own tests, so that they share its kernels. */
static gboolean add_reproducers(Picking *picking, GError **error)
{
	const LabCheckRequest *request = picking->request;
	g_autoptr(LabStrings) arches = picked_arches(picking);
	LabOverrides overrides = picking->overrides;

	if (!request->load_reproducers)
		return TRUE;
	overrides.arches = arches;
	overrides.profile = overrides.profile ?: picking->test_profile;
	g_autoptr(GPtrArray) scenarios =
		request->load_reproducers(&overrides, request->data, error);

	for (guint i = 0; scenarios && i < scenarios->len; i++)
		add_group(picking, scenarios->pdata[i], "named by --scenario");
	return scenarios != NULL;
}

GPtrArray *check_pick_groups(const CheckRepo *repo, const LabCheckRequest *request,
			     const CheckSeries *series, const LabChanges *changes, GError **error)
{
	g_autoptr(GPtrArray) arches = lab_pair_list(), groups = lab_group_list();
	g_autoptr(LabStrings) patched = lab_strings_new();
	g_autofree char *base = g_strconcat(repo->path, "@", series->about->base, NULL);
	const char *suite_name = request->suite ?: request->scenarios->len ? NULL : LAB_STOCK_SUITE;
	g_autoptr(LabSuite) suite =
		suite_name ? lab_config_suite(repo->env, suite_name, error) : NULL;
	Picking picking = { repo,
			    request,
			    series,
			    changes,
			    request->overrides,
			    arches,
			    groups,
			    suite ? suite->test_profile : NULL };

	if (suite_name && !suite)
		return NULL;
	/* Stand-ins, so that the kernels that a scenario names need not exist. */
	lab_strings_add(patched, base, NULL);
	picking.overrides.baseline = base;
	picking.overrides.patched = patched;
	/* A report blames its first failing result, which then is the first patch to fail. */
	if (!pick_arches(&picking, error) || (request->each && !add_each(&picking, error)))
		return NULL;
	LAB_EACH (const char, name, request->scenarios)
		if (!add_named(&picking, name, error))
			return NULL;
	return add_reproducers(&picking, error) && (!suite || add_suite(&picking, suite, error)) ?
		       g_steal_pointer(&groups) :
		       NULL;
}
