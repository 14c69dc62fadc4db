/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What happened in each case, in the mail's words. */
#include "mail.h"

#define TOLD_CASES 10 /* in full; a mail with more has made its point */
#define LISTED_CASES 30
#define TRACE_FRAMES 8

typedef struct {
	Page *page;
	Pool *pool;
	json_object *report;
	json_object *result;
	json_object *entry;
} Story;

static json_object *side_of(const Story *story, int role)
{
	return AT(story->entry, report_roles[role]);
}

static const char *side_words(const Story *story, int role)
{
	return mail_side(story->pool, story->report, story->result, role);
}

static int runs_of(json_object *side)
{
	return INT(side, "good") + INT(side, "bad") + INT(side, "skipped") + INT(side, "unknown");
}

static json_object *first_trial(json_object *side, const char *outcome)
{
	LAB_JSON_EACH (trial, AT(side, "trials"))
		if (IS(trial, "outcome", outcome))
			return trial;
	return NULL;
}

/* A case's words for a failure describe its last check, which such a trial never came to. */
static gboolean any_failed_early(json_object *side, const char *outcome)
{
	LAB_JSON_EACH (trial, AT(side, "trials"))
		if (IS(trial, "outcome", outcome) && FLAG(trial, "early"))
			return TRUE;
	return FALSE;
}

static const char *plain_words(Pool *pool, const char *outcome, const char *reason)
{
	if (g_str_equal(outcome, "ok"))
		return "it ran without a fault";
	if (g_str_equal(outcome, "fail"))
		return report_say(pool, "it failed: %s", reason);
	if (g_str_equal(outcome, "skip"))
		return report_say(pool, "it was skipped: %s", reason);
	if (g_str_equal(outcome, "boot-failure"))
		return report_say(pool, "the kernel did not boot: %s", reason);
	if (g_strv_contains(LAB_ARGV("error", "inconclusive"), outcome))
		return report_say(pool, "there was no answer: %s", reason);
	if (lab_outcome_is_finding(lab_enum_find(lab_outcome_names, outcome)))
		return report_say(pool, "the kernel reported \"%s\"", reason);
	return *reason ? reason : outcome;
}

static const char *outcome_words(const Story *story, json_object *side, const char *outcome,
				 int count)
{
	const char *words = lab_json_get_text(AT(story->entry, "outcome_words"), outcome);
	const char *reason = TEXT(first_trial(side, outcome), "reason");
	gboolean expected = IS(AT(story->entry, "expect"), "outcome", outcome);

	/* As with a signal in the wrong process, the name of the outcome is then not the whole
	 * truth. */
	if (expected && INT(side, "good") < count)
		return report_say(story->pool, "%s, which was not always as expected",
				  plain_words(story->pool, outcome, reason));
	if (!words && !expected && g_str_equal(outcome, "ok"))
		return report_say(story->pool, "the expected %s did not come",
				  TEXT(AT(story->entry, "expect"), "outcome"));
	if (!words || any_failed_early(side, outcome))
		return report_say(story->pool, "%s%s", plain_words(story->pool, outcome, reason),
				  expected && !g_str_equal(outcome, "ok") ? ", as expected" : "");
	return expected || !*reason ? words : report_say(story->pool, "%s: %s", words, reason);
}

static gboolean reasons_vary(Pool *pool, json_object *side, const char *outcome)
{
	const char *first = mail_for_outsiders(pool, TEXT(first_trial(side, outcome), "reason"));

	LAB_JSON_EACH (trial, AT(side, "trials"))
		if (*first && IS(trial, "outcome", outcome) &&
		    !g_str_equal(first, mail_for_outsiders(pool, TEXT(trial, "reason"))))
			return TRUE;
	return FALSE;
}

static const char *side_account(const Story *story, int role)
{
	json_object *side = side_of(story, role);
	g_autoptr(LabStrings) parts = lab_strings_new();

	json_object_object_foreach(AT(side, "outcomes"), outcome, count) lab_strings_addf(
		parts, "%s (%d of %s%s)",
		outcome_words(story, side, outcome, json_object_get_int(count)),
		json_object_get_int(count), report_count(story->pool, runs_of(side), "run"),
		reasons_vary(story->pool, side, outcome) ? ", whose details differ" : "");
	return parts->len ? report_keep(story->pool, lab_strings_join(parts, "; ")) :
			    "no pair of runs was finished";
}

static gboolean has_finding(json_object *side, const char *title)
{
	LAB_JSON_EACH (finding, AT(side, "findings"))
		if (IS(finding, "title", title))
			return TRUE;
	return FALSE;
}

/* Of the first finding that the other kernel lacks, or else of the first. */
static void write_trace(const Story *story, int role)
{
	json_object *first = NULL, *own = NULL;

	LAB_JSON_EACH (finding, AT(side_of(story, role), "findings")) {
		if (FLAG(finding, "shared") || FLAG(finding, "ignored") ||
		    !LENGTH(finding, "frames"))
			continue;
		first = first ?: finding;
		if (!own && !has_finding(side_of(story, !role), TEXT(finding, "title")))
			own = finding;
	}
	if (!first)
		return;
	if (own && own != first)
		mail_paragraph(story->page, 4,
			       report_say(story->pool,
					  "Only this kernel also has \"%s\":", TEXT(own, "title")));
	report_gap(story->page);
	report_write_frames(story->page, 6, AT(own ?: first, "frames"), TRACE_FRAMES);
	report_gap(story->page);
}

/* What the program said last, unless the other kernel did worse. */
static void write_trouble(const Story *story, int role)
{
	json_object *side = side_of(story, role);
	g_autoptr(GPtrArray) trials = report_telling_trials(side);

	write_trace(story, role);
	if (trials->len && INT(side, "bad") >= MAX(INT(side_of(story, !role), "bad"), 1))
		report_write_errors(story->page, 6, trials->pdata[0]);
}

static const char *last_words(const Story *story, int role)
{
	g_autoptr(GPtrArray) trials = report_telling_trials(side_of(story, role));

	return trials->len ? report_last_words(story->pool, trials->pdata[0]) : "";
}

static void write_sides(const Story *story)
{
	const char *accounts[] = { side_account(story, BASELINE), side_account(story, PATCHED) };
	gboolean alike = g_str_equal(mail_for_outsiders(story->pool, accounts[BASELINE]),
				     mail_for_outsiders(story->pool, accounts[PATCHED])) &&
			 g_str_equal(last_words(story, BASELINE), last_words(story, PATCHED)) &&
			 !IS(story->entry, "verdict", "regression");

	report_gap(story->page);
	for (int role = alike ? PATCHED : BASELINE; role <= PATCHED; role++) {
		const char *where = alike ? "on both kernels" : side_words(story, role);

		mail_item(story->page,
			  report_say(story->pool, "%s, %s.", mail_capital(story->pool, where),
				     accounts[role]));
		write_trouble(story, role);
	}
}

static const char *evidence_words(Pool *pool, json_object *item)
{
	const char *target = TEXT(item, "target");

	if (IS(item, "kind", "pause"))
		return report_say(pool, "the hold in %s() worked", target);
	if (IS(item, "kind", "kprobe"))
		return report_say(pool, "%s() was called", target);
	if (IS(item, "kind", "tracepoint"))
		return report_say(pool, "the tracepoint %s fired", target);
	if (IS(item, "kind", "then"))
		return g_str_equal(target, "reboot") ?
			       "the guest was rebooted" :
			       "the power was cut and the guest booted again";
	if (IS(item, "kind", "allocations"))
		return report_say(pool, "allocations%s%s were made to fail",
				  *target ? " beneath " : "", target);
	return report_say(pool, "the kernel logged /%s/", target);
}

static const char *how_often(const Story *story, json_object *item)
{
	g_autoptr(LabStrings) parts = lab_strings_new();
	gboolean always = TRUE;

	for (int role = BASELINE; role <= PATCHED; role++) {
		int seen = INT(item, report_roles[role]), runs = runs_of(side_of(story, role));

		always &= seen && seen == runs;
		if (seen)
			lab_strings_addf(parts, "in %d of %s %s", seen,
					 report_count(story->pool, runs, "run"),
					 side_words(story, role));
	}
	return always ? "in every run" : mail_and(story->pool, parts);
}

/* A sentence for all that was seen equally often. What was never seen is the verdict's to tell. */
static void write_evidence(const Story *story)
{
	g_autoptr(LabStrings) rates = lab_strings_new();

	LAB_JSON_EACH (item, AT(story->entry, "evidence"))
		if (*how_often(story, item))
			lab_strings_add_unique(rates, how_often(story, item));
	LAB_EACH (const char, rate, rates) {
		g_autoptr(LabStrings) seen = lab_strings_new();
		gboolean lost = FALSE;

		LAB_JSON_EACH (item, AT(story->entry, "evidence")) {
			if (!g_str_equal(how_often(story, item), rate))
				continue;
			lab_strings_add(seen, evidence_words(story->pool, item), NULL);
			lost |= INT(item, "uncounted") > 0;
		}
		mail_item(story->page,
			  report_say(story->pool, "%s, %s.%s", mail_capital(story->pool, rate),
				     mail_and(story->pool, seen),
				     lost ? " Runs that were cut short left no count." : ""));
	}
}

static gboolean has_moved(json_object *metric)
{
	return FLAG(metric, "judged") && FLAG(metric, "compared") &&
	       !IS(metric, "verdict", "unchanged");
}

static void write_metric(const Story *story, json_object *metric)
{
	Pool *pool = story->pool;
	const char *interval = report_interval(pool, metric);

	mail_item(story->page,
		  report_say(pool, "%s went from %s to %s on the %s: %s%s, which is %s.",
			     TEXT(metric, "name"),
			     report_amount(pool, metric, NUMBER(metric, "baseline")),
			     report_amount(pool, metric, NUMBER(metric, "patched")),
			     report_clock(pool, metric), report_metric_change(pool, metric),
			     interval ? report_say(pool, " (%s)", interval) : "",
			     IS(metric, "verdict", "regression") ? "a regression" :
			     IS(metric, "verdict", "improved")	 ? "an improvement" :
			     IS(metric, "verdict", "accepted")	 ? "an accepted cost" :
								   "undecided"));
}

static const char *steady_metrics(Pool *pool, json_object *entry)
{
	g_autoptr(json_object) names = json_object_new_array();
	double threshold = 0;

	LAB_JSON_EACH (metric, AT(entry, "metrics")) {
		if (!IS(metric, "verdict", "unchanged"))
			continue;
		report_append_text(names, "%s", TEXT(metric, "name"));
		threshold = MAX(threshold, NUMBER(metric, "threshold"));
	}
	return lab_json_length(names) ?
		       report_say(pool, "unchanged within %s: %s", report_percent(pool, threshold),
				  report_list(pool, names, MAIL_NAMED)) :
		       NULL;
}

/* The judge lists a counter that it was not asked about only if that clearly moved. */
static const char *other_counters(Pool *pool, json_object *entry)
{
	g_autoptr(json_object) moves = json_object_new_array();

	LAB_JSON_EACH (metric, AT(entry, "metrics"))
		if (FLAG(metric, "counter") && FLAG(metric, "compared") && !FLAG(metric, "judged"))
			report_append_text(moves, "%s from %s to %s", TEXT(metric, "name"),
					   report_amount(pool, NULL, NUMBER(metric, "baseline")),
					   report_amount(pool, NULL, NUMBER(metric, "patched")));
	return lab_json_length(moves) ?
		       report_say(pool, "Counters that moved, and were not judged: %s.",
				  report_list(pool, moves, MAIL_NAMED)) :
		       NULL;
}

static void write_costs(const Story *story)
{
	g_autoptr(GPtrArray) metrics = report_worst_first(AT(story->entry, "metrics"));
	const char *steady = steady_metrics(story->pool, story->entry);

	LAB_EACH (json_object, metric, metrics)
		if (has_moved(metric))
			write_metric(story, metric);
	if (steady)
		mail_item(story->page,
			  report_sentence(story->pool, mail_capital(story->pool, steady)));
	if (other_counters(story->pool, story->entry))
		mail_item(story->page, other_counters(story->pool, story->entry));
	report_gap(story->page);
	report_write_breakdowns(story->page, 4, story->entry);
	report_write_functions(story->page, 4, story->result, AT(story->entry, "callgraph"));
}

static gboolean any_metric_moved(json_object *entry)
{
	LAB_JSON_EACH (metric, AT(entry, "metrics"))
		if (has_moved(metric))
			return TRUE;
	return FALSE;
}

static const char *verdict_words(json_object *entry)
{
	if (IS(entry, "verdict", "regression"))
		return "regression";
	if (IS(entry, "effect", "refuted"))
		return "not as claimed";
	if (IS(entry, "verdict", "failing"))
		return "fails on both kernels";
	if (!IS(entry, "effect", "pass"))
		return "undecided";
	if (IS(entry, "verdict", "enabled"))
		return "now works";
	return IS(entry, "verdict", "pass") ? "passes" : TEXT(entry, "verdict");
}

/* Then the side's account has given the reason. */
static gboolean never_answered(json_object *side)
{
	json_object *outcomes = AT(side, "outcomes");

	return runs_of(side) && INT(outcomes, "error") + INT(outcomes, "inconclusive") +
						INT(outcomes, "boot-failure") ==
					runs_of(side);
}

/* The judge's own sentence, where the counts above do not speak for themselves. */
static void write_reason(const Story *story)
{
	json_object *entry = story->entry;
	gboolean by_counts =
		INT(side_of(story, PATCHED), "bad") > INT(side_of(story, BASELINE), "bad");

	if (report_claim_decides(entry))
		mail_item(story->page, report_claim(story->pool, entry));
	else if (g_str_has_suffix(TEXT(entry, "reason"), LAB_MAY_BE_CHANCE))
		mail_item(story->page,
			  "That difference may be chance; it would take more runs to tell.");
	else if (IS(entry, "verdict", "inconclusive") || FLAG(entry, "uncleared") ||
		 (IS(entry, "verdict", "regression") && !by_counts && !any_metric_moved(entry)))
		mail_item(story->page,
			  report_sentence(story->pool,
					  mail_capital(story->pool, TEXT(entry, "reason"))));
}

static void write_story(const Story *story)
{
	json_object *entry = story->entry;
	gboolean measured_only = LENGTH(entry, "metrics") &&
				 !INT(side_of(story, BASELINE), "bad") &&
				 !INT(side_of(story, PATCHED), "bad");

	mail_paragraph(story->page, 0,
		       report_say(story->pool, "%s: %s",
				  mail_case_name(story->pool, story->report, story->result, entry),
				  verdict_words(entry)));
	if (AT(entry, "description"))
		mail_paragraph(story->page, 2, TEXT(entry, "description"));
	report_gap(story->page);
	if (!measured_only)
		write_sides(story);
	write_evidence(story);
	if (measured_only || !never_answered(side_of(story, BASELINE)) ||
	    !never_answered(side_of(story, PATCHED)))
		write_reason(story);
	write_costs(story);
	report_write_changed_subtests(story->page, 4, story->result, entry);
}

static gboolean was_run(json_object *entry)
{
	return LENGTH(AT(entry, "patched"), "trials") && !IS(entry, "verdict", "skipped");
}

static gboolean has_story(const Story *story)
{
	json_object *entry = story->entry;

	if (!was_run(entry))
		return FALSE;
	LAB_JSON_EACH (subtest, AT(entry, "subtests"))
		if (IS(report_subtest_result(subtest), "verdict", "fixed") ||
		    IS(report_subtest_result(subtest), "verdict", "enabled"))
			return TRUE;
	if (!IS(entry, "effect", "pass") || any_metric_moved(entry) ||
	    other_counters(story->pool, entry))
		return TRUE;
	if (IS(entry, "verdict", "failing"))
		return FALSE;
	return !IS(entry, "verdict", "pass") || LENGTH(entry, "evidence") ||
	       !IS(AT(entry, "expect"), "outcome", "ok") ||
	       (AT(entry, "description") && !FLAG(story->result, "suite"));
}

/* A line for a case that has no story. */
static const char *mention(const Story *story)
{
	Pool *pool = story->pool;
	json_object *entry = story->entry;
	const char *steady = steady_metrics(pool, entry);
	const char *text = mail_case_name(pool, story->report, story->result, entry);
	guint passed = 0;

	LAB_JSON_EACH (subtest, AT(entry, "subtests"))
		passed += IS(report_subtest_result(subtest), "verdict", "pass");
	if (passed)
		text = report_say(pool, "%s (%s)", text,
				  IS(entry, "verdict", "pass") ?
					  report_count(pool, passed, "subtest") :
					  report_say(pool, "%u of %u subtests pass", passed,
						     LENGTH(entry, "subtests")));
	/* Tests that labctl picked have no common purpose for a description to tell. */
	if (LENGTH(story->result, "cases") == 1 && AT(story->result, "description") &&
	    !AT(entry, "test") && !FLAG(story->result, "picked"))
		text = report_say(pool, "%s: %s", text, TEXT(story->result, "description"));
	return steady ? report_say(pool, "%s %s", report_sentence(pool, text),
				   report_sentence(pool, mail_capital(pool, steady))) :
			text;
}

static void write_list(Page *page, const char *heading, const LabStrings *lines)
{
	if (!lines->len)
		return;
	mail_paragraph(page, 0, heading);
	report_gap(page);
	for (guint i = 0; i < MIN(lines->len, LISTED_CASES); i++)
		mail_item(page, lines->pdata[i]);
	if (lines->len > LISTED_CASES)
		mail_item(page, report_say(page->pool, "and %u more", lines->len - LISTED_CASES));
}

typedef struct {
	const char *described; /* the scenario of the last story */
	LabStrings *untold;
	LabStrings *passing;
	LabStrings *failing;
	guint told;
} Telling;

static void tell(Telling *telling, const Story *story)
{
	const char *description = TEXT(story->result, "description");

	if (!has_story(story)) {
		if (was_run(story->entry))
			lab_strings_add(IS(story->entry, "verdict", "pass") ? telling->passing :
									      telling->failing,
					mention(story), NULL);
	} else if (telling->told++ >= TOLD_CASES) {
		lab_strings_addf(
			telling->untold, "%s: %s",
			mail_case_name(story->pool, story->report, story->result, story->entry),
			verdict_words(story->entry));
	} else {
		if (*description && !AT(story->entry, "test") && !FLAG(story->result, "picked") &&
		    !g_str_equal(telling->described, description)) {
			mail_paragraph(story->page, 0,
				       report_say(story->pool, "Under test: %s", description));
			telling->described = description;
		}
		write_story(story);
	}
}

/* The order of the stories. The last two stay together for each scenario. */
typedef enum {
	REGRESSED,
	UNDECIDED,
	CHANGED,
	QUIET
} Weight;

static Weight weight_of(json_object *entry)
{
	if (!IS(entry, "effect", "pass"))
		return IS(entry, "effect", "regression") ? REGRESSED : UNDECIDED;
	return IS(entry, "verdict", "pass") && !any_metric_moved(entry) ? QUIET : CHANGED;
}

static void tell_those_of(Weight weight, Telling *telling, Story story)
{
	g_autoptr(GPtrArray) entries = report_worst_first(AT(story.result, "cases"));

	LAB_EACH (json_object, entry, entries) {
		story.entry = entry;
		if (weight_of(entry) == weight)
			tell(telling, &story);
	}
}

void mail_write_cases(Page *page, json_object *report)
{
	g_autoptr(LabStrings) untold = lab_strings_new();
	g_autoptr(LabStrings) passing = lab_strings_new(), failing = lab_strings_new();
	g_autoptr(GPtrArray) results = report_worst_first(AT(report, "results"));
	Telling telling = { "", untold, passing, failing, 0 };

	for (Weight weight = REGRESSED; weight <= CHANGED; weight++)
		LAB_EACH (json_object, result, results) {
			Story story = { page, page->pool, report, result, NULL };

			tell_those_of(weight, &telling, story);
			if (weight < CHANGED)
				continue;
			tell_those_of(QUIET, &telling, story);
			LAB_JSON_EACH (growth, AT(result, "growth"))
				mail_paragraph(page, 0, report_growth(page->pool, result, growth));
		}
	write_list(page, "Further results:", untold);
	write_list(page, "These pass on both kernels:", passing);
	write_list(page, "These fail on both kernels:", failing);
}
