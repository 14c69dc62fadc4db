/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Notes each block of kernel code as QEMU translates it, and marks it when it runs. */
#include "plugin.h"

static void mark(unsigned cpu, void *data)
{
	LabBlock *block = data;

	/* Writing each time would make the vCPU threads fight over the cache line. */
	if (!__atomic_load_n(&block->ran, __ATOMIC_RELAXED))
		__atomic_store_n(&block->ran, 1, __ATOMIC_RELEASE);
}

void plugin_note_block(QemuBlock *translated, size_t first, size_t end)
{
	uint64_t address = qemu_plugin_insn_vaddr(qemu_plugin_tb_get_insn(translated, first));

	if (address < LAB_KERNEL_SPACE)
		return;
	uint64_t index = __atomic_fetch_add(&plugin_blocks->count, 1, __ATOMIC_RELAXED);

	if (index >= LAB_BLOCK_LIMIT)
		return;
	LabBlock *block = &plugin_blocks->blocks[index];
	QemuInstruction *last = qemu_plugin_tb_get_insn(translated, end - 1);

	block->address = address;
	block->size =
		(uint16_t)(qemu_plugin_insn_vaddr(last) + qemu_plugin_insn_size(last) - address);
	for (size_t i = first; i < end && block->known < LAB_BLOCK_BYTES; i++)
		block->known += (uint8_t)plugin_bytes(qemu_plugin_tb_get_insn(translated, i),
						      block->bytes + block->known,
						      LAB_BLOCK_BYTES - block->known);
	qemu_plugin_register_vcpu_insn_exec_cb(last, mark, QEMU_NO_REGISTERS, block);
}
