/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From the hunks of a diff to the lines that make code. */
#include "reader.h"

#define CONTEXT 3

typedef struct {
	int old_line, old_count; /* where a count is 0, the line is the one that follows */
	int line, count;
} Hunk;

/* One file while it is read. */
typedef struct {
	const char *path;
	GStrv old_text, text;
	int count; /* of the patched lines */
	Outline *old, *new;
	gboolean is_c;
	gboolean *counts;	     /* by patched line */
	const OutlineLine **deleted; /* likewise: the line that it stands in for, or NULL */
} Reading;

LabChangeReader *lab_change_reader_new(void)
{
	LabChangeReader *reader = g_new0(LabChangeReader, 1);

	reader->changes = lab_changes_new();
	reader->changes->cosmetic = TRUE;
	reader->files = g_array_new(FALSE, FALSE, sizeof(File));
	reader->sought = lab_strings_new();
	reader->others = lab_file_change_list();
	return reader;
}

/* "LINE[,COUNT]" */
static const char *read_range(const char *text, int lines, int *line, int *count)
{
	char *rest;
	gint64 start = g_ascii_strtoll(text, &rest, 10);
	gint64 length = *rest == ',' ? g_ascii_strtoll(rest + 1, &rest, 10) : 1;

	*line = (int)CLAMP(start + !length, 1, lines + 1);
	*count = (int)CLAMP(length, 0, lines + 1 - *line);
	return rest;
}

static GArray *read_hunks(const char *diff, int old_lines, int lines)
{
	GArray *hunks = g_array_new(FALSE, FALSE, sizeof(Hunk));

	for (const char *at = diff; (at = strstr(at, "\n@@ -"));) {
		Hunk hunk;

		at = read_range(at + strlen("\n@@ -"), old_lines, &hunk.old_line, &hunk.old_count);
		at = read_range(at + strspn(at, " +"), lines, &hunk.line, &hunk.count);
		g_array_append_val(hunks, hunk);
	}
	return hunks;
}

/* The nearest line with a token, from `number` on in the direction of `step`. */
static int nearest_code(const Outline *outline, int number, int step)
{
	while (number >= 1 && number <= outline->count && !outline->lines[number].tokens)
		number += step;
	return number;
}

static gboolean is_part_of(const OutlineLine *line, const OutlineLine *deleted)
{
	return line->kind == deleted->kind && !g_strcmp0(line->name, deleted->name);
}

/* The nearest statement of the same function, from `number` on in the direction of `step`; or 0. */
static int nearest_statement(const Outline *outline, int number, int step, int deepest)
{
	const OutlineLine *lines = outline->lines;

	for (int first = lines[number].first;
	     first && (lines[number].first == first || lines[number].kind == LAB_CODE_MACRO);
	     number += step)
		if (lines[number].kind == LAB_CODE_STATEMENT && lines[number].depth <= deepest)
			return number;
	return 0;
}

/*
 * The line that stands where `deleted` did: its neighbour in the same run, or else the next that it
 * led to, or else the last before it in its block. 0 if its whole function or definition is gone.
 */
static int stand_in(const Reading *reading, const Hunk *hunk, const OutlineLine *deleted)
{
	const OutlineLine *lines = reading->new->lines;
	int old_above = nearest_code(reading->old, hunk->old_line - 1, -1);
	int old_below = nearest_code(reading->old, hunk->old_line + hunk->old_count, 1);
	int above = nearest_code(reading->new, hunk->line - 1, -1);
	int below = nearest_code(reading->new, hunk->line, 1);

	if (is_part_of(&lines[above], deleted) &&
	    reading->old->lines[old_above].run == deleted->run)
		return above;
	if (deleted->kind != LAB_CODE_STATEMENT)
		return is_part_of(&lines[below], deleted) ? below : 0;
	int next =
		deleted->to >= old_below ? nearest_statement(reading->new, below, 1, G_MAXINT) : 0;
	int place = next ?: nearest_statement(reading->new, above, -1, deleted->depth);

	return is_part_of(&lines[place], deleted) ? place : 0;
}

/* A brace, an `else` or a directive is no statement, so the one that it governs stands for it. */
static int governed_by(const Outline *outline, int number)
{
	const Token *first = outline_token(outline, outline->lines[number].token);
	gboolean closes = outline->lines[number].tokens == (first->opens ? 2 : 1) &&
			  (token_is(first, "}") || (first->opens && token_is(first + 1, "endif")));

	if (outline->lines[number].run)
		return number;
	return nearest_statement(outline, number, closes ? -1 : 1, G_MAXINT) ?: number;
}

/* Marks the lines of a hunk that make code. */
static void read_hunk(Reading *reading, const Hunk *hunk)
{
	int inert = 0; /* a brace, an `else` or a declaration of a function */
	gboolean any = FALSE;

	for (int number = hunk->line; number < hunk->line + hunk->count; number++) {
		const OutlineLine *line = &reading->new->lines[number];

		reading->counts[number] =
			reading->is_c ? line->kind != LAB_CODE_INERT : line->tokens > 0;
		any |= reading->counts[number];
		if (line->tokens && line->first && !inert)
			inert = number;
	}
	for (int number = hunk->old_line; !any && number < hunk->old_line + hunk->old_count;
	     number++) {
		const OutlineLine *deleted = &reading->old->lines[number];
		int place = deleted->kind ? stand_in(reading, hunk, deleted) : 0;

		if (!reading->is_c && deleted->tokens)
			place = MIN(hunk->line, reading->count);
		reading->counts[place] = any = place > 0;
		reading->deleted[place] = deleted;
	}
	if (any || !inert)
		return;
	/* Alone in its function, such a line may be all that changes the code. */
	for (int number = reading->new->lines[inert].first; number < inert; number++)
		any |= reading->counts[number];
	reading->counts[governed_by(reading->new, inert)] |= !any;
}

/* A line that was counted only for want of others gives way to any below it. */
static void drop_needless(Reading *reading)
{
	int below = 0;

	for (int number = reading->count; reading->is_c && number > 0; number--) {
		const OutlineLine *line = &reading->new->lines[number];

		if (reading->counts[number] && !line->kind && below && below <= line->last)
			reading->counts[number] = FALSE;
		if (reading->counts[number])
			below = number;
	}
}

LabStatement *outline_statement(const char *path, const Outline *outline, int number)
{
	const OutlineLine *line = &outline->lines[number];
	LabStatement *statement = lab_statement_new();
	/* The compiler may never have seen this branch of an #if. */
	gboolean inner = line->region > line->first;

	statement->path = g_strdup(path);
	statement->function = g_strdup(line->name);
	statement->line = number;
	statement->from = inner ? MAX(line->from, line->region) : line->from;
	statement->to = inner ? MIN(line->to, line->region_end) : line->to;
	statement->first = line->first;
	statement->last = line->last;
	return statement;
}

static LabDiffLine *add_line(LabFileChange *change, const char *sign, int number, const char *text)
{
	LabDiffLine *line = lab_diff_line_new();

	line->sign = g_strdup(sign);
	line->number = number;
	line->text = g_utf8_make_valid(text, (gssize)strcspn(text, "\r"));
	g_ptr_array_add(change->lines, line);
	return line;
}

static void add_patched_line(const Reading *reading, LabFileChange *change, const char *sign,
			     int number)
{
	LabDiffLine *line = add_line(change, sign, number, reading->text[number - 1]);
	const OutlineLine *outlined = reading->counts[number] ? &reading->new->lines[number] : NULL;

	if (!outlined || !outline_needs(outlined, reading->deleted[number], line->needs))
		return;
	line->kind = reading->is_c ? outlined->kind ?: LAB_CODE_STATEMENT : LAB_CODE_OPAQUE;
	if (line->kind == LAB_CODE_STATEMENT || line->kind == LAB_CODE_OPAQUE)
		g_ptr_array_add(line->statements,
				outline_statement(reading->path, reading->new, number));
}

/* The unchanged lines between two hunks, as far as they are context or stand in for others. */
static void add_context(const Reading *reading, LabFileChange *change, int from, int to,
			gboolean first, gboolean last)
{
	for (int number = from; number < to; number++)
		if ((!first && number < from + CONTEXT) || (!last && number >= to - CONTEXT) ||
		    reading->counts[number])
			add_patched_line(reading, change, " ", number);
}

static void add_hunks(const Reading *reading, const GArray *hunks, LabFileChange *change)
{
	int next = 1;

	for (guint i = 0; i < hunks->len; i++) {
		const Hunk *hunk = &g_array_index(hunks, Hunk, i);

		add_context(reading, change, next, hunk->line, i == 0, FALSE);
		for (int n = 0; n < hunk->old_count; n++)
			add_line(change, "-", 0, reading->old_text[hunk->old_line + n - 1]);
		for (next = hunk->line; next < hunk->line + hunk->count; next++)
			add_patched_line(reading, change, "+", next);
	}
	add_context(reading, change, next, reading->count + 1, !hunks->len, TRUE);
}

static GStrv split_lines(const char *text, int *count)
{
	GStrv lines = g_strsplit(text, "\n", -1);

	*count = (int)g_strv_length(lines) - g_str_has_suffix(text, "\n");
	return lines;
}

void lab_change_reader_add(LabChangeReader *reader, const char *path, const char *before,
			   const char *after, const char *diff)
{
	gboolean is_c = g_str_has_suffix(path, ".c") || g_str_has_suffix(path, ".h");
	gboolean is_code = lab_path_is_source(path) &&
			   (is_c || g_str_has_suffix(path, ".S") || g_str_has_suffix(path, ".rs"));
	int count, old_count;
	g_auto(GStrv) old_text = split_lines(before, &old_count), text = split_lines(after, &count);
	g_autoptr(GArray) hunks = read_hunks(diff, old_count, count);
	g_autoptr(Outline) old = outline_scan(is_code ? before : "");
	g_autoptr(Outline) new = outline_scan(is_code ? after : "");
	g_autofree gboolean *counts = g_new0(gboolean, count + 2);
	g_autofree const OutlineLine **deleted = g_new0(const OutlineLine *, count + 2);
	Reading reading = { path, old_text, text, count, old, new, is_c, counts, deleted };
	File file = { lab_file_change_new(), NULL };
	gboolean differs = !outline_same_tokens(old, 1, old->count, new, 1, new->count);

	reader->changes->cosmetic &= is_code ? !differs : !lab_path_matters(path);
	if (differs && is_c) {
		outline_classify(old);
		outline_classify(new);
	} else if (differs) {
		outline_name_symbols(new);
	}
	for (guint i = 0; differs && i < hunks->len; i++) {
		const Hunk *hunk = &g_array_index(hunks, Hunk, i);

		if (!outline_same_tokens(old, hunk->old_line, hunk->old_count, new, hunk->line,
					 hunk->count))
			read_hunk(&reading, hunk);
	}
	if (differs)
		drop_needless(&reading);
	file.change->path = g_strdup(path);
	add_hunks(&reading, hunks, file.change);
	g_ptr_array_add(reader->changes->files, file.change);
	file.outline = differs && is_c ? g_steal_pointer(&new) : NULL;
	if (file.outline)
		change_reader_keep(reader, &file);
}
