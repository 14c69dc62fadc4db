/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "lab/fetch.h"
#include "program.h"

static const char first_applets[] = "[\0[[";

/*
 * A foreign busybox cannot be asked for its applets. It keeps their names as one sorted run of
 * strings, and the first two are always the same.
 */
static gboolean read_applets(const char *path, LabStrings *applets, GError **error)
{
	g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, error);

	if (!file)
		return FALSE;
	const char *at = g_mapped_file_get_contents(file);
	const char *end = at + g_mapped_file_get_length(file);

	while (at && (at = memmem(at, (gsize)(end - at), first_applets, sizeof(first_applets)))) {
		const char *last = "";

		g_ptr_array_set_size(applets, 0);
		while (memchr(at, '\0', (gsize)(end - at)) && strcmp(at, last) > 0 &&
		       !at[strspn(at, G_CSET_a_2_z G_CSET_DIGITS "[._-")]) {
			lab_strings_add(applets, at, NULL);
			last = at;
			at += strlen(at) + 1;
		}
		if (lab_strings_contain(applets, "sh"))
			return TRUE;
	}
	return lab_fail(error, LAB_ERROR_FAILED, "%s is not a busybox with a shell", path);
}

static char *from_host(const LabArch *arch)
{
	for (const char *const *name =
		     LAB_ARGV("busybox", "busybox.static", "busybox-static", "/usr/sbin/busybox");
	     *name; name++) {
		g_autofree char *path = lab_tool_find(*name);

		if (path && lab_elf_kind(path, arch) == LAB_ELF_STATIC)
			return g_steal_pointer(&path);
	}
	return NULL;
}

static char *from_settings(const LabEnv *env, const LabArch *arch, GError **error)
{
	const char *name = lab_arch_setting(env, arch, "busybox");
	g_autofree char *path = lab_tool_find(name);

	if (path && lab_elf_kind(path, arch) == LAB_ELF_STATIC)
		return g_steal_pointer(&path);
	lab_fail(error, LAB_ERROR_INPUT,
		 "%s is not a static program for %s; correct `busybox` under [arch %s]", name,
		 arch->name, arch->name);
	return NULL;
}

/* Debian's where that can be had, so that guests are alike on every host. */
static char *from_debian_or_host(const LabEnv *env, const LabArch *arch, GError **error)
{
	g_autoptr(LabStrings) names = lab_strings_new();
	g_autoptr(GError) cause = NULL;

	lab_strings_add(names, "busybox-static", NULL);
	g_autofree char *root = lab_fetch_root(env, arch, names, FALSE, NULL, &cause);
	gboolean lacking = g_error_matches(cause, LAB_ERROR, LAB_ERROR_NOT_FOUND);
	char *path = root    ? g_build_filename(root, "usr/bin/busybox", NULL) :
		     lacking ? from_host(arch) :
			       NULL;

	if (path && !root && lab_fetch_has_debian(env, NULL))
		lab_note(env, "Using the host's %s: %s", path, cause->message);
	if (path)
		return path;
	g_autofree char *install = lab_install_cure(env, lab_strings_argv(names));
	gboolean native = arch == lab_arch_host();

	if (lacking)
		g_prefix_error(&cause, "%s%sset `busybox` under [arch %s], or take Debian's: ",
			       native ? install : "", native ? ", " : "", arch->name);
	g_propagate_prefixed_error(error, g_steal_pointer(&cause),
				   "guests need a static busybox for %s: ", arch->name);
	return NULL;
}

char *lab_busybox_find(const LabEnv *env, const LabArch *arch, LabStrings *applets, GError **error)
{
	g_autofree char *path = lab_arch_setting(env, arch, "busybox") ?
					from_settings(env, arch, error) :
					from_debian_or_host(env, arch, error);

	return path && read_applets(path, applets, error) ? g_steal_pointer(&path) : NULL;
}

gboolean lab_image_has_busybox(const LabEnv *env, const LabArch *arch, GError **error)
{
	g_autoptr(LabStrings) applets = lab_strings_new();

	if (!lab_arch_setting(env, arch, "busybox") && lab_fetch_has_debian(env, NULL))
		return TRUE;
	g_autofree char *path = lab_busybox_find(env, arch, applets, error);

	return path != NULL;
}
