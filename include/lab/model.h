/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * model: the nouns that modules hand each other. Nearly all are records (see base.h), and their
 * member names are the keys of the files in a run folder: add members, never rename them.
 */
#pragma once

#include "lab/base.h"

/* ---- Architectures ---- */

typedef struct {
	gint64 size;
	const char *option; /* the Kconfig line that selects it, or NULL if there is no choice */
	const char *cpu;    /* a CPU model that has it, where the default one does not */
} LabPageSize;

typedef struct {
	const char *name;
	const char *const *aliases;
	const char *kbuild;  /* ARCH= */
	const char *srcarch; /* the folder under arch/ */
	const char *debian;
	const char *triplet; /* the toolchain is TRIPLET-gcc */
	int elf_machine;
	const char *make_target;
	const char *make_image; /* what that leaves in the build folder */
	const char *prebuilt;	/* Debian's stock kernel package */
	const char *qemu;	/* the emulator's name */
	const char *qemu_package;
	const char *const *mmus;      /* choices for machine.mmu, the default first; may be empty */
	const char *const *firmwares; /* choices for machine.firmware, likewise */
	const LabPageSize *page_sizes; /* ends with size 0 */
} LabArch;

const LabArch *lab_arch_find(const char *name); /* by name or alias; NULL if unknown */
const LabArch *lab_arch_at(gsize index);	/* NULL past the last */
const LabArch *lab_arch_host(void);		/* NULL if labctl has no such guests */
const LabPageSize *lab_arch_page_size(const LabArch *arch, gint64 size);

/* ---- Names and values ---- */

typedef struct {
	char *name;
	char *value;
} LabPair;
LAB_RECORD(LabPair, lab_pair)

const char *lab_pairs_get(const GPtrArray *pairs, const char *name); /* NULL if absent */
void lab_pairs_set(GPtrArray *pairs, const char *name, const char *value);

typedef struct {
	char *name;
	double value;
} LabValue;
LAB_RECORD(LabValue, lab_value)

double lab_values_get(const GPtrArray *values, const char *name); /* NaN if absent */
void lab_values_set(GPtrArray *values, const char *name, double value);

/* ---- Kernels, as asked for ---- */

typedef enum {
	LAB_SOURCE_NAMED,  /* a file in kernels/: the first of `origins` that can be had */
	LAB_SOURCE_TREE,   /* a folder as it stands, or at `ref` */
	LAB_SOURCE_GIT,	   /* a URL at `ref` */
	LAB_SOURCE_FILE,   /* a tarball, .deb or boot image, told apart by content */
	LAB_SOURCE_URL,	   /* the same, to be downloaded */
	LAB_SOURCE_DEBIAN, /* a source or image package */
} LabSourceKind;
extern const char *const lab_source_kind_names[];

typedef struct {
	LabSourceKind kind;
	char *spec;	/* as the user wrote it */
	char *location; /* an absolute path, a URL or a package; {debian_arch} is replaced */
	char *ref;
	char *sha256;	    /* of a download, when known */
	char *version;	    /* of a package; NULL for the newest */
	LabStrings *suites; /* where to look for a package; empty for the default ones */
	gboolean fallback;  /* an origin that is not the pinned version: using it earns a notice */
	GPtrArray *origins; /* LabSource */
} LabSource;
LAB_RECORD(LabSource, lab_source)

/* A profile in kernels/, resolved for one architecture. */
typedef struct {
	char *name;
	LabStrings *options; /* CONFIG_X=value, with =n for off; a later line wins */
	double timeout_scale;
	gboolean debug; /* its checkers distort timing */
} LabProfile;
LAB_RECORD(LabProfile, lab_profile)

/* What `config:` says, with its fragments read. */
typedef struct {
	char *base;	     /* a user's whole .config, which takes the profile's place */
	LabStrings *options; /* as in LabProfile; Kconfig dropping one is an error */
} LabKconfig;
LAB_RECORD(LabKconfig, lab_kconfig)

typedef struct {
	char *name;	     /* "baseline", "patched", or a label; unique in its scenario */
	LabSource *source;   /* never NULL: the shared one unless the side has its own */
	LabKconfig *config;  /* the side's own, on top of the shared; never NULL */
	LabStrings *revert;  /* patch files or commits of the source's repository, undone first */
	LabStrings *patches; /* files, each one diff or a whole mail */
	char *cmdline;
	gboolean untrusted; /* the patches came from a mailing list */
} LabSide;
LAB_RECORD(LabSide, lab_side)

typedef struct {
	LabStrings *alternatives; /* patch files; the first that applies is used */
} LabInstrument;
LAB_RECORD(LabInstrument, lab_instrument)

/* ---- Machines ---- */

/* A device of the scenario, completed from its fixture in lab/devices/. */
typedef struct {
	char *type;
	char *bind;		/* the driver that the agent binds it to, or NULL */
	gint64 size;		/* of the BAR that can be sized, or 0 */
	char *model;		/* QEMU's name for it */
	LabStrings *properties; /* name=value */
	char *memory_property;	/* the property that takes a RAM backend of `size`, or NULL */
	char *pci_id;		/* vvvv:dddd, in lower case */
} LabDevice;
LAB_RECORD(LabDevice, lab_device)

typedef struct {
	gint64 cpus;
	gint64 memory;
	char *cmdline; /* what the devices' drivers need, then the scenario's */
	char *cpu;     /* NULL, like the zeroes and NULLs below, leaves the choice to the lab */
	gint64 sockets;
	gint64 cores;
	gint64 threads;
	gint64 numa_nodes;
	gint64 page_size;
	char *mmu;
	char *firmware;
	gboolean iommu;	     /* the architecture's own: VT-d, SMMUv3 or sPAPR TCE */
	LabStrings *options; /* name=value properties of QEMU's machine */
	LabStrings *qemu_args;
	GPtrArray *devices;  /* LabDevice */
	LabStrings *config;  /* Kconfig lines that the above need; dropping one is an error */
	LabStrings *modules; /* to load, on a kernel that has them as modules */
	double boot_timeout; /* seconds, before the profile's scale */
} LabMachine;
LAB_RECORD(LabMachine, lab_machine)

/* ---- Outcomes and verdicts ---- */

typedef enum {
	LAB_OUTCOME_ERROR,
	LAB_OUTCOME_BOOT_FAILURE,
	LAB_OUTCOME_OOPS, /* the first kind of kernel finding */
	LAB_OUTCOME_PANIC,
	LAB_OUTCOME_WARNING,
	LAB_OUTCOME_KASAN,
	LAB_OUTCOME_UBSAN,
	LAB_OUTCOME_LOCKDEP,
	LAB_OUTCOME_LOCKUP,
	LAB_OUTCOME_HUNG_TASK,
	LAB_OUTCOME_RCU_STALL,
	LAB_OUTCOME_OOM, /* the last */
	LAB_OUTCOME_TIMEOUT,
	LAB_OUTCOME_SKIP,
	LAB_OUTCOME_INCONCLUSIVE,
	LAB_OUTCOME_SIGBUS, /* the first signal */
	LAB_OUTCOME_SIGSEGV,
	LAB_OUTCOME_SIGILL,
	LAB_OUTCOME_SIGFPE,
	LAB_OUTCOME_SIGTRAP,
	LAB_OUTCOME_SIGABRT,
	LAB_OUTCOME_SIGSYS,
	LAB_OUTCOME_SIGXCPU,
	LAB_OUTCOME_SIGXFSZ,
	LAB_OUTCOME_SIGQUIT, /* the last */
	LAB_OUTCOME_OK,
	LAB_OUTCOME_FAIL,
	LAB_OUTCOME_COUNT,
} LabOutcome;
extern const char *const lab_outcome_names[];

gboolean lab_outcome_is_finding(LabOutcome outcome);
gboolean lab_outcome_is_signal(LabOutcome outcome);
/* LAB_OUTCOME_FAIL for a signal that has no outcome of its own. */
LabOutcome lab_outcome_of_signal(gint64 number);
/* BUS_ADRERR, SI_KERNEL and the like; NULL for a code that has no name under that signal. */
const char *lab_signal_code_name(LabOutcome signal, gint64 code);
gboolean lab_signal_code_parse(LabOutcome signal, const char *name, gint64 *code);

/* Of a case, a subtest, a metric or a run; each uses the ones that docs/verdicts.md gives it. */
typedef enum {
	LAB_VERDICT_INCONCLUSIVE,
	LAB_VERDICT_PASS,
	LAB_VERDICT_FIXED,
	LAB_VERDICT_ENABLED,
	LAB_VERDICT_SKIPPED,
	LAB_VERDICT_FAILING,
	LAB_VERDICT_REGRESSION,
	LAB_VERDICT_IMPROVED,
	LAB_VERDICT_UNCHANGED,
	LAB_VERDICT_ACCEPTED,
	LAB_VERDICT_REFUTED,
	LAB_VERDICT_ERROR,
} LabVerdict;
extern const char *const lab_verdict_names[];

typedef enum {
	LAB_EXIT_PASS = 0,
	LAB_EXIT_REGRESSION = 1,
	LAB_EXIT_USAGE = 2,
	LAB_EXIT_INCONCLUSIVE = 3,
	LAB_EXIT_ERROR = 4,
} LabExit;

LabExit lab_verdict_exit(LabVerdict run_verdict);

/* ---- Scenarios ---- */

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
	LAB_MODE_COUNT,
} LabMode;
extern const char *const lab_mode_names[];

typedef struct {
	LabOutcome outcome;
	char *process; /* for a signal: the command name that must get it, or NULL */
	char *code;    /* and its si_code by name, or NULL */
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
 * as its guest has them. Naming tracepoint.SYSTEM:EVENT or function.NAME makes the agent count it.
 */
typedef struct {
	LabStrings *clocks;   /* empty for the accelerator's default */
	double threshold;     /* a fraction; 0 for the clock's default */
	LabStrings *metrics;  /* judged; empty for the program's own, or else elapsed */
	LabStrings *counters; /* judged too */
	GPtrArray *patterns;  /* LabPattern */
	gint64 warmup;	      /* runs of the case in each boot that are thrown away */
	gint64 repeat;	      /* runs that count, at least 1 */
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

/* One point of a case's sweep, with all that it inherits from its scenario filled in. */
typedef struct {
	char *name;
	char *label;	   /* the name, with the swept values if any: churn[size=4K]; unique */
	GPtrArray *params; /* LabPair; shell variables of `setup` and `run` */
	char *setup;	   /* the scenario's, then the case's; may be NULL */
	char *run;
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
	GPtrArray *sides;      /* LabSide: the baseline, then one or more patched */
	GPtrArray *programs;   /* LabProgram */
	LabStrings *files;     /* files or folders */
	LabStrings *packages;
	LabStrings *kselftest; /* COLLECTION or COLLECTION:TEST */
	LabDisk *disk;	       /* or NULL */
	GPtrArray *cases;      /* LabCase */
} LabScenario;
LAB_RECORD(LabScenario, lab_scenario)

/* ---- Plans ---- */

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
} LabGroup;
LAB_RECORD(LabGroup, lab_group)

const LabProfile *lab_group_profile(const LabGroup *group);
/* How often its command runs in one guest, warm-ups included. */
gint64 lab_case_runs(const LabCase *spec);
/* The modes that a case's judged trials run in, as a mask of 1 << LabMode. */
guint lab_case_modes(const LabCase *spec, const char *accel);
/* The clock that its call graphs are sampled under. */
LabMode lab_case_callgraph_clock(const LabCase *spec, const char *accel);

/* The patches that `labctl check` was given. */
typedef struct {
	char *origin;		  /* the range, folder, mbox or message id */
	char *base;		  /* the commit that they were applied to */
	char *base_reason;	  /* how that was chosen */
	char *subject;		  /* of the cover letter, or else the first patch */
	char *message_id;	  /* to reply to, or NULL */
	char *repository;	  /* the tree's upstream URL, or NULL */
	LabStrings *subjects;	  /* of each patch */
	LabStrings *touched;	  /* every path that they change */
	LabStrings *must_compile; /* those that some patched build must have read */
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
	gboolean probe;	   /* only the first side boots, for a bisection */
	LabSeries *series; /* or NULL */
	GPtrArray *groups; /* LabGroup */
} LabPlan;
LAB_RECORD(LabPlan, lab_plan)

/* How many series of timed comparisons the plan holds: they share one false-alarm rate. */
gint64 lab_plan_timed_series(const LabPlan *plan);

/* ---- Kernels, as built ---- */

typedef enum {
	LAB_BUILD_OK,
	LAB_BUILD_COMPILE_FAILED,    /* the source is at fault, not the host */
	LAB_BUILD_INSTRUMENT_FAILED, /* no alternative of some entry applies */
} LabBuildStatus;
extern const char *const lab_build_status_names[];

/*
 * The manifest of a side. A value of NULL means that it cannot be known. Keys that a scenario can
 * declare: source, source_id, revert, patches, side_config, side_cmdline. Keys that must agree:
 * arch, profile, shared_config, instrument, compiler, linker, and those that run adds: guest_image,
 * and with a disk also disk, disk_root and disk_packages.
 */
typedef struct {
	LabBuildStatus status;
	char *problem; /* the first diagnostic, or the file and hunk */
	gboolean prebuilt;
	char *release;	/* as uname -r prints it; NULL if unknown */
	char *build_id; /* hex; NULL if unknown */
	char *image;	/* what to boot */
	char *image_sha256;
	char *disk;    /* the root that it boots with, a qcow2 file that stands alone; or NULL */
	char *vmlinux; /* with symbols, or NULL */
	char *config;  /* the final .config, or NULL */
	char *log;     /* of the build, or NULL */
	char *inputs;  /* a file that lists each source file that the build read, or NULL */
	LabStrings *modules;	/* uncompressed .ko files, in the order to load them */
	GPtrArray *manifest;	/* LabPair */
	LabStrings *instrument; /* the names of the instrumentation patches applied */
	LabStrings *dropped;	/* the profile's options that Kconfig did not keep */
	LabStrings *warnings;	/* the compiler's, as "path:line: text", for the whole kernel */
	LabStrings *notices;	/* for the report, such as a fallback source */
} LabBuild;
LAB_RECORD(LabBuild, lab_build)

/* ---- Trials ---- */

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
	GPtrArray *times;    /* LabValue: elapsed, user, system, in ns */
	GPtrArray *counters; /* LabValue, as the difference over this run; of measured cases only */
} LabRepeat;
LAB_RECORD(LabRepeat, lab_repeat)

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
	GPtrArray *proofs;    /* LabValue: hits by index into the case's evidence, "0", "1", ... */
	LabStrings *remarks;  /* from the agent, such as why a probe could not be set */
	gint64 taint_before;  /* /proc/sys/kernel/tainted, as set-up began */
	gint64 taint_after;   /* and when the case had ended */
	gint64 dump_offset;   /* where the host's own hang dump starts in console.log, or 0 */
	LabStrings *cpu_functions; /* where each vCPU stood when a hung guest was stopped */
	gboolean console_cut;	   /* console.log reached its limit */
	gboolean output_cut;	   /* stdout.log did */
	LabStrings *collected;	   /* paths under the trial's files/ */
	LabStrings *command;	   /* QEMU's */
} LabTrial;
LAB_RECORD(LabTrial, lab_trial)

/* ---- What a kernel log holds ---- */

typedef struct {
	char *function;
	gint64 offset;
	char *module;
	gboolean exact; /* the faulting instruction, not a return address */
	char *file;	/* relative to the source tree; NULL if unknown */
	gint64 line;
	LabStrings *inlined; /* "function file:line" of what was inlined there, innermost first */
} LabFrame;
LAB_RECORD(LabFrame, lab_frame)

typedef struct {
	LabOutcome kind;
	char *function;	   /* the one at fault, never the reporting machinery; NULL if unknown */
	char *title;	   /* free of addresses, offsets, line numbers and pids: its signature */
	GPtrArray *frames; /* LabFrame, innermost first */
	LabPhase phase;
	gint64 line;	      /* of its first line in the log, from 1 */
	gint64 count;	      /* times that it was repeated */
	gboolean consequence; /* it followed a fault that may have caused it */
	gboolean ignored;     /* by the case's `ignore:` */
	gboolean shared;      /* at boot, and on the other side too: not the patch's doing */
	char *text;	      /* the report as printed, cut at a limit */
} LabFinding;
LAB_RECORD(LabFinding, lab_finding)

/* Whether one of the regular expressions of `ignore:` matches its title. */
gboolean lab_finding_is_ignored(const LabFinding *finding, const LabStrings *patterns);

/* A task or CPU in the dump that the host asked a hung guest for. */
typedef struct {
	char *name;
	char *state;
	GPtrArray *frames; /* LabFrame */
} LabTask;
LAB_RECORD(LabTask, lab_task)

typedef struct {
	GPtrArray *findings; /* LabFinding, in order */
	LabPhase phase;	     /* the last that a marker announced */
	char *gap;	     /* why messages may be missing, or NULL */
	LabStrings *matched; /* the watched expressions that a kernel line of the case matched */
	GPtrArray *tasks;    /* LabTask: user tasks, and busy CPUs, of the hang dump */
} LabLog;
LAB_RECORD(LabLog, lab_log)
