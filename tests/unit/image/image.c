/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The real toolchain, on a host without a Debian mirror and with stand-ins for busybox and agent.
 */
#include "lab/image.h"

#include <archive.h>
#include <archive_entry.h>

typedef struct {
	char *dir;
	char *tools; /* PATH as it was */
	LabEnv *env;
	LabScenario *scenario;
	const char *sysroot;
	const LabImageTests *tests;
	LabStrings *owned;
	char *image;
	char *id;
	GError *error;
} Lab;

static const char *keep(Lab *lab, char *text)
{
	g_assert_no_error(lab->error);
	g_ptr_array_add(lab->owned, text);
	return text;
}

static const char *path_of(Lab *lab, const char *name)
{
	return keep(lab, g_build_filename(lab->dir, name, NULL));
}

static const char *shell(Lab *lab, const char *script)
{
	LabCommand command = { .argv = LAB_ARGV("sh", "-ec", script), .cwd = lab->dir };

	return keep(lab, lab_command_output(lab->env, &command, &lab->error));
}

static void put(Lab *lab, const char *name, const char *text)
{
	const char *path = path_of(lab, name);

	g_assert_true(lab_dir_make(keep(lab, g_path_get_dirname(path)), NULL));
	g_assert_true(lab_file_write(path, text, -1, NULL));
}

static LabProgram *add_program(Lab *lab, const char *name, const char *source)
{
	LabProgram *program = lab_program_new();

	program->name = g_strdup(name);
	if (name)
		lab_strings_add(program->sources, path_of(lab, source), NULL);
	else
		program->makefile = g_strdup(path_of(lab, source));
	g_ptr_array_add(lab->scenario->programs, program);
	return program;
}

static const char *build(Lab *lab)
{
	g_clear_pointer(&lab->id, g_free);
	g_free(lab->image);
	lab->image = lab_image_build(lab->env, lab->scenario, lab->sysroot, lab->tests, &lab->id,
				     &lab->error);
	return lab->image ? keep(lab, g_strdup(lab->id)) : NULL;
}

static void assert_refused(Lab *lab, LabErrorCode code, const char *words)
{
	g_assert_null(build(lab));
	g_assert_error(lab->error, LAB_ERROR, (int)code);
	if (!strstr(lab->error->message, words))
		g_error("'%s' is not in '%s'", words, lab->error->message);
	g_clear_error(&lab->error);
}

/* "MODE PATH" lines of the archive at `offset`. Its programs are written to the folder got/. */
static const char *members(Lab *lab, const char *path, gsize offset)
{
	gsize length;
	g_autofree char *bytes = lab_file_read(path, LAB_GIB, &length, &lab->error);
	struct archive *reader = archive_read_new();
	GString *list = g_string_new("\n");

	archive_read_support_format_cpio(reader);
	g_assert_cmpint(archive_read_open_memory(reader, bytes + offset, length - offset), ==, 0);
	for (struct archive_entry *entry; archive_read_next_header(reader, &entry) == 0;) {
		const char *name = archive_entry_pathname(entry);

		g_string_append_printf(list, "%o %s\n", archive_entry_mode(entry), name);
		if (!g_str_has_prefix(name, "lab/bin/"))
			continue;
		archive_entry_copy_pathname(
			entry, keep(lab, g_strconcat(lab->dir, "/got", strrchr(name, '/'), NULL)));
		g_assert_cmpint(archive_read_extract(reader, entry, 0), ==, ARCHIVE_OK);
	}
	archive_read_free(reader);
	return keep(lab, g_string_free(list, FALSE));
}

static const char *listing(Lab *lab)
{
	build(lab);
	g_assert_no_error(lab->error);
	return members(lab, lab->image, 0);
}

/* Guests of the host's own architecture have programs that run here. */
static const char *run(Lab *lab, const char *script)
{
	listing(lab);
	return shell(lab, script);
}

static void the_root_is_laid_out(Lab *lab)
{
	shell(lab, "mkdir -p data/deep self/mm; : > data/deep/f; : > run.sh; : > self/mm/cow;"
		   "chmod 700 run.sh self/mm/cow; ln -s ../run.sh data/link");
	lab_strings_add(lab->scenario->files, path_of(lab, "data/"), path_of(lab, "run.sh"), NULL);
	g_autoptr(GPtrArray) folders = lab_pair_list();
	g_autoptr(LabStrings) path = lab_strings_new();

	lab_pairs_set(folders, "/lab/kselftest", path_of(lab, "self"));
	lab->tests = &(LabImageTests){ folders, path };
	const char *list = listing(lab);

	for (const char *const *line =
		     LAB_ARGV("\n20600 dev/console\n", "\n41777 tmp\n", "\n120777 bin\n",
			      "\n120777 usr/bin/sh\n", "\n120777 lab/busybox/sync\n",
			      "\n100644 lab/work/data/deep/f\n", "\n100755 lab/work/data/link\n",
			      "\n100755 lab/work/run.sh\n", "\n100755 lab/kselftest/mm/cow\n");
	     *line; line++)
		g_assert_nonnull(strstr(list, *line));
	g_assert_true(g_str_has_suffix(list, " init\n"));
	g_assert_cmpstr(lab->id, ==, keep(lab, lab_file_sha256(lab->image, NULL)));
}

static void equal_inputs_give_equal_bytes(Lab *lab)
{
	const char *ids[2];

	for (int i = 0; i < 2; i++) {
		const char *home = i ? "elsewhere" : "here";
		const char *source = keep(lab, g_strconcat(home, "/p.c", NULL));
		const char *makefile = keep(lab, g_strconcat(home, "/Makefile", NULL));

		put(lab, source, "#include <stdio.h>\nint main(){puts(__FILE__ __TIME__);}");
		put(lab, makefile, "p:\n");
		lab_text_set(&lab->scenario->path, path_of(lab, source));
		lab_text_set(&lab->env->cache_dir,
			     keep(lab, g_strconcat(lab->dir, "/cache-", home, NULL)));
		g_ptr_array_set_size(lab->scenario->programs, 0);
		add_program(lab, "q", source);
		add_program(lab, NULL, makefile);
		ids[i] = build(lab);
	}
	g_assert_nonnull(ids[0]);
	g_assert_cmpstr(ids[0], ==, ids[1]);
}

static void every_input_of_a_program_counts(Lab *lab)
{
	LabProgram *program = add_program(lab, "p", "p.c");

	put(lab, "p.c",
	    "#include <stdio.h>\n#include \"a.h\"\nint f(void), g(void); extern char t[];"
	    "int main(){printf(\"%d%d%d%s\", A, f(), g(), t);}");
	put(lab, "f.c",
	    "#include \"x $#/b.h\"\nint f(void){return B;}"
	    "asm(\".data; .globl t; t: .incbin \\\"blob\\\"; .byte 0; .text\");");
	put(lab, "inc/a.h", "#define A 1");
	put(lab, "x $#/b.h", "#define B 1");
	put(lab, "blob", "1");
	shell(lab, "echo 'int g(void){return 1;}' | gcc -xc -c -o g.o -");
	lab_strings_add(program->sources, path_of(lab, "f.c"), NULL);
	lab_strings_add(program->flags, "-Iinc", path_of(lab, "g.o"), NULL);
	g_assert_cmpstr(run(lab, "got/p; readelf -S got/p | grep debug_info || :"), ==, "1111");
	shell(lab, "cp -p inc/a.h was; echo -n '#define A 2' > inc/a.h; touch -r was inc/a.h");
	g_assert_cmpstr(run(lab, "got/p"), ==, "2111");
	put(lab, "x $#/b.h", "#define B 2");
	g_assert_cmpstr(run(lab, "got/p"), ==, "2211");
	shell(lab, "echo 'int g(void){return 2;}' | gcc -xc -c -o g.o -");
	g_assert_cmpstr(run(lab, "got/p"), ==, "2221");
	put(lab, "blob", "2");
	g_assert_cmpstr(run(lab, "got/p"), ==, "2222");
	put(lab, "a.h", "#define A 3");
	g_assert_cmpstr(run(lab, "got/p"), ==, "3222");
}

/* Puts a compiler on PATH that runs `after` once the real one has ended. */
static void wrap_compiler(Lab *lab, const char *after)
{
	put(lab, "bin/gcc",
	    keep(lab, g_strdup_printf("#!/bin/sh -e\n/usr/bin/gcc \"$@\"\n%s\n", after)));
	shell(lab, "chmod +x bin/*");
}

static void only_a_change_compiles_again(Lab *lab)
{
	put(lab, "p.c", "int main(){}");
	add_program(lab, "p", "p.c");
	wrap_compiler(lab, "echo a >> calls");
	const char *first = build(lab);

	shell(lab, "touch p.c; echo 2 | tee agents/*");
	g_assert_cmpstr(build(lab), !=, first);
	wrap_compiler(lab, "echo bb >> calls");
	g_assert_cmpstr(run(lab, "cat calls"), ==, "a\nbb");
}

static void a_source_saved_during_the_build_is_built_again(Lab *lab)
{
	put(lab, "p.c", "int main(){return 1;}");
	add_program(lab, "p", "p.c");
	wrap_compiler(lab, "sed -i s/1/2/ p.c");
	g_assert_cmpstr(run(lab, "got/p || echo $?"), ==, "1");
	g_assert_cmpstr(run(lab, "got/p || echo $?"), ==, "2");
}

static void a_makefile_runs_in_a_copy(Lab *lab)
{
	LabProgram *program = add_program(lab, NULL, "m/Makefile");

	put(lab, "m/Makefile", "CFLAGS = -DN=$(N)\nLDFLAGS =\nall: p\n");
	put(lab, "m/p.c", "int main(){return N;}");
	shell(lab, "cp /bin/true m/p; cp /bin/true m/old");
	lab_strings_add(program->flags, "N=3", NULL);
	g_assert_cmpstr(run(lab, "cmp /bin/true m/p; ls got; got/p || echo $?"), ==, "p\n3");
	put(lab, "m/p.c", "int main(){return N + 1;}");
	g_assert_cmpstr(run(lab, "got/p || echo $?"), ==, "4");
	lab_strings_add(program->outputs, "old", NULL);
	assert_refused(lab, LAB_ERROR_INPUT, "was there before");
	lab_text_set((char **)&program->outputs->pdata[0], "p");
	put(lab, "m/Makefile", "p:\n\tgcc -DN=1 p.c -o p\n");
	g_assert_cmpstr(run(lab, "got/p || echo $?"), ==, "2");
	put(lab, "m/Makefile", "p:\n\t/usr/bin/gcc -DN=1 p.c -o p\n");
	assert_refused(lab, LAB_ERROR_INPUT, "$(CC)");
	put(lab, "m/Makefile", "p:\n\t@echo no luck >&2; false\n");
	assert_refused(lab, LAB_ERROR_INPUT, "no luck");
}

static void a_makefile_sees_a_change_to_the_labs_header(Lab *lab)
{
	lab_text_set(&lab->env->data_dir, lab->dir);
	put(lab, "images/bin/script", "");
	add_program(lab, NULL, "m/Makefile");
	put(lab, "m/Makefile", "p:\n");
	put(lab, "m/p.c", "#include <labctl.h>\nint main(){return N;}");
	put(lab, "images/include/labctl.h", "#define N 1");
	g_assert_cmpstr(run(lab, "got/p || echo $?"), ==, "1");
	put(lab, "images/include/labctl.h", "#define N 2");
	g_assert_cmpstr(run(lab, "got/p || echo $?"), ==, "2");
}

static void a_sysroot_serves_the_compiler_and_the_guest(Lab *lab)
{
	put(lab, "root/usr/include/x.h", "int x(void);");
	put(lab, "root/usr/share/doc/x/README", "");
	put(lab, "root/etc/passwd", "");
	put(lab, "p.c", "#include <x.h>\nint main(){return x();}");
	shell(lab, "d=root/usr/lib/$(gcc -dumpmachine); mkdir -p $d; ln -s nowhere $d/libx.so.1;"
		   "echo 'int x(void){return 5;}' | gcc -xc -c -o x.o -; ar rc $d/libx.a x.o");
	lab_strings_add(add_program(lab, "p", "p.c")->flags, "-lx", NULL);
	lab->sysroot = path_of(lab, "root");
	g_assert_cmpstr(run(lab, "got/p || echo $?"), ==, "5");
	const char *list = listing(lab);

	g_assert_nonnull(strstr(list, "libx.so.1"));
	for (const char *const *name = LAB_ARGV("libx.a", "x.h", "README"); *name; name++)
		g_assert_null(strstr(list, *name));
}

static void the_first_diagnostic_is_shown(Lab *lab)
{
	add_program(lab, "p", "p.c");
	put(lab, "p.c", "#warning early\nint main(){return first;}\nint f(){return second;}");
	g_assert_null(build(lab));
	g_assert_null(strstr(lab->error->message, "second"));
	g_clear_error(&lab->error);
	assert_refused(lab, LAB_ERROR_INPUT, "p.c:2:19: error: 'first' undeclared");
	put(lab, "p.c", "int f(void); int main(){return f();}");
	assert_refused(lab, LAB_ERROR_INPUT, "undefined reference to `f'");
}

static void names_that_clash_are_refused(Lab *lab)
{
	put(lab, "p.c", "int main(){}");
	LabProgram *program = add_program(lab, "sync", "p.c");

	assert_refused(lab, LAB_ERROR_INPUT, "its own `sync`");
	lab_text_set(&program->name, "wait");
	assert_refused(lab, LAB_ERROR_INPUT, "its own `wait`");
	lab_text_set(&program->name, "../p");
	assert_refused(lab, LAB_ERROR_INPUT, "cannot be the name");
	lab_text_set(&program->name, "p");
	add_program(lab, "p", "p.c");
	assert_refused(lab, LAB_ERROR_INPUT, "two programs are named p");
	put(lab, "other/p.c", "");
	lab_strings_add(lab->scenario->files, path_of(lab, "p.c"), path_of(lab, "other/p.c"), NULL);
	assert_refused(lab, LAB_ERROR_INPUT, "are named p.c");
}

static void a_root_that_is_too_large_is_refused(Lab *lab)
{
	LabCase *spec = lab_case_new();

	spec->name = g_strdup("small");
	spec->machine = lab_machine_new();
	spec->machine->memory = 128 * LAB_MIB;
	g_ptr_array_add(lab->scenario->cases, spec);
	lab_strings_add(lab->scenario->files, path_of(lab, "big"), NULL);
	shell(lab, "truncate -s 60M big");
	assert_refused(lab, LAB_ERROR_INPUT, "machine.memory of 181M");
	shell(lab, "truncate -s 2G big");
	assert_refused(lab, LAB_ERROR_INPUT, "1 GiB");
}

static void what_the_host_lacks_is_named(Lab *lab)
{
	const LabArch *foreign = lab_arch_at(lab_arch_host() == lab_arch_at(0));

	lab_text_set(&lab->scenario->arch, foreign->name);
	assert_refused(lab, LAB_ERROR_FAILED, "-cross");
	put(lab, keep(lab, g_strconcat("agents/labagent-", foreign->name, NULL)), "");
	assert_refused(lab, LAB_ERROR_NOT_FOUND, "static busybox");
}

static void modules_are_appended_in_order(Lab *lab)
{
	g_autoptr(LabStrings) modules = lab_strings_new();
	gsize length;

	build(lab);
	g_assert_cmpstr(keep(lab, lab_image_with_modules(lab->env, lab->image, modules, NULL)), ==,
			lab->image);
	shell(lab, ": > z.ko; : > a.ko");
	lab_strings_add(modules, path_of(lab, "z.ko"), path_of(lab, "a.ko"), NULL);
	const char *path =
		keep(lab, lab_image_with_modules(lab->env, lab->image, modules, &lab->error));

	keep(lab, lab_file_read(lab->image, LAB_GIB, &length, NULL));
	g_assert_cmpstr(members(lab, path, 0), ==, listing(lab));
	g_assert_true(g_str_has_suffix(members(lab, path, length),
				       "lab/modules/000-z.ko\n100644 lab/modules/001-a.ko\n"));
}

static void run_test(gconstpointer test)
{
	Lab lab = { .dir = g_dir_make_tmp("labctl test-XXXXXX", NULL),
		    .tools = g_strdup(g_getenv("PATH")),
		    .env = lab_env_new(),
		    .scenario = lab_scenario_new(),
		    .owned = lab_strings_new() };

	lab_text_set(&lab.env->cache_dir, path_of(&lab, "cache"));
	lab_text_set(&lab.env->lease_dir, path_of(&lab, "leases"));
	lab_text_set(&lab.env->agent_dir, path_of(&lab, "agents"));
	lab.scenario->arch = g_strdup(lab_arch_host()->name);
	lab.scenario->path = g_strdup(path_of(&lab, "scenario.yaml"));
	put(&lab, keep(&lab, g_strconcat("agents/labagent-", lab.scenario->arch, NULL)), "1");
	put(&lab, "busybox.c", "char applets[] = \"[\\0[[\\0sh\\0sync\\0\"; void _start(){}");
	put(&lab, "bin/apt-get", "#!/bin/sh\n");
	shell(&lab, "chmod +x bin/*; gcc -static -nostdlib -o bin/busybox busybox.c");
	g_setenv("PATH", keep(&lab, g_strconcat(lab.dir, "/bin:", lab.tools, NULL)), TRUE);
	((void (*)(Lab *))test)(&lab);
	g_assert_no_error(lab.error);
	g_setenv("PATH", lab.tools, TRUE);
	g_assert_true(lab_remove(lab.dir, NULL));
	lab_scenario_free(lab.scenario);
	lab_env_free(lab.env);
	g_ptr_array_unref(lab.owned);
	g_free(lab.image);
	g_free(lab.id);
	g_free(lab.tools);
	g_free(lab.dir);
}

#define TEST(name) g_test_add_data_func("/" #name, name, run_test)

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	TEST(the_root_is_laid_out);
	TEST(equal_inputs_give_equal_bytes);
	TEST(every_input_of_a_program_counts);
	TEST(only_a_change_compiles_again);
	TEST(a_source_saved_during_the_build_is_built_again);
	TEST(a_makefile_runs_in_a_copy);
	TEST(a_makefile_sees_a_change_to_the_labs_header);
	TEST(a_sysroot_serves_the_compiler_and_the_guest);
	TEST(the_first_diagnostic_is_shown);
	TEST(names_that_clash_are_refused);
	TEST(a_root_that_is_too_large_is_refused);
	TEST(what_the_host_lacks_is_named);
	TEST(modules_are_appended_in_order);
	return g_test_run();
}
