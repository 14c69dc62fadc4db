/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The one sentence that explains a run's verdict. */
#include "words.h"

#define NAMED_FILES 3
#define NAMED_CASES 3

/* The case's label, with as much of its setting as tells it from the others. */
static const char *case_name(Pool *pool, const LabRunResult *run, const LabCaseResult *entry)
{
	const LabScenario *scenario = entry->result->group->scenario;
	const char *name = entry->spec->label,
		   *side = lab_result_side(entry->result, PATCHED)->name;
	gboolean scenarios = FALSE, arches = FALSE, sides = FALSE;

	LAB_EACH (const LabResult, other, run->results) {
		scenarios |= g_strcmp0(other->group->scenario->name, scenario->name) != 0;
		arches |= g_strcmp0(other->group->scenario->arch, scenario->arch) != 0;
		sides |= g_strcmp0(lab_result_side(other, PATCHED)->name, side) != 0;
	}
	if (scenarios)
		name = report_say(pool, "%s/%s", scenario->name, name);
	if (arches)
		name = report_say(pool, "%s on %s", name, scenario->arch);
	if (sides && g_strcmp0(side, "patched") != 0)
		name = report_say(pool, "%s with %s", name, side);
	return name;
}

/* Names the cases that gave the run its verdict, and gives the first one's reason. NULL if none
 * did. */
static const char *blame_case(Pool *pool, const LabRunResult *run)
{
	g_autoptr(json_object) names = json_object_new_array();
	const LabCaseResult *first = NULL;

	LAB_EACH (const LabCaseResult, entry, run->cases) {
		if (entry->effect != run->verdict)
			continue;
		first = first ?: entry;
		report_append_text(names, "%s", case_name(pool, run, entry));
	}
	if (!first)
		return NULL;
	const LabJudgement *judgement = first->judgement;
	const char *name = case_name(pool, run, first);
	const char *why =
		judgement->claim == run->verdict && judgement->verdict != run->verdict ?
			report_say(pool, "the case %s claims \"%s\", but %s", name,
				   lab_claim_names[first->spec->claim], judgement->claim_reason) :
			report_say(pool, "in %s, %s", name, judgement->reason);

	if (lab_json_length(names) == 1)
		return why;
	return report_say(pool, "%zu cases %s (%s); %s", lab_json_length(names),
			  run->verdict == LAB_VERDICT_REGRESSION ? "regressed" :
			  run->verdict == LAB_VERDICT_REFUTED	 ? "do not bear out their claim" :
			  run->verdict == LAB_VERDICT_ERROR	 ? "could not be run" :
								   "gave no clear answer",
			  report_list(pool, names, NAMED_CASES), why);
}

static void add_cases(Pool *pool, const LabRunResult *run, LabVerdict verdict, const char *words,
		      LabStrings *parts)
{
	const char *first = NULL;
	guint count = 0;

	LAB_EACH (const LabCaseResult, entry, run->cases)
		if (entry->judgement->verdict == verdict && !count++)
			first = case_name(pool, run, entry);
	if (count == 1)
		lab_strings_addf(parts, "%s is %s", first, words);
	else if (count)
		lab_strings_addf(parts, "%u cases are %s", count, words);
}

/* The judged metrics with this verdict, as "op in churn improved (-2.0%, wall clock under TCG)". */
static void add_metrics(Pool *pool, const LabRunResult *run, LabVerdict verdict, const char *words,
			LabStrings *parts)
{
	const char *first = NULL;
	guint count = 0;

	LAB_EACH (const LabCaseResult, entry, run->cases) {
		LAB_EACH (const LabMetric, metric, entry->judgement->metrics) {
			if (!metric->judged || metric->verdict != verdict || count++)
				continue;
			g_autoptr(json_object) json = lab_record_to_json(&lab_metric_type, metric);

			first = report_say(pool, "%s in %s %s (%s, %s)", metric->name,
					   case_name(pool, run, entry), words,
					   report_change(pool, metric->change),
					   report_clock(pool, json));
		}
	}
	if (count > 1)
		lab_strings_addf(parts, "%s, with %s", first,
				 report_count(pool, count - 1, "more metric"));
	else if (count)
		lab_strings_add(parts, first, NULL);
}

/* The judge lists a counter that it was not asked about only if that clearly moved. */
static void add_counters(Pool *pool, const LabRunResult *run, LabStrings *parts)
{
	const char *first = NULL;
	guint count = 0;

	LAB_EACH (const LabCaseResult, entry, run->cases)
		LAB_EACH (const LabMetric, metric, entry->judgement->metrics)
			if (metric->counter && !metric->judged && metric->compared && !count++)
				first = report_say(pool, "%s in %s went from %.0f to %.0f",
						   metric->name, case_name(pool, run, entry),
						   metric->baseline, metric->patched);
	if (count > 1)
		lab_strings_addf(parts, "%s, and %s moved", first,
				 report_count(pool, count - 1, "more counter"));
	else if (count)
		lab_strings_add(parts, first, NULL);
}

static const char *explain_pass(Pool *pool, const LabRunResult *run, gboolean aa)
{
	g_autoptr(LabStrings) parts = lab_strings_new();
	guint ran = 0;

	LAB_EACH (const LabCaseResult, entry, run->cases)
		ran += entry->judgement->verdict != LAB_VERDICT_SKIPPED;
	lab_strings_addf(parts, "%s in %s",
			 aa ? "the baseline agrees with itself" : "no regression",
			 report_count(pool, ran, "case"));
	if (run->coverage && report_reach(pool, run->coverage))
		lab_strings_add(parts, report_reach(pool, run->coverage), NULL);
	add_cases(pool, run, LAB_VERDICT_FIXED, "fixed", parts);
	add_cases(pool, run, LAB_VERDICT_ENABLED, "enabled", parts);
	add_metrics(pool, run, LAB_VERDICT_IMPROVED, "improved", parts);
	add_metrics(pool, run, LAB_VERDICT_ACCEPTED, "costs more, as accepted", parts);
	add_counters(pool, run, parts);
	add_cases(pool, run, LAB_VERDICT_FAILING, "failing on both sides", parts);
	add_cases(pool, run, LAB_VERDICT_SKIPPED, "skipped", parts);
	return report_keep(pool, lab_strings_join(parts, "; "));
}

static const char *explain(Pool *pool, const LabRunResult *run)
{
	gboolean aa = lab_runfolder_plan(run->folder)->aa;

	if (run->verdict == LAB_VERDICT_PASS)
		return explain_pass(pool, run, aa);
	if (run->verdict == LAB_VERDICT_ERROR && run->journal->failures->len) {
		const char *message =
			((const LabPair *)run->journal->failures->pdata[0])->value ?: "";

		return report_say(pool, "the lab failed: %.*s", (int)strcspn(message, "\n"),
				  message);
	}
	if (run->verdict == LAB_VERDICT_INCONCLUSIVE && !run->journal->finished)
		return "the run did not reach its end";
	const char *blamed = blame_case(pool, run);
	g_autoptr(json_object) uncompiled = lab_json_strings(run->uncompiled);

	if (blamed && aa && run->verdict == LAB_VERDICT_REGRESSION)
		return report_say(pool, "this host's noise raised a false alarm: %s", blamed);
	if (!blamed && run->uncompiled->len)
		return report_say(pool, "no tested kernel compiled %s",
				  report_list(pool, uncompiled, NAMED_FILES));
	if (!blamed && run->coverage && run->coverage->short_of)
		return report_shortfall(pool, run);
	return blamed ?: "no case ran to a result, so nothing was tested";
}

char *lab_report_reason(const LabRunResult *run)
{
	g_autoptr(Pool) pool = lab_strings_new();

	return g_strdup(run->untested ?: explain(pool, run));
}
