/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Plain text in lines of a given width, and the sections that the plain formats share. */
#pragma once

#include "words.h"

#define PAGE_WIDTH 80

typedef struct {
	GString *out;
	Pool *pool;
	int width;
	gboolean colour;
	gboolean strict; /* split even a single word that is too long for a line */
} Page;

/* ---- page.c: all text passes through lab_text_line() on its way in ---- */

Page report_page(int width);
char *report_page_finish(Page *page);
/* Wraps the text. Lines after the first are indented by `hang` more. */
void report_wrap(Page *page, int indent, int hang, Tone tone, const char *text);
/* One line, however long: for what a reader will copy. */
void report_line(Page *page, int indent, Tone tone, const char *text);
/* An empty line, unless there is one already. */
void report_gap(Page *page);

typedef struct Table Table;

Table *report_table(Page *page, int indent);
void report_row(Table *table);
void report_cell(Table *table, Tone tone, const char *text);
void report_figure(Table *table, Tone tone, const char *text); /* a cell set to the right */
void report_remark(Table *table, const char *text);	       /* across a row of its own */
/*
 * Writes the table, its widest columns wrapped until it fits, and frees it. A name in the first
 * column that cannot be wrapped gets a line of its own.
 */
void report_table_finish(Table *table);

/* ---- details.c: `results` are those of one group, which share a baseline ---- */

/* Up to `most` frames, with what was inlined in them. */
void report_write_frames(Page *page, int indent, json_object *frames, guint most);
/* The end of the trial's standard error. */
void report_write_errors(Page *page, int indent, json_object *trial);
/* A table of them. Gives their number. */
guint report_write_changed_subtests(Page *page, int indent, json_object *result,
				    json_object *entry);
/* All that there is to say about the case at `index`, under no heading. */
void report_write_case(Page *page, int indent, const GPtrArray *results, guint index);
/* Whether that would be more than the table of outcomes shows. */
gboolean report_case_is_notable(const GPtrArray *results, guint index);

/* ---- costs.c ---- */

void report_write_metrics(Page *page, int indent, const GPtrArray *results, guint index);
void report_write_breakdowns(Page *page, int indent, json_object *entry);
void report_write_functions(Page *page, int indent, json_object *result, json_object *callgraph);
void report_write_trees(Page *page, int indent, json_object *result, json_object *callgraph);

/* ---- diff.c: `coverage` may be NULL ---- */

void report_write_diff(Page *page, json_object *coverage);
/* How many changed lines ran, and which did not. */
void report_write_unreached(Page *page, json_object *coverage);

/* ---- sections.c ---- */

/* The first result of an earlier group with the kernels of the one at `index`, or NULL. */
json_object *report_earlier_twin(const GPtrArray *groups, guint index);
void report_write_kernels(Page *page, int indent, const GPtrArray *results);
void report_write_outcomes(Page *page, int indent, const GPtrArray *results);
void report_write_cases(Page *page, int indent, const GPtrArray *results);
/* Build failures and new compiler warnings. */
void report_write_diagnostics(Page *page, int indent, const GPtrArray *results);
void report_write_differences(Page *page, int indent, const GPtrArray *results);
void report_write_disclosures(Page *page, int indent, const GPtrArray *results);
void report_write_notes(Page *page, json_object *report); /* those of the whole run */
