/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Builds that several caches share: whole, or object by object through ccache. */
#include "fixture.h"

#define STORED "cd ../storage; find . -type f -exec sha256sum {} + | sort"
#define REMOTE_HITS                                                                                \
	"CCACHE_DIR=../cache/ccache ccache --print-stats | awk '/^remote_storage_hit/ { print $2 " \
	"}'"

/* In place of labd: the folder storage/ beside the cache. */
static char *stored(const LabEnv *env, const char *kind, const char *key)
{
	return g_strdup_printf("%s/../storage/%s-%s", env->cache_dir, kind, key);
}

static gboolean copy(const LabEnv *env, const char *from, const char *to, GError **error)
{
	return lab_command_check(
		env, &(LabCommand){ .argv = LAB_ARGV("cat"), .input = from, .output = to }, error);
}

static gboolean download(const LabEnv *env, const char *kind, const char *key, const char *file,
			 GError **error)
{
	g_autofree char *path = stored(env, kind, key);

	return g_file_test(path, G_FILE_TEST_EXISTS) && copy(env, path, file, error);
}

static gboolean upload(const LabEnv *env, const char *kind, const char *key, const char *file,
		       GError **error)
{
	g_autofree char *path = stored(env, kind, key);

	return copy(env, file, path, error);
}

/* Builds with leave to write, and gives the image's hash and an empty cache. */
static const char *share_one(Fixture *f)
{
	f->env->sharing = g_memdup2(&(LabSharing){ download, upload, FALSE }, sizeof(LabSharing));
	lab_text_set(&f->env->share, "write");
	shell(f, "mkdir ../storage");
	const char *sum = build(f)->image_sha256;

	shell(f, "rm -r ../cache");
	return sum;
}

static void a_kernel_is_built_once(Fixture *f, const void *data)
{
	const char *sum = share_one(f);
	const LabBuild *fetched = build(f);

	g_assert_cmpstr(fetched->image_sha256, ==, sum);
	g_assert_cmpstr(boot(f, fetched), ==, "1");
	g_assert_false(g_file_test(path_of(f, "cache/workspaces"), G_FILE_TEST_EXISTS));
}

static void only_trusted_successes_are_written(Fixture *f, const void *data)
{
	share_one(f);
	const char *before = shell(f, STORED);

	f->side->untrusted = TRUE;
	set_value(f, 2);
	g_assert_cmpstr(boot(f, build(f)), ==, "2");
	f->side->untrusted = FALSE;
	lab_text_set(&f->env->share, "read");
	set_value(f, 3);
	g_assert_cmpstr(boot(f, build(f)), ==, "3");
	lab_text_set(&f->env->share, "write");
	write_file(f, "tree/" HEADER, "#error no\n");
	g_assert_cmpint(build(f)->status, ==, LAB_BUILD_COMPILE_FAILED);
	g_assert_cmpstr(shell(f, STORED), ==, before);
}

static void a_damaged_kernel_is_built_anew(Fixture *f, const void *damage)
{
	const char *sum = share_one(f);
	g_autofree char *script =
		g_strdup_printf("mkdir ../open; cd ../open; tar xf ../storage/kernels-*; %s; "
				"tar cf ../storage/kernels-* .",
				(const char *)damage);

	shell(f, script);
	g_assert_cmpstr(build(f)->image_sha256, ==, sum);
	g_assert_true(f->env->sharing->given_up);
	g_assert_true(g_file_test(path_of(f, "cache/workspaces"), G_FILE_TEST_EXISTS));
}

/* Gives the server, or NULL for a plain folder. */
static LabChild *use_storage(Fixture *f, gboolean http)
{
	/* ccache distrusts files that have just been written. */
	shell(f, "mkdir ../storage; sleep 1.1");
	LabCommand serve = { .argv = LAB_ARGV("python3",
					      LAB_SOURCE_DIR "/tests/unit/kernel/storage.py"),
			     .cwd = path_of(f, "storage"),
			     .log = "/dev/null" };
	LabChild *server = http ? lab_child_start(&serve, NULL) : NULL;

	g_setenv("no_proxy", "*", TRUE);
	lab_text_set(&f->env->ccache_remote,
		     http ? shell(f, "until [ -s ../url ]; do sleep 0.02; done; cat ../url") :
			    path_of(f, "storage"));
	return server;
}

static void objects_come_from_the_remote_ccache(Fixture *f, const void *http)
{
	G_GNUC_UNUSED g_autoptr(LabChild) server = use_storage(f, http != NULL);
	const char *sum = build(f)->image_sha256;

	g_assert_cmpstr(shell(f, REMOTE_HITS), ==, "0");
	shell(f, "rm -r ../cache");
	g_assert_cmpstr(build(f)->image_sha256, ==, sum);
	g_assert_cmpstr(shell(f, REMOTE_HITS), !=, "0");
}

static void an_untrusted_build_only_reads_it(Fixture *f, const void *http)
{
	G_GNUC_UNUSED g_autoptr(LabChild) server = use_storage(f, http != NULL);

	/* The object is compiled as Kbuild's are, but the log tells where it came from. */
	write_file(f, "tree/scripts/last.sh",
		   "export CCACHE_LOGFILE=/dev/stdout; echo 'int a;' >a.c; touch -d yesterday a.c\n"
		   "ccache gcc -c a.c");
	build(f);
	const char *before = shell(f, STORED);

	shell(f, "rm -r ../cache; cat >>scripts/last.sh <<'END'\n"
		 "\nunset CCACHE_READONLY; export CCACHE_DIR=/tmp/own\n"
		 "export CCACHE_REMOTE_STORAGE=${CCACHE_REMOTE_STORAGE%|read-only}\n"
		 "echo 'int b;' >b.c; ccache gcc -c b.c\nEND");
	f->side->untrusted = TRUE;
	set_value(f, 2);
	const LabBuild *made = build(f);

	g_assert_cmpstr(boot(f, made), ==, "2");
	assert_holds(read_file(f, made->log), "Result: remote_storage_hit");
	g_assert_cmpstr(shell(f, STORED), ==, before);
}

static void a_storage_that_is_down_is_passed_over(Fixture *f, const void *data)
{
	lab_child_free(use_storage(f, TRUE));
	g_assert_cmpstr(boot(f, build(f)), ==, "1");
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	fixture_add("/a-kernel-is-built-once", NULL, a_kernel_is_built_once);
	fixture_add("/only-trusted-successes-are-written", NULL,
		    only_trusted_successes_are_written);
	fixture_add("/damaged/image", "echo >>image", a_damaged_kernel_is_built_anew);
	fixture_add("/damaged/link", "ln -sf ../../../url log", a_damaged_kernel_is_built_anew);
	fixture_add("/damaged/name", "sed -i 's|\"vmlinux\" *,|\"../x\",|' build.json",
		    a_damaged_kernel_is_built_anew);
	fixture_add("/ccache/folder", NULL, objects_come_from_the_remote_ccache);
	fixture_add("/ccache/http", "", objects_come_from_the_remote_ccache);
	fixture_add("/ccache/untrusted/folder", NULL, an_untrusted_build_only_reads_it);
	fixture_add("/ccache/untrusted/http", "", an_untrusted_build_only_reads_it);
	fixture_add("/ccache/down", NULL, a_storage_that_is_down_is_passed_over);
	return g_test_run();
}
