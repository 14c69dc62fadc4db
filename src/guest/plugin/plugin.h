/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files of the plugin share. QEMU gives a translation callback no argument of ours. */
#pragma once

#include "lab/plugin.h"
#include "qemu-api.h"

/* plugin.c: copies the instruction's first bytes, and gives how many. */
size_t plugin_bytes(const QemuInstruction *instruction, void *to, size_t most);

/* Each is NULL unless it was asked for. */
extern LabBlockTable *plugin_blocks;
extern LabCountTable *plugin_counts;

/* blocks.c and counts.c: QEMU has translated these instructions, of which there is at least one. */
void plugin_note_block(QemuBlock *translated, size_t first, size_t end);
void plugin_count_block(QemuBlock *translated, size_t first, size_t end);
