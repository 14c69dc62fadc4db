/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writing HTML and XML, and the parts of the HTML page. */
#pragma once

#include "words.h"

#define REPORT_LOG_BUDGET (4 * LAB_MIB)

typedef struct {
	GString *out;
	Pool *pool;
	const LabRunFolder *folder;
	gssize log_budget; /* bytes of logs that the page may still take in */
} Markup;

/* markup.c: lab_markup_put(), to the page. */
void report_put(Markup *markup, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* assets/report.css */
extern const char report_style_sheet[];

/* html-case.c */
void report_html_badge(Markup *html, const char *verdict);
void report_html_case(Markup *html, json_object *result, json_object *entry);

/* diff.c: `coverage` may be NULL */
void report_html_diff(Markup *html, json_object *coverage);

/* html-cost.c */
void report_html_metrics(Markup *html, json_object *result, json_object *entry);
void report_html_breakdowns(Markup *html, json_object *entry);
void report_html_callgraph(Markup *html, json_object *result, json_object *callgraph);

/* html-match.c */
void report_html_diagnostics(Markup *html, json_object *result);
void report_html_kernels(Markup *html, json_object *result);

/* html-log.c: excerpts of the logs of the trials that tell most about a side. */
void report_html_logs(Markup *html, const char *name, json_object *side);

/* plot.c */
void report_plot_samples(Markup *html, json_object *result, json_object *metric);
void report_plot_sweeps(Markup *html, json_object *result);
/* One side's tree, coloured by how each path's cost differs between the sides. */
void report_plot_flames(Markup *html, json_object *callgraph, int role);
