/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Numbers, as people read them. */
#include "words.h"

#include <math.h>

#define DEEPEST_INDENT 30

const char *report_keep(Pool *pool, char *text)
{
	g_ptr_array_add(pool, text);
	return text;
}

const char *report_count(Pool *pool, guint count, const char *noun)
{
	return report_say(pool, "%u %s%s", count, noun, count == 1 ? "" : "s");
}

const char *report_list(Pool *pool, json_object *strings, guint most)
{
	g_autoptr(LabStrings) shown = lab_strings_new();
	guint count = lab_json_length(strings);

	LAB_JSON_EACH (text, strings)
		if (shown->len < most)
			lab_strings_add(shown, json_object_get_string(text), NULL);
	const char *list = report_keep(pool, lab_strings_join(shown, ", "));

	return count > most ? report_say(pool, "%s and %u more", list, count - most) : list;
}

/* Four significant digits or more, and thousands marked. */
static const char *digits(Pool *pool, double value)
{
	if (fabs(value) < 999.95 || fabs(value) >= 1e15)
		return report_say(pool, "%.4g", value);
	GString *text = g_string_new(NULL);

	g_string_printf(text, "%.0f", value);
	for (gssize at = (gssize)text->len - 3; at > (value < 0); at -= 3)
		g_string_insert_c(text, at, ',');
	return report_keep(pool, g_string_free(text, FALSE));
}

gboolean report_counts_instructions(json_object *metric)
{
	return IS(metric, "clock", "instructions") && IS(metric, "unit", "ns") &&
	       !FLAG(metric, "turns");
}

const char *report_amount(Pool *pool, json_object *metric, double value)
{
	static const char *const times[] = { " ns", " us", " ms", " s" };
	static const char *const counts[] = { " insn", "k insn", "M insn", "G insn" };
	const char *unit = TEXT(metric, "unit");

	if (!isfinite(value))
		return "-";
	if (!*unit || g_str_equal(unit, "count"))
		return digits(pool, value);
	if (!g_str_equal(unit, "ns"))
		return report_say(pool, "%s %s", digits(pool, value), unit);
	gboolean counted = report_counts_instructions(metric);
	gsize scale = 0;

	if (!counted || fabs(value) >= 1e6)
		for (; fabs(value) >= 999.95 && scale + 1 < G_N_ELEMENTS(times); scale++)
			value /= 1000;
	return report_say(pool, "%s%s", digits(pool, value), (counted ? counts : times)[scale]);
}

const char *report_delta(Pool *pool, json_object *metric, double value)
{
	return report_say(pool, "%s%s", value > 0 ? "+" : "", report_amount(pool, metric, value));
}

const char *report_percent(Pool *pool, double fraction)
{
	double size = fabs(fraction * 100);

	if (!isfinite(fraction))
		return "-";
	if (size < 0.005)
		return "0%";
	if (size >= 99.95)
		return report_say(pool, "%s%%", digits(pool, round(fraction * 100)));
	double steps = size < 10 ? 100 : 10;

	return report_say(pool, "%g%%", round(fraction * 100 * steps) / steps);
}

const char *report_change(Pool *pool, double fraction)
{
	return report_say(pool, "%s%s", fraction >= 0.00005 ? "+" : "",
			  report_percent(pool, fraction));
}

const char *report_metric_change(Pool *pool, json_object *metric)
{
	double change = NUMBER(metric, "change"), before = NUMBER(metric, "baseline");

	if (!isfinite(change) || FLAG(metric, "judged"))
		return report_change(pool, change);
	if (AT(metric, "interval") && json_object_get_double(ITEM(metric, "interval", 0)) <= 0 &&
	    json_object_get_double(ITEM(metric, "interval", 1)) >= 0)
		return "~";
	return report_change(pool, (NUMBER(metric, "patched") - before) / fabs(before));
}

const char *report_clock(Pool *pool, json_object *metric)
{
	return report_say(pool, "%s clock under %s",
			  IS(metric, "clock", "instructions") ? "instruction" : "wall",
			  report_keep(pool, g_ascii_strup(TEXT(metric, "accel"), -1)));
}

static const char *bound(Pool *pool, json_object *value)
{
	return value ? report_change(pool, json_object_get_double(value)) : "unbounded";
}

/* 99% is the least, as a run's metrics and looks share the other 1%. */
const char *report_interval(Pool *pool, json_object *metric)
{
	if (!AT(metric, "interval"))
		return NULL;
	return report_say(pool, "99%% interval %s to %s", bound(pool, ITEM(metric, "interval", 0)),
			  bound(pool, ITEM(metric, "interval", 1)));
}

const char *report_legend(void)
{
	return "The true change lies in its interval with a confidence of at least 99%. "
	       "\"detectable\" is the smallest change that this run would very likely have found, "
	       "n is the number of boots a side, and ~ is a change that cannot be told from noise.";
}

const char *report_certainty(Pool *pool, json_object *metric)
{
	g_autoptr(LabStrings) parts = lab_strings_new();

	if (!FLAG(metric, "compared"))
		return report_say(pool, "not compared: %s", TEXT(metric, "reason"));
	lab_strings_add(parts, report_interval(pool, metric), NULL);
	if (AT(metric, "threshold"))
		lab_strings_addf(parts, "threshold %s",
				 report_percent(pool, NUMBER(metric, "threshold")));
	if (NUMBER(metric, "accept") > 0)
		lab_strings_addf(parts, "accepts %s",
				 report_percent(pool, NUMBER(metric, "accept")));
	if (AT(metric, "detectable"))
		lab_strings_addf(parts, "detectable %s",
				 report_percent(pool, NUMBER(metric, "detectable")));
	lab_strings_addf(parts, "n=%u", LENGTH(metric, "patched_samples"));
	return report_keep(pool, lab_strings_join(parts, ", "));
}

json_object *report_find_metric(json_object *metrics, json_object *like)
{
	LAB_JSON_EACH (metric, metrics)
		if (IS(metric, "name", TEXT(like, "name")) &&
		    IS(metric, "clock", TEXT(like, "clock")))
			return metric;
	return NULL;
}

const char *report_tree_line(Pool *pool, json_object *node)
{
	return report_say(pool, "%5.1f%% %*s%s", NUMBER(node, "percent"),
			  MIN(INT(node, "depth"), DEEPEST_INDENT), "", TEXT(node, "name"));
}
