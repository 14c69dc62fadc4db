/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The report as the body of a mail to a kernel list. */
#include "formats.h"
#include "page.h"

#include <math.h>

#define MAIL_WIDTH 72
#define NAMED_CASES 6
#define WORD_PIECE 56

static void paragraph(Page *page, const char *text)
{
	report_gap(page);
	report_wrap(page, 0, 0, TONE_PLAIN, text);
}

static void item(Page *page, const char *text)
{
	report_wrap(page, 2, 2, TONE_PLAIN, report_say(page->pool, "- %s", text));
}

static void write_opening(Page *page, json_object *report)
{
	Pool *pool = page->pool;
	json_object *series = AT(report, "series");
	guint count = LENGTH(series, "subjects");
	const char *what = AT(series, "subject") ? report_say(pool, "\"%s\" against its base",
							      TEXT(series, "subject")) :
			   FLAG(report, "aa")	 ? "one kernel against itself" :
						   "the kernels below against each other";

	paragraph(page, report_say(pool,
				   "I tested %s in QEMU guests, with labctl %s. Every trial had "
				   "a guest of its own.",
				   what, TEXT(report, "version")));
	if (series)
		paragraph(page, report_sentence(pool, report_base(pool, series)));
	for (guint i = 0; count > 1 && i < count; i++)
		report_wrap(page, 2, 2, TONE_PLAIN,
			    report_say(pool, "%u/%u %s", i + 1, count,
				       json_object_get_string(ITEM(series, "subjects", i))));
	paragraph(page, report_say(pool, "The verdict is \"%s\": %s", TEXT(report, "verdict"),
				   report_sentence(pool, TEXT(report, "reason"))));
	report_gap(page);
	report_write_notes(page, report);
	report_write_unreached(page, AT(report, "coverage"));
}

static void write_machines(Page *page, json_object *result)
{
	g_autoptr(LabStrings) machines = lab_strings_new();

	LAB_JSON_EACH (entry, AT(result, "cases"))
		lab_strings_add_unique(machines, report_machine(page->pool, AT(entry, "machine")));
	LAB_EACH (const char, machine, machines) {
		g_autoptr(json_object) labels = json_object_new_array();

		LAB_JSON_EACH (entry, AT(result, "cases"))
			if (g_str_equal(machine, report_machine(page->pool, AT(entry, "machine"))))
				json_object_array_add(labels, json_object_get(AT(entry, "label")));
		const char *users =
			machines->len > 1 ?
				report_say(page->pool, " for %s",
					   report_list(page->pool, labels, NAMED_CASES)) :
				"";

		report_wrap(page, 2, 2, TONE_PLAIN,
			    report_say(page->pool, "Machine%s: %s", users, machine));
	}
}

static void write_group(Page *page, const GPtrArray *results)
{
	json_object *first = results->pdata[0];
	json_object *manifest = AT(AT(AT(first, "kernels"), "baseline"), "manifest");

	paragraph(page, report_say(page->pool, "%s:", report_title(page->pool, first)));
	report_gap(page);
	report_write_kernels(page, 2, results);
	report_gap(page);
	if (AT(manifest, "compiler"))
		report_wrap(page, 2, 2, TONE_PLAIN,
			    report_say(page->pool, "Compiler: %s", TEXT(manifest, "compiler")));
	if (AT(first, "why"))
		report_wrap(page, 2, 2, TONE_PLAIN,
			    report_say(page->pool, "Chosen: %s", TEXT(first, "why")));
	write_machines(page, first);
	report_wrap(page, 2, 2, TONE_PLAIN,
		    report_say(page->pool, "%s under %s", TEXT(first, "emulator"),
			       report_accelerator(page->pool, first)));
	report_write_differences(page, 2, results);
	report_write_disclosures(page, 2, results);
	report_gap(page);
	report_write_outcomes(page, 2, results);
	report_write_diagnostics(page, 2, results);
	report_write_cases(page, 2, results, FALSE);
}

/* How far the cases that came to an answer reach. */
typedef struct {
	LabStrings *arches;
	json_object *undecided; /* the names of the other cases */
	double missed_rate;	/* the largest */
	int cpus;
	gboolean debug;
	gboolean measured;
} Reach;

static void extend_reach(Reach *reach, json_object *result, json_object *entry)
{
	if (IS(entry, "verdict", "skipped") || IS(entry, "verdict", "inconclusive") ||
	    !LENGTH(AT(entry, "patched"), "trials")) {
		report_append_text(reach->undecided, "%s on %s", TEXT(entry, "label"),
				   TEXT(result, "arch"));
		return;
	}
	lab_strings_add_unique(reach->arches, TEXT(result, "arch"));
	reach->cpus = MAX(reach->cpus, INT(AT(entry, "machine"), "cpus"));
	reach->debug |= FLAG(result, "debug");
	LAB_JSON_EACH (metric, AT(entry, "metrics"))
		reach->measured |= FLAG(metric, "judged") && FLAG(metric, "compared");
	reach->missed_rate = fmax(reach->missed_rate, NUMBER(entry, "missed_rate"));
}

static void write_limits(Page *page, json_object *report)
{
	Pool *pool = page->pool;
	g_autoptr(LabStrings) arches = lab_strings_new(), caveats = lab_strings_new();
	g_autoptr(json_object) undecided = json_object_new_array();
	Reach reach = { .arches = arches, .undecided = undecided };

	LAB_JSON_EACH (result, AT(report, "results")) {
		LAB_JSON_EACH (entry, AT(result, "cases"))
			extend_reach(&reach, result, entry);
		LAB_JSON_EACH (caveat, AT(result, "caveats"))
			lab_strings_add_unique(caveats, json_object_get_string(caveat));
	}
	const char *missed = report_missed(pool, reach.missed_rate);

	paragraph(page, "What was not tested:");
	report_gap(page);
	item(page, "Real hardware, and any configuration or workload but the above.");
	if (arches->len)
		item(page, report_say(pool, "Any architecture but %s, and more than %s.",
				      report_keep(pool, lab_strings_join(arches, " and ")),
				      report_count(pool, reach.cpus, "CPU")));
	if (lab_json_length(undecided))
		item(page, report_say(pool, "Cases that were skipped or left undecided: %s.",
				      report_list(pool, undecided, NAMED_CASES)));
	if (LENGTH(report, "uncompiled"))
		item(page, report_say(pool, "The changes to %s.",
				      report_list(pool, AT(report, "uncompiled"), G_MAXUINT)));
	if (!reach.debug)
		item(page, "The debug profile, with KASAN and lockdep.");
	if (!reach.measured)
		item(page, "Performance.");
	LAB_EACH (const char, caveat, caveats)
		item(page, caveat);
	if (missed)
		item(page, missed);
}

static const char *quote(Pool *pool, const char *word, glong from)
{
	glong to = MIN(from + WORD_PIECE, g_utf8_strlen(word, -1));

	return report_keep(pool, lab_text_command(LAB_ARGV(
					 report_keep(pool, g_utf8_substring(word, from, to)))));
}

/* Broken with backslashes, even inside a long word, so that it can be pasted into a shell. */
static void write_command(Page *page, json_object *report)
{
	g_autoptr(LabStrings) command = report_command(report);
	const char *line = "  labctl";

	paragraph(page, "To repeat it:");
	report_gap(page);
	for (guint i = 1; i < command->len; i++) {
		const char *word = command->pdata[i];

		for (glong at = 0; !at || at < g_utf8_strlen(word, -1); at += WORD_PIECE) {
			const char *piece = quote(page->pool, word, at);

			if (!at && strlen(line) + strlen(piece) + strlen("  \\") <= MAIL_WIDTH) {
				line = report_say(page->pool, "%s %s", line, piece);
				continue;
			}
			report_line(page, 0, TONE_PLAIN,
				    report_say(page->pool, "%s%s\\", line, at ? "" : " "));
			line = report_say(page->pool, "%s%s", at ? "" : "    ", piece);
		}
	}
	report_line(page, 0, TONE_PLAIN, line);
}

char *report_as_mail(const Rendering *rendering)
{
	json_object *report = rendering->report;
	g_autoptr(GPtrArray) groups = report_groups(report);
	Page page = report_page(MAIL_WIDTH);

	page.strict = TRUE;
	write_opening(&page, report);
	LAB_EACH (const GPtrArray, results, groups)
		write_group(&page, results);
	write_limits(&page, report);
	write_command(&page, report);
	if (AT(report, "tested_by")) {
		report_gap(&page);
		report_line(&page, 0, TONE_PLAIN,
			    report_say(page.pool, "Tested-by: %s", TEXT(report, "tested_by")));
	}
	return report_page_finish(&page);
}
