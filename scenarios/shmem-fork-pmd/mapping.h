/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include <stddef.h>

/*
 * A private mapping of a shmem file. Its first huge page has been written to, which is what makes
 * fork copy its page tables. Every other one is mapped by a PMD, and starts with its own number.
 */
struct mapping {
	int file;
	size_t pmd_size;
	size_t pmds; /* with the first */
	char *start;
};

/* Ends the program as inconclusive if the kernel gives no huge pages. */
struct mapping mapping_new(size_t size);
volatile size_t *mapping_word(const struct mapping *mapping, size_t pmd);
/* Reads from each PMD but the first, and fails unless it holds its number. */
void mapping_read(const struct mapping *mapping);
/* How many PMDs of the calling process map shmem. */
size_t mapping_own_pmds(const struct mapping *mapping);
