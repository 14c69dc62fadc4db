/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <linux/value.h>

int memory(void)
{
	return VALUE;
}
