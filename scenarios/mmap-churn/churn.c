/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * churn MAPPINGS OPERATIONS
 *
 * Keeps a pool of anonymous mappings of 1 to 32 KiB, and replaces one at random in each operation.
 * Neighbours merge, so most operations split a VMA and merge it again. No page is ever touched.
 */
#include <labctl.h>

struct mapping {
	char *start;
	size_t size;
};

static struct mapping new_mapping(uint64_t *random)
{
	size_t size = (1 + lab_random(random) % 32) * LAB_KIB;

	return (struct mapping){ lab_map(size), size };
}

int main(int argc, char **argv)
{
	if (argc != 3)
		lab_inconclusive("usage: churn MAPPINGS OPERATIONS");
	long count = lab_number(argv[1]);
	long operations = lab_number(argv[2]);
	struct mapping *pool = calloc(count, sizeof(*pool));
	uint64_t random = lab_seed();

	lab_need(pool, "allocate the pool");
	for (long i = 0; i < count; i++)
		pool[i] = new_mapping(&random);

	int64_t start = lab_now();

	for (long i = 0; i < operations; i++) {
		struct mapping *victim = &pool[lab_random(&random) % count];

		lab_need(munmap(victim->start, victim->size) == 0, "unmap");
		*victim = new_mapping(&random);
	}
	lab_metric("op", (double)(lab_now() - start) / (double)operations, "ns");
	free(pool);
	return 0;
}
