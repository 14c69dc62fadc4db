/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Each check runs as root, in a process and an empty folder of its own, and need not clean up. */
#pragma once

#define _GNU_SOURCE
#include <labctl.h>
#include <signal.h>

struct check {
	const char *name;
	void (*run)(void);
};

/* Each ends with a NULL name. */
extern const struct check identity_checks[], process_checks[], signal_checks[], file_checks[],
	memory_checks[], time_checks[];

/* Ends the check: as skipped if the kernel lacks the call, or else as failed. */
_Noreturn void give_up(const char *text, const char *file, int line);

#define CHECK(condition) \
	(errno = 0, (condition) ? (void)0 : give_up(#condition, __FILE__, __LINE__))
#define CHECK_ERROR(call, error) CHECK((long)(call) == -1 && errno == (error))
