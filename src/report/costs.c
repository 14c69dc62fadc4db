/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Metrics and call graphs, as plain text. */
#include "page.h"

#include <math.h>

#define SHOWN_FUNCTIONS 10
#define SHOWN_UNJUDGED 8
#define TREE_LINES 20
#define TREE_LEAST_PERCENT 2.0

static json_object *metrics_of(json_object *result, guint index)
{
	return AT(ITEM(result, "cases", index), "metrics");
}

static void write_header(Table *table, const GPtrArray *results)
{
	report_row(table);
	report_cell(table, TONE_FAINT, "metric");
	report_figure(table, TONE_FAINT, report_side_name(results->pdata[0], BASELINE));
	LAB_EACH (json_object, result, results) {
		report_figure(table, TONE_FAINT, report_side_name(result, PATCHED));
		if (results->len == 1)
			report_figure(table, TONE_FAINT, "change");
	}
	if (results->len == 1)
		report_cell(table, TONE_FAINT, "verdict");
}

/* Beside several sides there is room only for the values, so the changes go beneath them. */
static void write_metric(Page *page, Table *table, const GPtrArray *results, guint index,
			 json_object *first)
{
	Pool *pool = page->pool;

	report_row(table);
	report_cell(table, TONE_PLAIN, TEXT(first, "name"));
	report_figure(table, TONE_PLAIN, report_amount(pool, first, NUMBER(first, "baseline")));
	LAB_EACH (json_object, result, results) {
		json_object *metric = report_find_metric(metrics_of(result, index), first);

		report_figure(table, TONE_PLAIN,
			      report_amount(pool, first, NUMBER(metric, "patched")));
	}
	if (results->len > 1 && FLAG(first, "judged")) {
		report_row(table);
		report_cell(table, TONE_PLAIN, "");
		report_cell(table, TONE_PLAIN, "");
	}
	LAB_EACH (json_object, result, results) {
		json_object *metric = report_find_metric(metrics_of(result, index), first);

		if (results->len == 1 || FLAG(first, "judged"))
			report_figure(table, report_tone(TEXT(metric, "verdict")),
				      report_metric_change(pool, metric));
	}
	if (results->len == 1)
		report_cell(table, report_tone(TEXT(first, "verdict")), TEXT(first, "verdict"));
	LAB_EACH (json_object, result, results) {
		json_object *metric = report_find_metric(metrics_of(result, index), first);

		if (!FLAG(metric, "judged"))
			continue;
		const char *certainty = report_certainty(pool, metric);

		if (results->len > 1)
			certainty =
				report_say(pool, "%s: %s, %s", report_side_name(result, PATCHED),
					   TEXT(metric, "verdict"), certainty);
		report_remark(table, certainty);
	}
}

static void write_clock(Page *page, int indent, const GPtrArray *results, guint index,
			const char *clock)
{
	g_autoptr(json_object) metrics = json_object_new_array();
	guint unjudged = 0;

	LAB_EACH (json_object, result, results)
		LAB_JSON_EACH (metric, metrics_of(result, index))
			if (IS(metric, "clock", clock) && !report_find_metric(metrics, metric))
				json_object_array_add(metrics, json_object_get(metric));
	if (!lab_json_length(metrics))
		return;
	report_wrap(page, indent, 2, TONE_PLAIN,
		    report_say(page->pool, "Medians on the %s%s:",
			       report_clock(page->pool, json_object_array_get_idx(metrics, 0)),
			       FLAG(results->pdata[0], "debug") ? ", debug kernel" : ""));
	Table *table = report_table(page, indent + 2);

	write_header(table, results);
	g_autoptr(GPtrArray) sorted = report_worst_first(metrics);

	LAB_EACH (json_object, metric, sorted)
		if (FLAG(metric, "judged") || unjudged++ < SHOWN_UNJUDGED)
			write_metric(page, table, results, index, metric);
	if (unjudged > SHOWN_UNJUDGED)
		report_remark(table, report_say(page->pool, "... and %u more that are not judged",
						unjudged - SHOWN_UNJUDGED));
	report_table_finish(table);
}

void report_write_metrics(Page *page, int indent, const GPtrArray *results, guint index)
{
	write_clock(page, indent, results, index, "instructions");
	write_clock(page, indent, results, index, "wall");
}

void report_write_functions(Page *page, int indent, json_object *result, json_object *callgraph)
{
	Pool *pool = page->pool;

	if (!FLAG(callgraph, "compared"))
		return;
	gboolean moved = LENGTH(callgraph, "functions") > 0;

	report_wrap(page, indent, 2, TONE_PLAIN,
		    report_say(pool, "%s in %s, sampled on the %s%s",
			       moved ? "Cost that moved" : "No function's cost moved",
			       report_side_name(result, PATCHED), report_clock(pool, callgraph),
			       moved ? ":" : "."));
	Table *table = report_table(page, indent + 2);

	for (guint i = 0; i < MIN(LENGTH(callgraph, "functions"), SHOWN_FUNCTIONS); i++) {
		json_object *function = ITEM(callgraph, "functions", i);

		if (!i) {
			report_row(table);
			report_cell(table, TONE_FAINT, "function");
			report_figure(table, TONE_FAINT, "own, before");
			report_figure(table, TONE_FAINT, "own change");
			report_figure(table, TONE_FAINT, "with callees");
		}
		report_row(table);
		report_cell(table, TONE_PLAIN, TEXT(function, "name"));
		report_figure(table, TONE_PLAIN,
			      report_amount(pool, callgraph, NUMBER(function, "baseline")));
		report_figure(table, TONE_PLAIN,
			      report_delta(pool, callgraph, NUMBER(function, "delta")));
		report_figure(table, TONE_PLAIN,
			      report_delta(pool, callgraph, NUMBER(function, "delta_total")));
	}
	report_table_finish(table);
}

/* The least share that a shown node has. No callee outweighs its caller, so they stay a tree. */
static double least_percent(json_object *tree)
{
	for (int step = 0;; step++) {
		double least = TREE_LEAST_PERCENT * pow(1.1, step);
		guint count = 0;

		LAB_JSON_EACH (node, tree)
			count += NUMBER(node, "percent") >= least;
		if (count <= TREE_LINES || least > 25)
			return least;
	}
}

void report_write_trees(Page *page, int indent, json_object *result, json_object *callgraph)
{
	for (int role = BASELINE; role <= PATCHED; role++) {
		json_object *side = AT(callgraph, report_roles[role]);
		double least = least_percent(AT(side, "tree"));

		if (!LENGTH(side, "tree"))
			continue;
		report_wrap(
			page, indent, 2, TONE_PLAIN,
			report_say(page->pool,
				   "Call tree of %s, %s in all:", report_side_name(result, role),
				   report_amount(page->pool, callgraph, NUMBER(side, "total"))));
		LAB_JSON_EACH (node, AT(side, "tree"))
			if (NUMBER(node, "percent") >= least)
				report_wrap(page, indent + 2, 8, TONE_PLAIN,
					    report_tree_line(page->pool, node));
	}
}
