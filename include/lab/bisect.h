/* SPDX-License-Identifier: GPL-2.0-or-later */
/* bisect: from two commits that differ in a scenario to the commit that made them differ. */
#pragma once

#include "lab/config.h"
#include "lab/judge.h"

/* What tells the two ends apart: a metric, or else a symptom. A signature is a symptom's name. */
typedef struct {
	char *label;		/* of the case */
	char *description;	/* in words */
	gboolean fix;		/* the good end is the broken one */
	gboolean build;		/* the signature is that of a failure to compile */
	LabMode mode;		/* of the trials that showed it */
	LabStrings *signatures; /* any of which counts; if empty, any that is not `background` */
	gboolean partial;	/* they match any signature that they are a part of */
	LabStrings *background; /* the signatures of the working end */
	LabMetric *metric;	/* from the good end to the bad one, or NULL */
} LabBisectTarget;
LAB_RECORD(LabBisectTarget, lab_bisect_target)

/* Trials of one kernel. */
typedef struct {
	gint64 shown; /* had the target's signature */
	gint64 clean; /* worked */
	gint64 other; /* went wrong in a new way, which may hide the target or stem from it */
	gint64 lost;  /* gave no answer */
} LabBisectTally;
LAB_RECORD(LabBisectTally, lab_bisect_tally)

typedef enum {
	LAB_BISECT_ENDS,
	LAB_BISECT_RATE, /* more trials of the broken end */
	LAB_BISECT_SEARCH,
	LAB_BISECT_CONFIRM,
} LabBisectPurpose;
extern const char *const lab_bisect_purpose_names[];

/* Which end a commit is like. */
typedef enum {
	LAB_BISECT_UNMARKED,
	LAB_BISECT_GOOD,
	LAB_BISECT_BAD,
	LAB_BISECT_SKIP,
} LabBisectMark;
extern const char *const lab_bisect_mark_names[];

/* One run, and what was read from it. */
typedef struct {
	LabBisectPurpose purpose;
	char *commit;
	char *baseline;	  /* the commit that ran beside it, or NULL */
	char *dir;	  /* the run folder; NULL if the run was refused */
	gboolean resumed; /* an earlier invocation ran it */
	LabBisectMark mark;
	char *problem;			 /* the first thing that was in the way, or NULL */
	LabBisectTally *trials;		 /* for a signature; never NULL */
	LabBisectTally *baseline_trials; /* likewise */
	LabMetric *metric;		 /* for a metric, if it could be compared */
} LabBisectStep;
LAB_RECORD(LabBisectStep, lab_bisect_step)

typedef struct {
	char *commit;
	char *subject;
} LabBisectCommit;
LAB_RECORD(LabBisectCommit, lab_bisect_commit)

typedef enum {
	LAB_BISECT_UNDECIDED,
	LAB_BISECT_CONFIRMED,
} LabBisectVerdict;
extern const char *const lab_bisect_verdict_names[];

#define LAB_BISECT_FORMAT 1

typedef struct {
	gint64 format;
	LabBisectVerdict verdict;
	char *reason;		   /* how the confidence was reached, or why it is undecided */
	LabBisectCommit *culprit;  /* NULL unless it is confirmed */
	char *fixes;		   /* its Fixes: line; NULL too if it is itself a fix */
	double confidence;	   /* NaN unless it is confirmed */
	double share;		   /* of a metric's change that the culprit explains, or NaN */
	LabStrings *confirmations; /* run folders, one for each parent */
	GPtrArray *candidates;	   /* LabBisectCommit, when skips leave several */
	char *good;
	char *bad;
	char *dir;
	LabBisectTarget *target; /* NULL if the ends do not differ */
	GPtrArray *steps;	 /* LabBisectStep */
} LabBisection;
LAB_RECORD(LabBisection, lab_bisection)

/* All pointers are lent. Lists may be empty, but not NULL. */
typedef struct {
	const char *scenario;	   /* its file */
	const LabScenario *loaded; /* in place of that and the overrides, or NULL */
	LabOverrides overrides;	   /* the sides are not used */
	const char *tree;	   /* any folder of the repository */
	const char *good;
	const char *bad;
	const LabStrings *skip;	      /* commits or ranges never to test */
	const LabStrings *signatures; /* parts of signatures, to choose the target by */
	const char *metric;	      /* likewise, or NULL */
	gboolean fix;
	gboolean build;		   /* the target is that the kernel does not compile */
	gboolean restart;	   /* forget the steps of earlier invocations */
	const char *out;	   /* its folder; NULL for one in the state folder */
	const LabStrings *command; /* that repeats it */
} LabBisectRequest;

/*
 * Bisects, going on from any steps that the same request has finished before. The repository is
 * only read. Ends that do not differ, like any other lack of an answer, are a result.
 */
LabBisection *lab_bisect(const LabEnv *env, const LabBisectRequest *request, GError **error);

/*
 * The most of a metric's change that the commit at its midpoint can have, whether or not the search
 * could name that commit. NaN if the target is no metric, or rose from 0.
 */
double lab_bisect_midpoint_share(const LabBisection *result);

/* `0123456789ab ("subject")`, on one line and safe for a terminal. */
char *lab_bisect_cite(const LabBisectCommit *commit);

/* ---- Its parts, for any caller that follows a case from commit to commit ---- */

/* Lends a case; NULL if there is none of that label. */
LabCase *lab_bisect_case(const LabScenario *scenario, const char *label);
/* Replaces each entry of `tests:` by one for each test that it came to in a run of the scenario. */
void lab_bisect_split_tests(LabScenario *scenario, const LabPlan *plan);
/* Drops claims, bounds and one-sided evidence, which are about the scenario's own patches. */
void lab_bisect_detach(LabCase *spec);
/*
 * The scenario with one case only, on the kernels that it has among all the cases. If that is
 * measured, `mode` is its only clock unless it is plain, and `metric` its only one unless NULL.
 */
LabScenario *lab_bisect_narrow(const LabScenario *whole, const char *label, LabMode mode,
			       const char *metric);

/* Makes `spec` ignore what both sides showed at boot, but for the title `sought`, if not NULL. */
void lab_bisect_overlook_shared(LabCase *spec, const LabCaseResult *judged, const char *sought);
/* A LabObservation for each of a side's trials of a case, read by `spec`. */
GPtrArray *lab_bisect_observe(const LabRunFolder *folder, const LabCase *spec, gint64 side,
			      GError **error);

/* Adds trials to `tally`. Lends the reason of the first that neither showed nor worked, or NULL. */
const char *lab_bisect_count(const LabBisectTarget *target, const GPtrArray *observations,
			     LabBisectTally *tally);
/*
 * The fewest clean trials in a row that a kernel as broken as those of `broken` gives with a chance
 * of `risk` at most; more than `most` if that many will not do.
 */
gint64 lab_bisect_trials(const LabBisectTally *broken, double risk, gint64 most);
