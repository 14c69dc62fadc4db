/* SPDX-License-Identifier: GPL-2.0-or-later */
/* run: the one path from scenarios to guests to a report. */
#pragma once

#include "lab/report.h"

/* ---- Comparisons ---- */

/*
 * Makes a run boot its first side alone, in each case's first mode, for a caller that judges the
 * trials itself. Other sides are only built. Nothing is compared, so the folder gets no report.
 */
typedef struct {
	/* How many more trials may be needed after those seen. Asked again every few trials. */
	gint64 (*wanted)(const GPtrArray *observations, void *data);
	void *data;
} LabRunProbe;

/* Who asked for a run, where that is not this process. */
typedef struct {
	const char *id; /* of the run */
	const char *cwd;
	const char *tester; /* or NULL */
} LabRunCaller;

/* All pointers are lent. */
typedef struct {
	const GPtrArray *groups;   /* LabGroup, with just scenario, suite and why filled in */
	const char *out;	   /* the run folder; NULL for a new one in the state folder */
	const LabStrings *command; /* that repeats this run */
	gint64 seed;		   /* 0 for a random one */
	gboolean aa;
	gboolean coverage; /* record which lines of the kernels run */
	gboolean resume;   /* if `out` holds a run, finish that one in place of starting another */
	const LabSeries *series;    /* or NULL */
	const LabRunProbe *probe;   /* or NULL */
	const LabRunCaller *caller; /* or NULL */
} LabRunRequest;

/*
 * Builds, runs and judges. It saves the report in the run folder. Bad input is found
 * before any guest boots, and leaves no folder. When the lab fails at one group the others still
 * run, and the report says so. An interrupted run keeps what it has, and is LAB_ERROR_CANCELLED.
 */
LabRunResult *lab_run(const LabEnv *env, const LabRunRequest *request, GError **error);

/* Fails unless a run could be made in the folder `out`, which may be NULL. */
gboolean lab_run_check_out(const char *out, GError **error);

/*
 * Finishes the run in `dir` with the plan and the kernels that it holds, repeating no finished
 * trial. A finished run is just judged again. One that a process is at work on is LAB_ERROR_INPUT.
 */
LabRunResult *lab_run_resume(const LabEnv *env, const char *dir, GError **error);

/* Builds each side of a scenario, and boots nothing. Gives a LabBuild for each. */
GPtrArray *lab_run_build(const LabEnv *env, const LabScenario *scenario, GError **error);

/* Only configures its last side. The build has a `config`, unless its status says why not. */
LabBuild *lab_run_configure(const LabEnv *env, const LabScenario *scenario, GError **error);

/* ---- Single guests ---- */

typedef struct {
	gboolean echo;	   /* the command's output goes to ours */
	gboolean input;	   /* our standard input goes to it */
	gboolean terminal; /* through a terminal, with no deadline */
	gboolean console;  /* the guest's console goes to our standard error */
	gboolean debugger; /* the guest waits for gdb, with no deadline */
} LabAttachment;

typedef struct {
	char *dir; /* holds its logs */
	char *accel_reason;
	LabObservation *observation;
	LabObservation *original; /* of the trial that a replay repeated, or NULL */
} LabSolo;
LAB_RECORD(LabSolo, lab_solo)

/* Runs a scenario's first case once, on its first side. */
LabSolo *lab_run_exec(const LabEnv *env, const LabScenario *scenario,
		      const LabAttachment *attachment, GError **error);

/*
 * Repeats a trial with the kernel, initramfs, machine and seed that its run folder holds, and
 * changes nothing there. `name` is any part of its id that tells it from the others; NULL picks the
 * first that did not go as expected. With a terminal, a shell takes the place of the case.
 */
LabSolo *lab_run_replay(const LabEnv *env, const LabRunFolder *folder, const char *name,
			const LabAttachment *attachment, GError **error);

/* Drops what test boots have shown about KVM, so that the next guest tries it again. */
void lab_run_forget_kvm(const LabEnv *env);
