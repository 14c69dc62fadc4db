/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "folder.h"

#define BUILD "build.json"
#define INITRAMFS "initramfs"

/* The files of a build that the run folder keeps, so that it outlives the cache. */
static const struct {
	gsize member;
	const char *name;
	gboolean large;
} kept[] = {
	{ offsetof(LabBuild, config), "config", FALSE },
	{ offsetof(LabBuild, log), "build.log", FALSE },
	{ offsetof(LabBuild, inputs), "inputs", FALSE },
	{ offsetof(LabBuild, functions), "functions.gz", TRUE },
	{ offsetof(LabBuild, code_map), "code-map.gz", TRUE },
	{ offsetof(LabBuild, changes), "changes.json", FALSE },
	{ offsetof(LabBuild, image), "kernel", TRUE },
	{ offsetof(LabBuild, disk), "disk.qcow2", TRUE },
};

static char *side_path(const LabRunFolder *folder, const LabGroup *group, gint64 side,
		       const char *name)
{
	g_autofree char *inside = g_strdup_printf("%s/kernels/%d", group->id, (int)side);

	return lab_runfolder_path(folder, inside, name);
}

char *lab_runfolder_initramfs(const LabRunFolder *folder, const LabGroup *group, gint64 side)
{
	return side_path(folder, group, side, INITRAMFS);
}

gboolean lab_runfolder_add_build(LabRunFolder *folder, const LabGroup *group, gint64 side,
				 const LabBuild *build, const char *initramfs, GError **error)
{
	g_autofree char *dir = side_path(folder, group, side, NULL);
	g_autofree char *record = side_path(folder, group, side, BUILD);
	g_autofree char *root = lab_runfolder_initramfs(folder, group, side);
	g_autoptr(LabBuild) stored = lab_build_copy(build);

	if (!lab_dir_make(dir, error) || (initramfs && !lab_file_share(initramfs, root, error)))
		return FALSE;
	for (gsize i = 0; i < G_N_ELEMENTS(kept); i++) {
		char **from = &G_STRUCT_MEMBER(char *, stored, kept[i].member);
		g_autofree char *to = g_build_filename(dir, kept[i].name, NULL);

		if (!*from)
			continue;
		if (!(kept[i].large ? lab_file_share : lab_file_copy)(*from, to, error))
			return FALSE;
		lab_text_set(from, kept[i].name);
	}
	return lab_record_write(&lab_build_type, stored, record, error) &&
	       lab_journal_add(folder, "build", dir + strlen(folder->dir) + 1,
			       lab_build_status_names[build->status], error);
}

LabBuild *lab_runfolder_build(const LabRunFolder *folder, const LabGroup *group, gint64 side,
			      GError **error)
{
	g_autofree char *record = side_path(folder, group, side, BUILD);

	if (!g_file_test(record, G_FILE_TEST_EXISTS)) {
		lab_fail(error, LAB_ERROR_NOT_FOUND, "the run ended before this kernel was built");
		return NULL;
	}
	LabBuild *build = lab_record_read(&lab_build_type, record, error);

	for (gsize i = 0; build && i < G_N_ELEMENTS(kept); i++) {
		char **path = &G_STRUCT_MEMBER(char *, build, kept[i].member);

		if (*path) {
			g_free(*path);
			*path = side_path(folder, group, side, kept[i].name);
		}
	}
	return build;
}
