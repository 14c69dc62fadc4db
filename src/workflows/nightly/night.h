/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The parts of a night's work, by the file that holds them. */
#pragma once

#include "track.h"

#include "lab/git.h"
#include "lab/nightly.h"
#include "lab/run.h"

typedef struct {
	const LabEnv *env;
	const LabNightlyRequest *request;
	const char *tree;
	char *mirror;
	LabHistory *history;
	LabSuite *suite;
	LabNight *record;
	LabNight *previous; /* the last that finished; empty if there is none */
	double began;
	double seconds;		/* that it may take */
	GPtrArray *units;	/* Unit */
	GHashTable *runs;	/* Run, by name */
	GPtrArray *regressions; /* LabRegression: the watched ones, then tonight's */
	GPtrArray *changes;	/* those of them that there is news of */
	LabRunTally tally;	/* all but what the regressions say */
} Night;

/* ---- mirror.c: the lab's copy of the tree ---- */

#define MIRROR(night) \
	(&(LabGit){ (night)->env, LAB_GIT_MIRROR, (night)->mirror, .blame = LAB_ERROR_FAILED })

/* Sets the record's tag and commit to the newest that the tree has. Fetches nothing. */
gboolean mirror_newest(Night *night, GError **error);
/* Fetches that tag, and sets the record's base unless it has one. */
gboolean mirror_fetch(Night *night, GError **error);
/* A file of the tag, or NULL. It serves as a LabFileReader. */
char *mirror_read(const char *path, void *data);
/* Keeps these commits and those of the last fetch. Others may be pruned. */
gboolean mirror_keep(const Night *night, const LabStrings *commits, GError **error);

/* ---- picks.c: the tests for what the tag changed ---- */

/* Writes their scenario, and gives its path. `choices` gets a LabChoice for each test. */
char *picks_write(const Night *night, GPtrArray *choices, GError **error);

/* ---- runs.c ---- */

typedef struct {
	char *name;
	LabRunResult *result; /* NULL if no run was made */
	char *problem;	      /* and why not */
	gboolean lab_failed;
} Run;

/* A scenario on one architecture, with the base and the tag as its sides. */
typedef struct {
	LabScenario *scenario;
	GPtrArray *choices; /* LabChoice, if its tests were picked; or NULL */
	gint64 waited;	    /* nights in a row that left it out */
	gboolean fresh;	    /* it is for code that has changed since the last night */
	const Run *run;
} Unit;

void run_free(Run *run);
void unit_free(Unit *unit);
/* Runs every scenario of the suite, and gives the record a result for each. */
gboolean runs_suite(Night *night, GError **error);
/* Lends the unit that has the symptom's case, or gives NULL. */
const Unit *runs_unit(const Night *night, const LabTrackedSymptom *symptom);
/* Lends a run of that case alone, the tag against `older`. What was run before is not run again. */
const Run *runs_case(Night *night, const LabTrackedSymptom *symptom, const char *older,
		     gint64 trials, GError **error);
/* Removes the runs and bisections of all but the newest nights, unless they are still needed. */
gboolean runs_prune(const Night *night, gint64 nights, GError **error);

/* ---- budget.c ---- */

gboolean budget_read(Night *night, GError **error);
/* Sorts the units: those that have waited longest, and then those for new code. */
void budget_order(Night *night);
/* The seconds after which no more of the picked tests are begun. */
double budget_for_picks(const Night *night);
/* Each gives why it is too late to begin one, or NULL. */
const char *budget_bars_scenario(const Night *night);
const char *budget_bars_bisection(const Night *night);

/* ---- symptoms.c ---- */

/* Adds a LabTrackedSymptom for each way in which the unit's run shows a regression. */
gboolean symptoms_find(const Unit *unit, GPtrArray *found, GError **error);
/* `older` is what counts->words calls the baseline. */
gboolean symptoms_read(const Run *run, const LabTrackedSymptom *sought, const char *older,
		       Counts *counts, GError **error);

/* ---- follow.c ---- */

/* Brings the watched regressions up to date, and adds those that are new. */
gboolean follow_regressions(Night *night, GError **error);

/* ---- blame.c ---- */

/* Bisects each regression that is the tag's own and has not been bisected. */
gboolean blame_regressions(Night *night, GError **error);

/* ---- words.c ---- */

/* The first line of `text`, safe for a terminal, and cut if it is very long. */
char *words_line(const char *text);
char *words_title(const LabTrackedSymptom *symptom);
/* Sets the title and the place from the symptoms. */
void words_describe(LabRegression *regression);
/* What is sent about `changes`, a list of LabRegression. */
json_object *words_message(const LabEnv *env, const LabNight *record, const GPtrArray *changes);

/* ---- send.c ---- */

/* Finds what is wrong with the settings before a night's work depends on them. */
gboolean send_check(const LabEnv *env, GError **error);
/* Puts the message in the outbox, once for each transport that is set up. */
gboolean send_post(const LabEnv *env, LabHistory *history, json_object *message, GError **error);
/* Delivers what it can. Adds to the document's `sent`, and replaces its `unsent`. */
gboolean send_outbox(const LabEnv *env, LabHistory *history, json_object *document, GError **error);
