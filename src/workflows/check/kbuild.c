/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Follows an object up through the makefiles, noting each CONFIG_ that it passes. */
#include "options.h"

#define MAX_NESTING 8 /* of objects that are made of objects */
#define MAX_CONDITIONS 32
#define MAX_FOLDERS 32
#define ASSIGNMENT "^\\s*([\\w-]+)-(?:y|objs|\\$[({].*?CONFIG_(\\w+)[^=]*?[)}])\\s*[:+]?=(.*)"
#define CONDITION                                                                                  \
	"^\\s*if(?:def\\s+|eq\\s*\\(\\$\\((?=\\w+\\),\\s*y\\))|neq\\s*\\(\\$\\((?=\\w+\\),\\s*\\)" \
	"))CONFIG_(\\w+)"

/* One line such as `obj-$(CONFIG_X) += a.o b/`. */
typedef struct {
	char *list;	     /* "obj" */
	LabStrings *symbols; /* X, and those of the conditionals around it */
	LabStrings *words;
} Rule;
LAB_RECORD(Rule, check_rule)
LAB_RECORD_DEFINE(Rule, check_rule, LAB_FIELD(Rule, list), LAB_FIELD(Rule, symbols),
		  LAB_FIELD(Rule, words));

struct CheckKbuild {
	const CheckRepo *repo;
	GHashTable *folders; /* "mm/", or "" for the top, to its rules */
};

CheckKbuild *check_kbuild_new(const CheckRepo *repo)
{
	CheckKbuild *kbuild = g_new0(CheckKbuild, 1);

	kbuild->repo = repo;
	kbuild->folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						(GDestroyNotify)g_ptr_array_unref);
	return kbuild;
}

void check_kbuild_free(CheckKbuild *kbuild)
{
	g_hash_table_unref(kbuild->folders);
	g_free(kbuild);
}

static void add_rule(GPtrArray *rules, const GMatchInfo *match, const LabStrings *conditions)
{
	g_autofree char *symbol = g_match_info_fetch(match, 2);
	g_autofree char *words = g_match_info_fetch(match, 3);
	Rule *rule = check_rule_new();
	char *rest = words;

	rule->list = g_match_info_fetch(match, 1);
	LAB_EACH (const char, condition, conditions)
		if (*condition)
			lab_strings_add(rule->symbols, condition, NULL);
	if (*symbol)
		lab_strings_add(rule->symbols, symbol, NULL);
	for (char *word; (word = strsep(&rest, " \t"));)
		if (*word)
			lab_strings_add(rule->words, word, NULL);
	g_ptr_array_add(rules, rule);
}

static void read_rules(char *text, GPtrArray *rules)
{
	g_autoptr(GRegex) assignment = g_regex_new(ASSIGNMENT, G_REGEX_RAW, 0, NULL);
	g_autoptr(LabStrings) conditions = lab_strings_new(); /* "" for one that is not plain */

	for (char *line;
	     conditions->len < MAX_CONDITIONS && (line = lab_kbuild_next_line(&text));) {
		g_autoptr(GMatchInfo) match = NULL;

		*strchrnul(line, '#') = '\0';
		g_strstrip(line);
		if (g_regex_match(assignment, line, 0, &match))
			add_rule(rules, match, conditions);
		else if (g_str_has_prefix(line, "if") &&
			 g_regex_match_simple("^ifn?(def|eq)\\b", line, G_REGEX_RAW, 0))
			g_ptr_array_add(conditions,
					lab_text_match(CONDITION, line) ?: g_strdup(""));
		else if (conditions->len && g_str_has_prefix(line, "else"))
			*(char *)conditions->pdata[conditions->len - 1] = '\0';
		else if (conditions->len && g_str_equal(line, "endif"))
			g_ptr_array_remove_index(conditions, conditions->len - 1);
	}
}

static const GPtrArray *rules_of(CheckKbuild *kbuild, const char *folder)
{
	GPtrArray *rules = g_hash_table_lookup(kbuild->folders, folder);

	if (rules)
		return rules;
	rules = check_rule_list();
	g_hash_table_insert(kbuild->folders, g_strdup(folder), rules);
	for (const char *const *name = LAB_ARGV("Kbuild", "Makefile"); *name; name++) {
		g_autofree char *path = g_strconcat(folder, *name, NULL);
		g_autofree char *text = check_repo_read(kbuild->repo, path);

		if (text)
			read_rules(text, rules);
	}
	return rules;
}

static guint count_off(GHashTable *config, const Rule *rule)
{
	guint count = 0;

	LAB_EACH (const char, symbol, rule->symbols)
		count += !lab_option_is_on(config, symbol);
	return count;
}

/* Of the rules that name `word`, the one that asks for least. */
static const Rule *cheapest(const GPtrArray *rules, GHashTable *config, const char *word)
{
	const Rule *best = NULL;

	LAB_EACH (const Rule, rule, rules) {
		gboolean itself = g_str_has_prefix(word, rule->list) &&
				  g_str_equal(word + strlen(rule->list), ".o");

		if (!itself && lab_strings_contain(rule->words, word) &&
		    (!best || count_off(config, rule) < count_off(config, best)))
			best = rule;
	}
	return best;
}

/* FALSE if no rule names `word`. */
static gboolean follow(const GPtrArray *rules, GHashTable *config, const char *word,
		       LabStrings *needs)
{
	const Rule *first = cheapest(rules, config, word), *rule = first;

	for (int depth = 0; rule && depth < MAX_NESTING; depth++) {
		g_autofree char *whole = g_strconcat(rule->list, ".o", NULL);

		LAB_EACH (const char, symbol, rule->symbols)
			if (!lab_option_is_on(config, symbol))
				lab_strings_add_unique(needs, symbol);
		rule = cheapest(rules, config, whole);
	}
	return first != NULL;
}

LabStrings *check_kbuild_needs(CheckKbuild *kbuild, GHashTable *config, const char *path)
{
	LabStrings *needs = lab_strings_new();
	/* A private header goes with the object of its name, or at least with its folder. */
	g_autoptr(GString) target = g_string_new_len(path, strrchr(path, '.') - path);
	gsize length = g_string_append(target, ".o")->len - 1;
	gboolean header = g_str_has_suffix(path, ".h");

	/* A makefile may name what lies several folders below it. */
	for (int depth = 0; length && depth < MAX_FOLDERS; depth++) {
		while (--length && target->str[length - 1] != '/')
			;
		g_autofree char *folder = g_strndup(target->str, length);
		const GPtrArray *rules = rules_of(kbuild, folder);

		if (follow(rules, config, target->str + length, needs) ||
		    follow(rules, config, target->str, needs) || (header && !depth))
			g_string_truncate(target, length);
	}
	return needs;
}
