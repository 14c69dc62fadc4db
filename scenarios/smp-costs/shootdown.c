/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * shootdown ROUNDS
 *
 * One thread unmaps, protects and forks, while another keeps the address space live on a second
 * CPU. Each change then has to reach that CPU's TLB, a cost that counting instructions misses.
 */
#include <labctl.h>
#include <linux/membarrier.h>
#include <pthread.h>
#include <stdatomic.h>

#define PAGES 4
#define CHANGES_PER_FORK 16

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

static void change_mappings(void)
{
	size_t page = getpagesize();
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
}

static double time_round(void)
{
	int64_t start = lab_now();

	for (int i = 0; i < CHANGES_PER_FORK; i++)
		change_mappings();
	pid_t child = lab_fork();

	if (child == 0)
		_exit(0);
	lab_reap(child);
	return (double)(lab_now() - start);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		lab_inconclusive("usage: shootdown ROUNDS");
	long rounds = lab_number(argv[1]);
	double *times = calloc(rounds, sizeof(*times));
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
		times[i] = time_round();
	state = STOPPING;
	pthread_join(other, NULL);
	lab_metric("round", lab_median(times, rounds), "ns");
	free(times);
	return 0;
}
