/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Address spaces. */
#include "walk.h"

#include <sys/shm.h>
#include <sys/uio.h>

static bool resident(char *page)
{
	unsigned char state = 0;

	CHECK(mincore(page, 1, &state) == 0);
	return state & 1;
}

static void write_in_child(volatile char *address)
{
	pid_t child = lab_fork();

	if (child == 0) {
		*address = 'c';
		_exit(0);
	}
	CHECK(lab_wait(child) == 0);
}

static void split_and_merge(void)
{
	size_t page = getpagesize();
	int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;
	char *map = lab_map(3 * page);

	lab_touch(map, 3 * page, page);
	CHECK(munmap(map + page, page) == 0);
	CHECK_ERROR(mprotect(map, 3 * page, PROT_READ), ENOMEM);
	CHECK_ERROR(mmap(map, 2 * page, PROT_READ, flags, -1, 0), EEXIST);
	CHECK(mmap(map + page, page, PROT_READ, flags, -1, 0) == map + page);
	CHECK(mprotect(map, 3 * page, PROT_READ | PROT_WRITE) == 0);
	CHECK(map[0] == 1 && map[page] == 0 && map[2 * page] == 1);
}

static void remap(void)
{
	char *from = lab_map(LAB_MIB), *to = lab_map(2 * LAB_MIB);

	from[5] = 'a';
	CHECK(mremap(from, LAB_MIB, 2 * LAB_MIB, MREMAP_MAYMOVE | MREMAP_FIXED, to) == to);
	CHECK(to[5] == 'a' && to[LAB_MIB] == 0);
	CHECK_ERROR(msync(from, 1, MS_ASYNC), ENOMEM);
}

static void heap(void)
{
	long end = syscall(SYS_brk, 0), more = end + (long)LAB_MIB;

	CHECK(syscall(SYS_brk, more) == more && syscall(SYS_brk, end) == end);
}

static void copy_on_write(void)
{
	volatile char *page = lab_map(1);

	*page = 'p';
	write_in_child(page);
	CHECK(*page == 'p');
}

/* Large enough for a huge page on most machines. */
static void huge_copy_on_write(void)
{
	size_t size = 32 * LAB_MIB;
	char *map = lab_map_aligned(size, size, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise(map, size, MADV_HUGEPAGE);
	map[0] = 'p';
	write_in_child(map);
	CHECK(munmap(map + getpagesize(), getpagesize()) == 0 && map[0] == 'p');
}

static void file_mappings(void)
{
	int file;
	char byte = 0;

	CHECK((file = memfd_create("file", MFD_ALLOW_SEALING)) >= 0 && write(file, "a", 1) == 1);
	char *shared = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	char *private = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);

	CHECK(shared != MAP_FAILED && private != MAP_FAILED && *private == 'a');
	write_in_child(shared);
	CHECK(*private == 'c');
	*private = 'p';
	CHECK(msync(shared, 1, MS_SYNC) == 0 && pread(file, &byte, 1, 0) == 1 && byte == 'c');
	CHECK(fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK) == 0);
	CHECK_ERROR(ftruncate(file, 0), EPERM);
}

static void advice(void)
{
	char *page = lab_map(1);

	*page = 'a';
	CHECK(resident(page) && madvise(page, 1, MADV_DONTNEED) == 0);
	CHECK(!resident(page) && *page == 0);
	*page = 'a';
	CHECK(madvise(page, 1, MADV_WIPEONFORK) == 0);
	pid_t child = lab_fork();

	if (child == 0)
		_exit(*page);
	CHECK(lab_wait(child) == 0 && *page == 'a');
}

static void locking(void)
{
	char *page = lab_map(1);

	CHECK(mlock(page, 1) == 0 && resident(page));
	CHECK_ERROR(madvise(page, 1, MADV_DONTNEED), EINVAL);
	CHECK(munlock(page, 1) == 0 && madvise(page, 1, MADV_DONTNEED) == 0);
	CHECK(mlockall(MCL_FUTURE) == 0 && resident(lab_map(1)) && munlockall() == 0);
}

static void shared_segment(void)
{
	int segment;

	CHECK((segment = shmget(IPC_PRIVATE, 1, 0600)) >= 0);
	char *page = shmat(segment, NULL, 0);

	CHECK((intptr_t)page != -1 && shmctl(segment, IPC_RMID, NULL) == 0);
	write_in_child(page);
	CHECK(*page == 'c' && shmdt(page) == 0);
}

static void remote_access(void)
{
	char from[] = "abc", to[] = "xyz";
	struct iovec local = { to, 3 }, remote = { from, 3 };

	CHECK(process_vm_readv(getpid(), &local, 1, &remote, 1, 0) == 3 && strcmp(to, "abc") == 0);
	CHECK(pwrite(open("/proc/self/mem", O_RDWR), "d", 1, (off_t)to) == 1 && to[0] == 'd');
}

static void bad_addresses(void)
{
	char *page = lab_map(1);
	int ends[2];

	CHECK(pipe(ends) == 0 && munmap(page, 1) == 0);
	CHECK_ERROR(write(ends[1], page, 1), EFAULT);
	CHECK_ERROR(open(page, O_RDONLY), EFAULT);
}

const struct check memory_checks[] = {
	{ "split-and-merge", split_and_merge },
	{ "mremap", remap },
	{ "brk", heap },
	{ "copy-on-write", copy_on_write },
	{ "huge-copy-on-write", huge_copy_on_write },
	{ "file-mappings", file_mappings },
	{ "madvise", advice },
	{ "mlock", locking },
	{ "shared-segment", shared_segment },
	{ "remote-access", remote_access },
	{ "bad-addresses", bad_addresses },
	{ NULL, NULL },
};
