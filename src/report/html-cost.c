/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Metrics and call graphs on the page. */
#include "markup.h"

#define SHOWN_FUNCTIONS 15
#define TREE_LEAST_PERCENT 1.0

static void write_judged(Markup *html, json_object *result, json_object *metric)
{
	Pool *pool = html->pool;

	report_put(html, "<figure class=\"metric\">\n<figcaption><b>");
	report_put_names(html, TEXT(metric, "name"));
	report_put(html, "</b> ");
	report_html_badge(html, TEXT(metric, "verdict"));
	report_put(html, " %s &rarr; %s", report_amount(pool, metric, NUMBER(metric, "baseline")),
		   report_amount(pool, metric, NUMBER(metric, "patched")));
	if (AT(metric, "change"))
		report_put(html, ", <b>%s</b>", report_metric_change(pool, metric));
	report_put(html, "<small>%s%s; %s</small></figcaption>\n", report_clock(pool, metric),
		   FLAG(result, "debug") ? ", debug kernel" : "", report_certainty(pool, metric));
	report_plot_samples(html, result, metric);
	report_put(html, "</figure>\n");
}

static void write_unjudged(Markup *html, json_object *result, json_object *entry, guint count)
{
	Pool *pool = html->pool;

	report_put(html,
		   "<details><summary>%s, not judged</summary>\n<div class=\"scroll\">"
		   "<table class=\"rows figures\">\n<tr><th>metric</th><th>%s</th><th>%s</th>"
		   "<th>change</th></tr>\n",
		   report_count(pool, count, "other figure"), report_side_name(result, BASELINE),
		   report_side_name(result, PATCHED));
	LAB_JSON_EACH (metric, AT(entry, "metrics")) {
		if (FLAG(metric, "judged"))
			continue;
		report_put(html, "<tr><td>");
		report_put_names(html, TEXT(metric, "name"));
		report_put(html, " <span class=\"faint\">%s</span></td>",
			   report_clock(pool, metric));
		report_put(html, "<td>%s</td><td>%s</td><td>%s</td></tr>\n",
			   report_amount(pool, metric, NUMBER(metric, "baseline")),
			   report_amount(pool, metric, NUMBER(metric, "patched")),
			   report_metric_change(pool, metric));
	}
	report_put(html, "</table></div></details>\n");
}

void report_html_metrics(Markup *html, json_object *result, json_object *entry)
{
	g_autoptr(GPtrArray) metrics = report_worst_first(AT(entry, "metrics"));
	guint unjudged = 0;

	LAB_EACH (json_object, metric, metrics) {
		if (FLAG(metric, "judged"))
			write_judged(html, result, metric);
		else
			unjudged++;
	}
	if (!metrics->len)
		return;
	if (unjudged)
		write_unjudged(html, result, entry, unjudged);
	report_put(html,
		   "<p class=\"faint legend\">A dot is one boot, and a bar the median. %s</p>\n",
		   report_legend());
}

static void write_functions(Markup *html, json_object *result, json_object *callgraph)
{
	Pool *pool = html->pool;

	if (!LENGTH(callgraph, "functions"))
		return;
	report_put(
		html,
		"<div class=\"scroll\"><table class=\"rows figures\">\n<tr><th>function</th>"
		"<th>own change</th><th>with callees</th><th>own, %s</th><th>own, %s</th></tr>\n",
		report_side_name(result, BASELINE), report_side_name(result, PATCHED));
	for (guint i = 0; i < MIN(LENGTH(callgraph, "functions"), SHOWN_FUNCTIONS); i++) {
		json_object *function = ITEM(callgraph, "functions", i);

		report_put(html,
			   "<tr><td><code>%s</code></td><td>%s</td><td>%s</td><td>%s</td>"
			   "<td>%s</td></tr>\n",
			   TEXT(function, "name"),
			   report_delta(pool, callgraph, NUMBER(function, "delta")),
			   report_delta(pool, callgraph, NUMBER(function, "delta_total")),
			   report_amount(pool, callgraph, NUMBER(function, "baseline")),
			   report_amount(pool, callgraph, NUMBER(function, "patched")));
	}
	report_put(html, "</table></div>\n");
}

static void write_trees(Markup *html, json_object *result, json_object *callgraph)
{
	report_put(html, "<details><summary>Call trees</summary>\n<div class=\"sides\">\n");
	for (int role = BASELINE; role <= PATCHED; role++) {
		json_object *side = AT(callgraph, report_roles[role]);

		report_put(html, "<div class=\"side %s\"><h4>%s</h4>\n<pre>", report_roles[role],
			   report_side_name(result, role));
		LAB_JSON_EACH (node, AT(side, "tree"))
			if (NUMBER(node, "percent") >= TREE_LEAST_PERCENT)
				report_put(html, "%s\n", report_tree_line(html->pool, node));
		report_put(html, "</pre><small>%s</small></div>\n", TEXT(side, "file"));
	}
	report_put(html, "</div></details>\n");
}

static void write_flames(Markup *html, json_object *result, json_object *callgraph, int role)
{
	json_object *side = AT(callgraph, report_roles[role]);

	if (!LENGTH(side, "tree"))
		return;
	report_put(html, "<details%s><summary>Flame graph of %s, %s in all</summary>\n",
		   role == PATCHED || !FLAG(callgraph, "compared") ? " open" : "",
		   report_side_name(result, role),
		   report_amount(html->pool, callgraph, NUMBER(side, "total")));
	report_plot_flames(html, callgraph, role);
	report_put(html, "</details>\n");
}

void report_html_callgraph(Markup *html, json_object *result, json_object *callgraph)
{
	if (!callgraph)
		return;
	report_put(html,
		   "<h4>Where the cost went</h4>\n<p class=\"faint\">Sampled on the %s, in trials "
		   "that are not timed. Callers stand above their callees, and width is cost.",
		   report_clock(html->pool, callgraph));
	if (FLAG(callgraph, "compared"))
		report_put(html,
			   " A path that costs <span class=\"key more\">more</span> or "
			   "<span class=\"key less\">less</span> in %s is coloured.",
			   report_side_name(result, PATCHED));
	report_put(html, "</p>\n");
	write_flames(html, result, callgraph, PATCHED);
	write_flames(html, result, callgraph, BASELINE);
	write_functions(html, result, callgraph);
	write_trees(html, result, callgraph);
}
