/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Fails each allocation of a script in turn.
 *
 * /proc/PID/fail-nth would reach one task alone, while make-it-fail is inherited by children and
 * threads. Among the marked tasks' allocations, the kernel fails the one that brings its count to a
 * multiple of `interval`. That count cannot be reset, but it stops at each failure, so it is known.
 */
#include "agent.h"

#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define DEBUGFS "/sys/kernel/debug/"
#define LEAST_PATIENCE_NS (2 * NS_PER_SECOND)
#define CONFINED_NS (45 * NS_PER_SECOND) /* for all runs that fail one function's allocations */
#define LEAK_AGE_NS (6 * NS_PER_SECOND)	 /* kmemleak reports nothing younger */

typedef struct {
	Agent *agent;
	char *script;
	int64_t patience;
	int64_t failed;
	int64_t until; /* no run begins after this time */
} Injection;

static bool set(const char *allocator, const char *name, uint64_t value)
{
	char *path = format(DEBUGFS "%s/%s", allocator, name), *text = format("%" PRIu64, value);
	bool done = write_text(path, text);

	free(text);
	free(path);
	return done;
}

/* Whether it succeeded. A program may well wait for ever once a step of it has failed. */
static bool run(const Injection *injection)
{
	Agent *agent = injection->agent;
	pid_t pid = command_start_quietly(agent, injection->script);
	int64_t deadline = now() + injection->patience;
	struct signalfd_siginfo info;
	int status = -1;

	while (waitpid(pid, &status, WNOHANG) == 0 && now() < deadline) {
		poll(&(struct pollfd){ agent->children, POLLIN, 0 }, 1,
		     (int)((deadline - now()) / 1000000) + 1);
		while (read(agent->children, &info, sizeof(info)) > 0)
			;
	}
	kill(-pid, SIGKILL);
	while (waitpid(-pid, NULL, __WALL) > 0)
		;
	return status == 0;
}

static void go_through(Injection *injection, const char *allocator)
{
	char *times = format(DEBUGFS "%s/times", allocator);
	int64_t count = 0;

	if (!set(allocator, "task-filter", 1) || !set(allocator, "ignore-gfp-wait", 0) ||
	    !set(allocator, "verbose", 0) || !set(allocator, "probability", 100))
		give_up(injection->agent, "this kernel has no %s in debugfs", allocator);
	/* Only the page allocator has these, which would spare nearly all of its callers. */
	set(allocator, "ignore-gfp-highmem", 0);
	set(allocator, "min-order", 0);
	for (int64_t nth = 1; injection->failed < LAB_WIRE_INJECTIONS && now() < injection->until;
	     nth++) {
		char *note = format("<15>%s: allocation %" PRId64 "\n", allocator, nth);

		write_text("/dev/kmsg", note);
		free(note);
		set(allocator, "interval", count + nth);
		set(allocator, "times", 1);
		bool succeeded = run(injection), whole = read_number(times) != 0;

		if (whole && !succeeded)
			give_up(injection->agent,
				"the script failed with no allocation failing, so the rest were "
				"not "
				"reached; make it undo what an earlier run has left");
		if (whole)
			break;
		/* An interval of 1 is not counted. */
		count += nth > 1 ? nth : 0;
		injection->failed++;
		send_bytes(injection->agent, LAB_FRAME_INJECTED, "", 0);
	}
	set(allocator, "probability", 0);
	free(times);
}

/* Lets only allocations beneath that symbol fail. False if this kernel has no such symbol. */
static bool confine(const char *allocator, const char *symbol)
{
	FILE *symbols = fopen("/proc/kallsyms", "re");
	uint64_t start = 0, end = 0;
	char line[1024];

	while (symbols && end <= start && fgets(line, sizeof(line), symbols)) {
		char *name;
		uint64_t address = strtoull(line, &name, 16);

		name += strnlen(name, strlen(" T "));
		name[strcspn(name, "\t\n")] = '\0';
		if (start)
			end = address;
		else if (!strcmp(name, symbol))
			start = address;
	}
	if (symbols)
		fclose(symbols);
	return start < end && set(allocator, "require-start", start) &&
	       set(allocator, "require-end", end);
}

void inject_allocations(Agent *agent, const char *script, int64_t usual_time)
{
	const char *within = lab_fields_find(&agent->job, "within", NULL);
	Injection injection = { agent, format("echo 1 >/proc/self/make-it-fail; %s", script),
				LEAST_PATIENCE_NS + LAB_WIRE_PATIENCE * usual_time, 0,
				within ? now() + CONFINED_NS : INT64_MAX };

	deaths_ignore(true);
	if (!within || confine("failslab", within))
		go_through(&injection, "failslab");
	if (!within || confine("fail_page_alloc", within))
		go_through(&injection, "fail_page_alloc");
	deaths_ignore(false);
	if (injection.failed == LAB_WIRE_INJECTIONS)
		give_up(agent, "the case makes more than %d allocations; shorten it",
			LAB_WIRE_INJECTIONS);
	agent->may_leak = !within || injection.failed;
	free(injection.script);
}

/* An object is reported once a second scan has found it unchanged. */
void inject_find_leaks(Agent *agent)
{
	if (!write_text("/sys/module/kmemleak/parameters/verbose", "Y")) {
		remark(agent, "leaks were not looked for, as this kernel lacks kmemleak");
		return;
	}
	bool scanned = write_text(DEBUGFS "kmemleak", "scan");

	sleep_until(now() + LEAK_AGE_NS);
	if (!scanned || !write_text(DEBUGFS "kmemleak", "scan"))
		give_up(agent, "kmemleak has turned itself off");
}
