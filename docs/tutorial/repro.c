/* SPDX-License-Identifier: GPL-2.0-or-later */
/* mincore() on an address that is not mapped must fail with ENOMEM. */
#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>

int main(void)
{
	unsigned char resident;
	void *page = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	munmap(page, 4096);
	if (mincore(page, 4096, &resident) == -1 && errno == ENOMEM)
		return 0;
	fprintf(stderr, "mincore() did not fail with ENOMEM\n");
	return 1;
}
