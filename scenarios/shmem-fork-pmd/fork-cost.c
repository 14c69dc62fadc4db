/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * fork-cost fork|exit|read MEGABYTES FORKS
 *
 * The median time until fork returns, until the child has exited, or until it has read from each
 * huge page and exited.
 */
#include "mapping.h"

#include <labctl.h>
#include <sched.h>

#define WARM_UPS 5

enum mode {
	FORK,
	EXIT,
	READ,
	MODES
};

static const char *const modes[MODES] = { "fork", "exit", "read" };
static const char *const metrics[MODES] = { "fork", "fork-to-exit", "fork-read-exit" };

static double time_fork(const struct mapping *mapping, enum mode mode)
{
	int64_t start = lab_now();
	pid_t child = lab_fork();

	if (child == 0) {
		if (mode == READ)
			mapping_read(mapping);
		_exit(0);
	}
	int64_t forked = lab_now();

	lab_reap(child);
	return (double)((mode == FORK ? forked : lab_now()) - start);
}

int main(int argc, char **argv)
{
	enum mode mode = FORK;

	while (argc == 4 && mode < MODES && strcmp(argv[1], modes[mode]) != 0)
		mode++;
	if (argc != 4 || mode == MODES)
		lab_inconclusive("usage: fork-cost fork|exit|read MEGABYTES FORKS");
	struct mapping mapping = mapping_new(lab_number(argv[2]) * LAB_MIB);
	long forks = lab_number(argv[3]);
	double *times = calloc(WARM_UPS + forks, sizeof(*times));
	struct sched_param priority = { .sched_priority = 1 };

	lab_need(times, "allocate the samples");
	/* First in, first out: the child cannot run before fork has returned to the parent. */
	lab_need(sched_setscheduler(0, SCHED_FIFO, &priority) == 0, "fix the order of running");
	for (long i = 0; i < WARM_UPS + forks; i++)
		times[i] = time_fork(&mapping, mode);
	lab_metric(metrics[mode], lab_median(times + WARM_UPS, forks), "ns");
	free(times);
	return 0;
}
