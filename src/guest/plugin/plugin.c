/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The plugin's arguments, and the differences between QEMU's releases. */
#include "plugin.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define SMALLEST_PAGE 4096
#define LONGEST_INSTRUCTION 15

LabBlockTable *plugin_blocks;
LabCountTable *plugin_counts;
static int interface_version;

int qemu_plugin_version;

__attribute__((constructor)) static void choose_version(void)
{
	qemu_plugin_version = qemu_plugin_scoreboard_new ? 2 : 1;
}

size_t plugin_bytes(const QemuInstruction *instruction, void *to, size_t most)
{
	size_t size = qemu_plugin_insn_size(instruction), taken = size < most ? size : most;

	if (interface_version >= QEMU_COPIES_SINCE)
		qemu_copy_bytes(instruction, to, taken);
	else
		memcpy(to, qemu_lend_bytes(instruction), taken);
	return taken;
}

static void take_block(QemuBlock *translated, size_t first, size_t end)
{
	if (first < end && plugin_blocks)
		plugin_note_block(translated, first, end);
	if (first < end && plugin_counts)
		plugin_count_block(translated, first, end);
}

/*
 * QEMU drops an x86 instruction from the end of a block if it reaches into the next page. QEMU 7.2
 * still lists it, and never calls back for it. So whatever may be such a one is a block by itself.
 */
static void translate(uint64_t id, QemuBlock *translated)
{
	size_t count = qemu_plugin_tb_n_insns(translated);

	if (!count)
		return;
	uint64_t last = qemu_plugin_insn_vaddr(qemu_plugin_tb_get_insn(translated, count - 1));
	size_t sure = count - ((last + LONGEST_INSTRUCTION) % SMALLEST_PAGE <= LONGEST_INSTRUCTION);

	take_block(translated, 0, sure);
	take_block(translated, sure, count);
}

/* NULL unless `argument` is `key` and the descriptor of a file that can be mapped. */
static void *map_table(const char *argument, const char *key, size_t size)
{
	if (strncmp(argument, key, strlen(key)) != 0)
		return NULL;
	void *table = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED,
			   (int)strtol(argument + strlen(key), NULL, 10), 0);

	if (table != MAP_FAILED)
		return table;
	perror("labctl's plugin cannot map its file");
	return NULL;
}

static bool take_argument(const char *argument)
{
	LabBlockTable *blocks = map_table(argument, "blocks=", sizeof(*blocks));
	LabCountTable *counts = map_table(argument, "counts=", sizeof(*counts));

	plugin_blocks = blocks ?: plugin_blocks;
	plugin_counts = counts ?: plugin_counts;
	return blocks || counts;
}

int qemu_plugin_install(uint64_t id, const QemuInfo *info, int argc, char **argv)
{
	if (info->version > QEMU_NEWEST_KNOWN)
		return -1;
	if (!argc)
		_exit(LAB_PLUGIN_LOADED);
	for (int i = 0; i < argc; i++)
		if (!take_argument(argv[i]))
			return -1;
	interface_version = info->version;
	qemu_plugin_register_vcpu_tb_trans_cb(id, translate);
	return 0;
}
