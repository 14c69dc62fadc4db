/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Turns a workspace's source into another tree. Only files that differ are replaced, so make
 * rebuilds only what depends on them. The listing calls a path unknown before it is touched, so
 * after a kill at any point the next sync replaces it again.
 */
#include "build.h"

#include <errno.h>
#include <unistd.h>

typedef struct {
	LabWorkspace *workspace;
	LabListing *held;
	LabListing *wanted;
	LabStrings *stale;
	LabStrings *needed;
} Sync;

/* linux/mm.h, of include/linux/mm.h or of include/uapi/linux/mm.h; NULL for any other file. */
static const char *include_name(const LabJob *job, const char *path)
{
	const char *srcarch = job->request->arch->srcarch;

	if (g_str_has_prefix(path, "arch/") && g_str_has_prefix(path + strlen("arch/"), srcarch))
		path = strchr(path + strlen("arch/"), '/') ?: "/";
	path += *path == '/';
	if (!g_str_has_prefix(path, "include/"))
		return NULL;
	path += strlen("include/");
	return g_str_has_prefix(path, "uapi/") ? path + strlen("uapi/") : path;
}

LabStrings *lab_job_rival_headers(const LabJob *job)
{
	g_autoptr(GHashTable) first_by_name = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(LabListing) rivals = lab_listing_new();
	GHashTableIter iter;
	void *path;

	for (g_hash_table_iter_init(&iter, job->tree->files);
	     g_hash_table_iter_next(&iter, &path, NULL);) {
		const char *name = include_name(job, path);
		const char *first = name ? g_hash_table_lookup(first_by_name, name) : NULL;

		if (first) {
			lab_listing_set(rivals, first, "");
			lab_listing_set(rivals, path, "");
		} else if (name) {
			g_hash_table_insert(first_by_name, (char *)name, path);
		}
	}
	return lab_listing_paths(rivals);
}

/* A new header can hide an old one, whose users make would leave alone unless it is renewed. */
static void renew_hidden(Sync *sync)
{
	g_autoptr(LabListing) added = lab_listing_new();

	LAB_EACH (const char, path, sync->needed) {
		const char *name = include_name(sync->workspace->job, path);

		if (name && !g_hash_table_contains(sync->held, path))
			lab_listing_set(added, name, "");
	}
	if (!g_hash_table_size(added))
		return;
	g_autoptr(LabStrings) paths = lab_listing_paths(sync->wanted);

	LAB_EACH (const char, path, paths) {
		const char *name = include_name(sync->workspace->job, path);

		if (name && g_hash_table_contains(added, name) &&
		    g_hash_table_contains(sync->held, path))
			lab_strings_add(sync->needed, path, NULL);
	}
}

static void compare(Sync *sync)
{
	guint common = 0;
	GHashTableIter iter;
	void *held, *path, *entry;

	g_hash_table_iter_init(&iter, sync->wanted);
	while (g_hash_table_iter_next(&iter, &path, &entry)) {
		const char *present = g_hash_table_lookup(sync->held, path);

		common += present != NULL;
		if (g_strcmp0(present, entry) != 0)
			lab_strings_add(sync->needed, path, NULL);
	}
	lab_strings_sort(sync->needed);
	renew_hidden(sync);
	if (common == g_hash_table_size(sync->held))
		return;
	g_hash_table_iter_init(&iter, sync->held);
	while (g_hash_table_iter_next(&iter, &held, NULL)) {
		if (g_hash_table_contains(sync->wanted, held))
			continue;
		lab_strings_add(sync->stale, held, NULL);
		if (g_str_has_suffix(held, ".c") || g_str_has_suffix(held, ".S"))
			lab_listing_set(sync->workspace->history, held, LAB_HISTORY_REMOVED);
	}
}

/* make looks through a link at the time of its target, which may be older than the objects. */
static void renew_link_targets(Sync *sync)
{
	LAB_EACH (const char, path, sync->needed) {
		if (*(const char *)g_hash_table_lookup(sync->wanted, path) != 'l')
			continue;
		g_autofree char *link = g_build_filename(sync->workspace->source, path, NULL);
		g_autofree char *source = realpath(sync->workspace->source, NULL);
		g_autofree char *real = realpath(link, NULL);

		if (!real || !source || !g_str_has_prefix(real, source) || !real[strlen(source)])
			continue;
		const char *target = real + strlen(source) + 1;

		if (g_hash_table_contains(sync->wanted, target))
			lab_strings_add(sync->stale, target, NULL);
	}
}

/* Takes the folders that it leaves empty with it. */
static gboolean remove_file(const char *root, const char *path, GError **error)
{
	g_autofree char *file = lab_path_beneath(root, path, FALSE, NULL);

	if (!file)
		return TRUE;
	if (unlink(file) < 0 && errno != ENOENT && errno != EISDIR)
		return lab_fail_errno(error, "cannot remove %s", file);
	for (char *slash; (slash = strrchr(file, '/')) > file + strlen(root);) {
		*slash = '\0';
		if (rmdir(file) < 0)
			break;
	}
	return TRUE;
}

static gboolean journal(Sync *sync, const char *listing, GError **error)
{
	LAB_EACH (const char, path, sync->stale)
		lab_listing_set(sync->held, path, LAB_ENTRY_UNKNOWN);
	LAB_EACH (const char, path, sync->needed)
		lab_listing_set(sync->held, path, LAB_ENTRY_UNKNOWN);
	return lab_listing_write(sync->held, listing, error);
}

static gboolean replace(Sync *sync, gboolean fresh, const char *listing, GError **error)
{
	const LabJob *job = sync->workspace->job;
	const char *source = sync->workspace->source;
	/* An unconfined build could write through a link into the cache's copy of the source. */
	gboolean link = fresh && sync->workspace->confined;

	if (!fresh && !journal(sync, listing, error))
		return FALSE;
	LAB_EACH (const char, path, sync->stale)
		if (!remove_file(source, path, error))
			return FALSE;
	if (!lab_tree_extract(job->env, job->tree, sync->needed, source, link, error))
		return FALSE;
	g_ptr_array_set_size(sync->stale, 0);
	if (!fresh)
		renew_link_targets(sync);
	return lab_tree_extract(job->env, job->tree, sync->stale, source, FALSE, error) &&
	       (sync->workspace->donor || lab_path_flush(source, error));
}

gboolean lab_workspace_sync(LabWorkspace *workspace, LabListing *held, GError **error)
{
	gboolean fresh = !held;
	g_autofree char *listing = g_build_filename(workspace->dir, "listing", NULL);
	g_autofree char *history = g_build_filename(workspace->dir, "history", NULL);
	g_autoptr(LabListing) none = lab_listing_new();
	g_autoptr(LabStrings) stale = lab_strings_new();
	g_autoptr(LabStrings) needed = lab_strings_new();
	Sync sync = { workspace, held ?: none, workspace->job->tree->files, stale, needed };

	if (!lab_dir_make(workspace->source, error))
		return FALSE;
	workspace->history = fresh ? lab_listing_new() : lab_listing_read(history, error);
	if (!workspace->history)
		return FALSE;
	compare(&sync);
	if (!stale->len && !needed->len)
		return TRUE;
	return lab_listing_write(workspace->history, history, error) &&
	       replace(&sync, fresh, listing, error) &&
	       lab_listing_write(sync.wanted, listing, error);
}
