/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The one sentence that explains a run's verdict. */
#include "words.h"

#define NAMED_CASES 3

typedef struct {
	json_object *result;
	json_object *entry;
	guint count;
} Found;

/* The first case whose `key` has this value, and how many have. */
static Found find_cases(json_object *report, const char *key, const char *value)
{
	Found found = { 0 };

	LAB_JSON_EACH (result, AT(report, "results"))
		LAB_JSON_EACH (entry, AT(result, "cases"))
			if (IS(entry, key, value) && !found.count++)
				found = (Found){ result, entry, 1 };
	return found;
}

static gboolean varies(json_object *report, json_object *result, const char *key)
{
	LAB_JSON_EACH (other, AT(report, "results"))
		if (!json_object_equal(AT(other, key), AT(result, key)))
			return TRUE;
	return FALSE;
}

/* The case's label, with as much of its setting as tells it from the others. */
static const char *case_name(Pool *pool, json_object *report, const Found *found)
{
	const char *name = TEXT(found->entry, "label");

	if (varies(report, found->result, "scenario"))
		name = report_say(pool, "%s/%s", TEXT(found->result, "scenario"), name);
	if (varies(report, found->result, "arch"))
		name = report_say(pool, "%s on %s", name, TEXT(found->result, "arch"));
	if (!g_str_equal(report_side_name(found->result, PATCHED), "patched") &&
	    varies(report, found->result, "sides"))
		name = report_say(pool, "%s with %s", name,
				  report_side_name(found->result, PATCHED));
	return name;
}

static const char *blame_case(Pool *pool, json_object *report, const Found *found)
{
	const char *name = case_name(pool, report, found);

	if (found->count > 1)
		name = report_say(pool, "%s (and %s)", name,
				  report_count(pool, found->count - 1, "more case"));
	if (report_claim_decides(found->entry))
		return report_say(pool, "the case %s claims \"%s\", but %s", name,
				  TEXT(found->entry, "claim"), TEXT(found->entry, "claim_reason"));
	return report_say(pool, "in %s, %s", name, TEXT(found->entry, "reason"));
}

static void add_cases(Pool *pool, json_object *report, const char *verdict, const char *words,
		      LabStrings *parts)
{
	Found found = find_cases(report, "verdict", verdict);

	if (found.count == 1)
		lab_strings_addf(parts, "%s is %s", case_name(pool, report, &found), words);
	else if (found.count)
		lab_strings_addf(parts, "%u cases are %s", found.count, words);
}

/* The judged metrics with this verdict, as "op in churn (+2.0% on the wall clock)". */
static void add_metrics(Pool *pool, json_object *report, const char *verdict, const char *words,
			LabStrings *parts)
{
	const char *first = NULL;
	guint count = 0;

	LAB_JSON_EACH (result, AT(report, "results"))
		LAB_JSON_EACH (entry, AT(result, "cases"))
			LAB_JSON_EACH (metric, AT(entry, "metrics"))
				if (IS(metric, "verdict", verdict) && !count++)
					first = report_say(
						pool, "%s in %s %s (%s, %s)", TEXT(metric, "name"),
						case_name(pool, report,
							  &(Found){ result, entry, 1 }),
						words,
						report_change(pool, NUMBER(metric, "change")),
						report_clock(pool, metric));
	if (count > 1)
		lab_strings_addf(parts, "%s, with %s", first,
				 report_count(pool, count - 1, "more metric"));
	else if (count)
		lab_strings_add(parts, first, NULL);
}

static const char *explain_pass(Pool *pool, json_object *report)
{
	g_autoptr(LabStrings) parts = lab_strings_new();
	guint ran = find_cases(report, "effect", "pass").count -
		    find_cases(report, "verdict", "skipped").count;

	lab_strings_addf(parts, "%s in %s",
			 FLAG(report, "aa") ? "the baseline agrees with itself" : "no regression",
			 report_count(pool, ran, "case"));
	add_cases(pool, report, "fixed", "fixed", parts);
	add_cases(pool, report, "enabled", "enabled", parts);
	add_metrics(pool, report, "improved", "improved", parts);
	add_metrics(pool, report, "accepted", "costs more, as accepted", parts);
	add_cases(pool, report, "failing", "failing on both sides", parts);
	add_cases(pool, report, "skipped", "skipped", parts);
	return report_keep(pool, lab_strings_join(parts, "; "));
}

static const char *explain(Pool *pool, json_object *report)
{
	LabVerdict verdict = lab_report_verdict(report);
	Found found = find_cases(report, "effect", TEXT(report, "verdict"));

	if (verdict == LAB_VERDICT_PASS)
		return explain_pass(pool, report);
	if (verdict == LAB_VERDICT_ERROR && LENGTH(report, "failures")) {
		const char *message = TEXT(ITEM(report, "failures", 0), "message");

		return report_say(pool, "the lab failed: %.*s", (int)strcspn(message, "\n"),
				  message);
	}
	if (verdict == LAB_VERDICT_INCONCLUSIVE && !FLAG(report, "finished"))
		return "the run did not reach its end";
	if (found.count)
		return report_say(pool, "%s%s",
				  FLAG(report, "aa") && verdict == LAB_VERDICT_REGRESSION ?
					  "this host's noise raised a false alarm: " :
					  "",
				  blame_case(pool, report, &found));
	if (LENGTH(report, "uncompiled"))
		return report_say(pool, "no tested kernel compiled %s",
				  report_list(pool, AT(report, "uncompiled"), NAMED_CASES));
	return "no case ran to a result, so nothing was tested";
}

char *report_reason(json_object *report)
{
	g_autoptr(Pool) pool = lab_strings_new();

	return g_strdup(explain(pool, report));
}
