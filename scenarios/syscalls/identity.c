/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who a process is and what it may have: the calls of kernel/sys.c. */
#include "walk.h"

#include <grp.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/fsuid.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <sys/times.h>
#include <sys/utsname.h>

/* The C library calls prlimit64 for getrlimit(). The call itself has another name on powerpc. */
#ifndef SYS_ugetrlimit
#define SYS_ugetrlimit SYS_getrlimit
#endif

static void pids(void)
{
	pid_t self = getpid();

	CHECK(self > 1 && gettid() == self);
	pid_t child = lab_fork();

	if (child == 0)
		_exit(getppid() != self || getpid() == self);
	CHECK(lab_wait(child) == 0);
}

static void user_ids(void)
{
	uid_t real, effective, saved;

	CHECK(getuid() == 0 && geteuid() == 0);
	CHECK(setfsuid(7) == 0 && setfsuid(0) == 7);
	CHECK(setresuid(1, 2, 0) == 0 && getresuid(&real, &effective, &saved) == 0);
	CHECK(real == 1 && effective == 2 && saved == 0);
	CHECK(setreuid(-1, 0) == 0 && geteuid() == 0);
	CHECK(setuid(3) == 0 && getuid() == 3);
	CHECK_ERROR(setuid(0), EPERM);
}

static void group_ids(void)
{
	gid_t real, effective, saved, groups[] = { 5, 6 }, read_back[4];

	CHECK(setgid(4) == 0 && getgid() == 4 && getegid() == 4);
	CHECK(setfsgid(7) == 4 && setfsgid(4) == 7);
	CHECK(setregid(8, 9) == 0 && getgid() == 8 && getegid() == 9);
	CHECK(setresgid(1, 2, 3) == 0 && getresgid(&real, &effective, &saved) == 0);
	CHECK(real == 1 && effective == 2 && saved == 3);
	CHECK(setgroups(2, groups) == 0 && getgroups(4, read_back) == 2 && read_back[1] == 6);
}

static void capabilities(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[2];

	CHECK(syscall(SYS_capget, &header, sets) == 0);
	CHECK(sets[0].effective & CAP_TO_MASK(CAP_SETUID));
	sets[0].effective &= ~CAP_TO_MASK(CAP_SETUID);
	CHECK(syscall(SYS_capset, &header, sets) == 0);
	CHECK_ERROR(setuid(1), EPERM);
}

static void process_group(void)
{
	CHECK(setpgid(0, 0) == 0 && getpgid(0) == getpid() && getpgrp() == getpid());
	CHECK_ERROR(setsid(), EPERM);
}

static void session(void)
{
	CHECK(setsid() == getpid() && getsid(0) == getpid());
}

static void priority(void)
{
	CHECK(setpriority(PRIO_PROCESS, 0, 5) == 0 && getpriority(PRIO_PROCESS, 0) == 5);
	CHECK(setpgid(0, 0) == 0);
	CHECK(setpriority(PRIO_PGRP, 0, 6) == 0 && getpriority(PRIO_PGRP, 0) == 6);
	CHECK(setuid(9) == 0);
	CHECK(setpriority(PRIO_USER, 9, 7) == 0 && getpriority(PRIO_USER, 9) == 7);
	CHECK_ERROR(setpriority(PRIO_PROCESS, 0, -1), EACCES);
}

static void host_names(void)
{
	struct utsname names;

	CHECK(sethostname("lab", 3) == 0 && setdomainname("example.org", 11) == 0);
	CHECK(uname(&names) == 0 && strcmp(names.sysname, "Linux") == 0);
	CHECK(strcmp(names.nodename, "lab") == 0 && strcmp(names.domainname, "example.org") == 0);
}

static void limits(void)
{
	struct rlimit wanted = { 8, 16 }, got;

	CHECK(syscall(SYS_setrlimit, RLIMIT_NOFILE, &wanted) == 0);
	CHECK(syscall(SYS_ugetrlimit, RLIMIT_NOFILE, &got) == 0 && got.rlim_cur == 8);
	CHECK(prlimit(0, RLIMIT_NOFILE, NULL, &got) == 0 && got.rlim_max == 16);
	CHECK_ERROR(dup2(STDOUT_FILENO, 8), EBADF);
	wanted.rlim_cur = 17;
	CHECK_ERROR(prlimit(0, RLIMIT_NOFILE, &wanted, NULL), EINVAL);
}

static void usage(void)
{
	struct rusage before, after;
	struct tms ticks;

	CHECK(getrusage(RUSAGE_SELF, &before) == 0);
	lab_touch(lab_map(1), 1, 1);
	CHECK(getrusage(RUSAGE_THREAD, &after) == 0 && after.ru_minflt > before.ru_minflt);
	CHECK(getrusage(RUSAGE_CHILDREN, &after) == 0 && after.ru_minflt == 0);
	CHECK(times(&ticks) != -1 && ticks.tms_cutime == 0);
}

static void file_mask(void)
{
	struct stat file;

	umask(027);
	CHECK(fstat(creat("file", 0666), &file) == 0 && (file.st_mode & 0777) == 0640);
	CHECK(umask(0) == 027);
}

static void process_controls(void)
{
	char name[16];
	int number = 0;

	CHECK(prctl(PR_SET_NAME, "renamed") == 0 && prctl(PR_GET_NAME, name) == 0);
	CHECK(strcmp(name, "renamed") == 0);
	CHECK(prctl(PR_SET_PDEATHSIG, SIGTERM) == 0 && prctl(PR_GET_PDEATHSIG, &number) == 0);
	CHECK(number == SIGTERM);
	CHECK(prctl(PR_SET_TIMERSLACK, 1234) == 0 && prctl(PR_GET_TIMERSLACK) == 1234);
	CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
	CHECK(prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1);
	CHECK(personality(ADDR_NO_RANDOMIZE) != -1 && personality(0xffffffff) == ADDR_NO_RANDOMIZE);
}

static void machine(void)
{
	struct sysinfo info;
	unsigned int cpu = 1, node;

	CHECK(sysinfo(&info) == 0 && info.freeram < info.totalram && info.procs > 1);
	lab_pin(0);
	CHECK(syscall(SYS_getcpu, &cpu, &node, NULL) == 0 && cpu == 0);
}

const struct check identity_checks[] = {
	{ "pids", pids },
	{ "user-ids", user_ids },
	{ "group-ids", group_ids },
	{ "capabilities", capabilities },
	{ "process-group", process_group },
	{ "session", session },
	{ "priority", priority },
	{ "host-names", host_names },
	{ "limits", limits },
	{ "usage", usage },
	{ "umask", file_mask },
	{ "prctl", process_controls },
	{ "machine", machine },
	{ NULL, NULL },
};
