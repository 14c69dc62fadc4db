/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * SVG plots. Horizontal positions are percentages, so they fit any screen and text keeps its size.
 */
#include "markup.h"

#include <math.h>

#define STRIP_HEIGHT 34
#define ONE_OUTLIER_IN 10
#define SWEEP_TOP 22
#define SWEEP_HEIGHT 150
#define SWEEP_TICKS 6
#define LINEAR_RATIO 20 /* between the ends of a sweep; above it the axis is logarithmic */
#define FLAME_ROW 18
#define FLAME_DEPTH 130
#define FLAME_NOISE 0.05 /* a smaller part of a path's cost is left uncoloured */

static json_object *samples_of(json_object *metric, int role)
{
	return AT(metric, role == PATCHED ? "patched_samples" : "baseline_samples");
}

/* Where a value falls between the margins, in percent. An outlier stands in a margin. */
static double place(double value, LabPlotRange range)
{
	if (lab_plot_range_lacks(range, value))
		return value < range.low ? 1.5 : 98.5;
	return range.high > range.low ? 6 + 88 * (value - range.low) / (range.high - range.low) :
					50;
}

static void write_strip(Markup *html, json_object *result, json_object *metric, int role,
			LabPlotRange range)
{
	int y = role * STRIP_HEIGHT + 23, i = 0;
	double median = NUMBER(metric, report_roles[role]);

	report_put(html,
		   "<g class=\"%s\"><text y=\"%d\">%s</text>"
		   "<line class=\"axis\" x1=\"4%%\" x2=\"96%%\" y1=\"%d\" y2=\"%d\"/>",
		   report_roles[role], y - 11, report_side_name(result, role), y, y);
	LAB_JSON_EACH (sample, samples_of(metric, role)) {
		double value = json_object_get_double(sample);

		report_put(html,
			   "<circle class=\"%s\" cx=\"%f%%\" cy=\"%d\" r=\"4\">"
			   "<title>%s</title></circle>",
			   lab_plot_range_lacks(range, value) ? "outlier" : "", place(value, range),
			   y + (i++ % 3 - 1) * 3, report_amount(html->pool, metric, value));
	}
	if (isfinite(median))
		report_put(html, "<line x1=\"%f%%\" x2=\"%f%%\" y1=\"%d\" y2=\"%d\"/>",
			   place(median, range), place(median, range), y - 9, y + 9);
	report_put(html, "</g>\n");
}

static void write_outliers(Markup *html, json_object *result, json_object *metric,
			   LabPlotRange range)
{
	g_autoptr(LabStrings) outliers = lab_strings_new();

	for (int role = BASELINE; role <= PATCHED; role++) {
		LAB_JSON_EACH (sample, samples_of(metric, role)) {
			double value = json_object_get_double(sample);

			if (lab_plot_range_lacks(range, value))
				lab_strings_addf(outliers, "%s (%s)",
						 report_amount(html->pool, metric, value),
						 report_side_name(result, role));
		}
	}
	if (outliers->len)
		report_put(html,
			   "<small class=\"outliers\">Off the scale, and hollow: %s.</small>\n",
			   report_keep(html->pool, lab_strings_join(outliers, ", ")));
}

void report_plot_samples(Markup *html, json_object *result, json_object *metric)
{
	g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(double));

	for (int role = BASELINE; role <= PATCHED; role++)
		LAB_JSON_EACH (sample, samples_of(metric, role))
			g_array_append_vals(values, &(double){ json_object_get_double(sample) }, 1);
	if (!values->len)
		return;
	/* At least the threshold either way, or a change that does not matter would look vast. */
	LabPlotRange range = lab_report_plot_range(values, NUMBER(metric, "threshold"),
						   1 + values->len / ONE_OUTLIER_IN);

	report_put(html,
		   "<svg class=\"samples\" height=\"%d\" role=\"img\" "
		   "aria-label=\"%s in each boot, and the medians\">\n",
		   2 * STRIP_HEIGHT + 16, TEXT(metric, "name"));
	for (int role = BASELINE; role <= PATCHED; role++)
		write_strip(html, result, metric, role, range);
	report_put(html,
		   "<text x=\"4%%\" y=\"%d\">%s</text>"
		   "<text x=\"96%%\" y=\"%d\" text-anchor=\"end\">%s</text></svg>\n",
		   2 * STRIP_HEIGHT + 12, report_amount(html->pool, metric, range.low),
		   2 * STRIP_HEIGHT + 12, report_amount(html->pool, metric, range.high));
	write_outliers(html, result, metric, range);
}

/* One metric over the points of one case's sweep. */
typedef struct {
	const GPtrArray *points; /* the cases */
	json_object *metric;
	double low;
	double high;
	gboolean logarithmic;
} Sweep;

static double sweep_value(const Sweep *sweep, guint point, int role)
{
	json_object *metrics = AT(sweep->points->pdata[point], "metrics");

	return NUMBER(report_find_metric(metrics, sweep->metric), report_roles[role]);
}

static double sweep_x(const Sweep *sweep, guint point)
{
	return 100 * (point + 0.5) / sweep->points->len;
}

static double sweep_y(const Sweep *sweep, double value)
{
	double depth = sweep->logarithmic ?
			       log(sweep->high / value) / log(sweep->high / sweep->low) :
			       (sweep->high - value) / (sweep->high - sweep->low);

	return SWEEP_TOP + SWEEP_HEIGHT * depth;
}

static Sweep sweep_of(const GPtrArray *points, json_object *metric)
{
	Sweep sweep = { points, metric, INFINITY, 0, FALSE };

	for (guint i = 0; i < 2 * points->len; i++) {
		sweep.low = fmin(sweep.low, sweep_value(&sweep, i / 2, (int)i % 2));
		sweep.high = fmax(sweep.high, sweep_value(&sweep, i / 2, (int)i % 2));
	}
	sweep.logarithmic = sweep.low > 0 && sweep.high > LINEAR_RATIO * sweep.low;
	if (!sweep.logarithmic)
		sweep.low = fmin(sweep.low, 0);
	if (sweep.high <= sweep.low)
		sweep.high = 1;
	return sweep;
}

static void write_curve(Markup *html, const Sweep *sweep, int role)
{
	report_put(html, "<g class=\"%s\">", report_roles[role]);
	for (guint i = 0; i < sweep->points->len; i++) {
		double value = sweep_value(sweep, i, role);

		if (!isfinite(value))
			continue;
		if (i && isfinite(sweep_value(sweep, i - 1, role)))
			report_put(html, "<line x1=\"%f%%\" y1=\"%f\" x2=\"%f%%\" y2=\"%f\"/>",
				   sweep_x(sweep, i - 1),
				   sweep_y(sweep, sweep_value(sweep, i - 1, role)),
				   sweep_x(sweep, i), sweep_y(sweep, value));
		report_put(html,
			   "<circle cx=\"%f%%\" cy=\"%f\" r=\"4\"><title>%s: %s</title></circle>",
			   sweep_x(sweep, i), sweep_y(sweep, value),
			   TEXT(sweep->points->pdata[i], "label"),
			   report_amount(html->pool, sweep->metric, value));
	}
	report_put(html, "</g>\n");
}

/* The parameters that vary over the sweep: their names, or their values at one point. */
static const char *swept(Pool *pool, const GPtrArray *points, json_object *point)
{
	g_autoptr(LabStrings) parts = lab_strings_new();
	json_object *params = AT(points->pdata[0], "params");

	json_object_object_foreach(params, name, value)
	{
		gboolean varies = FALSE;

		LAB_EACH (json_object, other, points)
			varies |= !json_object_equal(AT(AT(other, "params"), name), value);
		if (varies)
			lab_strings_add(parts, point ? TEXT(AT(point, "params"), name) : name,
					NULL);
	}
	return report_keep(pool, lab_strings_join(parts, ", "));
}

static void write_sweep(Markup *html, json_object *result, const GPtrArray *points,
			json_object *metric)
{
	const Sweep sweep = sweep_of(points, metric);

	report_put(html,
		   "<figure><figcaption><b>%s</b> over %s<small>%s%s; "
		   "<span class=\"key baseline\">%s</span> <span class=\"key patched\">%s</span>"
		   "</small></figcaption>\n<svg class=\"sweep\" height=\"%d\" role=\"img\" "
		   "aria-label=\"The median at each point of the sweep\">\n",
		   TEXT(metric, "name"), swept(html->pool, points, NULL),
		   report_clock(html->pool, metric), sweep.logarithmic ? ", logarithmic axis" : "",
		   report_side_name(result, BASELINE), report_side_name(result, PATCHED),
		   SWEEP_TOP + SWEEP_HEIGHT + 24);
	for (int i = 0; i <= 2; i++) {
		double value = sweep.logarithmic ?
				       sweep.low * pow(sweep.high / sweep.low, i / 2.0) :
				       sweep.low + (sweep.high - sweep.low) * i / 2;
		double y = sweep_y(&sweep, value);

		report_put(html,
			   "<line class=\"axis\" x2=\"100%%\" y1=\"%f\" y2=\"%f\"/>"
			   "<text y=\"%f\">%s</text>\n",
			   y, y, y - 5, report_amount(html->pool, metric, value));
	}
	for (guint i = 0; i < points->len; i += (points->len + SWEEP_TICKS - 1) / SWEEP_TICKS)
		report_put(html, "<text x=\"%f%%\" y=\"%d\" text-anchor=\"middle\">%s</text>\n",
			   sweep_x(&sweep, i), SWEEP_TOP + SWEEP_HEIGHT + 19,
			   swept(html->pool, points, points->pdata[i]));
	for (int role = BASELINE; role <= PATCHED; role++)
		write_curve(html, &sweep, role);
	report_put(html, "</svg></figure>\n");
}

static void write_sweeps_of(Markup *html, json_object *result, const char *name)
{
	g_autoptr(GPtrArray) points = g_ptr_array_new();
	g_autoptr(json_object) judged = json_object_new_array(), plotted = json_object_new_array();

	LAB_JSON_EACH (entry, AT(result, "cases")) {
		if (!IS(entry, "name", name))
			continue;
		g_ptr_array_add(points, entry);
		LAB_JSON_EACH (metric, AT(entry, "metrics"))
			if (FLAG(metric, "judged"))
				json_object_array_add(judged, json_object_get(metric));
	}
	if (points->len < 2 || !lab_json_length(judged))
		return;
	g_autoptr(GPtrArray) metrics = report_worst_first(judged);

	report_put(html, "<article><h3>%s, over its sweep</h3>\n", name);
	LAB_EACH (json_object, metric, metrics) {
		if (report_find_metric(plotted, metric))
			continue;
		json_object_array_add(plotted, json_object_get(metric));
		write_sweep(html, result, points, metric);
	}
	report_put(html, "</article>\n");
}

void report_plot_sweeps(Markup *html, json_object *result)
{
	g_autoptr(GPtrArray) cases = report_worst_first(AT(result, "cases"));
	g_autoptr(LabStrings) names = lab_strings_new();

	LAB_EACH (json_object, entry, cases)
		lab_strings_add_unique(names, TEXT(entry, "name"));
	LAB_EACH (const char, name, names)
		write_sweeps_of(html, result, name);
}

/* A nested <svg> clips the name to its box. */
static void write_flame(Markup *html, json_object *callgraph, json_object *node, double x)
{
	double before = NUMBER(node, "baseline"), after = NUMBER(node, "patched");
	double moved = FLAG(callgraph, "compared") ? (after - before) / fmax(before, after) : 0;

	report_put(
		html,
		"<svg x=\"%f%%\" y=\"%d\" width=\"%f%%\" height=\"%d\"><title>%s: %s to %s</title>"
		"<rect width=\"100%%\" height=\"100%%\"/>",
		x, INT(node, "depth") * FLAME_ROW, NUMBER(node, "percent"), FLAME_ROW,
		TEXT(node, "name"), report_amount(html->pool, callgraph, before),
		report_amount(html->pool, callgraph, after));
	if (fabs(moved) >= FLAME_NOISE)
		report_put(
			html,
			"<rect class=\"%s\" width=\"100%%\" height=\"100%%\" fill-opacity=\"%f\"/>",
			moved > 0 ? "more" : "less", 0.15 + 0.85 * fabs(moved));
	report_put(html, "<text x=\"3\" y=\"13\">%s</text></svg>\n", TEXT(node, "name"));
}

void report_plot_flames(Markup *html, json_object *callgraph, int role)
{
	json_object *tree = AT(AT(callgraph, report_roles[role]), "tree");
	double next[FLAME_DEPTH + 1] = { 0 }; /* where the next box of each row begins */
	int rows = 0;

	LAB_JSON_EACH (node, tree)
		rows = MAX(rows, INT(node, "depth") + 1);
	report_put(html,
		   "<svg class=\"flames\" height=\"%d\" role=\"img\" "
		   "aria-label=\"Differential flame graph\">\n",
		   rows * FLAME_ROW);
	LAB_JSON_EACH (node, tree) {
		int depth = CLAMP(INT(node, "depth"), 0, FLAME_DEPTH - 1);

		write_flame(html, callgraph, node, next[depth]);
		next[depth + 1] = next[depth];
		next[depth] += NUMBER(node, "percent");
	}
	report_put(html, "</svg>\n");
}
