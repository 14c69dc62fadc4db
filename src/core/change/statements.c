/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The statements of a function. A *run* is a row of them with no branch or label between. Whatever
 * follows a statement in its block, up to the next label, can be reached only through it.
 */
#include "outline.h"

#define MAX_DEPTH 64

typedef struct {
	Cursor *cursor;
	int depth;
	const char *guard;
	int run;	 /* 0 until the next statement begins one */
	int from;	 /* the run's first line */
	GArray *pending; /* the lines since the last label, whose `to` is still open */
} Block;

static const Token *peek(const Block *block)
{
	return *block->cursor->at;
}

static gboolean is_one_of(const Token *token, const char *const *words)
{
	return g_strv_contains(words, token->text);
}

/* The kernel's style ends a function with a brace in the first column. */
static gboolean at_function_end(const Block *block)
{
	return !*peek(block)->text || (peek(block)->leftmost && token_is(peek(block), "}"));
}

/* Gives the lines of the tokens from `start` up to the cursor to the present run. */
static void claim(Block *block, const Token **start, LabCodeKind kind)
{
	if (!block->run) {
		block->run = ++block->cursor->runs;
		block->from = (*start)->line;
	}
	for (const Token **token = start; token < block->cursor->at; token++) {
		OutlineLine *line = &block->cursor->outline->lines[(*token)->line];

		if (line->kind != LAB_CODE_INERT)
			continue;
		line->kind = kind;
		line->run = block->run;
		line->depth = block->depth;
		line->from = block->from;
		line->guard = block->guard;
		g_array_append_val(block->pending, (*token)->line);
	}
}

static void settle(Block *block)
{
	for (guint i = 0; i < block->pending->len; i++)
		block->cursor->outline->lines[g_array_index(block->pending, int, i)].to =
			block->cursor->at[-1]->line;
	g_array_set_size(block->pending, 0);
	block->run = 0;
}

static void read_statement(Block *block);

/* Up to its closing brace, which it takes unless that ends the function. */
static void read_block(Block *block)
{
	while (!at_function_end(block) && !token_is(peek(block), "}"))
		read_statement(block);
	settle(block);
	if (!at_function_end(block))
		block->cursor->at++;
}

/* What a control statement governs. */
static void read_body(Block *outer, const char *guard)
{
	g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(int));
	Block block = { outer->cursor, outer->depth + 1, guard, .pending = pending };

	outer->run = 0;
	if (block.depth > MAX_DEPTH)
		return;
	if (token_is(peek(&block), "{")) {
		block.cursor->at++;
		read_block(&block);
	} else if (!at_function_end(&block) && !token_is(peek(&block), "}")) {
		read_statement(&block);
		settle(&block);
	}
}

/* The condition from `start` up to the cursor, if it asks for an option; else NULL. */
static char *option_test(const Block *block, const Token **start)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (const Token **token = start; token < block->cursor->at; token++)
		g_string_append(text, strchr("\"'", *(*token)->text) ? "_" : (*token)->text);
	return strstr(text->str, "(CONFIG_") ? g_strdup(text->str) : NULL;
}

static gboolean is_jump(const Token *token)
{
	return is_one_of(token, LAB_ARGV("return", "goto", "break", "continue"));
}

static void read_if(Block *block, const Token **start)
{
	Outline *outline = block->cursor->outline;
	g_autofree char *test = option_test(block, start + 1);
	const char *unless = test ? outline_both(outline, block->guard, test, TRUE) : block->guard;
	gboolean leaves = is_jump(peek(block));

	read_body(block, test ? outline_both(outline, block->guard, test, FALSE) : block->guard);
	if (token_is(peek(block), "else")) {
		block->cursor->at++;
		read_body(block, unless);
	}
	if (leaves)
		block->guard = unless;
}

/* A loop's macro is told from a call by the statement that follows it. */
static gboolean read_control(Block *block)
{
	const Token **start = block->cursor->at;

	if (!token_is_word(*start) || !token_is(start[1], "(") || token_is(*start, "return"))
		return FALSE;
	block->cursor->at++;
	cursor_skip_group(block->cursor);
	if (!is_one_of(*start, LAB_ARGV("if", "for", "while", "switch")) &&
	    !token_is(peek(block), "{") &&
	    (!token_is_word(peek(block)) || peek(block)->line == block->cursor->at[-1]->line)) {
		block->cursor->at = start;
		return FALSE;
	}
	claim(block, start, LAB_CODE_STATEMENT);
	if (token_is(*start, "if"))
		read_if(block, start);
	else
		read_body(block, block->guard);
	return TRUE;
}

static gboolean read_label(Block *block)
{
	const Token **start = block->cursor->at;

	if (!token_is(*start, "case") && !(token_is_word(*start) && token_is(start[1], ":")))
		return FALSE;
	settle(block);
	while (!at_function_end(block) && !token_is(*block->cursor->at++, ":"))
		;
	claim(block, start, LAB_CODE_STATEMENT);
	return TRUE;
}

/* A declaration without a value does nothing. */
static void read_simple(Block *block)
{
	const Token **start = block->cursor->at;
	gboolean acts = is_jump(*start);

	while (!at_function_end(block) && !token_is(peek(block), "}")) {
		const Token *token = peek(block);

		acts |= strchr("=(+-", *token->text) != NULL;
		if (strchr("([{", *token->text))
			cursor_skip_group(block->cursor);
		else
			block->cursor->at++;
		if (token_is(token, ";"))
			break;
	}
	claim(block, start, acts ? LAB_CODE_STATEMENT : LAB_CODE_INERT);
}

static void read_statement(Block *block)
{
	if (is_one_of(peek(block), LAB_ARGV("else", "do"))) {
		block->cursor->at++;
		read_body(block, block->guard);
	} else if (token_is(peek(block), "{") && block->depth < MAX_DEPTH) {
		read_body(block, block->guard);
	} else if (!read_label(block) && !read_control(block)) {
		read_simple(block);
	}
}

void cursor_read_function(Cursor *cursor, const Token *start, const char *name)
{
	g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(int));
	Block block = { .cursor = cursor, .pending = pending };
	const Token **head = cursor->at;

	while (*head != start)
		head--;
	claim(&block, head, LAB_CODE_STATEMENT);
	int entry = block.run;
	gboolean styled = peek(&block)->leftmost;

	cursor->at++;
	read_block(&block);
	/* The branches of an #if may have closed the body early. */
	while (styled && !at_function_end(&block) && !peek(&block)->leftmost)
		read_block(&block);
	if (at_function_end(&block) && *peek(&block)->text)
		cursor->at++;
	int last = cursor->at[-1]->line;

	for (int number = start->line; number <= last; number++) {
		OutlineLine *line = &cursor->outline->lines[number];

		if (line->kind == LAB_CODE_MACRO)
			continue;
		line->name = name;
		line->first = start->line;
		line->last = last;
		/* Nothing in a function runs without its start. */
		if (line->run == entry || !line->run) {
			line->from = start->line;
			line->to = last;
		}
	}
}
