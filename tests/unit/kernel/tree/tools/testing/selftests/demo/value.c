/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <linux/value.h>
#include <stdio.h>

int main(void)
{
	printf("%d", VALUE);
	return 0;
}
