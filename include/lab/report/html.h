/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What labd's pages share with the report's page, besides its style sheet. */
#pragma once

#include "lab/base.h"

/* Adds text to a page so that a name in it, such as fork-exit, is not broken if it fits a line. */
void lab_report_put_names(GString *out, const char *text);

/* A value as the report gives it, by the `unit` and `clock` of `metric`. */
char *lab_report_amount(json_object *metric, double value);

typedef struct {
	double low;
	double high;
} LabPlotRange;

/*
 * The axis for some finite doubles, at least one, which get sorted. It reaches `least`, a fraction
 * of its middle, either way. Up to `outliers` values are left outside if they would flatten the
 * rest.
 */
LabPlotRange lab_report_plot_range(GArray *values, double least, guint outliers);

static inline gboolean lab_plot_range_lacks(LabPlotRange range, double value)
{
	return value < range.low || value > range.high;
}
