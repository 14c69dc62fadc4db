/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The real apt, against an archive on loopback. */
#include "support.h"

#define MIRROR ". '" LAB_SOURCE_DIR "/tests/unit/fetch/mirror.sh'; "

static void make_mirror(Scratch *s, const char *packages)
{
	shell(s, MIRROR "host %s; %s; publish", s->server->url, packages);
	g_setenv("APT_CONFIG", path_of(s, "host/main.conf"), TRUE);
	lab_text_set(&s->env->debian_mirror, url_of(s, "debian"));
}

/* "NAME VERSION SUITE", or NULL. */
static const char *fetch(Scratch *s, const char *name, const char *version)
{
	g_autoptr(LabPackage) package =
		lab_fetch_package(s->env, lab_arch_find("arm64"), name, version, NULL, &s->error);

	if (!package) {
		g_test_message("%s", s->error->message);
		return NULL;
	}
	g_assert_cmpstr(shell(s, "dpkg-deb --field '%s' Version", package->path), ==,
			package->version);
	return keep(s, g_strjoin(" ", package->name, package->version, package->suite, NULL));
}

static void versions_and_metapackages_are_resolved(Scratch *s)
{
	make_mirror(s, "package bookworm tool 1:1.9; package bookworm-security tool 1:1.10~a+b;"
		       "package bookworm linux-image-arm64 2 'tool, linux-image-2-arm64 (= 2)';"
		       "package bookworm linux-image-2-arm64 2 tool;"
		       "package bookworm-updates linux-image-2-arm64 3 tool");
	g_assert_cmpstr(fetch(s, "tool", NULL), ==, "tool 1:1.10~a+b bookworm-security");
	g_assert_cmpstr(fetch(s, "tool", "1:1.9"), ==, "tool 1:1.9 bookworm");
	g_assert_cmpstr(fetch(s, "linux-image-arm64", NULL), ==, "linux-image-2-arm64 2 bookworm");
	g_assert_null(fetch(s, "too.", NULL));
	assert_failed(s, LAB_ERROR_NOT_FOUND, "no such package");
	g_assert_null(fetch(s, "-oDebug=1", NULL));
	assert_failed(s, LAB_ERROR_INPUT, "not the name");
	g_assert_cmpstr(shell(s, "find . -name hooked; find host -newer host/sources.list"), ==,
			"");
}

static void a_warm_call_needs_no_apt(Scratch *s)
{
	const char *path = keep(s, g_strdup(g_getenv("PATH")));
	const LabArch *arch = lab_arch_find("arm64");

	make_mirror(s, "package bookworm tool 1");
	fetch(s, "tool", NULL);
	fetch(s, "tool", "0");
	assert_failed(s, LAB_ERROR_NOT_FOUND, "no such version");
	g_setenv("PATH", s->dir, TRUE);
	g_autoptr(LabPackage) package =
		lab_fetch_package(s->env, arch, "tool", NULL, NULL, &s->error);

	g_assert_nonnull(package);
	fetch(s, "tool", "0");
	assert_failed(s, LAB_ERROR_NOT_FOUND, "no such version");
	fetch(s, "other", NULL);
	assert_failed(s, LAB_ERROR_NOT_FOUND, "install apt");
	g_setenv("PATH", path, TRUE);
}

static void the_newest_is_looked_up_daily(Scratch *s)
{
	make_mirror(s, "package bookworm tool 1");
	fetch(s, "tool", NULL);
	fetch(s, "tool", "1");
	shell(s, MIRROR "rm www/debian/pool/*/*; package bookworm tool 2; publish");
	g_assert_cmpstr(fetch(s, "tool", NULL), ==, "tool 1 bookworm");
	shell(s, MIRROR "age");
	g_assert_cmpstr(fetch(s, "tool", NULL), ==, "tool 2 bookworm");
	g_assert_cmpstr(fetch(s, "tool", "1"), ==, "tool 1 bookworm");
	shell(s, MIRROR "age; rm -r www/* the*/apt");
	g_assert_cmpstr(fetch(s, "tool", NULL), ==, "tool 2 bookworm");
}

static void a_file_that_is_gone_refreshes_the_index(Scratch *s)
{
	make_mirror(s, "package bookworm tool 1; package bookworm other 1");
	fetch(s, "other", NULL);
	shell(s, MIRROR "rm www/debian/pool/*/tool*; package bookworm tool 2; publish");
	g_assert_cmpstr(fetch(s, "tool", NULL), ==, "tool 2 bookworm");
	g_assert_cmpint(server_count(s->server, "tool_1_"), ==, 1);
}

static void what_is_not_signed_is_refused(Scratch *s)
{
	make_mirror(s, "package bookworm tool 1");
	shell(s, "mv host/trusted.gpg.d/archive.gpg .");
	g_assert_null(fetch(s, "tool", NULL));
	assert_failed(s, LAB_ERROR_NOT_FOUND, "not signed");
	shell(s, "mv archive.gpg host/trusted.gpg.d; for f in www/debian/pool/*/*; do echo >> $f; "
		 "done");
	g_assert_null(fetch(s, "tool", NULL));
	assert_failed(s, LAB_ERROR_FAILED, "SHA-256");
}

static void the_hosts_mirror_list_and_proxy_are_used(Scratch *s)
{
	Server *proxy = server_new(s->server->root);

	make_mirror(s, "package bookworm tool 1");
	g_clear_pointer(&s->env->debian_mirror, g_free);
	shell(s, ": > host/sources.list");
	g_assert_null(fetch(s, "tool", NULL));
	assert_failed(s, LAB_ERROR_NOT_FOUND, "LABCTL_DEBIAN_MIRROR");
	shell(s,
	      "printf '# a list\\n%s/debian/\\tpriority:1\\n' > list;"
	      "echo \"deb [arch=arm64] mirror+file:$PWD/list bookworm main\" > host/sources.list;"
	      "echo 'Acquire::http::Proxy \"%s\";' > host/apt.conf.d/proxy; apt-get -qq update",
	      s->server->url, proxy->url);
	g_assert_cmpstr(fetch(s, "tool", NULL), ==, "tool 1 bookworm");
	g_assert_cmpint(server_count(proxy, ".deb HTTP"), ==, 1);
	g_assert_cmpint(server_count(s->server, "GET"), ==, 0);
	server_free(proxy);
}

static void a_root_is_merged_and_self_contained(Scratch *s)
{
	g_autoptr(LabStrings) names = lab_strings_new();
	g_autoptr(LabStrings) used = lab_strings_new();
	const LabArch *arch = lab_arch_find("arm64");

	make_mirror(s,
		    "mkdir -p new/lib/a new/usr/lib/a; echo library > new/lib/a/x.1;"
		    "ln -s /lib/a/x.1 new/usr/lib/a/x.1; ln -s ../../usr/share/libx new/lib/a/v;"
		    "package bookworm libx 7;"
		    "mkdir -p new/usr/lib; ln -s usr/lib new/lib; ln -s /lib/a/x.1 new/usr/lib/x;"
		    "package bookworm libx-dev 1 'libx, libc6-dev | libc-dev, debconf-2.0, "
		    "init-system-helpers'");
	lab_strings_add(names, "libx-dev", NULL);
	const char *root = keep(s, lab_fetch_root(s->env, arch, names, TRUE, used, &s->error));

	g_assert_no_error(s->error);
	g_assert_cmpstr(keep(s, lab_strings_join(used, " ")), ==, "libx=7 libx-dev=1");
	g_assert_cmpstr(shell(s, "cd '%s'; cat lib/x usr/lib/a/v; readlink lib usr/lib/x", root),
			==, "library\n7\nusr/lib\na/x.1");
	root = keep(s, lab_fetch_root(s->env, arch, names, FALSE, NULL, &s->error));
	g_assert_cmpstr(shell(s, "ls '%s/usr/share'", root), ==, "libx-dev");
}

static void a_stopped_apt_holds_nobody_up(Scratch *s)
{
	make_mirror(s, "package bookworm one 1; package bookworm two 2");
	fetch(s, "one", NULL);
	stop_with_locks(s, "apt");
	g_assert_cmpstr(fetch(s, "two", NULL), ==, "two 2 bookworm");
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	TEST(versions_and_metapackages_are_resolved);
	TEST(a_warm_call_needs_no_apt);
	TEST(the_newest_is_looked_up_daily);
	TEST(a_file_that_is_gone_refreshes_the_index);
	TEST(what_is_not_signed_is_refused);
	TEST(the_hosts_mirror_list_and_proxy_are_used);
	TEST(a_root_is_merged_and_self_contained);
	TEST(a_stopped_apt_holds_nobody_up);
	return g_test_run();
}
