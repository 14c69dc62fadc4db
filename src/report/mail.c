/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The report as a tester's reply on a kernel list: what was tested, what happened, what was not. */
#include "mail.h"
#include "formats.h"

#include <math.h>

#define MAIL_WIDTH 72

static void write_subjects(Page *page, json_object *subjects)
{
	guint count = lab_json_length(subjects);

	report_gap(page);
	for (guint i = 0; count > 1 && i < count; i++)
		report_wrap(
			page, 2, 2, TONE_PLAIN,
			report_say(page->pool, "%u/%u %s", i + 1, count,
				   json_object_get_string(json_object_array_get_idx(subjects, i))));
}

static const char *name_patches(Pool *pool, json_object *subjects, const char *cover)
{
	guint count = lab_json_length(subjects);
	const char *first =
		count ? json_object_get_string(json_object_array_get_idx(subjects, 0)) : cover;

	if (count <= 1)
		return report_say(pool, "\"%s\"", first);
	return *cover && !g_str_equal(cover, first) ? report_say(pool, "the series \"%s\"", cover) :
						      report_say(pool, "these %u patches", count);
}

static void write_series(Page *page, json_object *report)
{
	Pool *pool = page->pool;
	json_object *series = AT(report, "series");
	json_object *base = LENGTH(report, "results") ?
				    report_side_kernel(ITEM(report, "results", 0), BASELINE) :
				    NULL;
	/* After how the base was chosen come remarks, such as which revision was taken. */
	const char *remarks = strstr(TEXT(series, "base_reason"), "; ");

	mail_paragraph(
		page, 0,
		report_say(pool, "I %s %s on top of commit %.12s%s%s%s%s.",
			   base ? "tested" : "looked at",
			   name_patches(pool, AT(series, "subjects"), TEXT(series, "subject")),
			   TEXT(series, "base"),
			   AT(series, "base_subject") ?
				   report_say(pool, " (\"%s\")", TEXT(series, "base_subject")) :
				   "",
			   AT(base, "release") ? ", which is Linux " : "", TEXT(base, "release"),
			   remarks ?: ""));
	write_subjects(page, AT(series, "subjects"));
}

/* What was done to which base, if that is the same in every result. Else NULL. */
static const char *common_change(Pool *pool, json_object *report)
{
	const char *common = NULL;

	LAB_JSON_EACH (result, AT(report, "results")) {
		json_object *patched = report_side_kernel(result, PATCHED);
		g_autoptr(json_object) added = mail_added_patches(result);
		g_autoptr(json_object) first = mail_added_patches(ITEM(report, "results", 0));

		if (!mail_change(report, result) || !json_object_equal(added, first))
			return NULL;
		const char *text = report_say(
			pool, "%s on top of %s",
			lab_json_length(added) ?
				name_patches(pool, added, "") :
				report_say(pool, "a revert of %s",
					   report_list(pool, AT(patched, "revert"), MAIL_NAMED)),
			mail_kernel(pool, report_side_kernel(result, BASELINE)));

		if (common && !g_str_equal(common, text))
			return NULL;
		common = text;
	}
	return common;
}

/* TRUE if it names both kernels. */
static gboolean write_opening(Page *page, json_object *report)
{
	const char *change = AT(report, "series") ? NULL : common_change(page->pool, report);

	if (AT(report, "series")) {
		write_series(page, report);
		return TRUE;
	}
	if (change) {
		g_autoptr(json_object) added = mail_added_patches(ITEM(report, "results", 0));

		mail_paragraph(page, 0, report_say(page->pool, "I tested %s.", change));
		write_subjects(page, added);
		return TRUE;
	}
	mail_paragraph(
		page, 0,
		FLAG(report, "aa") ?
			"I tested one kernel against itself, so any difference below is noise." :
			"I compared the kernels that are described under \"The set-up\".");
	return FALSE;
}

static json_object *cases_with(Pool *pool, json_object *report, const char *key, const char *value)
{
	json_object *names = json_object_new_array();

	LAB_JSON_EACH (result, AT(report, "results"))
		LAB_JSON_EACH (entry, AT(result, "cases"))
			if (IS(entry, key, value) && LENGTH(AT(entry, "patched"), "trials"))
				report_append_text(names, "%s",
						   mail_case_name(pool, report, result, entry));
	return names;
}

static gboolean breaks_the_build(json_object *result)
{
	LAB_JSON_EACH (entry, AT(result, "cases"))
		if (IS(entry, "verdict", "regression"))
			return mail_is_unbuilt(result, PATCHED);
	return FALSE;
}

/* NULL if no build was broken. */
static const char *broken_build(Pool *pool, json_object *report)
{
	g_autoptr(LabStrings) users = lab_strings_new();
	json_object *first = NULL;
	gboolean all = TRUE;

	LAB_JSON_EACH (result, AT(report, "results")) {
		all &= breaks_the_build(result);
		if (!breaks_the_build(result))
			continue;
		first = first ?: result;
		if (IS(result, "arch", TEXT(first, "arch")) &&
		    g_str_equal(report_side_name(result, PATCHED),
				report_side_name(first, PATCHED)))
			lab_strings_add_unique(users, mail_scenario_name(result));
	}
	if (!first)
		return NULL;
	const char *side = mail_change(report, first) ?
				   mail_side(pool, report, first, PATCHED) :
				   report_say(pool, "as \"%s\"", report_side_name(first, PATCHED));

	return all ? report_say(pool, "%s, the kernel does not build", side) :
		     report_say(pool, "%s, the %s kernel for %s does not build", side,
				TEXT(first, "arch"), mail_and(pool, users));
}

/* ": fork is 3% worse", or nothing. It suits a report in which one case has regressed. */
static const char *worse_metrics(Pool *pool, json_object *report)
{
	g_autoptr(json_object) moves = json_object_new_array();

	LAB_JSON_EACH (result, AT(report, "results"))
		LAB_JSON_EACH (entry, AT(result, "cases"))
			LAB_JSON_EACH (metric, AT(entry, "metrics"))
				if (IS(entry, "effect", "regression") &&
				    IS(metric, "verdict", "regression") &&
				    isfinite(NUMBER(metric, "change")))
					report_append_text(
						moves, "%s is %s worse%s", TEXT(metric, "name"),
						report_percent(pool,
							       fabs(NUMBER(metric, "change"))),
						IS(metric, "clock", "wall") ? " on the wall clock" :
									      "");
	return lab_json_length(moves) ? report_say(pool, ": %s", mail_names(pool, moves)) : "";
}

static const char *regression(Pool *pool, json_object *report, json_object *blamed)
{
	const char *build = broken_build(pool, report);
	const char *cases =
		report_say(pool, "%s%s", mail_names(pool, blamed),
			   lab_json_length(blamed) == 1 ? worse_metrics(pool, report) : "");

	if (!*cases)
		return report_say(pool, "I found a regression: %s",
				  report_sentence(pool, build ?: TEXT(report, "reason")));
	return build ? report_say(pool, "I found a regression: %s. I found another in %s.", build,
				  cases) :
		       report_say(pool, "I found a regression in %s.", cases);
}

static const char *conclusion(Pool *pool, json_object *report)
{
	g_autoptr(json_object) blamed = cases_with(pool, report, "effect", TEXT(report, "verdict"));
	g_autoptr(json_object) fixed = cases_with(pool, report, "verdict", "fixed");
	const char *names = mail_names(pool, blamed), *reason = TEXT(report, "reason");
	gboolean one = lab_json_length(fixed) == 1;

	if (IS(report, "verdict", "pass") && lab_json_length(fixed))
		return report_say(
			pool, "I found no regression, and the %s %s %s that the bug is fixed.",
			one ? "test" : "tests", mail_names(pool, fixed), one ? "shows" : "show");
	if (IS(report, "verdict", "pass"))
		return "I found no regression.";
	if (IS(report, "verdict", "regression"))
		return FLAG(report, "aa") ? report_sentence(pool, mail_capital(pool, reason)) :
					    regression(pool, report, blamed);
	if (IS(report, "verdict", "refuted"))
		return report_say(pool, "The claim is refuted in %s.", names);
	if (IS(report, "verdict", "error"))
		return report_say(pool, "An error on my side left the test without a result: %s",
				  report_sentence(pool, reason));
	return *names && FLAG(report, "finished") ?
		       report_say(pool,
				  "The result is inconclusive, as I got no clear answer from %s.",
				  names) :
		       report_say(pool, "The result is inconclusive: %s",
				  report_sentence(pool, reason));
}

/* Scenarios that share kernels would each repeat their build's errors and warnings. */
static void write_diagnostics(Page *page, json_object *report)
{
	g_autoptr(GPtrArray) groups = report_groups(report);

	for (guint i = 0; i < groups->len; i++)
		if (!report_earlier_twin(groups, i))
			report_write_diagnostics(page, 0, groups->pdata[i]);
}

/* How far the cases that came to an answer reach. */
typedef struct {
	LabStrings *arches;
	json_object *unbuilt; /* the names of cases whose kernels did not build, */
	json_object *skipped; /* and of the others that did not run */
	double missed_rate;   /* the largest */
	int cpus;
	gboolean kasan;
	gboolean lockdep;
	gboolean measured;
	gboolean once; /* some case had a single trial */
} Reach;

static void extend_reach(Reach *reach, json_object *result, json_object *entry)
{
	if (IS(entry, "verdict", "inconclusive"))
		return;
	lab_strings_add_unique(reach->arches, TEXT(result, "arch"));
	reach->cpus = MAX(reach->cpus, INT(AT(entry, "machine"), "cpus"));
	LAB_JSON_EACH (checker, AT(report_side_kernel(result, PATCHED), "checkers")) {
		reach->kasan |= g_str_equal(json_object_get_string(checker), "KASAN");
		reach->lockdep |= g_str_equal(json_object_get_string(checker), "lockdep");
	}
	LAB_JSON_EACH (metric, AT(entry, "metrics"))
		reach->measured |= FLAG(metric, "judged") && FLAG(metric, "compared");
	reach->once |= INT(AT(entry, "patched"), "good") == 1;
	reach->missed_rate = fmax(reach->missed_rate, NUMBER(entry, "missed_rate"));
}

static void write_list(Page *page, const char *what, json_object *names, guint most)
{
	if (lab_json_length(names))
		mail_item(page, report_say(page->pool, "%s %s.", what,
					   report_list(page->pool, names, most)));
}

static void write_reach(Page *page, json_object *report, const Reach *reach)
{
	Pool *pool = page->pool;

	if (AT(report, "id") && !FLAG(report, "finished"))
		mail_item(page, "The rest of the tests, as the run did not reach its end.");
	write_list(page, "The changes to", AT(report, "uncompiled"), G_MAXUINT);
	write_list(page, "Not run, as a kernel did not build:", reach->unbuilt, MAIL_NAMED);
	write_list(page, "Skipped, or not run:", reach->skipped, MAIL_NAMED);
	LAB_JSON_EACH (failure, AT(report, "failures"))
		mail_item(page, report_say(pool, "Part of %s, for an error on my side: %.*s",
					   lab_json_get_text(failure, "group") ?: "the run",
					   (int)strcspn(TEXT(failure, "message"), "\n"),
					   TEXT(failure, "message")));
	write_list(page, "Left out to save time:", AT(report, "left_out"), MAIL_NAMED);
	mail_item(page, "Real hardware, and any other configuration or workload.");
	if (reach->arches->len)
		mail_item(page, report_say(pool, "Any architecture but %s, and more than %s.",
					   mail_and(pool, reach->arches),
					   report_count(pool, reach->cpus, "CPU")));
	if (!reach->kasan || !reach->lockdep)
		mail_item(page, reach->kasan   ? "A kernel with lockdep." :
				reach->lockdep ? "A kernel with KASAN." :
						 "A kernel with KASAN or lockdep.");
	if (!reach->measured)
		mail_item(page, "Performance.");
	if (reach->once)
		mail_item(page, "Rare bugs, as some tests ran only once.");
	else if (reach->missed_rate > 0 && reach->missed_rate < 1)
		mail_item(page,
			  report_say(pool,
				     "Rare bugs: one that shows in fewer than %.0f%% of runs may "
				     "have gone unseen.",
				     MAX(reach->missed_rate * 100, 1)));
}

static void write_limits(Page *page, json_object *report)
{
	g_autoptr(LabStrings) arches = lab_strings_new(), caveats = lab_strings_new();
	g_autoptr(LabStrings) disclosures = lab_strings_new();
	g_autoptr(json_object) skipped = json_object_new_array(), unbuilt = json_object_new_array();
	Reach reach = { .arches = arches, .unbuilt = unbuilt, .skipped = skipped };

	LAB_JSON_EACH (result, AT(report, "results")) {
		gboolean built =
			!mail_is_unbuilt(result, BASELINE) && !mail_is_unbuilt(result, PATCHED);

		LAB_JSON_EACH (entry, AT(result, "cases"))
			if (IS(entry, "verdict", "skipped") ||
			    !LENGTH(AT(entry, "patched"), "trials"))
				report_append_text(
					built ? skipped : unbuilt, "%s",
					mail_case_name(page->pool, report, result, entry));
			else
				extend_reach(&reach, result, entry);
		report_add_disclosures(disclosures, result);
		LAB_JSON_EACH (caveat, AT(result, "caveats"))
			lab_strings_add_unique(caveats, json_object_get_string(caveat));
	}
	LAB_EACH (const char, line, disclosures)
		if (mail_lost_pick(page->pool, line))
			report_append_text(skipped, "%s", mail_lost_pick(page->pool, line));
	mail_paragraph(page, 0, "What was not tested:");
	report_gap(page);
	write_reach(page, report, &reach);
	LAB_EACH (const char, caveat, caveats)
		if (!g_strv_contains(LAB_ARGV(REPORT_SAVED_STATES, REPORT_TURNS), caveat))
			mail_item(page, caveat);
}

char *report_as_mail(const Rendering *rendering)
{
	json_object *report = rendering->report;
	Page page = report_page(MAIL_WIDTH);

	page.strict = TRUE;
	gboolean named = write_opening(&page, report);

	mail_paragraph(&page, 0, conclusion(page.pool, report));
	write_diagnostics(&page, report);
	mail_write_cases(&page, report);
	report_write_unreached(&page, AT(report, "coverage"));
	mail_write_logs(&page, report);
	mail_write_setup(&page, report, named);
	LAB_JSON_EACH (note, AT(report, "notes"))
		if (g_str_has_prefix(json_object_get_string(note), REPORT_DURING_THE_RUN))
			mail_item(&page, json_object_get_string(note));
	write_limits(&page, report);
	if (AT(report, "tested_by")) {
		report_gap(&page);
		report_line(&page, 0, TONE_PLAIN,
			    report_say(page.pool, "Tested-by: %s", TEXT(report, "tested_by")));
	}
	return report_page_finish(&page);
}
