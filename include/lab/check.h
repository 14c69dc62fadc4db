/* SPDX-License-Identifier: GPL-2.0-or-later */
/* check: from a patch series in any of its forms to a run against its base. */
#pragma once

#include "lab/run.h"
#include "lab/services.h"

/* All pointers are lent, and must outlive the check. Lists may be empty but not NULL. */
typedef struct {
	const char *tree;	     /* any folder of the repository; NULL for the current one */
	const LabStrings *inputs;    /* none for the working tree; "-" is standard input */
	gboolean by_cover;	     /* the input is one mail: fetch the revision that it is in */
	const char *base;	     /* in place of the one that the input implies, or NULL */
	const char *suite;	     /* NULL for the stock one, or with `scenarios` for none */
	const LabStrings *scenarios; /* run whatever the series touches, with claims judged */
	/* Gives LabScenario to run beside all others, or NULL on failure. It may be NULL itself. */
	GPtrArray *(*load_reproducers)(const LabOverrides *overrides, void *data, GError **error);
	void *data;
	double time;		/* seconds for the tests that are picked */
	double reach;		/* as in LabSeries */
	gboolean each;		/* also build and boot after every patch */
	LabOverrides overrides; /* its sides are not used */
} LabCheckRequest;

#define LAB_DEFAULT_CHECK_TIME 300.0
#define LAB_DEFAULT_REACH 0.5

typedef struct LabCheck LabCheck;

/* Reads the series, tries it on its base and picks what to run. Only reads the repository. */
LabCheck *lab_check_new(const LabEnv *env, const LabCheckRequest *request, GError **error);
/*
 * The same check on another host, from what lab_check_request() gave, once the sides of `groups`
 * point to that host's copies of the repository and the patches.
 */
LabCheck *lab_check_adopt(const LabEnv *env, const LabSeries *series, const GPtrArray *groups,
			  GError **error);
void lab_check_free(LabCheck *check);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LabCheck, lab_check_free)

/* The series and the plan, as docs/check.md describes them. */
json_object *lab_check_describe(const LabCheck *check);

/*
 * `request` with the groups and the series, which are lent. It has no group if nothing is to run.
 */
LabRunRequest lab_check_request(const LabCheck *check, LabRunRequest request);

/*
 * As lab_run(), with the groups and the series of `request` filled in. If no kernel can show the
 * series, no guest boots: the result is then inconclusive, and has no folder.
 */
LabRunResult *lab_check_run(LabCheck *check, LabRunRequest request, GError **error);

/* The ranges that a push would publish, from what git writes to a pre-push hook. */
LabStrings *lab_check_pushed(const LabEnv *env, const LabCheckRequest *request, const char *lines,
			     GError **error);
