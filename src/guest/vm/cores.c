/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Hosts with cores of several kinds, such as arm64's big.LITTLE. */
#include "backend.h"

static char *kind_of(const char *cpus, int core)
{
	g_autofree char *path =
		g_strdup_printf("%s/cpu%d/regs/identification/midr_el1", cpus, core);

	return lab_file_read(path, LAB_MIB, NULL, NULL);
}

void lab_vm_keep_like_cores(const char *cpus, cpu_set_t *cores)
{
	int last = CPU_SETSIZE - 1;

	while (last && !CPU_ISSET(last, cores))
		last--;
	g_autofree char *wanted = kind_of(cpus, last);

	for (int core = 0; wanted && core < last; core++) {
		g_autofree char *kind = kind_of(cpus, core);

		if (g_strcmp0(kind, wanted) != 0)
			CPU_CLR(core, cores);
	}
}
