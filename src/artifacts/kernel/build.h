/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Running Kbuild: the toolchain, the sandbox, workspaces, and what a build says and leaves. */
#pragma once

#include "tree.h"

/* Where every build believes its tree to be, so that no path of the host gets into a kernel. */
#define LAB_KERNEL_ROOT "/kernel"

/* ---- The toolchain ---- */

typedef struct {
	char *cross; /* CROSS_COMPILE; empty for the host's plain tools */
	char *cc;    /* with the flags that every call needs */
	char *llvm;  /* the value of LLVM=, or NULL */
	char *host_cc;
	char *strip;
	char *compiler; /* its version, in its own words */
	char *linker;
	const char *line_tables; /* the flags that ask for them */
	char *path;		 /* PATH for the build */
	LabStrings *homes;	 /* folders outside of /usr that hold the tools */
	char *id;
} LabToolchain;

LabToolchain *lab_toolchain_find(const LabEnv *env, const LabArch *arch, const char *compiler,
				 GError **error);
/* The one for the tree's programs, such as its selftests. */
LabToolchain *lab_toolchain_for_programs(const LabEnv *env, const LabArch *arch, GError **error);
void lab_toolchain_free(LabToolchain *toolchain);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LabToolchain, lab_toolchain_free)

/* Adds the start of a bubblewrap command that sees the host's programs and nothing else. */
void lab_sandbox_begin(LabStrings *argv);
/* Lets it see the toolchain too. */
void lab_sandbox_add_toolchain(LabStrings *argv, const LabToolchain *toolchain);

/* ---- ccache's remote storage over HTTP ---- */

/* Serves env->ccache_remote to ccache, on the socket LAB_CCACHE_SOCKET in a folder of its own. */
typedef struct LabCcacheBridge LabCcacheBridge;
#define LAB_CCACHE_SOCKET "socket"

LabCcacheBridge *lab_ccache_bridge_open(const LabEnv *env, gboolean writable, GError **error);
const char *lab_ccache_bridge_folder(const LabCcacheBridge *bridge);
void lab_ccache_bridge_close(LabCcacheBridge *bridge);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LabCcacheBridge, lab_ccache_bridge_close)

/* ---- What make says ---- */

typedef struct {
	LabStep *step;	       /* shows the progress; lent */
	json_object *warnings; /* by target, kept up to date if not NULL; lent */
	const char *root;      /* the tree, as the build sees it */
	GString *text;
	int status;
	gint64 targets; /* how many were made */
	char *target;	/* the one that is speaking */
	gboolean for_host;
	char *diagnostic; /* the first sign that the source is at fault */
	char *host_fault; /* the first sign that the host is */
	char *missing;	  /* the shell's last complaint about a program */
	GRegex *heading, *located, *complaint, *fault;
} LabBuildLog;

LabBuildLog *lab_build_log_new(LabStep *step, json_object *warnings);
void lab_build_log_free(LabBuildLog *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LabBuildLog, lab_build_log_free)

/* An on_line for LabCommand, whose `data` is the log. */
void lab_build_log_line(const char *whole, void *data);
/* TRUE if the command worked or the source is to blame; otherwise LAB_ERROR_FAILED. */
gboolean lab_build_log_judge(const LabBuildLog *log, GError **error);
/* Writes dir/log, and marks `build` as failed if the command did. */
gboolean lab_build_log_save(const LabBuildLog *log, const char *dir, LabBuild *build,
			    GError **error);
/* `path` as the compiler prints it, made relative to the tree or its object folder. */
char *lab_build_path(const char *root, const char *path);

/* ---- Workspaces ---- */

/* What a build needs to know. All is lent. */
typedef struct {
	const LabEnv *env;
	const LabKernelRequest *request;
	LabTree *tree;
	const LabToolchain *toolchain;
} LabJob;

/*
 * A copy of a source tree that persists, with the object folders that were built from it:
 *
 *   tree/      the source        listing    what tree/ holds, written before it changes
 *   objects/   see objects.c     history    paths that make cannot reason about
 *   scratch/   for one command   used       touched after each build
 *                                audited    when tree/ was last known to match the listing
 */
typedef struct {
	const LabJob *job;
	char *dir;
	char *source;
	char *donor; /* the workspace that this is a throwaway copy of, or NULL */
	gboolean confined;
	const char *root; /* the source, as the build sees it */
	LabListing *history;
	int lock;
} LabWorkspace;

#define LAB_HISTORY_REMOVED "removed" /* a source file that an object may be left of */

/*
 * Locks a workspace of the job's series, and makes its source the job's tree. `request` is as for
 * lab_objects_begin(), or NULL if no objects are needed. Take no cache lock after it.
 */
LabWorkspace *lab_workspace_open(const LabJob *job, const char *request, GError **error);
void lab_workspace_close(LabWorkspace *workspace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LabWorkspace, lab_workspace_close)

/* An empty folder that lasts until the workspace is closed. */
char *lab_workspace_scratch(const LabWorkspace *workspace, GError **error);
/*
 * Replaces the files that differ from the job's tree. `held` is the workspace's listing, which is
 * used up, or NULL for a fresh workspace.
 */
gboolean lab_workspace_sync(LabWorkspace *workspace, LabListing *held, GError **error);

/* The tree's headers that answer to the same #include as another, sorted. Its files must be listed.
 */
LabStrings *lab_job_rival_headers(const LabJob *job);

#define LAB_ENTRY_UNKNOWN "?"

/* The listing of the workspace `dir`, in which each file that something else has changed is
 * unknown. */
LabListing *lab_workspace_audit(const LabEnv *env, const char *dir, GError **error);
/* Declares that its source has not been changed up to now. */
void lab_workspace_vouch(const char *dir);

typedef struct {
	const char *objects; /* the folder that the command finds at LAB_OBJECTS */
	const char *sysroot; /* a folder that it may read, or NULL */
	LabBuildLog *log;
} LabRun;

/* Runs `argv` at the top of the tree. It fails only if the source is not to blame. */
gboolean lab_workspace_run(const LabWorkspace *workspace, const LabRun *run,
			   const char *const *argv, GError **error);
/* The same for Kbuild. `line_numbers` adds the debug information that names lines. */
gboolean lab_workspace_make(const LabWorkspace *workspace, const LabRun *run, gboolean line_numbers,
			    const char *const *arguments, GError **error);

/* ---- Object folders ---- */

typedef struct {
	char *dir;
	char *objects; /* Kbuild's output, with the .config in place */
	json_object *state;
	json_object *warnings; /* a part of `state` */
} LabObjects;

/*
 * The folder in which `config` is cheapest to build, marked as in use. `request` stands for the
 * options that were asked for. Unless lab_objects_commit() follows, all that is written to it
 * from now on is thrown away by its next user.
 */
LabObjects *lab_objects_begin(const LabWorkspace *workspace, const char *config,
			      const char *request, GError **error);
/* Whether the workspace `dir` has objects for `request`, and whether make is at work on them. */
gboolean lab_objects_exist(const char *dir, const char *request, gboolean *building);
gboolean lab_objects_commit(const LabWorkspace *workspace, LabObjects *objects, GError **error);
void lab_objects_free(LabObjects *objects);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LabObjects, lab_objects_free)

/*
 * Writes to `file` what the kernel and its `modules` (.ko paths) were made from, and adds their
 * warnings to `build`.
 */
gboolean lab_objects_survey(const LabWorkspace *workspace, const LabObjects *objects,
			    const LabStrings *modules, const char *file, LabBuild *build,
			    GError **error);

/* ---- The two steps of a build ---- */

/*
 * As lab_cache_get(), for configs or kernels. It asks labd before it fills, and tells it
 * afterwards, as the settings allow. What an untrusted job fills is kept apart, and is never
 * shared.
 */
char *lab_job_entry(const LabJob *job, const char *kind, const char *key, LabCacheFill fill,
		    void *data, GError **error);
/* Sets build->config, or else its status. Sets *request to a hash of the options asked for. */
gboolean lab_job_configure(const LabJob *job, LabBuild *build, char **request, GError **error);
/* Builds that configuration, unless the cache has it. */
gboolean lab_job_compile(const LabJob *job, const char *request, LabBuild *build, GError **error);
/* Builds a scenario's module against that kernel, and gives a cached folder of .ko files. */
char *lab_job_module(const LabJob *job, const char *config, const char *request,
		     const LabProgram *program, GError **error);
