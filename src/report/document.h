/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The parts that turn a judged run into report.json. */
#pragma once

#include "lab/report.h"

enum {
	BASELINE = LAB_BASELINE,
	PATCHED = LAB_PATCHED,
};

#define REPORT_DURING_THE_RUN "During the run, " /* how the note for a journal's notice starts */

/* Caveats that a mail does without. */
#define REPORT_TURNS \
	"On that clock several vCPUs take turns, so their times are shown and never judged."
#define REPORT_SAVED_STATES "Trials from a saved state share one boot; --cold boots each."

/* The keys that the two sides have throughout the report. */
extern const char *const report_roles[2];

/* values.c */
json_object *report_add_array(json_object *object, const char *key); /* lends the new array */
json_object *report_add_object(json_object *object, const char *key);
json_object *report_append_object(json_object *array);
void report_append_text(json_object *array, const char *format, ...) G_GNUC_PRINTF(2, 3);
json_object *report_pairs(const GPtrArray *pairs);
json_object *report_counts(const GPtrArray *values);

/* result.c, case.c and callgraph.c: each fills in its entry of the document. */
gboolean report_add_result(const LabRunFolder *folder, const LabResult *result, json_object *entry,
			   GError **error);
gboolean report_add_case(const LabRunFolder *folder, const LabCaseResult *judged,
			 json_object *entry, GError **error);
void report_add_growth(const LabResult *result, json_object *entry);
gboolean report_add_callgraph(const LabRunFolder *folder, const LabCaseResult *judged,
			      json_object *entry, GError **error);

/* subtests.c: a row's string is its name, and its `verdict`, `baseline` and `patched` are in its
 * result. */
void report_add_subtests(const LabJudgement *judgement, json_object *entry);
json_object *report_subtest_result(json_object *row);

/* evidence.c: `entry` has its two sides already. */
void report_add_evidence(const LabCaseResult *judged, json_object *entry);
/* The names of the debug checkers that a side ran with; NULL if its .config is unknown. */
json_object *report_checkers(const LabResult *result, int role);

/* coverage.c */
void report_add_coverage(const LabRunResult *run, json_object *report);

/* stacks.c: a table from each "outer;inner" to its mean cost, a double, over the trials' ids. */
GHashTable *report_stacks_read(const LabRunFolder *folder, json_object *trials, GError **error);
/* Writes the file that one side of a callgraph names. */
gboolean report_stacks_save(const LabRunFolder *folder, json_object *side, GError **error);
