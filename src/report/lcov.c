/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The lines that the patched kernels ran, as lcov's tracefile. A count is a number of cases. */
#include "formats.h"

static void write_functions(GString *out, const LabPlace *places, const guint *cases, guint count)
{
	guint found = 0, hit = 0;

	for (guint i = 0, end; i < count; i = end) {
		guint most = 0;

		for (end = i; end < count && places[end].function == places[i].function; end++)
			most = MAX(most, cases[end]);
		if (!places[i].function)
			continue;
		g_autofree char *name = lab_text_line(places[i].function);

		g_string_append_printf(out, "FN:%u,%s\nFNDA:%u,%s\n", places[i].function_line, name,
				       most, name);
		found++;
		hit += most > 0;
	}
	g_string_append_printf(out, "FNF:%u\nFNH:%u\n", found, hit);
}

static void write_file(GString *out, const char *test, const LabPlace *places, const guint *cases,
		       guint count)
{
	g_autofree char *path = lab_text_line(places->path);
	guint hit = 0;

	g_string_append_printf(out, "TN:%s\nSF:%s\n", test, path);
	write_functions(out, places, cases, count);
	for (guint i = 0; i < count; i++) {
		g_string_append_printf(out, "DA:%u,%u\n", places[i].line, cases[i]);
		hit += cases[i] > 0;
	}
	g_string_append_printf(out, "LF:%u\nLH:%u\nend_of_record\n", count, hit);
}

static gboolean write_group(GString *out, const LabRunFolder *folder, const LabGroup *group,
			    GError **error)
{
	gint64 side = group->scenario->sides->len - 1;
	g_autoptr(LabBuild) build = lab_runfolder_build(folder, group, side, NULL);

	if (!build || !build->code_map)
		return TRUE;
	g_autoptr(LabCodeMap) map = lab_code_map_read(build->code_map, NULL, error);
	g_autofree guint *cases =
		map ? lab_judge_count_cases(folder, group, side, map, error) : NULL;
	g_autofree char *test =
		g_strcanon(g_strdup(group->id), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');

	if (!cases)
		return FALSE;
	const LabPlace *places = (const LabPlace *)lab_code_map_places(map)->data;
	guint count = lab_code_map_places(map)->len;

	for (guint i = 0, end; i < count; i = end) {
		for (end = i; end < count && places[end].path == places[i].path;)
			end++;
		if (places[i].path)
			write_file(out, test, places + i, cases + i, end - i);
	}
	return TRUE;
}

char *report_as_lcov(const Rendering *rendering)
{
	g_autoptr(GString) out = g_string_new(NULL);

	LAB_EACH (const LabGroup, group, lab_runfolder_plan(rendering->folder)->groups)
		if (!write_group(out, rendering->folder, group, rendering->error))
			return NULL;
	if (out->len)
		return g_string_free(g_steal_pointer(&out), FALSE);
	lab_fail(rendering->error, LAB_ERROR_INPUT,
		 "this run recorded no coverage; repeat it with --coverage");
	return NULL;
}
