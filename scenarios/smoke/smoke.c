/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * smoke copy|fault
 *
 * A child writes to its parent's private page, and must get a copy of it. With `fault` the page is
 * read-only, so the child dies, and the parent keeps quiet about it: the lab has to notice.
 */
#include <labctl.h>

int main(int argc, char **argv)
{
	bool fault = argc == 2 && strcmp(argv[1], "fault") == 0;
	volatile char *page = lab_map(1);

	*page = 'p';
	if (fault)
		lab_need(mprotect((void *)page, 1, PROT_READ) == 0, "protect the page");

	pid_t child = lab_fork();

	if (child == 0) {
		*page = 'c';
		return 0;
	}
	lab_wait(child);
	if (*page != 'p')
		lab_fail("the child's write reached its parent");
	return 0;
}
