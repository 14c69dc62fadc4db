/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What both backends derive from a machine: its CPUs, its nodes and the kernel's command line. */
#include "backend.h"

#define INSTRUCTION_CLOCK_KHZ 1000000

LabTopology lab_vm_topology(const LabMachine *machine)
{
	int cpus = (int)machine->cpus;
	LabTopology shape = { (int)machine->sockets, (int)machine->cores, (int)machine->threads };
	int threads = shape.threads ?: 1;

	/* A socket may not span nodes. */
	if (!shape.sockets && !shape.cores && !shape.threads && machine->numa_nodes > 1)
		shape.sockets = cpus;
	if (!shape.sockets)
		shape.sockets = shape.cores ? MAX(1, cpus / (shape.cores * threads)) : 1;
	if (!shape.cores)
		shape.cores = MAX(1, cpus / (shape.sockets * threads));
	if (!shape.threads)
		shape.threads = MAX(1, cpus / (shape.sockets * shape.cores));
	return shape;
}

LabNode lab_vm_node(const LabMachine *machine, int id)
{
	int nodes = (int)machine->numa_nodes, cpus = (int)machine->cpus;
	gint64 total = machine->memory / LAB_MIB;

	return (LabNode){ .first = (id * cpus + nodes - 1) / nodes,
			  .last = ((id + 1) * cpus + nodes - 1) / nodes - 1,
			  .mebibytes = total / nodes + (id ? 0 : total % nodes) };
}

void lab_vm_find_counters(const LabArch *arch, const char *registers, GArray *counters)
{
	for (const char *at = registers; at && (at = strstr(at, arch->counter_label));) {
		at += strlen(arch->counter_label);
		guint64 counter = g_ascii_strtoull(at, NULL, 16);

		g_array_append_val(counters, counter);
	}
}

char *lab_vm_kernel_cmdline(const LabVmSpec *spec)
{
	const LabArch *arch = spec->arch;
	const LabArchChoice *mmu = lab_arch_choice(arch->mmus, spec->machine->mmu);
	gint64 tsc_khz = spec->instructions ? INSTRUCTION_CLOCK_KHZ : spec->emulator->tsc_khz;
	g_autoptr(LabStrings) words = lab_strings_new();

	/* The syslog format shows who wrote a line; level 5 is the quietest that shows warnings. */
	lab_strings_add(words, arch->cmdline,
			"console_msg_format=syslog printk.devkmsg=on loglevel=5 log_buf_len=1M",
			"sysrq_always_enabled nokaslr", NULL);
	if (!spec->survive)
		lab_strings_add(words, "oops=panic", NULL);
	if (!spec->debugger)
		lab_strings_add(words, "panic=-1", NULL);
	/* Without this KASAN reports only once. Other kernels would log it as unknown. */
	if (spec->kasan)
		lab_strings_add(words, "kasan_multi_shot", NULL);
	if (spec->leaks)
		lab_strings_add(words, "kmemleak=on", NULL);
	if (spec->instructions)
		lab_strings_add(words, "norandmaps", arch->counted_cmdline, NULL);
	if (spec->instructions && spec->machine->cpus > 1)
		lab_strings_add(words, arch->counted_smp_cmdline, NULL);
	/* Calibrating the TSC is slow, and on a busy host each boot would find another rate. */
	if (arch->tsc && !spec->kvm && tsc_khz)
		lab_strings_addf(words, "tsc_early_khz=%" G_GINT64_FORMAT, tsc_khz);
	if (mmu)
		lab_strings_add(words, mmu->cmdline, NULL);
	if (spec->machine->cmdline && *spec->machine->cmdline)
		lab_strings_add(words, spec->machine->cmdline, NULL);
	if (spec->cmdline && *spec->cmdline)
		lab_strings_add(words, spec->cmdline, NULL);
	return g_strstrip(g_strdelimit(lab_strings_join(words, " "), "\n\t", ' '));
}
