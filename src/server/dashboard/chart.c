/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A chart for each metric. Widths are percentages, so it fits any screen and text keeps its size.
 */
#include "page.h"

#include <math.h>

#define TOP 22
#define HEIGHT 90
#define BELOW 36
#define LEAST_REACH 0.05 /* of the value: on a tighter scale, noise would look like news */
#define OUTLIERS 2	 /* both sides of one night */
#define NAMED_CHANGES 4

static const char *const sides[] = { "baseline", "patched" };

typedef struct {
	json_object *trend;
	json_object *points;
	double first, last; /* nights */
	LabPlotRange range; /* empty if no night has a value */
} Chart;

static Chart chart_of(json_object *trend)
{
	Chart chart = { trend, lab_json_get(trend, "points"), INFINITY, -INFINITY, { 0, 0 } };
	g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(double));

	LAB_JSON_EACH (point, chart.points) {
		chart.first = fmin(chart.first, lab_json_get_number(point, "night"));
		chart.last = fmax(chart.last, lab_json_get_number(point, "night"));
		for (gsize i = 0; i < G_N_ELEMENTS(sides); i++) {
			double value = lab_json_get_number(point, sides[i]);

			if (isfinite(value))
				g_array_append_val(values, value);
		}
	}
	if (!values->len)
		return chart;
	chart.range = lab_report_plot_range(values, LEAST_REACH, OUTLIERS);
	if (chart.range.high <= chart.range.low)
		chart.range.high = chart.range.low + 1;
	return chart;
}

static gboolean is_outlier(const Chart *chart, json_object *point, const char *side)
{
	return lab_plot_range_lacks(chart->range, lab_json_get_number(point, side));
}

static double x_of(const Chart *chart, json_object *point)
{
	double span = chart->last - chart->first;

	return span > 0 ? 100 * (lab_json_get_number(point, "night") - chart->first) / span : 50;
}

static double y_of(const Chart *chart, json_object *point, const char *side)
{
	double depth = (chart->range.high - lab_json_get_number(point, side)) /
		       (chart->range.high - chart->range.low);

	return TOP + HEIGHT * CLAMP(depth, 0, 1);
}

static const char *amount(Page *page, const Chart *chart, double value)
{
	return isfinite(value) ? page_keep(page, lab_report_amount(chart->trend, value)) :
				 "no value";
}

static const char *percent(Page *page, double change)
{
	return isfinite(change) ? page_say(page, "%+.1f%% ", 100 * change) : "";
}

static void write_line(Page *page, const Chart *chart, const char *side)
{
	PUT(page, "<g class=\"%s\"><polyline points=\"", side);
	LAB_JSON_EACH (point, chart->points)
		if (lab_json_get(point, side))
			PUT(page, "%f,%f ", x_of(chart, point), y_of(chart, point, side));
	PUT(page, "\"/></g>");
}

static void write_dot(Page *page, const Chart *chart, json_object *point)
{
	gboolean bad = g_str_equal(TEXT(point, "verdict"), "regression");

	PUT(page,
	    "<a href=\"%s\"><circle class=\"%s%s\" cx=\"%f%%\" cy=\"%f\" r=\"%d\">"
	    "<title>%s: %s against %s, %s</title></circle></a>",
	    page_run_url(page, TEXT(point, "run")), bad ? "bad" : "",
	    is_outlier(chart, point, "patched") ? " outlier" : "", x_of(chart, point),
	    y_of(chart, point, "patched"), bad ? 5 : 3, TEXT(point, "tag"),
	    amount(page, chart, lab_json_get_number(point, "patched")),
	    amount(page, chart, lab_json_get_number(point, "baseline")), TEXT(point, "verdict"));
}

static void write_plot(Page *page, const Chart *chart)
{
	const int bottom = TOP + HEIGHT, height = bottom + BELOW;

	PUT(page, "<svg class=\"trend\" height=\"%d\" role=\"group\" aria-label=\"%s by night\">",
	    height, TEXT(chart->trend, "metric"));
	PUT(page, "<line class=\"axis\" x2=\"100%%\" y1=\"%d\" y2=\"%d\"/><text y=\"%d\">%s</text>",
	    TOP, TOP, TOP - 7, amount(page, chart, chart->range.high));
	PUT(page, "<line class=\"axis\" x2=\"100%%\" y1=\"%d\" y2=\"%d\"/><text y=\"%d\">%s</text>",
	    bottom, bottom, bottom + 16, amount(page, chart, chart->range.low));
	PUT(page, "<text y=\"%d\">%s</text>", height - 2,
	    TEXT(json_object_array_get_idx(chart->points, 0), "tag"));
	if (chart->last > chart->first)
		PUT(page, "<text x=\"100%%\" y=\"%d\" text-anchor=\"end\">%s</text>", height - 2,
		    TEXT(LAST(chart->points), "tag"));
	PUT(page, "<svg viewBox=\"0 0 100 %d\" preserveAspectRatio=\"none\">", height);
	for (gsize i = 0; i < G_N_ELEMENTS(sides); i++)
		write_line(page, chart, sides[i]);
	PUT(page, "</svg>");
	LAB_JSON_EACH (point, chart->points)
		if (lab_json_get(point, "patched"))
			write_dot(page, chart, point);
	PUT(page, "</svg>\n");
}

static void write_night(Page *page, json_object *point)
{
	page_link(page, page_run_url(page, TEXT(point, "run")), TEXT(point, "tag"));
}

/* Each night whose verdict is not that of the night before, the newest first. Of the older ones,
 * only those of a regression are named. */
static void write_changes(Page *page, const Chart *chart)
{
	int named = 0, unnamed = 0;

	for (gsize i = lab_json_length(chart->points); i--;) {
		json_object *point = json_object_array_get_idx(chart->points, i);
		const char *before =
			i ? page_verdict(json_object_array_get_idx(chart->points, i - 1)) :
			    "unchanged";

		if (g_str_equal(page_verdict(point), before))
			continue;
		if (named >= NAMED_CHANGES && !g_str_equal(page_verdict(point), "regression")) {
			unnamed++;
			continue;
		}
		PUT(page, "<li>");
		write_night(page, point);
		PUT(page, ": %s%s%s</li>", percent(page, lab_json_get_number(point, "change")),
		    page_verdict(point), i ? "" : " (the first night shown)");
		named++;
	}
	if (unnamed)
		PUT(page, "<li>and %d more, none of them a regression</li>", unnamed);
}

/* A change that came with mainline moves both lines, so no verdict tells of it. */
static void write_base_step(Page *page, const Chart *chart)
{
	json_object *night = NULL;
	double before = NAN, largest = 0;

	LAB_JSON_EACH (point, chart->points) {
		double value = lab_json_get_number(point, "baseline");

		if (!isfinite(value) || is_outlier(chart, point, "baseline"))
			continue;
		double step = (value - before) / fabs(before);

		if (isfinite(step) && fabs(step) > fmax(fabs(largest), LEAST_REACH)) {
			largest = step;
			night = point;
		}
		before = value;
	}
	if (!night)
		return;
	PUT(page, "<li>");
	write_night(page, night);
	PUT(page, ": %sin the mainline base</li>", percent(page, largest));
}

static void write_outliers(Page *page, const Chart *chart)
{
	LAB_JSON_EACH (point, chart->points) {
		if (!is_outlier(chart, point, "patched") && !is_outlier(chart, point, "baseline"))
			continue;
		PUT(page, "<li>");
		write_night(page, point);
		PUT(page, ": off the scale, %s against %s</li>",
		    amount(page, chart, lab_json_get_number(point, "patched")),
		    amount(page, chart, lab_json_get_number(point, "baseline")));
	}
}

void page_chart(Page *page, json_object *trend)
{
	const Chart chart = chart_of(trend);
	json_object *latest = LAST(chart.points);

	PUT(page, "<article><h3><span class=\"badge %s\">%s%s</span>",
	    page_tone(page_verdict(latest)), percent(page, lab_json_get_number(latest, "change")),
	    page_verdict(latest));
	page_names(page, page_say(page, "%s: %s", TEXT(trend, "label"), TEXT(trend, "metric")));
	PUT(page, "<small>%s, %s clock, %s is better</small></h3>\n", TEXT(trend, "arch"),
	    g_str_equal(TEXT(trend, "clock"), "instructions") ? "instruction" : "wall",
	    lab_json_get_bool(trend, "higher") ? "higher" : "lower");
	if (chart.range.low < chart.range.high)
		write_plot(page, &chart);
	PUT(page, "<ul class=\"changes\">");
	write_changes(page, &chart);
	write_base_step(page, &chart);
	write_outliers(page, &chart);
	PUT(page, "</ul></article>\n");
}
