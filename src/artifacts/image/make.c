/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs a Makefile in a copy of its folder. */
#include "program.h"

#include <fcntl.h>
#include <unistd.h>

/* The time of every copied file, which tells it from what make writes. */
#define COPIED 1

static gboolean copy_sources(const LabJob *job, const char *dir, GError **error)
{
	const struct timespec times[2] = { { COPIED, 0 }, { COPIED, 0 } };

	if (!lab_dir_make(dir, error))
		return FALSE;
	for (GTreeNode *at = g_tree_node_first(job->sources); at; at = g_tree_node_next(at)) {
		const LabNode *node = g_tree_node_value(at);
		g_autofree char *path = g_build_filename(dir, g_tree_node_key(at), NULL);

		if (node->source ? !lab_file_copy(node->source, path, error) :
				   !lab_dir_make(path, error))
			return FALSE;
		if (chmod(path, node->mode & 0777) < 0 || utimensat(AT_FDCWD, path, times, 0) < 0)
			return lab_fail_errno(error, "cannot write %s", path);
		if (node->source)
			lab_strings_add(job->inputs, node->source, NULL);
	}
	return TRUE;
}

/* The guest's compiler as a line of shell. `language` is gcc or g++. */
static char *compiler_line(const LabJob *job, const char *dir, const char *language)
{
	g_autoptr(LabStrings) compiler = lab_strings_new();

	g_ptr_array_add(compiler, lab_user_tool(job->env, job->arch, language));
	for (guint i = 1; i < job->compiler->len; i++)
		lab_strings_add(compiler, job->compiler->pdata[i], NULL);
	lab_strings_addf(compiler, "-ffile-prefix-map=%s=.", dir);
	return lab_text_command(lab_strings_argv(compiler));
}

static void add_compiler(LabStrings *argv, const char *variable, char *taken)
{
	g_autoptr(GString) line = g_string_new(taken);

	g_free(taken);
	g_string_replace(line, "$", "$$", 0);
	lab_strings_addf(argv, "%s=%s", variable, line->str);
}

static gboolean says(const char *makefile, const char *pattern)
{
	return g_regex_match_simple(pattern, makefile, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

/* A Makefile that never asks for $(CC) means the guest's compiler when it says gcc. */
static gboolean stand_in_for_gcc(const LabJob *job, const char *dir, GError **error)
{
	g_autofree char *bin = g_build_filename(job->work, LAB_JOB_BIN, NULL);

	for (const char *const *name = LAB_ARGV("cc", "gcc", "g++"); *name; name++) {
		g_autofree char *line = compiler_line(job, dir, strchr(*name, '+') ? *name : "gcc");
		g_autofree char *script = g_strdup_printf("#!/bin/sh\nexec %s \"$@\"\n", line);
		g_autofree char *path = g_build_filename(bin, *name, NULL);

		if (!lab_dir_make(bin, error) || !lab_file_write(path, script, -1, error))
			return FALSE;
		if (chmod(path, 0755) < 0)
			return lab_fail_errno(error, "cannot write %s", path);
	}
	return TRUE;
}

/* What must hold is part of CC, since many a Makefile sets CFLAGS and LDFLAGS outright. */
static LabStrings *make_command(const LabJob *job, const char *dir, const char *makefile, int rules)
{
	LabStrings *argv = lab_strings_new();
	g_autofree char *name = g_path_get_basename(job->program->makefile);
	g_autofree char *prefix = lab_user_prefix(job->env, job->arch);
	gboolean only_c = says(makefile, "^CXX\\s*[:?]?=\\s*(gcc|cc|clang)(?!\\S)");

	/* Every target is made anew: the folder may hold what was built for the host. */
	lab_strings_add(argv, "make", "--always-make", "-f", name, NULL);
	add_compiler(argv, "CC", compiler_line(job, dir, "gcc"));
	add_compiler(argv, "CXX", compiler_line(job, dir, only_c ? "gcc" : "g++"));
	lab_strings_addf(argv, "CROSS_COMPILE=%s", prefix);
	lab_strings_addf(argv, "AR=%sar", prefix);
	/* gcc appends the headers that it reads to this file, whose own path may hold a blank. */
	lab_strings_addf(argv, "SUNPRO_DEPENDENCIES=/proc/%d/fd/%d", getpid(), rules);
	lab_strings_extend(argv, job->program->flags);
	return argv;
}

static gboolean install_named(const LabJob *job, const char *dir, GError **error)
{
	LAB_EACH (const char, output, job->program->outputs) {
		g_autofree char *path = g_build_filename(dir, output, NULL);
		struct stat status;

		/* A script may be its own source; an old binary would be a stale reproducer. */
		if (stat(path, &status) == 0 && status.st_mtime == COPIED &&
		    lab_elf_kind(path, job->arch) != LAB_ELF_NONE)
			return lab_fail(error, LAB_ERROR_INPUT,
					"%s did not make %s, which was there before: name it as a "
					"target in `flags`",
					job->title, output);
		if (!lab_image_job_install(job, path, error))
			return FALSE;
	}
	return TRUE;
}

static gboolean install_new(const LabJob *job, const char *dir, GError **error)
{
	g_autoptr(LabTree) made = lab_tree_new();
	gboolean any = FALSE;

	if (!lab_tree_add(made, "", dir, &(LabWalk){ 0 }, error))
		return FALSE;
	for (GTreeNode *at = g_tree_node_first(made); at; at = g_tree_node_next(at)) {
		const LabNode *node = g_tree_node_value(at);

		if (!node->source || !(node->mode & S_IXUSR) || node->status.st_mtime == COPIED)
			continue;
		if (!lab_image_job_install(job, node->source, error))
			return FALSE;
		any = TRUE;
	}
	return any || lab_fail(error, LAB_ERROR_INPUT, "%s made no executable", job->title);
}

gboolean lab_image_job_make(const LabJob *job, GError **error)
{
	g_autofree char *dir = g_build_filename(job->work, "copy", NULL);
	g_autofree char *rules_path = g_build_filename(job->work, "rules", NULL);
	g_auto(LabFd) fd = open(rules_path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);

	if (fd < 0)
		return lab_fail_errno(error, "cannot write %s", rules_path);
	g_autofree char *makefile = lab_file_read(job->program->makefile, LAB_GIB, NULL, error);

	if (!makefile || !copy_sources(job, dir, error) ||
	    (!says(makefile, "\\$[({]CC[)}]") && !stand_in_for_gcc(job, dir, error)))
		return FALSE;
	g_autoptr(LabStrings) argv = make_command(job, dir, makefile, fd);
	g_autofree char *output = lab_image_job_run(job, dir, argv, error);
	g_autofree char *rules = output ? lab_file_read(rules_path, LAB_GIB, NULL, error) : NULL;

	if (!rules)
		return FALSE;
	lab_image_job_add_inputs(job, rules);
	return job->program->outputs->len ? install_named(job, dir, error) :
					    install_new(job, dir, error);
}
