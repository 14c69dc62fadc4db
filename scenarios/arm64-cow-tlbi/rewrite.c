/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * rewrite THREADS PAGES FORKS
 *
 * A threaded program that now and then runs another. Each fork write-protects all of its memory.
 * The child has let go of it again by the time that the threads write, so every write is a fault
 * that reuses the page and only has to make it writable.
 */
#include <labctl.h>
#include <pthread.h>
#include <sys/resource.h>

struct workload {
	long threads;
	long pages;
	long forks;
	pthread_barrier_t barrier;
};

struct writer {
	struct workload *workload;
	long index;
	double *page_ns; /* one for each fork */
	pthread_t thread;
};

static void run_program(void)
{
	pid_t child = lab_fork();

	if (child == 0) {
		execl("/proc/self/exe", "rewrite", "exit", (char *)NULL);
		_exit(127);
	}
	lab_reap(child);
}

static void *write_pages(void *data)
{
	struct writer *writer = data;
	struct workload *workload = writer->workload;
	size_t page = getpagesize();
	size_t size = workload->pages * page;
	char *memory = lab_map(size);

	lab_pin(writer->index);
	madvise(memory, size, MADV_NOHUGEPAGE);
	lab_touch(memory, size, page);
	for (long i = 0; i < workload->forks; i++) {
		pthread_barrier_wait(&workload->barrier);
		if (writer->index == 0)
			run_program();
		pthread_barrier_wait(&workload->barrier);
		int64_t start = lab_now();

		lab_touch(memory, size, page);
		writer->page_ns[i] = (double)(lab_now() - start) / (double)workload->pages;
	}
	return NULL;
}

int main(int argc, char **argv)
{
	if (argc == 2 && strcmp(argv[1], "exit") == 0)
		return 0;
	if (argc != 4)
		lab_inconclusive("usage: rewrite THREADS PAGES FORKS");
	struct workload workload = { .threads = lab_number(argv[1]),
				     .pages = lab_number(argv[2]),
				     .forks = lab_number(argv[3]) };
	long passes = workload.threads * workload.forks;
	struct writer *writers = calloc(workload.threads, sizeof(*writers));
	double *page_ns = calloc(passes, sizeof(*page_ns));
	struct rusage usage;

	lab_need(writers && page_ns, "allocate the threads");
	pthread_barrier_init(&workload.barrier, NULL, workload.threads);
	for (long i = 0; i < workload.threads; i++) {
		writers[i] = (struct writer){ .workload = &workload,
					      .index = i,
					      .page_ns = page_ns + i * workload.forks };
		errno = pthread_create(&writers[i].thread, NULL, write_pages, &writers[i]);
		lab_need(errno == 0, "start a thread");
	}
	for (long i = 0; i < workload.threads; i++)
		pthread_join(writers[i].thread, NULL);

	getrusage(RUSAGE_SELF, &usage);
	if (usage.ru_minflt < passes * workload.pages)
		lab_inconclusive("%ld writes took only %ld faults", passes * workload.pages,
				 usage.ru_minflt);
	lab_metric("page", lab_median(page_ns, passes), "ns");
	free(page_ns);
	free(writers);
	return 0;
}
