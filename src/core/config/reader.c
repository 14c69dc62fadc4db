/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Collects problems: each once, and in the order of the file. */
#include "reader.h"

#define MAX_SHOWN 200
#define MAX_MESSAGE 800

typedef struct {
	Place place;
	char *message;
} Problem;

static void problem_free(void *data)
{
	Problem *problem = data;

	g_free(problem->message);
	g_free(problem);
}

static void node_free(void *data)
{
	Node *node = data;

	g_free(node->text);
	g_clear_pointer(&node->keys, g_ptr_array_unref);
	g_clear_pointer(&node->items, g_ptr_array_unref);
	g_free(node);
}

Reader *cfg_reader_new(const LabEnv *env, const char *dir)
{
	Reader *r = g_new0(Reader, 1);

	r->env = env;
	r->arch = lab_arch_host() ?: lab_arch_at(0);
	r->problems = g_ptr_array_new_with_free_func(problem_free);
	r->reported = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	r->ini_files = g_hash_table_new(g_str_hash, g_str_equal);
	r->nodes = g_ptr_array_new_with_free_func(node_free);
	r->texts = g_ptr_array_new_with_free_func(g_free);
	r->dir = cfg_keep(r, g_get_current_dir());
	if (dir)
		r->dir = cfg_path(r, dir);
	return r;
}

void cfg_reader_free(Reader *r)
{
	g_ptr_array_unref(r->problems);
	g_hash_table_unref(r->reported);
	g_hash_table_unref(r->ini_files);
	g_ptr_array_unref(r->nodes);
	g_ptr_array_unref(r->texts);
	g_free(r);
}

const char *cfg_keep(Reader *r, char *text)
{
	g_ptr_array_add(r->texts, text);
	return text;
}

/* A message quotes the user's text, which may be of any length; the cure is at its end. */
static char *shorten(const char *message)
{
	gsize length = strlen(message);

	if (length <= MAX_MESSAGE)
		return g_strdup(message);
	return g_strdup_printf("%.*s...%s", MAX_MESSAGE / 2, message,
			       message + length - MAX_MESSAGE / 2);
}

/* `kind` tells the problems of one place apart, whichever architecture or value they name. */
static void record(Reader *r, Place place, const char *kind, const char *message)
{
	char *identity = g_strdup_printf("%s:%zu:%zu:%s", place.file ?: "", place.line,
					 place.column, place.line ? kind : message);

	r->faults++;
	if (!g_hash_table_add(r->reported, identity))
		return;
	Problem *problem = g_new(Problem, 1);

	*problem = (Problem){ place, shorten(message) };
	g_ptr_array_add(r->problems, problem);
}

void cfg_problem(Reader *r, Place place, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *message = g_strdup_vprintf(format, args);
	va_end(args);
	record(r, place, format, message);
}

void cfg_conflict(Reader *r, Place place, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *message = g_strdup_vprintf(format, args);
	va_end(args);
	if (!r->partial)
		record(r, place, format, message);
}

const Node *cfg_need(Reader *r, const Node *map, const char *key, const char *owner)
{
	const Node *value = cfg_get(map, key);

	if (value || !map || r->partial)
		return value;
	/* A key that is misspelt, or whose value is broken, has been reported as that. */
	for (guint i = 0; i < map->keys->len; i++) {
		const Node *other = map->keys->pdata[i];
		const char *identity = cfg_format(r, "%s:%zu:%zu:meant %s", other->place.file,
						  other->place.line, other->place.column, key);

		if (g_hash_table_contains(r->reported, identity) ||
		    (g_str_equal(other->text, key) && cfg_is(map->items->pdata[i], NODE_BROKEN)))
			return NULL;
	}
	record(r, map->place, key, cfg_format(r, "%s needs \"%s\"; add it", owner, key));
	return NULL;
}

const char *cfg_hint(Reader *r, const char *word, const char *const *names)
{
	const char *nearest = lab_text_nearest(word, names);

	if (nearest)
		return cfg_format(r, "did you mean \"%s\"?", nearest);
	if (!*names)
		return "there is none";
	g_autofree char *all = g_strjoinv(", ", (char **)names);

	return cfg_format(r, "use one of: %s", all);
}

void cfg_unknown_key(Reader *r, const Node *key, const char *owner, const char *const *keys)
{
	const char *nearest = lab_text_nearest(key->text, keys);
	const char *hint = cfg_hint(r, key->text, keys);

	/* In {a:1} and {a=1}, YAML sees one long key. */
	if (strpbrk(key->text, ":="))
		hint = "write \"key: value\", with a space after the colon";
	if (strstr(key->text, LAB_NO_BREAK_SPACE))
		hint = "it has a no-break space; retype that as a plain one";
	record(r, key->place, nearest ? cfg_format(r, "meant %s", nearest) : "unknown key",
	       cfg_format(r, "unknown key \"%s\" in %s; %s", key->text, owner, hint));
}

static int compare(gconstpointer a, gconstpointer b)
{
	const Place *x = &(*(const Problem *const *)a)->place;
	const Place *y = &(*(const Problem *const *)b)->place;
	int order = g_strcmp0(x->file, y->file);

	if (order)
		return order;
	if (x->line != y->line)
		return x->line < y->line ? -1 : 1;
	return (x->column > y->column) - (x->column < y->column);
}

static char *describe(const Problem *problem)
{
	const Place *place = &problem->place;
	g_autoptr(GString) line = g_string_new(place->file);

	if (place->line)
		g_string_append_printf(line, ":%zu:%zu", place->line, place->column);
	g_string_append_printf(line, "%s%s", place->file ? ": " : "", problem->message);
	return lab_text_line(line->str);
}

gboolean cfg_finish(Reader *r, GError **error)
{
	g_autoptr(LabStrings) lines = lab_strings_new();

	if (!r->problems->len)
		return TRUE;
	g_ptr_array_sort(r->problems, compare);
	for (guint i = 0; i < MIN(r->problems->len, MAX_SHOWN); i++)
		g_ptr_array_add(lines, describe(r->problems->pdata[i]));
	if (r->problems->len > MAX_SHOWN)
		lab_strings_addf(lines, "and %u more problems", r->problems->len - MAX_SHOWN);
	g_autofree char *message = lab_strings_join(lines, "\n");

	return lab_fail(error, LAB_ERROR_INPUT, "%s", message);
}
