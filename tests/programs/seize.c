/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Stops the agent as a debugger would, and keeps it stopped. */
#include <sys/ptrace.h>
#include <unistd.h>

int main(void)
{
	if (ptrace(PTRACE_SEIZE, 1, 0, 0) < 0 || ptrace(PTRACE_INTERRUPT, 1, 0, 0) < 0)
		return 2;
	return pause();
}
