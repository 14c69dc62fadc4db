/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A scenario's own module, built in the object folder of the kernel that will load it. */
#include "build.h"

#define FOLDER "labctl-module"

typedef struct {
	const LabJob *job;
	const char *config;
	const char *request;
	const LabProgram *program;
	char *home;	   /* the folder of its source */
	LabStrings *files; /* those of that folder that the build gets */
} External;

/* A lone C file brings the headers beside it. A Makefile brings all but what a build has left. */
static LabStrings *list_files(const External *external, const char *source, GError **error)
{
	g_autoptr(LabStrings) all = external->program->makefile ?
					    lab_path_walk(external->home, error) :
					    lab_dir_list(external->home, error);
	g_autofree char *name = g_path_get_basename(source);

	if (!all)
		return NULL;
	LabStrings *files = lab_strings_new();

	lab_strings_sort(all);
	LAB_EACH (const char, path, all)
		if (external->program->makefile ?
			    g_regex_match_simple("(?<!\\.mod)\\.[chS]$|(^|/)(Makefile|Kbuild)$",
						 path, G_REGEX_RAW, 0) :
			    g_str_equal(path, name) || g_str_has_suffix(path, ".h"))
			lab_strings_add(files, path, NULL);
	return files;
}

static gboolean copy_in(const External *external, const char *folder, GError **error)
{
	if (!lab_remove(folder, error) || !lab_dir_make(folder, error))
		return FALSE;
	LAB_EACH (const char, path, external->files) {
		g_autofree char *from = g_build_filename(external->home, path, NULL);
		g_autofree char *to = lab_path_beneath(folder, path, TRUE, error);

		if (!to || !lab_file_copy(from, to, error))
			return FALSE;
	}
	if (external->program->makefile)
		return TRUE;
	g_autofree char *name = g_path_get_basename(external->program->sources->pdata[0]);
	g_autofree char *flags = lab_strings_join(external->program->flags, " ");
	g_autofree char *text = g_strdup_printf("obj-m := %.*s.o\nccflags-y := %s\n",
						(int)strlen(name) - 2, name, flags);
	g_autofree char *kbuild = g_build_filename(folder, "Kbuild", NULL);

	return lab_file_write(kbuild, text, -1, error);
}

static gboolean copy_out(const char *objects, const char *dir, const char *title, GError **error)
{
	g_autofree char *folder = lab_path_beneath(objects, FOLDER "/", FALSE, error);
	g_autoptr(LabStrings) made = folder ? lab_path_walk(folder, error) : NULL;
	gboolean any = FALSE;

	if (!made)
		return FALSE;
	LAB_EACH (const char, path, made) {
		if (!g_str_has_suffix(path, ".ko"))
			continue;
		g_autofree char *from = lab_path_plain(folder, path, error);
		g_autofree char *name = g_path_get_basename(path);
		g_autofree char *to = g_build_filename(dir, name, NULL);

		if (!from || !lab_file_copy(from, to, error))
			return FALSE;
		any = TRUE;
	}
	return any || lab_fail(error, LAB_ERROR_INPUT, "%s made no module; check its obj-m", title);
}

/* The workspace may hold another side by now, so the kernel is first brought up to date. */
static gboolean run_make(const External *external, const LabWorkspace *workspace, const LabRun *run,
			 const char *folder, GError **error)
{
	g_autoptr(GHashTable) config = lab_kconfig_read(external->config, error);
	g_autoptr(LabStrings) words = lab_strings_new();

	if (!config)
		return FALSE;
	gboolean lines = !g_hash_table_contains(config, "CONFIG_DEBUG_INFO");

	lab_strings_addf(words, "M=%s/" LAB_OBJECTS "/" FOLDER, workspace->root);
	if (external->program->makefile)
		lab_strings_extend(words, external->program->flags);
	lab_strings_add(words, "modules", NULL);
	return lab_workspace_make(workspace, run, lines, LAB_ARGV("vmlinux", "modules"), error) &&
	       copy_in(external, folder, error) &&
	       (run->log->status ||
		lab_workspace_make(workspace, run, lines, lab_strings_argv(words), error));
}

static gboolean fill(const char *dir, void *data, GError **error)
{
	const External *external = data;
	const LabJob *job = external->job;
	const char *title = external->program->makefile ?: external->program->sources->pdata[0];
	g_autoptr(LabWorkspace) workspace = lab_workspace_open(job, external->request, error);
	g_autoptr(LabObjects) objects = workspace ? lab_objects_begin(workspace, external->config,
								      external->request, error) :
						    NULL;

	if (!objects)
		return FALSE;
	LAB_STEP(job->env, "Building a module for %s", job->request->side->name);
	g_autoptr(LabBuildLog) log = lab_build_log_new(step, objects->warnings);
	g_autofree char *folder = g_build_filename(objects->objects, FOLDER, NULL);

	if (!run_make(external, workspace, &(LabRun){ .objects = objects->objects, .log = log },
		      folder, error))
		return FALSE;
	gboolean made = log->status ? lab_fail(error, LAB_ERROR_INPUT,
					       "%s does not compile against the %s kernel: %s",
					       title, job->request->side->name, log->diagnostic) :
				      copy_out(objects->objects, dir, title, error);

	return lab_remove(folder, made ? error : NULL) &&
	       lab_objects_commit(workspace, objects, made ? error : NULL) && made;
}

char *lab_job_module(const LabJob *job, const char *config, const char *request,
		     const LabProgram *program, GError **error)
{
	const char *source = program->makefile ?: program->sources->pdata[0];
	g_autofree char *home = g_path_get_dirname(source);
	External external = { job, config, request, program, home, NULL };
	g_autoptr(LabStrings) files = external.files = list_files(&external, source, error);
	g_autoptr(LabKey) key = lab_key_new("external module 1");

	if (!files || !lab_key_add_path(key, "config", config, error))
		return NULL;
	lab_key_add(key, job->tree->id, job->toolchain->id);
	lab_key_add(key, "trust", job->request->side->untrusted ? "none" : "full");
	lab_key_add_list(key, "flags", program->flags);
	LAB_EACH (const char, path, files) {
		g_autofree char *file = g_build_filename(home, path, NULL);

		if (!lab_key_add_path(key, path, file, error))
			return NULL;
	}
	g_autofree char *name = lab_key_text(key);

	return lab_cache_get(job->env, "modules", name, fill, &external, error);
}
