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
