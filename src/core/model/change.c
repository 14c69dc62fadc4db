/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "lab/model.h"

const char *const lab_code_kind_names[] = { "inert", "statement", "macro", "data", "opaque", NULL };

LAB_RECORD_DEFINE(LabStatement, lab_statement, LAB_FIELD(LabStatement, path),
		  LAB_FIELD(LabStatement, function), LAB_FIELD(LabStatement, line),
		  LAB_FIELD(LabStatement, from), LAB_FIELD(LabStatement, to),
		  LAB_FIELD(LabStatement, first), LAB_FIELD(LabStatement, last));

LAB_RECORD_DEFINE(LabDiffLine, lab_diff_line, LAB_FIELD(LabDiffLine, sign),
		  LAB_FIELD(LabDiffLine, number), LAB_FIELD(LabDiffLine, text),
		  LAB_FIELD_OF(LabDiffLine, kind, lab_code_kind_names),
		  LAB_FIELD_OF(LabDiffLine, statements, &lab_statement_type),
		  LAB_FIELD(LabDiffLine, needs));

LAB_RECORD_DEFINE(LabFileChange, lab_file_change, LAB_FIELD(LabFileChange, path),
		  LAB_FIELD_OF(LabFileChange, lines, &lab_diff_line_type));

LAB_RECORD_DEFINE(LabChanges, lab_changes, LAB_FIELD_OF(LabChanges, files, &lab_file_change_type),
		  LAB_FIELD(LabChanges, touched), LAB_FIELD(LabChanges, unread),
		  LAB_FIELD(LabChanges, cosmetic));

LAB_RECORD_DEFINE(LabChoice, lab_choice, LAB_FIELD(LabChoice, test), LAB_FIELD(LabChoice, why),
		  LAB_FIELD(LabChoice, seconds), LAB_FIELD(LabChoice, chosen));

static gboolean holds(const char *need, GHashTable *config)
{
	g_auto(GStrv) words = g_strsplit(need, " ", -1);

	for (char **word = words; *word; word++)
		if (lab_option_is_on(config, *word + (**word == '!')) == (**word == '!'))
			return FALSE;
	return TRUE;
}

gboolean lab_diff_line_is_enabled(const LabDiffLine *line, GHashTable *config)
{
	LAB_EACH (const char, need, line->needs)
		if (holds(need, config))
			return TRUE;
	return !line->needs->len;
}
