/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From an ordinary run of the two ends to the one thing that the search looks for. */
#include "bisector.h"

typedef struct {
	Bisector *bisector;
	const LabRunResult *run;
	GPtrArray *targets; /* LabBisectTarget: each way in which the ends differ */
	LabKnown *working;  /* the symptoms of the end that open_target() was last asked about */
} Ends;

/* A target for the symptoms that the user chose, or else for any that the working end lacks. */
static LabBisectTarget *open_target(Ends *ends, const LabCase *spec, gboolean fix, GError **error)
{
	g_autoptr(GPtrArray) working = bisector_observe(ends->bisector, ends->run->folder,
							spec->label, fix ? 1 : 0, error);

	if (!working)
		return NULL;
	LabBisectTarget *target = lab_bisect_target_new();

	target->label = g_strdup(spec->label);
	target->fix = fix;
	lab_strings_extend(target->signatures, ends->bisector->request->signatures);
	target->partial = target->signatures->len > 0;
	g_autoptr(GPtrArray) symptoms = lab_side_symptoms(working);

	g_clear_pointer(&ends->working, lab_known_free);
	ends->working = lab_known_new(working);
	if (working->len)
		target->mode = ((const LabObservation *)working->pdata[0])->trial->mode;
	LAB_EACH (const LabSymptom, symptom, symptoms)
		lab_strings_add(target->background, symptom->name, NULL);
	return target;
}

static const LabJudgement *judgement_of(const Ends *ends, const LabCase *spec)
{
	return lab_run_result_case(ends->run, spec->label)->judgement;
}

static gboolean shows_when_working(const LabBisectTarget *target)
{
	LAB_EACH (const char, part, target->signatures)
		LAB_EACH (const char, signature, target->background)
			if (strstr(signature, part))
				return TRUE;
	return FALSE;
}

static void add_signatures(Ends *ends, const LabBisectTarget *open, const GPtrArray *broken)
{
	g_autoptr(LabStrings) added = lab_strings_new();

	LAB_EACH (const LabObservation, seen, broken) {
		g_autofree char *signature = target_shown(open, ends->working, seen);

		if (!signature || lab_strings_contain(added, signature) ||
		    (open->partial && added->len))
			continue;
		LabBisectTarget *target = lab_bisect_target_copy(open);

		if (!open->partial)
			lab_strings_add(target->signatures, signature, NULL);
		target->mode = seen->trial->mode;
		g_ptr_array_add(ends->targets, target);
		lab_strings_add(added, signature, NULL);
	}
}

/* A metric that moved under both clocks is followed on the instruction clock, which is exact. */
static void add_metrics(Ends *ends, const LabCase *spec, gboolean fix)
{
	const char *chosen = ends->bisector->request->metric;
	g_autoptr(LabStrings) added = lab_strings_new();

	LAB_EACH (const LabMetric, metric, judgement_of(ends, spec)->metrics) {
		if (!lab_metric_has_verdict(metric) ||
		    metric->verdict != (fix ? LAB_VERDICT_IMPROVED : LAB_VERDICT_REGRESSION) ||
		    (chosen && !g_str_equal(chosen, metric->name)) ||
		    lab_strings_contain(added, metric->name))
			continue;
		LabBisectTarget *target = lab_bisect_target_new();

		lab_strings_add(added, metric->name, NULL);
		target->label = g_strdup(spec->label);
		target->fix = fix;
		target->mode = metric->clock;
		target->metric = lab_metric_copy(metric);
		g_ptr_array_add(ends->targets, target);
	}
}

static gboolean gather(Ends *ends, gboolean fix, GError **error)
{
	const LabBisectRequest *request = ends->bisector->request;

	LAB_EACH (const LabCase, spec, ends->bisector->scenario->cases) {
		if (!request->signatures->len)
			add_metrics(ends, spec, fix);
		if (request->metric)
			continue;
		g_autoptr(LabBisectTarget) open = open_target(ends, spec, fix, error);
		g_autoptr(GPtrArray) broken =
			open ? bisector_observe(ends->bisector, ends->run->folder, spec->label,
						fix ? 0 : 1, error) :
			       NULL;

		if (!broken)
			return FALSE;
		if (!shows_when_working(open))
			add_signatures(ends, open, broken);
	}
	return TRUE;
}

/* A case passes after a few clean trials, even with a rare bug. This spends its whole budget. */
static gboolean try_for_rare_bug(Ends *ends, const LabCase *spec, GError **error)
{
	Bisector *bisector = ends->bisector;
	gboolean fix = bisector->request->fix;

	if (judgement_of(ends, spec)->verdict != LAB_VERDICT_PASS ||
	    (spec->measure && !bisector->request->signatures->len))
		return TRUE;
	g_autoptr(LabBisectTarget) open = open_target(ends, spec, fix, error);
	Goal goal = { .shown = 1, .clean = spec->budget, .most = spec->budget };

	if (!open)
		return FALSE;
	lab_note(bisector->env,
		 "The case %s passed on both ends; trying the %s end up to " COUNT " times",
		 spec->label, fix ? "good" : "bad", spec->budget);
	LabBisectStep *step =
		search_add_step(bisector->result, LAB_BISECT_RATE,
				fix ? bisector->result->good : bisector->result->bad, NULL);
	g_autoptr(GPtrArray) seen = bisector_probe(bisector, open, step, &goal, error);

	if (!seen)
		return FALSE;
	add_signatures(ends, open, seen);
	/* Trials of a case that is not the target's say nothing about its rate. */
	if (!ends->targets->len)
		*step->trials = (LabBisectTally){ 0 };
	return TRUE;
}

static gboolean find_targets(Ends *ends, GError **error)
{
	const LabBisectRequest *request = ends->bisector->request;

	LAB_EACH (LabCase, spec, ends->bisector->scenario->cases)
		lab_bisect_overlook_shared(spec, lab_run_result_case(ends->run, spec->label), NULL);
	if (!request->fix && !gather(ends, FALSE, error))
		return FALSE;
	if (!ends->targets->len && !gather(ends, TRUE, error))
		return FALSE;
	LAB_EACH (const LabCase, spec, ends->bisector->scenario->cases)
		if (!ends->targets->len && !request->metric && !try_for_rare_bug(ends, spec, error))
			return FALSE;
	LAB_EACH (LabBisectTarget, target, ends->targets)
		target->description = words_target(target);
	return TRUE;
}

static gboolean say_alike(const Ends *ends)
{
	const LabBisectRequest *request = ends->bisector->request;
	gboolean chosen = request->fix || request->metric || request->signatures->len;
	g_autoptr(LabStrings) cases = lab_strings_new();

	LAB_EACH (const LabCase, spec, ends->bisector->scenario->cases) {
		const LabJudgement *judgement = judgement_of(ends, spec);

		lab_strings_addf(cases, "%s is `%s`: %s", spec->label,
				 lab_verdict_names[judgement->verdict], judgement->reason);
	}
	g_autofree char *reasons = lab_strings_join(cases, "; ");

	return search_say(ends->bisector->result, "the ends were not shown to differ%s; %s",
			  chosen ? " in the way asked for" : "", reasons);
}

static gboolean ask_to_choose(const Ends *ends, GError **error)
{
	g_autoptr(GString) choices = g_string_new(NULL);

	LAB_EACH (const LabBisectTarget, target, ends->targets) {
		g_autofree char *options = lab_text_command(LAB_ARGV(
			"--case", target->label, target->metric ? "--metric" : "--signature",
			target->metric ? target->metric->name :
					 (const char *)target->signatures->pdata[0]));

		g_string_append_printf(choices, "\n  %s", options);
	}
	return lab_fail(error, LAB_ERROR_INPUT,
			"the ends differ in several ways, as %s shows; add one of these:%s",
			lab_runfolder_dir(ends->run->folder), choices->str);
}

/*
 * The search needs the midpoint of the change in a metric. The run of the ends stopped once it was
 * sure of a change, perhaps long before it knew the size, so they may have to be run again.
 */
static gboolean sharpen(Bisector *bisector, GError **error)
{
	LabBisection *result = bisector->result;
	LabBisectTarget *target = result->target;
	const LabMetric *rough = target->metric;
	gint64 budget = bisector_case(bisector, target->label)->budget;

	if (odds_from_bad_end(rough) || rough->baseline_samples->len >= budget ||
	    odds_place(rough, rough) == LAB_BISECT_BAD)
		return TRUE;
	LabBisectStep *step = search_add_step(result, LAB_BISECT_ENDS, result->bad, result->good);

	if (!bisector_oracle(bisector).compare(bisector, step, 0, error))
		return FALSE;
	g_autofree char *seen = words_step(target, step);

	if (!step->metric || !(step->metric->low * rough->change > 0) ||
	    !(step->metric->high * rough->change > 0))
		return search_say(result, "the ends did not differ again in a longer run: %s",
				  seen);
	LabMetric *sharp = lab_metric_copy(step->metric);

	/* That run had the midpoint for its threshold. */
	sharp->threshold = rough->threshold;
	sharp->verdict = rough->verdict;
	lab_metric_free(target->metric);
	target->metric = sharp;
	g_free(target->description);
	target->description = words_target(target);
	return TRUE;
}

gboolean ends_examine(Bisector *bisector, GError **error)
{
	LabBisection *result = bisector->result;
	LabBisectStep *step = search_add_step(result, LAB_BISECT_ENDS, result->bad, result->good);

	lab_note(bisector->env, "Comparing the ends, %.12s and %.12s", result->good, result->bad);
	g_autoptr(LabRunFolder) folder =
		bisector_run(bisector, bisector->scenario, step, NULL, error);
	g_autoptr(LabRunResult) run = folder ? lab_judge_run(step->dir, error) : NULL;
	g_autoptr(GPtrArray) targets = lab_bisect_target_list();
	Ends ends = { bisector, run, targets, NULL };

	if (!run)
		return FALSE;
	if (step->problem)
		return search_say(result, "an end cannot be tested: %s", step->problem);
	lab_bisect_split_tests(bisector->scenario, lab_runfolder_plan(folder));
	gboolean found = find_targets(&ends, error);

	g_clear_pointer(&ends.working, lab_known_free);
	if (!found)
		return FALSE;
	if (targets->len != 1)
		return targets->len ? ask_to_choose(&ends, error) : say_alike(&ends);
	result->target = g_ptr_array_steal_index(targets, 0);
	return bisector_read(bisector, folder, step, error) &&
	       (!result->target->metric || sharpen(bisector, error));
}
