/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <stdio.h>

int memory(void);

int main(void)
{
	printf("%d", memory());
	return 0;
}
