/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * sql: SQLite, with versioned schemas, bound parameters and rows as JSON. A connection is for one
 * thread at a time; any number of processes may open one file.
 */
#pragma once

#include "lab/base.h"

typedef struct LabSql LabSql;

/*
 * Opens or makes the file. steps[N], a script, takes its schema from version N to N + 1, and the
 * list ends with NULL. A file of a later version is refused. Each commit is synced.
 */
LabSql *lab_sql_open(const char *path, const char *const *steps, GError **error);
void lab_sql_close(LabSql *db);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LabSql, lab_sql_close)

/*
 * Each runs one statement. `types` has a letter for each of its parameters, which follow: t for
 * text or NULL, i for a gint64 (cast a plain number), d for a double, of which NaN is NULL.
 */
gboolean lab_sql_run(LabSql *db, GError **error, const char *sql, const char *types, ...);
/* An array with an object for each row, keyed by column name. RETURNING gives rows too. */
json_object *lab_sql_rows(LabSql *db, GError **error, const char *sql, const char *types, ...);

/* A write transaction. lab_sql_end() commits if `fine`, else rolls back; it is TRUE if it
 * committed. */
gboolean lab_sql_begin(LabSql *db, GError **error);
gboolean lab_sql_end(LabSql *db, gboolean fine, GError **error);
