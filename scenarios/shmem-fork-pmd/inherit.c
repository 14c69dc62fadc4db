/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * inherit pmds|private-write|shared-write|parent-after-exit
 *
 * Checks that inherited shmem PMDs behave as if the child had faulted them in. Skips on a kernel
 * whose children inherit none.
 */
#include "mapping.h"

#include <labctl.h>
#include <sys/resource.h>

#define SIZE (16 * LAB_MIB)
#define TARGET 1 /* the huge page that is written to */
#define NEW_VALUE 0x1ab

static void expect(const char *what, size_t got, size_t wanted)
{
	if (got != wanted)
		lab_fail("%s: %zu, not %zu", what, got, wanted);
}

/* Runs `check` in a child that has inherited the PMDs, and ends as it does unless that is well. */
static void in_child(const struct mapping *mapping, void (*check)(const struct mapping *))
{
	pid_t child = lab_fork();

	if (child == 0) {
		size_t inherited = mapping_own_pmds(mapping);

		if (inherited == 0)
			lab_skip("this kernel does not copy shmem PMDs at fork");
		expect("inherited PMDs", inherited, mapping->pmds - 1);
		check(mapping);
		_exit(0);
	}
	int status = lab_wait(child);

	if (status != 0)
		exit(WIFEXITED(status) ? WEXITSTATUS(status) : 1);
}

static size_t faults(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_minflt + usage.ru_majflt;
}

static void read_without_faults(const struct mapping *mapping)
{
	struct mapping none = { .pmds = 0 };

	/* The code has to be faulted in as well, and that must not count. */
	mapping_read(&none);
	faults();
	size_t before = faults();

	mapping_read(mapping);
	expect("faults while reading", faults() - before, 0);
}

static void check_pmds(const struct mapping *mapping)
{
	in_child(mapping, read_without_faults);
}

static void write_privately(const struct mapping *mapping)
{
	*mapping_word(mapping, TARGET) = NEW_VALUE;
	expect("the child's own write", *mapping_word(mapping, TARGET), NEW_VALUE);
	expect("PMDs left after one was split", mapping_own_pmds(mapping), mapping->pmds - 2);
}

static void check_private_write(const struct mapping *mapping)
{
	size_t word = 0;

	in_child(mapping, write_privately);
	lab_need(pread(mapping->file, &word, sizeof(word), (off_t)(TARGET * mapping->pmd_size)) > 0,
		 "read the file");
	expect("the file after a private write", word, TARGET);
	mapping_read(mapping);
}

static void write_through_shared_mapping(const struct mapping *mapping)
{
	struct mapping shared = *mapping;

	shared.start = lab_map_aligned(SIZE, mapping->pmd_size, MAP_SHARED, mapping->file, 0);
	*mapping_word(&shared, TARGET) = NEW_VALUE;
	expect("a shared write, seen by the child", *mapping_word(mapping, TARGET), NEW_VALUE);
}

static void check_shared_write(const struct mapping *mapping)
{
	in_child(mapping, write_through_shared_mapping);
	expect("a shared write, seen by the parent", *mapping_word(mapping, TARGET), NEW_VALUE);
}

static size_t system_pmds(const struct mapping *mapping)
{
	lab_write_number("/proc/sys/vm/stat_refresh", 1);
	return lab_read_number("/proc/meminfo", "ShmemPmdMapped:") * LAB_KIB / mapping->pmd_size;
}

/* A copy that miscounts the folio's mappings shows here, as the child takes away too much. */
static void check_parent_after_exit(const struct mapping *mapping)
{
	size_t own = mapping->pmds - 1;
	size_t before = system_pmds(mapping);

	in_child(mapping, mapping_read);
	expect("the parent's PMDs", mapping_own_pmds(mapping), own);
	expect("ShmemPmdMapped after the child's exit", system_pmds(mapping), before);
	read_without_faults(mapping);
	munmap(mapping->start, SIZE);
	expect("ShmemPmdMapped after unmapping", system_pmds(mapping), before - own);
}

static const struct {
	const char *name;
	void (*run)(const struct mapping *);
} checks[] = {
	{ "pmds", check_pmds },
	{ "private-write", check_private_write },
	{ "shared-write", check_shared_write },
	{ "parent-after-exit", check_parent_after_exit },
};

int main(int argc, char **argv)
{
	for (size_t i = 0; argc == 2 && i < LAB_COUNT(checks); i++) {
		if (strcmp(argv[1], checks[i].name) == 0) {
			struct mapping mapping = mapping_new(SIZE);

			checks[i].run(&mapping);
			return 0;
		}
	}
	lab_inconclusive("usage: inherit pmds|private-write|shared-write|parent-after-exit");
}
