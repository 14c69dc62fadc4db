/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common.h"

char *load(const char *name)
{
	g_autofree char *path = g_build_filename(LOGS, name, NULL);
	g_autoptr(GError) error = NULL;
	char *text = lab_file_read(path, LAB_MIB, NULL, &error);

	g_assert_no_error(error);
	return text;
}

LabLog *parse(const char *text, const LabKlogOptions *options)
{
	g_autoptr(LabKlog) klog = lab_klog_new(options);

	lab_klog_feed(klog, text, strlen(text));
	return lab_klog_finish(klog);
}

char *summarise(const LabLog *log)
{
	GString *out = g_string_new(NULL);

	LAB_EACH (const LabFinding, finding, log->findings) {
		g_string_append_printf(out, "%s%s%s: %s", out->len ? "; " : "",
				       finding->consequence ? "+" : "",
				       lab_outcome_names[finding->kind], finding->title);
		if (finding->count != 1)
			g_string_append_printf(out, " x%d", (int)finding->count);
	}
	return g_string_free(out, FALSE);
}

char *functions(const GPtrArray *frames)
{
	g_autoptr(LabStrings) names = lab_strings_new();

	LAB_EACH (const LabFrame, frame, frames)
		lab_strings_add(names, frame->function, NULL);
	return lab_strings_join(names, " ");
}

void expect(const char *text, const LabKlogOptions *options, const char *summary)
{
	g_autoptr(LabLog) log = parse(text, options);
	g_autofree char *found = summarise(log);

	g_assert_cmpstr(found, ==, summary);
	g_assert_cmpstr(log->gap, ==, NULL);
}
