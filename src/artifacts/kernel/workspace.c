/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds, locks and, for untrusted patches, copies the workspace of a job. */
#include "build.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define WORKSPACES_KEPT 12
#define MOST_OF_A_SERIES 4
/* Seconds to wait for objects that ccache would take about a minute to give again elsewhere. */
#define PATIENCE_WITH_THE_SAME 60.0
#define PATIENCE_WITH_OTHER_WORK 5.0
#define PAUSE (200 * G_TIME_SPAN_MILLISECOND) /* between tries, when all are busy */
#define WHAT "a workspace"
#define MAKEFILE_LIMIT (16 * LAB_MIB)

/* Kbuild cannot work under a path with blanks, colons or the shell's special characters. */
static char *find_parent(const LabEnv *env, gboolean confined, GError **error)
{
	g_autofree char *usual = g_build_filename(env->cache_dir, "workspaces", NULL);
	const char *harmless = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "/._-+";
	struct stat status;

	if (!lab_dir_make(usual, error))
		return NULL;
	g_autofree char *real = realpath(usual, NULL) ?: g_strdup(usual);

	if (confined || !real[strspn(real, harmless)])
		return g_steal_pointer(&real);
	g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, real, -1);
	g_autofree char *other = g_strdup_printf("%s/labctl-workspaces-%d-%.12s", g_get_tmp_dir(),
						 (int)geteuid(), sum);

	mkdir(other, 0700);
	if (lstat(other, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
	    !(status.st_mode & 077)) {
		g_autofree char *sign = g_build_filename(usual, "unconfined", NULL);

		/* For whoever clears the cache. */
		if (symlink(other, sign) < 0 && errno != EEXIST)
			lab_note(env, "Workspaces are kept in %s", other);
		return realpath(other, NULL);
	}
	lab_fail(error, LAB_ERROR_FAILED,
		 "Kbuild cannot work in %s, and %s is not a private folder; choose a cache folder "
		 "with a plainer name",
		 real, other);
	return NULL;
}

static guint makefile_number(const char *text, const char *name)
{
	g_autofree char *pattern = g_strdup_printf("^%s *= *([0-9]{1,4})", name);
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	g_autofree char *digits =
		g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;

	return digits ? (guint)g_ascii_strtoull(digits, NULL, 10) : 0;
}

/* Trees of one series, such as 6.12, are alike enough to share objects. */
static char *workspace_name(const LabJob *job, const char *parent, gboolean confined,
			    GError **error)
{
	g_autoptr(LabStrings) paths = lab_strings_new();
	g_autofree char *peek = g_build_filename(parent, ".peek-XXXXXX", NULL);
	LabListing *files = lab_tree_files(job->tree, error);

	if (!files)
		return NULL;
	const char *entry = g_hash_table_lookup(files, "Makefile");

	if (!entry || *entry == 'l') {
		lab_fail(error, LAB_ERROR_INPUT, "the tree has no Makefile");
		return NULL;
	}
	if (!g_mkdtemp(peek)) {
		lab_fail_errno(error, "cannot write to %s", parent);
		return NULL;
	}
	lab_strings_add(paths, "Makefile", NULL);
	g_autofree char *file = g_build_filename(peek, "Makefile", NULL);
	g_autofree char *text = lab_tree_extract(job->env, job->tree, paths, peek, FALSE, error) ?
					lab_file_read(file, MAKEFILE_LIMIT, NULL, error) :
					NULL;

	lab_remove(peek, NULL);
	if (!text)
		return NULL;
	return g_strdup_printf("%s-%u.%u%s", job->request->arch->name,
			       makefile_number(text, "VERSION"),
			       makefile_number(text, "PATCHLEVEL"), confined ? "" : "-unconfined");
}

static gboolean holds(const char *dir, const char *name, struct stat *status)
{
	g_autofree char *path = g_build_filename(dir, name, NULL);

	return lstat(path, status) == 0;
}

static gboolean remove_part(const char *dir, const char *name, GError **error)
{
	g_autofree char *path = g_build_filename(dir, name, NULL);

	return lab_remove(path, error);
}

/* The listing goes first: without it, whatever is left counts for nothing. */
static gboolean discard(const char *dir, GError **error)
{
	return remove_part(dir, "listing", error) && lab_remove(dir, error);
}

/* Makes room for one more by removing the one synced longest ago, unless it is in use. */
static void evict(const char *parent)
{
	g_autoptr(LabStrings) names = lab_dir_list(parent, NULL) ?: lab_strings_new();
	g_autofree char *oldest = NULL;
	time_t oldest_time = 0;
	int count = 0;

	LAB_EACH (const char, name, names) {
		g_autofree char *dir = g_build_filename(parent, name, NULL);
		struct stat status;

		if (!holds(dir, "listing", &status) || g_str_has_suffix(name, ".copy"))
			continue;
		if (!count++ || status.st_mtime < oldest_time) {
			lab_text_set(&oldest, dir);
			oldest_time = status.st_mtime;
		}
	}
	if (count < WORKSPACES_KEPT)
		return;
	g_autofree char *lock_file = g_strconcat(oldest, ".lock", NULL);
	g_auto(LabFd) lock = open(lock_file, O_RDONLY | O_CLOEXEC);

	if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) == 0)
		discard(oldest, NULL);
}

static gboolean is_legible(const char *dir, const char *name)
{
	g_autofree char *path = g_build_filename(dir, name, NULL);
	g_autoptr(LabListing) listing = lab_listing_read(path, NULL);

	return listing != NULL;
}

/* Clears away what an interrupted build left, and all of it if its times cannot be trusted. */
static gboolean tidy(const char *dir, GError **error)
{
	struct stat status;

	if (!holds(dir, "listing", &status) || !is_legible(dir, "history") ||
	    (holds(dir, "used", &status) &&
	     status.st_mtime * G_USEC_PER_SEC + status.st_mtim.tv_nsec / 1000 > g_get_real_time()))
		return discard(dir, error);
	return remove_part(dir, "scratch", error) && remove_part(dir, "tree/" LAB_OBJECTS, error);
}

/* Hard links are safe, since the sandbox shows them read-only and a sync replaces them. */
static gboolean copy_source(const LabWorkspace *workspace, GError **error)
{
	const char *how = workspace->confined ? "-al" : "-a";
	LabCommand copy = {
		.argv = LAB_ARGV("cp", how, "tree", "history", "listing", workspace->dir),
		.cwd = workspace->donor,
	};

	return lab_dir_make(workspace->dir, error) &&
	       lab_command_check(workspace->job->env, &copy, error);
}

static gboolean prepare(LabWorkspace *workspace, const char *parent, const char *dir,
			GError **error)
{
	g_autofree char *copy = g_strconcat(dir, ".copy", NULL);
	gboolean untrusted = workspace->job->request->side->untrusted;
	struct stat status;

	workspace->dir = g_strdup(untrusted ? copy : dir);
	workspace->donor = untrusted ? g_strdup(dir) : NULL;
	workspace->source = g_build_filename(workspace->dir, "tree", NULL);
	workspace->root = workspace->confined ? LAB_KERNEL_ROOT : workspace->source;
	/* What an untrusted build made impossible to remove must not stop a trusted one. */
	if ((!lab_remove(copy, untrusted ? error : NULL) && untrusted) || !tidy(dir, error))
		return FALSE;
	gboolean fresh = !holds(dir, "listing", &status);
	g_autoptr(LabListing) held =
		fresh ? NULL : lab_workspace_audit(workspace->job->env, dir, error);

	if (fresh && !untrusted)
		evict(parent);
	if (!fresh && (!held || (untrusted && !copy_source(workspace, error))))
		return FALSE;
	if (!lab_workspace_sync(workspace, held, error))
		return FALSE;
	if (fresh && !untrusted)
		lab_workspace_vouch(dir);
	return TRUE;
}

static char *nth_of_series(const char *first, int n)
{
	return n == 1 ? g_strdup(first) : g_strdup_printf("%s+%d", first, n);
}

/* FALSE if it stays busy, which `step` is then told, or with an error. */
static gboolean try_lock(LabWorkspace *workspace, const char *dir, double seconds, LabStep *step,
			 GError **error)
{
	g_autofree char *lock_file = g_strconcat(dir, ".lock", NULL);

	workspace->lock = lab_lock_or_give_up(workspace->job->env, lock_file, WHAT, seconds, error);
	if (g_error_matches(*error, LAB_ERROR, LAB_ERROR_NOT_FOUND)) {
		lab_step_detail(step, "%s", (*error)->message);
		g_clear_error(error);
	}
	return workspace->lock >= 0;
}

/* One that has the request's objects, or else the first that comes free. */
static char *lock_one_of_series(LabWorkspace *workspace, const char *first, const char *request,
				GError **error)
{
	const LabEnv *env = workspace->job->env;
	g_autoptr(GError) cause = NULL;
	gboolean building;

	for (int n = 1; request && n <= MOST_OF_A_SERIES && !cause; n++) {
		g_autofree char *dir = nth_of_series(first, n);

		if (lab_objects_exist(dir, request, &building) &&
		    try_lock(workspace, dir,
			     building ? PATIENCE_WITH_THE_SAME : PATIENCE_WITH_OTHER_WORK, NULL,
			     &cause))
			return g_steal_pointer(&dir);
	}
	LAB_STEP(env, "Waiting for " WHAT);

	for (int tries = 0; !cause && lab_env_check(env, &cause); tries++) {
		g_autofree char *dir = nth_of_series(first, tries % MOST_OF_A_SERIES + 1);

		if (try_lock(workspace, dir, 0, step, &cause))
			return g_steal_pointer(&dir);
		if (tries >= MOST_OF_A_SERIES)
			g_usleep(PAUSE);
	}
	g_propagate_error(error, g_steal_pointer(&cause));
	return NULL;
}

LabWorkspace *lab_workspace_open(const LabJob *job, const char *request, GError **error)
{
	g_autoptr(LabWorkspace) workspace = g_new0(LabWorkspace, 1);
	g_autoptr(GError) cause = NULL;

	workspace->job = job;
	workspace->lock = -1;
	workspace->confined = job->env->sandbox && lab_kernel_sandbox_works(job->env, &cause);
	if (cause && job->request->side->untrusted) {
		g_propagate_error(error, g_steal_pointer(&cause));
		return NULL;
	}
	if (cause && !g_cancellable_is_cancelled(job->env->cancel))
		lab_note(job->env, "Building without a sandbox: %s", cause->message);
	g_autofree char *parent = find_parent(job->env, workspace->confined, error);
	g_autofree char *name =
		parent ? workspace_name(job, parent, workspace->confined, error) : NULL;

	if (!name)
		return NULL;
	g_autofree char *first = g_build_filename(parent, name, NULL);
	g_autofree char *dir = lock_one_of_series(workspace, first, request, error);

	if (!dir)
		return NULL;
	LAB_STEP(job->env, "Preparing the source of %s", job->request->side->name);

	return prepare(workspace, parent, dir, error) ? g_steal_pointer(&workspace) : NULL;
}

char *lab_workspace_scratch(const LabWorkspace *workspace, GError **error)
{
	g_autofree char *dir = g_build_filename(workspace->dir, "scratch", NULL);

	return lab_remove(dir, error) && lab_dir_make(dir, error) ? g_steal_pointer(&dir) : NULL;
}

void lab_workspace_close(LabWorkspace *workspace)
{
	if (workspace->donor)
		lab_remove(workspace->dir, NULL);
	else if (workspace->dir)
		remove_part(workspace->dir, "scratch", NULL);
	/* The links of a copy have changed the inode of every file, but not its content. */
	if (workspace->donor && workspace->confined && workspace->history)
		lab_workspace_vouch(workspace->donor);
	lab_fd_close(workspace->lock);
	g_clear_pointer(&workspace->history, g_hash_table_unref);
	g_free(workspace->dir);
	g_free(workspace->source);
	g_free(workspace->donor);
	g_free(workspace);
}
