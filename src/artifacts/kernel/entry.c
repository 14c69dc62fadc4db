/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "entry.h"

static void note_file(char **field, const char *dir, const char *name)
{
	g_autofree char *file = g_build_filename(dir, name, NULL);

	if (g_file_test(file, G_FILE_TEST_EXISTS))
		lab_text_set(field, name);
}

gboolean lab_build_store(LabBuild *build, const char *dir, GError **error)
{
	g_autofree char *file = g_build_filename(dir, "build.json", NULL);

	note_file(&build->image, dir, "image");
	note_file(&build->vmlinux, dir, "vmlinux");
	note_file(&build->config, dir, "config");
	note_file(&build->log, dir, "log");
	note_file(&build->inputs, dir, "inputs");
	note_file(&build->functions, dir, "functions.gz");
	return lab_record_write(&lab_build_type, build, file, error);
}

static void set_file(char **field, const char *dir, const char *name)
{
	if (!name)
		return;
	g_free(*field);
	*field = g_build_filename(dir, name, NULL);
}

gboolean lab_build_load(LabBuild *build, const char *dir, GError **error)
{
	g_autofree char *file = g_build_filename(dir, "build.json", NULL);
	g_autoptr(LabBuild) stored = lab_record_read(&lab_build_type, file, error);

	if (!stored)
		return FALSE;
	build->status = stored->status;
	lab_text_set(&build->problem, stored->problem);
	lab_text_set(&build->release, stored->release);
	lab_text_set(&build->build_id, stored->build_id);
	lab_text_set(&build->image_sha256, stored->image_sha256);
	set_file(&build->image, dir, stored->image);
	set_file(&build->vmlinux, dir, stored->vmlinux);
	set_file(&build->config, dir, stored->config);
	set_file(&build->log, dir, stored->log);
	set_file(&build->inputs, dir, stored->inputs);
	set_file(&build->functions, dir, stored->functions);
	lab_strings_extend(build->warnings, stored->warnings);
	return TRUE;
}
