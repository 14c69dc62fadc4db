/* SPDX-License-Identifier: GPL-2.0-or-later */
/* kernel: from a side of a scenario to something that boots. */
#pragma once

#include "lab/model.h"

/* All pointers are lent. */
typedef struct {
	const LabArch *arch;
	const LabSide *side;
	const LabProfile *profile;
	const LabKconfig *config; /* shared by the sides */
	const LabStrings *needed; /* Kconfig lines that the machines need, binding like `config` */
	const GPtrArray *instrument; /* LabInstrument */
	const GPtrArray *pause;	     /* LabPause; may be NULL */
	gboolean lenient; /* a pause point with no place is like instrumentation that does not apply
			   */
	const char *compiler;
	const LabStrings *modules;  /* for LabBuild.modules, where they are not built in */
	const LabStrings *modprobe; /* words that may name modules to offer modprobe; may be NULL */
} LabKernelRequest;

/*
 * Everything short of compiling: gets the source and tries the patches, so that bad input on one
 * side is found before minutes are spent on the other.
 */
gboolean lab_kernel_check(const LabEnv *env, const LabKernelRequest *request, GError **error);

/* The same, and gives the build as far as its `config`. */
LabBuild *lab_kernel_configure(const LabEnv *env, const LabKernelRequest *request, GError **error);

/*
 * Builds the kernel, or finds it in the cache, or unpacks a prebuilt one. Takes its own lease.
 * A source that does not compile, or instrumentation that does not apply, is a result and not a
 * failure. A patch that does not apply, or a binding option that Kconfig drops, is LAB_ERROR_INPUT.
 */
LabBuild *lab_kernel_build(const LabEnv *env, const LabKernelRequest *request, GError **error);

/* Which of the files that differ have their lines read. Zeroed, it means all. */
typedef struct {
	GHashTable *only;   /* a set of paths, or NULL */
	guint most;	    /* if more than this many would be read, none is */
	const char *inputs; /* as in LabBuild: the files that may use a changed macro; or NULL */
} LabChangesScope;

/*
 * What the source of `patched` changes in that of `baseline`, both with their instrumentation. A
 * prebuilt side is LAB_ERROR_NOT_FOUND.
 */
LabChanges *lab_kernel_changes(const LabEnv *env, const LabKernelRequest *baseline,
			       const LabKernelRequest *patched, LabChangesScope scope,
			       GError **error);

/* A folder in the cache with the .ko files of `program`, built against the request's kernel. */
char *lab_kernel_module(const LabEnv *env, const LabKernelRequest *request,
			const LabProgram *program, GError **error);
/*
 * A folder in the cache with the side's source files whose paths match a glob, in which * matches
 * a slash too. `kind` names what needs them, in the plural.
 */
char *lab_kernel_excerpt(const LabEnv *env, const LabKernelRequest *request, const char *kind,
			 const char *pattern, GError **error);
/* The names of the KUnit suites in a module or a vmlinux. */
LabStrings *lab_kernel_kunit_suites(const char *file);

/* What the options of a tree depend on, as one architecture sees its Kconfig files. */
typedef struct LabDepends LabDepends;
/* The text of a file of the tree, or NULL. */
typedef char *(*LabFileReader)(const char *path, void *data);
LabDepends *lab_depends_read(const LabArch *arch, LabFileReader read, void *data);
void lab_depends_free(LabDepends *kconfig);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LabDepends, lab_depends_free)
/*
 * The lines CONFIG_X=y for `symbols` and all that they depend on; none if one cannot be had.
 * Symbols have no CONFIG_, and `config` is a table as lab_kconfig_read() gives.
 */
LabStrings *lab_depends_enable(const LabDepends *kconfig, GHashTable *config,
			       const LabStrings *symbols);
/*
 * The same, but a symbol without a prompt is had through its default, or through one that selects
 * it. Variant 0 takes the selector that needs fewest lines, 1 the next, and so on.
 */
LabStrings *lab_depends_select(const LabDepends *kconfig, GHashTable *config,
			       const LabStrings *symbols, guint variant);
/* Splits text in place into lines, joining those that end in a backslash. NULL at the end. */
char *lab_kbuild_next_line(char **rest);

/* A build of programs that the kernel's tree holds, against the tree's own headers. */
typedef struct LabTools LabTools;

typedef struct {
	const char *kind;   /* what they are, in the plural; also their folder in the cache */
	const char *folder; /* of the tree; only this one may be written to */
	const LabStrings *names;
	const char *sysroot; /* or NULL */
	gboolean (*make)(LabTools *tools, const LabStrings *names, GError **error);
	gboolean dynamic; /* link as their makefiles say, and not statically */
} LabToolsRequest;

/* Gives a folder in the cache. Unless it is there, `make` fills it with the two calls below. */
char *lab_kernel_tools(const LabEnv *env, const LabKernelRequest *request,
		       const LabToolsRequest *wanted, GError **error);
gboolean lab_tools_has_makefile(const LabTools *tools, const char *subfolder);
/*
 * Makes `targets`, or all if that is NULL, and keeps the results under `subfolder`. If the source
 * does not compile, it succeeds and lends the first error in *diagnostic.
 */
gboolean lab_tools_make(LabTools *tools, const char *subfolder, const LabStrings *targets,
			const char **diagnostic, GError **error);

/*
 * Makes all that will build, and keeps what the makefile installs. The names that its emit_tests
 * target prints go to the file `subfolder`/LAB_TOOLS_LIST, those of all that it compiles to
 * LAB_TOOLS_PROGRAMS, and its first error to LAB_TOOLS_ERROR.
 */
gboolean lab_tools_install(LabTools *tools, const char *subfolder, GError **error);
#define LAB_TOOLS_LIST "labctl-tests.txt"
#define LAB_TOOLS_PROGRAMS "labctl-programs.txt"
#define LAB_TOOLS_ERROR "labctl-error.txt"

/*
 * The files of a user's folder that a build would see: a table from each path to `f` (a file), `x`
 * (an executable) or `l` (a link), followed by git's id of the content.
 */
GHashTable *lab_kernel_folder_files(const LabEnv *env, const char *folder, GError **error);
/* A ref that starts so holds a copy of a working folder, and its commit is named in no report. */
#define LAB_KERNEL_SNAPSHOT "refs/snapshots/"

/* Whether builds can be confined on this host; if not, `error` says why. */
gboolean lab_kernel_sandbox_works(const LabEnv *env, GError **error);
/* The compiler that would build its kernels, in its own words. Or NULL, with the cure. */
char *lab_kernel_compiler(const LabEnv *env, const LabArch *arch, GError **error);

/*
 * A cached build as a tarball, in a file without a name; or -1. `kind` is configs or kernels. One
 * that is not there, or that failed, is LAB_ERROR_NOT_FOUND.
 */
int lab_kernel_export(const LabEnv *env, const char *kind, const char *key, GError **error);
/* Puts such a tarball in the cache, unless that has the build, and gives its folder. */
char *lab_kernel_import(const LabEnv *env, const char *kind, const char *key, const char *tarball,
			GError **error);
