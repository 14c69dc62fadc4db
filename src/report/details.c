/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What each side did in one case, as plain text. */
#include "page.h"

#define SHORT_TRACE 8
#define WHOLE_TRACE 24
#define SHOWN_FINDINGS 5
#define SHOWN_TASKS 3
#define SHOWN_SUBTESTS 20

void report_write_frames(Page *page, int indent, json_object *frames, guint most)
{
	guint count = lab_json_length(frames);

	for (guint i = 0; i < MIN(count, most); i++) {
		json_object *frame = json_object_array_get_idx(frames, i);

		LAB_JSON_EACH (inlined, AT(frame, "inlined"))
			report_wrap(page, indent, 4, TONE_FAINT,
				    report_say(page->pool, "%s (inlined)",
					       json_object_get_string(inlined)));
		report_wrap(page, indent, 4, TONE_PLAIN, report_frame(page->pool, frame));
	}
	if (count > most)
		report_line(page, indent, TONE_FAINT,
			    report_say(page->pool, "... %s",
				       report_count(page->pool, count - most, "more frame")));
}

char *lab_report_finding_text(const LabFinding *finding, const char *indent)
{
	g_autoptr(json_object) json = lab_record_to_json(&lab_finding_type, finding);
	Page page = report_page(G_MAXINT);

	report_line(&page, 0, TONE_PLAIN, report_finding(page.pool, json, NULL));
	report_write_frames(&page, 2, AT(json, "frames"), WHOLE_TRACE);
	g_autofree char *text = report_page_finish(&page);
	g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);
	GString *out = g_string_new(NULL);

	for (char **line = lines; *line; line++)
		g_string_append_printf(out, "%s%s\n", indent, *line);
	return g_string_free(out, FALSE);
}

static void write_findings(Page *page, int indent, const char *name, json_object *side)
{
	guint count = LENGTH(side, "findings");

	for (guint i = 0; i < MIN(count, SHOWN_FINDINGS); i++) {
		json_object *finding = ITEM(side, "findings", i);
		gboolean minor = report_finding_is_minor(finding);

		report_wrap(page, indent, 2,
			    minor				? TONE_FAINT :
			    report_finding_is_expected(finding) ? TONE_PLAIN :
								  TONE_BAD,
			    report_say(page->pool, "%s: %s", name,
				       report_finding(page->pool, finding, side)));
		if (!minor)
			report_write_frames(page, indent + 4, AT(finding, "frames"), SHORT_TRACE);
	}
	if (count > SHOWN_FINDINGS)
		report_wrap(page, indent, 2, TONE_FAINT,
			    report_say(page->pool, "%s: %s", name,
				       report_count(page->pool, count - SHOWN_FINDINGS,
						    "more finding")));
}

static void write_hang(Page *page, int indent, json_object *trial)
{
	for (guint i = 0; i < MIN(LENGTH(trial, "tasks"), SHOWN_TASKS); i++) {
		json_object *task = ITEM(trial, "tasks", i);

		report_wrap(page, indent, 2, TONE_PLAIN,
			    report_say(page->pool, "%s, state %s", TEXT(task, "name"),
				       TEXT(task, "state")));
		report_write_frames(page, indent + 2, AT(task, "frames"), SHORT_TRACE);
	}
	if (LENGTH(trial, "cpu_functions"))
		report_wrap(page, indent, 2, TONE_PLAIN,
			    report_say(page->pool, "the vCPUs stood in %s",
				       report_list(page->pool, AT(trial, "cpu_functions"),
						   SHORT_TRACE)));
}

void report_write_errors(Page *page, int indent, json_object *trial)
{
	g_auto(GStrv) lines = g_strsplit(report_last_words(page->pool, trial), "\n", -1);

	for (char **line = lines; *line; line++)
		report_wrap(page, indent, 2, TONE_FAINT, report_say(page->pool, "| %s", *line));
}

static gboolean lacks_a_feature(Pool *pool, json_object *result, json_object *entry,
				json_object *trial)
{
	return !INT(AT(entry, "baseline"), "good") && !INT(AT(entry, "patched"), "good") &&
	       !FLAG(report_side_kernel(result, BASELINE), "prebuilt") &&
	       !g_str_has_prefix(TEXT(result, "profile"), LAB_GENERAL_PROFILE) &&
	       lab_text_has("Function not implemented|not supported|No such device$",
			    report_last_words(pool, trial));
}

static void write_side(Page *page, int indent, json_object *result, guint index, int role)
{
	json_object *side = AT(ITEM(result, "cases", index), report_roles[role]);
	const char *name = report_side_name(result, role);
	g_autoptr(GPtrArray) trials = report_telling_trials(side);

	write_findings(page, indent, name, side);
	LAB_EACH (json_object, trial, trials) {
		report_wrap(
			page, indent, 2, TONE_PLAIN,
			report_say(page->pool, "%s: %s", name, report_trial(page->pool, trial)));
		report_write_errors(page, indent + 4, trial);
		if (role == BASELINE &&
		    lacks_a_feature(page->pool, result, ITEM(result, "cases", index), trial))
			report_wrap(page, indent + 4, 0, TONE_PLAIN,
				    "This profile may lack what the test needs. The profile "
				    "`" LAB_GENERAL_PROFILE "` has networking and file systems.");
		write_hang(page, indent + 4, trial);
	}
}

guint report_write_changed_subtests(Page *page, int indent, json_object *result, json_object *entry)
{
	g_autoptr(GPtrArray) subtests = report_worst_first(AT(entry, "subtests"));
	Table *table = report_table(page, indent);
	guint changed = 0;

	LAB_EACH (json_object, subtest, subtests) {
		if (!report_subtest_changed(subtest) || changed++ >= SHOWN_SUBTESTS)
			continue;
		if (changed == 1) {
			report_row(table);
			report_cell(table, TONE_FAINT, "subtest");
			for (int role = BASELINE; role <= PATCHED; role++)
				report_cell(table, TONE_FAINT, report_side_name(result, role));
			report_cell(table, TONE_FAINT, "verdict");
		}
		report_row(table);
		report_cell(table, TONE_PLAIN, json_object_get_string(subtest));
		for (int role = BASELINE; role <= PATCHED; role++)
			report_cell(table, TONE_PLAIN,
				    report_outcomes(page->pool, AT(report_subtest_result(subtest),
								   report_roles[role])));
		report_cell(table, report_tone(TEXT(report_subtest_result(subtest), "verdict")),
			    TEXT(report_subtest_result(subtest), "verdict"));
	}
	if (changed > SHOWN_SUBTESTS)
		report_remark(table,
			      report_say(page->pool, "... and %u more", changed - SHOWN_SUBTESTS));
	report_table_finish(table);
	return changed;
}

static void write_subtests(Page *page, int indent, json_object *result, json_object *entry)
{
	guint changed = report_write_changed_subtests(page, indent, result, entry);
	guint count = LENGTH(entry, "subtests");

	if (count > changed)
		report_wrap(page, indent, 2, TONE_FAINT,
			    report_say(page->pool, "%u of %s the same on both sides",
				       count - changed,
				       report_count(page->pool, count, "subtest")));
}

static void write_verdict(Page *page, int indent, json_object *result, json_object *entry,
			  gboolean named)
{
	const char *prefix =
		named ? report_say(page->pool, "%s: ", report_side_name(result, PATCHED)) : "";
	const char *claim = report_claim(page->pool, entry);

	report_wrap(page, indent, 2, report_tone(TEXT(entry, "verdict")),
		    report_say(page->pool, "%s%s: %s", prefix, TEXT(entry, "verdict"),
			       TEXT(entry, "reason")));
	if (claim)
		report_wrap(page, indent, 2, report_tone(TEXT(entry, "claim_verdict")),
			    report_say(page->pool, "%s%s", prefix, claim));
}

void report_write_case(Page *page, int indent, const GPtrArray *results, guint index)
{
	LAB_EACH (json_object, result, results)
		write_verdict(page, indent, result, ITEM(result, "cases", index), results->len > 1);
	write_side(page, indent, results->pdata[0], index, BASELINE);
	LAB_EACH (json_object, result, results) {
		write_side(page, indent, result, index, PATCHED);
		write_subtests(page, indent, result, ITEM(result, "cases", index));
	}
	report_write_metrics(page, indent, results, index);
}

static gboolean side_is_notable(json_object *side)
{
	g_autoptr(GPtrArray) trials = report_telling_trials(side);

	return trials->len || LENGTH(side, "findings");
}

gboolean report_case_is_notable(const GPtrArray *results, guint index)
{
	LAB_EACH (json_object, result, results) {
		json_object *entry = ITEM(result, "cases", index);

		/* A kernel that did not build is explained once, not for each case. */
		if (!LENGTH(AT(entry, "patched"), "trials") &&
		    (AT(report_side_kernel(result, BASELINE), "problem") ||
		     AT(report_side_kernel(result, PATCHED), "problem")))
			continue;
		if (!IS(entry, "verdict", "pass") || AT(entry, "claim_verdict") ||
		    LENGTH(entry, "metrics") || LENGTH(entry, "subtests") ||
		    AT(entry, "callgraph") || side_is_notable(AT(entry, "baseline")) ||
		    side_is_notable(AT(entry, "patched")))
			return TRUE;
	}
	return FALSE;
}
