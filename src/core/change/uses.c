/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A macro or a variable has no code of its own, so the statements that use it stand for it. */
#include "reader.h"

#define MOST_USES 64	/* statements that are kept for one */
#define MOST_SOUGHT 32	/* macros that are looked for in other files */
#define MOST_OTHERS 256 /* such files */
#define MAX_DEPTH 4	/* of macros and variables that lead to a statement */

typedef struct {
	const File *file;
	int line;
} Use;

void change_reader_keep(LabChangeReader *reader, const File *file)
{
	g_array_append_vals(reader->files, file, 1);
	LAB_EACH (const LabDiffLine, line, file->change->lines)
		if (line->kind == LAB_CODE_MACRO && g_str_has_suffix(file->change->path, ".h") &&
		    reader->sought->len < MOST_SOUGHT)
			lab_strings_add_unique(reader->sought,
					       file->outline->lines[line->number].name);
}

gboolean lab_change_reader_seeks_users(const LabChangeReader *reader)
{
	return reader->sought->len > 0;
}

void lab_change_reader_offer(LabChangeReader *reader, const char *path, const char *text)
{
	gboolean mentions = FALSE;

	LAB_EACH (const char, name, reader->sought)
		mentions |= strstr(text, name) != NULL;
	for (guint i = 0; mentions && i < reader->files->len; i++)
		mentions = !g_str_equal(g_array_index(reader->files, File, i).change->path, path);
	if (!mentions || reader->others->len >= MOST_OTHERS)
		return;
	File file = { lab_file_change_new(), outline_scan(text) };

	file.change->path = g_strdup(path);
	outline_classify(file.outline);
	g_ptr_array_add(reader->others, file.change);
	g_array_append_val(reader->files, file);
}

static void index_uses(LabChangeReader *reader, const File *file)
{
	for (guint i = 0; i < file->outline->tokens->len; i++) {
		const Token *token = outline_token(file->outline, i);
		const OutlineLine *line = &file->outline->lines[token->line];
		GArray *uses = g_hash_table_lookup(reader->uses, token->text);

		if (uses && line->kind && g_strcmp0(line->name, token->text) != 0)
			g_array_append_val(uses, ((Use){ file, token->line }));
	}
}

static void add_users(const LabChangeReader *reader, const File *home, const char *name, int depth,
		      GPtrArray *statements)
{
	const GArray *uses = name ? g_hash_table_lookup(reader->uses, name) : NULL;
	gboolean shared = g_str_has_suffix(home->change->path, ".h");

	for (guint i = 0; uses && i < uses->len && statements->len < MOST_USES; i++) {
		const Use *use = &g_array_index(uses, Use, i);
		const OutlineLine *line = &use->file->outline->lines[use->line];

		if (!shared && use->file != home)
			continue;
		if (line->kind == LAB_CODE_STATEMENT)
			g_ptr_array_add(statements,
					outline_statement(use->file->change->path,
							  use->file->outline, use->line));
		else if (depth < MAX_DEPTH && i < MOST_USES)
			add_users(reader, use->file, line->name, depth + 1, statements);
	}
}

/* From the name of each function to its first line. */
static GHashTable *list_functions(const Outline *outline)
{
	GHashTable *functions = g_hash_table_new(g_str_hash, g_str_equal);

	for (int number = 1; number <= outline->count; number++)
		if (outline->lines[number].first == number)
			g_hash_table_insert(functions, (char *)outline->lines[number].name,
					    GINT_TO_POINTER(number));
	return functions;
}

/* An entry of a table of operations was used if the function that it names ran. */
static void add_named_functions(const File *file, GHashTable *functions, const OutlineLine *entry,
				GPtrArray *statements)
{
	for (guint i = 0; i < entry->tokens; i++) {
		int number = GPOINTER_TO_INT(g_hash_table_lookup(
			functions, outline_token(file->outline, entry->token + i)->text));

		if (number)
			g_ptr_array_add(statements, outline_statement(file->change->path,
								      file->outline, number));
	}
}

static void find_users(const LabChangeReader *reader, const File *file)
{
	g_autoptr(GHashTable) functions = list_functions(file->outline);

	LAB_EACH (LabDiffLine, line, file->change->lines) {
		const OutlineLine *outlined = &file->outline->lines[line->number];

		if (line->kind == LAB_CODE_DATA)
			add_named_functions(file, functions, outlined, line->statements);
		if (line->kind != LAB_CODE_INERT && !line->statements->len)
			add_users(reader, file, outlined->name, 0, line->statements);
	}
}

LabChanges *lab_change_reader_finish(LabChangeReader *reader)
{
	g_autoptr(GHashTable) uses = reader->uses =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
	g_autoptr(GArray) files = reader->files;
	g_autofree LabChangeReader *finished = reader;

	for (guint i = 0; i < files->len; i++) {
		const Outline *outline = g_array_index(files, File, i).outline;

		for (const OutlineLine *line = outline->lines;
		     line <= outline->lines + outline->count; line++)
			if (line->kind > LAB_CODE_STATEMENT && line->name)
				g_hash_table_insert(uses, (char *)line->name,
						    g_array_new(FALSE, FALSE, sizeof(Use)));
	}
	for (guint i = 0; i < files->len; i++)
		index_uses(reader, &g_array_index(files, File, i));
	for (guint i = 0; i < files->len; i++)
		find_users(reader, &g_array_index(files, File, i));
	for (guint i = 0; i < files->len; i++)
		outline_free(g_array_index(files, File, i).outline);
	g_ptr_array_unref(reader->sought);
	g_ptr_array_unref(reader->others);
	return finished->changes;
}
