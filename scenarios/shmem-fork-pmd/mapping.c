/* SPDX-License-Identifier: GPL-2.0-or-later */
#define _GNU_SOURCE
#include "mapping.h"

#include <labctl.h>

volatile size_t *mapping_word(const struct mapping *mapping, size_t pmd)
{
	return (volatile size_t *)(mapping->start + pmd * mapping->pmd_size);
}

void mapping_read(const struct mapping *mapping)
{
	for (size_t pmd = 1; pmd < mapping->pmds; pmd++) {
		size_t word = *mapping_word(mapping, pmd);

		if (word != pmd)
			lab_fail("huge page %zu reads %zu", pmd, word);
	}
}

size_t mapping_own_pmds(const struct mapping *mapping)
{
	size_t kib = lab_read_number("/proc/self/smaps_rollup", "ShmemPmdMapped:");

	return kib * LAB_KIB / mapping->pmd_size;
}

struct mapping mapping_new(size_t size)
{
	size_t pmd_size = lab_read_number("/sys/kernel/mm/transparent_hugepage/hpage_pmd_size", "");
	struct mapping mapping = { .file = memfd_create("huge", 0),
				   .pmd_size = pmd_size,
				   .pmds = size / pmd_size };

	if (mapping.pmds < 3)
		lab_inconclusive("the mapping must hold three huge pages or more");
	size = mapping.pmds * pmd_size;
	lab_need(mapping.file >= 0 && ftruncate(mapping.file, (off_t)size) == 0, "make the file");
	for (size_t pmd = 0; pmd < mapping.pmds; pmd++)
		lab_need(pwrite(mapping.file, &pmd, sizeof(pmd), (off_t)(pmd * pmd_size)) > 0,
			 "fill the file");

	mapping.start = lab_map_aligned(size, pmd_size, MAP_PRIVATE, mapping.file, 0);
	*mapping_word(&mapping, 0) = 0;
	mapping_read(&mapping);
	size_t huge = mapping_own_pmds(&mapping);

	if (huge != mapping.pmds - 1)
		lab_inconclusive("%zu huge pages are mapped by PMDs, not %zu", huge,
				 mapping.pmds - 1);
	return mapping;
}
