/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The boots' samples, sorted by metric, and which metrics are judged. */
#include "judge.h"
#include "observe.h"

#include <math.h>

#define NAMES_SHOWN 12

static void readings_free(gpointer data)
{
	LabReadings *readings = data;

	for (int side = 0; side < LAB_SIDES; side++)
		g_array_unref(readings->values[side]);
	g_free(readings);
}

static void add(GPtrArray *all, GHashTable *by_name, const LabSample *sample, int side)
{
	LabReadings *readings = g_hash_table_lookup(by_name, sample->name);

	if (!readings) {
		readings = g_new0(LabReadings, 1);
		readings->first = sample;
		for (int i = 0; i < LAB_SIDES; i++)
			readings->values[i] = g_array_new(FALSE, FALSE, sizeof(double));
		g_ptr_array_add(all, readings);
		g_hash_table_insert(by_name, sample->name, readings);
	}
	readings->mixed |= g_strcmp0(sample->unit, readings->first->unit) != 0 ||
			   sample->higher != readings->first->higher ||
			   sample->own != readings->first->own;
	g_array_append_val(readings->values[side], sample->value);
}

GPtrArray *lab_judge_readings(const LabJudge *judge, LabMode mode, gboolean paired)
{
	GPtrArray *all = g_ptr_array_new_with_free_func(readings_free);
	g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);

	LAB_EACH (LabRound, round, judge->rounds) {
		if (round->mode != mode || (paired && !round->counts))
			continue;
		for (int side = 0; side < LAB_SIDES; side++)
			if (round->standing[side] == LAB_GOOD && !judge->bad[side])
				LAB_EACH (const LabSample, sample, round->side[side]->samples)
					add(all, by_name, sample, side);
	}
	return all;
}

LabReadings *lab_readings_find(const GPtrArray *all, const char *name)
{
	LAB_EACH (LabReadings, readings, all)
		if (strcmp(readings->first->name, name) == 0)
			return readings;
	return NULL;
}

static void add_if_on_clock(LabStrings *names, LabMode mode, const char *name)
{
	if (mode == LAB_MODE_INSTRUCTIONS || !g_strv_contains(lab_counter_names, name))
		lab_strings_add_unique(names, name);
}

static LabStrings *names_asked_for(const LabCase *spec, LabMode mode, const GPtrArray *all)
{
	const LabMeasure *measure = spec->measure;
	LabStrings *names = lab_strings_new();

	LAB_EACH (const char, name, measure->metrics)
		add_if_on_clock(names, mode, name);
	if (!names->len) {
		LAB_EACH (const LabReadings, readings, all)
			if (readings->first->own)
				lab_strings_add(names, readings->first->name, NULL);
		LAB_EACH (const LabPattern, pattern, measure->patterns)
			lab_strings_add_unique(names, pattern->name);
	}
	if (!names->len)
		lab_strings_add(names, "elapsed", NULL);
	LAB_EACH (const char, name, measure->counters)
		add_if_on_clock(names, mode, name);
	LAB_EACH (const LabValue, bound, spec->accept)
		add_if_on_clock(names, mode, bound->name);
	return names;
}

/* A rate, such as MB/s or iops, or a bare score is taken to come from the clock too. */
static gboolean comes_from_the_clock(const LabSample *sample)
{
	const char *unit = sample->unit ?: "", *per = strrchr(unit, '/');

	return !sample->counter &&
	       (lab_unit_is_time(unit) || (per && lab_unit_is_time(per + 1)) ||
		g_regex_match_simple("^(|score|points|.*hz|.*/"
				     "(min|h)|(.*[^a-z])?(bogo|[kmg]?(b|i?o|flo|f|p|q|r|t|mi))ps)$",
				     unit, G_REGEX_CASELESS, 0));
}

gboolean lab_sample_has_turns(const LabCase *spec, LabMode mode, const LabSample *sample)
{
	return mode == LAB_MODE_INSTRUCTIONS && spec->machine && spec->machine->cpus > 1 &&
	       comes_from_the_clock(sample);
}

LabStrings *lab_judged_names(const LabCase *spec, LabMode mode, const GPtrArray *all,
			     LabStrings *set_aside)
{
	g_autoptr(LabStrings) asked = names_asked_for(spec, mode, all);
	LabStrings *names = lab_strings_new();

	LAB_EACH (const char, name, asked) {
		const LabReadings *readings = lab_readings_find(all, name);

		if (readings && lab_sample_has_turns(spec, mode, readings->first))
			lab_strings_add(set_aside, name, NULL);
		else
			lab_strings_add(names, name, NULL);
	}
	if (set_aside->len) {
		lab_strings_add_unique(names, lab_counter_names[LAB_INSN_KERNEL]);
		lab_strings_add_unique(names, lab_counter_names[LAB_INSN_USER]);
	}
	return names;
}

gboolean lab_counter_is_gauge(const char *name)
{
	const char *const *events =
		LAB_ARGV("dirtied", "written", "vmscan_", "throttled_written", "foll_pin_", "tlb_");

	if (!g_str_has_prefix(name, "vmstat.nr_"))
		return g_str_equal(name, "vmstat.workingset_nodes");
	for (; *events; events++)
		if (g_str_has_prefix(name + strlen("vmstat.nr_"), *events))
			return FALSE;
	return TRUE;
}

char *lab_readings_lack(const GPtrArray *all, const char *name)
{
	g_autoptr(LabStrings) names = lab_strings_new();

	LAB_EACH (const LabReadings, readings, all)
		lab_strings_add(names, readings->first->name, NULL);

	const char *nearest = lab_text_nearest(name, lab_strings_argv(names));
	GString *text = g_string_new(NULL);

	g_string_printf(text, "no trial reported \"%s\"", name);
	if (nearest)
		g_string_append_printf(text, " (did you mean \"%s\"?)", nearest);
	for (guint i = 0; i < MIN(names->len, NAMES_SHOWN); i++)
		g_string_append_printf(text, "%s%s", i ? ", " : "; they reported ",
				       (const char *)names->pdata[i]);
	if (names->len > NAMES_SHOWN)
		g_string_append_printf(text, " and %u more", names->len - NAMES_SHOWN);
	return g_string_free(text, FALSE);
}
