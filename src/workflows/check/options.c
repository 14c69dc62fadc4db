/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A configuration that compiles the changed lines. The makefiles and the Kconfig files suggest a
 * few sets of options, Kconfig says which of them holds best, and the baseline must build with it.
 */
#include "options.h"
#include "plan.h"

#include "lab/collections.h"

#define VARIANTS 3

struct CheckOptions {
	const CheckRepo *repo;
	const LabArch *arch;
	const LabChanges *changes;
	CheckKbuild *kbuild;
	LabDepends *kconfig; /* read when first needed */
};

static void free_text(void *text)
{
	g_string_free(text, TRUE);
}

/* git grep gives each line of each file as "PATH\0LINE\n". */
static GHashTable *split_files(const GString *output)
{
	GHashTable *files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_text);
	const char *end = output->str + output->len;

	for (const char *path = output->str, *next; path + strlen(path) < end; path = next) {
		const char *line = path + strlen(path) + 1;
		const char *newline = memchr(line, '\n', (gsize)(end - line));
		GString *text = g_hash_table_lookup(files, path);

		next = newline ? newline + 1 : end;
		if (!text)
			g_hash_table_insert(files, g_strdup(path), text = g_string_new(NULL));
		g_string_append_len(text, line, next - line);
	}
	return files;
}

static char *read_listed(const char *path, void *files)
{
	const GString *text = g_hash_table_lookup(files, path);

	return text ? g_strdup(text->str) : NULL;
}

static gboolean read_depends(CheckOptions *options, GError **error)
{
	LabCommand grep = { .argv = LAB_ARGV("grep", "--cached", "-Iz", "-e", "", "--",
					     "*Kconfig*") };

	if (options->kconfig)
		return TRUE;
	g_autoptr(GString) output = lab_git_output(&options->repo->patched, grep, NULL, error);

	if (!output) {
		g_prefix_error(error, "cannot read the Kconfig files: ");
		return FALSE;
	}
	g_autoptr(GHashTable) files = split_files(output);

	options->kconfig = lab_depends_read(options->arch, read_listed, files);
	return TRUE;
}

CheckOptions *check_options_new(const CheckRepo *repo, const LabArch *arch,
				const LabChanges *changes)
{
	return g_memdup2(&(CheckOptions){ repo, arch, changes, check_kbuild_new(repo), NULL },
			 sizeof(CheckOptions));
}

void check_options_free(CheckOptions *options)
{
	check_kbuild_free(options->kbuild);
	g_clear_pointer(&options->kconfig, lab_depends_free);
	g_free(options);
}

/* The options of a need that are off. NULL if it wants one off that is on. */
static LabStrings *lacking(const char *need, GHashTable *config)
{
	g_auto(GStrv) words = g_strsplit(need, " ", -1);
	g_autoptr(LabStrings) symbols = lab_strings_new();

	for (char **word = words; *word; word++) {
		if (**word == '!' && lab_option_is_on(config, *word + 1))
			return NULL;
		if (**word != '!' && !lab_option_is_on(config, *word))
			lab_strings_add(symbols, *word, NULL);
	}
	return g_steal_pointer(&symbols);
}

/* A *want* is a list of sets of symbols, each a LabStrings, of which any will do. */
static GPtrArray *add_want(GPtrArray *wants)
{
	g_ptr_array_add(wants, g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref));
	return wants->pdata[wants->len - 1];
}

static void add_file_wants(CheckOptions *options, GHashTable *config, const LabFileChange *file,
			   GPtrArray *wants)
{
	g_autoptr(LabStrings) symbols = check_kbuild_needs(options->kbuild, config, file->path);
	g_autoptr(LabStrings) seen = lab_strings_new();

	if (symbols->len)
		g_ptr_array_add(add_want(wants), g_steal_pointer(&symbols));
	LAB_EACH (const LabDiffLine, line, file->lines) {
		g_autofree char *all = lab_strings_join(line->needs, "|");

		if (lab_diff_line_is_enabled(line, config) || lab_strings_contain(seen, all))
			continue;
		GPtrArray *want = add_want(wants);

		lab_strings_add(seen, all, NULL);
		LAB_EACH (const char, need, line->needs) {
			LabStrings *off = lacking(need, config);

			if (off)
				g_ptr_array_add(want, off);
		}
	}
}

/* What stands between `config` and the changed lines. */
static GPtrArray *find_wants(CheckOptions *options, GHashTable *config, const LabStrings *paths)
{
	GPtrArray *wants = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);

	LAB_EACH (const LabFileChange, file, options->changes->files)
		if (lab_strings_contain(paths, file->path) &&
		    (lab_path_arch(file->path) ?: options->arch) == options->arch)
			add_file_wants(options, config, file, wants);
	return wants;
}

LabStrings *check_options_suggest(CheckOptions *options, GHashTable *config,
				  const LabStrings *paths, guint variant, GError **error)
{
	g_autoptr(GPtrArray) wants = find_wants(options, config, paths);
	g_autoptr(LabStrings) all = lab_strings_new();

	if (wants->len && !read_depends(options, error))
		return NULL;
	LAB_EACH (const GPtrArray, want, wants) {
		for (guint i = 0; i < want->len; i++) {
			g_autoptr(LabStrings) lines =
				lab_depends_select(options->kconfig, config,
						   want->pdata[(i + variant) % want->len], variant);

			LAB_EACH (const char, line, lines)
				lab_strings_add_unique(all, line);
			if (lines->len)
				break;
		}
	}
	return lab_env_check(options->repo->env, error) ? g_steal_pointer(&all) : NULL;
}

void check_scenario_add_options(LabScenario *scenario, const LabStrings *lines)
{
	LAB_EACH (LabCase, spec, scenario->cases) {
		lab_strings_extend(spec->profile->options, lines);
		spec->profile->features += spec->profile->features ? lines->len : 0;
	}
}

static LabScenario *with_options(const LabScenario *scenario, const LabStrings *lines)
{
	LabScenario *copy = lab_scenario_copy(scenario);

	lab_collections_clear(copy);
	check_scenario_add_options(copy, lines);
	return copy;
}

/* What Kconfig makes of the patched tree with these lines. It is empty if Kconfig fails. */
static GHashTable *configure(const LabEnv *env, const LabScenario *scenario,
			     const LabStrings *lines, GError **error)
{
	g_autoptr(LabScenario) copy = with_options(scenario, lines);
	g_autoptr(LabBuild) build = lab_run_configure(env, copy, error);

	if (!build)
		return NULL;
	return build->status == LAB_BUILD_OK ? lab_kconfig_read(build->config, error) :
					       g_hash_table_new(g_str_hash, g_str_equal);
}

/* Adds each distinct suggestion that helps to `tries`, the one that leaves least unmet first. */
static gboolean rank_suggestions(CheckOptions *options, const LabScenario *scenario,
				 const LabStrings *paths, GPtrArray *tries, GError **error)
{
	g_autoptr(LabStrings) none = lab_strings_new(), seen = lab_strings_new();
	g_autoptr(GHashTable) config = configure(options->repo->env, scenario, none, error);
	g_autoptr(GPtrArray) wants = config ? find_wants(options, config, paths) : NULL;
	guint least = G_MAXUINT;

	for (guint variant = 0; wants && g_hash_table_size(config) && variant < VARIANTS;
	     variant++) {
		g_autoptr(LabStrings) lines =
			check_options_suggest(options, config, paths, variant, error);
		g_autofree char *text = lines ? lab_strings_join(lines, " ") : NULL;

		if (lines && (!*text || lab_strings_contain(seen, text)))
			continue;
		g_autoptr(GHashTable) result =
			lines ? configure(options->repo->env, scenario, lines, error) : NULL;

		if (!result)
			return FALSE;
		g_autoptr(GPtrArray) unmet = find_wants(options, result, paths);

		lab_strings_add(seen, text, NULL);
		if (unmet->len < wants->len)
			g_ptr_array_insert(tries, unmet->len < least ? 0 : -1,
					   g_steal_pointer(&lines));
		least = MIN(least, unmet->len);
	}
	return wants != NULL;
}

/* Few build a kernel as small as these, so an option may well miss one that it takes for granted.
 */
static gboolean add_roomier(const CheckOptions *options, GPtrArray *tries, GError **error)
{
	g_autoptr(LabProfile) general = lab_config_profile(options->repo->env, LAB_GENERAL_PROFILE,
							   NULL, options->arch, error);

	if (!general)
		return FALSE;
	LabStrings *lines = lab_strings_new();

	for (guint i = general->options->len - (guint)general->features; i < general->options->len;
	     i++)
		lab_strings_add(lines, general->options->pdata[i], NULL);
	lab_strings_extend(lines, tries->pdata[0]);
	g_ptr_array_add(tries, lines);
	return TRUE;
}

LabStrings *check_options_settle(CheckOptions *options, const LabScenario *scenario,
				 const LabStrings *paths, GError **error)
{
	const LabEnv *env = options->repo->env;
	g_autoptr(GPtrArray) tries =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	const LabCase *first = scenario->cases->pdata[0];

	if (!rank_suggestions(options, scenario, paths, tries, error) ||
	    (tries->len && !first->profile->features && !add_roomier(options, tries, error)))
		return NULL;
	LAB_EACH (LabStrings, lines, tries) {
		g_autoptr(LabScenario) baseline = with_options(scenario, lines);

		g_ptr_array_set_size(baseline->sides, 1);
		g_autoptr(GPtrArray) builds = lab_run_build(env, baseline, error);
		const LabBuild *build = builds ? builds->pdata[0] : NULL;

		if (!build || build->status != LAB_BUILD_COMPILE_FAILED)
			return build ? g_ptr_array_ref(lines) : NULL;
		lab_note(env, "The baseline does not build with %s and the options around it: %.*s",
			 (const char *)lines->pdata[lines->len - 1],
			 (int)strcspn(build->problem ?: "", "\n"), build->problem ?: "");
	}
	return lab_strings_new();
}
