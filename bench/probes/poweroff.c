/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The init of bare QEMU. */
#include <stdio.h>
#include <sys/reboot.h>

int main(void)
{
	puts("init ran");
	fflush(stdout);
	return reboot(RB_POWER_OFF);
}
