/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Notes each block of kernel code as QEMU translates it, and marks it when it runs. */
#include "lab/plugin.h"
#include "qemu-api.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* QEMU gives a translation callback no argument of ours. */
static LabBlockTable *table;
static int interface_version;

int qemu_plugin_version;

__attribute__((constructor)) static void choose_version(void)
{
	qemu_plugin_version = qemu_plugin_scoreboard_new ? 2 : 1;
}

static void mark(unsigned cpu, void *data)
{
	LabBlock *block = data;

	/* Writing each time would make the vCPU threads fight over the cache line. */
	if (!__atomic_load_n(&block->ran, __ATOMIC_RELAXED))
		__atomic_store_n(&block->ran, 1, __ATOMIC_RELEASE);
}

static void add_bytes(LabBlock *block, const QemuInstruction *instruction)
{
	size_t room = LAB_BLOCK_BYTES - block->known, size = qemu_plugin_insn_size(instruction);
	size_t taken = size < room ? size : room;

	if (interface_version >= QEMU_COPIES_SINCE)
		qemu_copy_bytes(instruction, block->bytes + block->known, taken);
	else
		memcpy(block->bytes + block->known, qemu_lend_bytes(instruction), taken);
	block->known += (uint8_t)taken;
}

static void note(uint64_t id, QemuBlock *translated)
{
	uint64_t address = qemu_plugin_tb_vaddr(translated);
	size_t count = qemu_plugin_tb_n_insns(translated);

	if (address < LAB_KERNEL_SPACE || !count)
		return;
	uint64_t index = __atomic_fetch_add(&table->count, 1, __ATOMIC_RELAXED);

	if (index >= LAB_BLOCK_LIMIT)
		return;
	LabBlock *block = &table->blocks[index];
	QemuInstruction *last = qemu_plugin_tb_get_insn(translated, count - 1);

	block->address = address;
	block->size =
		(uint16_t)(qemu_plugin_insn_vaddr(last) + qemu_plugin_insn_size(last) - address);
	for (size_t i = 0; i < count && block->known < LAB_BLOCK_BYTES; i++)
		add_bytes(block, qemu_plugin_tb_get_insn(translated, i));
	qemu_plugin_register_vcpu_insn_exec_cb(last, mark, QEMU_NO_REGISTERS, block);
}

/* The one argument is fd=N, an open file of the size of a LabBlockTable. */
int qemu_plugin_install(uint64_t id, const QemuInfo *info, int argc, char **argv)
{
	if (info->version > QEMU_NEWEST_KNOWN)
		return -1;
	if (!argc)
		_exit(LAB_PLUGIN_LOADED);
	if (strncmp(argv[0], "fd=", strlen("fd=")) != 0)
		return -1;
	table = mmap(NULL, sizeof(*table), PROT_READ | PROT_WRITE, MAP_SHARED,
		     (int)strtol(argv[0] + strlen("fd="), NULL, 10), 0);
	if (table == MAP_FAILED) {
		perror("labctl's plugin cannot map its file");
		return -1;
	}
	interface_version = info->version;
	qemu_plugin_register_vcpu_tb_trans_cb(id, note);
	return 0;
}
