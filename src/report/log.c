/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "log.h"

#define SEARCHED_BYTES 1000 /* of a line */
#define NOT_OK "not ok\\b(?!.*# *(?:SKIP|TODO|XFAIL))"
/* In the words of LTP, of selftests without KTAP, of assert(), of a shell and of labctl.h. */
#define OTHER_FAILURES                                                                   \
	"(?<![A-Z_])(?:T?FAIL|FAILED|TBROK)\\b|Bail out!|Assertion .*failed|not found$|" \
	"^INCONCLUSIVE\\b"

void report_log_clear(Log *log)
{
	g_clear_pointer(&log->file, g_mapped_file_unref);
	g_clear_pointer(&log->starts, g_array_unref);
}

gboolean report_log_open(Log *log, const LabRunFolder *folder, json_object *trial, const char *name)
{
	g_autofree char *path = lab_runfolder_path(folder, TEXT(trial, "id"), name);

	log->file = g_mapped_file_new(path, FALSE, NULL);
	if (!log->file)
		return FALSE;
	gsize length = MIN(g_mapped_file_get_length(log->file), 2 * LAB_LOG_LIMIT);

	log->data = g_mapped_file_get_contents(log->file);
	log->starts = g_array_new(FALSE, FALSE, sizeof(gsize));
	for (gsize at = 0; at < length; log->lines++) {
		const char *end = memchr(log->data + at, '\n', length - at);

		g_array_append_val(log->starts, at);
		at = end ? (gsize)(end + 1 - log->data) : length;
	}
	g_array_append_val(log->starts, length);
	return TRUE;
}

const char *report_log_line(const Log *log, guint line, gssize *length)
{
	const char *start = log->data + g_array_index(log->starts, gsize, line);

	*length = log->data + g_array_index(log->starts, gsize, line + 1) - start;
	while (*length && (start[*length - 1] == '\n' || start[*length - 1] == '\r'))
		(*length)--;
	return start;
}

static guint count_lines(const char *text)
{
	guint count = 0;

	for (; *text; text++)
		count += *text == '\n' || !text[1];
	return MAX(count, 1);
}

gboolean report_log_mark_finding(Log *log, json_object *finding)
{
	if (INT(finding, "line") < 1 || INT(finding, "line") > (int)log->lines)
		return FALSE;
	log->marked = INT(finding, "line") - 1;
	log->marked_end = log->marked + count_lines(TEXT(finding, "text"));
	return TRUE;
}

static gboolean mark_first(Log *log, const char *pattern)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);

	for (guint i = 0; regex && i < log->lines; i++) {
		gssize length;
		const char *line = report_log_line(log, i, &length);

		if (g_regex_match_full(regex, line, MIN(length, SEARCHED_BYTES), 0, 0, NULL,
				       NULL)) {
			log->marked = i;
			log->marked_end = i + 1;
			return TRUE;
		}
	}
	return FALSE;
}

gboolean report_log_mark_subtest(Log *log, const char *subtest)
{
	if (!subtest)
		return mark_first(log, NOT_OK);
	/* A nested subtest's line does not name its parents. */
	const char *joint = g_strrstr(subtest, " / ");
	g_autofree char *name = g_regex_escape_string(joint ? joint + strlen(" / ") : subtest, -1);
	g_autofree char *pattern =
		g_strconcat(NOT_OK "[ \\d-]* (?:.* / )?", name, "\\s*(?:#|$)", NULL);

	/* Failing, it may have added to its name. */
	g_autofree char *renamed = g_strconcat(NOT_OK "[ \\d-]* ", name, "[:,;].*\\d", NULL);

	return mark_first(log, pattern) || mark_first(log, renamed);
}

gboolean report_log_mark_failure(Log *log)
{
	return mark_first(log, NOT_OK "|" OTHER_FAILURES);
}
