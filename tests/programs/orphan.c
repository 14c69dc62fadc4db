/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A grandchild gets a real SIGBUS and is reaped by its parent. Everybody else exits with 0. */
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void)
{
	FILE *empty = tmpfile();

	if (!empty)
		return 1;
	volatile char *beyond = mmap((void *)0x70000000, 65536, PROT_READ, MAP_SHARED | MAP_FIXED,
				     fileno(empty), 0);

	pid_t child = fork();

	if (child == 0 && fork() == 0) {
		prctl(PR_SET_NAME, "grand child");
		return beyond[8];
	}
	wait(NULL);
	return 0;
}
