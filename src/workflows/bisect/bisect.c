/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a request to a search: the commits, the scenario, and the folder that they stand for. */
#include "bisector.h"

#include "lab/image.h"

#include <math.h>

#define RAREST 10 /* times the budget: the most trials that one commit may need */

static gboolean resolve_ends(const CommitGraph *graph, const LabBisectRequest *request,
			     LabBisection *result, GError **error)
{
	result->good = graph_resolve(graph, request->good, error);
	result->bad = result->good ? graph_resolve(graph, request->bad, error) : NULL;
	g_autoptr(LabStrings) bases =
		result->bad ? graph_bases(graph, result->good, result->bad, error) : NULL;

	if (!bases)
		return FALSE;
	if (g_str_equal(result->good, result->bad))
		return lab_fail(error, LAB_ERROR_INPUT,
				"--good and --bad are the same commit, %.12s; name two",
				result->bad);
	if (!bases->len)
		return lab_fail(error, LAB_ERROR_INPUT,
				"%s and %s share no history; if the clone is shallow, deepen it",
				request->good, request->bad);
	if (lab_strings_contain(bases, result->bad))
		return lab_fail(error, LAB_ERROR_INPUT,
				"--bad %s is an ancestor of --good %s; swap them, since --good is "
				"the older end even in the search for a fix",
				request->bad, request->good);
	return TRUE;
}

static gboolean judge_metric(LabScenario *scenario, const char *metric, GError **error)
{
	for (guint i = scenario->cases->len; i--;) {
		LabMeasure *measure = ((LabCase *)scenario->cases->pdata[i])->measure;

		if (!measure) {
			g_ptr_array_remove_index(scenario->cases, i);
			continue;
		}
		g_ptr_array_set_size(measure->metrics, 0);
		lab_strings_add(measure->metrics, metric, NULL);
		/* These two kinds are counted only on request. */
		if (g_str_has_prefix(metric, "function.") ||
		    g_str_has_prefix(metric, "tracepoint."))
			lab_strings_add_unique(measure->counters, metric);
	}
	return scenario->cases->len ||
	       lab_fail(error, LAB_ERROR_INPUT,
			"--metric needs a measured case; add `measure:` to one in %s",
			scenario->path);
}

static LabScenario *read_scenario(const CommitGraph *graph, const LabBisectRequest *request,
				  const LabBisection *result, GError **error)
{
	g_autofree char *good = g_strconcat(graph->tree, "@", result->good, NULL);
	g_autoptr(LabStrings) bad = lab_strings_new(), arches = lab_strings_new();
	LabOverrides overrides = request->overrides;

	lab_strings_addf(bad, "%s@%s", graph->tree, result->bad);
	overrides.baseline = good;
	overrides.patched = bad;
	g_autoptr(GPtrArray) all =
		lab_config_load_scenario(graph->env, request->scenario, &overrides, error);

	if (!all)
		return NULL;
	LAB_EACH (const LabScenario, each, all)
		lab_strings_add(arches, each->arch, NULL);
	g_autofree char *names = lab_strings_join(arches, ", ");

	if (all->len != 1) {
		lab_fail(error, LAB_ERROR_INPUT,
			 "a bisection runs on one architecture; choose one of %s by --arch", names);
		return NULL;
	}
	return g_ptr_array_steal_index(all, 0);
}

static LabScenario *aimed_copy(const LabScenario *loaded, const LabBisection *result)
{
	LabScenario *scenario = lab_scenario_copy(loaded);

	bisector_aim(scenario->sides->pdata[0], result->good);
	bisector_aim(scenario->sides->pdata[1], result->bad);
	return scenario;
}

static LabScenario *load_scenario(const CommitGraph *graph, const LabBisectRequest *request,
				  const LabBisection *result, GError **error)
{
	g_autoptr(LabScenario) scenario = request->loaded ?
						  aimed_copy(request->loaded, result) :
						  read_scenario(graph, request, result, error);

	if (!scenario)
		return NULL;
	LAB_EACH (LabCase, spec, scenario->cases)
		lab_bisect_detach(spec);
	if (request->metric && !judge_metric(scenario, request->metric, error))
		return NULL;
	return g_steal_pointer(&scenario);
}

/* An edited reproducer or patch makes another bisection, as the old steps no longer hold. */
static char *make_key(const Bisector *bisector, GError **error)
{
	const LabScenario *scenario = bisector->scenario;
	g_autoptr(LabKey) key = lab_key_new("bisection 1");
	g_autoptr(json_object) json = lab_record_to_json(&lab_scenario_type, scenario);
	g_autofree char *sysroot = NULL, *image = NULL;

	if (scenario->packages->len) {
		sysroot = lab_image_sysroot(bisector->env, scenario, error);
		if (!sysroot)
			return NULL;
	}
	g_autofree char *root =
		lab_image_build(bisector->env, scenario, sysroot, NULL, &image, error);

	if (!root || (scenario->config->base &&
		      !lab_key_add_path(key, "config", scenario->config->base, error)))
		return NULL;
	LAB_EACH (const LabInstrument, entry, scenario->instrument)
		LAB_EACH (const char, patch, entry->alternatives)
			if (!lab_key_add_path(key, "instrument", patch, error))
				return NULL;
	lab_key_add(key, "scenario", lab_json_format(json));
	lab_key_add(key, "guest", image);
	lab_key_add(key, "accel", bisector->env->accel);
	lab_key_add(key, "metric", bisector->request->metric);
	lab_key_add(key, "fix", bisector->request->fix ? "yes" : NULL);
	if (bisector->request->build)
		lab_key_add(key, "build", "yes");
	lab_key_add_list(key, "signatures", bisector->request->signatures);
	return lab_key_text(key);
}

static Folder *open_folder(Bisector *bisector, GError **error)
{
	g_autofree char *key = make_key(bisector, error);
	g_autofree char *name = lab_text_slug(bisector->scenario->name);

	if (!key)
		return NULL;
	const char *out = bisector->request->out;
	g_autofree char *parent = g_build_filename(bisector->env->state_dir, "bisections", NULL);
	g_autofree char *usual = g_strdup_printf("%s/%s-%.12s", parent, name, key);
	g_autofree char *older = out || g_file_test(usual, G_FILE_TEST_EXISTS) ?
					 NULL :
					 upgrade_find(bisector, parent);
	char *dir = bisector->result->dir = g_canonicalize_filename(out ?: older ?: usual, NULL);

	return folder_open(bisector->env, dir, key, upgrade_continues(bisector, dir),
			   bisector->request->restart, error);
}

static gboolean find_culprit(Bisector *bisector, const CommitGraph *graph,
			     const LabStrings *excluded, GError **error)
{
	LabBisection *result = bisector->result;

	if (!(bisector->request->build ? build_examine : ends_examine)(bisector, error))
		return FALSE;
	if (result->reason)
		return TRUE;
	const LabCase *spec = bisector_case(bisector, result->target->label);
	Search search = {
		.graph = graph,
		.oracle = (bisector->request->build ? build_oracle : bisector_oracle)(bisector),
		.excluded = excluded,
		.least = spec->trials,
		.most = RAREST * spec->budget,
		.result = result,
	};

	lab_note(bisector->env, "Looking for the commit that %s %s",
		 result->target->fix && !result->target->metric ? "fixed" : "brought",
		 result->target->description);
	LAB_EACH (const LabBisectStep, step, result->steps)
		if (!words_note_step(&search, step, error))
			return FALSE;
	return search_run(&search, error);
}

LabBisection *lab_bisect(const LabEnv *env, const LabBisectRequest *request, GError **error)
{
	g_autoptr(CommitGraph) graph = graph_open(env, request->tree, error);
	g_autoptr(LabBisection) result = lab_bisection_new();

	result->format = LAB_BISECT_FORMAT;
	result->confidence = result->share = NAN;
	if (!graph || !resolve_ends(graph, request, result, error))
		return NULL;
	g_autoptr(LabStrings) excluded = graph_expand(graph, request->skip, error);
	g_autoptr(LabScenario) scenario =
		excluded ? load_scenario(graph, request, result, error) : NULL;
	Bisector bisector = {
		.env = env, .request = request, .scenario = scenario, .result = result
	};
	g_autoptr(Folder) folder = scenario ? open_folder(&bisector, error) : NULL;

	if (!folder)
		return NULL;
	g_autofree char *repository = g_build_filename(result->dir, "history.git", NULL);
	g_autofree char *summary = g_build_filename(result->dir, "bisection.json", NULL);

	bisector.folder = folder;
	lab_note(env, "Steps are kept in %s; the same command goes on from them", result->dir);
	if (!lab_remove(summary, error) || !graph_borrow(graph, repository, error) ||
	    !find_culprit(&bisector, graph, excluded, error) ||
	    !lab_record_write(&lab_bisection_type, result, summary, error))
		return NULL;
	return g_steal_pointer(&result);
}
