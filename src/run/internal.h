/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "lab/kernel.h"
#include "lab/run.h"
#include "lab/vm.h"

/* ---- hosts.c: the hosts ---- */

typedef struct {
	const LabHost *host; /* NULL for a QEMU of our own */
	gint64 slots;
	char *lease_dir; /* of its slots, or NULL if it shares this machine's leases */
	char *problem;	 /* set once, by any thread, when it drops out */
	gint64 load;	 /* batches that the schedule has given it */
} LabPoolHost;

typedef GPtrArray LabHostPool; /* of LabPoolHost */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LabHostPool, g_ptr_array_unref)

/* Also ends the guests that a crashed labctl left on them. */
LabHostPool *lab_host_pool_new(const LabEnv *env);
const char *lab_pool_host_name(const LabPoolHost *pool_host); /* as in LabTrial.host */
gboolean lab_pool_host_is_lost(const LabPoolHost *pool_host);
/*
 * If `cause`, which may be NULL, is the loss of its host: marks the host as lost, and returns TRUE.
 */
gboolean lab_pool_host_note_loss(const LabEnv *env, LabPoolHost *pool_host, const GError *cause);
LabLease *lab_pool_host_lease(const LabEnv *env, const LabPoolHost *pool_host, const LabCase *spec,
			      const LabTrial *trial, GError **error);

/* ---- bootset.c: what a group needs in order to boot ---- */

/* A host that can run a boot set. */
typedef struct {
	LabPoolHost *pool_host;
	LabEmulator *emulator;
	gboolean kvm;
	char *problem; /* why its guests do not start there, once that is known */
} LabRunner;

/* The kernels, initramfs images and hosts of one group. */
typedef struct {
	LabGroup *group;   /* lent */
	LabHostPool *pool; /* lent; NULL if it is only built */
	const LabArch *arch;
	GPtrArray *runners; /* LabRunner */
	char *sysroot;	    /* the scenario's packages, once fetched */
	LabStrings *needed; /* the Kconfig lines and modules of all its machines */
	LabStrings *modules;
	LabStrings *modprobe; /* the words of its scripts, if they use that command */
	char *root;	      /* the initramfs that its sides share, once made */
	char *root_id;
	GPtrArray *builds;     /* LabBuild, by side */
	LabStrings *initramfs; /* by side */
	gboolean any_tree;     /* as in LabTests */
	gboolean coverage;     /* its trials record the code that they run */
	LabEmulator *recorder; /* with that, or a measured case: this host's own QEMU, or NULL */
	LabChanges *changes;   /* with coverage: what its last side changes, once built; or NULL */
	char *failure;	       /* if the lab could not make it ready */
} LabBootSet;

LabBootSet *lab_boot_set_new(LabGroup *group, LabHostPool *pool);
void lab_boot_set_free(LabBootSet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LabBootSet, lab_boot_set_free)

/* Finds whatever bad input can be found without compiling a kernel. */
gboolean lab_boot_set_check(const LabEnv *env, LabBootSet *set, GError **error);
LabBuild *lab_boot_set_configure(const LabEnv *env, LabBootSet *set, GError **error);
gboolean lab_boot_set_build(const LabEnv *env, LabBootSet *set, GError **error);
/* In place of those two: takes the builds that a run folder keeps. */
gboolean lab_boot_set_restore(const LabEnv *env, const LabRunFolder *folder, LabBootSet *set,
			      GError **error);
gboolean lab_boot_set_can_boot(const LabBootSet *set, guint side);

LabKernelRequest lab_boot_set_request(const LabBootSet *set, const LabSide *side);

/* ---- coverage.c ---- */

gboolean lab_boot_set_find_recorder(const LabEnv *env, LabBootSet *set, GError **error);
/* Gives the last side its code map and its changes. `own` has a LabPair for each module of its own.
 */
gboolean lab_boot_set_map_code(const LabEnv *env, LabBootSet *set, const GPtrArray *own,
			       GError **error);

/* ---- retries.c and error-paths.c ---- */

/* Each adds cases that may reach the changed lines which have not run so far in `run`. */
gboolean lab_run_add_retries(LabRunFolder *folder, const LabRunResult *run, LabBootSet *set,
			     GError **error);
gboolean lab_run_add_error_paths(LabRunFolder *folder, const LabRunResult *run, LabBootSet *set,
				 GError **error);

/* ---- runners.c ---- */

void lab_runner_free(LabRunner *runner);
/* Fails if no host of the pool can run the set's machines. */
gboolean lab_boot_set_find_runners(const LabEnv *env, LabBootSet *set, GError **error);
/* The `preferred` host, if there is one and it is fit; else KVM first, then the idlest. Or NULL. */
const LabRunner *lab_boot_set_runner(const LabBootSet *set, const LabCase *spec,
				     const char *preferred);
gboolean lab_boot_set_has_spare(const LabBootSet *set, const LabCase *spec,
				const LabRunner *besides);
/* The best runner for the case, or else an error that says why each host is unfit. */
const LabRunner *lab_boot_set_need_runner(const LabBootSet *set, const LabCase *spec,
					  GError **error);

/* ---- accel.c ---- */

/* Fills in the accelerator of a built set's group and runners, by test boots if need be. */
gboolean lab_accel_choose(const LabEnv *env, LabBootSet *set, GError **error);
/* Fills in the runners alone, for a group whose accelerator was chosen before. */
gboolean lab_accel_restore(const LabEnv *env, LabBootSet *set, GError **error);

/* ---- plan.c ---- */

LabPlan *lab_plan_make(const LabEnv *env, const LabRunRequest *request);
/* A name for a run or a single guest: the time, `what`, and a random tail. */
char *lab_plan_name(const char *what);
/* A new folder for a single guest's logs. */
char *lab_plan_scratch(const LabEnv *env, const char *what, GError **error);
LabTrial *lab_plan_trial(const LabGroup *group, const LabRunner *runner, const LabCase *spec,
			 gint64 run_seed, guint side, LabMode mode, gint64 round);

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
	gboolean coverage; /* record the code that runs */
	LabCounting counting;
	gboolean warm;	  /* it may start from a saved state, if it is untimed */
	gboolean movable; /* another host can take it, if its guest cannot be started on this one */
	const char *dir;  /* for its logs */
	gboolean durable; /* its logs must outlast a crash of the host */
	LabAttachment attachment;
	const char *keep_disk; /* where to leave the overlay with the guest's writes, or NULL */
} LabTrialSetup;

/* requires.c: if the side cannot run the case, ends the trial with the reason and returns FALSE. */
gboolean lab_requires_met(const LabTrialSetup *setup, LabTrial *trial);

LabTrialSetup lab_boot_set_trial_setup(const LabBootSet *set, const LabRunner *runner,
				       const LabCase *spec, const LabTrial *trial);
/* One trial outside of any schedule, under a lease of its own unless it waits for a person. */
gboolean lab_trial_execute_alone(const LabEnv *env, const LabRunner *runner,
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
gboolean lab_boot_set_check_disk(const LabEnv *env, LabBootSet *set, GError **error);
/* If the scenario has a disk, gives it to each side. The rest of the set must be built. */
gboolean lab_boot_set_add_disk(const LabEnv *env, LabBootSet *set, GError **error);
/* Takes the case's `collect:` files from the overlay of a guest that died. */
void lab_trial_salvage(const LabEnv *env, const LabTrialSetup *setup, LabTrial *trial,
		       const char *overlay);

/* ---- symbols.c ---- */

/* Saves the source lines of the console's call traces, and names where `counters` point. */
gboolean lab_trial_symbolize(const LabTrialSetup *setup, LabTrial *trial, const GArray *counters,
			     GError **error);

/* ---- schedule.c ---- */

/* Runs trials until every case of every set has its verdict, or as `probe` says if there is one. */
gboolean lab_schedule(const LabEnv *env, LabRunFolder *folder, const GPtrArray *sets,
		      const LabRunProbe *probe, GError **error);
