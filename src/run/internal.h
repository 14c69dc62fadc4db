/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "lab/run.h"
#include "lab/vm.h"

/* ---- farm.c: the hosts ---- */

typedef struct {
	const LabHost *host; /* NULL for a QEMU of our own */
	gint64 slots;
	char *lease_dir; /* of its slots, or NULL if it shares this machine's leases */
	char *problem;	 /* set once, by any thread, when it drops out */
	gint64 load;	 /* batches that the schedule has given it */
} LabPlace;

typedef GPtrArray LabFarm; /* of LabPlace */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LabFarm, g_ptr_array_unref)

/* Also ends the guests that a crashed labctl left on them. */
LabFarm *lab_farm_new(const LabEnv *env);
const char *lab_place_name(const LabPlace *place); /* as in LabTrial.host */
gboolean lab_place_is_lost(const LabPlace *place);
/* If `cause`, which may be NULL, is the loss of its host: gives the place up, and returns TRUE. */
gboolean lab_place_note_loss(const LabEnv *env, LabPlace *place, const GError *cause);
LabLease *lab_place_lease(const LabEnv *env, const LabPlace *place, const LabCase *spec,
			  LabMode mode, GError **error);

/* ---- rig.c: what a group needs in order to boot ---- */

/* A host that can run a rig. */
typedef struct {
	LabPlace *place;
	LabEmulator *emulator;
	gboolean kvm;
	char *problem; /* why its guests do not start there, once that is known */
} LabBerth;

typedef struct {
	LabGroup *group; /* lent */
	LabFarm *farm;	 /* lent; NULL if it is only built */
	const LabArch *arch;
	GPtrArray *berths; /* LabBerth */
	char *root;	   /* the initramfs that its sides share, once made */
	char *root_id;
	GPtrArray *builds;     /* LabBuild, by side */
	LabStrings *initramfs; /* by side */
	char *failure;	       /* if the lab could not make it ready */
} LabRig;

LabRig *lab_rig_new(LabGroup *group, LabFarm *farm);
void lab_rig_free(LabRig *rig);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LabRig, lab_rig_free)

/* Finds whatever bad input can be found without compiling a kernel. */
gboolean lab_rig_check(const LabEnv *env, LabRig *rig, GError **error);
gboolean lab_rig_build(const LabEnv *env, LabRig *rig, GError **error);
/* In place of those two: takes the builds that a run folder keeps. */
gboolean lab_rig_restore(const LabEvidence *evidence, LabRig *rig, GError **error);
gboolean lab_rig_can_boot(const LabRig *rig, guint side);

/* ---- berth.c ---- */

void lab_berth_free(LabBerth *berth);
/* Fails if no host of the farm can run the rig's machines. */
gboolean lab_rig_find_berths(const LabEnv *env, LabRig *rig, GError **error);
/* The `preferred` host, if there is one and it is fit; else KVM first, then the idlest. Or NULL. */
const LabBerth *lab_rig_berth(const LabRig *rig, const LabCase *spec, const char *preferred);
gboolean lab_rig_has_spare(const LabRig *rig, const LabCase *spec, const LabBerth *besides);
/* Says why lab_rig_berth() gave NULL. */
gboolean lab_rig_fail_stranded(const LabRig *rig, GError **error);

/* ---- accel.c ---- */

/* Fills in the accelerator of a built rig's group and berths, by test boots if need be. */
gboolean lab_accel_choose(const LabEnv *env, LabRig *rig, GError **error);
/* Fills in the berths alone, for a group whose accelerator was chosen before. */
gboolean lab_accel_restore(const LabEnv *env, LabRig *rig, GError **error);

/* ---- plan.c ---- */

LabPlan *lab_plan_make(const LabEnv *env, const LabRunRequest *request);
/* A name for a run or a single guest: the time, `what`, and a random tail. */
char *lab_plan_name(const char *what);
/* A new folder for a single guest's logs. */
char *lab_plan_scratch(const LabEnv *env, const char *what, GError **error);
LabTrial *lab_plan_trial(const LabGroup *group, const LabBerth *berth, const LabCase *spec,
			 gint64 run_seed, guint side, LabMode mode, gint64 round);

/* ---- requires.c ---- */

/* If the side cannot run the case, ends the trial with the reason and returns FALSE. */
gboolean lab_requires_met(const LabRequires *requires, const LabArch *arch, const LabBuild *build,
			  LabTrial *trial);

/* ---- trial.c ---- */

typedef struct {
	const LabHost *host; /* or NULL */
	const LabArch *arch;
	const LabEmulator *emulator;
	const LabCase *spec;
	const LabSide *side;
	const LabBuild *build;
	const char *initramfs;
	gboolean instructions;
	gboolean warm;	  /* it may start from a saved state, if it is untimed */
	gboolean movable; /* another host can take it, if its guest cannot be started on this one */
	const char *dir;  /* for its logs */
	gboolean evidence; /* which must outlast a crash of the host */
	LabAttachment attachment;
	const char *keep_disk; /* where to leave the overlay with the guest's writes, or NULL */
} LabTrialSetup;

LabTrialSetup lab_rig_trial_setup(const LabRig *rig, const LabBerth *berth, const LabCase *spec,
				  const LabTrial *trial);
/* One trial outside of any schedule, under a lease of its own unless it waits for a person. */
gboolean lab_trial_execute_alone(const LabEnv *env, const LabBerth *berth,
				 const LabTrialSetup *setup, LabTrial *trial, GError **error);

/*
 * Boots a guest and sees it to its end, under the caller's lease. Whatever becomes of the guest or
 * the emulator is told in `trial`; this fails only if interrupted, if the logs cannot be written,
 * with LAB_ERROR_HOST_LOST, or with LAB_ERROR_NOT_FOUND if it is to be moved.
 */
gboolean lab_trial_execute(const LabEnv *env, const LabTrialSetup *setup, LabTrial *trial,
			   GError **error);

/* ---- disk.c ---- */

/* Makes the scenario's disk, if any, and adds to each machine what its file system needs. */
gboolean lab_rig_check_disk(const LabEnv *env, LabRig *rig, GError **error);
/* If the scenario has a disk, makes it and gives it to each side of a rig that is otherwise built.
 */
gboolean lab_rig_add_disk(const LabEnv *env, LabRig *rig, GError **error);
/* Takes the case's `collect:` files from the overlay of a guest that died. */
void lab_trial_salvage(const LabEnv *env, const LabTrialSetup *setup, LabTrial *trial,
		       const char *overlay);

/* ---- symbols.c ---- */

/* Saves the source lines of the console's call traces, and names where `counters` point. */
gboolean lab_trial_symbolize(const LabTrialSetup *setup, LabTrial *trial, const GArray *counters,
			     GError **error);

/* ---- schedule.c ---- */

/* Runs trials until every case of every rig has its verdict, or as `probe` says if there is one. */
gboolean lab_schedule(const LabEnv *env, LabEvidence *evidence, const GPtrArray *rigs,
		      const LabRunProbe *probe, GError **error);
