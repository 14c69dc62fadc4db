/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a tree and a final .config to a kernel in the cache. */
#include "build.h"
#include "changes.h"
#include "entry.h"
#include "modules.h"
#include "options.h"
#include "source.h"

#define STRIPPED "vmlinux.stripped"
#define RELEASE_LIMIT 64 /* as in struct new_utsname */
#define LIST_LIMIT (16 * LAB_MIB)

typedef struct {
	const LabJob *job;
	const char *request;
	const char *config_file;
	gboolean broken_pvh;
	/* While the entry is filled: */
	GHashTable *config;
	const LabWorkspace *workspace;
	LabObjects *objects;
} Compiling;

static gboolean is_module(void *name, void *value, void *data)
{
	return g_str_equal(value, "m");
}

static gboolean has_modules(const Compiling *compiling)
{
	return g_hash_table_find(compiling->config, is_module, NULL) != NULL;
}

/* Where QEMU can enter an ELF file, the guest is spared unpacking itself. */
static gboolean boots_vmlinux(const Compiling *compiling)
{
	return (g_hash_table_contains(compiling->config, "CONFIG_PVH") && !compiling->broken_pvh) ||
	       g_str_equal(compiling->job->request->arch->make_image, "vmlinux");
}

static gboolean run_make(const Compiling *compiling, LabBuildLog *log, GError **error)
{
	const LabJob *job = compiling->job;
	LabRun run = { .objects = compiling->objects->objects, .log = log };
	gboolean line_numbers = !g_hash_table_contains(compiling->config, "CONFIG_DEBUG_INFO");
	const char *modules = has_modules(compiling) ? "modules" : NULL;

	if (!lab_workspace_make(compiling->workspace, &run, line_numbers,
				LAB_ARGV(job->request->arch->make_target, modules), error))
		return FALSE;
	return log->status || !boots_vmlinux(compiling) ||
	       lab_workspace_run(compiling->workspace, &run,
				 LAB_ARGV(job->toolchain->strip, "-o", LAB_OBJECTS "/" STRIPPED,
					  LAB_OBJECTS "/vmlinux"),
				 error);
}

static gboolean take(const Compiling *compiling, const char *path, const char *dir,
		     const char *name, GError **error)
{
	g_autofree char *from = lab_path_plain(compiling->objects->objects, path, error);
	g_autofree char *to = from ? lab_path_beneath(dir, name, TRUE, error) : NULL;

	return to && lab_file_copy(from, to, error);
}

static char *read_output(const Compiling *compiling, const char *path, GError **error)
{
	g_autofree char *file = lab_path_plain(compiling->objects->objects, path, error);

	return file ? lab_file_read(file, LIST_LIMIT, NULL, error) : NULL;
}

/* Copies the modules to dir/modules, and adds their paths to `modules`. */
static gboolean take_modules(const Compiling *compiling, const char *dir, LabStrings *modules,
			     GError **error)
{
	g_autofree char *order = read_output(compiling, "modules.order", error);
	char *rest = order;

	for (char *line; (line = strsep(&rest, "\n"));) {
		char *dot = strrchr(line, '.');

		if (!dot || strstr(line, ".."))
			continue;
		*dot = '\0';
		g_autofree char *path = g_strconcat(line, ".ko", NULL);
		g_autofree char *name = g_strconcat("modules/", path, NULL);

		if (!take(compiling, path, dir, name, error))
			return FALSE;
		lab_strings_add(modules, path, NULL);
	}
	return order != NULL;
}

static gboolean take_kernel(const Compiling *compiling, const char *dir, LabBuild *build,
			    GError **error)
{
	const char *made =
		boots_vmlinux(compiling) ? STRIPPED : compiling->job->request->arch->make_image;
	g_autofree char *image = g_build_filename(dir, "image", NULL);
	g_autofree char *vmlinux = g_build_filename(dir, "vmlinux", NULL);
	g_autofree char *inputs = g_build_filename(dir, "inputs", NULL);
	g_autofree char *functions = g_build_filename(dir, "functions.gz", NULL);
	g_autoptr(LabStrings) modules = lab_strings_new();

	if (!take(compiling, made, dir, "image", error) || !lab_elf_mend_notes(image, error) ||
	    !take(compiling, "vmlinux", dir, "vmlinux", error) ||
	    !take(compiling, ".config", dir, "config", error) ||
	    (has_modules(compiling) && !take_modules(compiling, dir, modules, error)) ||
	    !lab_functions_write(compiling->job->request->arch, compiling->objects->objects,
				 modules, functions, error) ||
	    !(build->release = read_output(compiling, "include/config/kernel.release", error)) ||
	    !(build->image_sha256 = lab_file_sha256(image, error)))
		return FALSE;
	/* Old kernels write this list only if they have modules. */
	take(compiling, "modules.builtin", dir, "modules/modules.builtin", NULL);
	g_autoptr(LabElf) elf = lab_elf_read(vmlinux);

	build->release[MIN(strcspn(build->release, "\n"), RELEASE_LIMIT)] = '\0';
	build->build_id = elf ? g_strdup(elf->build_id) : NULL;
	return lab_objects_survey(compiling->workspace, compiling->objects, modules, inputs, build,
				  error);
}

static gboolean compile(const Compiling *compiling, const char *dir, LabBuild *build,
			GError **error)
{
	const LabJob *job = compiling->job;
	LAB_STEP(job->env, "Building %s for %s", job->request->side->name,
		 job->request->arch->name);
	g_autoptr(LabBuildLog) log = lab_build_log_new(step, compiling->objects->warnings);

	return run_make(compiling, log, error) && lab_build_log_save(log, dir, build, error);
}

static gboolean fill_kernel(const char *dir, void *data, GError **error)
{
	Compiling *compiling = data;
	g_autoptr(GHashTable) config = lab_kconfig_read(compiling->config_file, error);
	g_autoptr(LabWorkspace) workspace =
		config ? lab_workspace_open(compiling->job, compiling->request, error) : NULL;

	if (!workspace)
		return FALSE;
	g_autoptr(LabObjects) objects =
		lab_objects_begin(workspace, compiling->config_file, compiling->request, error);
	g_autoptr(LabBuild) build = lab_build_new();

	compiling->config = config;
	compiling->workspace = workspace;
	compiling->objects = objects;
	return objects && compile(compiling, dir, build, error) &&
	       (build->status != LAB_BUILD_OK || take_kernel(compiling, dir, build, error)) &&
	       lab_objects_commit(workspace, objects, error) && lab_build_store(build, dir, error);
}

/* A missing module is no error here, as it may be the patch that adds it. */
static gboolean add_modules(const LabJob *job, const char *dir, LabBuild *build, GError **error)
{
	g_autofree char *folder = g_build_filename(dir, "modules", NULL);
	g_autoptr(LabStrings) none = lab_strings_new();
	g_autoptr(GHashTable) config = lab_kconfig_read(build->config, error);
	const LabStrings *wanted = job->request->modules;
	LabModuleFolder from = { folder, dir, NULL };
	gboolean listed = g_file_test(folder, G_FILE_TEST_IS_DIR);

	if (!config ||
	    (listed && wanted->len &&
	     !lab_modules_resolve(job->env, &from, none, wanted, build, error)) ||
	    (listed && (job->request->modprobe || g_hash_table_find(config, is_module, NULL)) &&
	     !lab_modules_offer(job->env, &from, NULL, build, error)))
		return FALSE;
	g_autofree char *missing = lab_modules_missing(job->request, build, folder);

	if (missing)
		lab_strings_addf(build->notices,
				 "machine.modules names %s, which this build is not known to have; "
				 "turn the option on under kernels.config.",
				 missing);
	return TRUE;
}

static gboolean has_broken_pvh(const char *config)
{
	g_autofree char *text = lab_file_read(config, LIST_LIMIT, NULL, NULL) ?: g_strdup("");
	g_autofree char *release = lab_text_match("^# Linux/\\S+ (\\S+) Kernel", text);

	return release && strstr(text, "\nCONFIG_PVH=y") && strstr(text, "\nCONFIG_KASAN=y") &&
	       !lab_pvh_bears_kasan(release);
}

gboolean lab_job_compile(const LabJob *job, const char *request, LabBuild *build, GError **error)
{
	g_autoptr(LabKey) key = lab_key_new("kernel 2");
	Compiling compiling = { .job = job, .request = request, .config_file = build->config };

	lab_key_add(key, "tree", job->tree->id);
	lab_key_add(key, "toolchain", job->toolchain->id);
	if (!lab_key_add_path(key, "config", build->config, error))
		return FALSE;
	compiling.broken_pvh = has_broken_pvh(build->config);
	if (compiling.broken_pvh)
		lab_key_add(key, "image", "bzImage");
	g_autofree char *name = lab_key_text(key);

	g_autofree char *dir = lab_job_entry(job, "kernels", name, fill_kernel, &compiling, error);

	if (!dir || !lab_build_load(build, dir, error))
		return FALSE;
	if (build->status != LAB_BUILD_OK)
		return TRUE;
	return lab_options_verify(job->request, build->config, build->dropped, error) &&
	       add_modules(job, dir, build, error);
}
