/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Helpers for reproducers: talking to the lab, timing, and mapping a device's BAR through VFIO.
 *
 * Nothing here returns an error. A helper that cannot do its job ends the program as INCONCLUSIVE,
 * so that broken set-up is never taken for the bug, or for its absence.
 */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/pci_regs.h>
#include <linux/vfio.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define LAB_KIB ((size_t)1 << 10)
#define LAB_MIB ((size_t)1 << 20)
#define LAB_GIB ((size_t)1 << 30)
#define LAB_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/*
 * ---- Talking to the lab. Lines are flushed, so a crash loses none and a fork repeats none. ----
 */

/* Ends the calling process. */
#define LAB_LAST_WORDS(status, prefix, ...) \
	(printf(prefix __VA_ARGS__), putchar('\n'), fflush(stdout), _exit(status))

/* Each takes a literal printf format. The condition under test could not be set up: */
#define lab_inconclusive(...) LAB_LAST_WORDS(1, "INCONCLUSIVE ", __VA_ARGS__)
/* The kernel lacks the feature under test: */
#define lab_skip(...) LAB_LAST_WORDS(4, "SKIP ", __VA_ARGS__)
/* The kernel did the wrong thing: */
#define lab_fail(...) LAB_LAST_WORDS(1, "FAIL ", __VA_ARGS__)

/* For a step of set-up that sets errno: lab_need(pipe(ends) == 0, "make a pipe"). */
static inline void lab_need(bool done, const char *step)
{
	if (!done)
		lab_inconclusive("cannot %s: %s", step, strerror(errno));
}

/* A cost: lower is better. */
static inline void lab_metric(const char *name, double value, const char *unit)
{
	printf("METRIC %s %.3f %s\n", name, value, unit);
	fflush(stdout);
}

/* A throughput: higher is better. */
static inline void lab_metric_higher(const char *name, double value, const char *unit)
{
	printf("METRIC %s %.3f %s higher\n", name, value, unit);
	fflush(stdout);
}

/* ---- Numbers ---- */

/* A positive argument, such as a parameter of the case. */
static inline long lab_number(const char *text)
{
	char *end = NULL;
	long value = text ? strtol(text, &end, 10) : 0;

	if (value <= 0 || value == LONG_MAX || *end)
		lab_inconclusive("\"%s\" is not a positive number", text ? text : "");
	return value;
}

/* The trial's seed, which the two sides of a pair share. */
static inline uint64_t lab_seed(void)
{
	const char *text = getenv("LAB_SEED");

	return text ? strtoull(text, NULL, 10) : 0;
}

/* SplitMix64. Any state will do; start from lab_seed(). */
static inline uint64_t lab_random(uint64_t *state)
{
	uint64_t mixed = *state += 0x9e3779b97f4a7c15;

	mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
	mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
	return mixed ^ (mixed >> 31);
}

/* Monotonic nanoseconds. Under the instruction clock, each is one instruction. */
static inline int64_t lab_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

/* An instruction that does nothing, and that the emulator notices. 0 and 1 are the lab's own. */
#if defined(__x86_64__)
#define LAB_MARK(number) __asm__ volatile("nopl 0x42414c00 + " #number "(%%rax)" ::: "memory")
#elif defined(__aarch64__)
#define LAB_MARK(number) __asm__ volatile("movk xzr, 0x4c00 + " #number ", lsl 48" ::: "memory")
#elif defined(__powerpc64__)
#define LAB_MARK(number) __asm__ volatile("twi 0, 0, 0x4c00 + " #number ::: "memory")
#else
#define LAB_MARK(number) ((void)0)
#endif

/*
 * A timed stretch of the program. If a metric that comes from a span regresses, the report names
 * the functions of that very span. Spans do not overlap, and one source file of one process makes
 * them all.
 */
struct lab_span {
	long number;
	int64_t ns;
};

static inline struct lab_span lab_span_begin(void)
{
	static volatile long spans;
	/* After a fork this write faults, which must not count among the span's functions. */
	long number = ++spans;

	LAB_MARK(2);
	return (struct lab_span){ number, lab_now() };
}

static inline struct lab_span lab_span_end(struct lab_span span)
{
	span.ns = lab_now() - span.ns;
	LAB_MARK(3);
	return span;
}

/* Reports the time for one of the `operations` that an ended span has done. */
static inline void lab_span_metric(const char *name, struct lab_span span, long operations)
{
	printf("SPAN %s %ld %ld\n", name, span.number, operations);
	lab_metric(name, (double)span.ns / (double)operations, "ns");
}

static inline int lab_order_(const void *left, const void *right)
{
	const double *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

static inline void lab_sort(double *samples, size_t count)
{
	qsort(samples, count, sizeof(*samples), lab_order_);
}

/* Sorts the samples, of which there must be at least one. */
static inline double lab_median(double *samples, size_t count)
{
	lab_sort(samples, count);
	return (samples[(count - 1) / 2] + samples[count / 2]) / 2;
}

/* The number after `key` on the first line that starts with it; "" reads a file of one number. */
static inline long lab_read_number(const char *path, const char *key)
{
	FILE *file = fopen(path, "re");
	char line[256];

	if (!file)
		lab_inconclusive("cannot read %s: %s", path, strerror(errno));
	while (fgets(line, sizeof(line), file)) {
		if (strncmp(line, key, strlen(key)) == 0) {
			fclose(file);
			return strtol(line + strlen(key), NULL, 10);
		}
	}
	lab_inconclusive("%s has no line that starts with \"%s\"", path, key);
}

static inline void lab_write_number(const char *path, long value)
{
	int file = open(path, O_WRONLY | O_CLOEXEC);

	if (file < 0 || dprintf(file, "%ld\n", value) < 0)
		lab_inconclusive("cannot write %s: %s", path, strerror(errno));
	close(file);
}

/* ---- Processes and memory ---- */

static inline pid_t lab_fork(void)
{
	pid_t child = fork();

	lab_need(child >= 0, "fork");
	return child;
}

/* Returns the child's wait status, which is 0 if it exited with 0. */
static inline int lab_wait(pid_t child)
{
	int status = 0;

	while (waitpid(child, &status, 0) < 0)
		lab_need(errno == EINTR, "wait for a child");
	return status;
}

/* For a child that is only part of the workload, and must exit with 0. */
static inline void lab_reap(pid_t child)
{
	int status = lab_wait(child);

	if (status != 0)
		lab_fail("child %d ended with wait status %#x", (int)child, (unsigned int)status);
}

/* Keeps the calling thread on one CPU. */
static inline void lab_pin(long cpu)
{
	enum {
		BITS = CHAR_BIT * sizeof(long)
	};
	unsigned long mask[4096 / BITS] = { 0 };

	mask[cpu / BITS % LAB_COUNT(mask)] = 1UL << cpu % BITS;
	lab_need(syscall(SYS_sched_setaffinity, 0, sizeof(mask), mask) == 0, "move to a CPU");
}

/* Private, writable and untouched. */
static inline char *lab_map(size_t size)
{
	char *map = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	lab_need(map != MAP_FAILED, "map anonymous memory");
	return map;
}

/* Writes to one byte in every `stride`. */
static inline void lab_touch(volatile char *start, size_t size, size_t stride)
{
	for (size_t at = 0; at < size; at += stride)
		start[at] = 1;
}

/* mmap() at a multiple of `align`, a power of two: only an aligned mapping gets huge entries. */
static inline void *lab_map_aligned(size_t size, size_t align, int flags, int fd, off_t offset)
{
	char *room = mmap(NULL, size + align, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	lab_need(room != MAP_FAILED, "reserve address space");
	munmap(room, size + align);
	char *start = room + (-(uintptr_t)room & (align - 1));
	void *map =
		mmap(start, size, PROT_READ | PROT_WRITE, flags | MAP_FIXED_NOREPLACE, fd, offset);

	lab_need(map == start, "map at an aligned address");
	return map;
}

/* ---- Pause points: the places that `kernels.pause` names ---- */

static inline int lab_pause_open_(const char *name)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "/sys/kernel/debug/labctl-pause/%s", name);
	int file = open(path, O_RDWR | O_CLOEXEC);

	if (file < 0)
		lab_inconclusive("there is no pause point \"%s\"; add it to kernels.pause", name);
	return file;
}

/*
 * Holds the next task of the process or thread `pid` that comes to the point, or for 0 any task.
 * The trial is inconclusive if none comes, or if it is not released within `timeout_ms`.
 */
static inline void lab_pause_arm(const char *name, pid_t pid, long timeout_ms)
{
	int file = lab_pause_open_(name);

	lab_need(dprintf(file, "arm %d %ld", (int)pid, timeout_ms) > 0, "arm a pause point");
	close(file);
}

/* Whether a task is held there now. */
static inline bool lab_pause_held(const char *name)
{
	int file = lab_pause_open_(name);
	char state[16] = "";

	lab_need(read(file, state, sizeof(state) - 1) > 0, "read a pause point");
	close(file);
	return strcmp(state, "held\n") == 0;
}

/* Waits for that, for about ten seconds. The point may be armed meanwhile. */
static inline void lab_pause_wait(const char *name)
{
	for (int64_t deadline = lab_now() + INT64_C(10000000000); !lab_pause_held(name);) {
		if (lab_now() > deadline)
			lab_inconclusive("the pause point %s was not reached", name);
		usleep(1000);
	}
}

static inline void lab_pause_release(const char *name)
{
	int file = lab_pause_open_(name);

	lab_need(dprintf(file, "release") > 0, "release a pause point");
	close(file);
}

/* ---- VFIO ---- */

static inline int lab_vfio_group_(const char *address)
{
	char path[PATH_MAX], target[PATH_MAX] = "";

	snprintf(path, sizeof(path), "/sys/bus/pci/devices/%s/iommu_group", address);
	lab_need(readlink(path, target, sizeof(target) - 1) > 0, "find the device's IOMMU group");
	const char *slash = strrchr(target, '/');

	snprintf(path, sizeof(path), "/dev/vfio/%.32s", slash ? slash + 1 : target);
	int group = open(path, O_RDWR | O_CLOEXEC);

	lab_need(group >= 0, "open the device's VFIO group");
	return group;
}

/*
 * Opens the machine's device number `index`, which needs `bind: vfio-pci`, and returns its file
 * descriptor. The group and the container stay open until the program ends.
 */
static inline int lab_vfio_open(int index)
{
	char variable[32];

	snprintf(variable, sizeof(variable), "LAB_DEVICE%d", index);
	const char *address = getenv(variable);

	if (!address)
		lab_inconclusive("%s is not set: add a device to machine.devices", variable);
	int container = open("/dev/vfio/vfio", O_RDWR | O_CLOEXEC);

	lab_need(container >= 0, "open /dev/vfio/vfio");
	int group = lab_vfio_group_(address);

	lab_need(ioctl(group, VFIO_GROUP_SET_CONTAINER, &container) == 0, "attach the VFIO group");
	bool spapr = ioctl(container, VFIO_CHECK_EXTENSION, VFIO_SPAPR_TCE_v2_IOMMU) > 0;
	unsigned long type = spapr ? VFIO_SPAPR_TCE_v2_IOMMU : VFIO_TYPE1_IOMMU;

	lab_need(ioctl(container, VFIO_SET_IOMMU, type) == 0, "set the container's IOMMU");
	int device = ioctl(group, VFIO_GROUP_GET_DEVICE_FD, address);

	lab_need(device >= 0, "open the VFIO device");
	return device;
}

static inline struct vfio_region_info lab_vfio_region(int device, unsigned int index)
{
	struct vfio_region_info region = { .argsz = sizeof(region), .index = index };

	lab_need(ioctl(device, VFIO_DEVICE_GET_REGION_INFO, &region) == 0, "look up a VFIO region");
	return region;
}

static inline void lab_vfio_decode_(int device, bool on)
{
	struct vfio_region_info config = lab_vfio_region(device, VFIO_PCI_CONFIG_REGION_INDEX);
	off_t at = (off_t)config.offset + PCI_COMMAND;
	uint8_t command = 0;

	lab_need(pread(device, &command, 1, at) == 1, "read the PCI command register");
	command = on ? command | PCI_COMMAND_MEMORY : command & ~PCI_COMMAND_MEMORY;
	lab_need(pwrite(device, &command, 1, at) == 1, "write the PCI command register");
}

/* Turns memory decoding off. VFIO unmaps the BARs everywhere, and an access then gets SIGBUS. */
static inline void lab_bar_revoke(int device)
{
	lab_vfio_decode_(device, false);
}

/* Turns it on again. Existing mappings fault back in. */
static inline void lab_bar_restore(int device)
{
	lab_vfio_decode_(device, true);
}

/* Maps a whole BAR, shared and aligned to its size, and touches none of it. `size` may be NULL. */
static inline volatile uint32_t *lab_bar_map(int device, unsigned int bar, size_t *size)
{
	struct vfio_region_info region = lab_vfio_region(device, VFIO_PCI_BAR0_REGION_INDEX + bar);

	if (!(region.flags & VFIO_REGION_INFO_FLAG_MMAP))
		lab_inconclusive("BAR %u cannot be mapped", bar);
	if (size)
		*size = region.size;
	lab_bar_restore(device);
	return lab_map_aligned(region.size, region.size, MAP_SHARED, device, (off_t)region.offset);
}
