/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The top level of a file: directives, functions, variables and enums. */
#include "outline.h"

/* One #if with its #elif and #else, so far. */
typedef struct {
	const char *untaken; /* the condition under which no earlier branch holds */
	const char *condition;
	int start; /* of the present branch */
} Conditional;

static char *join_tokens(const Outline *outline, guint from, guint to)
{
	GString *text = g_string_new(NULL);

	for (guint i = from; i < to; i++)
		g_string_append(text, outline_token(outline, i)->text);
	return g_string_free(text, FALSE);
}

/* Inner branches end first, and keep their lines. */
static void end_branch(Outline *outline, const Conditional *open, int end)
{
	for (int number = open->start; number <= end; number++) {
		OutlineLine *line = &outline->lines[number];

		if (line->region)
			continue;
		line->conditional = open->condition;
		line->region = open->start;
		line->region_end = end;
	}
}

static void read_conditional(Outline *outline, GArray *stack, const Token *word, const char *rest)
{
	Conditional *open = stack->len ? &g_array_index(stack, Conditional, stack->len - 1) : NULL;
	gboolean negated = g_str_has_suffix(word->text, "ndef");

	if (g_str_has_prefix(word->text, "if")) {
		g_array_append_val(stack,
				   ((Conditional){ open ? open->condition : NULL, NULL, 0 }));
		open = &g_array_index(stack, Conditional, stack->len - 1);
	} else if (open) {
		end_branch(outline, open, word->line - 1);
	} else {
		return;
	}
	open->start = word->line + 1;
	open->condition =
		*rest ? outline_both(outline, open->untaken, rest, negated) : open->untaken;
	if (*rest)
		open->untaken = outline_both(outline, open->untaken, rest, !negated);
	if (token_is(word, "endif"))
		g_array_set_size(stack, stack->len - 1);
}

static void define(Outline *outline, int from, int to, LabCodeKind kind, const char *name)
{
	for (OutlineLine *line = &outline->lines[from]; line <= &outline->lines[to]; line++) {
		if (!line->tokens || line->kind != LAB_CODE_INERT)
			continue;
		line->kind = kind;
		line->name = name;
	}
}

static void read_directives(Outline *outline)
{
	g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(Conditional));

	for (guint start = 0, end; start < outline->tokens->len; start = end) {
		for (end = start + 1; end < outline->tokens->len &&
				      outline_token(outline, end)->directive &&
				      !outline_token(outline, end)->opens;)
			end++;
		if (!outline_token(outline, start)->opens || end - start < 2)
			continue;
		const Token *word = outline_token(outline, start + 1);
		g_autofree char *rest = join_tokens(outline, start + 2, end);

		if (token_is(word, "define") && *rest)
			define(outline, word->line, outline_token(outline, end - 1)->line,
			       LAB_CODE_MACRO, word[1].text);
		else if (g_str_has_prefix(word->text, "if") || g_str_has_prefix(word->text, "el") ||
			 token_is(word, "endif"))
			read_conditional(outline, stack, word, rest);
	}
}

void cursor_skip_group(Cursor *cursor)
{
	int depth = 0;

	do {
		const Token *token = *cursor->at;

		/* Two branches of an #if may each open a bracket. */
		if (!*token->text || (depth > 1 && token->leftmost && token_is(token, "}") &&
				      cursor->at[1]->leftmost))
			return;
		depth += !!strchr("([{", *token->text) - !!strchr(")]}", *token->text);
		cursor->at++;
	} while (depth > 0);
}

/* A declaration or definition at the top level, as far as it has been read. */
typedef struct {
	const Token **start;
	const Token **call;   /* the word before its parameters, or NULL */
	const char *variable; /* the last word that may be its name */
	gboolean initialised;
	gboolean is_enum;
} Item;

static gboolean is_attribute(const Token *token)
{
	return g_strv_contains(LAB_ARGV("__acquires", "__releases", "__must_hold", "__attribute__",
					"__cond_acquires", "__acquire", "__release"),
			       token->text);
}

/* A macro in capitals that heads a function has the name as its first argument. */
static const char *function_name(Outline *outline, const Token **call)
{
	const char *word = call[0]->text;

	if (strpbrk(word, G_CSET_a_2_z) || !token_is_word(call[2]))
		return word;
	g_autofree char *name =
		g_strconcat(g_str_has_prefix(word, "COMPAT_SYS") ? "compat_" : "",
			    strstr(word, "SYSCALL_DEFINE") ? "sys_" : "", call[2]->text, NULL);

	return g_string_chunk_insert(outline->texts, name);
}

static void read_enum(Cursor *cursor)
{
	const Token **open = cursor->at;

	cursor_skip_group(cursor);
	for (const Token **token = open + 1; token < cursor->at; token++)
		if (token_is_word(*token) && (token[-1] == *open || token_is(token[-1], ",")))
			define(cursor->outline, (*token)->line, (*token)->line, LAB_CODE_MACRO,
			       (*token)->text);
}

/* A macro at the top level need not be followed by a semicolon. */
static gboolean ends_a_macro(const Cursor *cursor, const Item *item)
{
	return item->call == item->start && (*cursor->at)->leftmost && token_is_word(*cursor->at) &&
	       token_is(cursor->at[-1], ")");
}

/* Takes one token or bracket of the item. */
static void read_part(Cursor *cursor, Item *item)
{
	const Token *token = *cursor->at;

	if (token_is_word(token) && !item->initialised) {
		if (token_is(cursor->at[1], "(") && !is_attribute(token))
			item->call = cursor->at;
		else if (!item->variable || !g_str_has_prefix(token->text, "__"))
			item->variable = token->text;
		item->is_enum |= token_is(token, "enum");
	}
	item->initialised |= token_is(token, "=");
	if (token_is(token, "{") && item->is_enum && !item->initialised)
		read_enum(cursor);
	else if (strchr("([{", *token->text))
		cursor_skip_group(cursor);
	else
		cursor->at++;
}

/* Such as DEVICE_ATTR() or module_param(). What MODULE_AUTHOR() and its kin say is no code. */
static gboolean is_macro_call(const Item *item)
{
	const Token **token = item->start;

	while (token_is(*token, "static") || token_is(*token, "const"))
		token++;
	return token == item->call && !g_str_has_prefix((*token)->text, "MODULE_");
}

static void read_item(Cursor *cursor)
{
	Item item = { .start = cursor->at };

	while (*(*cursor->at)->text && !ends_a_macro(cursor, &item)) {
		const Token *token = *cursor->at;

		if (token_is(token, "{") && item.call && !item.initialised &&
		    (token->leftmost || token_is(cursor->at[-1], ")"))) {
			cursor_read_function(cursor, *item.start,
					     function_name(cursor->outline, item.call));
			return;
		}
		read_part(cursor, &item);
		if (token_is(token, ";") || token_is(token, "}"))
			break;
	}
	if (!item.initialised && is_macro_call(&item)) {
		item.initialised = TRUE;
		item.variable = item.call[2]->text;
	}
	if (item.initialised)
		define(cursor->outline, (*item.start)->line, cursor->at[-1]->line, LAB_CODE_DATA,
		       item.variable);
}

void outline_classify(Outline *outline)
{
	g_autoptr(GPtrArray) code = g_ptr_array_new();
	Token end = { .text = "", .line = outline->count };

	read_directives(outline);
	for (guint i = 0; i < outline->tokens->len; i++)
		if (!outline_token(outline, i)->directive)
			g_ptr_array_add(code, (void *)outline_token(outline, i));
	/* So that looking ahead needs no check. */
	for (int i = 0; i < 3; i++)
		g_ptr_array_add(code, &end);
	Cursor cursor = { outline, (const Token **)code->pdata, 0 };

	while (*(*cursor.at)->text)
		read_item(&cursor);
}

void outline_name_symbols(Outline *outline)
{
	const char *name = NULL;

	read_directives(outline);
	for (OutlineLine *line = outline->lines + 1; line <= outline->lines + outline->count;
	     line++) {
		const Token *first = line->tokens > 2 ? outline_token(outline, line->token) : NULL;
		gboolean macro = first && token_is(first + 1, "(");

		if (macro &&
		    lab_text_has("\\A(?:SYM_\\w*(?:FUNC|CODE)_START|ENTRY|_GLOBAL)", first->text))
			name = first[2].text;
		line->kind = LAB_CODE_INERT;
		line->name = name;
		if (macro && lab_text_has("\\A(?:SYM_\\w*_END|END)", first->text))
			name = NULL;
	}
}
