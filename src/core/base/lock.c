/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A lock is a flock(). Its holder also puts a record lock on the byte whose number is its process
 * id, which lets those who wait learn who it is, while the file stays empty.
 */
#include "holder.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#define PID_BITS 22

static void sign(int fd)
{
	LabHolder self = lab_holder_self();
	struct flock byte = { .l_type = F_RDLCK, .l_len = 1 };

	byte.l_start = (off_t)(self.namespace << PID_BITS) | self.pid;
	fcntl(fd, F_OFD_SETLK, &byte);
}

static LabHolder holder_of(int fd)
{
	struct flock any = { .l_type = F_WRLCK };

	if (fcntl(fd, F_OFD_GETLK, &any) < 0 || any.l_type == F_UNLCK)
		return (LabHolder){ 0 };
	return (LabHolder){ any.l_start & ((1 << PID_BITS) - 1), (guint64)any.l_start >> PID_BITS };
}

/* NFS locks only what is open for writing; another user's file can only be read. */
static int open_lock(const char *path, GError **error)
{
	int flags = O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
	int fd = open(path, O_RDWR | O_CREAT | flags, 0666);

	if (fd < 0 && errno == EACCES && access(path, F_OK) == 0)
		fd = open(path, O_RDONLY | flags);
	if (fd < 0)
		lab_fail_errno(error, "cannot open the lock %s", path);
	return fd;
}

/* `deadline` is NAN for one that never gives up. */
static gboolean wait_for(const LabEnv *env, const char *path, int fd, const char *what,
			 double deadline, GError **error)
{
	g_auto(LabWaiter) waiter = lab_waiter_begin(env, path, IN_CLOSE);
	LAB_STEP(env, "Waiting for %s", what);

	while (flock(fd, LOCK_EX | LOCK_NB) < 0) {
		if (errno != EWOULDBLOCK)
			return lab_fail_errno(error, "cannot lock %s", path);
		LabHolder holder = holder_of(fd);
		gboolean stopped = lab_holder_is_stopped(holder);
		g_autofree char *who = lab_holder_describe(holder);

		if (!isnan(deadline) && (stopped || lab_now() >= deadline))
			return lab_fail(error, LAB_ERROR_NOT_FOUND, "%s has %s", who, path);
		lab_step_detail(step, "%s%s", who,
				stopped ? " is stopped; resume it with fg, or end it" : "");
		if (!lab_waiter_wait(&waiter, error))
			return FALSE;
	}
	return TRUE;
}

int lab_lock_or_give_up(const LabEnv *env, const char *path, const char *what, double seconds,
			GError **error)
{
	/* Hold the file first, so that gc cannot remove it while processes wait for it. */
	if (g_str_has_suffix(path, ".lock"))
		lab_cache_hold(env, path);
	g_auto(LabFd) fd = open_lock(path, error);

	if (fd < 0 || (flock(fd, LOCK_EX | LOCK_NB) < 0 &&
		       !wait_for(env, path, fd, what, lab_now() + seconds, error)))
		return -1;
	sign(fd);
	/* The lock file's time tells gc when the locked item was last used. */
	futimens(fd, NULL);
	return g_steal_fd(&fd);
}

int lab_lock(const LabEnv *env, const char *path, const char *what, GError **error)
{
	return lab_lock_or_give_up(env, path, what, NAN, error);
}

int lab_lock_stem(const LabEnv *env, char **stem, const char *what, GError **error)
{
	g_autofree char *first = g_strdup(*stem);

	for (int number = 2;; number++) {
		g_autofree char *path = g_strconcat(*stem, ".lock", NULL);
		g_autoptr(GError) cause = NULL;
		int fd = lab_lock_or_give_up(env, path, what, INFINITY, &cause);

		if (!g_error_matches(cause, LAB_ERROR, LAB_ERROR_NOT_FOUND)) {
			if (cause)
				g_propagate_error(error, g_steal_pointer(&cause));
			return fd;
		}
		g_free(*stem);
		*stem = g_strdup_printf("%s-%d", first, number);
	}
}
