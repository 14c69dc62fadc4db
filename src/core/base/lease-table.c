/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "lease-table.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define TABLE "leases-1"
#define MOST_ROWS 65536
#define ROW ((off_t)sizeof(LabLeaseRow))
/* What labctl puts in a lease folder, or once did. The digits name another host's folder. */
#define OUR_NAME "\\A(leases-1.*|(turn|host|core|memory)\\.\\d+|[0-9a-f]{16})\\z"

/*
 * Every user must be able to add a table, whoever made the folder and with whatever umask. One that
 * has other files too, or that the setgid bit gives to a group, is left as it is.
 */
static gboolean share_folder(const char *path, GError **error)
{
	struct stat status;

	if (!lab_dir_make(path, error))
		return FALSE;
	if (stat(path, &status) < 0 || status.st_uid != geteuid() || status.st_mode & S_ISGID ||
	    (status.st_mode & 07777) == 01777)
		return TRUE;
	g_autoptr(LabStrings) names = lab_dir_list(path, NULL) ?: lab_strings_new();

	LAB_EACH (const char, name, names)
		if (!lab_text_has(OUR_NAME, name))
			return TRUE;
	chmod(path, 01777);
	return TRUE;
}

/* A new table gets its mode before it gets its name. */
static int open_table(const char *path, GError **error)
{
	int flags = O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, fd = open(path, flags);

	if (fd < 0 && errno == ENOENT) {
		g_autofree char *fresh = g_strconcat(path, ".XXXXXX", NULL);
		g_auto(LabFd) made = g_mkstemp_full(fresh, O_RDWR | O_CLOEXEC, 0666);

		if (made >= 0 && fchmod(made, 0666) == 0 &&
		    (link(fresh, path) == 0 || errno == EEXIST))
			fd = open(path, flags);
		int cause = errno;

		unlink(fresh);
		errno = cause;
	}
	if (fd < 0)
		lab_fail(error, LAB_ERROR_FAILED,
			 "cannot open %s: %s; have its folder's owner run `chmod 1777` on that, or "
			 "set `leases` under [paths]",
			 path, g_strerror(errno));
	return fd;
}

static struct flock row_lock(off_t place)
{
	return (struct flock){ .l_type = F_WRLCK, .l_start = place, .l_len = ROW };
}

static gboolean claim_row(LabLease *lease, GError **error)
{
	for (lease->place = 0; lease->place < MOST_ROWS * ROW; lease->place += ROW) {
		struct flock lock = row_lock(lease->place);

		lease->row.number = (gint32)(lease->place / ROW);
		if (fcntl(lease->fd, F_OFD_SETLK, &lock) == 0)
			return pwrite(lease->fd, &lease->row, ROW, lease->place) == ROW ||
			       lab_fail_errno(error, "cannot write %s", lease->path);
		if (errno != EAGAIN && errno != EACCES)
			break;
	}
	return lab_fail_errno(error, "cannot lock %s", lease->path);
}

LabLease *lab_lease_enter(const LabEnv *env, LabRowKind kind, gint64 cores, gint64 memory,
			  GError **error)
{
	LabLease *lease = g_new0(LabLease, 1);

	lease->row = (LabLeaseRow){ .holder = lab_holder_self(),
				    .since = g_get_monotonic_time(),
				    .cores = (gint32)MIN(cores, env->jobs),
				    .memory_mib = (gint32)(MIN(memory, env->memory) / LAB_MIB),
				    .host_cores = (gint32)env->jobs,
				    .host_memory_mib = (gint32)(env->memory / LAB_MIB),
				    .kind = kind };
	lease->path = g_build_filename(env->lease_dir, TABLE, NULL);
	lease->fd = share_folder(env->lease_dir, error) ? open_table(lease->path, error) : -1;
	if (lease->fd < 0 || !claim_row(lease, error)) {
		lab_lease_release(lease);
		return NULL;
	}
	lab_lease_publish(lease, LAB_ROW_WAITING);
	return lease;
}

/* The row has its room in the file already, so this cannot run out of space. */
void lab_lease_publish(LabLease *lease, LabRowState state)
{
	lease->row.state = state;
	G_GNUC_UNUSED gssize written =
		pwrite(lease->fd, &lease->row, offsetof(LabLeaseRow, overtaken), lease->place);
}

gboolean lab_lease_was_kept(const LabLease *lease)
{
	LabLeaseRow own;

	if (lease->row.kind != LAB_ROW_ALONE)
		return TRUE;
	g_autoptr(GArray) rows = lab_lease_others(lease);

	/* One that was stopped when this round began. */
	LAB_EACH_ROW (row, rows)
		if (row->state == LAB_ROW_HELD && row->kind != LAB_ROW_BUILD &&
		    row->since < lease->row.since)
			return FALSE;
	return pread(lease->fd, &own, ROW, lease->place) == ROW && !own.overtaken;
}

void lab_lease_release(LabLease *lease)
{
	if (lease->row.state != LAB_ROW_FREE)
		lab_lease_publish(lease, LAB_ROW_FREE);
	lab_fd_close(lease->fd);
	g_free(lease->path);
	g_free(lease);
}

static void overtake(int fd, off_t place)
{
	G_GNUC_UNUSED gssize written =
		pwrite(fd, "\1", 1, place + (off_t)offsetof(LabLeaseRow, overtaken));
}

/* A descriptor does not see its own lock, so its own row is left out too. */
static GArray *read_rows(int fd)
{
	GArray *rows = g_array_new(FALSE, FALSE, sizeof(LabLeaseRow));
	LabLeaseRow row;

	for (off_t place = 0; place < MOST_ROWS * ROW && pread(fd, &row, ROW, place) == ROW;
	     place += ROW) {
		struct flock lock = row_lock(place);

		if (row.state == LAB_ROW_FREE || fcntl(fd, F_OFD_GETLK, &lock) < 0 ||
		    lock.l_type == F_UNLCK)
			continue;
		if (!lab_holder_is_stopped(row.holder))
			g_array_append_val(rows, row);
		else if (row.kind == LAB_ROW_ALONE && row.state == LAB_ROW_HELD && !row.overtaken)
			overtake(fd, place);
	}
	return rows;
}

GArray *lab_lease_others(const LabLease *lease)
{
	return read_rows(lease->fd);
}

gboolean lab_leases_check(const LabEnv *env, GError **error)
{
	g_autoptr(LabLease) lease = lab_lease_enter(env, LAB_ROW_GUEST, 0, 0, error);

	return lease != NULL;
}

gint64 lab_leases_count_cores(const char *folder)
{
	g_autofree char *path = g_build_filename(folder, TABLE, NULL);
	g_auto(LabFd) fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	g_autoptr(GArray) rows = read_rows(fd);
	gint64 cores = 0;

	LAB_EACH_ROW (row, rows)
		cores += row->state == LAB_ROW_HELD ? row->cores : 0;
	return cores;
}

LabLease *lab_lease_take_in(const LabEnv *env, char *subfolder, gint64 slots, gint64 cores,
			    GError **error)
{
	LabEnv there = *env;

	there.lease_dir = subfolder;
	there.jobs = slots;
	return share_folder(env->lease_dir, error) ? lab_lease_take(&there, cores, 0, error) : NULL;
}
