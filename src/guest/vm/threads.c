/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A race between QEMU's vCPU threads. The x86 kernel patches a running instruction by writing int3
 * over its first byte, and replacing that byte last. A thread that translates the instruction just
 * then can keep the int3 after it has left memory, and the kernel later dies of it.
 */
#include "backend.h"

#define MOSTLY_FIXED_IN "QEMU 8.1"

static gboolean can_race(const LabVmSpec *spec)
{
	return spec->arch->int3_race && spec->machine->cpus > 1 && !spec->kvm &&
	       !spec->instructions && !spec->one_thread;
}

gboolean lab_vm_races_often(const LabVmSpec *spec)
{
	return can_race(spec) && strverscmp(spec->emulator->version ?: "", MOSTLY_FIXED_IN) < 0;
}

/*
 * Before 8.1, a vCPU that never pauses keeps all of the instruction clock's time for itself. And
 * before Linux 6.5, x86's boot CPU waits for each of the others in just such a loop.
 */
gboolean lab_vm_may_starve(const LabVmSpec *spec, const char *release)
{
	return spec->instructions && spec->machine->cpus > 1 &&
	       strverscmp(spec->emulator->version ?: "", "QEMU 8.1") < 0 &&
	       strverscmp(release ?: "", "6.5") < 0;
}

LabVm *lab_vm_go_parallel(const LabEnv *env, LabVm *vm, const LabVmSpec *spec, const char *scratch,
			  GError **error)
{
	LabVmSpec parallel = *spec;

	parallel.one_thread = FALSE;
	parallel.state = scratch;
	LabVm *copy = lab_vm_save(vm, scratch, error) ? lab_vm_start(env, &parallel, error) : NULL;

	lab_remove(scratch, NULL);
	return copy;
}

/*
 * An oops dumps the code from memory, and marks the byte after the trap:
 *
 *   Oops: int3: 0000 [#1] PREEMPT SMP
 *   Code: ... 48 89 e5 0f <1f> 44 00 00 ...
 *
 * Only two instructions raise this trap, cc and cd 03. If neither is there, the CPU ran code that
 * is not in memory.
 */
gboolean lab_vm_is_stale_int3(const LabVmSpec *spec, const char *oops)
{
	g_autoptr(GRegex) regex = g_regex_new("\\bint3: 0000 \\[#1\\](?:(?!Code: ).)*Code: "
					      "(?:\\w\\w )*(\\w\\w) (\\w\\w) <\\w\\w>",
					      G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	if (!can_race(spec) || !g_regex_match(regex, oops, 0, &match))
		return FALSE;
	g_autofree char *before = g_match_info_fetch(match, 1);
	g_autofree char *last = g_match_info_fetch(match, 2);

	return !g_str_equal(last, "cc") && !(g_str_equal(before, "cd") && g_str_equal(last, "03"));
}
