/* SPDX-License-Identifier: GPL-2.0-or-later */
/* choice: which of the kernel's own tests to run for a change. */
#pragma once

#include "lab/config.h"
#include "lab/git.h"
#include "lab/kernel.h"
#include "lab/run.h"

/* ---- The index, from functions to the tests that reach them ---- */

typedef struct LabTestIndex LabTestIndex;

/* The shipped index, with what this host's runs have added to it. */
LabTestIndex *lab_test_index_open(const LabEnv *env, GError **error);
/* The set of the kernel's files that it has functions of. Its keys are lent. */
GHashTable *lab_test_index_files(const LabTestIndex *index);
void lab_test_index_free(LabTestIndex *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LabTestIndex, lab_test_index_free)

/*
 * Adds the collections' tests in these LabRunResult, which recorded their coverage, to the index at
 * `path`. That is made if there is none.
 */
gboolean lab_test_index_make(const GPtrArray *runs, const char *path, GError **error);
/* As lab_run(). What its coverage shows of such tests is then added to this host's index. */
LabRunResult *lab_run_and_learn(const LabEnv *env, const LabRunRequest *request, GError **error);

/* ---- Choosing ---- */

/* All pointers are lent. */
typedef struct {
	const LabStrings *paths;    /* that are touched */
	const GPtrArray *functions; /* LabPair: the path and name of each changed function */
	LabFileReader read;	    /* of the patched tree; NULL to go by the index alone */
	void *data;
	const LabChanges *changes; /* or NULL */
	const LabGit *git;	   /* with those: the repository of that tree */
	const char *commit;	   /* there; NULL for its index */
	double seconds;		   /* that the chosen tests may take; 0 for no limit */
	const LabProfile *profile; /* that they will run on */
	gint64 jobs;
} LabChoiceRequest;

/* A LabChoice for each test that may be of use, the most useful first. */
GPtrArray *lab_choose_tests(const LabTestIndex *index, const LabChoiceRequest *request);
/* The same from this host's index. It fills in the request's paths, functions, changes and jobs. */
GPtrArray *lab_choose_for_changes(const LabEnv *env, const LabChanges *changes,
				  LabChoiceRequest request, GError **error);
/*
 * Adds what the index has under `name`, which is a file, a folder or a function. FALSE if that is
 * nothing.
 */
gboolean lab_test_index_find(const LabTestIndex *index, const char *name, LabStrings *paths,
			     GPtrArray *functions);

#define LAB_STOCK_SUITE "stock"
#define LAB_PICKED_TESTS "picked-tests"

/* The file of a scenario of that name, which boots and then runs the chosen tests. */
json_object *lab_choice_document(const GPtrArray *choices, const char *profile, const char *arch);
/* Once it is read: makes its tests optional. */
void lab_choice_make_optional(LabScenario *scenario);
