/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Run folders, made through the evidence module as the runner makes them. */
#pragma once

#include "words.h"

#define TESTER "Test Lab <lab@example.org>"

/* It starts as a baseline and a patched side that differ in one declared patch, and no case. */
typedef struct {
	char *dir;
	LabPlan *plan;
	LabGroup *group;
	GPtrArray *builds; /* LabBuild by side; run_start() stores all that are in it */
	LabRunFolder *folder;
	json_object *report;
	Pool *pool;
} Run;

/* What a guest does. Zeroed, it boots and its command exits with 0. */
typedef struct {
	LabMode mode;
	LabEnd end;	     /* LAB_END_ERROR stands for LAB_END_FINISHED */
	const char *console; /* during the case */
	const char *output;
	const char *stacks;
	const char *symbols;
	int status;
	gboolean sigbus;
} Guest;

extern const char oops_console[];

Run *run_new(void);
void run_free(Run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_free)

LabSide *run_side(Run *run, guint index);
LabBuild *run_build(Run *run, guint index);
LabSide *run_add_side(Run *run, const char *name, const char *patch);
/* On the same kernels. It becomes `group`, which gets the cases from here on. */
void run_add_scenario(Run *run, const char *name);
LabCase *run_add_case(Run *run, const char *name);
LabCase *run_add_timed_case(Run *run, const char *name);
LabSeries *run_add_series(Run *run, const char *subject);
/* Replaces a file's path, such as LabBuild.config, with that of a new file. */
void run_set_file(Run *run, char **path, const char *content);

/* Freezes the plan and stores the builds. The next three call it if need be. */
void run_start(Run *run);
void run_trials(Run *run, const LabCase *spec, guint side, guint count, Guest guest);
void run_pairs(Run *run, const LabCase *spec, guint count, Guest baseline, Guest patched);
/* Both lend the report. */
json_object *run_finish(Run *run);
json_object *run_judge(Run *run);
/* Adds a case that is `ok` on both sides, and finishes. */
json_object *run_finish_passing(Run *run);

json_object *run_result(Run *run, guint index);
json_object *run_case(Run *run, guint index); /* of the first result */
const char *run_render(Run *run, const char *format);

/* Whether `text` holds `part`, where any run of blanks and line ends counts as one blank. */
gboolean holds(const char *text, const char *part);

#define assert_text(object, key, expected) \
	g_assert_cmpstr(lab_json_get_text(object, key), ==, expected)
#define assert_holds(text, part)                                          \
	do {                                                              \
		if (!holds(text, part))                                   \
			g_error("\"%s\" is not in:\n%s", (part), (text)); \
	} while (0)

#define ADD_TEST(name) g_test_add_func("/" #name, test_##name)

/* All but the last, lcov, which holds no verdict. */
#define EACH_FORMAT(format) \
	for (const char *const *format = lab_report_formats; (format)[1]; (format)++)
