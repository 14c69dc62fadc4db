/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One file in the lease folder has a row for each lease that is held or waited for. A row counts
 * while its owner has a record lock on it, so it ends with that process.
 *
 * There is no lock on the whole, which a stopped process could keep. Instead, whoever takes a lease
 * marks its row as held, reads the table again, and steps back if another has done the same.
 */
#pragma once

#include "holder.h"

typedef enum {
	LAB_ROW_FREE,
	LAB_ROW_WAITING, /* for a build: paused */
	LAB_ROW_HELD,
} LabRowState;

typedef enum {
	LAB_ROW_GUEST,
	LAB_ROW_ALONE,
	LAB_ROW_BUILD,
} LabRowKind;

/* All of a host's labctls read this. Another layout needs another name for the file. */
typedef struct {
	LabHolder holder;
	gint64 since;  /* on the monotonic clock: when it joined the queue, or was served */
	gint32 number; /* in the table */
	gint32 cores;
	gint32 memory_mib;
	gint32 host_cores; /* as its owner sees the host */
	gint32 host_memory_mib;
	guint8 kind;
	guint8 starved; /* a build that guests are to leave a core */
	guint8 state;
	guint8 overtaken; /* written by others, who found its owner stopped */
} LabLeaseRow;

struct LabLease {
	char *path;
	int fd;
	off_t place;
	LabLeaseRow row;
};

/* Enters a waiting row. */
LabLease *lab_lease_enter(const LabEnv *env, LabRowKind kind, gint64 cores, gint64 memory,
			  GError **error);
/* Writes lease->row to the table, with this state. */
void lab_lease_publish(LabLease *lease, LabRowState state);
/* The other rows, as LabLeaseRow. Those of stopped processes are left out. */
GArray *lab_lease_others(const LabLease *lease);

#define LAB_EACH_ROW(row, rows)                                          \
	for (const LabLeaseRow *row = (const LabLeaseRow *)(rows)->data; \
	     (rows)->len && (row) < (const LabLeaseRow *)(rows)->data + (rows)->len; (row)++)
