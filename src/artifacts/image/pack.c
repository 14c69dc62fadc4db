/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Packs a tree into the cache as an initramfs, or as an addition to one. */
#include "program.h"

#define MODULE_LIMIT 1000

static const LabWalk following = { .follow = TRUE };

gboolean lab_image_add_agent(const LabEnv *env, const LabArch *arch, LabTree *tree, GError **error)
{
	g_autofree char *path = g_strdup_printf("%s/labagent-%s", env->agent_dir, arch->name);

	if (g_file_test(path, G_FILE_TEST_EXISTS))
		return lab_tree_add(tree, "init", path, &following, error);
	g_autofree char *variable = lab_arch_variable(arch, "user_cross_compile");
	g_autofree char *cure = lab_user_tools_cure(env, arch);

	return lab_fail(
		error, LAB_ERROR_FAILED,
		"labctl was built without its agent for %s (%s): %s; then run ./setup build "
		"again, which takes that setting from %s",
		arch->name, path, cure, variable);
}

typedef struct {
	const LabEnv *env;
	LabTree *tree;
	const char *base; /* an initramfs that the tree is appended to, or NULL */
} Packing;

static gboolean pack(const char *dir, void *data, GError **error)
{
	const Packing *packing = data;
	g_autofree char *path = g_build_filename(dir, "initramfs.cpio", NULL);
	g_autofree char *id_path = g_build_filename(dir, "id", NULL);
	LAB_STEP(packing->env, "Packing the guest's root");

	if (packing->base)
		return lab_file_copy(packing->base, path, error) &&
		       lab_cpio_append(packing->env, packing->tree, path, error);
	if (!lab_cpio_append(packing->env, packing->tree, path, error))
		return FALSE;
	g_autofree char *id = lab_file_sha256(path, error);

	return id && lab_file_write(id_path, id, -1, error);
}

static char *packed(Packing *packing, GError **error)
{
	g_autoptr(LabKey) key = lab_key_new("initramfs 1");
	struct stat status;

	if (packing->base && stat(packing->base, &status) < 0) {
		lab_fail_errno(error, "cannot read %s", packing->base);
		return NULL;
	}
	if ((packing->base &&
	     !lab_key_add_file(packing->env, key, packing->base, &status, error)) ||
	    !lab_tree_key(packing->env, packing->tree, key, error))
		return NULL;
	g_autofree char *name = lab_key_text(key);

	return lab_cache_get(packing->env, "images", name, pack, packing, error);
}

char *lab_image_pack(const LabEnv *env, LabTree *tree, GError **error)
{
	return packed(&(Packing){ env, tree, NULL }, error);
}

static char *extended(const LabEnv *env, const char *initramfs, LabTree *tree, GError **error)
{
	g_autofree char *dir = packed(&(Packing){ env, tree, initramfs }, error);

	return dir ? g_build_filename(dir, "initramfs.cpio", NULL) : NULL;
}

char *lab_image_with_agent(const LabEnv *env, const char *initramfs, const LabArch *arch,
			   GError **error)
{
	g_autoptr(LabTree) tree = lab_tree_new();

	return lab_image_add_agent(env, arch, tree, error) ? extended(env, initramfs, tree, error) :
							     NULL;
}

char *lab_image_with_root(const LabEnv *env, const char *initramfs, const char *root,
			  GError **error)
{
	g_autoptr(LabTree) tree = lab_tree_new();

	lab_tree_put(tree, "lab/root", S_IFREG | 0644, root);
	return extended(env, initramfs, tree, error);
}

char *lab_image_with_modules(const LabEnv *env, const char *initramfs, const LabStrings *modules,
			     GError **error)
{
	g_autoptr(LabTree) tree = lab_tree_new();
	int number = 0;

	if (!modules || !modules->len)
		return g_strdup(initramfs);
	if (modules->len > MODULE_LIMIT) {
		lab_fail(error, LAB_ERROR_INPUT, "a guest loads %d modules at most", MODULE_LIMIT);
		return NULL;
	}
	LAB_EACH (const char, module, modules) {
		g_autofree char *name = g_path_get_basename(module);
		g_autofree char *path = g_strdup_printf("lab/modules/%03d-%s", number++, name);

		if (!lab_tree_add(tree, path, module, &following, error))
			return NULL;
	}
	return extended(env, initramfs, tree, error);
}

char *lab_image_with_folders(const LabEnv *env, const char *initramfs, const GPtrArray *folders,
			     GError **error)
{
	g_autoptr(LabTree) tree = lab_tree_new();

	LAB_EACH (const LabPair, folder, folders)
		if (!lab_tree_add(tree, folder->name + 1, folder->value, &following, error))
			return NULL;
	return folders->len ? extended(env, initramfs, tree, error) : g_strdup(initramfs);
}
