/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * costs
 *
 * Times the operations that every workload is made of. Each metric is the lower quartile of many
 * short batches. Dearer ones have had a timer interrupt, RCU callbacks or an allocator's refill
 * fall into them, the very cheapest have been lucky, and both differ from boot to boot.
 */
#include <labctl.h>

#define MOST_BATCHES 48

/* Each does something `count` times, and returns the span of the part of interest. */
typedef struct lab_span Batch(long count);

static struct lab_span call_kernel(long count)
{
	struct lab_span span = lab_span_begin();

	for (long i = 0; i < count; i++)
		syscall(SYS_getppid);
	return lab_span_end(span);
}

static struct lab_span run_children(long count, bool exec)
{
	char *no_environment[] = { NULL };
	struct lab_span span = lab_span_begin();

	for (long i = 0; i < count; i++) {
		pid_t child = lab_fork();

		if (child == 0) {
			if (exec)
				execle("/proc/self/exe", "costs", "exit", (char *)NULL,
				       no_environment);
			_exit(exec);
		}
		lab_reap(child);
	}
	return lab_span_end(span);
}

static struct lab_span fork_and_exit(long count)
{
	return run_children(count, false);
}

static struct lab_span fork_and_exec(long count)
{
	return run_children(count, true);
}

static struct lab_span fault_pages(long count)
{
	size_t page = getpagesize();
	char *map = lab_map(count * page);

	madvise(map, count * page, MADV_NOHUGEPAGE);
	struct lab_span span = lab_span_begin();

	lab_touch(map, count * page, page);
	munmap(map, count * page);
	return lab_span_end(span);
}

static struct lab_span map_and_unmap(long count)
{
	struct lab_span span = lab_span_begin();

	for (long i = 0; i < count; i++)
		munmap(lab_map(64 * LAB_KIB), 64 * LAB_KIB);
	return lab_span_end(span);
}

static void pass_byte(int to, int from)
{
	char byte = 0;

	lab_need(write(to, &byte, 1) == 1 && read(from, &byte, 1) == 1, "pass a byte");
}

static struct lab_span ping_pong(long count)
{
	int ping[2], pong[2];

	lab_need(pipe(ping) == 0 && pipe(pong) == 0, "make pipes");
	pid_t child = lab_fork();

	if (child == 0) {
		char byte;

		close(ping[1]);
		while (read(ping[0], &byte, 1) == 1 && write(pong[1], &byte, 1) == 1)
			continue;
		_exit(0);
	}
	close(ping[0]);
	close(pong[1]);
	pass_byte(ping[1], pong[0]);
	struct lab_span span = lab_span_begin();

	for (long i = 0; i < count; i++)
		pass_byte(ping[1], pong[0]);
	span = lab_span_end(span);
	close(ping[1]);
	close(pong[0]);
	lab_reap(child);
	return span;
}

static const struct {
	const char *name;
	Batch *run;
	long count;
	int batches;
} operations[] = {
	{ "syscall", call_kernel, 500, 8 },	    { "page-fault", fault_pages, 32, 16 },
	{ "mmap", map_and_unmap, 8, 32 },	    { "pipe", ping_pong, 8, 24 },
	{ "fork", fork_and_exit, 1, MOST_BATCHES }, { "exec", fork_and_exec, 1, 24 },
};

static int by_time(const void *left, const void *right)
{
	const struct lab_span *a = left, *b = right;

	return (a->ns > b->ns) - (a->ns < b->ns);
}

int main(int argc, char **argv)
{
	if (argc == 2 && strcmp(argv[1], "exit") == 0)
		return 0;
	for (size_t i = 0; i < LAB_COUNT(operations); i++) {
		long count = operations[i].count;
		int batches = operations[i].batches;
		struct lab_span spans[MOST_BATCHES];

		for (int batch = 0; batch < batches; batch++)
			spans[batch] = operations[i].run(count);
		qsort(spans, batches, sizeof(*spans), by_time);
		lab_span_metric(operations[i].name, spans[batches / 4], count);
	}
	return 0;
}
