/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The cache and the leases. A flock() belongs to its descriptor, so threads contend as processes
 * do. */
#include "scratch.h"

#include <unistd.h>

#define THREADS 8

typedef struct {
	const LabEnv *env;
	gint fills, started, load, overloaded;
} Shared;

static void in_threads(GThreadFunc function, Shared *shared)
{
	GThread *threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		threads[i] = g_thread_new("test", function, shared);
	for (int i = 0; i < THREADS; i++)
		g_thread_join(threads[i]);
}

static gboolean fill(const char *dir, void *data, GError **error)
{
	g_autofree char *path = g_build_filename(dir, "file", NULL);

	g_atomic_int_inc(&((Shared *)data)->fills);
	g_usleep(20000);
	return lab_file_write(path, "content", -1, error);
}

static void *get(void *data)
{
	g_autofree char *dir =
		lab_cache_get(((Shared *)data)->env, "kind", "key", fill, data, NULL);
	g_autofree char *path = g_build_filename(dir, "file", NULL);
	g_autofree char *content = lab_file_read(path, LAB_KIB, NULL, NULL);

	g_assert_cmpstr(content, ==, "content");
	return NULL;
}

static void one_caller_fills_and_a_cut_entry_is_filled_anew(Scratch *scratch, gconstpointer unused)
{
	g_autofree char *path = g_build_filename(scratch->dir, "kind/key/file", NULL);
	Shared shared = { .env = scratch->env };

	in_threads(get, &shared);
	g_assert_cmpint(shared.fills, ==, 1);
	g_assert_no_errno(truncate(path, 3));
	get(&shared);
	g_assert_cmpint(shared.fills, ==, 2);
}

static gboolean fail_halfway(const char *dir, void *data, GError **error)
{
	return fill(dir, data, error) && lab_fail(error, LAB_ERROR_FAILED, "no room");
}

static void a_failed_fill_leaves_no_entry(Scratch *scratch, gconstpointer unused)
{
	g_assert_null(
		lab_cache_get(scratch->env, "kind", "key", fail_halfway, &(Shared){ 0 }, NULL));
	g_assert_null(lab_cache_find(scratch->env, "kind", "key"));
}

static void values_of_a_key_do_not_run_together(void)
{
	g_autoptr(LabKey) a = lab_key_new("1"), b = lab_key_new("1");

	lab_key_add(a, "x", "ab");
	lab_key_add(a, "x", "");
	lab_key_add(b, "x", "a");
	lab_key_add(b, "x", "b");
	g_autofree char *first = lab_key_text(a), *second = lab_key_text(b);

	g_assert_cmpstr(first, !=, second);
}

/* The host has 3 cores and 2 GiB, which is a load of 12. */
static void *lease(void *data)
{
	static const struct {
		gint64 cores, memory;
		int load;
	} kinds[] = { { 1, 0, 4 }, { 2, 0, 8 }, { LAB_LEASE_ALONE, 0, 12 }, { 1, 2 * LAB_GIB, 4 } };
	Shared *shared = data;
	gsize kind = (gsize)g_atomic_int_add(&shared->started, 1) % G_N_ELEMENTS(kinds);

	for (int i = 0; i < 5; i++) {
		g_autoptr(LabLease) held =
			lab_lease_take(shared->env, kinds[kind].cores, kinds[kind].memory, NULL);

		g_assert_nonnull(held);
		if (g_atomic_int_add(&shared->load, kinds[kind].load) + kinds[kind].load > 12 ||
		    (kinds[kind].memory && g_atomic_int_add(&shared->fills, 1)))
			g_atomic_int_inc(&shared->overloaded);
		g_usleep(3000);
		g_atomic_int_add(&shared->fills, kinds[kind].memory ? -1 : 0);
		g_atomic_int_add(&shared->load, -kinds[kind].load);
	}
	return NULL;
}

static void leases_never_exceed_the_host(Scratch *scratch, gconstpointer unused)
{
	Shared shared = { .env = scratch->env };

	scratch->env->jobs = 3;
	scratch->env->memory = 2 * LAB_GIB;
	in_threads(lease, &shared);
	g_assert_cmpint(shared.overloaded, ==, 0);
}

static void a_lease_alone_keeps_out_a_process_with_more_cores(Scratch *scratch,
							      gconstpointer unused)
{
	g_autoptr(GError) error = NULL;

	scratch->env->jobs = 1;
	g_autoptr(LabLease) alone = lab_lease_take(scratch->env, LAB_LEASE_ALONE, 0, NULL);

	g_assert_nonnull(alone);
	scratch->env->jobs = 8;
	/* Only a lease that has to wait notices this. */
	g_cancellable_cancel(scratch->env->cancel);
	g_assert_null(lab_lease_take(scratch->env, 1, 0, &error));
	g_assert_error(error, LAB_ERROR, LAB_ERROR_CANCELLED);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	SCRATCH_TEST("/one-caller-fills-and-a-cut-entry-is-filled-anew",
		     one_caller_fills_and_a_cut_entry_is_filled_anew);
	SCRATCH_TEST("/a-failed-fill-leaves-no-entry", a_failed_fill_leaves_no_entry);
	g_test_add_func("/values-of-a-key-do-not-run-together",
			values_of_a_key_do_not_run_together);
	SCRATCH_TEST("/leases-never-exceed-the-host", leases_never_exceed_the_host);
	SCRATCH_TEST("/a-lease-alone-keeps-out-a-process-with-more-cores",
		     a_lease_alone_keeps_out_a_process_with_more_cores);
	return g_test_run();
}
