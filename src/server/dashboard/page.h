/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the pages share. */
#pragma once

#include "lab/dashboard.h"
#include "lab/report/html.h"

typedef struct {
	GString *out;
	LabStrings *kept; /* text that lives as long as the page */
} Page;

#define PUT(page, ...) lab_markup_put((page)->out, __VA_ARGS__)
/* A member as text, be it a number; "" if it is null. */
#define TEXT(object, key) (json_object_get_string(lab_json_get(object, key)) ?: "")
#define NO_RUNS "There is no run yet. Each job that starts a guest leaves one."
#define LAST(array) json_object_array_get_idx(array, lab_json_length(array) - 1)

extern const char dashboard_style_sheet[];

/* ---- page.c ---- */

/* `section` is the path of its entry in the menu. A live page reloads itself. */
Page page_begin(const char *section, const char *title, gboolean live);
char *page_finish(Page *page);

const char *page_keep(Page *page, char *text);
#define page_say(page, ...) lab_strings_addf((page)->kept, __VA_ARGS__)
const char *page_run_url(Page *page, const char *run);
/* Text whose names are not to be broken at the end of a line. */
void page_names(Page *page, const char *text);
/* Such text as a link, and as a remark on a line of its own. */
void page_link(Page *page, const char *url, const char *text);
void page_remark(Page *page, const char *text);
/* Shortened to the minute; "" stays so. */
void page_time(Page *page, const char *iso);
/* The class that colours a verdict, or the state of a job, host or regression. */
const char *page_tone(const char *word);
void page_badge(Page *page, const char *word);

/* ---- lists.c ---- */

/* The items, lent. Those whose word is "regression" come first; otherwise the order stays. */
GPtrArray *page_regressions_first(json_object *items, const char *(*word_for)(json_object *));
const char *page_verdict(json_object *item);

/*
 * Opens a table under these headings, or writes `otherwise` and gives FALSE if there are no `rows`.
 * A heading that starts with '#' stands over numbers.
 */
gboolean page_table(Page *page, json_object *rows, const char *const *headings,
		    const char *otherwise);
void page_end_table(Page *page);
/* One of some links, of which the `current` one stands out. */
void page_choice(Page *page, const char *url, const char *name, gboolean current);
/* Links to `path` with each value of the query's `name`, and with none. */
void page_filter(Page *page, const char *path, const char *name, const char *const *values,
		 const char *chosen);
/* Links from a part of that list to the rest. `last` is its oldest item, or NULL if it has none. */
void page_rest(Page *page, const char *path, const char *name, const LabDashboardPart *part,
	       const char *last);

/* ---- chart.c ---- */

/* One metric by night, and in words the nights on which it changed. */
void page_chart(Page *page, json_object *trend);

/* ---- Parts that the home page borrows ---- */

void page_job_table(Page *page, json_object *jobs, const char *otherwise);
void page_run_table(Page *page, json_object *runs, const char *otherwise);
/* A night's verdict, or its state until it has one. */
const char *page_night_word(json_object *night);
