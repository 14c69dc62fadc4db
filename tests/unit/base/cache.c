/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the cache notices about its entries, and what gc removes of them. */
#include "scratch.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define SIZE (256 * LAB_KIB)
#define SLACK (64 * LAB_KIB) /* for folders and seals */
#define KEY "0123456789abcdef0123456789abcdef"

static void put(const char *dir, const char *name, gint64 size)
{
	g_autofree char *path = g_build_filename(dir, name, NULL);
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *data = g_strnfill((gsize)size, 'x');

	g_assert_true(lab_dir_make(folder, NULL));
	g_assert_true(g_file_set_contents_full(path, data, size, 0, 0666, NULL));
}

static gboolean exists(const Scratch *scratch, const char *name)
{
	g_autofree char *path = g_build_filename(scratch->dir, name, NULL);

	return access(path, F_OK) == 0;
}

static gboolean fill(const char *dir, void *unused, GError **error)
{
	put(dir, "top", 100);
	put(dir, "a/b/deep", SIZE);
	return TRUE;
}

static char *get(const LabEnv *env, const char *key)
{
	char *dir = lab_cache_get(env, "kind", key, fill, NULL, NULL);

	g_assert_nonnull(dir);
	return dir;
}

/* Each entry is used later than the one before, by more than a tick of the file system's clock. */
static void use(const LabEnv *env, const char *const *keys)
{
	for (; *keys; keys++) {
		g_usleep(15000);
		g_free(get(env, *keys));
	}
	lab_cache_release(env);
}

static LabGc *collect(const Scratch *scratch, gint64 limit, gboolean dry_run)
{
	g_autoptr(GError) error = NULL;
	LabGc *gc = lab_cache_gc(scratch->env, limit, dry_run, &error);

	g_assert_no_error(error);
	return gc;
}

static void damage_of_the_same_size_and_time_is_noticed(Scratch *scratch, gconstpointer unused)
{
	for (const char *const *name = LAB_ARGV("top", "a/b/deep"); *name; name++) {
		g_autofree char *dir = get(scratch->env, "key");
		g_autofree char *path = g_build_filename(dir, *name, NULL);
		g_auto(LabFd) fd = open(path, O_WRONLY | O_CLOEXEC);
		struct stat status;

		g_usleep(30000);
		g_free(get(scratch->env, "key"));
		g_assert_no_errno(fstat(fd, &status));
		g_assert_cmpint(pwrite(fd, "y", 1, 50), ==, 1);
		const struct timespec times[] = { status.st_atim, status.st_mtim };

		g_assert_no_errno(futimens(fd, times));
		g_assert_null(lab_cache_find(scratch->env, "kind", "key"));
	}
}

static void a_missing_file_is_noticed_and_a_new_link_is_no_damage(Scratch *scratch,
								  gconstpointer unused)
{
	g_autofree char *dir = get(scratch->env, "key");
	g_autofree char *deep = g_build_filename(dir, "a/b/deep", NULL);
	g_autofree char *other = g_build_filename(scratch->dir, "link", NULL);

	g_assert_no_errno(link(deep, other));
	g_autofree char *found = lab_cache_find(scratch->env, "kind", "key");

	g_assert_nonnull(found);
	g_assert_no_errno(unlink(deep));
	g_assert_null(lab_cache_find(scratch->env, "kind", "key"));
}

static void an_entry_without_sums_is_kept(Scratch *scratch, gconstpointer unused)
{
	g_autofree char *dir = get(scratch->env, "key");
	g_autofree char *sums = g_strconcat(dir, ".sums", NULL);
	g_autofree char *deep = g_strconcat(dir, ".deep", NULL);

	g_assert_no_errno(unlink(sums));
	g_assert_no_errno(truncate(deep, 45));
	g_autofree char *found = lab_cache_find(scratch->env, "kind", "key");

	g_assert_nonnull(found);
	put(dir, "a/b/deep", SIZE + 1);
	g_assert_null(lab_cache_find(scratch->env, "kind", "key"));
}

static void the_least_recently_used_goes_first(Scratch *scratch, gconstpointer unused)
{
	use(scratch->env, LAB_ARGV("a", "b", "c", "a"));
	g_autoptr(LabGc) dry = collect(scratch, 2 * (SIZE + SLACK), TRUE);

	g_assert_true(exists(scratch, "kind/b"));
	g_autoptr(LabGc) gc = collect(scratch, 2 * (SIZE + SLACK), FALSE);

	g_assert_cmpint(gc->after, ==, dry->after);
	g_assert_cmpuint(gc->removed->len, ==, 1);
	g_assert_false(exists(scratch, "kind/b") || exists(scratch, "kind/b.lock"));
	g_assert_true(exists(scratch, "kind/a/top") && exists(scratch, "kind/c/top"));
}

static void what_is_held_stays_until_it_is_released(Scratch *scratch, gconstpointer unused)
{
	use(scratch->env, LAB_ARGV("a", "b"));
	g_free(get(scratch->env, "a"));
	g_autoptr(LabGc) gc = collect(scratch, 0, FALSE);

	g_assert_true(exists(scratch, "kind/a/top") && !exists(scratch, "kind/b"));
	g_assert_cmpint(gc->in_use, ==, gc->after);
	lab_cache_release(scratch->env);
	g_autoptr(LabGc) again = collect(scratch, 0, FALSE);

	g_assert_cmpint(again->after, ==, 0);
	g_assert_false(exists(scratch, "kind/a"));
}

static void a_locked_workspace_stays_and_its_namesake_goes(Scratch *scratch, gconstpointer unused)
{
	g_autofree char *path = g_build_filename(scratch->dir, "workspaces/x-6.12.lock", NULL);

	put(scratch->dir, "workspaces/x-6.12/file", 1);
	put(scratch->dir, "workspaces/x-6.12.copy/file", 1);
	put(scratch->dir, "workspaces/x-6.1/file", 1);
	put(scratch->dir, "workspaces/x-6.1.lock", 0);
	lab_fd_close(lab_lock(scratch->env, path, "a test", NULL));
	lab_gc_free(collect(scratch, 0, FALSE));
	g_assert_true(exists(scratch, "workspaces/x-6.12/file"));
	g_assert_true(exists(scratch, "workspaces/x-6.12.copy/file"));
	g_assert_false(exists(scratch, "workspaces/x-6.1"));
}

static void remains_go_even_under_the_limit(Scratch *scratch, gconstpointer unused)
{
	put(scratch->dir, "kind/b.partial/file", 1);
	put(scratch->dir, "kind/b.lock", 0);
	use(scratch->env, LAB_ARGV("a"));
	lab_gc_free(collect(scratch, LAB_GIB, FALSE));
	g_assert_false(exists(scratch, "kind/b.partial") || exists(scratch, "kind/b.lock"));
	g_assert_true(exists(scratch, "kind/a/top"));
}

static void all_that_is_labctls_goes_and_nothing_else(Scratch *scratch, gconstpointer unused)
{
	const char *const *ours = LAB_ARGV("git/" KEY "/HEAD", "names/" KEY ".json", "scans/" KEY,
					   "ccache/a/b/result", "transfers/" KEY ".part",
					   "state/guests/20240101-000000-exec-0a0b/console.log");
	const char *const *others =
		LAB_ARGV("git/linux/Makefile", ("images/" KEY ".jpg"), "app/Cargo.toml",
			 "app/Cargo.lock", "ccache/ccache.conf", "notes",
			 "state/runs/20240101-000000-a-0a0b/plan.json", "state/guests/mine/file");

	put(scratch->dir, "git/" KEY ".lock", 0);
	put(scratch->dir, "transfers/" KEY ".lock", 0);
	for (const char *const *name = ours; *name; name++)
		put(scratch->dir, *name, 1);
	for (const char *const *name = others; *name; name++)
		put(scratch->dir, *name, 0);
	lab_gc_free(collect(scratch, 0, FALSE));
	for (; *ours; ours++)
		g_assert_false(exists(scratch, *ours));
	for (; *others; others++)
		g_assert_true(exists(scratch, *others));
}

static void a_shared_file_counts_once(Scratch *scratch, gconstpointer unused)
{
	g_autofree char *from = g_build_filename(scratch->dir, "kind/a/a/b/deep", NULL);
	g_autofree char *to = g_build_filename(scratch->dir, "kind/b/a/b/deep", NULL);

	use(scratch->env, LAB_ARGV("a", "b"));
	g_assert_true(lab_file_share(from, to, NULL));
	g_autoptr(LabGc) gc = collect(scratch, LAB_GIB, FALSE);

	g_assert_cmpint(gc->before, >=, SIZE);
	g_assert_cmpint(gc->before, <, SIZE + 2 * SLACK);
}

static void *get_and_read(void *cache_dir)
{
	for (int i = 0; i < 30; i++) {
		g_autoptr(LabEnv) env = lab_env_new();

		lab_text_set(&env->cache_dir, cache_dir);
		g_autofree char *dir = get(env, i % 2 ? "a" : "b");
		g_autofree char *path = g_build_filename(dir, "a/b/deep", NULL);

		g_usleep(2000);
		g_assert_no_errno(access(path, R_OK));
	}
	return NULL;
}

static void gc_never_takes_an_entry_from_under_its_user(Scratch *scratch, gconstpointer unused)
{
	GThread *users[] = { g_thread_new("a", get_and_read, scratch->dir),
			     g_thread_new("b", get_and_read, scratch->dir) };

	for (int i = 0; i < 200; i++) {
		lab_gc_free(collect(scratch, 0, FALSE));
		g_usleep(1000);
	}
	g_thread_join(users[0]);
	g_thread_join(users[1]);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	SCRATCH_TEST("/damage-of-the-same-size-and-time-is-noticed",
		     damage_of_the_same_size_and_time_is_noticed);
	SCRATCH_TEST("/a-missing-file-is-noticed-and-a-new-link-is-no-damage",
		     a_missing_file_is_noticed_and_a_new_link_is_no_damage);
	SCRATCH_TEST("/an-entry-without-sums-is-kept", an_entry_without_sums_is_kept);
	SCRATCH_TEST("/the-least-recently-used-goes-first", the_least_recently_used_goes_first);
	SCRATCH_TEST("/what-is-held-stays-until-it-is-released",
		     what_is_held_stays_until_it_is_released);
	SCRATCH_TEST("/a-locked-workspace-stays-and-its-namesake-goes",
		     a_locked_workspace_stays_and_its_namesake_goes);
	SCRATCH_TEST("/remains-go-even-under-the-limit", remains_go_even_under_the_limit);
	SCRATCH_TEST("/all-that-is-labctls-goes-and-nothing-else",
		     all_that_is_labctls_goes_and_nothing_else);
	SCRATCH_TEST("/a-shared-file-counts-once", a_shared_file_counts_once);
	SCRATCH_TEST("/gc-never-takes-an-entry-from-under-its-user",
		     gc_never_takes_an_entry_from_under_its_user);
	return g_test_run();
}
