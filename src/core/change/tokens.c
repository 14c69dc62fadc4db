/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "outline.h"

#define WORD G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"
#define OPERATORS "+-&|<>="

static gsize literal_length(const char *start)
{
	const char *at = start + 1;

	while (*at && *at != *start && *at != '\n')
		at += 1 + (*at == '\\' && at[1]);
	return (gsize)(at - start) + (*at == *start);
}

/* Of the comment, the blank or the line splice at `at`; 0 if there is none. */
static gsize blank_length(const char *at)
{
	if (g_str_has_prefix(at, "/*")) {
		const char *end = strstr(at + 2, "*/");

		return end ? (gsize)(end + 2 - at) : strlen(at);
	}
	if (at[0] == '/' && at[1] == '/')
		return strcspn(at, "\n");
	if (*at == '\\' && at[1 + (at[1] == '\r')] == '\n')
		return strcspn(at, "\n") + 1;
	return g_ascii_isspace(*at);
}

static int count_lines(const char *text, gsize length)
{
	int count = 0;

	for (gsize i = 0; i < length; i++)
		count += text[i] == '\n';
	return count;
}

Outline *outline_scan(const char *text)
{
	Outline *outline = g_new0(Outline, 1);
	gboolean directive = FALSE, fresh = TRUE;
	const char *last_end = NULL;
	int number = 1;

	outline->texts = g_string_chunk_new(16 * LAB_KIB);
	outline->tokens = g_array_new(FALSE, FALSE, sizeof(Token));
	outline->count = count_lines(text, strlen(text)) + 1;
	outline->lines = g_new0(OutlineLine, outline->count + 2);
	for (const char *at = text; *at;) {
		gsize length = blank_length(at);

		if (*at == '\n') {
			directive = FALSE;
			fresh = TRUE;
		} else if (!length) {
			OutlineLine *line = &outline->lines[number];
			Token token = { .line = number,
					.leftmost = at == text || at[-1] == '\n',
					.attached = at == last_end,
					.opens = fresh && *at == '#' };

			length = strchr("\"'", *at) ? literal_length(at) : strspn(at, WORD) ?: 1;
			token.text = g_string_chunk_insert_len(outline->texts, at, (gssize)length);
			token.directive = directive |= token.opens;
			fresh = FALSE;
			last_end = at + length;
			if (!line->tokens++)
				line->token = outline->tokens->len;
			g_array_append_val(outline->tokens, token);
		}
		number += count_lines(at, length);
		at += length;
	}
	return outline;
}

void outline_free(Outline *outline)
{
	g_string_chunk_free(outline->texts);
	g_array_unref(outline->tokens);
	g_free(outline->lines);
	g_free(outline);
}

/* `a++ + b` is not `a + ++b`, and `#define F(x)` is not `#define F (x)`. */
static gboolean needs_its_neighbour(const Token *token)
{
	return token->attached &&
	       (*token->text == '(' ?
			token->directive :
			strchr(OPERATORS, *token->text) && strchr(OPERATORS, *token[-1].text));
}

/* The tokens of a directive are set apart, since a line break means something there. */
static GString *spell(const Outline *outline, int line, int count)
{
	GString *text = g_string_new(NULL);

	for (int number = line; number < line + count && number <= outline->count; number++) {
		for (guint i = 0; i < outline->lines[number].tokens; i++) {
			const Token *token =
				outline_token(outline, outline->lines[number].token + i);

			if (!needs_its_neighbour(token))
				g_string_append_c(text, token->directive ? '\t' : '\n');
			g_string_append(text, token->text);
		}
	}
	return text;
}

gboolean outline_same_tokens(const Outline *outline, int line, int count, const Outline *other,
			     int other_line, int other_count)
{
	g_autoptr(GString) one = spell(outline, line, count);
	g_autoptr(GString) two = spell(other, other_line, other_count);

	return g_string_equal(one, two);
}
