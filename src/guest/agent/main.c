/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "agent.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define TAINT "/proc/sys/kernel/tainted"
#define LONGEST_TICK_NS 10000000
#define GRACE_PERIOD_NS 60000000
#define SETTLE_SECONDS 3
#define NAP_NS 500000 /* too short for the tick to stop */

typedef struct {
	bool warmup;
	LabFields before, after;
} Repeat;

static int64_t job_number(const Agent *agent, const char *key)
{
	return lab_fields_number(&agent->job, key, 0);
}

static void watch_children(Agent *agent)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	sigprocmask(SIG_BLOCK, &set, NULL);
	agent->children = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
	if (agent->children < 0)
		give_up(agent, "this kernel lacks CONFIG_SIGNALFD");
}

static void set_environment(const Agent *agent)
{
	setenv("LAB_SEED", lab_fields_find(&agent->job, "seed", NULL), 1);
	LAB_FIELDS_EACH (variable, &agent->job, "env")
		putenv(format("%s", variable));
}

/*
 * On the instruction clock every boot has the same memory layout, so a chance effect of that layout
 * would look certain. Each seed therefore shifts the page allocator here, and the tick in settle().
 */
static void perturb_memory(const Agent *agent)
{
	size_t size = (size_t)(1 + job_number(agent, "seed") % 251) * (size_t)getpagesize();
	void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	/* Or the fork that starts the case would pay for them. */
	if (pages != MAP_FAILED)
		madvise(pages, size, MADV_DONTFORK);
}

/*
 * The vmstat worker waits for an idle CPU's next tick, which would be the case's first. It then
 * frees pages that the boot has left, for up to 60,000 instructions. So it gets its last round now.
 */
static void retire_vmstat_worker(void)
{
	write_text("/proc/sys/vm/stat_interval", "3600");
	sleep_until(now() + 2 * NS_PER_SECOND);
	for (int64_t end = now() + 3 * LONGEST_TICK_NS; now() < end;)
		sleep_until(now() + NAP_NS);
}

/* Sleeping is free on that clock, and lets the work that booting deferred pass unmeasured. */
static void settle(const Agent *agent)
{
	sleep_until((now() / NS_PER_SECOND + SETTLE_SECONDS) * NS_PER_SECOND +
		    job_number(agent, "seed") % LONGEST_TICK_NS);
}

static void at_edge(Agent *agent, bool starting, void *data)
{
	Repeat *repeat = data;
	bool measure = job_number(agent, "measure");

	if (starting && job_number(agent, "instructions"))
		settle(agent);
	if (starting && measure)
		counters_read(agent, &repeat->before);
	probes_enable(agent, starting);
	if (agent->sampler && !repeat->warmup)
		sampler_enable(agent->sampler, starting);
	if (!starting && measure)
		counters_read(agent, &repeat->after);
}

static bool run_once(Agent *agent, bool warmup)
{
	const char *inject = lab_fields_find(&agent->job, "inject", NULL);
	Repeat repeat = { .warmup = warmup };
	Ending ending = command_case(agent, at_edge, &repeat);
	LabFields fields = { 0 };

	lab_fields_add(&fields, "warmup=%d", warmup);
	lab_fields_add(&fields, "status=%d",
		       WIFEXITED(ending.status) ? WEXITSTATUS(ending.status) : -1);
	lab_fields_add(&fields, "signal=%d",
		       WIFSIGNALED(ending.status) ? WTERMSIG(ending.status) : 0);
	lab_fields_add(&fields, "time.elapsed=%" PRId64, ending.elapsed);
	lab_fields_add(&fields, "time.user=%" PRId64, ending.user);
	lab_fields_add(&fields, "time.system=%" PRId64, ending.system);
	counters_add_difference(&fields, &repeat.before, &repeat.after);
	send_fields(agent, LAB_FRAME_REPEAT, &fields);
	free(repeat.before.data);
	free(repeat.after.data);
	if (ending.status == 0 && inject)
		inject_allocations(agent, inject, ending.elapsed);
	return ending.status == 0;
}

static void set_up(Agent *agent, const char *boot_log)
{
	const char *script = lab_fields_find(&agent->job, "setup", NULL);
	LabFields fields = { 0 };

	/* Unlike the log level, this survives a case that runs `dmesg -n`. */
	write_text("/sys/module/printk/parameters/ignore_loglevel", "Y");
	system_mark(agent, "setup");
	lab_fields_add(&fields, "taint=%" PRId64, read_number(TAINT));
	send_fields(agent, LAB_FRAME_SETUP, &fields);
	boot_log_send(agent, boot_log);
	set_environment(agent);
	devices_bind(agent, &fields);
	scratch_find(agent);
	if (job_number(agent, "instructions"))
		perturb_memory(agent);
	if (job_number(agent, "instructions") && job_number(agent, "measure"))
		retire_vmstat_worker();
	if (script)
		command_setup(agent, script);
	probes_set(agent);
	if (job_number(agent, "sample_period"))
		sampler_open(agent, job_number(agent, "sample_period"));
	facts_send_checkers(agent, read_number(TAINT));
	agent->in_case = true;
	system_mark(agent, "case");
	send_fields(agent, LAB_FRAME_CASE, &fields);
}

static void wind_up(Agent *agent)
{
	LabFields fields = { 0 };

	command_kill_all(agent);
	if (!deaths_still_watched())
		give_up(agent, "kernel.core_pattern was changed, so fatal signals may have gone "
			       "unseen; the scenario must leave it alone or put it back");
	/* Faults in deferred frees must have their chance to show. Before 6.7 we can only wait. */
	if (!write_text("/sys/module/rcutree/parameters/do_rcu_barrier", "1"))
		sleep_until(now() + GRACE_PERIOD_NS);
	if (agent->sampler)
		sampler_send(agent, job_number(agent, "runs") - job_number(agent, "warmup"));
	collect_files(agent);
	if (job_number(agent, "unmount"))
		scratch_unmount();
	if (agent->may_leak)
		inject_find_leaks(agent);
	facts_add_holds(&fields);
	probes_add_proofs(agent, &fields);
	int64_t taint = read_number(TAINT);

	facts_send_checkers(agent, taint);
	lab_fields_add(&fields, "taint=%" PRId64, taint);
	lab_fields_add(&fields, "password=%s",
		       lab_fields_find(&agent->job, "password", NULL) ?: "");
	system_mark(agent, "done");
	send_fields(agent, LAB_FRAME_DONE, &fields);
}

static _Noreturn void serve(void)
{
	Agent agent = { .channel = -1, .setup_output = -1 };
	LabFields facts = { 0 };

	system_prepare();
	channel_open(&agent);
	root_enter(&agent);
	/* Whatever needs no job comes first, so that a saved state has it done. */
	watch_children(&agent);
	deaths_watch(&agent);
	command_prepare(&agent);
	system_environment();
	facts_add(&facts);
	char *boot_log = boot_log_read();

	send_fields(&agent, LAB_FRAME_HELLO, &facts);
	if (receive(&agent, &agent.job) != LAB_FRAME_JOB)
		give_up(&agent, "the host sent no job");
	system_renew(&agent);
	set_up(&agent, boot_log);
	free(boot_log);
	int64_t warmups = job_number(&agent, "warmup"), runs = job_number(&agent, "runs");

	for (int64_t i = 0; i < runs && run_once(&agent, i < warmups); i++)
		;
	wind_up(&agent);
	for (;;)
		pause();
}

int main(int argc, char **argv)
{
	if (getpid() == 1)
		serve();
	if (argc >= 4 && !strcmp(argv[1], "core"))
		return deaths_helper(argv + 2);
	fputs("This is the init of labctl's guests, and is not run by hand.\n", stderr);
	return 2;
}
