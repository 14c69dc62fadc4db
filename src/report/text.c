/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The report for a terminal. The verdict comes last, where the eye is when a command ends. */
#include "formats.h"
#include "page.h"

#include <math.h>

#define NARROWEST_PAGE 60
#define WIDEST_PAGE 110
#define NAMED_OPTIONS 5

static LabStrings *setting_of(Page *page, const GPtrArray *results)
{
	json_object *first = results->pdata[0];
	LabStrings *lines = lab_strings_new();
	double missed_rate = 0;

	lab_strings_addf(lines, "Guests ran under %s", report_accelerator(page->pool, first));
	if (lab_json_length(AT(first, "hosts")))
		lab_strings_addf(lines, "Hosts, through libvirt: %s",
				 report_list(page->pool, AT(first, "hosts"), NAMED_OPTIONS));
	LAB_EACH (json_object, result, results) {
		json_object *dropped = AT(report_side_kernel(result, PATCHED), "dropped");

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
	return lines;
}

/* Of `lines`, those that have not been `said` of these kernels. */
static void write_news(Page *page, Tone tone, const LabStrings *lines, const char *kernels,
		       LabStrings *said)
{
	LAB_EACH (const char, line, lines) {
		const char *key = report_say(page->pool, "%s %s", kernels, line);

		if (!lab_strings_contain(said, key))
			report_wrap(page, 2, tone == TONE_FAINT ? 2 : 0, tone, line);
		lab_strings_add_unique(said, key);
	}
}

/* `twin` is an earlier result with the same kernels, or NULL. */
static void write_group(Page *page, const GPtrArray *results, json_object *twin, LabStrings *said)
{
	json_object *first = results->pdata[0];
	g_autoptr(LabStrings) setting = setting_of(page, results), disclosures = lab_strings_new();

	report_gap(page);
	report_wrap(page, 0, 2, TONE_STRONG, report_title(page->pool, first));
	if (AT(first, "why"))
		report_wrap(page, 2, 2, TONE_FAINT,
			    report_say(page->pool, "Chosen: %s", TEXT(first, "why")));
	if (twin)
		report_wrap(page, 2, 2, TONE_FAINT,
			    report_say(page->pool, "The kernels are those of %s.",
				       TEXT(twin, "scenario")));
	else
		report_write_kernels(page, 2, results);
	report_gap(page);
	report_write_outcomes(page, 2, results);
	if (!twin)
		report_write_diagnostics(page, 2, results);
	report_write_cases(page, 2, results);
	report_gap(page);
	if (!twin)
		report_write_differences(page, 2, results);
	LAB_EACH (json_object, result, results)
		report_add_disclosures(disclosures, result);
	write_news(page, TONE_FAINT, setting, TEXT(twin ?: first, "group"), said);
	write_news(page, TONE_UNSURE, disclosures, TEXT(twin ?: first, "group"), said);
}

static void write_legend(Page *page, json_object *report)
{
	guint metrics = 0;

	LAB_JSON_EACH (result, AT(report, "results"))
		LAB_JSON_EACH (entry, AT(result, "cases"))
			metrics += LENGTH(entry, "metrics");
	report_gap(page);
	if (metrics)
		report_wrap(page, 0, 0, TONE_FAINT, report_legend());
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
	g_autoptr(LabStrings) said = lab_strings_new();
	Page page = report_page(
		CLAMP(rendering->style.width ?: PAGE_WIDTH, NARROWEST_PAGE, WIDEST_PAGE));

	page.colour = rendering->style.colour;
	write_series(&page, AT(report, "series"));
	for (guint i = 0; i < groups->len; i++)
		write_group(&page, groups->pdata[i], report_earlier_twin(groups, i), said);
	write_legend(&page, report);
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
