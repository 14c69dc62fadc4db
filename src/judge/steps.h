/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The steps of lab_judge_run(). */
#pragma once

#include "lab/judge.h"

/* match.c: sets the differences, the mismatch and same_image. */
gboolean lab_judge_match(LabResult *result, GError **error);

/* compiled.c */
void lab_judge_warnings(LabResult *result);
/* Takes from `paths` each that the patched build read. */
gboolean lab_judge_strike_compiled(const LabResult *result, LabStrings *paths, GError **error);

/* case.c: fills in the trials, the judgement and the effect. */
gboolean lab_judge_stored_case(const LabRunFolder *folder, LabCaseResult *entry, GError **error);

/* coverage.c: fills in run->coverage, once the cases are judged. */
gboolean lab_judge_coverage(LabRunResult *run, GError **error);
void lab_coverage_free(LabCoverage *coverage);

/*
 * reach.c: adds what one patched kernel ran to `files`, which has a LabFileReach for each file of
 * `changes`, and to the functions of `coverage`. `differing` is a set of symbols' names.
 */
gboolean lab_judge_reach(const LabRunFolder *folder, const LabResult *result,
			 const LabChanges *changes, GHashTable *differing, const GPtrArray *files,
			 LabCoverage *coverage, GError **error);
