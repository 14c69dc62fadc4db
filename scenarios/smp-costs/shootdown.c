/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * shootdown ROUNDS
 *
 * One thread unmaps, protects and forks, while another keeps the address space live on a second
 * CPU. Each change then has to reach that CPU's TLB, which the emulator counts.
 *
 * The time is for the wall clock. A busy host often leaves the other vCPU waiting for a core, so
 * the metric is the quickest change, from a moment when both vCPUs ran.
 */
#include <labctl.h>
#include <linux/membarrier.h>
#include <pthread.h>
#include <stdatomic.h>

#define PAGES 4
#define CHANGES_PER_FORK 32
#define SPINS_PER_TURN 200

enum {
	STARTING,
	RUNNING,
	STOPPING
};

/* Where vCPUs take turns, the last instruction ends this one's turn. powerpc has no such one. */
static void spin(void)
{
	for (volatile int i = 0; i < SPINS_PER_TURN; i++)
		continue;
#if defined(__x86_64__)
	__asm__ volatile("pause");
#elif defined(__aarch64__)
	__asm__ volatile("yield");
#endif
}

/* It never sleeps, so that whether it needs an IPI does not depend on timing. */
static void *keep_cpu_busy(void *data)
{
	atomic_int *state = data;

	lab_pin(1);
	*state = RUNNING;
	while (*state == RUNNING)
		spin();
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
