/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The report for a terminal. The verdict comes last, where the eye is when a command ends. */
#include "formats.h"
#include "page.h"

#include <math.h>

#define NARROWEST_PAGE 60
#define WIDEST_PAGE 110
#define NAMED_OPTIONS 5

static void write_setting(Page *page, const GPtrArray *results)
{
	json_object *first = results->pdata[0];
	g_autoptr(LabStrings) lines = lab_strings_new();
	double missed_rate = 0;

	lab_strings_addf(lines, "Guests ran under %s", report_accelerator(page->pool, first));
	if (lab_json_length(AT(first, "hosts")))
		lab_strings_addf(lines, "Hosts, through libvirt: %s",
				 report_list(page->pool, AT(first, "hosts"), NAMED_OPTIONS));
	LAB_EACH (json_object, result, results) {
		json_object *dropped = AT(AT(AT(result, "kernels"), "patched"), "dropped");

		if (lab_json_length(dropped))
			lab_strings_add_unique(
				lines,
				report_say(page->pool, "Kconfig dropped from the profile: %s",
					   report_list(page->pool, dropped, NAMED_OPTIONS)));
		LAB_JSON_EACH (caveat, AT(result, "caveats"))
			lab_strings_add_unique(lines, json_object_get_string(caveat));
		LAB_JSON_EACH (entry, AT(result, "cases"))
			missed_rate = fmax(missed_rate, NUMBER(entry, "missed_rate"));
	}
	lab_strings_add(lines, report_missed(page->pool, missed_rate), NULL);
	LAB_EACH (const char, line, lines)
		report_wrap(page, 2, 2, TONE_FAINT, line);
}

static void write_group(Page *page, const GPtrArray *results)
{
	json_object *first = results->pdata[0];

	report_gap(page);
	report_wrap(page, 0, 2, TONE_STRONG, report_title(page->pool, first));
	if (AT(first, "why"))
		report_wrap(page, 2, 2, TONE_FAINT,
			    report_say(page->pool, "Chosen: %s", TEXT(first, "why")));
	report_write_kernels(page, 2, results);
	report_gap(page);
	report_write_outcomes(page, 2, results);
	report_write_diagnostics(page, 2, results);
	report_write_cases(page, 2, results, TRUE);
	report_gap(page);
	report_write_differences(page, 2, results);
	write_setting(page, results);
	report_write_disclosures(page, 2, results);
}

static void write_series(Page *page, json_object *series)
{
	if (!series)
		return;
	report_wrap(page, 0, 2, TONE_STRONG,
		    lab_json_get_text(series, "subject") ?: TEXT(series, "origin"));
	report_wrap(page, 2, 2, TONE_PLAIN, report_base(page->pool, series));
}

char *report_as_text(const Rendering *rendering)
{
	json_object *report = rendering->report;
	g_autoptr(GPtrArray) groups = report_groups(report);
	Page page = report_page(
		CLAMP(rendering->style.width ?: PAGE_WIDTH, NARROWEST_PAGE, WIDEST_PAGE));

	page.colour = rendering->style.colour;
	write_series(&page, AT(report, "series"));
	LAB_EACH (const GPtrArray, results, groups)
		write_group(&page, results);
	report_write_diff(&page, AT(report, "coverage"));
	report_gap(&page);
	report_write_notes(&page, report);
	report_wrap(&page, 0, 2, report_tone(TEXT(report, "verdict")),
		    report_say(page.pool, "%s: %s",
			       report_keep(page.pool, g_ascii_strup(TEXT(report, "verdict"), -1)),
			       report_sentence(page.pool, TEXT(report, "reason"))));
	if (AT(report, "tested_by") && AT(report, "series"))
		report_line(&page, 0, TONE_PLAIN,
			    report_say(page.pool, "Tested-by: %s", TEXT(report, "tested_by")));
	report_line(&page, 0, TONE_PLAIN,
		    report_say(page.pool, "Evidence: %s", TEXT(report, "dir")));
	return report_page_finish(&page);
}
