/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Just enough C to say what each line of a file is. Nothing is preprocessed, so macros are told by
 * their shape, and the kernel's style settles what that leaves open.
 */
#pragma once

#include "lab/change.h"

typedef struct {
	const char *text; /* a word, a literal, or one other character */
	int line;
	gboolean leftmost;  /* it starts in the first column */
	gboolean attached;  /* no blank parts it from the token before */
	gboolean directive; /* it is a part of a line of the preprocessor */
	gboolean opens;	    /* it is the # of such a line */
} Token;

typedef struct {
	LabCodeKind kind;
	const char *name; /* of its function, or of what it defines; or NULL */
	int from, to;	  /* as in LabStatement */
	int first, last;  /* of its function; 0 outside of one */
	int run;	  /* lines with the same number, if it is not 0, always run together */
	const char *conditional; /* the #if conditions around it as one expression, or NULL */
	const char *guard;	 /* likewise, of `if (IS_ENABLED(...))` */
	int region, region_end;	 /* the innermost branch of an #if that holds it */
	int depth;		 /* of its block in the function */
	guint token, tokens;	 /* those that start on it */
} OutlineLine;

typedef struct {
	GStringChunk *texts;
	GArray *tokens;	    /* Token */
	OutlineLine *lines; /* by number, from 1, with a blank one at each end */
	int count;
} Outline;

/* tokens.c: fills in the tokens, and which of them each line has. */
Outline *outline_scan(const char *text);
void outline_free(Outline *outline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outline, outline_free)
/* Whether the lines from `line` on, and `other_line` on, have the same tokens. */
gboolean outline_same_tokens(const Outline *outline, int line, int count, const Outline *other,
			     int other_line, int other_count);

static inline const Token *outline_token(const Outline *outline, guint index)
{
	return &g_array_index(outline->tokens, Token, index);
}

static inline gboolean token_is(const Token *token, const char *text)
{
	return g_str_equal(token->text, text);
}

static inline gboolean token_is_word(const Token *token)
{
	return g_ascii_isalpha(*token->text) || *token->text == '_';
}

/* outline.c: fills in the rest. */
void outline_classify(Outline *outline);
/* For assembler: fills in only the conditions, and the name of the symbol that holds each line. */
void outline_name_symbols(Outline *outline);

/* The tokens outside of directives. Past the last stands one with no text. */
typedef struct {
	Outline *outline;
	const Token **at;
	int runs;
} Cursor;

/* Moves past the bracket that closes the one at the cursor. */
void cursor_skip_group(Cursor *cursor);
/* statements.c: reads the function that begins at `start`, whose body is at the cursor. */
void cursor_read_function(Cursor *cursor, const Token *start, const char *name);

/* needs.c */
/* Both of two conditions, of which `outer` may be NULL. The outline owns the result. */
const char *outline_both(Outline *outline, const char *outer, const char *inner, gboolean negated);
/*
 * Adds the needs of the line, as in LabDiffLine, and of `deleted` too unless that is NULL. What
 * does not ask for an option may be true or false. FALSE if no configuration meets them.
 */
gboolean outline_needs(const OutlineLine *line, const OutlineLine *deleted, LabStrings *needs);
