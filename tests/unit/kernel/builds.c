/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "fixture.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static void describes_the_kernel(Fixture *f, const void *data)
{
	const LabBuild *made = build(f);

	g_assert_cmpstr(boot(f, made), ==, "1");
	g_assert_cmpstr(made->release, ==, "1.2.0");
	g_assert_cmpuint(strlen(made->build_id), ==, 40);
	g_assert_cmpstr(read_file(f, made->inputs), ==, HEADER "\nmm/main.c\nmm/memory.c\n");
	g_assert_cmpstr(lab_pairs_get(made->manifest, "patches"), ==, "");
	assert_holds(lab_pairs_get(made->manifest, "compiler"), "gcc");
}

static void hit_needs_no_workspace(Fixture *f, const void *data)
{
	const LabBuild *first = build(f);

	shell(f, "rm -r ../cache/workspaces");
	g_assert_cmpstr(build(f)->image, ==, first->image);
	g_assert_false(g_file_test(path_of(f, "cache/workspaces"), G_FILE_TEST_EXISTS));
}

static void rebuilds_only_what_changed(Fixture *f, const void *data)
{
	build(f);
	for (int value = 2; value < 4; value++) {
		set_value(f, value);
		const LabBuild *made = build(f);

		g_assert_cmpint(*boot(f, made) - '0', ==, value);
		g_assert_true(compiled(f, made, "mm/memory.o"));
		g_assert_false(compiled(f, made, "mm/main.o"));
	}
}

static void same_bytes_anywhere(Fixture *f, const void *data)
{
	build(f);
	set_value(f, 2);
	const LabBuild *incremental = build(f);

	f->env->ccache = FALSE;
	for (int confined = 0; confined < 2; confined++) {
		f->env->sandbox = confined;
		lab_text_set(&f->env->cache_dir, path_of(f, confined ? "a b:c" : "d e"));
		const LabBuild *clean = build(f);

		g_assert_true(compiled(f, clean, "mm/main.o"));
		g_assert_cmpstr(clean->image_sha256, ==, incremental->image_sha256);
	}
	shell(f, "rm -r \"$(readlink '../d e/workspaces/unconfined')\"");
}

static void compile_error_is_a_result(Fixture *f, const void *data)
{
	shell(f, "sed -i 's/return VALUE/return nothing/' mm/memory.c");
	const LabBuild *made = build(f);

	g_assert_cmpint(made->status, ==, LAB_BUILD_COMPILE_FAILED);
	g_assert_true(g_str_has_prefix(made->problem, "mm/memory.c:6: error: 'nothing'"));
	assert_holds(read_file(f, made->log), "return nothing");
	g_assert_null(made->image);
}

static void host_fault_is_not_cached(Fixture *f, const void *data)
{
	write_file(f, "tree/scripts/last.sh",
		   "[ -d tried ] && exit; mkdir tried; echo junk > mm/main.o\n"
		   "echo '../mm/main.c:1:1: fatal error: write: No space left on device'; exit 1");
	refuse(f, LAB_ERROR_FAILED, "No space left");
	g_assert_cmpstr(boot(f, build(f)), ==, "1");
}

static void missing_tool_is_named(Fixture *f, const void *data)
{
	write_file(f, "tree/scripts/last.sh", "no-such-tool\n");
	refuse(f, LAB_ERROR_FAILED, "no-such-tool: not found");
	f->request.compiler = "gcc-1";
	refuse(f, LAB_ERROR_FAILED, "gcc-1 is not installed");
}

static void survives_a_kill(Fixture *f, const void *confined)
{
	f->env->sandbox = confined != NULL;
	build(f);
	write_file(f, "tree/scripts/last.sh", "echo junk > mm/main.o; : > waiting; sleep 2");
	pid_t child = fork();

	if (!child)
		_exit(lab_kernel_build(f->env, &f->request, NULL) != NULL);
	shell(f, "until find ../cache -name waiting 2>/dev/null | grep -q .; do sleep .02; done");
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	write_file(f, "tree/scripts/last.sh", "");
	set_value(f, 5);
	g_assert_cmpstr(boot(f, build(f)), ==, "5");
}

static void survives_a_broken_sync(Fixture *f, const void *data)
{
	commit_tree(f);
	set_source(f, LAB_SOURCE_TREE, f->tree, "HEAD");
	build(f);
	set_value(f, 2);
	write_file(f, "tree/mm/zone.c", "int zone;\n");
	commit_tree(f);
	/* The sync replaces the header, then stops at the blob that is gone. */
	shell(f, "rm .git/objects/$(git rev-parse HEAD:mm/zone.c | sed 's|..|&/|')");
	refuse(f, LAB_ERROR_INPUT, "lacks the content of mm/zone.c");
	shell(f, "git reset -q --hard HEAD^ && echo >> mm/memory.c");
	set_source(f, LAB_SOURCE_TREE, f->tree, NULL);
	g_assert_cmpstr(boot(f, build(f)), ==, "1");
}

static void damage_in_a_workspace_is_mended(Fixture *f, const void *data)
{
	build(f);
	shell(f, "sleep .05; cd ../cache/workspaces/*/; : > objects/0/out/mm/main.o;"
		 "touch -r tree/mm/memory.c time; sed -i s/VALUE/12345/ tree/mm/memory.c;"
		 "touch -r time tree/mm/memory.c");
	set_value(f, 2);
	g_assert_cmpstr(boot(f, build(f)), ==, "2");
}

static void damage_deep_in_a_source_is_mended(Fixture *f, const void *data)
{
	shell(f, "tar cf ../tree.tar .");
	set_source(f, LAB_SOURCE_FILE, path_of(f, "tree.tar"), NULL);
	build(f);
	shell(f, "cd ../cache/sources/*/tree; sed s/VALUE/12345/ mm/memory.c > \"$OLDPWD/bad\";"
		 "cat \"$OLDPWD/bad\" > mm/memory.c");
	lab_strings_add(f->side->patches, value_patch(f, "v.patch", 1, 2), NULL);
	g_assert_cmpstr(boot(f, build(f)), ==, "2");
}

static void removed_source_leaves_no_object(Fixture *f, const void *data)
{
	build(f);
	shell(f, "rm mm/main.c");
	assert_holds(build(f)->problem, "No rule to make target");
}

static int take_first_workspace(Fixture *f)
{
	return lab_lock(f->env, path_of(f, "cache/workspaces/x86_64-1.2.lock"), "it", NULL);
}

static void new_header_hides_old(Fixture *f, const void *unseen)
{
	/* ccache distrusts files that have just been written. */
	build(f);
	shell(f, "sleep 1.1; rm -r ../cache/kernels ../cache/workspaces/*/objects");
	build(f);
	if (unseen)
		shell(f, "rm -r ../cache/workspaces");
	write_file(f, "tree/include/linux/value.h", "#define VALUE 7\n");
	g_assert_cmpstr(boot(f, build(f)), ==, "7");
}

static void warnings_follow_the_kernel(Fixture *f, const void *data)
{
	lab_strings_add(f->needed, "CONFIG_EXTRA=y", NULL);
	build(f);
	set_value(f, 2);
	const LabBuild *made = build(f);

	g_assert_false(compiled(f, made, "mm/extra.o"));
	g_assert_cmpuint(made->warnings->len, ==, 1);
	assert_holds(made->warnings->pdata[0], "mm/extra.c:2: #warning extra is old");
	assert_holds(read_file(f, made->inputs), "mm/extra.c");

	g_ptr_array_set_size(f->needed, 0);
	made = build(f);
	g_assert_false(compiled(f, made, "mm/main.o"));
	g_assert_cmpuint(made->warnings->len, ==, 0);
	g_assert_null(strstr(read_file(f, made->inputs), "mm/extra.c"));

	lab_strings_add(f->needed, "CONFIG_EXTRA=y", NULL);
	shell(f, "sed -i /warning/d mm/extra.c");
	g_assert_cmpuint(build(f)->warnings->len, ==, 0);
}

static void *build_in_thread(void *fixture)
{
	Fixture *f = fixture;

	return lab_kernel_build(f->env, &f->request, NULL);
}

static void concurrent_builds_share(Fixture *f, const void *data)
{
	GThread *other = g_thread_new("other", build_in_thread, f);
	g_autoptr(LabBuild) mine = build_in_thread(f);
	g_autoptr(LabBuild) theirs = g_thread_join(other);

	g_assert_cmpstr(boot(f, mine), ==, "1");
	g_assert_cmpstr(mine->image, ==, theirs->image);
}

static void busy_workspace_holds_nobody_up(Fixture *f, const void *data)
{
	const LabBuild *first = build(f);
	G_GNUC_UNUSED g_auto(LabFd) busy = take_first_workspace(f);

	lab_strings_add(f->needed, "CONFIG_EXTRA=y", NULL);
	set_value(f, 2);
	g_assert_cmpstr(boot(f, build(f)), ==, "2");
	g_assert_cmpstr(boot(f, first), ==, "1");
	assert_holds(read_file(f, "cache/workspaces/x86_64-1.2/tree/" HEADER), "VALUE 1");
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	fixture_add("/describes-the-kernel", NULL, describes_the_kernel);
	fixture_add("/hit-needs-no-workspace", NULL, hit_needs_no_workspace);
	fixture_add("/rebuilds-only-what-changed", NULL, rebuilds_only_what_changed);
	fixture_add("/same-bytes-anywhere", NULL, same_bytes_anywhere);
	fixture_add("/compile-error-is-a-result", NULL, compile_error_is_a_result);
	fixture_add("/host-fault-is-not-cached", NULL, host_fault_is_not_cached);
	fixture_add("/missing-tool-is-named", NULL, missing_tool_is_named);
	fixture_add("/survives-a-kill/confined", "", survives_a_kill);
	fixture_add("/survives-a-kill/unconfined", NULL, survives_a_kill);
	fixture_add("/survives-a-broken-sync", NULL, survives_a_broken_sync);
	fixture_add("/damage-in-a-workspace-is-mended", NULL, damage_in_a_workspace_is_mended);
	fixture_add("/damage-deep-in-a-source-is-mended", NULL, damage_deep_in_a_source_is_mended);
	fixture_add("/removed-source-leaves-no-object", NULL, removed_source_leaves_no_object);
	fixture_add("/new-header-hides-old/in-place", NULL, new_header_hides_old);
	fixture_add("/new-header-hides-old/in-a-new-workspace", "", new_header_hides_old);
	fixture_add("/busy-workspace-holds-nobody-up", NULL, busy_workspace_holds_nobody_up);
	fixture_add("/warnings-follow-the-kernel", NULL, warnings_follow_the_kernel);
	fixture_add("/concurrent-builds-share", NULL, concurrent_builds_share);
	return g_test_run();
}
