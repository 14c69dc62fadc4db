/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From the options asked for to a final .config, which is cached by the files that shape it. */
#include "build.h"
#include "entry.h"
#include "options.h"

#define CONFIG_LIMIT (16 * LAB_MIB)
#define WANTED "wanted.config"

typedef struct {
	const LabJob *job;
	const char *wanted;
	const char *seed; /* the part of it that tinyconfig is given */
} Configuring;

/*
 * tinyconfig turns off every option that it can see, even one whose default is y. So a profile's
 * features, and all that the scenario adds to them, are kept from it. The options that they reveal
 * then take their defaults.
 */
static char *seed_of(const LabKernelRequest *request, const char *wanted)
{
	const LabProfile *profile = request->profile;
	g_autoptr(LabStrings) lines = lab_strings_new();

	if (!profile->features || lab_options_base(request))
		return g_strdup(wanted);
	for (guint i = 0; i + profile->features < profile->options->len; i++)
		lab_strings_add(lines, profile->options->pdata[i], NULL);
	return lab_options_text(lines);
}

static char *read_source(const char *path, void *source)
{
	g_autofree char *file = lab_path_plain(source, path, NULL);

	return file ? lab_file_read(file, CONFIG_LIMIT, NULL, NULL) : NULL;
}

/*
 * The options that the profile's features lack in the .config `file`. The selftests' own are among
 * those features, and take for granted what a defconfig has.
 */
static char *missing_parents(const LabWorkspace *workspace, const char *file, GError **error)
{
	const LabKernelRequest *request = workspace->job->request;
	const LabStrings *all = request->profile->options;
	g_autoptr(GHashTable) config = lab_kconfig_read(file, error);
	g_autoptr(LabDepends) depends = NULL;
	g_autoptr(LabStrings) parents = lab_strings_new();

	if (!config)
		return NULL;
	for (guint i = all->len - MIN(request->profile->features, all->len); i < all->len; i++) {
		g_autofree char *name = lab_text_match("\\ACONFIG_(\\w+)=[ym]\\z", all->pdata[i]);
		g_autoptr(LabStrings) symbols = lab_strings_new();

		if (!name || lab_option_is_on(config, name))
			continue;
		depends =
			depends ?: lab_depends_read(request->arch, read_source, workspace->source);
		lab_strings_add(symbols, name, NULL);
		g_autoptr(LabStrings) lines = lab_depends_enable(depends, config, symbols);

		LAB_EACH (const char, line, lines)
			lab_strings_add_unique(parents, line);
	}
	return lab_options_text(parents);
}

/* Of two lines for an option the later holds, so none that was asked for is overruled. */
static gboolean lay_over(const Configuring *configuring, const LabWorkspace *workspace,
			 const LabRun *run, const char *tiny, const char *parents, GError **error)
{
	g_autofree char *config = g_build_filename(run->objects, ".config", NULL);
	g_autofree char *joined = g_strconcat(tiny, parents, configuring->wanted, NULL);

	return lab_file_write(config, joined, -1, error) &&
	       lab_workspace_make(workspace, run, FALSE, LAB_ARGV("olddefconfig"), error);
}

/* tinyconfig switches off some of what it was given, so the options are laid over it again. */
static gboolean run_kconfig(const Configuring *configuring, const LabWorkspace *workspace,
			    const LabRun *run, GError **error)
{
	g_autofree char *seed = g_build_filename(run->objects, WANTED, NULL);
	g_autofree char *use_seed =
		g_strdup_printf("KCONFIG_ALLCONFIG=%s/" LAB_OBJECTS "/" WANTED, workspace->root);

	if (lab_options_base(configuring->job->request))
		return lay_over(configuring, workspace, run, "", "", error);
	if (!lab_file_write(seed, configuring->seed, -1, error) ||
	    !lab_workspace_make(workspace, run, FALSE, LAB_ARGV(use_seed, "tinyconfig"), error))
		return FALSE;
	if (run->log->status)
		return TRUE;
	g_autofree char *made = lab_path_plain(run->objects, ".config", error);
	g_autofree char *tiny = made ? lab_file_read(made, CONFIG_LIMIT, NULL, error) : NULL;

	if (!tiny || !lay_over(configuring, workspace, run, tiny, "", error))
		return FALSE;
	if (run->log->status)
		return TRUE;
	g_autofree char *laid = lab_path_plain(run->objects, ".config", error);
	g_autofree char *parents = laid ? missing_parents(workspace, laid, error) : NULL;

	return parents &&
	       (!*parents || lay_over(configuring, workspace, run, tiny, parents, error));
}

static gboolean fill_config(const char *dir, void *data, GError **error)
{
	const Configuring *configuring = data;
	const LabJob *job = configuring->job;
	g_autoptr(LabWorkspace) workspace = lab_workspace_open(job, NULL, error);
	g_autofree char *scratch = workspace ? lab_workspace_scratch(workspace, error) : NULL;

	if (!scratch)
		return FALSE;
	LAB_STEP(job->env, "Configuring %s", job->request->side->name);
	g_autoptr(LabBuildLog) log = lab_build_log_new(NULL, NULL);
	g_autoptr(LabBuild) build = lab_build_new();
	g_autofree char *config = g_build_filename(dir, "config", NULL);

	if (!run_kconfig(configuring, workspace, &(LabRun){ .objects = scratch, .log = log },
			 error) ||
	    !lab_build_log_save(log, dir, build, error))
		return FALSE;
	if (!log->status) {
		g_autofree char *made = lab_path_plain(scratch, ".config", error);

		if (!made || !lab_file_copy(made, config, error))
			return FALSE;
	}
	return lab_build_store(build, dir, error);
}

gboolean lab_job_configure(const LabJob *job, LabBuild *build, char **request, GError **error)
{
	g_autoptr(LabStrings) lines = lab_options_wanted(job->request, build->notices, error);

	if (!lines)
		return FALSE;
	g_autofree char *wanted = lab_options_text(lines);
	g_autofree char *seed = seed_of(job->request, wanted);
	g_autoptr(LabKey) key = lab_key_new("config 1");

	lab_key_add(key, lab_options_base(job->request) ? "base" : "profile", wanted);
	if (!g_str_equal(seed, wanted))
		lab_key_add(key, "seed", seed);
	*request = lab_key_text(key);
	lab_key_add(key, "files", job->tree->kconfig_id);
	lab_key_add(key, "toolchain", job->toolchain->id);
	g_autofree char *name = lab_key_text(key);
	g_autofree char *dir = lab_job_entry(job, "configs", name, fill_config,
					     &(Configuring){ job, wanted, seed }, error);

	return dir && lab_build_load(build, dir, error) &&
	       (build->status != LAB_BUILD_OK ||
		lab_options_verify(job->request, build->config, build->dropped, error));
}
