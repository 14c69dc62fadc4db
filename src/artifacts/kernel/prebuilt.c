/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A kernel that somebody else built. */
#include "entry.h"
#include "modules.h"
#include "options.h"
#include "source.h"

#include <sys/stat.h>

typedef struct {
	const LabEnv *env;
	const LabArch *arch;
	const LabOrigin *origin;
} Prebuilt;

/* The first of the places that exists, each being `folder`, a prefix and the release. */
static char *beside(const char *folder, const char *const *prefixes, const char *release)
{
	for (; folder && release && *prefixes; prefixes++) {
		g_autofree char *name = g_strconcat(*prefixes, release, NULL);
		g_autofree char *path = g_build_filename(folder, name, NULL);

		if (g_file_test(path, G_FILE_TEST_EXISTS))
			return g_steal_pointer(&path);
	}
	return NULL;
}

static gboolean fill_image(const char *dir, void *data, GError **error)
{
	const Prebuilt *prebuilt = data;
	const LabOrigin *origin = prebuilt->origin;
	LAB_STEP(prebuilt->env, "Unpacking the boot image");
	g_autoptr(LabBuild) build = lab_build_new();
	g_autofree char *folder = g_path_get_dirname(origin->image);
	g_autofree char *config = g_build_filename(dir, "config", NULL);

	if (!lab_origin_check(prebuilt->env, origin, error) ||
	    !lab_boot_image_prepare(prebuilt->arch, origin->image, dir, build, error))
		return FALSE;
	/* A package's configuration is read at each use, so it belongs where damage is noticed. */
	g_autofree char *packaged = origin->entry && !g_file_test(config, G_FILE_TEST_EXISTS) ?
					    beside(folder, LAB_ARGV("config-"), build->release) :
					    NULL;

	return (!packaged || lab_file_copy(packaged, config, error)) &&
	       lab_build_store(build, dir, error);
}

static gboolean wants_module(GHashTable *config, const char *line)
{
	g_autofree char *name = lab_option_name(line);

	return config && !g_strcmp0(g_hash_table_lookup(config, name), "m") &&
	       !g_str_has_suffix(line, "=n");
}

/* The file `name` of the folder in which make left the image, or NULL. */
static char *in_build_folder(const Prebuilt *prebuilt, const char *name)
{
	const char *image = prebuilt->origin->image, *made = prebuilt->arch->make_image;
	g_autofree char *folder = g_str_has_suffix(image, made) ?
					  g_strndup(image, strlen(image) - strlen(made)) :
					  g_path_get_dirname(image);
	g_autofree char *config = g_build_filename(folder, ".config", NULL);
	g_autofree char *path = g_build_filename(folder, name, NULL);

	return g_file_test(config, G_FILE_TEST_EXISTS) && g_file_test(path, G_FILE_TEST_EXISTS) ?
		       g_steal_pointer(&path) :
		       NULL;
}

/* Of a build folder's modules: make may have built any of them anew under an unchanged image. */
static char *stamp_built(const char *folder)
{
	g_autoptr(LabStrings) paths = lab_modules_list(folder, NULL);
	g_autoptr(LabKey) key = lab_key_new("built modules 1");

	LAB_EACH (const char, path, paths) {
		g_autofree char *file = g_build_filename(folder, path, NULL);
		struct stat status = { 0 };

		stat(file, &status);
		g_autofree char *time =
			g_strdup_printf("%" G_GINT64_FORMAT, lab_nanoseconds(status.st_ctim));

		lab_key_add(key, file, time);
	}
	return lab_key_text(key);
}

/* An image with no modules beside it must have built in all that the guest needs. */
static gboolean check_bare_image(const Prebuilt *prebuilt, const LabKernelRequest *request,
				 GHashTable *config, const LabBuild *build, GError **error)
{
	const char *image = prebuilt->origin->image, *made = request->arch->make_image;
	const char *release = build->release ?: "VERSION";
	g_autofree char *objects = g_str_has_suffix(image, made) ?
					   g_strndup(image, strlen(image) - strlen(made)) :
					   g_path_get_dirname(image);
	g_autofree char *missing = lab_modules_missing(request, build, objects);

	if (wants_module(config, "CONFIG_VIRTIO_PCI=y") ||
	    wants_module(config, "CONFIG_VIRTIO_CONSOLE=y"))
		return lab_fail(error, LAB_ERROR_INPUT,
				"it has virtio as modules, and no lib/modules/%s lies "
				"beside its boot folder; give the whole package",
				release);
	return !missing ||
	       lab_fail(error, LAB_ERROR_INPUT,
			"machine.modules names %s, but no lib/modules/%s lies beside its boot "
			"folder; give the whole package, or remove from machine.modules what is "
			"built in",
			missing, release);
}

static gboolean add_modules(const Prebuilt *prebuilt, const LabKernelRequest *request,
			    GHashTable *config, LabBuild *build, GError **error)
{
	const LabOrigin *origin = prebuilt->origin;
	g_autofree char *built = origin->entry ? NULL : in_build_folder(prebuilt, NULL);
	g_autofree char *folder =
		g_strdup(built) ?:
				  beside(origin->root, LAB_ARGV("lib/modules/", "usr/lib/modules/"),
					 build->release);
	g_autoptr(LabStrings) binding = lab_options_binding(request);
	g_autoptr(LabStrings) optional = lab_strings_new();

	if (!folder)
		return check_bare_image(prebuilt, request, config, build, error);
	lab_strings_add(optional, "virtio_pci", "virtio_console", NULL);
	LAB_EACH (const char, line, binding)
		if (wants_module(config, line))
			g_ptr_array_add(optional, lab_module_of_option(line));
	/* Modules outside of the cache can be installed anew under an unchanged image. */
	g_autofree char *stamp = NULL;

	if (!origin->entry &&
	    !(stamp = built ? stamp_built(folder) : lab_path_stamp(folder, error)))
		return FALSE;
	g_autofree char *id = g_strconcat(origin->id, stamp, NULL);
	LabModuleFolder from = { folder, id, origin };

	return lab_modules_resolve(prebuilt->env, &from, request->modules, optional, build,
				   error) &&
	       (!request->modprobe ||
		lab_modules_offer(prebuilt->env, &from, request->modprobe, build, error));
}

static gboolean check_options(const LabKernelRequest *request, GHashTable *config, LabBuild *build,
			      GError **error)
{
	g_autoptr(LabStrings) binding = lab_options_binding(request);
	g_autoptr(LabStrings) unmet = lab_strings_new();
	g_autoptr(LabStrings) unknown = lab_strings_new();

	LAB_EACH (const char, line, binding) {
		g_autofree char *module = lab_module_of_option(line);
		gboolean modular = wants_module(config, line);

		if (modular ? lab_modules_hold(build, module) :
			      config && lab_option_holds(config, line))
			continue;
		/* Only the source says which module an option makes, so a named one may be it. */
		gboolean possible =
			!config || (modular && request->modules->len && build->modules->len);

		lab_strings_add(possible ? unknown : unmet, line, NULL);
	}
	g_autofree char *list = lab_strings_join(unknown, ", ");

	if (unknown->len)
		lab_strings_addf(build->notices, "%s is prebuilt, and %s could not be checked.",
				 request->side->source->spec, list);
	return !unmet->len ||
	       lab_options_refuse(config, unmet, "it is prebuilt, and lacks",
				  "name a module under machine.modules, or build from source",
				  error);
}

/* A vmlinux that was linked again since would give wrong lines. */
static char *find_symbols(const Prebuilt *prebuilt, const LabBuild *build)
{
	g_autofree char *vmlinux = in_build_folder(prebuilt, "vmlinux");
	g_autoptr(LabElf) elf = vmlinux ? lab_elf_read(vmlinux) : NULL;

	return elf && (!build->build_id || g_strcmp0(elf->build_id, build->build_id) == 0) ?
		       g_steal_pointer(&vmlinux) :
		       NULL;
}

gboolean lab_prebuilt_get(const LabEnv *env, const LabKernelRequest *request,
			  const LabOrigin *origin, LabBuild *build, GError **error)
{
	Prebuilt prebuilt = { env, request->arch, origin };
	g_autofree char *key = g_strconcat(origin->id, "-", request->arch->name, "-2", NULL);
	g_autofree char *folder = g_path_get_dirname(origin->image);
	g_autoptr(GHashTable) config = NULL;

	if (request->side->patches->len || request->side->revert->len || lab_options_base(request))
		return lab_fail(error, LAB_ERROR_INPUT,
				"it is prebuilt, so it cannot take patches, reverts or a .config; "
				"give a kernel source");
	g_autofree char *dir = lab_cache_get(env, "prebuilt", key, fill_image, &prebuilt, error);

	if (!dir || !lab_build_load(build, dir, error))
		return FALSE;
	build->prebuilt = TRUE;
	if (request->instrument->len || (request->pause && request->pause->len)) {
		build->status = LAB_BUILD_INSTRUMENT_FAILED;
		build->problem = g_strdup_printf("%s is prebuilt, so it cannot be instrumented",
						 request->side->source->spec);
		return TRUE;
	}
	if (!build->config)
		build->config = beside(folder, LAB_ARGV("config-"), build->release) ?:
					in_build_folder(&prebuilt, ".config");
	if (!build->vmlinux)
		build->vmlinux = find_symbols(&prebuilt, build);
	if (build->config && !(config = lab_kconfig_read(build->config, error)))
		return FALSE;
	return add_modules(&prebuilt, request, config, build, error) &&
	       check_options(request, config, build, error);
}
