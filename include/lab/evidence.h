/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * evidence: the run folder, of format LAB_RUN_FORMAT.
 *
 *   plan.json                 LabPlan
 *   journal.jsonl             a line for each event, in order
 *   GROUP/kernels/N/          side N: build.json (LabBuild), config, build.log, inputs,
 *                             and the kernel and initramfs that were booted
 *   GROUP/trials/CASE/TRIAL/  trial.json (LabTrial), written last, and the files named below
 *   report.json, report.html  made from all of that, and never read back
 */
#pragma once

#include "lab/model.h"

#define LAB_FILE_CONSOLE "console.log"
#define LAB_FILE_STDOUT "stdout.log"
#define LAB_FILE_STDERR "stderr.log"
#define LAB_FILE_SETUP "setup.log"
#define LAB_FILE_EMULATOR "qemu.log"
#define LAB_FILE_REGISTERS "registers.txt"
#define LAB_FILE_SYMBOLS "symbols.json" /* from lab_symbols_resolve() */
#define LAB_FILE_STACKS "stacks.folded" /* "outer;inner NANOSECONDS" on each line */
#define LAB_FILE_COLLECTED "files"

#define LAB_LOG_LIMIT (16 * LAB_MIB) /* of each log of a trial */

typedef struct LabEvidence LabEvidence;

/* Makes a run folder and freezes a copy of the plan in it. `dir` must be new or empty.
 * The folder is claimed. */
LabEvidence *lab_evidence_create(const char *dir, const LabPlan *plan, GError **error);
/* Anything but a run folder of a known format is LAB_ERROR_INPUT. */
LabEvidence *lab_evidence_open(const char *dir, GError **error);
void lab_evidence_free(LabEvidence *evidence);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LabEvidence, lab_evidence_free)

/* Keeps other writers out until `evidence` is freed. If one is at work, LAB_ERROR_INPUT. */
gboolean lab_evidence_claim(LabEvidence *evidence, GError **error);
/* Empties a claimed folder. It refuses if any trial has begun there. */
gboolean lab_evidence_discard(LabEvidence *evidence, GError **error);
/* Empties a folder if all that it holds is what a run that died before it had a plan left. */
void lab_evidence_clear_stillborn(const char *dir);

/* A run's folder, given that, its id, or "last". */
char *lab_evidence_find(const LabEnv *env, const char *name, GError **error);

const char *lab_evidence_dir(const LabEvidence *evidence);
const LabPlan *lab_evidence_plan(const LabEvidence *evidence);
/* The absolute path of `name` in the folder `inside`, such as a LabTrial.id; that may be NULL. */
char *lab_evidence_path(const LabEvidence *evidence, const char *inside, const char *name);

/* ---- Writing; safe from several threads ---- */

/* Stores a side's build, with its files and the initramfs, which is NULL if it cannot boot. */
gboolean lab_evidence_add_build(LabEvidence *evidence, const LabGroup *group, gint64 side,
				const LabBuild *build, const char *initramfs, GError **error);
/* Gives the trial its id and an empty folder. */
gboolean lab_evidence_begin_trial(LabEvidence *evidence, LabTrial *trial, GError **error);
gboolean lab_evidence_end_trial(LabEvidence *evidence, const LabTrial *trial, GError **error);
/* Records that the lab failed in a group, or in the whole run if `group` is NULL. */
gboolean lab_evidence_add_failure(LabEvidence *evidence, const LabGroup *group, const char *message,
				  GError **error);
/* Records something that a reader should know, and that is no failure. */
gboolean lab_evidence_add_notice(LabEvidence *evidence, const char *message, GError **error);
/* Records that the run goes on, which clears the failures of the whole run. */
gboolean lab_evidence_resume(LabEvidence *evidence, GError **error);
/* Records that the run reached its end. */
gboolean lab_evidence_finish(LabEvidence *evidence, GError **error);

/* ---- Reading ---- */

/*
 * A side's build, its config, log, inputs and image pointing into the run folder.
 * LAB_ERROR_NOT_FOUND if the run did not get that far.
 */
LabBuild *lab_evidence_build(const LabEvidence *evidence, const LabGroup *group, gint64 side,
			     GError **error);
char *lab_evidence_initramfs(const LabEvidence *evidence, const LabGroup *group, gint64 side);
/* The finished trials of a case, of all sides, by mode, round and side. They come without their
 * commands, which are half of their size. */
GPtrArray *lab_evidence_trials(const LabEvidence *evidence, const LabGroup *group,
			       const LabCase *spec, GError **error);

typedef struct {
	gboolean finished;
	double seconds; /* from the first event to the last, less the time that it lay interrupted
			 */
	LabStrings *notices;
	GPtrArray *failures; /* LabPair: a group's id, or "" for the run, and the message */
} LabJournal;
LAB_RECORD(LabJournal, lab_journal)

LabJournal *lab_evidence_journal(const LabEvidence *evidence, GError **error);
