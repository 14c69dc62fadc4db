/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The cache. A flock() belongs to its descriptor, so threads contend as processes do. */
#include "scratch.h"

#include <sys/wait.h>
#include <unistd.h>

typedef struct {
	const LabEnv *env;
	gint fills;
} Shared;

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

static gboolean stop_while_filling(const char *dir, void *data, GError **error)
{
	raise(SIGSTOP);
	return fill(dir, data, error);
}

static void a_stopped_filler_holds_nobody_up(Scratch *scratch, gconstpointer unused)
{
	Shared shared = { .env = scratch->env };
	pid_t filler = fork();
	int status;

	if (!filler)
		_exit(!lab_cache_get(scratch->env, "kind", "key", stop_while_filling, &shared,
				     NULL));
	waitpid(filler, &status, WUNTRACED);
	in_threads(get, &shared);
	g_assert_cmpint(shared.fills, ==, 1);
	kill(filler, SIGCONT);
	waitpid(filler, &status, 0);
	g_assert_cmpint(status, ==, 0);
	get(&shared);
	g_assert_cmpint(shared.fills, ==, 1);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	SCRATCH_TEST("/one-caller-fills-and-a-cut-entry-is-filled-anew",
		     one_caller_fills_and_a_cut_entry_is_filled_anew);
	SCRATCH_TEST("/a-failed-fill-leaves-no-entry", a_failed_fill_leaves_no_entry);
	g_test_add_func("/values-of-a-key-do-not-run-together",
			values_of_a_key_do_not_run_together);
	SCRATCH_TEST("/a-stopped-filler-holds-nobody-up", a_stopped_filler_holds_nobody_up);
	return g_test_run();
}
