/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Steps that only compile. They leave no run, as the cache remembers each build. */
#include "bisector.h"

#include "lab/collections.h"

static LabBuild *compile(const Bisector *bisector, const char *commit, GError **error)
{
	const LabCase *first = bisector->scenario->cases->pdata[0];
	g_autoptr(LabScenario) scenario =
		lab_bisect_narrow(bisector->scenario, first->label, LAB_MODE_PLAIN, NULL);

	g_ptr_array_set_size(scenario->sides, 1);
	lab_collections_clear(scenario);
	bisector_aim(scenario->sides->pdata[0], commit);
	g_autoptr(GPtrArray) builds = lab_run_build(bisector->env, scenario, error);

	lab_cache_release(bisector->env);
	return builds ? g_ptr_array_steal_index(builds, 0) : NULL;
}

/* The first failure that is counted becomes the target. */
static gboolean count(const Bisector *bisector, LabBisectStep *step, const char *commit,
		      LabBisectTally *tally, GError **error)
{
	LabStrings *sought = bisector->result->target->signatures;
	g_autoptr(GError) cause = NULL;
	g_autoptr(LabBuild) build = compile(bisector, commit, &cause);

	if (!build && !g_error_matches(cause, LAB_ERROR, LAB_ERROR_INPUT)) {
		g_propagate_prefixed_error(error, g_steal_pointer(&cause), "at %.12s: ", commit);
		return FALSE;
	}
	g_autoptr(LabSymptom) failure = lab_build_symptom(build);

	if (failure && !sought->len)
		lab_strings_add(sought, failure->name, NULL);
	tally->shown = failure && lab_strings_contain(sought, failure->name);
	tally->clean = build && build->status == LAB_BUILD_OK;
	tally->other = !tally->shown && !tally->clean;
	if (tally->other && !step->problem)
		step->problem = build ? bisector_build_problem(build, commit) :
					g_strndup(cause->message, strcspn(cause->message, "\n"));
	return TRUE;
}

static gboolean probe(void *data, LabBisectStep *step, const Goal *goal, GError **error)
{
	return count(data, step, step->commit, step->trials, error);
}

static gboolean compare(void *data, LabBisectStep *step, gint64 trials, GError **error)
{
	return count(data, step, step->commit, step->trials, error) &&
	       count(data, step, step->baseline, step->baseline_trials, error);
}

Oracle build_oracle(Bisector *bisector)
{
	return (Oracle){ probe, compare, bisector };
}

gboolean build_examine(Bisector *bisector, GError **error)
{
	LabBisection *result = bisector->result;
	LabScenario *scenario = bisector->scenario;
	LabKernelRequest bad = { .arch = lab_arch_find(scenario->arch),
				 .side = scenario->sides->pdata[1] };

	/* It may take a test's options to compile what is broken. */
	if (!lab_collections_configure(&(LabTests){ bisector->env, scenario, .request = &bad },
				       error))
		return FALSE;
	LabBisectStep *step = search_add_step(result, LAB_BISECT_ENDS, result->bad, result->good);

	result->target = lab_bisect_target_new();
	result->target->build = TRUE;
	result->target->label =
		g_strdup(((const LabCase *)bisector->scenario->cases->pdata[0])->label);
	lab_note(bisector->env, "Building the ends, %.12s and %.12s", result->good, result->bad);
	if (!compare(bisector, step, 0, error))
		return FALSE;
	result->target->description = words_target(result->target);
	if (step->trials->shown && step->baseline_trials->clean)
		return TRUE;
	g_clear_pointer(&result->target, lab_bisect_target_free);
	if (step->problem)
		return search_say(result, "an end cannot be tested: %s", step->problem);
	return search_say(result, "the %s",
			  step->trials->clean ? "bad end compiles" :
						"good end does not compile either");
}
