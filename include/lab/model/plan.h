/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The plan of a run: its scenarios, in groups that share kernels. */
#pragma once

#include "lab/model/change.h"
#include "lab/model/scenario.h"

/* Cases of one scenario that share their kernels: the same profile and page size. */
typedef struct {
	char *id;	       /* its folder in the run */
	LabScenario *scenario; /* holding only those cases */
	char *accel;	       /* kvm or tcg; the instruction clock is always tcg */
	char *accel_reason;
	char *backend;
	char *emulator; /* QEMU's version */
	gboolean suite; /* picked for the user: claims are not judged, `failing` is only listed */
	char *why;	/* it was picked, or NULL */
	GPtrArray *
		choices; /* LabChoice: the tests that were considered, if labctl picked its cases */
	double time;	 /* seconds, after which no more of its optional cases are begun */
} LabGroup;
LAB_RECORD(LabGroup, lab_group)

const LabProfile *lab_group_profile(const LabGroup *group);
/* How often its command runs in one guest, warm-ups included. */
gint64 lab_case_runs(const LabCase *spec);
/* The modes that a case's judged trials run in, as a mask of 1 << LabMode. */
guint lab_case_modes(const LabCase *spec, const char *accel);
/* Lends the first of the emulator's counters that it names, or gives NULL. With an `arch`, one that
 * its kernel keeps itself is passed over. */
const char *lab_measure_needs_emulator(const LabMeasure *measure, const LabArch *arch);
/* The clock that its call graphs are sampled under. */
LabMode lab_case_callgraph_clock(const LabCase *spec, const char *accel);
/* Whether its trials of that mode are emulated on one thread, with instructions for time. */
gboolean lab_case_on_instruction_clock(const LabCase *spec, const char *accel, LabMode mode);

/* The patches that `labctl check` was given. */
typedef struct {
	char *origin;		  /* the range, folder, mbox or message id */
	char *base;		  /* the commit that they were applied to */
	char *base_subject;	  /* its subject, or NULL */
	char *base_reason;	  /* how that was chosen */
	char *subject;		  /* of the cover letter, or else the first patch */
	char *message_id;	  /* to reply to, or NULL */
	char *repository;	  /* the tree's upstream URL, or NULL */
	LabStrings *subjects;	  /* of each patch */
	LabStrings *touched;	  /* every path that they change */
	LabStrings *must_compile; /* those that some patched build must have read */
	double reach;		  /* the share of the changed lines that must run; 0 for none */
} LabSeries;
LAB_RECORD(LabSeries, lab_series)

#define LAB_RUN_FORMAT 1

/* All that a run will do, frozen before it starts. */
typedef struct {
	gint64 format;
	char *id;
	char *version; /* of labctl */
	char *created; /* ISO 8601, UTC */
	LabStrings *command;
	char *cwd;
	GPtrArray *host; /* LabPair: name, kernel, cpu, cores */
	char *tester;	 /* the git identity, "Name <address>", or NULL */
	gint64 seed;
	gboolean aa;	   /* the baseline against itself */
	gboolean cold;	   /* no guest starts from a saved state */
	gboolean coverage; /* the code that trials run is recorded */
	gboolean probe;	   /* only the first side boots, for a bisection */
	LabSeries *series; /* or NULL */
	GPtrArray *groups; /* LabGroup */
} LabPlan;
LAB_RECORD(LabPlan, lab_plan)

/* A series' suite measures its costs last, and not at all once a case has shown a regression. */
gboolean lab_plan_defers(const LabPlan *plan, const LabGroup *group, const LabCase *spec);
/* How many series of timed comparisons the plan holds: they share one false-alarm rate. */
gint64 lab_plan_timed_series(const LabPlan *plan);
