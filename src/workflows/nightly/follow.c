/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tonight's symptoms: each belongs to a known regression, or is confirmed and opens a new one. */
#include "night.h"

#include <math.h>

#define RECALLED_NIGHTS 366

static gboolean compare(void *data, const LabTrackedSymptom *symptom, const char *good,
			gint64 trials, Counts *counts, GError **error)
{
	Night *night = data;
	const Unit *unit = runs_unit(night, symptom);
	g_autofree char *older = good ? g_strdup_printf("%.12s, its last good kernel", good) :
					g_strdup("the mainline base");

	if (!unit) {
		counts->absent = TRUE;
		counts->words = g_strdup_printf("%s/%s did not run on %s", symptom->scenario,
						symptom->label, symptom->arch);
		return TRUE;
	}
	const Run *run = good ? runs_case(night, symptom, good, trials, error) : unit->run;

	return run && symptoms_read(run, symptom, older, counts, error);
}

static gboolean holds_exactly(const GPtrArray *symptoms, const LabTrackedSymptom *wanted)
{
	LAB_EACH (const LabTrackedSymptom, symptom, symptoms)
		if (track_same(symptom, wanted) &&
		    g_str_equal(symptom->scenario, wanted->scenario) &&
		    g_str_equal(symptom->label, wanted->label) &&
		    g_strcmp0(symptom->signature, wanted->signature) == 0)
			return TRUE;
	return FALSE;
}

/* A fault that has moved to another case must be looked for there, or it would pass for fixed. */
static void adopt_stray(LabRegression *regression, const GPtrArray *tonight)
{
	LAB_EACH (const LabTrackedSymptom, known, regression->symptoms)
		if (holds_exactly(tonight, known))
			return;
	LAB_EACH (const LabTrackedSymptom, symptom, tonight) {
		if (track_explains(regression, symptom)) {
			g_ptr_array_add(regression->symptoms, lab_tracked_symptom_copy(symptom));
			return;
		}
	}
}

/* What the symptom's metric measured on the night of that tag, or NaN. */
static double change_on(json_object *trends, const LabTrackedSymptom *symptom, const char *tag)
{
	LAB_JSON_EACH (trend, trends) {
		if (g_strcmp0(lab_json_get_text(trend, "scenario"), symptom->scenario) ||
		    g_strcmp0(lab_json_get_text(trend, "arch"), symptom->arch) ||
		    g_strcmp0(lab_json_get_text(trend, "label"), symptom->label) ||
		    g_strcmp0(lab_json_get_text(trend, "metric"), symptom->signature) ||
		    g_strcmp0(lab_json_get_text(trend, "clock"), lab_mode_names[symptom->mode]))
			continue;
		LAB_JSON_EACH (point, lab_json_get(trend, "points"))
			if (!g_strcmp0(lab_json_get_text(point, "tag"), tag))
				return lab_json_get_number(point, "change");
	}
	return NAN;
}

/* Chance decides on which night a cost at the threshold counts, so that is no news. */
static void adopt_borderline(LabRegression *regression, const GPtrArray *tonight,
			     json_object *trends)
{
	LAB_EACH (const LabTrackedSymptom, symptom, tonight) {
		if (!track_was_borderline(regression, symptom,
					  change_on(trends, symptom, regression->first_tag)))
			continue;
		g_ptr_array_add(regression->symptoms, lab_tracked_symptom_copy(symptom));
		words_describe(regression);
	}
}

static gboolean adopt_borderlines(const Night *night, const GPtrArray *tonight, GError **error)
{
	if (!night->regressions->len || !tonight->len)
		return TRUE;
	g_autoptr(json_object) trends = lab_history_trends(night->history, RECALLED_NIGHTS, error);

	if (!trends)
		return FALSE;
	LAB_EACH (LabRegression, regression, night->regressions)
		adopt_borderline(regression, tonight, trends);
	return TRUE;
}

static gboolean is_explained(const Night *night, const LabTrackedSymptom *symptom)
{
	LAB_EACH (const LabRegression, regression, night->regressions)
		if (track_explains(regression, symptom))
			return TRUE;
	return FALSE;
}

static LabRegression *find_relative(const Night *night, const LabTrackedSymptom *symptom)
{
	LAB_EACH (LabRegression, regression, night->regressions)
		LAB_EACH (const LabTrackedSymptom, other, regression->symptoms)
			if (!regression->id && track_related(other, symptom))
				return regression;
	return NULL;
}

static LabRegression *open_regression(Night *night, const Counts *first, const Counts *second)
{
	LabRegression *regression = lab_regression_new();

	regression->state = LAB_REGRESSION_NEW;
	regression->watched = TRUE;
	regression->reason = g_strdup(first->words);
	regression->first_tag = g_strdup(night->record->tag);
	regression->tag = g_strdup(night->record->tag);
	regression->good = g_strdup(night->record->base);
	regression->first_run = g_strdup(first->run);
	regression->confirm_run = g_strdup(second->run);
	regression->last_run = g_strdup(second->run);
	g_ptr_array_add(night->regressions, regression);
	g_ptr_array_add(night->changes, regression);
	return regression;
}

static gboolean confirm(Night *night, LabTrackedSymptom *symptom, GError **error)
{
	g_auto(Counts) first = { 0 };
	g_auto(Counts) second = { 0 };
	const Run *rerun = runs_case(night, symptom, night->record->base, 0, error);

	if (!rerun || !compare(night, symptom, NULL, 0, &first, error) ||
	    !symptoms_read(rerun, symptom, "the mainline base", &second, error))
		return FALSE;
	if (!second.worse || second.tag.shown <= second.older.shown) {
		g_autofree char *title = words_title(symptom);

		lab_strings_addf(night->record->notes,
				 "A rerun did not confirm %s in %s/%s on %s: %s.", title,
				 symptom->scenario, symptom->label, symptom->arch, second.words);
		night->tally.inconclusive = TRUE;
		return TRUE;
	}
	LabRegression *regression =
		find_relative(night, symptom) ?: open_regression(night, &first, &second);

	symptom->shown = first.tag.shown + second.tag.shown;
	symptom->missed = first.tag.clean + second.tag.clean;
	g_ptr_array_add(regression->symptoms, lab_tracked_symptom_copy(symptom));
	words_describe(regression);
	return TRUE;
}

gboolean follow_regressions(Night *night, GError **error)
{
	g_autoptr(GPtrArray) symptoms = lab_tracked_symptom_list();
	const Comparer comparer = { compare, night };

	LAB_EACH (const Unit, unit, night->units)
		if (!symptoms_find(unit, symptoms, error))
			return FALSE;
	if (!adopt_borderlines(night, symptoms, error))
		return FALSE;
	LAB_EACH (LabRegression, regression, night->regressions) {
		gboolean news;

		adopt_stray(regression, symptoms);
		LAB_EACH (const LabTrackedSymptom, symptom, symptoms)
			track_follow_drift(regression, symptom);
		if (!track_update(regression, night->record, &comparer, &news, error))
			return FALSE;
		if (news)
			g_ptr_array_add(night->changes, regression);
	}
	LAB_EACH (LabTrackedSymptom, symptom, symptoms)
		if (!is_explained(night, symptom) && !confirm(night, symptom, error))
			return FALSE;
	return TRUE;
}
