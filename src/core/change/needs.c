/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a condition to the sets of options that make it true. */
#include "outline.h"

#define MOST_ALTERNATIVES 16
#define MAX_DEPTH 64
#define MAX_CONDITION 4096
#define OPTION "\\A(?:defined|IS_(?:ENABLED|BUILTIN|MODULE|REACHABLE))?\\(?CONFIG_(\\w+)\\)?\\z"

const char *outline_both(Outline *outline, const char *outer, const char *inner, gboolean negated)
{
	g_autofree char *both = g_strdup_printf("%s%s%s(%s)", outer ?: "", outer ? "&&" : "",
						negated ? "!" : "", inner);

	return strlen(both) > MAX_CONDITION ? outer : g_string_chunk_insert(outline->texts, both);
}

/* The last `operator` outside of parentheses, or NULL. */
static const char *find_operator(const char *text, const char *operator)
{
	const char *found = NULL;
	int depth = 0;

	for (const char *at = text; *at; at++) {
		depth += (*at == '(') - (*at == ')');
		if (!depth && g_str_has_prefix(at, operator))
			found = at++;
	}
	return found;
}

static gboolean is_one_group(const char *text)
{
	const char *at = text;

	for (int depth = 0; *at && (depth += (*at == '(') - (*at == ')')) > 0;)
		at++;
	return *text == '(' && *at && !at[1];
}

static LabStrings *combine(const LabStrings *left, const LabStrings *right, gboolean either)
{
	LabStrings *result = lab_strings_new();

	if (either) {
		lab_strings_extend(result, left);
		lab_strings_extend(result, right);
	} else {
		LAB_EACH (const char, one, left)
			LAB_EACH (const char, two, right)
				lab_strings_addf(result, "%s%s%s", one, *one && *two ? " " : "",
						 two);
	}
	g_ptr_array_set_size(result, (int)MIN(result->len, MOST_ALTERNATIVES));
	return result;
}

static LabStrings *atom(const char *text, gboolean negated)
{
	g_autofree char *option = strstr(text, "CONFIG_") ? lab_text_match(OPTION, text) : NULL;
	LabStrings *result = lab_strings_new();

	if (option)
		lab_strings_addf(result, "%s%s", negated ? "!" : "", option);
	else if (!g_str_equal(text, negated ? "1" : "0"))
		lab_strings_add(result, "", NULL);
	return result;
}

/* No alternative is false, and an empty one is true. */
static LabStrings *alternatives(const char *text, gboolean negated, int depth)
{
	const char *split = find_operator(text, "||") ?: find_operator(text, "&&");

	if (depth > MAX_DEPTH)
		return atom("", FALSE);
	if (split) {
		g_autofree char *start = g_strndup(text, (gsize)(split - text));
		g_autoptr(LabStrings) left = alternatives(start, negated, depth + 1);
		g_autoptr(LabStrings) right = alternatives(split + 2, negated, depth + 1);

		return combine(left, right, (*split == '|') != negated);
	}
	if (*text == '!')
		return alternatives(text + 1, !negated, depth + 1);
	if (!is_one_group(text))
		return atom(text, negated);
	g_autofree char *inside = g_strndup(text + 1, strlen(text) - 2);

	return alternatives(inside, negated, depth + 1);
}

gboolean outline_needs(const OutlineLine *line, const OutlineLine *deleted, LabStrings *needs)
{
	const char *conditions[] = { line->conditional, line->guard,
				     deleted ? deleted->conditional : NULL,
				     deleted ? deleted->guard : NULL };
	g_autoptr(LabStrings) all = atom("", FALSE);

	for (gsize i = 0; i < G_N_ELEMENTS(conditions); i++) {
		if (!conditions[i] || (i >= 2 && !g_strcmp0(conditions[i], conditions[i - 2])))
			continue;
		g_autoptr(LabStrings) before = all, next = alternatives(conditions[i], FALSE, 0);

		all = combine(before, next, FALSE);
	}
	if (!lab_strings_contain(all, ""))
		LAB_EACH (const char, need, all)
			lab_strings_add_unique(needs, need);
	return all->len > 0;
}
