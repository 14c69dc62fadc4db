/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the host recorded of one guest. */
#pragma once

#include "lab/model/scenario.h"

typedef enum {
	LAB_PHASE_BOOT,
	LAB_PHASE_SETUP,
	LAB_PHASE_CASE,
	LAB_PHASE_DONE,
} LabPhase;
extern const char *const lab_phase_names[];

/* How the guest ended, as the host saw it. `phase` says how far it had come. */
typedef enum {
	LAB_END_ERROR,	  /* the lab failed, set-up failed, or the guest is not the one asked for */
	LAB_END_FINISHED, /* the agent reported the end of the case */
	LAB_END_DEADLINE, /* the host's deadline for the phase passed */
	LAB_END_FAULT,	  /* the host stopped it after a finding that a guest does not survive */
	LAB_END_RESET,	  /* it rebooted or powered off by itself, as it does after a panic */
	LAB_END_SKIPPED,  /* never started: `requires:` is not met */
	LAB_END_UNKNOWN,  /* never started: whether `requires:` is met cannot be known */
} LabEnd;
extern const char *const lab_end_names[];

/* A signal that killed a process of the case. */
typedef struct {
	gint64 pid;
	char *process;
	gint64 number;
	gboolean detailed; /* code and address are known */
	gint64 code;	   /* si_code: 0 or less means that a process sent it */
	char *address;	   /* hex */
} LabSignal;
LAB_RECORD(LabSignal, lab_signal)

/* One run of the case's command. They stop at the first that does not exit with 0. */
typedef struct {
	gboolean warmup;
	gint64 status;	     /* the exit status, or -1 */
	gint64 signal;	     /* what killed the command itself, or 0 */
	gint64 output_end;   /* the size of stdout.log when it had ended */
	gint64 error_end;    /* and of stderr.log */
	GPtrArray *times;    /* LabValue: elapsed, user, system, in ns */
	GPtrArray *counters; /* LabValue, as the difference over this run; of measured cases only */
} LabRepeat;
LAB_RECORD(LabRepeat, lab_repeat)

/* A command of `setup` or `run` that failed where `sh -e -o pipefail` would stop. */
typedef struct {
	LabPhase phase;
	gint64 status; /* 127 if it was not found */
	char *command; /* its first line, as the script has it */
	gint64 count;
	gboolean early; /* the script had more work to do after it */
} LabFailedCommand;
LAB_RECORD(LabFailedCommand, lab_failed_command)

/* The host's record of one guest: facts, no judgement. */
typedef struct {
	char *id;    /* its folder, relative to the run's */
	char *group; /* LabGroup.id */
	char *label; /* LabCase.label */
	gint64 side; /* index into the scenario's sides */
	LabMode mode;
	gint64 round; /* from 0; the trials of one round and mode are a pair, with one seed */
	gint64 seed;
	char *accel;
	char *host;	   /* the LabHost that ran it; NULL under the qemu backend */
	gboolean restored; /* from a saved state, whose boot the console log begins with */
	gboolean covered;  /* the code that it ran was recorded */
	char *marker;	   /* the agent logs "labctl MARKER PHASE" as each phase begins */
	char *started;
	double seconds;
	LabEnd end;
	LabPhase phase;
	char *problem;	      /* in words, for every end but FINISHED */
	gboolean guest_error; /* an ERROR that came from the guest, so its kernel may be at fault */
	GPtrArray *guest;     /* LabPair, read back: release, build_id, cpus, page_size, mmu, ... */
	GPtrArray *repeats;   /* LabRepeat */
	GPtrArray *signals;   /* LabSignal */
	GPtrArray *failed_commands; /* LabFailedCommand: distinct, and bounded in number */
	char *not_run;		   /* why the case's command cannot have tested anything, or NULL */
	LabStrings *checkers_off;  /* such as lockdep: had turned themselves off before the case */
	LabStrings *checkers_lost; /* turned themselves off during it */
	GPtrArray *proofs;   /* LabValue: hits by index into the case's evidence, "0", "1", ... */
	GPtrArray *holds;    /* LabPair: each pause point that was armed, and its last state */
	gint64 injections;   /* the allocations that were made to fail */
	LabStrings *remarks; /* from the agent, such as why a probe could not be set */
	gint64 taint_before; /* /proc/sys/kernel/tainted, as set-up began */
	gint64 taint_after;  /* and when the case had ended */
	gint64 dump_offset;  /* where the host's own hang dump starts in console.log, or 0 */
	LabStrings *cpu_functions; /* where each vCPU stood when a hung guest was stopped */
	gboolean console_cut;	   /* console.log reached its limit */
	gboolean output_cut;	   /* stdout.log did */
	LabStrings *collected;	   /* paths under the trial's files/ */
	LabStrings *command;	   /* QEMU's */
} LabTrial;
LAB_RECORD(LabTrial, lab_trial)

#define LAB_SPAN_KEY "span " /* with a metric's name: the kernel's instructions behind that */

/* What one symbol of the kernel added to the emulator's counters. */
typedef struct {
	char *name;
	char *file;	     /* that it was compiled from, or NULL */
	LabStrings *inlined; /* the functions that the compiler put into it */
	GPtrArray *counts;   /* LabValue, by counter or LAB_SPAN_KEY */
} LabFunctionCount;
LAB_RECORD(LabFunctionCount, lab_function_count)

/* Of the last run of a trial in LAB_MODE_BREAKDOWN. */
typedef struct {
	GPtrArray *functions; /* LabFunctionCount */
} LabFunctionCounts;
LAB_RECORD(LabFunctionCounts, lab_function_counts)
