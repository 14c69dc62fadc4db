/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "lab/run.h"
#include "lab/vm.h"

/* ---- rig.c: what a group needs in order to boot ---- */

typedef struct {
	LabGroup *group; /* lent */
	const LabArch *arch;
	LabEmulator *emulator;
	GPtrArray *builds;     /* LabBuild, by side */
	LabStrings *initramfs; /* by side */
	char *failure;	       /* if the lab could not make it ready */
} LabRig;

LabRig *lab_rig_new(LabGroup *group);
void lab_rig_free(LabRig *rig);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LabRig, lab_rig_free)

/* Finds whatever bad input can be found without compiling a kernel. */
gboolean lab_rig_check(const LabEnv *env, LabRig *rig, GError **error);
gboolean lab_rig_build(const LabEnv *env, LabRig *rig, GError **error);
gboolean lab_rig_can_boot(const LabRig *rig, guint side);

/* ---- accel.c ---- */

/* Fills in the accelerator of a built rig's group, by a test boot if none is remembered. */
gboolean lab_accel_choose(const LabEnv *env, LabRig *rig, GError **error);

/* ---- plan.c ---- */

LabPlan *lab_plan_make(const LabEnv *env, const LabRunRequest *request);
/* A name for a run or a single guest: the time, `what`, and a random tail. */
char *lab_plan_name(const char *what);
/* A new folder for a single guest's logs. */
char *lab_plan_scratch(const LabEnv *env, const char *what, GError **error);
LabTrial *lab_plan_trial(const LabGroup *group, const LabCase *spec, gint64 run_seed, guint side,
			 LabMode mode, gint64 round);

/* ---- requires.c ---- */

/* If the side cannot run the case, ends the trial with the reason and returns FALSE. */
gboolean lab_requires_met(const LabRequires *requires, const LabArch *arch, const LabBuild *build,
			  LabTrial *trial);

/* ---- trial.c ---- */

typedef struct {
	const LabArch *arch;
	const LabEmulator *emulator;
	const LabCase *spec;
	const LabSide *side;
	const LabBuild *build;
	const char *initramfs;
	gboolean instructions;
	const char *dir; /* for its logs */
	LabAttachment attachment;
	const char *keep_disk; /* where to leave the overlay with the guest's writes, or NULL */
} LabTrialSetup;

LabTrialSetup lab_rig_trial_setup(const LabRig *rig, const LabCase *spec, const LabTrial *trial);
LabLease *lab_trial_lease(const LabEnv *env, const LabCase *spec, LabMode mode, GError **error);

/*
 * Boots a guest and sees it to its end, under the caller's lease. Whatever becomes of the guest or
 * the emulator is told in `trial`; this fails only if interrupted or if the logs cannot be written.
 */
gboolean lab_trial_execute(const LabEnv *env, const LabTrialSetup *setup, LabTrial *trial,
			   GError **error);

/* ---- disk.c ---- */

/* If the scenario has a disk, makes it and gives it to each side of a rig that is otherwise built.
 */
gboolean lab_rig_add_disk(const LabEnv *env, LabRig *rig, GError **error);
/* Takes the case's `collect:` files from the overlay of a guest that died. Fails as a trial does.
 */
gboolean lab_trial_salvage(const LabEnv *env, const LabTrialSetup *setup, LabTrial *trial,
			   const char *overlay, GError **error);

/* ---- symbols.c ---- */

/* Saves the source lines of the console's call traces, and names where `counters` point. */
gboolean lab_trial_symbolize(const LabTrialSetup *setup, LabTrial *trial, const GArray *counters,
			     GError **error);

/* ---- schedule.c ---- */

/* Runs trials until every case of every rig has its verdict, or as `probe` says if there is one. */
gboolean lab_schedule(const LabEnv *env, LabEvidence *evidence, const GPtrArray *rigs,
		      const LabRunProbe *probe, GError **error);
