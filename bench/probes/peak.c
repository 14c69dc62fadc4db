/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Preloaded, this copies a process's status to $PEAK_FILE as it exits. getrusage() would not do:
 * what a parent is told of a child includes that child's own children, here QEMU.
 */
#include <stdio.h>
#include <stdlib.h>

__attribute__((constructor)) static void spare_children(void)
{
	unsetenv("LD_PRELOAD");
}

__attribute__((destructor)) static void copy_status(void)
{
	FILE *from = fopen("/proc/self/status", "r");
	FILE *to = fopen(getenv("PEAK_FILE") ?: "/dev/stderr", "a");
	char line[256];

	while (from && to && fgets(line, sizeof(line), from))
		fputs(line, to);
	if (from)
		fclose(from);
	if (to)
		fclose(to);
}
