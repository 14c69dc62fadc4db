/* SPDX-License-Identifier: GPL-2.0-or-later */
/* judge: a run folder in, its verdicts out. Nothing else is consulted. */
#pragma once

#include "lab/analyze.h"
#include "lab/coverage.h"
#include "lab/runfolder.h"

/* Reads a finished trial's logs, with the source lines that were saved beside them. */
LabObservation *lab_judge_observe(const LabRunFolder *folder, const LabCase *spec,
				  const LabTrial *trial, GError **error);
/* The same for a trial whose logs lie in any folder. */
LabObservation *lab_judge_observe_dir(const char *dir, const LabCase *spec, const LabTrial *trial,
				      GError **error);
/* Adds to `into` a LabObservation for each trial of a case, on two sides of the group by index. */
gboolean lab_judge_observe_sides(const LabRunFolder *folder, const LabGroup *group,
				 const LabCase *spec, const gint64 index[LAB_SIDES],
				 GPtrArray *const into[LAB_SIDES], GError **error);

/* One way in which two kernels differ. A NULL value is one that cannot be known. */
typedef struct {
	char *kind; /* manifest or config */
	char *key;
	char *baseline;
	char *patched;
	gboolean declared; /* the scenario asks for it */
} LabDifference;
LAB_RECORD(LabDifference, lab_difference)

typedef struct LabResult LabResult;

typedef struct {
	const LabResult *result; /* that it is a part of */
	const LabCase *spec;
	LabJudgement *judgement;
	LabVerdict effect;	      /* what this case alone makes of the run's verdict */
	GPtrArray *trials[LAB_SIDES]; /* LabObservation, without findings, subtests or figures */
} LabCaseResult;

/* One patched side of a group against its baseline. */
struct LabResult {
	const LabGroup *group;
	gint64 index[LAB_SIDES];     /* among the scenario's sides */
	LabBuild *builds[LAB_SIDES]; /* NULL where the run did not get that far */
	GPtrArray *differences;	     /* LabDifference */
	char *mismatch;		     /* a warning that the kernels are not matched, or NULL */
	gboolean same_image;
	LabStrings *new_warnings; /* of the compiler */
	GPtrArray *cases;	  /* LabCaseResult, lent */
};

/* What became of a changed line. Over several kernels the last of these that holds anywhere counts.
 */
typedef enum {
	LAB_REACH_NOT_COMPILED,
	LAB_REACH_NO_CODE,
	LAB_REACH_MISSED,
	LAB_REACH_RAN, /* in a case that passed, or as its guest booted */
} LabReach;
extern const char *const lab_reach_names[];

#define LAB_REACHED_AT_BOOT "the boot"

typedef struct {
	LabDiffLine *line;
	LabReach reach;
	LabStrings
		*cases; /* labels of some that ran it; if none did, of some that ran its function */
} LabLineReach;
LAB_RECORD(LabLineReach, lab_line_reach)

typedef struct {
	char *path;
	GPtrArray *lines; /* LabLineReach */
	gint64 counted;	  /* those that make code */
	gint64 ran;
} LabFileReach;
LAB_RECORD(LabFileReach, lab_file_reach)

/* Of the last side of each group. */
typedef struct {
	gboolean compared; /* some kernel was built from source, and so was its baseline */
	gboolean unread;   /* as in LabChanges */
	gboolean same_code;
	GPtrArray *files; /* LabFileReach */
	gint64 lines;
	gint64 ran;
	GHashTable *functions; /* from the name of each whose code differs to whether it ran */
	gint64 functions_ran;
	gboolean short_of;   /* the series' `reach` */
	gint64 kernel_lines; /* of whole kernels; 0 for a series */
	gint64 kernel_ran;
} LabCoverage;

/* For each place of a side's map, the number of cases that ran it, whether they passed or not. */
guint *lab_judge_count_cases(const LabRunFolder *folder, const LabGroup *group, gint64 side,
			     LabCodeMap *map, GError **error);

typedef struct {
	LabRunFolder *folder; /* NULL if nothing could be run; see lab_judge_nothing() */
	LabJournal *journal;
	LabVerdict verdict;
	gboolean tested_by;	/* it has earned a Tested-by */
	LabStrings *uncompiled; /* paths that the series changes, and no tested kernel compiled */
	GPtrArray *results;	/* LabResult */
	GPtrArray *cases;	/* LabCaseResult, of all results */
	LabCoverage *coverage;	/* NULL unless the plan asks for it */
	LabStrings *left_out;	/* the tests that were picked or considered, and did not run */
	char *untested;		/* without a folder: why nothing was run, */
	LabSeries *series;	/* and for which series */
} LabRunResult;

/* Judges the run in the folder `dir` from scratch. An unfinished run never passes. */
LabRunResult *lab_judge_run(const char *dir, GError **error);
/* The inconclusive result of a series that no kernel can show. */
LabRunResult *lab_judge_nothing(const LabSeries *series, const char *why);
void lab_run_result_free(LabRunResult *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LabRunResult, lab_run_result_free)

/* Lends the first case of that label, or gives NULL. `run` may be NULL. */
const LabCaseResult *lab_run_result_case(const LabRunResult *run, const char *label);
/* Whether all was well on the patched side, whatever the baseline did. */
gboolean lab_case_passed(const LabCaseResult *entry);
/* Sets `ran` where the good trials of the patched side ran, by their file `name`. */
gboolean lab_case_mark(const LabRunFolder *folder, const LabCaseResult *entry, const char *name,
		       LabCodeMap *map, guint8 *ran, GError **error);

/* `role` is LAB_BASELINE or LAB_PATCHED. */
static inline const LabSide *lab_result_side(const LabResult *result, int role)
{
	return result->group->scenario->sides->pdata[result->index[role]];
}

static inline gboolean lab_result_built(const LabResult *result, int role)
{
	return result->builds[role] && result->builds[role]->status == LAB_BUILD_OK;
}
