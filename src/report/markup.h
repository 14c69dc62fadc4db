/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writing HTML and XML, and the parts of the HTML page. */
#pragma once

#include "words.h"

#include "lab/report/html.h"

#define REPORT_LOG_BUDGET (4 * LAB_MIB)

typedef struct {
	GString *out;
	Pool *pool;
	const LabRunFolder *folder;
	gssize log_budget; /* bytes of logs that the page may still take in */
} Markup;

/* markup.c: lab_markup_put(), to the page. */
void report_put(Markup *markup, const char *format, ...) G_GNUC_PRINTF(2, 3);
void report_put_names(Markup *html, const char *text);
/* A link to a file of the run's folder. It is relative, so it holds wherever that is served. */
void report_put_link(Markup *html, const char *path, const char *text);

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

/* html-trials.c: `side` is the case's `baseline` or `patched`. */
void report_html_trials(Markup *html, json_object *side);
/* Excerpts of the logs of the trials that tell most about the side. */
void report_html_logs(Markup *html, json_object *entry, json_object *side);
const char *report_html_trial_name(Markup *html, json_object *trial);
/* Within the run's folder, or NULL if the log is empty or missing. */
const char *report_html_log_path(Markup *html, json_object *trial, const char *file);

/* html-log.c */
typedef struct {
	const char *file;
	const char *name;
} TrialLog;
extern const TrialLog report_trial_logs[]; /* up to one without a file */

typedef struct {
	const GPtrArray *trials; /* all of its side */
	json_object *trial;
	json_object *finding; /* to open its console at, or NULL */
	const char *subtest;  /* whose failure matters most, or NULL */
	gboolean unexpected;  /* its outcome is not the one that the case expects */
} ShownTrial;

void report_html_trial_logs(Markup *html, const ShownTrial *shown);

/* plot.c */
void report_plot_samples(Markup *html, json_object *result, json_object *metric);
void report_plot_sweeps(Markup *html, json_object *result);
/* One side's tree, coloured by how each path's cost differs between the sides. */
void report_plot_flames(Markup *html, json_object *callgraph, int role);
