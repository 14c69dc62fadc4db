/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * An entry is the folder KEY, and beside it KEY.seal, which is written last and lists the size and
 * time of each top-level file. The seal's own time says when the entry was last used. KEY.sums and
 * KEY.deep vouch for the content of those files and of all below them; see sums.c.
 */
#include "cache.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define SEAL_LIMIT (16 * LAB_MIB)

static char *seal_of(const char *dir, GError **error)
{
	g_autoptr(LabStrings) names = lab_dir_list(dir, error);

	if (!names)
		return NULL;
	GString *seal = g_string_new("labctl cache 1\n");

	LAB_EACH (const char, name, names) {
		g_autofree char *path = g_build_filename(dir, name, NULL);
		struct stat status;

		/* Whole seconds, as those survive the archives that CI systems keep caches in. */
		if (lstat(path, &status) == 0 && S_ISREG(status.st_mode))
			g_string_append_printf(seal, "%jd %jd ", (intmax_t)status.st_size,
					       (intmax_t)status.st_mtime);
		g_string_append_printf(seal, "%s\n", name);
	}
	return g_string_free(seal, FALSE);
}

static char *find(const LabEnv *env, const char *kind, const char *key, gboolean deep)
{
	g_autofree char *dir = g_build_filename(env->cache_dir, kind, key, NULL);
	g_autofree char *seal_path = g_strconcat(dir, ".seal", NULL);

	lab_cache_hold(env, dir);
	g_autofree char *promised = lab_file_read(seal_path, SEAL_LIMIT, NULL, NULL);
	g_autofree char *actual = promised ? seal_of(dir, NULL) : NULL;

	if (!actual || !g_str_equal(promised, actual) || !lab_sums_check(dir, actual, FALSE) ||
	    (deep && !lab_sums_check(dir, actual, TRUE)))
		return NULL;
	utimensat(AT_FDCWD, seal_path, NULL, 0);
	return g_steal_pointer(&dir);
}

char *lab_cache_find(const LabEnv *env, const char *kind, const char *key)
{
	return find(env, kind, key, TRUE);
}

char *lab_cache_glance(const LabEnv *env, const char *kind, const char *key)
{
	return find(env, kind, key, FALSE);
}

void lab_cache_drop(const char *dir)
{
	g_autofree char *seal_path = g_strconcat(dir, ".seal", NULL);

	unlink(seal_path);
}

char *lab_cache_memo(const LabEnv *env, const char *kind, const char *name)
{
	char *path = g_build_filename(env->cache_dir, kind, name, NULL);

	lab_cache_hold(env, path);
	utimensat(AT_FDCWD, path, NULL, 0);
	return path;
}

/* A tree is synced with its whole file system, which beats syncing 80,000 files one by one. */
static gboolean sync_entry(const char *dir, GError **error)
{
	g_autoptr(LabStrings) names = lab_dir_list(dir, error);

	if (!names)
		return FALSE;
	LAB_EACH (const char, name, names) {
		g_autofree char *path = g_build_filename(dir, name, NULL);
		g_auto(LabFd) fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
		struct stat status;

		if (fd < 0 || fstat(fd, &status) < 0)
			continue;
		if (S_ISDIR(status.st_mode))
			return syncfs(fd) == 0 || lab_fail_errno(error, "cannot write %s", path);
		if (S_ISREG(status.st_mode) && fsync(fd) < 0)
			return lab_fail_errno(error, "cannot write %s", path);
	}
	return TRUE;
}

static gboolean fill_entry(const char *dir, LabCacheFill fill, void *data, GError **error)
{
	g_autofree char *staging = g_strconcat(dir, ".partial", NULL);
	g_autofree char *seal_path = g_strconcat(dir, ".seal", NULL);

	if (!lab_remove(seal_path, error) || !lab_remove(dir, error) ||
	    !lab_remove(staging, error) || !lab_dir_make(staging, error))
		return FALSE;
	if (!fill(staging, data, error) || !sync_entry(staging, error)) {
		lab_remove(staging, NULL);
		return FALSE;
	}
	if (rename(staging, dir) < 0)
		return lab_fail_errno(error, "cannot rename %s", staging);
	g_autofree char *seal = seal_of(dir, error);

	return seal && lab_sums_make(dir, seal, FALSE, error) &&
	       lab_sums_make(dir, seal, TRUE, error) && lab_file_write(seal_path, seal, -1, error);
}

char *lab_cache_get(const LabEnv *env, const char *kind, const char *key, LabCacheFill fill,
		    void *data, GError **error)
{
	char *found = lab_cache_find(env, kind, key);

	if (found)
		return found;
	g_autofree char *parent = g_build_filename(env->cache_dir, kind, NULL);
	g_autofree char *dir = g_build_filename(parent, key, NULL);
	g_autofree char *what = g_strdup_printf("an entry of the %s cache", kind);

	if (!lab_dir_make(parent, error))
		return NULL;
	g_auto(LabFd) lock = lab_lock_stem(env, &dir, what, error);

	if (lock < 0)
		return NULL;
	found = lab_cache_find(env, kind, strrchr(dir, '/') + 1);
	if (found)
		return found;
	return fill_entry(dir, fill, data, error) ? g_steal_pointer(&dir) : NULL;
}
