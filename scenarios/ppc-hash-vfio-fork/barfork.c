/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * barfork read|exit|revoke
 *
 * Writes to each huge page of an ivshmem BAR, and forks. The child reads it back, or exits without
 * touching it, or reads it after a revocation and must get SIGBUS.
 */
#include <labctl.h>
#include <sys/prctl.h>

#define MEMORY_BAR 2
#define WORDS_PER_PMD (16 * LAB_MIB / sizeof(uint32_t))
#define PATTERN 0x1ab00000u

static void check_pattern(const volatile uint32_t *bar, size_t pmds)
{
	for (size_t i = 0; i < pmds; i++) {
		uint32_t word = bar[i * WORDS_PER_PMD];

		if (word != PATTERN + i)
			lab_fail("huge page %zu of the BAR reads %#x", i, word);
	}
}

int main(int argc, char **argv)
{
	const char *mode = argc == 2 ? argv[1] : "";
	bool revoke = strcmp(mode, "revoke") == 0;
	bool reads = revoke || strcmp(mode, "read") == 0;

	if (!reads && strcmp(mode, "exit") != 0)
		lab_inconclusive("usage: barfork read|exit|revoke");

	size_t size;
	int device = lab_vfio_open(0);
	volatile uint32_t *bar = lab_bar_map(device, MEMORY_BAR, &size);
	size_t pmds = size / sizeof(*bar) / WORDS_PER_PMD;

	if (pmds == 0)
		lab_inconclusive("the BAR is smaller than a huge page");
	for (size_t i = 0; i < pmds; i++)
		bar[i * WORDS_PER_PMD] = PATTERN + i;
	if (revoke)
		lab_bar_revoke(device);

	pid_t child = lab_fork();

	if (child == 0) {
		prctl(PR_SET_NAME, "bar-reader");
		if (reads)
			check_pattern(bar, pmds);
		return 0;
	}
	if (revoke) {
		lab_wait(child);
		lab_bar_restore(device);
	} else {
		lab_reap(child);
	}
	check_pattern(bar, pmds);
	return 0;
}
