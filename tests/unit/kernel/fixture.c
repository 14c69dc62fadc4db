/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "fixture.h"

static const char *keep(Fixture *f, char *text)
{
	g_assert_nonnull(text);
	g_ptr_array_add(f->texts, text);
	return text;
}

const char *path_of(Fixture *f, const char *name)
{
	return keep(f, g_canonicalize_filename(name, f->dir));
}

const char *write_file(Fixture *f, const char *name, const char *text)
{
	const char *path = path_of(f, name);

	g_assert_true(lab_dir_make(keep(f, g_path_get_dirname(path)), NULL));
	g_assert_true(lab_file_write(path, text, -1, NULL));
	return path;
}

const char *read_file(Fixture *f, const char *name)
{
	return keep(f, lab_file_read(path_of(f, name), LAB_MIB, NULL, NULL));
}

static const char *run(Fixture *f, LabCommand command)
{
	g_autoptr(GError) error = NULL;
	char *output = lab_command_output(f->env, &command, &error);

	g_assert_no_error(error);
	return keep(f, output);
}

const char *shell(Fixture *f, const char *script)
{
	const char *const *identity =
		LAB_ARGV("GIT_CONFIG_GLOBAL=/dev/null", "GIT_DIR", "GIT_AUTHOR_NAME=Tests",
			 "GIT_AUTHOR_EMAIL=tests@example.org", "GIT_COMMITTER_NAME=Tests",
			 "GIT_COMMITTER_EMAIL=tests@example.org");

	return run(f, (LabCommand){ .argv = LAB_ARGV("sh", "-ec", script),
				    .cwd = f->tree,
				    .env = identity });
}

const char *value_patch(Fixture *f, const char *name, int from, int to)
{
	g_autofree char *text =
		g_strdup_printf("--- a/" HEADER "\n+++ b/" HEADER "\n@@ -1,2 +1,2 @@\n"
				" /* SPDX-License-Identifier: GPL-2.0-or-later */\n"
				"-#define VALUE %d\n+#define VALUE %d\n",
				from, to);

	return write_file(f, name, text);
}

void set_value(Fixture *f, int value)
{
	shell(f, keep(f, g_strdup_printf("sed -i 's/VALUE .*/VALUE %d/' " HEADER, value)));
}

void set_source(Fixture *f, LabSourceKind kind, const char *location, const char *ref)
{
	f->side->source->kind = kind;
	lab_text_set(&f->side->source->spec, "miniature");
	lab_text_set(&f->side->source->location, location);
	lab_text_set(&f->side->source->ref, ref);
}

void commit_tree(Fixture *f)
{
	shell(f, "git init -q -b main && git add -Af && git commit -qm change");
}

const LabBuild *build(Fixture *f)
{
	g_autoptr(GError) error = NULL;
	LabBuild *made = lab_kernel_build(f->env, &f->request, &error);

	g_assert_no_error(error);
	g_ptr_array_add(f->builds, made);
	return made;
}

const char *boot(Fixture *f, const LabBuild *made)
{
	g_assert_cmpstr(made->problem, ==, NULL);
	return run(f, (LabCommand){ .argv = LAB_ARGV(made->image) });
}

gboolean compiled(Fixture *f, const LabBuild *made, const char *object)
{
	return strstr(read_file(f, made->log), keep(f, g_strconcat("CC      ", object, NULL))) !=
	       NULL;
}

void refuse(Fixture *f, LabErrorCode code, const char *words)
{
	g_autoptr(GError) error = NULL;

	g_assert_null(lab_kernel_build(f->env, &f->request, &error));
	assert_holds(error->message, words);
	g_assert_error(error, LAB_ERROR, (int)code);
}

static void set_up(Fixture *f, const void *data)
{
	f->texts = lab_strings_new();
	f->builds = lab_build_list();
	f->dir = g_dir_make_tmp("labctl-kernel-XXXXXX", NULL);
	f->tree = g_build_filename(f->dir, "tree", NULL);
	f->env = lab_env_new();
	lab_text_set(&f->env->cache_dir, path_of(f, "cache"));
	lab_text_set(&f->env->lease_dir, path_of(f, "leases"));
	run(f, (LabCommand){ .argv = LAB_ARGV("cp", "-R", "tests/unit/kernel/tree", f->tree),
			     .cwd = LAB_SOURCE_DIR });
	/* These compile only inside the miniature, so they are kept from the project's linters. */
	shell(f, "for file in $(find . -name '*.c.in'); do mv $file ${file%.in}; done");
	f->side = lab_side_new();
	f->side->name = g_strdup("patched");
	f->side->source = lab_source_new();
	f->side->config = lab_kconfig_new();
	set_source(f, LAB_SOURCE_TREE, f->tree, NULL);
	f->profile = lab_profile_new();
	f->profile->name = g_strdup("small");
	f->request = (LabKernelRequest){
		.arch = lab_arch_host(),
		.side = f->side,
		.profile = f->profile,
		.config = f->config = lab_kconfig_new(),
		.needed = f->needed = lab_strings_new(),
		.instrument = f->instrument = lab_instrument_list(),
		.compiler = "gcc",
		.modules = f->modules = lab_strings_new(),
	};
}

static void tear_down(Fixture *f, const void *data)
{
	g_assert_true(lab_remove(f->dir, NULL));
	g_free(f->dir);
	g_free(f->tree);
	lab_env_free(f->env);
	lab_side_free(f->side);
	lab_profile_free(f->profile);
	lab_kconfig_free(f->config);
	g_ptr_array_unref(f->needed);
	g_ptr_array_unref(f->modules);
	g_ptr_array_unref(f->instrument);
	g_ptr_array_unref(f->texts);
	g_ptr_array_unref(f->builds);
}

void fixture_add(const char *name, const void *data, FixtureTest test)
{
	g_test_add(name, Fixture, data, set_up, test, tear_down);
}
