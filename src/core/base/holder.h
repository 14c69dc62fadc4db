/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The process behind a lock or a lease. */
#pragma once

#include "lab/base.h"

typedef struct {
	gint64 pid;	   /* 0 if it is unknown */
	guint64 namespace; /* in which that number means it */
} LabHolder;

LabHolder lab_holder_self(void);
gboolean lab_holder_equal(LabHolder a, LabHolder b);
/* As by Ctrl-Z. FALSE for one that this process cannot see. */
gboolean lab_holder_is_stopped(LabHolder holder);
/* For people: "alice's `labctl run demo` (process 4711)". */
char *lab_holder_describe(LabHolder holder);

/* Waits for a change to a file, looking again now and then for those that no event tells of. */
typedef struct {
	const LabEnv *env;
	int events;
	int cancel;
	int pause_ms;
} LabWaiter;

LabWaiter lab_waiter_begin(const LabEnv *env, const char *path, guint32 inotify_mask);
gboolean lab_waiter_wait(LabWaiter *waiter, GError **error);
void lab_waiter_end(LabWaiter *waiter);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LabWaiter, lab_waiter_end)
