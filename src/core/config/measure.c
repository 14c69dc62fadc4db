/* SPDX-License-Identifier: GPL-2.0-or-later */
/* `measure:`, and the keys that depend on it. */
#include "parts.h"

#define MAX_RUNS 100000
#define MAX_EXTRAPOLATED 100000
#define METRIC_NAME "\\S{1,100}"
#define METRIC_CURE "a metric's name; use one word, and list several as [a, b]"

static const char *const counters[] = {
	LAB_COUNTER_NAMES,
	"ipi",
	"ipi.call",
	"ipi.reschedule",
	"tlb-shootdowns",
	"page-faults",
	"context-switches",
	"vmstat.FIELD",
	"tracepoint.SYSTEM:EVENT",
	"function.NAME",
	NULL,
};

static const char *const clocks[] = { "instructions", "wall", NULL };

static gboolean is_counter(const char *name)
{
	return g_strv_contains(counters, name) ||
	       cfg_matches("vmstat\\.\\w+|tracepoint\\." CFG_TRACEPOINT "|function\\." CFG_FUNCTION,
			   name);
}

/* The agent sets a probe only for what `counters` names. */
static void count_if_counter(LabMeasure *measure, const char *name)
{
	if (is_counter(name))
		lab_strings_add_unique(measure->counters, name);
}

static void read_counters(Reader *r, const Node *node, LabMeasure *measure)
{
	const GPtrArray *entries = cfg_list(r, node);

	LAB_EACH (const Node, entry, entries) {
		const char *name = cfg_text(r, entry);

		if (name && !is_counter(name))
			cfg_problem(r, entry->place, "unknown counter \"%s\"; %s", name,
				    cfg_hint(r, name, counters));
		else if (name)
			lab_strings_add_unique(measure->counters, name);
	}
}

static void read_clocks(Reader *r, const Node *node, LabMeasure *measure)
{
	const GPtrArray *entries = cfg_list(r, node);

	LAB_EACH (const Node, entry, entries) {
		int clock = cfg_choice(r, entry, "clock", clocks);

		if (clock >= 0)
			lab_strings_add_unique(measure->clocks, clocks[clock]);
	}
}

void cfg_override_clock(Reader *r, const Node *flag, LabMeasure *measure)
{
	int clock = cfg_choice(r, flag, "clock", clocks);

	if (clock < 0 || !measure)
		return;
	g_ptr_array_set_size(measure->clocks, 0);
	lab_strings_add(measure->clocks, clocks[clock], NULL);
}

static void read_patterns(Reader *r, const Node *node, LabMeasure *measure)
{
	g_autoptr(LabStrings) taken = lab_strings_new();
	const GPtrArray *entries = cfg_list(r, node);

	lab_strings_add(taken, "elapsed", "user", "system", NULL);
	LAB_EACH (const Node, entry, entries) {
		const Node *map =
			cfg_map(r, entry, "a pattern", LAB_ARGV("name", "regex", "unit", "higher"));
		const Node *name = cfg_need(r, map, "name", "a pattern");
		LabPattern *pattern = lab_pattern_new();

		pattern->name = g_strdup(cfg_match(r, name, METRIC_NAME, METRIC_CURE));
		pattern->regex = g_strdup(cfg_regex(r, cfg_need(r, map, "regex", "a pattern"), 1));
		pattern->unit = g_strdup(cfg_line(r, cfg_get(map, "unit")) ?: "");
		cfg_bool(r, cfg_get(map, "higher"), &pattern->higher);
		if (pattern->name &&
		    (lab_strings_contain(taken, pattern->name) || is_counter(pattern->name)))
			cfg_problem(r, name->place,
				    "there is a metric \"%s\" already; rename this one",
				    pattern->name);
		lab_strings_add(taken, pattern->name, NULL);
		g_ptr_array_add(measure->patterns, pattern);
	}
}

static LabMeasure *read_measure(Reader *r, const Node *node)
{
	static const char *const keys[] = { "clock",	"threshold",   "metrics", "counters",
					    "patterns", "warmup",      "repeat",  "callgraph",
					    "pin",	"extrapolate", NULL };
	const Node *map = cfg_map(r, node, "measure", keys);
	const Node *pin = cfg_get(map, "pin");
	g_autoptr(LabStrings) metrics = lab_strings_new();
	LabMeasure *measure = lab_measure_new();
	gsize faults = r->faults;

	measure->repeat = 1;
	read_clocks(r, cfg_get(map, "clock"), measure);
	if (cfg_bool(r, pin, &measure->pin) && measure->pin && r->faults == faults &&
	    measure->clocks->len && !lab_strings_contain(measure->clocks, "wall"))
		cfg_problem(r, pin->place,
			    "only the wall clock pins vCPUs; add it, or remove \"pin\"");
	cfg_percent(r, cfg_get(map, "threshold"), &measure->threshold);
	cfg_strings(r, cfg_get(map, "metrics"), METRIC_NAME, METRIC_CURE, metrics);
	LAB_EACH (const char, name, metrics) {
		lab_strings_add_unique(measure->metrics, name);
		count_if_counter(measure, name);
	}
	read_counters(r, cfg_get(map, "counters"), measure);
	read_patterns(r, cfg_get(map, "patterns"), measure);
	cfg_int(r, cfg_get(map, "warmup"), 0, MAX_RUNS, &measure->warmup);
	cfg_int(r, cfg_get(map, "repeat"), 1, MAX_RUNS, &measure->repeat);
	cfg_int(r, cfg_get(map, "extrapolate"), 2, MAX_EXTRAPOLATED, &measure->extrapolate);
	cfg_bool(r, cfg_get(map, "callgraph"), &measure->callgraph);
	return measure;
}

static void read_accept(Reader *r, const Node *node, LabCase *spec)
{
	const Node *map = cfg_map(r, node, "accept", NULL);

	for (guint i = 0; map && i < map->keys->len; i++) {
		const char *name = cfg_match(r, map->keys->pdata[i], METRIC_NAME, METRIC_CURE);
		double bound;

		if (!cfg_percent(r, map->items->pdata[i], &bound) || !name)
			continue;
		lab_values_set(spec->accept, name, bound);
		if (spec->measure)
			count_if_counter(spec->measure, name);
	}
}

static void check_clock(Reader *r, const Node *node, const LabMeasure *measure)
{
	const char *counter = lab_measure_needs_emulator(measure, NULL);

	if (counter && measure->clocks->len &&
	    !lab_strings_contain(measure->clocks, "instructions"))
		cfg_problem(r, node->place,
			    "%s is counted only on the instruction clock; write "
			    "\"clock: [instructions, wall]\", or leave the clock out",
			    counter);
}

void cfg_measure(Reader *r, const Node *node, LabCase *spec)
{
	const Node *measure = cfg_get(node, "measure"), *accept = cfg_get(node, "accept");
	const Node *claim = cfg_get(node, "claim");

	spec->measure = measure ? read_measure(r, measure) : NULL;
	read_accept(r, accept, spec);
	if (measure)
		check_clock(r, measure, spec->measure);
	/* The first name is that of no claim, which is said by leaving the key out. */
	spec->claim = cfg_choice(r, claim, "claim", lab_claim_names + 1) + 1;
	if (accept && !measure)
		cfg_problem(r, accept->place,
			    "\"accept\" bounds a measured cost; add \"measure: {}\"");
	if (claim && spec->claim == LAB_CLAIM_FASTER && !measure)
		cfg_problem(r, claim->place, "\"faster\" needs a measurement; add \"measure: {}\"");
}
