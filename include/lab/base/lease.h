/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Leases on the host's cores and memory. docs/sharing.md gives the rules. */
#pragma once

#include "lab/base/env.h"

/* A guest's share of the host, held against all of the lab's processes until its holder ends. */
typedef struct LabLease LabLease;
#define LAB_LEASE_ALONE G_MAXINT64 /* as `cores`: nothing else of the lab runs meanwhile */

/* Waits its turn. More than the host has is cut to what it has. Never hold two at once. */
LabLease *lab_lease_take(const LabEnv *env, gint64 cores, gint64 memory, GError **error);
/*
 * The same on another host with `slots` cores, whose leases are in `subfolder` of the lease folder.
 */
LabLease *lab_lease_take_in(const LabEnv *env, char *subfolder, gint64 slots, gint64 cores,
			    GError **error);
/* FALSE if the host was to be alone, and others went ahead because this process was stopped. */
gboolean lab_lease_was_kept(const LabLease *lease);
void lab_lease_release(LabLease *lease);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LabLease, lab_lease_release)

/* Whether leases can be taken. It waits for nobody. */
gboolean lab_leases_check(const LabEnv *env, GError **error);
/* The cores that guests and builds use, by the leases in `folder`. It waits for nobody. */
gint64 lab_leases_count_cores(const char *folder);
