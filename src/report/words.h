/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Phrases made from parts of the report, so that every format says a thing the same way. */
#pragma once

#include "document.h"

#define AT(object, key) lab_json_get(object, key)
#define TEXT(object, key) (lab_json_get_text(object, key) ?: "")
#define NUMBER(object, key) lab_json_get_number(object, key)
#define INT(object, key) ((int)lab_json_get_int(object, key))
#define FLAG(object, key) lab_json_get_bool(object, key)
#define IS(object, key, value) g_str_equal(TEXT(object, key), value)
#define LENGTH(object, key) ((guint)lab_json_length(AT(object, key)))
#define ITEM(object, key, index) json_object_array_get_idx(AT(object, key), index)

/* Owns the phrases. They are raw: each format escapes them as it writes them. */
typedef LabStrings Pool;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pool, g_ptr_array_unref)

typedef enum {
	TONE_PLAIN,
	TONE_STRONG,
	TONE_FAINT,
	TONE_GOOD,
	TONE_BAD,
	TONE_UNSURE,
} Tone;

/* ---- figures.c ---- */

const char *report_keep(Pool *pool, char *text); /* takes `text` */
#define report_say(pool, ...) lab_strings_addf(pool, __VA_ARGS__)
const char *report_count(Pool *pool, guint count, const char *noun);
/* An array of strings joined by commas, those past `most` only counted. */
const char *report_list(Pool *pool, json_object *strings, guint most);
/* On the instruction clock a nanosecond is one instruction, unless several vCPUs take turns. */
gboolean report_counts_instructions(json_object *metric);
/* A value with the unit and clock of `metric`, which may be a callgraph or NULL. "-" for NaN. */
const char *report_amount(Pool *pool, json_object *metric, double value);
const char *report_delta(Pool *pool, json_object *metric, double value); /* with its sign */
const char *report_percent(Pool *pool, double fraction);
const char *report_change(Pool *pool, double fraction); /* with its sign */
/* A metric's change as it was judged; or else that of its medians, and "~" for mere noise. */
const char *report_metric_change(Pool *pool, json_object *metric);
const char *report_clock(Pool *pool, json_object *metric);
/* "99% interval +1% to +2%", or NULL. */
const char *report_interval(Pool *pool, json_object *metric);
/* What the words of report_certainty(), and the "~", mean. */
const char *report_legend(void);
/* The interval, threshold and detectable change of a judged metric. */
const char *report_certainty(Pool *pool, json_object *metric);
/* A node of a call tree: its share, and its name indented by its depth. */
const char *report_tree_line(Pool *pool, json_object *node);
/* Some sentences on one entry of a result's `growth`. */
const char *report_growth(Pool *pool, json_object *result, json_object *growth);
/* The one of `metrics` with the same name and clock, or NULL. */
json_object *report_find_metric(json_object *metrics, json_object *like);

/* ---- words.c ---- */

Tone report_tone(const char *verdict);
const char *report_side_name(json_object *result, int role);
json_object *report_side_kernel(json_object *result, int role);
/* The scenario, architecture and profile. */
const char *report_title(Pool *pool, json_object *result);
/* Release, source and patches. */
const char *report_kernel(Pool *pool, json_object *result, int role);
/* What went wrong with a kernel that has a `problem`, as a predicate. */
const char *report_build_failure(json_object *kernel);
const char *report_accelerator(Pool *pool, json_object *result);
/* The lines of a trial's output that most likely say why it went wrong, or "". */
const char *report_last_words(Pool *pool, json_object *trial);
const char *report_machine(Pool *pool, json_object *machine);
/* "ok 3/3", or "oops 7/20, ok 13/20", from an object of counts. */
const char *report_outcomes(Pool *pool, json_object *counts);
/* Whether it is the claim, and not the comparison, that keeps a case from passing. */
gboolean report_claim_decides(json_object *entry);
/* A case's verdict, with its claim's where that decides; and the one of the two to colour it by. */
const char *report_case_verdict(Pool *pool, json_object *entry);
const char *report_case_tone(json_object *entry);
/* The claim and what became of it, or NULL. */
const char *report_claim(Pool *pool, json_object *entry);
/* A `missed_rate` as a sentence; NULL for NaN. */
const char *report_missed(Pool *pool, double rate);
/* Its title, how often it was seen and whether it counts; `side` is NULL for one log's. */
const char *report_finding(Pool *pool, json_object *finding, json_object *side);
/* Whether it is shared by the sides, ignored, or the consequence of another. */
gboolean report_finding_is_minor(json_object *finding);
gboolean report_finding_is_expected(json_object *finding);
const char *report_frame(Pool *pool, json_object *frame);
/* For each outcome of a side but `ok` and those that its findings tell of, the first trial that had
 * it. */
GPtrArray *report_telling_trials(json_object *side);
/* A trial's signals, or else the reason for its outcome. */
const char *report_trial(Pool *pool, json_object *trial);
/* A difference's value for one role. */
const char *report_value(json_object *difference, int role);
gboolean report_subtest_changed(json_object *subtest);
/* The warning, the notes and the kernels' notices: what every format must disclose. */
void report_add_disclosures(LabStrings *lines, json_object *result);
/* The command that repeats the run: with its seed, and without --out, whose folder is taken. */
LabStrings *report_command(json_object *report);
/* The commit that a series was applied to, and why that one. */
const char *report_base(Pool *pool, json_object *series);
/* `text` with a full stop. */
const char *report_sentence(Pool *pool, const char *text);

/* ---- order.c: regressions come first, and then what is undecided ---- */

/* The items of `results`, `cases`, `subtests` or `metrics`. */
GPtrArray *report_worst_first(json_object *array);
/* The results, in a list for each group. */
GPtrArray *report_groups(json_object *report);
/* The indexes, as guint, of the cases of one group's results. */
GArray *report_case_order(const GPtrArray *results);

/* ---- coverage.c ---- */

/* "41 of 47 changed lines ran", or NULL if there is no change to tell of. */
const char *report_reach(Pool *pool, const LabCoverage *coverage);
/* Why that is too little for a pass, and what to do. */
const char *report_shortfall(Pool *pool, const LabRunResult *run);
const char *report_told_apart(Pool *pool, json_object *coverage);
/* An array of line numbers as "3, 7-9". */
const char *report_line_ranges(Pool *pool, json_object *numbers);
/* For a row of a file's `diff`. */
const char *report_reach_mark(json_object *row);
Tone report_reach_tone(json_object *row);
