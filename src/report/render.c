/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The table of formats, and the files that a run keeps. */
#include "formats.h"
#include "words.h"

char *report_json_document(json_object *document)
{
	GString *out = g_string_new(NULL);

	/* json-c escapes the ASCII controls, so any other that is left stands inside a string. */
	for (const char *at = lab_json_format(document); *at; at = g_utf8_next_char(at)) {
		gunichar c = g_utf8_get_char(at);

		if (c >= 0x7f && c <= 0xffff &&
		    (g_unichar_iscntrl(c) || g_unichar_type(c) == G_UNICODE_FORMAT))
			g_string_append_printf(out, "\\u%04x", c);
		else
			g_string_append_unichar(out, c);
	}
	return g_string_free(g_string_append_c(out, '\n'), FALSE);
}

static char *as_json(const Rendering *rendering)
{
	return report_json_document(rendering->report);
}

const char *const lab_report_formats[] = { "text",  "html", "json", "junit",
					   "kcidb", "mail", "lcov", NULL };
static char *(*const renderers[])(const Rendering *) = {
	report_as_text,	 report_as_html, as_json,	 report_as_junit,
	report_as_kcidb, report_as_mail, report_as_lcov,
};
G_STATIC_ASSERT(G_N_ELEMENTS(lab_report_formats) == G_N_ELEMENTS(renderers) + 1);

char *lab_report_render(const LabRunFolder *folder, json_object *report, const char *format,
			const LabReportStyle *style, GError **error)
{
	int index = lab_enum_find(lab_report_formats, format);
	const Rendering rendering = { folder, report, style ? *style : (LabReportStyle){ 0 },
				      error };

	if (index >= 0)
		return renderers[index](&rendering);
	g_autofree char *known = g_strjoinv(", ", (char **)lab_report_formats);

	lab_fail(error, LAB_ERROR_INPUT, "there is no report format \"%s\"; use one of %s", format,
		 known);
	return NULL;
}

static gboolean save_format(const LabRunFolder *folder, json_object *report, const char *format,
			    GError **error)
{
	g_autofree char *name = g_strconcat("report.", format, NULL);
	g_autofree char *path = lab_runfolder_path(folder, NULL, name);
	g_autofree char *text = lab_report_render(folder, report, format, NULL, error);

	return text && lab_file_write(path, text, -1, error);
}

gboolean lab_report_save(const LabRunFolder *folder, json_object *report, GError **error)
{
	if (!save_format(folder, report, "json", error) ||
	    !save_format(folder, report, "html", error))
		return FALSE;
	LAB_JSON_EACH (result, AT(report, "results")) {
		LAB_JSON_EACH (entry, AT(result, "cases")) {
			for (int role = BASELINE; role <= PATCHED; role++) {
				json_object *side = AT(AT(entry, "callgraph"), report_roles[role]);

				if (AT(side, "file") && !report_stacks_save(folder, side, error))
					return FALSE;
			}
		}
	}
	return TRUE;
}
