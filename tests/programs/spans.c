/* SPDX-License-Identifier: GPL-2.0-or-later */
/* spans EXTRA: two metrics, of which only `name` makes more calls as EXTRA grows. */
#include <labctl.h>
#include <sys/utsname.h>

#define OPERATIONS 100

int main(int argc, char **argv)
{
	long extra = lab_number(argv[1]);
	struct utsname system;
	struct lab_span name = lab_span_begin();

	for (long i = 0; i < extra * OPERATIONS; i++)
		uname(&system);
	name = lab_span_end(name);
	struct lab_span parent = lab_span_begin();

	for (long i = 0; i < 100L * OPERATIONS; i++)
		syscall(SYS_getppid);
	parent = lab_span_end(parent);
	/* Outside every span, so it explains neither metric. */
	for (long i = 0; i < extra * OPERATIONS; i++)
		syscall(SYS_umask, 0);
	lab_span_metric("name", name, OPERATIONS);
	lab_span_metric("parent", parent, 100L * OPERATIONS);
	return 0;
}
