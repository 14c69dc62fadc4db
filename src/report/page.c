/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "page.h"

#define GUTTER 2
#define NARROWEST 8

typedef struct {
	const char *text; /* escaped */
	Tone tone;
	gboolean right;
} Cell;

typedef struct {
	GArray *cells;
	const char *remark;
} Row;

struct Table {
	Page *page;
	int indent;
	GArray *rows;
};

Page report_page(int width)
{
	return (Page){ .out = g_string_new(NULL), .pool = lab_strings_new(), .width = width };
}

char *report_page_finish(Page *page)
{
	g_ptr_array_unref(page->pool);
	return g_string_free(page->out, FALSE);
}

static int char_width(const char *at)
{
	gunichar c = g_utf8_get_char(at);

	return g_unichar_iszerowidth(c) ? 0 : 1 + g_unichar_iswide(c);
}

static int text_width(const char *text)
{
	int width = 0;

	for (; *text; text = g_utf8_next_char(text))
		width += char_width(text);
	return width;
}

/* Takes from *text what fits into `width` columns. */
static const char *take_line(Page *page, const char **text, int width, gboolean strict)
{
	const char *start = *text, *at = start, *blank = NULL;

	width = MAX(width, NARROWEST);
	for (int used = 0; *at && (used += char_width(at)) <= width; at = g_utf8_next_char(at))
		if (*at == ' ' && at > start)
			blank = at;
	if (*at && *at != ' ')
		at = blank ?: strict ? at : at + strcspn(at, " ");
	*text = at + strspn(at, " ");
	return report_keep(page->pool, g_strndup(start, at - start));
}

static void put(Page *page, int blanks, Tone tone, const char *escaped)
{
	static const char *const codes[] = {
		[TONE_STRONG] = "1", [TONE_FAINT] = "2",   [TONE_GOOD] = "32",
		[TONE_BAD] = "1;31", [TONE_UNSURE] = "33",
	};

	g_string_append_printf(page->out, "%*s", blanks, "");
	if (page->colour && codes[tone] && *escaped)
		g_string_append_printf(page->out, "\033[%sm%s\033[0m", codes[tone], escaped);
	else
		g_string_append(page->out, escaped);
}

static void end_line(Page *page)
{
	while (page->out->len && page->out->str[page->out->len - 1] == ' ')
		g_string_truncate(page->out, page->out->len - 1);
	g_string_append_c(page->out, '\n');
}

static const char *escape(Page *page, const char *text)
{
	return report_keep(page->pool, lab_text_line(text));
}

void report_wrap(Page *page, int indent, int hang, Tone tone, const char *text)
{
	const char *rest = escape(page, text);

	for (int margin = indent; *rest; margin = indent + hang) {
		put(page, margin, tone, take_line(page, &rest, page->width - margin, page->strict));
		end_line(page);
	}
}

void report_line(Page *page, int indent, Tone tone, const char *text)
{
	put(page, indent, tone, escape(page, text));
	end_line(page);
}

void report_gap(Page *page)
{
	if (page->out->len > 1 && page->out->str[page->out->len - 2] != '\n')
		end_line(page);
}

static void row_clear(void *row)
{
	g_array_unref(((Row *)row)->cells);
}

Table *report_table(Page *page, int indent)
{
	Table *table = g_new(Table, 1);

	*table = (Table){ page, indent, g_array_new(FALSE, FALSE, sizeof(Row)) };
	g_array_set_clear_func(table->rows, row_clear);
	return table;
}

static Row *last_row(Table *table)
{
	return &g_array_index(table->rows, Row, table->rows->len - 1);
}

void report_row(Table *table)
{
	Row row = { .cells = g_array_new(FALSE, FALSE, sizeof(Cell)) };

	g_array_append_val(table->rows, row);
}

static void add_cell(Table *table, Tone tone, const char *text, gboolean right)
{
	Cell cell = { escape(table->page, text), tone, right };

	g_array_append_val(last_row(table)->cells, cell);
}

void report_cell(Table *table, Tone tone, const char *text)
{
	add_cell(table, tone, text, FALSE);
}

void report_figure(Table *table, Tone tone, const char *text)
{
	add_cell(table, tone, text, TRUE);
}

void report_remark(Table *table, const char *text)
{
	report_row(table);
	last_row(table)->remark = text;
}

static int longest_word(const char *text)
{
	int longest = 0;

	for (int width = 0; *text; text = g_utf8_next_char(text)) {
		width = *text == ' ' ? 0 : width + char_width(text);
		longest = MAX(longest, width);
	}
	return longest;
}

/* For each column, the largest `measure` of its cells. */
static GArray *measure_columns(const Table *table, int (*measure)(const char *))
{
	GArray *columns = g_array_new(FALSE, TRUE, sizeof(int));

	for (guint r = 0; r < table->rows->len; r++) {
		const GArray *cells = g_array_index(table->rows, Row, r).cells;

		g_array_set_size(columns, MAX(columns->len, cells->len));
		for (guint c = 0; c < cells->len; c++) {
			int width = measure(g_array_index(cells, Cell, c).text);
			int *column = &g_array_index(columns, int, c);

			*column = CLAMP(width, *column, table->page->width);
		}
	}
	return columns;
}

/* With `words`, no column but the first gets narrower than its longest word. */
static void narrow_columns(const Table *table, GArray *columns, const GArray *words)
{
	for (;;) {
		int used = table->indent - GUTTER, *widest = NULL;

		for (guint c = 0; c < columns->len; c++) {
			int *column = &g_array_index(columns, int, c);
			int least = words && c ? MAX(NARROWEST, g_array_index(words, int, c)) :
						 NARROWEST;

			used += GUTTER + *column;
			if (*column > least && (!widest || *column > *widest))
				widest = column;
		}
		if (!widest || used <= table->page->width)
			return;
		(*widest)--;
	}
}

static GArray *fit_columns(const Table *table)
{
	g_autoptr(GArray) words = measure_columns(table, longest_word);
	GArray *columns = measure_columns(table, text_width);

	narrow_columns(table, columns, words);
	narrow_columns(table, columns, NULL);
	return columns;
}

static void write_long_name(Table *table, Cell *name, int column)
{
	Page *page = table->page;

	if (longest_word(name->text) <= MAX(column, NARROWEST))
		return;
	while (*name->text) {
		put(page, table->indent, name->tone,
		    take_line(page, &name->text, page->width - table->indent, page->strict));
		end_line(page);
	}
}

/* Writes one line of a row, and says whether any of its cells has more. */
static gboolean write_cells(Table *table, GArray *cells, const GArray *columns)
{
	gboolean more = FALSE;
	int owed = table->indent;

	for (guint c = 0; c < cells->len; c++) {
		Cell *cell = &g_array_index(cells, Cell, c);
		int width = g_array_index(columns, int, c);
		const char *line = take_line(table->page, &cell->text, width, TRUE);
		int spare = MAX(0, width - text_width(line));

		put(table->page, owed + (cell->right ? spare : 0), cell->tone, line);
		owed = GUTTER + (cell->right ? 0 : spare);
		more |= *cell->text != '\0';
	}
	end_line(table->page);
	return more;
}

void report_table_finish(Table *table)
{
	g_autoptr(GArray) columns = fit_columns(table);

	for (guint r = 0; r < table->rows->len; r++) {
		Row *row = &g_array_index(table->rows, Row, r);

		if (row->remark)
			report_wrap(table->page, table->indent + 2, 2, TONE_FAINT, row->remark);
		if (row->cells->len > 1)
			write_long_name(table, &g_array_index(row->cells, Cell, 0),
					g_array_index(columns, int, 0));
		for (gboolean more = !row->remark; more;)
			more = write_cells(table, row->cells, columns);
	}
	g_array_unref(table->rows);
	g_free(table);
}
