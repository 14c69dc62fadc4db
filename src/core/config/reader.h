/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * YAML and INI files become one kind of tree, whose nodes know where they were written. What reads
 * a node records a problem and carries on, so that one pass finds them all. A NULL node is a key
 * that is not there: every function here takes it, and reports nothing.
 */
#pragma once

#include "lab/config.h"

/* docs/scenarios.md states these. */
#define CFG_MAX_FILE LAB_MIB
#define CFG_MAX_TEXT (120 * LAB_KIB) /* Linux takes no longer argument for `sh -c` */
#define CFG_MAX_ENTRIES 4096
#define CFG_MAX_DEPTH 32
#define CFG_MAX_WEIGHT (16 * LAB_MIB)

/* Line 0 stands for a whole file, a flag or a variable. Without a file, nothing is named. */
typedef struct {
	const char *file;
	gsize line;
	gsize column;
} Place;

typedef enum {
	NODE_TEXT,
	NODE_LIST,
	NODE_MAP,
	NODE_BLANK,  /* nothing was written: an empty list or mapping, but no text */
	NODE_NULL,   /* null or ~: as if the key were not there */
	NODE_BROKEN, /* already reported */
} NodeKind;

typedef struct {
	NodeKind kind;
	Place place;
	char *text;
	GPtrArray *keys;  /* of a mapping: Node, each NODE_TEXT */
	GPtrArray *items; /* of a list, or the values of a mapping */
	gint64 weight;	  /* roughly its bytes, with every alias written out */
	guint height;
} Node;

/* Owns every node, and every const pointer that the functions below return. */
typedef struct {
	const LabEnv *env;
	const char *dir; /* where relative paths start */
	const LabArch *arch;
	gboolean partial; /* what is being read is not what will run: see cfg_conflict() */
	gsize faults;	  /* grows with each problem, even one that is known already */
	GPtrArray *problems;
	GHashTable *reported;
	GHashTable *ini_files;
	GPtrArray *nodes;
	GPtrArray *texts;
} Reader;

/* ---- reader.c ---- */

/* `dir` may be NULL for the current folder. */
Reader *cfg_reader_new(const LabEnv *env, const char *dir);
void cfg_reader_free(Reader *r);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reader, cfg_reader_free)
/* FALSE, with all the problems in `error`, if there were any. */
gboolean cfg_finish(Reader *r, GError **error);

const char *cfg_keep(Reader *r, char *text);
#define cfg_format(r, ...) lab_strings_addf((r)->texts, __VA_ARGS__)
/* A value that is wrong wherever it is used. One place reports each format once. */
void cfg_problem(Reader *r, Place place, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* A value at odds with the architecture or with other keys. Silent while `partial` is set. */
void cfg_conflict(Reader *r, Place place, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* The value of a key that `owner`, such as "a case", cannot do without. */
const Node *cfg_need(Reader *r, const Node *map, const char *key, const char *owner);
void cfg_unknown_key(Reader *r, const Node *key, const char *owner, const char *const *keys);
/* The cure for a word that is not among `names`: the nearest of them, or else all. */
const char *cfg_hint(Reader *r, const char *word, const char *const *names);

/* ---- node.c ---- */

Node *cfg_node(Reader *r, NodeKind kind, Place place);
Node *cfg_node_text(Reader *r, Place place, const char *text);
/* Text that came from the flag or variable `origin`; NULL for NULL. */
const Node *cfg_flag(Reader *r, const char *origin, const char *text);
/* `key` is NULL for a list. */
void cfg_append(Node *parent, const Node *key, const Node *value);
gboolean cfg_is(const Node *node, NodeKind kind);
gboolean cfg_has(const Node *map, const char *key); /* even with null for a value */
const Node *cfg_get(const Node *map, const char *key);
/* Mappings merge key by key; anything else in `over` replaces what `base` has. */
const Node *cfg_merge(Reader *r, const Node *base, const Node *over);
/* `node` if it is a mapping. Keys that are not among `keys`, if given, are reported. */
const Node *cfg_map(Reader *r, const Node *node, const char *owner, const char *const *keys);
/* The entries of a list. Anything else is a list of one. */
const GPtrArray *cfg_list(Reader *r, const Node *node);

/* ---- value.c: each leaves its result alone, and gives FALSE or NULL, unless all is well ---- */

const char *cfg_text(Reader *r, const Node *node);
/* Text that `pattern` matches whole; `what` completes "X is not ...". */
const char *cfg_match(Reader *r, const Node *node, const char *pattern, const char *what);
gboolean cfg_matches(const char *pattern, const char *text);
/* Adds each entry of a list that cfg_match() accepts; a NULL pattern accepts any text. */
void cfg_strings(Reader *r, const Node *node, const char *pattern, const char *what,
		 LabStrings *list);
/* Adds the arguments for a program. */
void cfg_arguments(Reader *r, const Node *node, LabStrings *list);
/* Text, or a list of it, as one line. */
const char *cfg_line(Reader *r, const Node *node);
const char *cfg_name(Reader *r, const Node *node); /* of a scenario, side or case */
const char *cfg_regex(Reader *r, const Node *node, int groups);
/* The index among `names`, in any case of letters, or -1. */
int cfg_choice(Reader *r, const Node *node, const char *what, const char *const *names);
const LabArch *cfg_arch(Reader *r, const Node *node);
void cfg_arches(Reader *r, const Node *node, LabStrings *names);
gboolean cfg_int(Reader *r, const Node *node, gint64 least, gint64 most, gint64 *value);
gboolean cfg_bool(Reader *r, const Node *node, gboolean *value);
gboolean cfg_size(Reader *r, const Node *node, gint64 least, gint64 most, gint64 *bytes);
gboolean cfg_duration(Reader *r, const Node *node, double *seconds);
gboolean cfg_percent(Reader *r, const Node *node, double *fraction);

/* ---- file.c ---- */

/* An absolute path, from `r->dir` or from ~/. */
const char *cfg_path(Reader *r, const char *text);
/* The absolute path of a file that exists, or with `folders` of a folder too. */
const char *cfg_file(Reader *r, const Node *node, gboolean folders);
const char *cfg_stem(Reader *r, const char *path); /* the base name without its suffix */
/* Makes relative paths start beside the file `path`, and gives the folder to go back to. */
const char *cfg_enter(Reader *r, const char *path);
/* DATA/folder/NAMEsuffix, or NULL if there is none. */
const char *cfg_data_find(Reader *r, const char *folder, const char *name, const char *suffix);
/* The cure for a name that cfg_data_find() does not know. */
const char *cfg_data_hint(Reader *r, const char *folder, const char *name, const char *suffix);
/* A data file by name, or any file by path. */
const char *cfg_data_file(Reader *r, const Node *node, const char *what, const char *folder,
			  const char *suffix);
/* UTF-8 with \n for line ends, from UTF-8 or UTF-16 with any. */
const char *cfg_decode(Reader *r, const char *path, const char *bytes, gsize length);
const char *cfg_read(Reader *r, const char *path, gint64 limit);

/* ---- yaml.c, ini.c ---- */

const Node *cfg_yaml(Reader *r, const char *path, const char *text);
/* A mapping of sections, each a mapping of texts. A file is read only once. */
const Node *cfg_ini(Reader *r, const char *path);
/* The one section of a file that has no other, checked against `keys`. */
const Node *cfg_ini_section(Reader *r, const char *path, const char *name, const char *const *keys);
/* An INI value as a list: its words, between blanks or commas. */
const Node *cfg_words(Reader *r, const Node *node);
