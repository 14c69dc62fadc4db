/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The cache: entries named by what they were made from. */
#pragma once

#include "lab/base/env.h"
#include "lab/base/record.h"

/* A cache key: a SHA-256 over named values, none of which can run into the next. */
typedef GChecksum LabKey;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LabKey, g_checksum_free)
LabKey *lab_key_new(const char *format_version);
void lab_key_add(LabKey *key, const char *name, const char *value); /* value may be NULL */
void lab_key_add_list(LabKey *key, const char *name, const LabStrings *values);
/* The content of a file, or the names, modes and contents of all under a folder. */
gboolean lab_key_add_path(LabKey *key, const char *name, const char *path, GError **error);
char *lab_key_text(const LabKey *key); /* 32 hex digits; more may be added afterwards */

typedef gboolean (*LabCacheFill)(const char *dir, void *data, GError **error);

/*
 * The folder CACHE/kind/key. If it is not there, `fill` is called on an empty staging folder, which
 * is synced and renamed on success and removed otherwise; of several callers one fills and the rest
 * wait, or if it is stopped, fill CACHE/kind/key-2. Entries are read-only: one in which a file has
 * changed since, at any depth, is filled anew. The entry is held, as by lab_cache_hold().
 */
char *lab_cache_get(const LabEnv *env, const char *kind, const char *key, LabCacheFill fill,
		    void *data, GError **error);
/* The same folder if it is there and sound, or NULL. */
char *lab_cache_find(const LabEnv *env, const char *kind, const char *key);
/* For trees too large to look over at each use: the same, judged by its top-level files alone. */
char *lab_cache_glance(const LabEnv *env, const char *kind, const char *key);
/* Has the entry `dir` filled anew when it is next asked for. */
void lab_cache_drop(const char *dir);
/* The path of a small file CACHE/kind/name, named by a key, that may not exist. It is held. */
char *lab_cache_memo(const LabEnv *env, const char *kind, const char *name);

/*
 * Keeps `path`, which is CACHE/kind/NAME or STATE/guests/NAME, and each NAME.suffix beside it from
 * lab_cache_gc() in any process, until `env` is freed or released. Call it before looking there.
 */
void lab_cache_hold(const LabEnv *env, const char *path);
/* Lets go of all that is held. For a long-lived process, at a time when it uses none of it. */
void lab_cache_release(const LabEnv *env);

typedef struct {
	gint64 limit;
	gint64 before; /* bytes */
	gint64 after;  /* over the limit only if what is in use is */
	gint64 in_use;
	LabStrings *removed; /* paths, the least recently used first; ccache is named once */
} LabGc;
LAB_RECORD(LabGc, lab_gc)

/*
 * Cuts the cache and STATE/guests down to `limit` bytes, least recently used first, and clears away
 * what killed processes left. A dry run only says what that would come to. It reads the size of
 * every file, which takes seconds, and heeds env->cancel.
 */
LabGc *lab_cache_gc(const LabEnv *env, gint64 limit, gboolean dry_run, GError **error);
