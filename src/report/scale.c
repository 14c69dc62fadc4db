/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The axis of a plot: how far it reaches, and its labels. */
#include "markup.h"

#include <math.h>

#define FEWEST_VALUES 5 /* among fewer, none can be called an outlier */
#define FLATTENING 4	/* an outlier makes the axis this many times longer */

static int by_value(const void *a, const void *b)
{
	double first = *(const double *)a, second = *(const double *)b;

	return (first > second) - (first < second);
}

static LabPlotRange range_without(const GArray *sorted, guint below, guint above, double least)
{
	double low = g_array_index(sorted, double, below);
	double high = g_array_index(sorted, double, sorted->len - 1 - above);
	double middle = (low + high) / 2, reach = fabs(middle) * least;

	return (LabPlotRange){ fmin(low, middle - reach), fmax(high, middle + reach) };
}

LabPlotRange lab_report_plot_range(GArray *values, double least, guint outliers)
{
	g_array_sort(values, by_value);
	LabPlotRange range = range_without(values, 0, 0, least);

	for (guint out = 1; out <= MIN(outliers, values->len / FEWEST_VALUES); out++) {
		for (guint below = 0; below <= out; below++) {
			LabPlotRange rest = range_without(values, below, out - below, least);
			double span = rest.high - rest.low;

			if (span > 0 && span * FLATTENING < range.high - range.low)
				range = rest;
		}
	}
	return range;
}

char *lab_report_amount(json_object *metric, double value)
{
	g_autoptr(Pool) pool = lab_strings_new();

	return g_strdup(report_amount(pool, metric, value));
}
