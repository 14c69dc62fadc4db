/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The compiler that a report names is the one that make runs. */
#include "fixture.h"

/* opt/bin/ has the host's tools under a prefix. Its gcc is release 15, and says when it compiles.
 */
static void install_toolchain(Fixture *f, const char *prefix)
{
	g_autofree char *script = g_strdup_printf(
		"mkdir -p ../opt/bin; cd ../opt/bin\n"
		"for tool in ld ar strip; do ln -s /usr/bin/$tool %s$tool; done\n"
		"cat >%sgcc <<'END'\n#!/bin/sh\n"
		"[ \"$1\" != --version ] || exec echo 'gcc (own) 15.1.0'\n"
		"echo \"own gcc $1\"; exec /usr/bin/gcc \"$@\"\nEND\nchmod +x ./*gcc",
		prefix, prefix);

	shell(f, script);
}

static void assert_built_by_it(Fixture *f)
{
	const LabBuild *made = build(f);

	g_assert_cmpstr(lab_pairs_get(made->manifest, "compiler"), ==, "gcc (own) 15.1.0");
	assert_holds(read_file(f, made->log), "own gcc -std=gnu11");
	g_assert_cmpstr(boot(f, made), ==, "1");
}

static void set_prefix(Fixture *f, const char *prefix)
{
	g_hash_table_insert(f->env->arch_settings,
			    lab_arch_variable(f->request.arch, "cross_compile"),
			    g_strdup(path_of(f, prefix)));
}

static void a_prefix_from_the_settings(Fixture *f, const void *data)
{
	install_toolchain(f, "other-");
	set_prefix(f, "opt/bin/other-");
	assert_built_by_it(f);
}

static void a_chain_of_links_on_the_path(Fixture *f, const void *data)
{
	g_autofree char *prefix = g_strconcat(f->request.arch->triplet, "-", NULL);
	g_autofree char *before = g_strdup(g_getenv("PATH"));
	g_autofree char *path = g_strconcat(path_of(f, "links"), ":", before, NULL);

	install_toolchain(f, prefix);
	shell(f, "cd ..; mkdir links between; ln -s \"$PWD\"/opt/bin/* between\n"
		 "cd links; ln -s ../between/* .");
	g_setenv("PATH", path, TRUE);
	assert_built_by_it(f);
	g_setenv("PATH", before, TRUE);
}

static void a_wrapper_whose_compiler_the_sandbox_lacks(Fixture *f, const void *data)
{
	install_toolchain(f, "other-");
	shell(f, "cd ..; mkdir wrappers; ln -s /usr/bin/ld wrappers/my-ld\n"
		 "printf '#!/bin/sh\\nPATH=%s/opt/bin:/usr/bin\\nother-gcc \"$@\" || /usr/bin/gcc "
		 "\"$@\"\\n' "
		 "\"$PWD\" >wrappers/my-gcc; chmod +x wrappers/my-gcc");
	set_prefix(f, "wrappers/my-");
	refuse(f, LAB_ERROR_FAILED, "a build would get this in its place");
}

static void a_wrapper_that_gets_another_compiler(Fixture *f, const void *data)
{
	install_toolchain(f, "other-");
	set_prefix(f, "opt/bin/other-");
	/* ccache distrusts files that have just been written. */
	shell(f, "sleep 1.1");
	build(f);
	shell(f,
	      "cd ../opt/bin; cp -p other-gcc was\n"
	      "sed 's/15.1.0/15.2.0/; s/own gcc/new gcc/' was >other-gcc; touch -r was other-gcc");
	g_assert_null(strstr(read_file(f, build(f)->log), "own gcc"));
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	fixture_add("/a-prefix-from-the-settings", NULL, a_prefix_from_the_settings);
	fixture_add("/a-chain-of-links-on-the-path", NULL, a_chain_of_links_on_the_path);
	fixture_add("/a-wrapper-whose-compiler-the-sandbox-lacks", NULL,
		    a_wrapper_whose_compiler_the_sandbox_lacks);
	fixture_add("/a-wrapper-that-gets-another-compiler", NULL,
		    a_wrapper_that_gets_another_compiler);
	return g_test_run();
}
