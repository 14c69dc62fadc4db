/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The parts of a group, as plain text. */
#include "page.h"

#define SHOWN_OPTIONS 8
#define SHOWN_WARNINGS 10
#define SHOWN_PROBLEM_LINES 12
#define HASH_DIGITS 12

/* Their guest images differ, as each scenario brings its own programs. */
static gboolean same_kernels(json_object *result, json_object *other)
{
	for (const char *const *key = LAB_ARGV("arch", "profile", "sides", "matched"); *key; key++)
		if (!json_object_equal(AT(result, *key), AT(other, *key)))
			return FALSE;
	for (int role = BASELINE; role <= PATCHED; role++)
		for (const char *const *key = LAB_ARGV("source", "revert", "patches", "cmdline",
						       "image_sha256", "problem");
		     *key; key++)
			if (!json_object_equal(AT(report_side_kernel(result, role), *key),
					       AT(report_side_kernel(other, role), *key)))
				return FALSE;
	return TRUE;
}

json_object *report_earlier_twin(const GPtrArray *groups, guint index)
{
	const GPtrArray *results = groups->pdata[index];

	for (guint earlier = 0; earlier < index; earlier++) {
		const GPtrArray *others = groups->pdata[earlier];
		gboolean same = others->len == results->len;

		for (guint i = 0; same && i < results->len; i++)
			same = same_kernels(results->pdata[i], others->pdata[i]);
		if (same)
			return others->pdata[0];
	}
	return NULL;
}

static void add_kernel(Page *page, Table *table, json_object *result, int role)
{
	report_row(table);
	report_cell(table, TONE_FAINT, report_side_name(result, role));
	report_cell(table, TONE_PLAIN, report_kernel(page->pool, result, role));
}

void report_write_kernels(Page *page, int indent, const GPtrArray *results)
{
	Table *table = report_table(page, indent);

	add_kernel(page, table, results->pdata[0], BASELINE);
	LAB_EACH (json_object, result, results)
		add_kernel(page, table, result, PATCHED);
	report_table_finish(table);
}

static const char *outcomes_of(Page *page, json_object *result, guint index, int role)
{
	return report_outcomes(
		page->pool, AT(AT(ITEM(result, "cases", index), report_roles[role]), "outcomes"));
}

static void add_verdict(Page *page, Table *table, json_object *entry)
{
	report_cell(table, report_tone(report_case_tone(entry)),
		    report_case_verdict(page->pool, entry));
}

void report_write_outcomes(Page *page, int indent, const GPtrArray *results)
{
	json_object *first = results->pdata[0];
	g_autoptr(GArray) order = report_case_order(results);
	Table *table = report_table(page, indent);

	report_row(table);
	report_cell(table, TONE_FAINT, "case");
	report_cell(table, TONE_FAINT, report_side_name(first, BASELINE));
	LAB_EACH (json_object, result, results)
		report_cell(table, TONE_FAINT, report_side_name(result, PATCHED));
	if (results->len == 1)
		report_cell(table, TONE_FAINT, "verdict");
	for (guint place = 0; place < order->len; place++) {
		guint i = g_array_index(order, guint, place);

		report_row(table);
		report_cell(table, TONE_PLAIN, TEXT(ITEM(first, "cases", i), "label"));
		report_cell(table, TONE_PLAIN, outcomes_of(page, first, i, BASELINE));
		LAB_EACH (json_object, result, results)
			report_cell(table, TONE_PLAIN, outcomes_of(page, result, i, PATCHED));
		if (results->len > 1) {
			report_row(table);
			report_cell(table, TONE_PLAIN, "");
			report_cell(table, TONE_PLAIN, "");
		}
		LAB_EACH (json_object, result, results)
			add_verdict(page, table, ITEM(result, "cases", i));
	}
	report_table_finish(table);
}

void report_write_cases(Page *page, int indent, const GPtrArray *results)
{
	json_object *first = results->pdata[0];
	g_autoptr(GArray) order = report_case_order(results);

	for (guint place = 0; place < order->len; place++) {
		guint i = g_array_index(order, guint, place);

		if (!report_case_is_notable(results, i))
			continue;
		report_gap(page);
		report_wrap(page, indent, 2, TONE_STRONG, TEXT(ITEM(first, "cases", i), "label"));
		report_wrap(page, indent + 2, 0, TONE_FAINT,
			    TEXT(ITEM(first, "cases", i), "description"));
		report_write_case(page, indent + 2, results, i);
		LAB_EACH (json_object, result, results) {
			json_object *callgraph = AT(ITEM(result, "cases", i), "callgraph");

			report_write_breakdowns(page, indent + 2, ITEM(result, "cases", i));
			report_write_functions(page, indent + 2, result, callgraph);
			report_write_trees(page, indent + 2, result, callgraph);
		}
	}
	LAB_EACH (json_object, result, results) {
		LAB_JSON_EACH (growth, AT(result, "growth")) {
			report_gap(page);
			report_wrap(page, indent, 2, TONE_PLAIN,
				    report_growth(page->pool, result, growth));
		}
	}
}

static void write_problem(Page *page, int indent, json_object *result, int role)
{
	json_object *kernel = report_side_kernel(result, role);
	g_auto(GStrv) lines = g_strsplit(TEXT(kernel, "problem"), "\n", -1);

	if (!lines[0])
		return;
	report_gap(page);
	report_wrap(page, indent, 2, TONE_BAD,
		    report_say(page->pool, "The %s kernel %s:", report_side_name(result, role),
			       report_build_failure(kernel)));
	for (guint i = 0; lines[i] && i < SHOWN_PROBLEM_LINES; i++)
		report_wrap(page, indent + 2, 2, TONE_PLAIN, g_strdelimit(lines[i], "\t", ' '));
}

static void write_warnings(Page *page, int indent, json_object *result)
{
	guint count = LENGTH(result, "new_warnings");

	if (!count)
		return;
	report_gap(page);
	report_wrap(page, indent, 2, TONE_UNSURE,
		    report_say(page->pool, "%s in the %s kernel:",
			       report_count(page->pool, count, "new compiler warning"),
			       report_side_name(result, PATCHED)));
	for (guint i = 0; i < MIN(count, SHOWN_WARNINGS); i++)
		report_wrap(page, indent + 2, 2, TONE_PLAIN,
			    json_object_get_string(ITEM(result, "new_warnings", i)));
	if (count > SHOWN_WARNINGS)
		report_line(page, indent + 2, TONE_FAINT,
			    report_say(page->pool, "... and %u more", count - SHOWN_WARNINGS));
}

void report_write_diagnostics(Page *page, int indent, const GPtrArray *results)
{
	write_problem(page, indent, results->pdata[0], BASELINE);
	LAB_EACH (json_object, result, results) {
		write_problem(page, indent, result, PATCHED);
		write_warnings(page, indent, result);
	}
}

/* Hashes cut to the length that the kernel's own commit messages use. */
static const char *abbreviate(Pool *pool, const char *value)
{
	GString *out = g_string_new(NULL);

	while (*value) {
		gsize digits = strspn(value, G_CSET_DIGITS "abcdef");

		g_string_append_len(out, value,
				    digits >= 32 ? HASH_DIGITS : MAX((gssize)digits, 1));
		value += MAX(digits, 1);
	}
	return report_keep(pool, g_strdelimit(g_string_free(out, FALSE), "\n", ' '));
}

static void write_differences(Page *page, int indent, json_object *result)
{
	Pool *pool = page->pool;
	guint options = 0;

	report_wrap(page, indent, 2, TONE_PLAIN,
		    report_say(pool, "The kernels are %s; %s differs from %s %s",
			       FLAG(result, "matched") ? "matched" : "not matched",
			       report_side_name(result, PATCHED),
			       report_side_name(result, BASELINE),
			       LENGTH(result, "differences") ? "in:" : "in nothing."));
	LAB_JSON_EACH (difference, AT(result, "differences")) {
		gboolean declared = FLAG(difference, "declared");

		if (IS(difference, "kind", "config") && options++ >= SHOWN_OPTIONS)
			continue;
		report_wrap(page, indent + 2, 2, declared ? TONE_PLAIN : TONE_UNSURE,
			    report_say(pool, "%s: %s -> %s%s", TEXT(difference, "key"),
				       abbreviate(pool, report_value(difference, BASELINE)),
				       abbreviate(pool, report_value(difference, PATCHED)),
				       declared ? "" : " (not declared)"));
	}
	if (options > SHOWN_OPTIONS)
		report_wrap(page, indent + 2, 2, TONE_FAINT,
			    report_say(pool, "... and %s, listed in report.html",
				       report_count(pool, options - SHOWN_OPTIONS, "more option")));
}

void report_write_differences(Page *page, int indent, const GPtrArray *results)
{
	LAB_EACH (json_object, result, results)
		if (FLAG(result, "matched") || LENGTH(result, "differences"))
			write_differences(page, indent, result);
}

void report_write_disclosures(Page *page, int indent, const GPtrArray *results)
{
	g_autoptr(LabStrings) lines = lab_strings_new();

	LAB_EACH (json_object, result, results)
		report_add_disclosures(lines, result);
	LAB_EACH (const char, line, lines)
		report_wrap(page, indent, 0, TONE_UNSURE, line);
}

void report_write_notes(Page *page, json_object *report)
{
	LAB_JSON_EACH (note, AT(report, "notes")) {
		g_auto(GStrv) lines = g_strsplit(json_object_get_string(note), "\n", -1);

		for (guint i = 0; lines[i] && i < SHOWN_PROBLEM_LINES; i++)
			report_wrap(page, i ? 2 : 0, 2, TONE_UNSURE, lines[i]);
	}
}
