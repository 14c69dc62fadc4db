/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The cache of compiled programs. What a program is made from is known only once it has been
 * built, so there are two keys. The recipe's covers the commands and names CACHE/recipes/KEY.json,
 * the list of files that the last build read. The program's adds the content of those files.
 */
#include "program.h"

#define FOLDER_LIMIT LAB_GIB

static LabStrings *compiler_command(const LabJob *job)
{
	LabStrings *argv = lab_strings_new();
	g_autofree char *library = g_build_filename(job->env->data_dir, "images", "include", NULL);
	const char *triplet = job->arch->triplet;

	g_ptr_array_add(argv, lab_user_tool(job->env, job->arch, "gcc"));
	lab_strings_add(argv, "-static", "-I", library, NULL);
	/* The same bytes wherever the lab and the scenario lie. The last match counts. */
	lab_strings_addf(argv, "-ffile-prefix-map=%s=.", job->folder);
	lab_strings_addf(argv, "-ffile-prefix-map=%s=labctl", library);
	if (job->sysroot) {
		lab_strings_addf(argv, "-ffile-prefix-map=%s=", job->sysroot);
		lab_strings_addf(argv, "-isystem%s/usr/include/%s", job->sysroot, triplet);
		lab_strings_addf(argv, "-isystem%s/usr/include", job->sysroot);
		lab_strings_addf(argv, "-L%s/usr/lib/%s", job->sysroot, triplet);
		lab_strings_addf(argv, "-L%s/usr/lib", job->sysroot);
	}
	return argv;
}

/* The file stands for its version, which it would take a process to ask for. */
static gboolean add_compiler(const LabJob *job, LabKey *key, GError **error)
{
	const char *path = job->compiler->pdata[0];
	struct stat status;

	if (stat(path, &status) < 0) {
		g_autofree char *cure = lab_user_tools_cure(job->env, job->arch);

		return lab_fail(error, LAB_ERROR_FAILED, "%s is not installed: %s", path, cure);
	}
	g_autofree char *stamp =
		g_strdup_printf("%jd %jd", (intmax_t)status.st_size, (intmax_t)status.st_mtime);

	lab_key_add(key, path, stamp);
	return TRUE;
}

static char *recipe_of(const LabJob *job, GError **error)
{
	g_autoptr(LabKey) key = lab_key_new("program 2");
	g_autoptr(json_object) program = lab_record_to_json(&lab_program_type, job->program);

	lab_key_add(key, "program", lab_json_format(program));
	lab_key_add_list(key, "compiler", job->compiler);
	return add_compiler(job, key, error) ? lab_key_text(key) : NULL;
}

static void add_header_names(LabKey *key, const char *dir)
{
	g_autoptr(LabStrings) names = lab_dir_list(dir, NULL) ?: lab_strings_new();

	LAB_EACH (const char, name, names)
		if (g_str_has_suffix(name, ".h"))
			lab_key_add(key, dir, name);
}

/* A new header may hide one that was read, so the names beside the scenario's own files count. */
static void add_neighbours(const LabJob *job, LabKey *key)
{
	g_autoptr(LabStrings) dirs = lab_strings_new();
	const char *previous = "";

	LAB_EACH (const char, input, job->inputs) {
		g_autofree char *dir = g_path_get_dirname(input);

		if (g_str_has_prefix(input, job->folder) ||
		    lab_strings_contain(job->program->sources, input))
			lab_strings_add_unique(dirs, dir);
	}
	LAB_EACH (const char, flag, job->program->flags) {
		const char *dir = g_str_equal(previous, "-I")  ? flag :
				  g_str_has_prefix(flag, "-I") ? flag + 2 :
								 "";

		if (*dir)
			g_ptr_array_add(dirs, g_canonicalize_filename(dir, job->folder));
		previous = flag;
	}
	LAB_EACH (const char, dir, dirs)
		add_header_names(key, dir);
}

static gboolean is_after(const struct timespec *a, const struct timespec *b)
{
	return a->tv_sec != b->tv_sec ? a->tv_sec > b->tv_sec : a->tv_nsec > b->tv_nsec;
}

/* NULL if an input is gone, or has changed since `began`, which may be NULL. */
static char *key_of(const LabJob *job, const char *recipe, const struct timespec *began)
{
	g_autoptr(LabKey) key = lab_key_new(recipe);

	LAB_EACH (const char, input, job->inputs) {
		struct stat status, after;

		lab_key_add(key, "input", input);
		if (stat(input, &status) < 0 ||
		    !lab_key_add_file(job->env, key, input, &status, NULL) ||
		    (began && (stat(input, &after) < 0 || is_after(&after.st_ctim, began))))
			return NULL;
	}
	if (job->sources)
		for (GTreeNode *at = g_tree_node_first(job->sources); at; at = g_tree_node_next(at))
			lab_key_add(key, "source", g_tree_node_key(at));
	add_neighbours(job, key);
	return lab_key_text(key);
}

static char *find_built(const LabJob *job, const char *recipe, const char *list_path)
{
	g_autoptr(json_object) list = lab_json_read(list_path, NULL);

	g_ptr_array_set_size(job->inputs, 0);
	LAB_JSON_EACH (item, list) {
		g_autofree char *path = g_uri_unescape_string(json_object_get_string(item), NULL);

		lab_strings_add(job->inputs, path, NULL);
	}
	g_autofree char *key = list ? key_of(job, recipe, NULL) : NULL;

	g_ptr_array_set_size(job->inputs, 0);
	return key ? lab_cache_find(job->env, "programs", key) : NULL;
}

/* Escaped, as a path need not be the UTF-8 that JSON asks for. */
static gboolean write_list(const LabJob *job, const char *list_path, GError **error)
{
	g_autoptr(LabStrings) escaped = lab_strings_new();

	LAB_EACH (const char, input, job->inputs)
		g_ptr_array_add(escaped, g_uri_escape_string(input, "/", TRUE));
	g_autoptr(json_object) list = lab_json_strings(escaped);

	return lab_json_write(list_path, list, error);
}

static gboolean move_in(const char *dir, void *data, GError **error)
{
	const LabJob *job = data;

	return rename(job->out, dir) == 0 || lab_fail_errno(error, "cannot write %s", dir);
}

static gboolean do_job(const LabJob *job, GError **error)
{
	LAB_STEP(job->env, "Compiling %s for %s", job->title, job->arch->name);

	return lab_dir_make(job->work, error) && lab_dir_make(job->out, error) &&
	       (job->sources ? lab_image_job_make(job, error) : lab_image_job_compile(job, error));
}

static char *build(LabJob job, const char *recipe, const char *scratch, const char *list_path,
		   GError **error)
{
	g_autofree char *work = g_build_filename(scratch, "work", NULL);
	g_autofree char *out = g_build_filename(scratch, "out", NULL);
	struct timespec began;

	job.work = work;
	job.out = out;
	clock_gettime(CLOCK_REALTIME, &began);
	if (!lab_remove(scratch, error) || !do_job(&job, error) ||
	    !write_list(&job, list_path, error))
		return NULL;
	/* A file saved meanwhile may or may not be in this build, which then serves only once. */
	g_autofree char *key = key_of(&job, recipe, &began) ?: g_uuid_string_random();

	return lab_cache_get(job.env, "programs", key, move_in, &job, error);
}

static char *find_or_build(const LabJob *job, GError **error)
{
	g_autofree char *recipe = recipe_of(job, error);

	if (!recipe)
		return NULL;
	g_autofree char *relative = g_build_filename(job->env->cache_dir, "recipes", NULL);
	g_autofree char *dir = g_canonicalize_filename(relative, NULL);
	g_autofree char *scratch = g_build_filename(dir, recipe, NULL);

	if (!lab_dir_make(dir, error))
		return NULL;
	g_auto(LabFd) lock = lab_lock_stem(job->env, &scratch, "the same program's build", error);
	g_autofree char *list_path = g_strconcat(scratch, ".json", NULL);

	if (lock < 0)
		return NULL;
	char *built = find_built(job, recipe, list_path);

	if (built)
		return built;
	built = build(*job, recipe, scratch, list_path, error);
	lab_remove(scratch, NULL);
	return built;
}

static gboolean is_repository(const char *path, const struct stat *status)
{
	return g_str_equal(path, ".git") || g_str_has_suffix(path, "/.git");
}

static LabTree *makefile_folder(const char *folder, GError **error)
{
	g_autoptr(LabTree) tree = lab_tree_new();

	if (!lab_tree_add(tree, "", folder, &(LabWalk){ TRUE, is_repository }, error))
		return NULL;
	if (lab_tree_size(tree, 1) <= FOLDER_LIMIT)
		return g_steal_pointer(&tree);
	lab_fail(error, LAB_ERROR_INPUT,
		 "%s holds more than 1 GiB: give the Makefile a folder of its own", folder);
	return NULL;
}

char *lab_program_build(const LabEnv *env, const LabScenario *scenario, const LabProgram *program,
			const char *sysroot, GError **error)
{
	g_autofree char *folder = g_path_get_dirname(program->makefile	    ?:
							     scenario->path ?:
							     (char *)program->sources->pdata[0]);
	g_autoptr(LabTree) sources = program->makefile ? makefile_folder(folder, error) : NULL;
	g_autoptr(LabStrings) inputs = lab_strings_new();
	LabJob job = { .env = env,
		       .arch = lab_arch_find(scenario->arch),
		       .program = program,
		       .title = program->makefile ?: program->name,
		       .folder = folder,
		       .sysroot = sysroot,
		       .sources = sources,
		       .inputs = inputs };

	if (program->makefile && !sources)
		return NULL;
	g_autoptr(LabStrings) compiler = compiler_command(&job);

	job.compiler = compiler;
	return find_or_build(&job, error);
}

gboolean lab_image_has_programs(const LabEnv *env, const LabArch *arch, GError **error)
{
	g_autoptr(LabScenario) scenario = lab_scenario_new();
	g_autoptr(LabProgram) program = lab_program_new();
	g_autoptr(LabTree) tree = lab_tree_new();
	g_autoptr(GError) cause = NULL;

	scenario->arch = g_strdup(arch->name);
	program->name = g_strdup("a-test-program");
	lab_strings_addf(program->sources, "%s/images/lib/empty.c", env->data_dir);
	g_autofree char *built = lab_program_build(env, scenario, program, NULL, &cause);

	if (built || !cause)
		return lab_image_add_agent(env, arch, tree, error);
	g_autofree char *cure = lab_user_tools_cure(env, arch);
	gboolean cured = g_str_has_suffix(cause->message, cure);

	return lab_fail(error, cause->code, "%s%s%s", g_strdelimit(cause->message, "\n", ' '),
			cured ? "" : "; ", cured ? "" : cure);
}
