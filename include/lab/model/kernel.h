/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Kernels: as a scenario asks for them, and as they were built. */
#pragma once

#include "lab/model/pairs.h"

/* ---- As asked for ---- */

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
	gint64 features;     /* the last so many of them, which bring Kconfig's defaults along */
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

/* A place in the kernel's source at which a case can hold a task. */
typedef struct {
	char *name;
	char *file; /* from the top of the tree */
	char *function;
	char *before; /* a regular expression over the function's statements */
	char *after;  /* another, or NULL: the place is the first match below what this matches */
} LabPause;
LAB_RECORD(LabPause, lab_pause)

#define LAB_MAX_PAUSES 16 /* as in kernels/pause.patch */

/* ---- As built ---- */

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
	char *release; /* as uname -r prints it; NULL if unknown */
	char *origin;  /* the commit or the package that its source came to; NULL if unknown */
	LabStrings *subjects; /* of its patches; a file's name where that has none */
	char *build_id;	      /* hex; NULL if unknown */
	char *image;	      /* what to boot */
	char *image_sha256;
	char *disk;    /* the root that it boots with, a qcow2 file that stands alone; or NULL */
	char *vmlinux; /* with symbols, or NULL */
	char *config;  /* the final .config, or NULL */
	char *log;     /* of the build, or NULL */
	char *inputs;  /* a file that lists each source file that the build read, or NULL */
	/*
	 * A gzip file with "SUM SUM NAME" on a line for each function, or NULL. Two kernels have
	 * the same code for it if either sum agrees. A static one is named file.c:name. The first
	 * line is for all code and data, as LAB_FUNCTIONS_WHOLE.
	 */
	char *functions;
	char *code_map; /* of a patched side whose coverage is recorded, or NULL; see coverage.h */
	char *changes; /* beside it: LabChanges against the baseline, or NULL if that is prebuilt */
	LabStrings *modules;	/* uncompressed .ko files, in the order to load them */
	char *modprobe_dir;	/* a folder of modules for modprobe, or NULL */
	GPtrArray *manifest;	/* LabPair */
	LabStrings *instrument; /* the names of the instrumentation patches applied */
	LabStrings *dropped;	/* the profile's options that Kconfig did not keep */
	LabStrings *warnings;	/* the compiler's, as "path:line: text", for the whole kernel */
	LabStrings *notices;	/* for the report, such as a fallback source */
} LabBuild;
LAB_RECORD(LabBuild, lab_build)

#define LAB_FUNCTIONS_WHOLE "*"

/* ---- Their configuration ---- */

/* The CONFIG_X of "CONFIG_X=value", and its value. */
char *lab_option_name(const char *line);
const char *lab_option_value(const char *line);
/* The options of a .config as such lines, with =n for each that "is not set". */
LabStrings *lab_kconfig_lines(const char *path, GError **error);
/* A .config as a table from CONFIG_X to its value. Options that are off are absent. */
GHashTable *lab_kconfig_read(const char *path, GError **error);
/* `symbol` has no CONFIG_. */
gboolean lab_option_is_on(GHashTable *config, const char *symbol);
