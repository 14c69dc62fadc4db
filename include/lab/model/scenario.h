/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A scenario and its cases, resolved for one architecture. */
#pragma once

#include "lab/model/kernel.h"
#include "lab/model/machine.h"
#include "lab/model/outcome.h"

typedef enum {
	LAB_CLAIM_NONE,
	LAB_CLAIM_FIXED,
	LAB_CLAIM_ENABLED,
	LAB_CLAIM_FASTER,
	LAB_CLAIM_UNCHANGED,
} LabClaim;
extern const char *const lab_claim_names[];

/* How a trial is run. The names of the two clocks are those of `measure.clock`. */
typedef enum {
	LAB_MODE_PLAIN,
	LAB_MODE_INSTRUCTIONS,
	LAB_MODE_WALL,
	LAB_MODE_CALLGRAPH, /* sampled, under the case's first clock; never timed */
	LAB_MODE_COVERAGE,  /* emulated on this host, where the others cannot record what runs */
	LAB_MODE_BREAKDOWN, /* emulated here too, after a cost regression, to count by function */
	LAB_MODE_COUNT,
} LabMode;
extern const char *const lab_mode_names[];

typedef struct {
	LabOutcome outcome;
	char *process; /* for a signal: the command name that must get it, or NULL */
	char *code;    /* and its si_code by name, or NULL */
	char *title;   /* for a kernel finding: a regular expression over its title, or NULL */
} LabExpect;
LAB_RECORD(LabExpect, lab_expect)

/* A metric read from an unmodified program's output. */
typedef struct {
	char *name;
	char *regex; /* matched against each line; its first group is the number */
	char *unit;
	gboolean higher;
} LabPattern;
LAB_RECORD(LabPattern, lab_pattern)

/*
 * Every measured case has the metrics elapsed, user and system (ns), and the counters ipi,
 * ipi.call, ipi.reschedule, tlb-shootdowns, page-faults, context-switches and vmstat.FIELD, as far
 * as its guest has them. The instruction clock adds lab_counter_names, if the emulator can count.
 * Naming tracepoint.SYSTEM:EVENT or function.NAME makes the agent count it.
 */
typedef struct {
	LabStrings *clocks;   /* empty for the accelerator's default */
	double threshold;     /* a fraction; 0 for the clock's default */
	LabStrings *metrics;  /* judged; empty for the program's own, or else elapsed */
	LabStrings *counters; /* judged too */
	GPtrArray *patterns;  /* LabPattern */
	gint64 warmup;	      /* runs of the case in each boot that are thrown away */
	gint64 repeat;	      /* runs that count, at least 1 */
	gint64 extrapolate; /* the CPUs that a sweep over them is extrapolated to; 0 for the default
			     */
	gboolean callgraph;
	gboolean pin; /* vCPU threads to host cores, in wall-clock trials */
} LabMeasure;
LAB_RECORD(LabMeasure, lab_measure)

typedef enum {
	LAB_PROOF_TRACEPOINT, /* target is SYSTEM:EVENT */
	LAB_PROOF_KPROBE,     /* target is a function */
	LAB_PROOF_MESSAGE,    /* target is a regular expression over the kernel's own lines */
} LabProofKind;
extern const char *const lab_proof_kind_names[];

/* One entry of a case's `evidence:`, which shows that it reached the code under test. */
typedef struct {
	LabProofKind kind;
	char *target;
	char *filter; /* a trace event filter, or NULL */
	char *side;   /* "baseline" or "patched" if only that one must show it, or NULL */
} LabProof;
LAB_RECORD(LabProof, lab_proof)

typedef struct {
	LabStrings *arch;   /* canonical names; empty for any */
	LabStrings *config; /* CONFIG_X (y or m), or CONFIG_X=value with n for off */
	char *min_kernel;   /* inclusive, as 6.1 or 6.1.20 */
	char *max_kernel;   /* inclusive: 6.1 admits 6.1.20 */
} LabRequires;
LAB_RECORD(LabRequires, lab_requires)

typedef enum {
	LAB_AFTER_REBOOT,
	LAB_AFTER_POWER_CUT,
} LabAfter;
extern const char *const lab_after_names[];

/* A second boot of a trial, with the scratch disks of the first. */
typedef struct {
	LabAfter after;
	char *run;
} LabThen;
LAB_RECORD(LabThen, lab_then)

/* One point of a case's sweep, with all that it inherits from its scenario filled in. */
typedef struct {
	char *name;
	char *label;	   /* the name, with the swept values if any: churn[size=4K]; unique */
	char *description; /* what it does, for reports; may be NULL */
	GPtrArray *outcome_words; /* LabPair: what an outcome, by its name, means in this case */
	GPtrArray *params;	  /* LabPair; shell variables of `setup` and `run` */
	char *setup;		  /* the scenario's, then the case's; may be NULL */
	char *run;
	LabThen *then;		    /* or NULL */
	gboolean fail_allocations;  /* `run` is repeated, and each of its allocations fails once */
	char *fail_within;	    /* with that: only those beneath this symbol; NULL for all */
	gboolean instruction_clock; /* its guests run on that clock, although it measures nothing */
	char *lost; /* why the tree no longer has its test, or NULL; it is then skipped */
	/* labctl picked it. It is left out if time runs short, or if the tree has no such test. */
	gboolean optional;
	char *test;	   /* the entry of `tests:` that it comes from, or NULL */
	gboolean strict;   /* `version: 2`: scripts stop at the first failed command or pipeline */
	double timeout;	   /* seconds for each run of it, before the profile's scale */
	LabExpect *expect; /* never NULL */
	LabClaim claim;
	LabMeasure *measure;   /* NULL if it is not measured */
	GPtrArray *accept;     /* LabValue: metric to fraction */
	LabMachine *machine;   /* never NULL */
	LabProfile *profile;   /* never NULL */
	LabRequires *requires; /* never NULL */
	GPtrArray *evidence;   /* LabProof */
	LabStrings *collect;   /* guest paths, which may be globs */
	LabStrings *ignore;    /* regular expressions over the titles of findings */
	gint64 trials;	       /* the least for each side and clock */
	gint64 budget;	       /* the most; at least `trials` */
} LabCase;
LAB_RECORD(LabCase, lab_case)

#define LAB_GENERAL_PROFILE "general" /* for `tests:`, and for a run without a scenario */
#define LAB_DEFAULT_TRIALS 3
#define LAB_DEFAULT_BUDGET 40
#define LAB_DEFAULT_TIMEOUT 60.0
#define LAB_DEFAULT_BOOT_TIMEOUT 60.0
/* Of a trial's `collect:` files, all together. */
#define LAB_COLLECTED_FILES 1000
#define LAB_COLLECTED_BYTES (64 * LAB_MIB)

typedef struct {
	char *name;	     /* on the guest's PATH; NULL with a Makefile */
	LabStrings *sources; /* C or assembler */
	LabStrings *flags;   /* for the compiler, after the sources; for make, its arguments */
	char *makefile;	     /* run in a copy of its folder, in place of `sources` */
	LabStrings *outputs; /* what the Makefile makes; empty for every new executable */
	gboolean module;     /* it is built against each side's kernel, and gives .ko files */
} LabProgram;
LAB_RECORD(LabProgram, lab_program)

/* The guest's root, where an initramfs is not enough: a recipe, or a user's own image. */
typedef struct {
	char *name;	      /* of the recipe, or of the file */
	char *image;	      /* a qcow2 or raw file, which is only read; NULL for a recipe */
	gint64 partition;     /* of the image that holds the root; 0 to have it found */
	char *suite;	      /* NULL for the settings' */
	LabStrings *packages; /* the recipe's, and all of the scenario's */
	gint64 size;
} LabDisk;
LAB_RECORD(LabDisk, lab_disk)

/* A file system that a disk's root may have. */
typedef struct {
	const char *type;    /* as blkid names it */
	const char *driver;  /* the module, and the type to mount it as */
	const char *option;  /* the Kconfig line */
	const char *mounted; /* options of mount, or NULL */
} LabFilesystem;

const LabFilesystem *lab_filesystem_find(const char *type); /* NULL if it cannot be a root */
/* Adds the options and modules that a kernel needs to mount such a root from a disk. */
void lab_machine_need_disk(LabMachine *machine, const LabFilesystem *filesystem);

/* A scenario resolved for one architecture. Every host path in it is absolute. */
typedef struct {
	char *name;
	char *description;
	char *path;
	char *arch;
	LabStrings *covers;    /* kernel paths, as prefixes or globs, that it exercises */
	char *compiler;	       /* gcc or clang, perhaps with a suffix such as -14 */
	LabKconfig *config;    /* never NULL */
	GPtrArray *instrument; /* LabInstrument */
	GPtrArray *pause;      /* LabPause */
	GPtrArray *sides;      /* LabSide: the baseline, then one or more patched */
	GPtrArray *programs;   /* LabProgram */
	LabStrings *files;     /* files or folders */
	LabStrings *packages;
	LabStrings *kselftest;	/* COLLECTION or COLLECTION:TEST */
	LabStrings *only_tests; /* from --case: globs over the names of collections' tests */
	LabDisk *disk;		/* or NULL */
	GPtrArray *cases;	/* LabCase */
} LabScenario;
LAB_RECORD(LabScenario, lab_scenario)
