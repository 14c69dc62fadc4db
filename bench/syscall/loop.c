/* SPDX-License-Identifier: GPL-2.0-or-later */
/* loop COUNT: the cost of one getppid(). */
#include <labctl.h>

#include <sys/syscall.h>

int main(int argc, char **argv)
{
	long count = argc > 1 ? lab_number(argv[1]) : 1;
	int64_t began = lab_now();

	for (long i = 0; i < count; i++)
		syscall(SYS_getppid);
	lab_metric("call", (double)(lab_now() - began) / (double)count, "ns");
	return 0;
}
