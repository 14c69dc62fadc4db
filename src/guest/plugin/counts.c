/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Counts instructions between the marks that the guest executes. On the instruction clock all vCPUs
 * share one thread, so nothing here needs a lock.
 */
#include "plugin.h"

#include <endian.h>
#include <string.h>

#define LONGEST_BLOCK 512 /* QEMU's limit, in instructions */

/* What one execution adds to which total. */
typedef struct {
	uint32_t counter;
	uint32_t weight;
} Step;

/* A block of the kernel, or one of its counted instructions. */
typedef struct {
	const Step *step;
	uint64_t address;
	uint64_t hits;	    /* in the present run */
	uint64_t span_hits; /* as many of those as came before the present span */
} Site;

static Step steps[LAB_COUNTERS][LONGEST_BLOCK + 1];
static uint64_t totals[LAB_COUNTERS];
static Site sites[LAB_BLOCK_LIMIT];
static size_t site_count;
static uint32_t span; /* the number of the latest in this run */

static void add(unsigned cpu, void *data)
{
	const Step *step = data;

	totals[step->counter] += step->weight;
}

static void add_at_site(unsigned cpu, void *data)
{
	Site *site = data;

	site->hits++;
	add(cpu, (void *)site->step);
}

static void keep_sites(uint32_t number)
{
	LabCountTable *table = plugin_counts;

	for (const Site *site = sites; site < sites + site_count; site++) {
		uint64_t hits = site->hits - (number ? site->span_hits : 0);

		if (hits && table->site_count++ < LAB_SITE_LIMIT)
			table->sites[table->site_count - 1] =
				(LabSiteCount){ site->address, hits * site->step->weight,
						site->step->counter, number };
	}
}

static void begin_run(unsigned cpu, void *data)
{
	memset(totals, 0, sizeof(totals));
	for (Site *site = sites; site < sites + site_count; site++)
		site->hits = site->span_hits = 0;
	plugin_counts->site_count = span = 0;
}

static void end_run(unsigned cpu, void *data)
{
	if (plugin_counts->run_count < LAB_RUN_LIMIT)
		memcpy(plugin_counts->runs[plugin_counts->run_count], totals, sizeof(totals));
	keep_sites(0);
	plugin_counts->run_count++;
}

static void begin_span(unsigned cpu, void *data)
{
	span += span <= LAB_SPAN_LIMIT;
	for (Site *site = sites; span <= LAB_SPAN_LIMIT && site < sites + site_count; site++)
		site->span_hits = site->hits;
}

static void end_span(unsigned cpu, void *data)
{
	if (span && span <= LAB_SPAN_LIMIT)
		keep_sites(span);
}

static void count(QemuInstruction *instruction, uint64_t address, LabInstructionKind counter,
		  size_t weight)
{
	Step *step = &steps[counter][weight < LONGEST_BLOCK ? weight : LONGEST_BLOCK];

	*step = (Step){ counter, (uint32_t)weight };
	if (!plugin_counts->by_site || counter == LAB_INSN_USER || site_count == LAB_BLOCK_LIMIT) {
		qemu_plugin_register_vcpu_insn_exec_cb(instruction, add, QEMU_NO_REGISTERS, step);
		return;
	}
	sites[site_count] = (Site){ .step = step, .address = address };
	qemu_plugin_register_vcpu_insn_exec_cb(instruction, add_at_site, QEMU_NO_REGISTERS,
					       &sites[site_count++]);
}

static LabInstructionKind kind_of(const QemuInstruction *instruction)
{
	uint64_t bytes = 0;

	plugin_bytes(instruction, &bytes, sizeof(bytes));
	for (const LabOpcode *opcode = plugin_counts->opcodes; opcode->mask; opcode++)
		if ((le64toh(bytes) & opcode->mask) == opcode->value)
			return opcode->kind;
	return LAB_UNCOUNTED;
}

/* A block counts at its last instruction, so one that is cut short and resumed never counts twice.
 */
void plugin_count_block(QemuBlock *translated, size_t first, size_t end)
{
	static void (*const marks[])(unsigned, void *) = {
		[LAB_RUN_BEGINS] = begin_run,
		[LAB_RUN_ENDS] = end_run,
		[LAB_SPAN_BEGINS] = begin_span,
		[LAB_SPAN_ENDS] = end_span,
	};
	uint64_t address = qemu_plugin_insn_vaddr(qemu_plugin_tb_get_insn(translated, first));
	int in_kernel = address >= LAB_KERNEL_SPACE;

	for (size_t i = first; i < end; i++) {
		QemuInstruction *instruction = qemu_plugin_tb_get_insn(translated, i);
		LabInstructionKind kind = kind_of(instruction);

		if (in_kernel && kind < LAB_COUNTERS)
			count(instruction, qemu_plugin_insn_vaddr(instruction), kind, 1);
		else if (!in_kernel && marks[kind])
			qemu_plugin_register_vcpu_insn_exec_cb(instruction, marks[kind],
							       QEMU_NO_REGISTERS, NULL);
	}
	count(qemu_plugin_tb_get_insn(translated, end - 1), address,
	      in_kernel ? LAB_INSN_KERNEL : LAB_INSN_USER, end - first);
}
