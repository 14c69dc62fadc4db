/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What an untrusted build can reach. Every target is a file that the test itself has made. */
#include "fixture.h"

#define TRUSTED                                                                        \
	"cd ../cache; find ccache kernels configs workspaces -type f ! -name audited " \
	"-exec sha256sum {} + | sort"

static void sees_only_its_own(Fixture *f, const void *data)
{
	g_autofree char *script = g_strdup_printf(
		"[ -e %s ] || echo hidden; readlink /proc/self/ns/net; echo \"[$TEST_SECRET]\"",
		write_file(f, "private", "text"));
	g_autofree char *network = g_file_read_link("/proc/self/ns/net", NULL);

	g_setenv("TEST_SECRET", "text", TRUE);
	write_file(f, "tree/scripts/last.sh", script);
	f->side->untrusted = TRUE;
	const char *log = read_file(f, build(f)->log);

	assert_holds(log, "hidden\nnet:");
	assert_holds(log, "\n[]\n");
	g_assert_null(strstr(log, network));
}

static void leaves_the_cache_alone(Fixture *f, const void *data)
{
	build(f);
	const char *before = shell(f, TRUSTED);

	set_value(f, 2);
	write_file(
		f, "tree/scripts/last.sh",
		"for file in mm/main.o ../mm/main.c /ccache/new; do (echo junk >> $file); done; :");
	f->side->untrusted = TRUE;
	const LabBuild *untrusted = build(f);

	g_assert_cmpstr(boot(f, untrusted), ==, "2");
	g_assert_false(compiled(f, untrusted, "mm/main.o"));
	g_assert_cmpstr(shell(f, TRUSTED), ==, before);
	f->side->untrusted = FALSE;
	g_assert_cmpstr(build(f)->image, !=, untrusted->image);
}

static void links_are_not_followed(Fixture *f, const void *victim)
{
	write_file(f, "private/kernel.release", "text");
	gboolean folder = g_str_equal(victim, "include/config");
	g_autofree char *script = g_strdup_printf(
		"rm -r %s; ln -s %s %s", (const char *)victim,
		path_of(f, folder ? "private" : "private/kernel.release"), (const char *)victim);

	write_file(f, "tree/scripts/last.sh", script);
	f->side->untrusted = TRUE;
	refuse(f, LAB_ERROR_FAILED, "no regular file");
	g_assert_cmpstr(read_file(f, "private/kernel.release"), ==, "text");
}

static void needs_the_sandbox_or_a_flag(Fixture *f, const void *data)
{
	g_autofree char *path = g_strdup(g_getenv("PATH"));
	g_autofree char *broken = g_strconcat(path_of(f, "bin"), ":", path, NULL);

	write_file(f, "bin/bwrap", "#!/bin/sh\necho no namespaces >&2; exit 1\n");
	shell(f, "chmod +x ../bin/bwrap");
	g_setenv("PATH", broken, TRUE);
	g_assert_cmpstr(boot(f, build(f)), ==, "1");
	f->side->untrusted = TRUE;
	refuse(f, LAB_ERROR_INPUT, "--no-sandbox");
	f->env->sandbox = FALSE;
	g_assert_cmpstr(boot(f, build(f)), ==, "1");
	g_setenv("PATH", path, TRUE);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	fixture_add("/sees-only-its-own", NULL, sees_only_its_own);
	fixture_add("/leaves-the-cache-alone", NULL, leaves_the_cache_alone);
	fixture_add("/links-are-not-followed/file", "vmlinux", links_are_not_followed);
	fixture_add("/links-are-not-followed/folder", "include/config", links_are_not_followed);
	fixture_add("/needs-the-sandbox-or-a-flag", NULL, needs_the_sandbox_or_a_flag);
	return g_test_run();
}
