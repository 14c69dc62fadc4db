/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Files, folders, pipes, and waiting for them. */
#include "walk.h"

#include <dirent.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/select.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/uio.h>

static int new_file(const char *name, const char *text)
{
	int file;

	CHECK((file = open(name, O_RDWR | O_CREAT | O_EXCL, 0644)) >= 0);
	CHECK(write(file, text, strlen(text)) == (ssize_t)strlen(text));
	return file;
}

static bool holds(const char *name, const char *text)
{
	char content[64] = "";

	return read(open(name, O_RDONLY), content, sizeof(content) - 1) >= 0 &&
	       strcmp(content, text) == 0;
}

static void read_and_write(void)
{
	char front[2], back[2];
	struct iovec halves[] = { { front, 2 }, { back, 2 } };
	int file = new_file("file", "abcd");

	CHECK(pwrite(file, "X", 1, 1) == 1 && pread(file, front, 2, 0) == 2 && front[1] == 'X');
	CHECK(lseek(file, 0, SEEK_SET) == 0 && readv(file, halves, 2) == 4);
	CHECK(writev(file, halves, 2) == 4 && holds("file", "aXcdaXcd"));
	CHECK(fsync(file) == 0 && fdatasync(file) == 0 && syncfs(file) == 0 && close(file) == 0);
	CHECK_ERROR(read(file, front, 1), EBADF);
}

static void sizes(void)
{
	int file = new_file("file", "abcd");
	struct statfs system;

	CHECK(ftruncate(file, 2) == 0 && holds("file", "ab"));
	CHECK(truncate("file", 1) == 0 && holds("file", "a"));
	CHECK(fallocate(file, 0, 0, 100000) == 0 && lseek(file, 0, SEEK_END) == 100000);
	CHECK(fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, 1) == 0);
	CHECK(holds("file", ""));
	CHECK(fstatfs(file, &system) == 0 && system.f_bsize > 0);
}

static void attributes(void)
{
	struct timespec times[] = { { .tv_sec = 10 }, { .tv_sec = 20 } };
	int file = new_file("file", "abc");
	struct statx status;

	CHECK(fchmod(file, 0600) == 0 && chown("file", 3, 4) == 0 && futimens(file, times) == 0);
	CHECK(statx(AT_FDCWD, "file", 0, STATX_BASIC_STATS, &status) == 0);
	CHECK(status.stx_mode == (S_IFREG | 0600) && status.stx_size == 3);
	CHECK(status.stx_uid == 3 && status.stx_gid == 4 && status.stx_mtime.tv_sec == 20);
	CHECK(chmod(".", 0755) == 0 && setuid(5) == 0);
	CHECK_ERROR(access("file", R_OK), EACCES);
}

static void names(void)
{
	char target[8];

	new_file("a", "first");
	new_file("b", "second");
	CHECK(link("a", "hard") == 0 && symlink("a", "soft") == 0);
	CHECK(readlink("soft", target, sizeof(target)) == 1 && target[0] == 'a');
	CHECK_ERROR(renameat2(AT_FDCWD, "b", AT_FDCWD, "a", RENAME_NOREPLACE), EEXIST);
	CHECK(rename("b", "a") == 0 && holds("soft", "second") && holds("hard", "first"));
	CHECK(unlink("a") == 0);
	CHECK_ERROR(open("soft", O_RDONLY), ENOENT);
}

static void folders(void)
{
	struct dirent **entries;
	char path[PATH_MAX];

	CHECK(mkdir("sub", 0755) == 0 && mkfifo("sub/fifo", 0600) == 0);
	CHECK(scandir("sub", &entries, NULL, alphasort) == 3 && entries[2]->d_type == DT_FIFO);
	CHECK_ERROR(rmdir("sub"), ENOTEMPTY);
	CHECK(fchdir(open("sub", O_DIRECTORY)) == 0 && getcwd(path, sizeof(path)));
	CHECK(strcmp(basename(path), "sub") == 0 && unlink("fifo") == 0 && rmdir(path) == 0);
}

static void descriptors(void)
{
	int file = new_file("file", "abc");

	CHECK(lseek(dup(file), 1, SEEK_SET) == 1 && lseek(file, 0, SEEK_CUR) == 1);
	CHECK(dup3(file, 100, O_CLOEXEC) == 100 && fcntl(100, F_GETFD) == FD_CLOEXEC);
	CHECK(fcntl(file, F_SETFL, O_APPEND) == 0 && write(100, "d", 1) == 1);
	CHECK(holds("file", "abcd") && syscall(SYS_close_range, 100, 200, 0) == 0);
	CHECK_ERROR(fcntl(100, F_GETFD), EBADF);
}

static void locks(void)
{
	struct flock whole = { .l_type = F_WRLCK };
	int first = new_file("file", ""), second = open("file", O_RDWR);

	CHECK(flock(first, LOCK_EX) == 0 && fcntl(first, F_OFD_SETLK, &whole) == 0);
	CHECK_ERROR(flock(second, LOCK_EX | LOCK_NB), EWOULDBLOCK);
	CHECK_ERROR(fcntl(second, F_OFD_SETLK, &whole), EAGAIN);
	CHECK(close(first) == 0 && flock(second, LOCK_EX | LOCK_NB) == 0);
}

static void pipes(void)
{
	int ends[2], waiting = 0;
	char bytes[4];

	CHECK(pipe2(ends, O_NONBLOCK) == 0);
	CHECK_ERROR(read(ends[0], bytes, 1), EAGAIN);
	CHECK(write(ends[1], "abc", 3) == 3 && ioctl(ends[0], FIONREAD, &waiting) == 0);
	CHECK(waiting == 3 && close(ends[1]) == 0);
	CHECK(read(ends[0], bytes, 4) == 3 && memcmp(bytes, "abc", 3) == 0);
	CHECK(read(ends[0], bytes, 4) == 0);
}

static void copies_in_kernel(void)
{
	int from = new_file("from", "abc"), to = new_file("to", ""), ends[2];

	CHECK(sendfile(to, from, &(off_t){ 0 }, 3) == 3);
	CHECK(copy_file_range(from, &(off_t){ 1 }, to, NULL, 2, 0) == 2);
	CHECK(pipe(ends) == 0 && splice(from, &(off_t){ 2 }, ends[1], NULL, 1, 0) == 1);
	CHECK(splice(ends[0], NULL, to, NULL, 1, 0) == 1 && holds("to", "abcbcc"));
}

static void readiness(void)
{
	struct epoll_event event = { .events = EPOLLIN, .data.u32 = 7 };
	struct pollfd counter = { .events = POLLIN };
	eventfd_t count = 0;
	fd_set readable;
	int set;

	CHECK((counter.fd = eventfd(0, 0)) >= 0);
	CHECK((set = epoll_create1(0)) >= 0);
	CHECK(epoll_ctl(set, EPOLL_CTL_ADD, counter.fd, &event) == 0);
	CHECK(poll(&counter, 1, 0) == 0 && epoll_wait(set, &event, 1, 0) == 0);
	CHECK(eventfd_write(counter.fd, 5) == 0 && poll(&counter, 1, 0) == 1);
	CHECK(epoll_wait(set, &event, 1, 0) == 1 && event.data.u32 == 7);
	FD_ZERO(&readable);
	FD_SET(counter.fd, &readable);
	CHECK(select(counter.fd + 1, &readable, NULL, NULL, NULL) == 1);
	CHECK(eventfd_read(counter.fd, &count) == 0 && count == 5);
}

static void proc_files(void)
{
	static const char *const paths[] = { "/proc/self/maps", "/proc/self/smaps",
					     "/proc/self/stat", "/proc/self/mountinfo",
					     "/proc/meminfo",	"/proc/vmstat",
					     "/proc/stat",	"/proc/interrupts" };
	char text[4096];

	CHECK(lab_read_number("/proc/self/status", "Pid:") == getpid());
	for (size_t i = 0; i < LAB_COUNT(paths); i++)
		CHECK(read(open(paths[i], O_RDONLY), text, sizeof(text)) > 0);
}

const struct check file_checks[] = {
	{ "read-and-write", read_and_write },
	{ "sizes", sizes },
	{ "attributes", attributes },
	{ "names", names },
	{ "folders", folders },
	{ "descriptors", descriptors },
	{ "locks", locks },
	{ "pipes", pipes },
	{ "copies-in-kernel", copies_in_kernel },
	{ "readiness", readiness },
	{ "proc", proc_files },
	{ NULL, NULL },
};
