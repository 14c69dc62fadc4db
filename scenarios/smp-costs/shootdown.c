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
#include <semaphore.h>
#include <stdatomic.h>

#define PAGES 1 /* where each page has a flush of its own, more would drown an added one */
#define CHANGES_PER_FORK 32
#define SPINS_PER_TURN 200

/* On the instruction clock vCPUs take turns. This ends the turn of one that only spins. */
#if defined(__x86_64__)
#define END_OF_TURN "pause"
#elif defined(__aarch64__)
#define END_OF_TURN "yield"
#endif

static atomic_bool started;

#ifdef END_OF_TURN
/* It never sleeps, so that whether it needs an IPI does not depend on timing. */
static void occupy_cpu(void)
{
	for (volatile int i = 0; i < SPINS_PER_TURN; i++)
		continue;
	__asm__ volatile(END_OF_TURN);
}

static void interrupt_other_cpu(void)
{
	lab_need(syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) == 0,
		 "interrupt the other thread");
}
#else
/* Spinning would keep the first CPU waiting for 100 million instructions, so the thread sleeps. */
static sem_t ping, pong;

static void occupy_cpu(void)
{
	sem_wait(&ping);
	sem_post(&pong);
}

static void interrupt_other_cpu(void)
{
	sem_post(&ping);
	sem_wait(&pong);
}

__attribute__((constructor)) static void make_semaphores(void)
{
	sem_init(&ping, 0, 0);
	sem_init(&pong, 0, 0);
}
#endif

static void *use_second_cpu(void *data)
{
	lab_pin(1);
	started = true;
	for (;;)
		occupy_cpu();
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
	 * An IPI on every architecture. Where TLBs are flushed without any, a few strays would
	 * otherwise be the whole count, and would look like a large change.
	 */
	interrupt_other_cpu();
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
	pthread_t other;

	lab_need(times, "allocate the samples");
	lab_need(syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0,
		 "register for membarrier");
	errno = pthread_create(&other, NULL, use_second_cpu, NULL);
	lab_need(errno == 0, "start a thread");
	lab_pin(0);
	while (!started)
		usleep(1000);

	for (long i = 0; i < rounds; i++)
		run_round(times + i * CHANGES_PER_FORK);
	lab_sort(times, changes);
	lab_metric("change", times[0], "ns");
	free(times);
	return 0;
}
