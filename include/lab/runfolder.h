/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * runfolder: the run folder, of format LAB_RUN_FORMAT.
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
#include "lab/wire.h"

#define LAB_FILE_CONSOLE "console.log"
#define LAB_FILE_STDOUT "stdout.log"
#define LAB_FILE_STDERR "stderr.log"
#define LAB_FILE_SETUP "setup.log"
#define LAB_FILE_EMULATOR "qemu.log"
#define LAB_FILE_REGISTERS "registers.txt"
#define LAB_FILE_SYMBOLS "symbols.json" /* from lab_symbols_resolve() */
#define LAB_FILE_STACKS LAB_ARTEFACT_STACKS
#define LAB_FILE_BOOT LAB_ARTEFACT_BOOT
#define LAB_FILE_BLOCKS "blocks.gz" /* from lab_blocks_write(): what ran after the boot */
#define LAB_FILE_BOOT_BLOCKS "boot-blocks.gz"
#define LAB_FILE_COUNTS "counts.json" /* a LabFunctionCounts */
#define LAB_FILE_COLLECTED "files"

#define LAB_LOG_LIMIT (16 * LAB_MIB) /* of each log of a trial */

typedef struct LabRunFolder LabRunFolder;

/* Makes a run folder and freezes a copy of the plan in it. `dir` must be new or empty.
 * The folder is claimed. */
LabRunFolder *lab_runfolder_create(const char *dir, const LabPlan *plan, GError **error);
/* Anything but a run folder of a known format is LAB_ERROR_INPUT. */
LabRunFolder *lab_runfolder_open(const char *dir, GError **error);
void lab_runfolder_free(LabRunFolder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LabRunFolder, lab_runfolder_free)

/* Keeps other writers out until `folder` is freed. If one is at work, LAB_ERROR_INPUT. */
gboolean lab_runfolder_claim(LabRunFolder *folder, GError **error);
/* Empties a claimed folder. It refuses if any trial has begun there. */
gboolean lab_runfolder_discard(LabRunFolder *folder, GError **error);
/* Empties a folder if all that it holds is what a run that died before it had a plan left. */
void lab_runfolder_clear_stillborn(const char *dir);

/* A run's folder, given that, its id, or "last". */
char *lab_runfolder_find(const LabEnv *env, const char *name, GError **error);

const char *lab_runfolder_dir(const LabRunFolder *folder);
const LabPlan *lab_runfolder_plan(const LabRunFolder *folder);
/* The absolute path of `name` in the folder `inside`, such as a LabTrial.id; that may be NULL. */
char *lab_runfolder_path(const LabRunFolder *folder, const char *inside, const char *name);

/* ---- Writing; safe from several threads ---- */

/* Stores a side's build, with its files and the initramfs, which is NULL if it cannot boot. */
gboolean lab_runfolder_add_build(LabRunFolder *folder, const LabGroup *group, gint64 side,
				 const LabBuild *build, const char *initramfs, GError **error);
/* Adds a copy of a case to a group, which is the plan's or a copy of it. No trial may be running.
 */
gboolean lab_runfolder_add_case(LabRunFolder *folder, LabGroup *group, const LabCase *spec,
				GError **error);
/* Puts a copy of `group` in place of the one with its id. */
void lab_plan_set_group(LabPlan *plan, const LabGroup *group);
/* The same for the folder's plan, in memory only. No trial may be running. */
void lab_runfolder_set_group(LabRunFolder *folder, const LabGroup *group);
/* Replaces the plan's file, and not the plan in memory. */
gboolean lab_runfolder_write_plan(const LabRunFolder *folder, const LabPlan *plan, GError **error);
/* Gives the trial its id and an empty folder. */
gboolean lab_runfolder_begin_trial(LabRunFolder *folder, LabTrial *trial, GError **error);
gboolean lab_runfolder_end_trial(LabRunFolder *folder, const LabTrial *trial, GError **error);
/* Records that the lab failed in a group, or in the whole run if `group` is NULL. */
gboolean lab_runfolder_add_failure(LabRunFolder *folder, const LabGroup *group, const char *message,
				   GError **error);
/* Records something that a reader should know, and that is no failure. */
gboolean lab_runfolder_add_notice(LabRunFolder *folder, const char *message, GError **error);
/* Records that the run goes on, which clears the failures of the whole run. */
gboolean lab_runfolder_resume(LabRunFolder *folder, GError **error);
/* Records that the run reached its end. */
gboolean lab_runfolder_finish(LabRunFolder *folder, GError **error);

/* ---- Reading ---- */

/*
 * A side's build, its config, log, inputs and image pointing into the run folder.
 * LAB_ERROR_NOT_FOUND if the run did not get that far.
 */
LabBuild *lab_runfolder_build(const LabRunFolder *folder, const LabGroup *group, gint64 side,
			      GError **error);
char *lab_runfolder_initramfs(const LabRunFolder *folder, const LabGroup *group, gint64 side);
/* The finished trials of a case, of all sides, by mode, round and side. They come without their
 * commands, which are half of their size. */
GPtrArray *lab_runfolder_trials(const LabRunFolder *folder, const LabGroup *group,
				const LabCase *spec, GError **error);

typedef struct {
	gboolean finished;
	double seconds; /* from the first event to the last, less any time spent interrupted */
	LabStrings *notices;
	GPtrArray *failures; /* LabPair: a group's id, or "" for the run, and the message */
} LabJournal;
LAB_RECORD(LabJournal, lab_journal)

LabJournal *lab_runfolder_journal(const LabRunFolder *folder, GError **error);

/* The lines of a text file in a run folder. */
GStrv lab_runfolder_lines(const char *path, GError **error);
