/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * shootdown ROUNDS
 *
 * One thread unmaps, protects and forks, while another keeps the address space live on a second
 * CPU. Each change then has to reach that CPU's TLB, a cost that counting instructions misses.
 *
 * A busy host often leaves the other vCPU waiting for a core, and then an IPI takes a whole time
 * slice. So each change is timed on its own, and the metric is the quickest, from a moment
 * when both vCPUs ran. A fork is too long for that, and counts only through its IPIs.
 */
#include <labctl.h>
#include <linux/membarrier.h>
#include <pthread.h>
#include <stdatomic.h>

#define PAGES 4
#define CHANGES_PER_FORK 32

enum {
	STARTING,
	RUNNING,
	STOPPING
};

/* It never sleeps, so that whether it needs an IPI does not depend on timing. */
static void *keep_cpu_busy(void *data)
{
	atomic_int *state = data;

	lab_pin(1);
	*state = RUNNING;
	while (*state == RUNNING)
		continue;
	return NULL;
}

static double time_change(void)
{
	size_t page = getpagesize();
	int64_t start = lab_now();
	char *map = lab_map(PAGES * page);

	lab_touch(map, PAGES * page, page);
	lab_need(mprotect(map, PAGES * page, PROT_READ) == 0, "protect");
	lab_need(munmap(map, PAGES * page) == 0, "unmap");
	/*
	 * One IPI on every architecture. Where TLBs are flushed without any, a few strays would
	 * otherwise be the whole count, and would look like a large change.
	 */
	lab_need(syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) == 0,
		 "interrupt the other thread");
	return (double)(lab_now() - start);
}

static void run_round(double *times)
{
	for (int i = 0; i < CHANGES_PER_FORK; i++)
		times[i] = time_change();
	pid_t child = lab_fork();

	if (child == 0)
		_exit(0);
	lab_reap(child);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		lab_inconclusive("usage: shootdown ROUNDS");
	long rounds = lab_number(argv[1]);
	long changes = rounds * CHANGES_PER_FORK;
	double *times = calloc(changes, sizeof(*times));
	atomic_int state = STARTING;
	pthread_t other;

	lab_need(times, "allocate the samples");
	lab_need(syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0,
		 "register for membarrier");
	errno = pthread_create(&other, NULL, keep_cpu_busy, &state);
	lab_need(errno == 0, "start a thread");
	lab_pin(0);
	while (state == STARTING)
		usleep(1000);

	for (long i = 0; i < rounds; i++)
		run_round(times + i * CHANGES_PER_FORK);
	state = STOPPING;
	pthread_join(other, NULL);
	lab_sort(times, changes);
	lab_metric("change", times[0], "ns");
	free(times);
	return 0;
}
