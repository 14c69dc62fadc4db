/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Bisections of regressions, from the mainline base: no tag is an ancestor of the next. */
#include "night.h"

#include "lab/collections.h"

#include <math.h>

#define DRIFT_SHARE (1.0 / 3) /* of a cost; a commit with less is not called its culprit */

static LabBisection *bisect(const Night *night, const LabTrackedSymptom *symptom, const char *good,
			    const char *bad, GError **error)
{
	g_autoptr(LabStrings) arches = lab_strings_new(), cases = lab_strings_new();
	g_autoptr(LabStrings) signatures = lab_strings_new(), none = lab_strings_new();
	g_autoptr(LabKey) key = lab_key_new("nightly bisection 1");
	gboolean metric = symptom->kind == LAB_TRACKED_METRIC;
	gboolean build = symptom->kind == LAB_TRACKED_BUILD;

	for (const char *const *part = LAB_ARGV(good, bad, symptom->scenario, symptom->arch,
						symptom->label, symptom->signature);
	     *part; part++)
		lab_key_add(key, "part", *part);
	g_autofree char *sum = lab_key_text(key);
	g_autofree char *out = g_strdup_printf("%s/bisections/%s-%.8s", night->env->state_dir,
					       night->record->name, sum);
	const LabScenario *whole = runs_unit(night, symptom)->scenario;
	/* Only the night's run knows which tests the entries came to, and on what kernel. */
	g_autoptr(LabScenario) single =
		lab_collections_wanted(whole) ?
			lab_bisect_narrow(whole, symptom->label, LAB_MODE_PLAIN, NULL) :
			NULL;
	LabBisectRequest request = {
		.scenario = whole->path,
		.loaded = single,
		.overrides = { .arches = arches, .cases = cases },
		.tree = night->mirror,
		.good = good,
		.bad = bad,
		.skip = none,
		.signatures = signatures,
		.metric = metric ? symptom->signature : NULL,
		.build = build,
		.out = out,
		.command = night->request->command,
	};

	lab_strings_add(arches, symptom->arch, NULL);
	lab_strings_add(cases, symptom->label, NULL);
	if (!metric && !build)
		lab_strings_add(signatures, symptom->signature, NULL);
	return lab_bisect(night->env, &request, error);
}

static gboolean convicts(const LabBisection *result)
{
	return result && result->culprit && !result->target->fix;
}

/* One commit often breaks several things, and one comparison is cheaper than a search. */
static LabBisection *try_suspects(const Night *night, const LabTrackedSymptom *symptom,
				  const LabStrings *suspects)
{
	/* Another failure to compile would be taken for this one. */
	if (symptom->kind == LAB_TRACKED_BUILD)
		return NULL;
	LAB_EACH (const char, suspect, suspects) {
		g_autofree char *parent = g_strconcat(suspect, "^", NULL);
		g_autoptr(LabBisection) result = bisect(night, symptom, parent, suspect, NULL);

		if (convicts(result) &&
		    (!result->target->metric ||
		     result->target->metric->change / symptom->change > MOST_OF_IT))
			return g_steal_pointer(&result);
	}
	return NULL;
}

static void add_news(Night *night, LabRegression *regression)
{
	if (!g_ptr_array_find(night->changes, regression, NULL))
		g_ptr_array_add(night->changes, regression);
}

static gboolean blame(Night *night, LabRegression *regression, LabStrings *suspects, GError **error)
{
	const LabTrackedSymptom *symptom = regression->symptoms->pdata[0];
	g_autoptr(GError) cause = NULL;

	lab_note(night->env, "Bisecting %s", regression->title);
	g_autoptr(LabBisection) result =
		try_suspects(night, symptom, suspects) ?:
			bisect(night, symptom, night->record->base, night->record->commit, &cause);

	if (!lab_env_check(night->env, error))
		return FALSE;
	g_clear_pointer(&regression->no_culprit, g_free);
	regression->bisection = result ? g_path_get_basename(result->dir) : NULL;
	night->tally.error |= cause && !g_error_matches(cause, LAB_ERROR, LAB_ERROR_INPUT);
	double share = result ? lab_bisect_midpoint_share(result) : NAN;

	if (share < DRIFT_SHARE) {
		regression->drift = TRUE;
		regression->no_culprit = g_strdup_printf(
			"the cost is spread over many commits; the one at its midpoint has at most "
			"%.0f%% of it",
			ceil(100 * fmax(share, 0)));
		words_describe(regression);
		add_news(night, regression);
		return TRUE;
	}
	if (!convicts(result)) {
		const char *why = cause ? cause->message : "the ends differed in another way";

		regression->no_culprit =
			words_line(result && !result->culprit ? result->reason : why);
		return TRUE;
	}
	regression->culprit = g_strdup(result->culprit->commit);
	regression->subject = words_line(result->culprit->subject);
	regression->fixes = words_line(result->fixes);
	lab_strings_add_unique(suspects, regression->culprit);
	add_news(night, regression);
	return TRUE;
}

gboolean blame_regressions(Night *night, GError **error)
{
	g_autoptr(LabStrings) suspects = lab_strings_new();

	LAB_EACH (LabRegression, regression, night->regressions) {
		const char *late = budget_bars_bisection(night);

		if (regression->state > LAB_REGRESSION_STILL || regression->bisection ||
		    !runs_unit(night, regression->symptoms->pdata[0]))
			continue;
		if (night->request->no_bisect || !night->env->services->nightly.bisect)
			lab_text_set(&regression->no_culprit, "bisection is turned off");
		else if (late)
			lab_text_set(&regression->no_culprit, late);
		else if (!blame(night, regression, suspects, error))
			return FALSE;
	}
	return TRUE;
}
