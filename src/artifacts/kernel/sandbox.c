/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs a build's commands, under bubblewrap where the workspace is confined. */
#include "build.h"

#include <sys/statvfs.h>
#include <unistd.h>

#define BUILD_TIMEOUT (24 * 3600.0)
#define CCACHE_MOUNT "/ccache"
#define REMOTE_MOUNT "/ccache-remote"
#define APPARMOR_SWITCH "/proc/sys/kernel/apparmor_restrict_unprivileged_userns"
#define LEAST_ROOM (16 * LAB_MIB)
#define LEAST_INODES 64

void lab_sandbox_begin(LabStrings *argv)
{
	const char *const *programs = LAB_ARGV("/bin", "/sbin", "/lib", "/lib32", "/lib64");
	/* The rest of /etc can hold secrets, which a build started by root could read. */
	const char *const *settings = LAB_ARGV("/etc/alternatives", "/etc/ld.so.cache",
					       "/etc/ld.so.conf", "/etc/ld.so.conf.d");

	lab_strings_add(argv, "bwrap", "--unshare-all", "--die-with-parent", "--cap-drop", "ALL",
			"--ro-bind", "/usr", "/usr", "--dev", "/dev", "--proc", "/proc", "--tmpfs",
			"/tmp", NULL);
	for (; *programs; programs++) {
		g_autofree char *target = g_file_read_link(*programs, NULL);

		lab_strings_add(argv, target ? "--symlink" : "--ro-bind-try", target ?: *programs,
				*programs, NULL);
	}
	for (; *settings; settings++)
		lab_strings_add(argv, "--ro-bind-try", *settings, *settings, NULL);
}

void lab_sandbox_add_toolchain(LabStrings *argv, const LabToolchain *toolchain)
{
	LAB_EACH (const char, home, toolchain->homes)
		lab_strings_add(argv, "--ro-bind", home, home, NULL);
}

gboolean lab_kernel_sandbox_works(const LabEnv *env, GError **error)
{
	g_autoptr(LabStrings) argv = lab_strings_new();

	lab_sandbox_begin(argv);
	lab_strings_add(argv, "/bin/sh", "-c", ":", NULL);
	if (lab_command_check(env, &(LabCommand){ .argv = lab_strings_argv(argv), .timeout = 60 },
			      error))
		return TRUE;
	g_autofree char *restricted = lab_file_read(APPARMOR_SWITCH, LAB_MIB, NULL, NULL);

	if (restricted && *restricted == '1')
		g_prefix_error(error,
			       "AppArmor may be stopping bubblewrap (docs/install.md has the "
			       "cure): ");
	return FALSE;
}

static gboolean uses_ccache(const LabEnv *env)
{
	return env->ccache && g_file_test("/usr/bin/ccache", G_FILE_TEST_IS_EXECUTABLE);
}

static void confine(const LabWorkspace *workspace, const LabRun *run, const char *ccache,
		    LabStrings *argv)
{
	lab_sandbox_begin(argv);
	lab_sandbox_add_toolchain(argv, workspace->job->toolchain);
	if (run->sysroot)
		lab_strings_add(argv, "--ro-bind", run->sysroot, "/sysroot", NULL);
	if (ccache)
		lab_strings_add(argv, workspace->donor ? "--ro-bind" : "--bind", ccache,
				CCACHE_MOUNT, NULL);
	lab_strings_add(argv, "--ro-bind", workspace->source, LAB_KERNEL_ROOT, "--bind",
			run->objects, LAB_KERNEL_ROOT "/" LAB_OBJECTS, "--chdir", LAB_KERNEL_ROOT,
			NULL);
}

/*
 * ccache checks only the headers that a file read last time, so it cannot see one put in front. And
 * it knows a compiler by its file, which may be a wrapper.
 */
static char *ccache_namespace(const LabJob *job)
{
	g_autoptr(LabStrings) headers = lab_job_rival_headers(job);
	g_autoptr(LabKey) key = lab_key_new(job->toolchain->id);

	lab_key_add_list(key, "rivals", headers);
	return lab_key_text(key);
}

static LabStrings *environment(const LabWorkspace *workspace, const char *ccache)
{
	LabStrings *variables = lab_strings_new();

	lab_strings_addf(variables, "PATH=%s", workspace->job->toolchain->path);
	lab_strings_add(variables, "LC_ALL=C", "TZ=UTC", "HOME=/nonexistent", NULL);
	if (!ccache)
		return variables;
	g_autofree char *namespace = ccache_namespace(workspace->job);

	lab_strings_addf(variables, "CCACHE_DIR=%s" CCACHE_MOUNT,
			 workspace->confined ? "" : workspace->dir);
	lab_strings_add(variables, "CCACHE_DEPEND=1", "CCACHE_NOHASHDIR=1", NULL);
	lab_strings_addf(variables, "CCACHE_NAMESPACE=%s", namespace);
	if (workspace->donor)
		lab_strings_add(variables, "CCACHE_READONLY=1", "CCACHE_NOSTATS=1",
				"CCACHE_TEMPDIR=/tmp", NULL);
	return variables;
}

/*
 * ccache expands any $ in its folder's path, so it is reached from the workspace, which has none.
 */
static gboolean offer_ccache(const LabWorkspace *workspace, const char *ccache, GError **error)
{
	g_autofree char *link = g_strconcat(workspace->dir, CCACHE_MOUNT, NULL);
	g_autofree char *target = g_canonicalize_filename(ccache, NULL);

	lab_cache_hold(workspace->job->env, ccache);
	if (!lab_dir_make(ccache, error))
		return FALSE;
	return workspace->confined ||
	       (lab_remove(link, error) &&
		(symlink(target, link) == 0 || lab_fail_errno(error, "cannot write %s", link)));
}

/* The folder of ccache's remote storage, or of the bridge to it; or NULL. */
static const char *remote_folder(const LabEnv *env, const LabCcacheBridge *bridge)
{
	if (bridge)
		return lab_ccache_bridge_folder(bridge);
	if (!uses_ccache(env) || !env->ccache_remote)
		return NULL;
	if (g_file_test(env->ccache_remote, G_FILE_TEST_IS_DIR))
		return env->ccache_remote;
	lab_note(env, "Building without the ccache at %s, which is no folder", env->ccache_remote);
	return NULL;
}

/* An untrusted build can change its variables, so the mount or the bridge must stop its writes. */
static void offer_remote(const LabWorkspace *workspace, const LabCcacheBridge *bridge,
			 LabStrings *argv, LabStrings *variables)
{
	const char *folder = remote_folder(workspace->job->env, bridge);
	const char *seen = workspace->confined ? REMOTE_MOUNT : folder;
	const char *rights = workspace->donor ? "|read-only" : "";

	if (!folder)
		return;
	if (workspace->confined)
		lab_strings_add(argv, workspace->donor || bridge ? "--ro-bind" : "--bind", folder,
				seen, NULL);
	/* ccache fails if it cannot copy a remote hit to its own folder, which is read-only then.
	 */
	if (workspace->donor)
		lab_strings_add(variables, "CCACHE_REMOTE_ONLY=1", NULL);
	if (bridge)
		lab_strings_addf(variables,
				 "CCACHE_REMOTE_STORAGE=redis+unix:%s/" LAB_CCACHE_SOCKET "%s",
				 seen, rights);
	else
		lab_strings_addf(variables, "CCACHE_REMOTE_STORAGE=file:%s|umask=002%s", seen,
				 rights);
}

static gboolean move(const char *from, const char *to, GError **error)
{
	return rename(from, to) == 0 || lab_fail_errno(error, "cannot rename %s", from);
}

/* Some tools cut a file short without a word, and the complaint comes from whoever reads it. */
static gboolean check_room(const char *dir, GError **error)
{
	struct statvfs disk;

	if (statvfs(dir, &disk) < 0 ||
	    ((!disk.f_blocks || disk.f_bavail * disk.f_frsize >= LEAST_ROOM) &&
	     (!disk.f_files || disk.f_favail >= LEAST_INODES)))
		return TRUE;
	return lab_fail(error, LAB_ERROR_FAILED,
			"No space left for the build in %s; `labctl gc --limit SIZE` makes room",
			dir);
}

gboolean lab_workspace_run(const LabWorkspace *workspace, const LabRun *run,
			   const char *const *argv, GError **error)
{
	const LabEnv *env = workspace->job->env;
	g_autofree char *ccache =
		uses_ccache(env) ? g_build_filename(env->cache_dir, "ccache", NULL) : NULL;
	g_autofree char *place = g_build_filename(workspace->source, LAB_OBJECTS, NULL);
	g_autoptr(LabStrings) variables = environment(workspace, ccache);
	g_autoptr(LabStrings) words = lab_strings_new();

	if ((ccache && !offer_ccache(workspace, ccache, error)) || !lab_dir_make(place, error))
		return FALSE;
	gboolean over_http = ccache && env->ccache_remote && *env->ccache_remote != '/';
	g_autoptr(LabCcacheBridge) bridge =
		over_http ? lab_ccache_bridge_open(env, !workspace->donor, error) : NULL;

	if ((over_http && !bridge) || (!workspace->confined && !move(run->objects, place, error)))
		return FALSE;
	if (workspace->confined)
		confine(workspace, run, ccache, words);
	offer_remote(workspace, bridge, words, variables);
	/* One stream, so that a warning follows the line that names its target. */
	lab_strings_add(words, "/bin/sh", "-c", "exec nice \"$@\" 2>&1", "sh", NULL);
	for (; *argv; argv++)
		lab_strings_add(words, *argv, NULL);
	LabCommand command = {
		.argv = lab_strings_argv(words),
		.cwd = workspace->source,
		.env = lab_strings_argv(variables),
		.clean_env = TRUE,
		/* Unconfined compilers outlive a killed labctl, and must keep the next one out. */
		.fds = &workspace->lock,
		.n_fds = !workspace->confined,
		.timeout = BUILD_TIMEOUT,
		.work = LAB_WORK_PARALLEL_BUILD,
		.on_line = lab_build_log_line,
		.data = run->log,
	};

	run->log->root = workspace->root;
	g_autoptr(LabCommandResult) result = lab_command_run(env, &command, error);

	if (!workspace->confined && !move(place, run->objects, result ? error : NULL))
		return FALSE;
	if (!result || !check_room(workspace->dir, error))
		return FALSE;
	if (result->status && result->err->len)
		return lab_fail(error, LAB_ERROR_FAILED, "the build could not start: %.1000s",
				g_strstrip(result->err->str));
	run->log->status = result->status;
	return lab_build_log_judge(run->log, error);
}

gboolean lab_workspace_make(const LabWorkspace *workspace, const LabRun *run, gboolean line_numbers,
			    const char *const *arguments, GError **error)
{
	const LabJob *job = workspace->job;
	const char *ccache = uses_ccache(job->env) ? "ccache " : "";
	g_autoptr(LabStrings) argv = lab_strings_new();
	g_autofree char *map =
		g_strdup_printf("-fdebug-prefix-map=%s=" LAB_KERNEL_ROOT, workspace->root);

	lab_strings_add(argv, "make", "--output-sync=target", "O=" LAB_OBJECTS, NULL);
	lab_strings_addf(argv, "ARCH=%s", job->request->arch->kbuild);
	lab_strings_addf(argv, "CROSS_COMPILE=%s", job->toolchain->cross);
	lab_strings_addf(argv, "CC=%s%s", ccache, job->toolchain->cc);
	lab_strings_addf(argv, "HOSTCC=%s%s", ccache, job->toolchain->host_cc);
	if (job->toolchain->llvm)
		lab_strings_addf(argv, "LLVM=%s", job->toolchain->llvm);
	lab_strings_addf(argv, "KCFLAGS=%s%s", line_numbers ? job->toolchain->line_tables : "",
			 map);
	lab_strings_addf(argv, "KAFLAGS=%s", map);
	lab_strings_add(argv, "KBUILD_BUILD_TIMESTAMP=Thu Jan  1 00:00:00 UTC 1970",
			"KBUILD_BUILD_USER=labctl", "KBUILD_BUILD_HOST=labctl",
			"KBUILD_BUILD_VERSION=1", "LOCALVERSION=", NULL);
	for (; *arguments; arguments++)
		lab_strings_add(argv, *arguments, NULL);
	return lab_workspace_run(workspace, run, lab_strings_argv(argv), error);
}
