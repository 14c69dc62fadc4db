/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What went wrong as the kernel booted. KUnit's results and a failure to unpack the initramfs may
 * be below the console's log level, so they are read from the kernel's buffer.
 */
#include "agent.h"

#include <stdlib.h>
#include <string.h>
#include <sys/klog.h>

#define READ_ALL 3
#define BUFFER_SIZE 10
#define PREFIX_FACTOR 3 /* each line gains a level and a time as it is read */

char *boot_log_read(void)
{
	int room = klogctl(BUFFER_SIZE, NULL, 0) * PREFIX_FACTOR;

	if (room <= 0)
		return NULL;
	char *log = allocate(NULL, (size_t)room + 1);
	int length = klogctl(READ_ALL, log, room);

	log[length > 0 ? length : 0] = '\0';
	return log;
}

void boot_log_send(Agent *agent, const char *log)
{
	if (!log)
		return;
	/* The kernel boots all the same, with the last files, which are its modules, cut short. */
	if (strstr(log, "Initramfs unpacking failed") ||
	    strstr(log, "rootfs image is not initramfs"))
		give_up(agent, "the kernel could not unpack all of the guest's files; raise "
			       "machine.memory");
	if (strstr(log, "not ok"))
		send_artefact(agent, LAB_ARTEFACT_BOOT, log, strlen(log));
	if (strstr(log, "# Subtest: ") && !strstr(log, "Linux version "))
		give_up(agent, "the kernel ran tests as it booted, and its log overflowed; add "
			       "log_buf_len=16M to machine.cmdline");
}
