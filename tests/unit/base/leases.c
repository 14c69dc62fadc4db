/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Guests and builds on one host. A lease belongs to its descriptor, so threads contend too. */
#include "scratch.h"

#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
	const LabEnv *env;
	gint large, started, load, overloaded;
} Shared;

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
		    (kinds[kind].memory && g_atomic_int_add(&shared->large, 1)))
			g_atomic_int_inc(&shared->overloaded);
		g_usleep(3000);
		g_atomic_int_add(&shared->large, kinds[kind].memory ? -1 : 0);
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

/* Waits for something that another thread or process does. meson's timeout is the deadline. */
#define UNTIL(condition)     \
	while (!(condition)) \
	g_usleep(5000)

static gboolean is_free(const LabEnv *env, gint64 cores)
{
	LabEnv hasty = *env;
	g_autoptr(GCancellable) cancel = hasty.cancel = g_cancellable_new();

	g_cancellable_cancel(cancel);
	g_autoptr(LabLease) held = lab_lease_take(&hasty, cores, 0, NULL);

	return held != NULL;
}

static char *path_of(const Scratch *scratch, const char *name)
{
	return g_build_filename(scratch->dir, name, NULL);
}

static gboolean says(const Scratch *scratch, const char *name, const char *words)
{
	g_autofree char *path = path_of(scratch, name);
	g_autofree char *text = lab_file_read(path, LAB_MIB, NULL, NULL);

	return text && strstr(text, words);
}

static void touch(const Scratch *scratch, const char *name)
{
	g_autofree char *path = path_of(scratch, name);

	g_assert_true(lab_file_write(path, "", 0, NULL));
}

static int status_of(pid_t child, int options)
{
	int status;

	g_assert_cmpint(waitpid(child, &status, options), ==, child);
	return status;
}

static void a_stopped_round_holds_nobody_up_and_learns_of_it(Scratch *scratch, gconstpointer unused)
{
	pid_t child = fork();

	if (!child) {
		LabLease *alone = lab_lease_take(scratch->env, LAB_LEASE_ALONE, 0, NULL);
		gboolean before = lab_lease_was_kept(alone);

		raise(SIGSTOP);
		_exit(!before || lab_lease_was_kept(alone));
	}
	status_of(child, WUNTRACED);
	g_assert_true(is_free(scratch->env, 1));
	kill(child, SIGCONT);
	g_assert_cmpint(status_of(child, 0), ==, 0);
}

/* A process that takes one core, with its progress in the file "said", and then makes "served". */
static pid_t start_newcomer(Scratch *scratch, int go)
{
	pid_t child = fork();
	char byte;

	if (child)
		return child;
	g_autofree char *path = path_of(scratch, "said");

	g_assert_cmpint(read(go, &byte, 1), ==, 1);
	scratch->env->progress = lab_progress_new(fopen(path, "we"));
	G_GNUC_UNUSED LabLease *held = lab_lease_take(scratch->env, 1, 0, NULL);

	touch(scratch, "served");
	_exit(0);
}

static void *wait_in_line(void *data)
{
	Scratch *scratch = data;
	g_autoptr(LabLease) held = lab_lease_take(scratch->env, 1, 0, NULL);

	return GINT_TO_POINTER(says(scratch, "served", ""));
}

static void a_newcomer_says_whom_it_waits_for_and_goes_first(Scratch *scratch, gconstpointer unused)
{
	g_autofree char *whom = g_strdup_printf("(process %d) has the cores", getpid());
	int go[2];

	scratch->env->jobs = 2;
	g_assert_no_errno(pipe(go));
	pid_t newcomer = start_newcomer(scratch, go[0]);
	g_autoptr(LabLease) kept = lab_lease_take(scratch->env, 1, 0, NULL);
	LabLease *released = lab_lease_take(scratch->env, 1, 0, NULL);
	GThread *earlier = g_thread_new("earlier", wait_in_line, scratch);

	g_assert_cmpint(write(go[1], "", 1), ==, 1);
	UNTIL(says(scratch, "said", whom));
	g_assert_true(says(scratch, "said", g_get_user_name()));
	lab_lease_release(released);
	g_assert_nonnull(g_thread_join(earlier));
	g_assert_cmpint(status_of(newcomer, 0), ==, 0);
	close(go[0]);
	close(go[1]);
}

/* Each of its jobs notes its shell's process id in N.began, and ends once there is a file N.end. */
static void *run_build(void *data)
{
	Scratch *scratch = data;
	const char *rule = "%.job: ; echo $$$$ >$*.began; until [ -e $*.end ]; do sleep 0.01; done";
	LabCommand make = {
		.argv = LAB_ARGV("make", "-f", "/dev/null", "--eval", rule, "1.job", "2.job",
				 "3.job", "4.job"),
		.cwd = scratch->dir,
		.work = LAB_WORK_PARALLEL_BUILD,
	};

	g_assert_true(lab_command_check(scratch->env, &make, NULL));
	return NULL;
}

static void end_build(Scratch *scratch, GThread *build)
{
	for (const char *const *name = LAB_ARGV("1.end", "2.end", "3.end", "4.end"); *name; name++)
		touch(scratch, *name);
	g_thread_join(build);
}

static void a_build_takes_the_cores_that_guests_leave(Scratch *scratch, gconstpointer unused)
{
	scratch->env->jobs = 3;
	LabLease *guest = lab_lease_take(scratch->env, 1, 0, NULL);
	GThread *build = g_thread_new("build", run_build, scratch);

	UNTIL(says(scratch, "2.began", "\n"));
	g_assert_cmpint(lab_leases_count_cores(scratch->env->lease_dir), ==, 3);
	g_assert_false(says(scratch, "3.began", ""));
	lab_lease_release(guest);
	UNTIL(says(scratch, "3.began", "\n"));
	g_assert_false(says(scratch, "4.began", ""));
	g_assert_true(is_free(scratch->env, 3));
	end_build(scratch, build);
}

static gboolean first_job_is_stopped(const Scratch *scratch)
{
	g_autofree char *path = path_of(scratch, "1.began");
	g_autofree char *pid = lab_file_read(path, LAB_KIB, NULL, NULL);
	g_autofree char *file = g_build_filename("/proc", g_strchomp(pid), "stat", NULL);
	g_autofree char *status = lab_file_read(file, LAB_MIB, NULL, NULL);

	/* A shell that has called vfork() sleeps until its stopped child goes on. */
	return lab_text_has("\\) [TD] ", status);
}

static void a_build_pauses_for_a_round(Scratch *scratch, gconstpointer unused)
{
	GThread *build = g_thread_new("build", run_build, scratch);

	UNTIL(says(scratch, "1.began", "\n"));
	LabLease *alone = lab_lease_take(scratch->env, LAB_LEASE_ALONE, 0, NULL);

	UNTIL(first_job_is_stopped(scratch));
	g_assert_true(lab_lease_was_kept(alone));
	lab_lease_release(alone);
	end_build(scratch, build);
}

static void *take_rounds(void *data)
{
	Scratch *scratch = data;

	while (!says(scratch, "served", "")) {
		g_autoptr(LabLease) alone = lab_lease_take(scratch->env, LAB_LEASE_ALONE, 0, NULL);

		touch(scratch, "timing");
		g_usleep(20000);
	}
	return NULL;
}

static void rounds_without_a_gap_let_a_build_through(Scratch *scratch, gconstpointer unused)
{
	LabCommand build = { .argv = LAB_ARGV("touch", "served"),
			     .cwd = scratch->dir,
			     .work = LAB_WORK_BUILD };
	GThread *threads[] = { g_thread_new("rounds", take_rounds, scratch),
			       g_thread_new("rounds", take_rounds, scratch) };

	UNTIL(says(scratch, "timing", ""));
	g_assert_true(lab_command_check(scratch->env, &build, NULL));
	g_thread_join(threads[0]);
	g_thread_join(threads[1]);
}

static void a_build_that_floods_the_jobserver_stalls_nobody(Scratch *scratch, gconstpointer unused)
{
	LabCommand flood = { .argv = LAB_ARGV("sh", "-c", "cat /dev/zero >&4 & sleep 1"),
			     .work = LAB_WORK_PARALLEL_BUILD };

	/* More tokens than a pipe holds. */
	scratch->env->jobs = 1 << 21;
	g_assert_true(lab_command_check(scratch->env, &flood, NULL));
}

static mode_t mode_of(const char *path)
{
	struct stat status;

	g_assert_no_errno(stat(path, &status));
	return status.st_mode & 07777;
}

static void the_folder_is_opened_to_all_unless_it_has_other_uses(Scratch *scratch,
								 gconstpointer unused)
{
	g_autofree char *table = g_build_filename(scratch->env->lease_dir, "leases-1", NULL);
	mode_t before = umask(077);

	g_assert_no_errno(mkdir(scratch->env->lease_dir, 0777));
	g_assert_true(is_free(scratch->env, 1));
	g_assert_cmpint(mode_of(scratch->env->lease_dir), ==, 01777);
	g_assert_cmpint(mode_of(table), ==, 0666);
	lab_text_set(&scratch->env->lease_dir, scratch->dir);
	g_assert_true(is_free(scratch->env, 1));
	g_assert_cmpint(mode_of(scratch->dir), ==, 0700);
	umask(before);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	SCRATCH_TEST("/a-stopped-round-holds-nobody-up-and-learns-of-it",
		     a_stopped_round_holds_nobody_up_and_learns_of_it);
	SCRATCH_TEST("/a-newcomer-says-whom-it-waits-for-and-goes-first",
		     a_newcomer_says_whom_it_waits_for_and_goes_first);
	SCRATCH_TEST("/leases-never-exceed-the-host", leases_never_exceed_the_host);
	SCRATCH_TEST("/a-lease-alone-keeps-out-a-process-with-more-cores",
		     a_lease_alone_keeps_out_a_process_with_more_cores);
	SCRATCH_TEST("/a-build-takes-the-cores-that-guests-leave",
		     a_build_takes_the_cores_that_guests_leave);
	SCRATCH_TEST("/a-build-pauses-for-a-round", a_build_pauses_for_a_round);
	SCRATCH_TEST("/the-folder-is-opened-to-all-unless-it-has-other-uses",
		     the_folder_is_opened_to_all_unless_it_has_other_uses);
	SCRATCH_TEST("/rounds-without-a-gap-let-a-build-through",
		     rounds_without_a_gap_let_a_build_through);
	SCRATCH_TEST("/a-build-that-floods-the-jobserver-stalls-nobody",
		     a_build_that_floods_the_jobserver_stalls_nobody);
	return g_test_run();
}
