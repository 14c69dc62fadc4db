/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sending, blocking and handling signals. No check lets one dump core. */
#include "walk.h"

#include <setjmp.h>
#include <sys/signalfd.h>

/* A handler has nowhere else to leave these. */
static volatile siginfo_t last;
static void *volatile last_stack;
static sigjmp_buf escape;

static void record(int number, siginfo_t *info, void *context)
{
	(void)context;
	last = *info;
	last_stack = __builtin_frame_address(0);
	if (number == SIGSEGV || number == SIGBUS)
		siglongjmp(escape, 1);
}

static void handle(int number)
{
	struct sigaction action = { .sa_sigaction = record, .sa_flags = SA_SIGINFO | SA_ONSTACK };

	CHECK(sigaction(number, &action, NULL) == 0);
}

static sigset_t block(int number)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, number);
	CHECK(sigprocmask(SIG_BLOCK, &set, NULL) == 0);
	return set;
}

static void delivery(void)
{
	handle(SIGUSR1);
	CHECK(kill(getpid(), SIGUSR1) == 0);
	CHECK(last.si_signo == SIGUSR1 && last.si_code == SI_USER && last.si_pid == getpid());
	CHECK(tgkill(getpid(), gettid(), SIGUSR1) == 0 && last.si_code == SI_TKILL);
	CHECK_ERROR(kill(INT_MAX, 0), ESRCH);
}

static void blocking(void)
{
	sigset_t set;

	handle(SIGUSR1);
	block(SIGUSR1);
	CHECK(raise(SIGUSR1) == 0 && last.si_signo == 0);
	CHECK(sigpending(&set) == 0 && sigismember(&set, SIGUSR1));
	sigemptyset(&set);
	CHECK_ERROR(sigsuspend(&set), EINTR);
	CHECK(last.si_signo == SIGUSR1);
}

static void queueing(void)
{
	sigset_t set = block(SIGRTMIN);
	siginfo_t info;

	for (int i = 1; i <= 3; i++)
		CHECK(sigqueue(getpid(), SIGRTMIN, (union sigval){ .sival_int = i }) == 0);
	for (int i = 1; i <= 3; i++)
		CHECK(sigwaitinfo(&set, &info) == SIGRTMIN && info.si_int == i);
	CHECK_ERROR(sigtimedwait(&set, &info, &(struct timespec){ 0 }), EAGAIN);
}

static void signal_file(void)
{
	sigset_t set = block(SIGUSR2);
	struct signalfd_siginfo info;
	int file;

	CHECK((file = signalfd(-1, &set, 0)) >= 0 && raise(SIGUSR2) == 0);
	CHECK(read(file, &info, sizeof(info)) == sizeof(info) && info.ssi_signo == SIGUSR2);
}

static void alternate_stack(void)
{
	stack_t stack = { .ss_sp = lab_map(256 * LAB_KIB), .ss_size = 256 * LAB_KIB };

	handle(SIGUSR1);
	CHECK(sigaltstack(&stack, NULL) == 0 && raise(SIGUSR1) == 0);
	CHECK((uintptr_t)last_stack - (uintptr_t)stack.ss_sp < stack.ss_size);
}

static void check_write_faults(char *address, int number, int code)
{
	handle(number);
	if (sigsetjmp(escape, 1) == 0)
		lab_touch(address, 1, 1);
	CHECK(last.si_signo == number && last.si_code == code && last.si_addr == address);
}

static void faults(void)
{
	char *page = lab_map(1);

	CHECK(mprotect(page, 1, PROT_READ) == 0);
	check_write_faults(page, SIGSEGV, SEGV_ACCERR);
	CHECK(munmap(page, 1) == 0);
	check_write_faults(page, SIGSEGV, SEGV_MAPERR);
	page = mmap(NULL, 1, PROT_WRITE, MAP_SHARED, open("empty", O_RDWR | O_CREAT, 0600), 0);
	CHECK(page != MAP_FAILED);
	check_write_faults(page, SIGBUS, BUS_ADRERR);
}

static void job_control(void)
{
	int status = 0;
	pid_t child = lab_fork();

	if (child == 0)
		_exit(pause());
	CHECK(kill(child, SIGSTOP) == 0);
	CHECK(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));
	CHECK(kill(child, SIGCONT) == 0);
	CHECK(waitpid(child, &status, WCONTINUED) == child && WIFCONTINUED(status));
	CHECK(kill(child, SIGKILL) == 0 && lab_wait(child) == SIGKILL);
}

static void broken_pipe(void)
{
	int ends[2];

	handle(SIGPIPE);
	CHECK(pipe(ends) == 0 && close(ends[0]) == 0);
	CHECK_ERROR(write(ends[1], "", 1), EPIPE);
	CHECK(last.si_signo == SIGPIPE);
}

const struct check signal_checks[] = {
	{ "delivery", delivery },
	{ "blocking", blocking },
	{ "queueing", queueing },
	{ "signalfd", signal_file },
	{ "alternate-stack", alternate_stack },
	{ "faults", faults },
	{ "job-control", job_control },
	{ "broken-pipe", broken_pipe },
	{ NULL, NULL },
};
