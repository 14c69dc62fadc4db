/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "support.h"

static gboolean unpack(Scratch *s, const char *name)
{
	return lab_fetch_unpack(s->env, path_of(s, name), path_of(s, "out"), &s->error);
}

static void modes_and_links_are_kept(Scratch *s)
{
	shell(s, "mkdir -p t/d real; ln -s real out; cd t; echo a > d/plain; echo b > run; "
		 "chmod 4700 run; ln -s /nowhere link; ln run same; mkfifo fifo; echo c > é; "
		 "chmod 555 d; tar --format=pax -cJf ../t.tar.xz .");
	g_assert_true(unpack(s, "t.tar.xz"));
	g_assert_cmpstr(shell(s,
			      "cd out; cat d/plain same é; readlink link; "
			      "find . -perm /7000 -o -type p; find run d -maxdepth 0 -perm -700; "
			      "find d/plain -perm /111"),
			==, "a\nb\nc\n/nowhere\nrun\nd");
}

static void nothing_climbs_out(Scratch *s)
{
	static const char *const makers[] = {
		"tar -cPf bad.tar --transform 's,^f,../victim/f,' f",
		"tar -cPf bad.tar --transform \"s,^f,$PWD/victim/f,\" f",
		"tar -cf bad.tar --transform 's,^f,door/f,' door f",
		"tar -cPf bad.tar --transform 's,^f,../victim/old,RS' f hard",
		"tar -cPf bad.tar --transform 's,^f,door/old,RS' door f hard",
	};

	shell(s, "mkdir victim; echo old > victim/old; echo new > f; ln f hard; "
		 "ln -s $PWD/victim door; ln -s $PWD/victim/old trap");
	for (gsize i = 0; i < G_N_ELEMENTS(makers); i++) {
		shell(s, "rm -rf out; %s", makers[i]);
		g_assert_false(unpack(s, "bad.tar"));
		assert_failed(s, LAB_ERROR_INPUT, "bad.tar");
	}
	shell(s, "tar -cf twice.tar --transform 's,^f,trap,' trap f");
	g_assert_true(unpack(s, "twice.tar"));
	g_assert_cmpstr(shell(s, "cat out/trap victim/*; stat -c %%h victim/old"), ==,
			"new\nold\n1");
}

static void a_damaged_archive_fails(Scratch *s)
{
	shell(s, "seq 300000 > f; tar -cf t.tar f; xz -0k t.tar; gzip -k t.tar; "
		 "truncate -s -9000 t.tar.gz; truncate -s 900000 t.tar; truncate -s -4 t.tar.xz");
	for (const char *const *name = LAB_ARGV("t.tar", "t.tar.gz", "t.tar.xz", "f"); *name;
	     name++) {
		g_assert_false(unpack(s, *name));
		assert_failed(s, LAB_ERROR_INPUT, *name);
	}
}

static void unpacking_can_be_interrupted(Scratch *s)
{
	shell(s, "truncate -s 20M f; tar -czf t.tgz f");
	g_cancellable_cancel(s->env->cancel);
	g_assert_false(unpack(s, "t.tgz"));
	assert_failed(s, LAB_ERROR_CANCELLED, "interrupted");
}

static void files_are_told_apart_by_content(Scratch *s)
{
	shell(s, "echo 2.0 > debian-binary; seq 999 > f; tar -czf data.tar.gz f; ar rc a "
		 "debian-binary "
		 "data.tar.gz; ar rc b f; gzip -k f; truncate -s 4096 zeros; : > empty");
	g_assert_cmpint(lab_fetch_file_type(path_of(s, "a")), ==, LAB_FILE_DEB);
	g_assert_cmpint(lab_fetch_file_type(path_of(s, "data.tar.gz")), ==, LAB_FILE_TARBALL);
	for (const char *const *name = LAB_ARGV("b", "f", "f.gz", "zeros", "empty", "www", "none");
	     *name; name++)
		g_assert_cmpint(lab_fetch_file_type(path_of(s, *name)), ==, LAB_FILE_OTHER);
	g_assert_true(unpack(s, "a"));
	shell(s, "cmp f out/f");
}

static void compression_is_undone(Scratch *s)
{
	shell(s, "seq 99999 > f; gzip -k f; xz -0k f; head -c -99 f.xz > cut; : > empty");
	for (const char *const *name = LAB_ARGV("f", "f.gz", "f.xz", "empty"); *name; name++) {
		g_assert_true(lab_fetch_decompress(path_of(s, *name), path_of(s, "to"), &s->error));
		shell(s, "cmp to %s; rm to", **name == 'f' ? "f" : "empty");
	}
	g_assert_false(lab_fetch_decompress(path_of(s, "cut"), path_of(s, "to"), &s->error));
	assert_failed(s, LAB_ERROR_INPUT, "cut");
	g_assert_cmpstr(shell(s, "find . -name 'to*'"), ==, "");
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	TEST(modes_and_links_are_kept);
	TEST(nothing_climbs_out);
	TEST(a_damaged_archive_fails);
	TEST(unpacking_can_be_interrupted);
	TEST(files_are_told_apart_by_content);
	TEST(compression_is_undone);
	return g_test_run();
}
