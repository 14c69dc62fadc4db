/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a run to the ways in which the tag is worse, and from one of those back to a run. */
#include "night.h"

#include <math.h>

#define NAMED_FUNCTIONS 5
#define RECURS 2 /* trials; a symptom that is rarer does not name the regression */

/* One case of a run, with its trials read again. */
typedef struct {
	const LabCaseResult *judged;
	GPtrArray *older; /* LabObservation */
	GPtrArray *tag;
} Reading;

static void reading_clear(Reading *reading)
{
	g_clear_pointer(&reading->older, g_ptr_array_unref);
	g_clear_pointer(&reading->tag, g_ptr_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reading, reading_clear)

static gboolean read_trials(const Run *run, const char *sought, Reading *reading, GError **error)
{
	g_autoptr(LabCase) spec = lab_case_copy(reading->judged->spec);
	const LabRunFolder *folder = run->result->folder;

	lab_bisect_overlook_shared(spec, reading->judged, sought);
	reading->older = lab_bisect_observe(folder, spec, 0, error);
	reading->tag = reading->older ? lab_bisect_observe(folder, spec, 1, error) : NULL;
	return reading->tag != NULL;
}

static LabBisectTally count_boots(const GPtrArray *observations)
{
	LabBisectTally tally = { 0 };

	LAB_EACH (const LabObservation, seen, observations) {
		tally.shown += seen->outcome == LAB_OUTCOME_BOOT_FAILURE;
		tally.clean += lab_observation_booted(seen);
	}
	return tally;
}

/* ---- Finding them ---- */

static LabTrackedSymptom *add(GPtrArray *found, const Reading *reading, LabTrackedKind kind,
			      const char *name)
{
	const LabScenario *scenario = reading->judged->result->group->scenario;
	LabTrackedSymptom *tracked = lab_tracked_symptom_new();

	tracked->kind = kind;
	tracked->scenario = g_strdup(scenario->name);
	tracked->arch = g_strdup(scenario->arch);
	tracked->label = g_strdup(reading->judged->spec->label);
	tracked->signature = g_strdup(name);
	tracked->change = tracked->least = tracked->most = tracked->threshold = NAN;
	/* The clock that it showed under, or else any that the case is judged by. */
	for (int pass = 0; pass < 2; pass++) {
		LAB_EACH (const LabObservation, seen, reading->tag) {
			g_autoptr(GPtrArray) symptoms = lab_trial_symptoms(seen);

			if (seen->trial->mode <= LAB_MODE_WALL &&
			    (!pass || (name ? lab_symptoms_find(symptoms, name) != NULL :
					      symptoms->len > 0)))
				tracked->mode = seen->trial->mode;
		}
	}
	g_ptr_array_add(found, tracked);
	return tracked;
}

static void add_new_symptoms(GPtrArray *found, const Reading *reading)
{
	g_autoptr(LabKnown) old = lab_known_new(reading->older);
	g_autoptr(GHashTable) trials = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	LAB_EACH (const LabObservation, seen, reading->tag) {
		g_autoptr(GPtrArray) symptoms = lab_new_symptoms(old, seen);
		gboolean first = TRUE;

		LAB_EACH (const LabSymptom, symptom, symptoms) {
			int count = GPOINTER_TO_INT(g_hash_table_lookup(trials, symptom->name)) + 1;

			/*
			 * What followed from a trial's first new fault is no regression of its own.
			 */
			if (!first && symptom->consequence)
				continue;
			first = FALSE;
			g_hash_table_insert(trials, g_strdup(symptom->name),
					    GINT_TO_POINTER(count));
			if (count == RECURS)
				add(found, reading,
				    symptom->kind == LAB_SYMPTOM_FINDING ? LAB_TRACKED_FINDING :
									   LAB_TRACKED_OUTCOME,
				    symptom->name);
		}
	}
}

static void name_functions(const LabBreakdown *breakdown, LabStrings *functions)
{
	LAB_EACH (const LabMove, move, breakdown->functions)
		if (functions->len < NAMED_FUNCTIONS)
			lab_strings_addf(functions, "%s %+.10g", move->name,
					 round(10 * (move->patched - move->baseline)) / 10);
}

static void add_metrics(GPtrArray *found, const Reading *reading)
{
	g_autoptr(LabStrings) added = lab_strings_new();

	LAB_EACH (const LabMetric, metric, reading->judged->judgement->metrics) {
		if (!lab_metric_regressed(metric) || lab_strings_contain(added, metric->name))
			continue;
		LabTrackedSymptom *tracked = add(found, reading, LAB_TRACKED_METRIC, metric->name);
		double most = fmax(fabs(metric->low), fabs(metric->high));

		lab_strings_add(added, metric->name, NULL);
		tracked->mode = metric->clock;
		tracked->change = metric->change;
		tracked->least = fmin(fabs(metric->low), fabs(metric->high));
		/* With no upper bound, a cost would excuse any that came later. */
		tracked->most = isfinite(most) ? most : tracked->least;
		tracked->threshold = metric->threshold;
		if (metric->breakdown)
			name_functions(metric->breakdown, tracked->functions);
	}
}

static void add_boot(GPtrArray *found, const Reading *reading)
{
	LAB_EACH (const LabObservation, seen, reading->tag) {
		g_autoptr(GPtrArray) symptoms = lab_trial_symptoms(seen);

		if (seen->outcome == LAB_OUTCOME_BOOT_FAILURE && symptoms->len) {
			add(found, reading, LAB_TRACKED_BOOT,
			    ((const LabSymptom *)symptoms->pdata[0])->name);
			return;
		}
	}
}

static void add_case(GPtrArray *found, const Reading *reading)
{
	g_autoptr(LabSymptom) build =
		lab_build_symptom(reading->judged->result->builds[LAB_PATCHED]);
	guint before = found->len;

	if (build) {
		add(found, reading, LAB_TRACKED_BUILD, build->name);
	} else if (count_boots(reading->tag).shown > count_boots(reading->older).shown) {
		add_boot(found, reading);
	} else {
		add_new_symptoms(found, reading);
		add_metrics(found, reading);
	}
	if (found->len == before)
		add(found, reading, LAB_TRACKED_OUTCOME, NULL);
}

gboolean symptoms_find(const Unit *unit, GPtrArray *found, GError **error)
{
	LAB_EACH (const LabCase, spec, unit->scenario->cases) {
		g_auto(Reading) reading = { .judged = lab_run_result_case(unit->run->result,
									  spec->label) };

		if (!reading.judged || reading.judged->judgement->verdict != LAB_VERDICT_REGRESSION)
			continue;
		if (!read_trials(unit->run, NULL, &reading, error))
			return FALSE;
		add_case(found, &reading);
	}
	return TRUE;
}

/* ---- Counting one. Each count_*() gives what was seen in words, or NULL. ---- */

static char *count_builds(const Reading *reading, const LabTrackedSymptom *sought, Counts *counts)
{
	const LabResult *result = reading->judged->result;
	const LabBuild *tag = result->builds[LAB_PATCHED];

	for (int role = 0; role < LAB_SIDES; role++) {
		g_autoptr(LabSymptom) failure = lab_build_symptom(result->builds[role]);
		LabBisectTally *tally = role == LAB_PATCHED ? &counts->tag : &counts->older;

		tally->shown = failure && g_str_equal(failure->name, sought->signature);
		tally->clean = lab_result_built(result, role);
	}
	return g_strdup(counts->tag.clean ? "the tag compiles" : tag ? tag->problem : NULL);
}

static char *count_metric(const Reading *reading, const LabTrackedSymptom *sought,
			  const char *older, Counts *counts)
{
	LAB_EACH (const LabMetric, metric, reading->judged->judgement->metrics) {
		if (metric->clock != sought->mode || !g_str_equal(metric->name, sought->signature))
			continue;
		counts->unfit = metric->turns;
		if (!lab_metric_has_verdict(metric))
			continue;
		counts->older.clean = 1;
		counts->older.shown = metric->verdict == LAB_VERDICT_IMPROVED;
		counts->tag.shown = metric->verdict == LAB_VERDICT_REGRESSION;
		/* Within the threshold, most of a small cost may still be there. */
		counts->tag.clean =
			counts->older.shown || (metric->verdict == LAB_VERDICT_UNCHANGED &&
						!(metric->change / sought->change > MOST_OF_IT));
		gboolean counted = metric->clock == LAB_MODE_INSTRUCTIONS && !metric->turns &&
				   g_str_equal(metric->unit, "ns");

		return g_strdup_printf(
			"%s is %.6g %s on the tag, and %.6g on %s%s", metric->name, metric->patched,
			counted ? "instructions" : metric->unit, metric->baseline, older,
			counts->tag.shown || counts->tag.clean ? "" :
								 ", which is too close to call");
	}
	return NULL;
}

/* Other subtests may fail, old or new, and so may all that fails on the older kernel. */
static LabBisectTarget *target_for(const Reading *reading, const LabTrackedSymptom *sought)
{
	LabBisectTarget *target = lab_bisect_target_new();

	target->mode = reading->judged->spec->measure ? sought->mode : LAB_MODE_PLAIN;
	lab_strings_add(target->signatures, sought->signature, NULL);
	for (int role = 0; sought->signature && role < LAB_SIDES; role++) {
		g_autoptr(GPtrArray) symptoms =
			lab_side_symptoms(role ? reading->tag : reading->older);

		LAB_EACH (const LabSymptom, symptom, symptoms)
			if (role == LAB_BASELINE || symptom->kind == LAB_SYMPTOM_SUBTEST)
				lab_strings_add(target->background, symptom->name, NULL);
	}
	return target;
}

static char *count_trials(const Reading *reading, const LabTrackedSymptom *sought,
			  const char *older, Counts *counts)
{
	g_autoptr(LabBisectTarget) target = target_for(reading, sought);
	const char *problem = NULL;

	if (sought->kind == LAB_TRACKED_BOOT) {
		counts->older = count_boots(reading->older);
		counts->tag = count_boots(reading->tag);
	} else {
		problem = lab_bisect_count(target, reading->tag, &counts->tag);
		lab_bisect_count(target, reading->older, &counts->older);
	}
	if (!counts->tag.shown && (!counts->tag.clean || !counts->older.clean))
		return NULL;
	if (!counts->tag.shown && counts->tag.other)
		return g_strconcat("the case goes wrong in another way: ", problem, NULL);
	return g_strdup_printf("it showed in %d of %d trials of the tag, and in %d of %d of %s",
			       (int)counts->tag.shown, (int)(counts->tag.shown + counts->tag.clean),
			       (int)counts->older.shown,
			       (int)(counts->older.shown + counts->older.clean), older);
}

gboolean symptoms_read(const Run *run, const LabTrackedSymptom *sought, const char *older,
		       Counts *counts, GError **error)
{
	g_auto(Reading) reading = { .judged = lab_run_result_case(run->result, sought->label) };
	g_autofree char *words = NULL;

	counts->run = run->result ? run->name : NULL;
	if (!run->result || !reading.judged) {
		counts->words = words_line(run->problem);
		return TRUE;
	}
	if (!read_trials(run, sought->signature, &reading, error))
		return FALSE;
	if (sought->kind == LAB_TRACKED_BUILD)
		words = count_builds(&reading, sought, counts);
	else if (sought->kind == LAB_TRACKED_METRIC)
		words = count_metric(&reading, sought, older, counts);
	else
		words = count_trials(&reading, sought, older, counts);
	counts->worse = reading.judged->judgement->verdict == LAB_VERDICT_REGRESSION;
	counts->words = words_line(words ?: reading.judged->judgement->reason);
	return TRUE;
}
