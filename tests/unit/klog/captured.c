/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What real kernels printed. */
#include "common.h"

#define EXCEPTION "oops: NULL pointer dereference in lkdtm_EXCEPTION"
#define BUG "oops: kernel BUG in lkdtm_BUG"
#define PANIC "panic: kernel panic: dumptest in lkdtm_PANIC"
#define WARNINGS                                                                                   \
	"warning: WARNING in lkdtm_WARNING x2; +warning: WARNING in lkdtm_WARNING_MESSAGE; +oom: " \
	"out of memory"
#define LOCKUP                                                                                   \
	"lockup: soft lockup in lkdtm_SOFTLOCKUP; +panic: kernel panic: softlockup: hung tasks " \
	"in "                                                                                    \
	"watchdog_timer_fn"
#define HUNG "hung-task: hung task in lkdtm_HUNG_TASK"
#define NULL_CALL "oops: NULL pointer dereference in execute_location; "
#define OVERFLOW                                                                      \
	"+oops: NULL pointer dereference in lkdtm_ACCESS_NULL; +warning: WARNING in " \
	"lkdtm_REFCOUNT_INC_OVERFLOW"

static const char *const logs[][2] = {
	{ "x86_64-5.10-exception.log", EXCEPTION },
	{ "x86_64-6.12-exception.log", EXCEPTION },
	{ "arm64-6.12-exception.log", EXCEPTION },
	{ "ppc64le-7.3-exception.log", EXCEPTION },
	{ "x86_64-5.10-bug.log", BUG },
	{ "x86_64-6.12-bug.log", BUG },
	{ "arm64-6.12-bug.log", BUG },
	{ "ppc64le-7.3-bug.log", BUG },
	{ "x86_64-5.10-panic.log", PANIC },
	{ "x86_64-6.12-panic.log", PANIC },
	{ "ppc64le-7.3-panic.log", PANIC },
	/* The caller is printed as lkdtm_WARNING+0x0, and only a vmlinux knows better. */
	{ "arm64-6.12-panic.log", "panic: kernel panic: dumptest in lkdtm_do_action" },
	/* These also hold a segfault, and a program's imitation of an oops. */
	{ "x86_64-5.10-warning.log", WARNINGS },
	{ "x86_64-6.12-warning.log", WARNINGS },
	{ "arm64-6.12-warning.log", WARNINGS },
	{ "ppc64le-7.3-warning.log", WARNINGS },
	{ "x86_64-6.12-softlockup.log", LOCKUP },
	{ "arm64-6.12-softlockup.log", LOCKUP },
	{ "ppc64le-7.3-softlockup.log",
	  LOCKUP "; +warning: WARNING in smp_call_function_many_cond" },
	{ "x86_64-5.10-stall.log", "rcu-stall: RCU stall in lkdtm_SOFTLOCKUP" },
	{ "arm64-6.12-stall.log", "rcu-stall: RCU stall in lkdtm_SOFTLOCKUP x4" },
	{ "x86_64-6.12-dump.log", HUNG },
	{ "arm64-6.12-dump.log", HUNG },
	{ "ppc64le-7.3-dump.log", HUNG },
	{ "x86_64-5.10-dump.log", "" },
	{ "ppc64le-7.3-clean.log", "" },
	{ "x86_64-6.12-survived.log",
	  NULL_CALL "+oops: bad kernel access in lkdtm_WRITE_RO; +oops: bad kernel access in "
		    "lkdtm_EXEC_DATA; " OVERFLOW },
	{ "arm64-6.12-survived.log", NULL_CALL "+oops: bad kernel access in lkdtm_WRITE_RO; +oops: "
					       "bad kernel access in execute_location; " OVERFLOW },
	{ "ppc64le-7.3-survived.log",
	  NULL_CALL "+oops: bad kernel access in execute_location; " OVERFLOW
		    "; +oops: NULL pointer dereference in lkdtm_SLAB_FREE_PAGE; +oops: scheduling "
		    "while atomic in do_task_dead" },
};

static void test_log(const void *data)
{
	const char *const *row = data;
	g_autofree char *text = load(row[0]);
	g_autoptr(LabLog) log = parse(text, CONSOLE);

	expect(text, CONSOLE, row[1]);
	expect(text, NULL, row[1]);
	LAB_EACH (const LabFinding, finding, log->findings)
		g_assert_cmpint(finding->phase, ==, LAB_PHASE_CASE);
}

static void test_frames_start_at_the_fault(void)
{
	static const char *const cases[][2] = {
		{ "x86_64-6.12-exception.log",
		  "lkdtm_EXCEPTION direct_entry full_proxy_write vfs_write ksys_write " },
		{ "arm64-6.12-exception.log",
		  "lkdtm_EXCEPTION lkdtm_do_action direct_entry full_proxy_write " },
		{ "ppc64le-7.3-exception.log",
		  "lkdtm_EXCEPTION lkdtm_do_action direct_entry full_proxy_write " },
		{ "x86_64-5.10-stall.log", "lkdtm_SOFTLOCKUP direct_entry.cold full_proxy_write " },
	};

	for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *text = load(cases[i][0]);
		g_autoptr(LabLog) log = parse(text, CONSOLE);
		const GPtrArray *frames = finding_at(log, 0)->frames;
		g_autofree char *names = functions(frames);
		g_autofree char *start = g_strndup(names, strlen(cases[i][1]));

		g_assert_cmpstr(start, ==, cases[i][1]);
		g_assert_true(((LabFrame *)frames->pdata[0])->exact);
		g_assert_false(((LabFrame *)frames->pdata[1])->exact);
	}
}

static void test_warning_keeps_its_text_and_line(void)
{
	g_autofree char *text = load("x86_64-6.12-warning.log");
	g_autoptr(LabLog) log = parse(text, CONSOLE);
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
	const LabFinding *finding = finding_at(log, 1);
	const LabFrame *frame = finding->frames->pdata[0];

	g_assert_nonnull(strstr(lines[finding->line - 1], "cut here"));
	g_assert_nonnull(
		strstr(finding->text, "]------------\nWarning message trigger count: 3\n"));
	g_assert_true(g_str_has_suffix(finding->text, "---[ end trace 0000000000000000 ]---\n"));
	g_assert_cmpstr(frame->file, ==, "drivers/misc/lkdtm/bugs.c");
	g_assert_cmpint(frame->line, ==, 117);
}

/* One task is blocked, one spins in user space, one sleeps, and one asks for the dump. */
static void test_dump_gives_tasks(void)
{
	static const char *const cases[][2] = {
		{ "x86_64-5.10-dump.log",
		  "CPU 0 (repro) R, repro (pid 29) D, repro (pid 31) R, repro (pid 30) S" },
		{ "x86_64-6.12-dump.log", "CPU 0 (repro) R, repro (pid 40) D" },
		{ "arm64-6.12-dump.log",
		  "CPU 0 (repro) R, repro (pid 41) D, repro (pid 43) R, repro (pid 42) S" },
		{ "ppc64le-7.3-dump.log",
		  "CPU 0 R, repro (pid 43) D, repro (pid 45) R, repro (pid 44) S" },
	};

	for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *text = load(cases[i][0]);
		const char *dump = g_strrstr_len(text, strstr(text, "sysrq:") - text, "\n") + 1;
		LabKlogOptions options = { .marker = MARKER, .dump_offset = dump - text };
		g_autoptr(LabLog) log = parse(text, &options);
		g_autoptr(LabStrings) tasks = lab_strings_new();

		LAB_EACH (const LabTask, task, log->tasks)
			lab_strings_addf(tasks, "%s %s", task->name, task->state);
		g_autofree char *found = lab_strings_join(tasks, ", ");

		g_assert_cmpstr(found, ==, cases[i][1]);
		g_autofree char *blocked = functions(((LabTask *)log->tasks->pdata[1])->frames);

		g_assert_nonnull(strstr(blocked, "schedule lkdtm_HUNG_TASK"));
		g_assert_cmpuint(((LabTask *)log->tasks->pdata[0])->frames->len, ==, 0);
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	for (gsize i = 0; i < G_N_ELEMENTS(logs); i++) {
		g_autofree char *name = g_strconcat("/captured/", logs[i][0], NULL);

		g_test_add_data_func(name, logs[i], test_log);
	}
	g_test_add_func("/captured/frames-start-at-the-fault", test_frames_start_at_the_fault);
	g_test_add_func("/captured/warning-keeps-its-text-and-line",
			test_warning_keeps_its_text_and_line);
	g_test_add_func("/captured/dump-gives-tasks", test_dump_gives_tasks);
	return g_test_run();
}
