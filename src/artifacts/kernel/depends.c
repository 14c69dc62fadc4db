/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What each option depends on. Kconfig itself has the last word, so this need not be exact. */
#include "lab/kernel.h"

#define MAX_DEPTH 32
#define TAB_WIDTH 8
#define MOST_SELECTS 3
#define MOST_SELECTORS 24 /* that are tried for a symbol */

/* These change what the rest of the configuration means, and the guest may not bear that. */
static const char *const forbidden[] = { "BROKEN", "COMPILE_TEST", "EXPERT", NULL };

typedef struct {
	gboolean visible;    /* it has a prompt, so asking for it has an effect */
	LabStrings *depends; /* expressions */
	char *fallback;	     /* its first default, or NULL */
} Symbol;
LAB_RECORD(Symbol, depends_symbol)
LAB_RECORD_DEFINE(Symbol, depends_symbol, LAB_FIELD(Symbol, visible), LAB_FIELD(Symbol, depends),
		  LAB_FIELD(Symbol, fallback));

struct LabDepends {
	GHashTable *symbols;   /* by name, without CONFIG_ */
	GHashTable *selectors; /* from such a name to the LabStrings of those that select it */
};

typedef struct {
	LabDepends *kconfig;
	const LabArch *arch;
	LabFileReader read;
	void *data;
	GHashTable *seen;   /* paths */
	GPtrArray *blocks;  /* a LabStrings of conditions for each open if, menu or choice */
	LabStrings *target; /* what `depends on` adds to, or NULL */
	const char *name;   /* of the last symbol, even if it was defined before */
	Symbol *symbol;	    /* being defined, or NULL */
} Parser;

char *lab_kbuild_next_line(char **rest)
{
	for (char *end = *rest; end && (end = strchr(end, '\n')) && end > *rest && end[-1] == '\\';)
		end[-1] = end[0] = ' ';
	return strsep(rest, "\n");
}

static void parse_file(Parser *parser, const char *path, int depth);

static void begin_symbol(Parser *parser, const char *name)
{
	/* An option that is defined twice needs only one of its sets of conditions. */
	if (g_hash_table_lookup_extended(parser->kconfig->symbols, name, (void **)&parser->name,
					 NULL))
		return;
	parser->symbol = depends_symbol_new();
	parser->target = parser->symbol->depends;
	g_hash_table_insert(parser->kconfig->symbols, (char *)(parser->name = g_strdup(name)),
			    parser->symbol);
	LAB_EACH (const LabStrings, block, parser->blocks)
		lab_strings_extend(parser->target, block);
}

static void parse_source(Parser *parser, const char *quoted, int depth)
{
	g_autoptr(GString) path = g_string_new(quoted);

	g_string_replace(path, "\"", "", 0);
	g_string_replace(path, "$(SRCARCH)", parser->arch->srcarch, 0);
	parse_file(parser, path->str, depth + 1);
}

static void parse_entry(Parser *parser, const char *keyword, const char *rest, int depth)
{
	parser->symbol = NULL;
	parser->target = NULL;
	if (g_str_has_suffix(keyword, "config")) {
		begin_symbol(parser, rest);
	} else if (g_str_equal(keyword, "source")) {
		parse_source(parser, rest, depth);
	} else if (g_str_has_prefix(keyword, "end")) {
		g_ptr_array_set_size(parser->blocks, (int)MAX(parser->blocks->len, 1) - 1);
	} else if (!g_str_equal(keyword, "comment") && parser->blocks->len < MAX_DEPTH) {
		g_ptr_array_add(parser->blocks, parser->target = lab_strings_new());
		lab_strings_add(parser->target, g_str_equal(keyword, "if") ? rest : NULL, NULL);
	}
}

static void add_selector(Parser *parser, const char *rest)
{
	g_autofree char *name = g_strndup(rest, strcspn(rest, " \t"));
	LabStrings *selectors = g_hash_table_lookup(parser->kconfig->selectors, name);

	if (!selectors)
		g_hash_table_insert(parser->kconfig->selectors, g_steal_pointer(&name),
				    selectors = lab_strings_new());
	lab_strings_add(selectors, parser->name, NULL);
}

static void parse_line(Parser *parser, const char *keyword, const char *rest, int depth)
{
	if (g_strv_contains(LAB_ARGV("config", "menuconfig", "source", "if", "endif", "menu",
				     "endmenu", "choice", "endchoice", "comment"),
			    keyword))
		parse_entry(parser, keyword, rest, depth);
	else if (parser->target && g_str_equal(keyword, "depends") && g_str_has_prefix(rest, "on"))
		lab_strings_add(parser->target, rest + strlen("on"), NULL);
	else if (parser->symbol && g_strv_contains(LAB_ARGV("bool", "tristate", "prompt"), keyword))
		parser->symbol->visible |= *rest != '\0';
	else if (parser->name && g_str_equal(keyword, "select"))
		add_selector(parser, rest);
	else if (parser->symbol && !parser->symbol->fallback &&
		 g_strv_contains(LAB_ARGV("default", "def_bool", "def_tristate"), keyword) &&
		 !g_str_equal(rest, "n"))
		parser->symbol->fallback = g_strdup(rest);
}

static int indent_of(const char *line)
{
	int column = 0;

	for (; *line == ' ' || *line == '\t'; line++)
		column += *line == ' ' ? 1 : TAB_WIDTH - column % TAB_WIDTH;
	return column;
}

static void parse_file(Parser *parser, const char *path, int depth)
{
	int help = -1; /* the indent of the help text being skipped; 0 before its first line */

	if (depth > MAX_DEPTH || !g_hash_table_add(parser->seen, g_strdup(path)))
		return;
	g_autofree char *text = parser->read(path, parser->data);
	char *remaining = text;

	for (char *line; (line = lab_kbuild_next_line(&remaining));) {
		int indent = indent_of(line);

		*strchrnul(line, '#') = '\0';
		if (!*g_strstrip(line))
			continue;
		help = help ?: indent;
		if (help > 0 && indent >= help)
			continue;
		const char *keyword = strsep(&line, " \t");

		help = g_str_equal(keyword, "help") ? 0 : -1;
		parse_line(parser, keyword, line ? g_strchug(line) : "", depth);
	}
}

LabDepends *lab_depends_read(const LabArch *arch, LabFileReader read, void *data)
{
	LabDepends *kconfig = g_new0(LabDepends, 1);
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) blocks =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);

	kconfig->symbols =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, depends_symbol_type.free);
	kconfig->selectors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						   (GDestroyNotify)g_ptr_array_unref);
	parse_file(&(Parser){ kconfig, arch, read, data, seen, .blocks = blocks }, "Kconfig", 0);
	return kconfig;
}

void lab_depends_free(LabDepends *kconfig)
{
	g_hash_table_unref(kconfig->symbols);
	g_hash_table_unref(kconfig->selectors);
	g_free(kconfig);
}

typedef struct {
	const LabDepends *kconfig;
	GHashTable *config;
	LabStrings *queue; /* symbols that must be on */
	int selects; /* how many more steps from a symbol to one that selects it may be taken */
	guint variant;
} Enabling;

static gboolean can_have(const Enabling *enabling, const char *name)
{
	return g_hash_table_contains(enabling->kconfig->symbols, name) &&
	       !g_strv_contains(forbidden, name);
}

/* Queues one of the alternatives of `term`. What is more than plain symbols is left to Kconfig. */
static gboolean satisfy_term(Enabling *enabling, const char *term)
{
	g_auto(GStrv) alternatives = g_strsplit(term, "||", -1);
	g_autofree char *choice = NULL;

	for (char **text = alternatives; *text; text++) {
		g_autofree char *name =
			lab_text_match("\\A[\\s(]*(\\w+)(?:\\s*=\\s*y)?[\\s)]*\\z", *text);

		if (!name || strlen(name) == 1 || lab_option_is_on(enabling->config, name))
			return TRUE;
		if (!choice && can_have(enabling, name))
			choice = g_steal_pointer(&name);
	}
	if (choice)
		lab_strings_add_unique(enabling->queue, choice);
	return choice || !*alternatives;
}

static gboolean satisfy(Enabling *enabling, const char *expression)
{
	g_autoptr(GPtrArray) ends = g_ptr_array_new();
	const char *start = expression;
	int depth = 0;

	for (const char *at = expression; *at; at++) {
		depth += (*at == '(') - (*at == ')');
		if (!depth && !strncmp(at, "||", 2))
			return satisfy_term(enabling, expression);
		if (!depth && !strncmp(at, "&&", 2))
			g_ptr_array_add(ends, (char *)at++);
	}
	g_ptr_array_add(ends, strchr(expression, '\0'));
	LAB_EACH (const char, end, ends) {
		g_autofree char *term = g_strndup(start, (gsize)(end - start));

		if (!satisfy_term(enabling, term))
			return FALSE;
		start = *end ? end + 2 : end;
	}
	return TRUE;
}

static LabStrings *enable(Enabling enabling, const LabStrings *symbols);

static int by_length(const void *left, const void *right)
{
	return (int)(*(LabStrings *const *)left)->len - (int)(*(LabStrings *const *)right)->len;
}

/* For a symbol without a prompt: adds the lines of one that selects it. */
static void add_selecting(const Enabling *enabling, const char *name, LabStrings *lines)
{
	const LabStrings *selectors = g_hash_table_lookup(enabling->kconfig->selectors, name);
	g_autoptr(GPtrArray) ways =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	Enabling inner = { enabling->kconfig, enabling->config, .selects = enabling->selects - 1 };

	for (guint i = 0; selectors && inner.selects > 0 && i < MIN(selectors->len, MOST_SELECTORS);
	     i++) {
		g_autoptr(LabStrings) symbols = lab_strings_new();

		lab_strings_add(symbols, selectors->pdata[i], NULL);
		g_autoptr(LabStrings) way = enable(inner, symbols);

		if (way->len && !lab_option_is_on(enabling->config, selectors->pdata[i]))
			g_ptr_array_add(ways, g_steal_pointer(&way));
	}
	g_ptr_array_sort(ways, by_length);
	if (ways->len)
		LAB_EACH (const char, line,
			  (LabStrings *)ways->pdata[enabling->variant % ways->len])
			lab_strings_add_unique(lines, line);
}

/* Such a symbol is on by its default, as in `def_bool A && B` or `default y if A`, or not at all.
 */
static gboolean satisfy_default(Enabling *enabling, const Symbol *symbol)
{
	g_autoptr(GString) expression = g_string_new(symbol->fallback);

	g_string_replace(expression, " if ", " && ", 0);
	return symbol->fallback && satisfy(enabling, expression->str);
}

static LabStrings *enable(Enabling enabling, const LabStrings *symbols)
{
	g_autoptr(LabStrings) queue = enabling.queue = lab_strings_new(), lines = lab_strings_new();

	lab_strings_extend(queue, symbols);
	LAB_EACH (const char, name, queue) {
		const Symbol *symbol = g_hash_table_lookup(enabling.kconfig->symbols, name);

		if (!can_have(&enabling, name))
			return lab_strings_new();
		LAB_EACH (const char, expression, symbol->depends)
			if (!satisfy(&enabling, expression))
				return lab_strings_new();
		g_autofree char *line = g_strdup_printf("CONFIG_%s=y", name);

		if (symbol->visible)
			lab_strings_add_unique(lines, line);
		else if (enabling.selects && !satisfy_default(&enabling, symbol))
			add_selecting(&enabling, name, lines);
	}
	return g_steal_pointer(&lines);
}

LabStrings *lab_depends_enable(const LabDepends *kconfig, GHashTable *config,
			       const LabStrings *symbols)
{
	return enable((Enabling){ .kconfig = kconfig, .config = config }, symbols);
}

LabStrings *lab_depends_select(const LabDepends *kconfig, GHashTable *config,
			       const LabStrings *symbols, guint variant)
{
	return enable((Enabling){ kconfig, config, NULL, MOST_SELECTS, variant }, symbols);
}
