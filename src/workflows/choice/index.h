/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The file of an index is gzip, with these lines after its heading:
 *
 *   T SECONDS NAME          a test, and how long a trial of it took; they are numbered from 0
 *   F PATH                  the file of the functions below
 *   NAME REACH TEST...      how many tests ran the function, those that tell most about it, and
 * then the stressors that do
 */
#pragma once

#include "lab/change.h"
#include "lab/choice.h"
#include "lab/collections.h"

#define SELFTESTS LAB_SELFTESTS "/"
#define SLOW 60.0	  /* seconds at which a test is worth half as much */
#define INDEX_TESTS 5	  /* for a function */
#define INDEX_STRESSORS 2 /* likewise */
#define INDEX_HOT 100	  /* a function that more tests reach says little about any of them */

typedef struct {
	char *name;
	double seconds;
} IndexTest;

typedef struct {
	guint count;
	guint numbers[INDEX_TESTS];
} IndexList;

typedef struct {
	guint reach; /* stressors do not count */
	IndexList tests;
	IndexList stressors;
} IndexEntry;

struct LabTestIndex {
	GPtrArray *tests;    /* IndexTest */
	GHashTable *numbers; /* from a test's name to its number, plus one */
	GTree *files;	     /* from a path to a GTree from a function's name to its IndexEntry */
};

/* index.c */
LabTestIndex *index_new(void);
GTree *index_tree_new(GDestroyNotify free_value); /* whose keys are names that it owns */
gboolean index_is_stressor(const LabTestIndex *index, guint test);
/* Gives the test's number. One that is known keeps its time. */
guint index_add_test(LabTestIndex *index, const char *name, double seconds);
/* Lends the function's entry, which is made if need be. */
IndexEntry *index_entry(LabTestIndex *index, const char *path, const char *function);
const IndexEntry *index_find(const LabTestIndex *index, const char *path, const char *function);
gboolean index_write(const LabTestIndex *index, const char *path, GError **error);

/* make.c: NULL on failure. It is empty if the runs have no test that worked. */
LabTestIndex *index_of_runs(const GPtrArray *runs, GError **error);

/* ties.c: the tests that the tree itself ties to a path. */
typedef struct {
	char *test; /* a whole collection, a glob over one, or a suite */
	char *why;
	gboolean own;	/* the change adds or alters this very test */
	gboolean named; /* the collection bears the name of the code */
} Tie;
LAB_RECORD(Tie, choice_tie)

GPtrArray *choice_ties(const LabChoiceRequest *request);
LabStrings *choice_collections(const LabChoiceRequest *request);
/* The innermost of those that holds a path of the selftests, or NULL. */
const char *choice_collection_of(const LabStrings *collections, const char *path);

/* far.c: whether a test needs a kernel of its own, and nothing ties it to the change. */
gboolean choice_is_too_far(const LabChoiceRequest *request, const GPtrArray *ties,
			   const char *collection);

/* mentions.c: the selftests that use a constant from in or around the changed lines. */
typedef struct {
	char *constant;
	LabStrings *tests;
} Mention;
LAB_RECORD(Mention, choice_mention)

GPtrArray *choice_mentions(const LabTestIndex *index, const LabChoiceRequest *request);

#define TREE_EACH(node, tree) \
	for (GTreeNode *node = g_tree_node_first(tree); node; (node) = g_tree_node_next(node))
