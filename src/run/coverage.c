/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a group needs so that its trials' blocks can be read as lines. */
#include "internal.h"

#include "lab/coverage.h"

#define CODE_MAP "code-map.gz"
#define CHANGES "changes.json"

typedef struct {
	const char *vmlinux;
	const LabStrings *modules;
} Mapping;

static gboolean fill_map(const char *dir, void *data, GError **error)
{
	const Mapping *mapping = data;
	g_autofree char *path = g_build_filename(dir, CODE_MAP, NULL);

	return lab_code_map_write(mapping->vmlinux, mapping->modules, path, error);
}

/* The module that a guest can load under each name. */
static LabStrings *list_modules(const LabBuild *build, const GPtrArray *own)
{
	g_autoptr(LabStrings) offered =
		build->modprobe_dir ? lab_dir_list(build->modprobe_dir, NULL) : NULL;
	LabStrings *modules = lab_strings_new();

	for (guint i = 0; offered && i < offered->len; i++)
		if (g_str_has_suffix(offered->pdata[i], ".ko"))
			lab_strings_addf(modules, "%s/%s", build->modprobe_dir,
					 (char *)offered->pdata[i]);
	LAB_EACH (const char, file, build->modules)
		if (!offered || !lab_strings_contain(offered, strrchr(file, '/') + 1))
			lab_strings_add(modules, file, NULL);
	LAB_EACH (const LabPair, pair, own)
		lab_strings_add(modules, pair->value, NULL);
	return modules;
}

static char *get_code_map(const LabEnv *env, const LabBuild *build, const GPtrArray *own,
			  GError **error)
{
	g_autoptr(LabStrings) modules = list_modules(build, own);
	g_autofree char *digest = lab_file_digest(env, build->vmlinux, error);
	g_autoptr(LabKey) key = lab_key_new("code map 1");

	if (!digest)
		return NULL;
	LAB_STEP(env, "Reading the kernel's line tables");
	lab_key_add(key, "vmlinux", digest);
	lab_key_add_list(key, "modules", modules);
	g_autofree char *name = lab_key_text(key);
	g_autofree char *dir = lab_cache_get(env, "coverage", name, fill_map,
					     &(Mapping){ build->vmlinux, modules }, error);

	return dir ? g_build_filename(dir, CODE_MAP, NULL) : NULL;
}

static gboolean fill_changes(const char *dir, void *changes, GError **error)
{
	g_autofree char *path = g_build_filename(dir, CHANGES, NULL);

	return lab_json_write(path, changes, error);
}

static char *store_changes(const LabEnv *env, const LabChanges *changes, GError **error)
{
	g_autoptr(json_object) json = lab_record_to_json(&lab_changes_type, changes);
	g_autoptr(LabKey) key = lab_key_new("changes 1");

	lab_key_add(key, "changes", lab_json_format(json));
	g_autofree char *name = lab_key_text(key);
	g_autofree char *dir = lab_cache_get(env, "coverage", name, fill_changes, json, error);

	return dir ? g_build_filename(dir, CHANGES, NULL) : NULL;
}

gboolean lab_boot_set_map_code(const LabEnv *env, LabBootSet *set, const GPtrArray *own,
			       GError **error)
{
	const GPtrArray *sides = set->group->scenario->sides;
	guint last = sides->len - 1;
	LabBuild *build = set->builds->pdata[last];

	if (!lab_boot_set_can_boot(set, 0) || !lab_boot_set_can_boot(set, last))
		return TRUE;
	if (!build->vmlinux)
		return lab_fail(
			error, LAB_ERROR_INPUT,
			"coverage needs a vmlinux with line tables, and %s has none; name its "
			"source or its build folder",
			((const LabSide *)sides->pdata[last])->source->spec);
	if (!(build->code_map = get_code_map(env, build, own, error)))
		return FALSE;
	if (build->prebuilt || ((const LabBuild *)set->builds->pdata[0])->prebuilt)
		return TRUE;
	LabKernelRequest baseline = lab_boot_set_request(set, sides->pdata[0]);
	LabKernelRequest patched = lab_boot_set_request(set, sides->pdata[last]);

	set->changes = lab_kernel_changes(
		env, &baseline, &patched,
		(LabChangesScope){ .most = LAB_COVERED_FILES, .inputs = build->inputs }, error);
	return set->changes && (build->changes = store_changes(env, set->changes, error));
}

gboolean lab_boot_set_find_recorder(const LabEnv *env, LabBootSet *set, GError **error)
{
	g_autoptr(GError) cause = NULL;
	gboolean measured = FALSE;

	LAB_EACH (const LabCase, spec, set->group->scenario->cases)
		measured |= spec->measure != NULL;
	if (!set->coverage && !measured)
		return TRUE;
	set->recorder = lab_vm_probe(env, NULL, set->arch, &cause);
	if (!set->recorder)
		return !set->coverage || lab_fail(error, cause->code,
						  "coverage is recorded on this host, but %s. "
						  "`check --reach 0` does without",
						  cause->message);
	lab_vm_find_plugin(env, set->arch, set->recorder);
	return TRUE;
}
