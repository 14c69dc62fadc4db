/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * unshare-pmds CHILDREN GIGABYTES
 *
 * Processes that map the same GiB of a hugetlb file share its PMD table. One page in each GiB is
 * enough for that, so a small guest can stand in for a large host. Each child picks up every table
 * by touching it, and has to unshare them all as it exits.
 */
#include <labctl.h>

#define PAGE_TABLE_KIB 4

static long page_tables_kib(void)
{
	return lab_read_number("/proc/meminfo", "PageTables:");
}

/* Unless the tables are shared there is nothing to unshare, and all kernels look alike. */
static void check_sharing(char *map, long gigabytes)
{
	pid_t child = lab_fork();

	if (child == 0) {
		lab_write_number("/proc/sys/vm/stat_refresh", 1);
		long before = page_tables_kib();

		lab_touch(map, gigabytes * LAB_GIB, LAB_GIB);
		lab_write_number("/proc/sys/vm/stat_refresh", 1);
		if (page_tables_kib() - before >= gigabytes * PAGE_TABLE_KIB)
			lab_inconclusive("the child has PMD tables of its own");
		_exit(0);
	}
	lab_reap(child);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		lab_inconclusive("usage: unshare-pmds CHILDREN GIGABYTES");
	long children = lab_number(argv[1]);
	long gigabytes = lab_number(argv[2]);
	size_t size = gigabytes * LAB_GIB;
	int flags = MAP_SHARED | MAP_ANONYMOUS | MAP_HUGETLB | MAP_NORESERVE;
	char *map = lab_map_aligned(size, LAB_GIB, flags, -1, 0);

	lab_touch(map, size, LAB_GIB);
	check_sharing(map, gigabytes);

	int64_t start = lab_now();

	for (long i = 0; i < children; i++) {
		if (lab_fork() == 0) {
			lab_touch(map, size, LAB_GIB);
			_exit(0);
		}
	}
	for (long i = 0; i < children; i++)
		lab_reap(-1);
	lab_metric("child", (double)(lab_now() - start) / (double)children, "ns");
	return 0;
}
