/* SPDX-License-Identifier: GPL-2.0-or-later */
/* coverage: from the blocks that a guest ran to the functions and lines of its kernel. */
#pragma once

#include "lab/model.h"
#include "lab/plugin.h"

/* ---- Blocks: a GArray of LabBlock ---- */

static inline GArray *lab_blocks_new(void)
{
	return g_array_new(FALSE, FALSE, sizeof(LabBlock));
}

/*
 * Sorts and stores them. Those in the `vmlinux` lose their bytes, and merge with their neighbours.
 * The file is gzip, and has "ADDRESS SIZE [BYTES]" in hex on each line.
 */
gboolean lab_blocks_write(GArray *blocks, const char *vmlinux, const char *path, GError **error);
GArray *lab_blocks_read(const char *path, GError **error);

/* ---- The code map of a kernel and its modules ---- */

/*
 * Reads their line tables, and stores what each address belongs to. A kernel without line tables is
 * LAB_ERROR_INPUT. `modules` are .ko files.
 */
gboolean lab_code_map_write(const char *vmlinux, const LabStrings *modules, const char *path,
			    GError **error);

/* A line that has code, or the entry of a symbol. */
typedef struct {
	const char *path;     /* from the top of the tree; NULL for a symbol */
	const char *function; /* of the source; a symbol is named as in LabBuild.functions */
	guint line;
	guint function_line;
} LabPlace;

typedef struct LabCodeMap LabCodeMap;

/* Has the symbols, and the lines of `paths`, or for NULL of all files. */
LabCodeMap *lab_code_map_read(const char *path, const LabStrings *paths, GError **error);
void lab_code_map_free(LabCodeMap *map);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LabCodeMap, lab_code_map_free)

/* The LabPlace of each symbol, and then of each line by path and number. Lent. */
const GArray *lab_code_map_places(const LabCodeMap *map);
/* The index of the first place of the file at or after that line. It may be of a later file. */
guint lab_code_map_seek(const LabCodeMap *map, const char *path, guint line);
/* Sets `ran`, which has a byte for each place, where the blocks in that file ran. */
gboolean lab_code_map_mark(LabCodeMap *map, const char *blocks_file, guint8 *ran, GError **error);
/* The symbols that hold code of these lines and are marked in `ran`, as kallsyms names them. */
LabStrings *lab_code_map_symbols(const LabCodeMap *map, const char *path, guint from, guint to,
				 const guint8 *ran);
