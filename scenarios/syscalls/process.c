/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Making, scheduling and ending processes and threads. */
#include "walk.h"

#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <spawn.h>
#include <sys/mount.h>
#include <sys/msg.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/random.h>
#include <sys/sem.h>
#include <sys/stat.h>

static pid_t fork_exiting(int code)
{
	pid_t child = lab_fork();

	if (child == 0)
		_exit(code);
	return child;
}

static void fork_and_wait(void)
{
	pid_t child = fork_exiting(7);
	siginfo_t info;

	CHECK(waitid(P_PID, child, &info, WEXITED | WNOWAIT) == 0 && info.si_status == 7);
	CHECK(lab_wait(child) == W_EXITCODE(7, 0));
	CHECK_ERROR(wait(NULL), ECHILD);
}

static void exec(void)
{
	char *argv[] = { "syscalls", "exit", "9", NULL };
	pid_t child = lab_fork();

	if (child == 0)
		_exit(fexecve(open("/proc/self/exe", O_RDONLY), argv, environ));
	CHECK(lab_wait(child) == W_EXITCODE(9, 0));
	CHECK(posix_spawn(&child, "/proc/self/exe", NULL, NULL, argv, environ) == 0);
	CHECK(lab_wait(child) == W_EXITCODE(9, 0));
	CHECK_ERROR(execv("missing", argv), ENOENT);
}

static void script(void)
{
	int file = creat("script", 0755);

	CHECK(dprintf(file, "#!/bin/sh\nexit 5\n") > 0 && close(file) == 0);
	pid_t child = lab_fork();

	if (child == 0)
		_exit(execl("./script", "script", (char *)NULL));
	CHECK(lab_wait(child) == W_EXITCODE(5, 0));
}

static void orphans(void)
{
	int status = 0;

	CHECK(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
	pid_t child = lab_fork();

	if (child == 0)
		_exit(fork_exiting(3) < 0);
	CHECK(lab_wait(child) == 0);
	CHECK(wait(&status) > 0 && status == W_EXITCODE(3, 0));
}

static void pidfd(void)
{
	pid_t child = lab_fork();

	if (child == 0)
		_exit(pause());
	struct pollfd ended = { .fd = (int)syscall(SYS_pidfd_open, child, 0), .events = POLLIN };

	CHECK(ended.fd >= 0 && poll(&ended, 1, 0) == 0);
	CHECK(syscall(SYS_pidfd_send_signal, ended.fd, SIGKILL, NULL, 0) == 0);
	CHECK(poll(&ended, 1, -1) == 1 && lab_wait(child) == SIGKILL);
}

static void *wake_waiter(void *data)
{
	__atomic_store_n((int *)data, 1, __ATOMIC_SEQ_CST);
	CHECK(gettid() != getpid() && syscall(SYS_futex, data, FUTEX_WAKE_PRIVATE, 1) >= 0);
	return NULL;
}

static void threads_and_futexes(void)
{
	struct timespec brief = { .tv_nsec = 1000 };
	pthread_t thread;
	int word = 0;

	CHECK_ERROR(syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 1, NULL), EAGAIN);
	CHECK_ERROR(syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, &brief), ETIMEDOUT);
	CHECK(pthread_create(&thread, NULL, wake_waiter, &word) == 0);
	CHECK(syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, NULL) == 0 || errno == EAGAIN);
	CHECK(pthread_join(thread, NULL) == 0 && word == 1);
}

static void scheduling(void)
{
	struct sched_param parameters = { .sched_priority = 3 };
	cpu_set_t allowed;

	CHECK(sched_getaffinity(0, sizeof(allowed), &allowed) == 0);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (CPU_ISSET(cpu, &allowed)) {
			lab_pin(cpu);
			CHECK(sched_yield() == 0 && sched_getcpu() == cpu);
		}
	}
	CHECK(sched_get_priority_min(SCHED_RR) == 1 && sched_get_priority_max(SCHED_RR) == 99);
	CHECK(sched_setscheduler(0, SCHED_RR, &parameters) == 0);
	CHECK(sched_getscheduler(0) == SCHED_RR);
	CHECK(sched_getparam(0, &parameters) == 0 && parameters.sched_priority == 3);
}

static void tracing(void)
{
	static volatile long word = 1;
	pid_t child = lab_fork();

	if (child == 0) {
		CHECK(ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0 && raise(SIGSTOP) == 0);
		_exit((int)word);
	}
	CHECK(WIFSTOPPED(lab_wait(child)));
	CHECK(ptrace(PTRACE_PEEKDATA, child, &word, NULL) == 1);
	CHECK(ptrace(PTRACE_POKEDATA, child, &word, 2L) == 0);
	CHECK(ptrace(PTRACE_CONT, child, NULL, NULL) == 0);
	CHECK(lab_wait(child) == W_EXITCODE(2, 0) && word == 1);
}

static void mount_namespace(void)
{
	CHECK(unshare(CLONE_NEWNS) == 0 && mount(NULL, "/tmp", NULL, MS_PRIVATE, NULL) == 0);
	CHECK(mkdir("top", 0755) == 0 && mount("none", "top", "tmpfs", 0, NULL) == 0);
	CHECK(close(creat("top/file", 0644)) == 0 && umount("top") == 0);
	CHECK_ERROR(access("top/file", F_OK), ENOENT);
	CHECK(chroot(".") == 0 && access("/top", F_OK) == 0);
}

static void semaphores(void)
{
	struct sembuf up = { .sem_op = 2 }, down = { .sem_op = -3, .sem_flg = IPC_NOWAIT };
	int set;

	CHECK((set = semget(IPC_PRIVATE, 1, 0600)) >= 0);
	CHECK(semop(set, &up, 1) == 0 && semctl(set, 0, GETVAL) == 2);
	CHECK_ERROR(semop(set, &down, 1), EAGAIN);
	CHECK(semctl(set, 0, IPC_RMID) == 0);
}

static void messages(void)
{
	struct {
		long type;
		char text[4];
	} sent = { 2, "lab" }, got;
	int queue;

	CHECK((queue = msgget(IPC_PRIVATE, 0600)) >= 0);
	CHECK(msgsnd(queue, &sent, sizeof(sent.text), 0) == 0);
	CHECK_ERROR(msgrcv(queue, &got, sizeof(got.text), 1, IPC_NOWAIT), ENOMSG);
	CHECK(msgrcv(queue, &got, sizeof(got.text), 2, 0) == 4 && strcmp(got.text, "lab") == 0);
	CHECK(msgctl(queue, IPC_RMID, NULL) == 0);
}

static void random_bytes(void)
{
	uint64_t words[2];

	CHECK(getrandom(words, sizeof(words), GRND_INSECURE) == sizeof(words));
	CHECK(words[0] != words[1]);
}

const struct check process_checks[] = {
	{ "fork-and-wait", fork_and_wait },
	{ "exec", exec },
	{ "script", script },
	{ "orphans", orphans },
	{ "pidfd", pidfd },
	{ "threads-and-futexes", threads_and_futexes },
	{ "scheduling", scheduling },
	{ "ptrace", tracing },
	{ "mount-namespace", mount_namespace },
	{ "semaphores", semaphores },
	{ "messages", messages },
	{ "getrandom", random_bytes },
	{ NULL, NULL },
};
