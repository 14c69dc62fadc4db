/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whose guest is next. */
#include "lease-table.h"

#include <sys/inotify.h>

/* What a lease must fit beside. */
typedef struct {
	gint64 cores, memory_mib;
	gint64 own_cores; /* of those, its own process's */
	gint64 host_cores, host_memory_mib;
	gint64 starved_builds;
	const LabLeaseRow *alone;    /* a wall-clock round among them, or NULL */
	const LabLeaseRow *somebody; /* one of them, another process's if there is one; or NULL */
} Load;

static gint64 cores_of(const GArray *rows, LabHolder holder)
{
	gint64 cores = 0;

	LAB_EACH_ROW (row, rows)
		if (row->state == LAB_ROW_HELD && row->kind != LAB_ROW_BUILD &&
		    lab_holder_equal(row->holder, holder))
			cores += row->cores;
	return cores;
}

static gboolean is_older(const LabLeaseRow *a, const LabLeaseRow *b)
{
	return a->since != b->since ? a->since < b->since : a->number < b->number;
}

/* The process that has the fewest cores goes first, and among equals whoever came first. */
static gboolean is_ahead(const GArray *rows, const LabLeaseRow *other, const LabLeaseRow *own)
{
	gint64 lead = cores_of(rows, own->holder) - cores_of(rows, other->holder);

	return lead && other->kind != LAB_ROW_BUILD ? lead > 0 : is_older(other, own);
}

/* What is held, and while `own` waits, what is to be served before it. */
static Load load_for(const GArray *rows, const LabLeaseRow *own)
{
	Load load = { .host_cores = own->host_cores, .host_memory_mib = own->host_memory_mib };

	LAB_EACH_ROW (row, rows) {
		gboolean mine = lab_holder_equal(row->holder, own->holder);

		load.host_cores = MAX(load.host_cores, row->host_cores);
		load.host_memory_mib = MAX(load.host_memory_mib, row->host_memory_mib);
		load.starved_builds += row->starved;
		if (row->state != LAB_ROW_HELD &&
		    (own->state == LAB_ROW_HELD || !is_ahead(rows, row, own)))
			continue;
		if (row->kind == LAB_ROW_BUILD && own->kind != LAB_ROW_ALONE)
			continue;
		load.cores += row->cores;
		load.memory_mib += row->memory_mib;
		load.own_cores += mine ? row->cores : 0;
		load.alone = row->kind == LAB_ROW_ALONE ? row : load.alone;
		load.somebody = mine && load.somebody ? load.somebody : row;
	}
	return load;
}

/* What the lease has to wait for, or NULL. */
static const char *lack(const Load *load, const LabLeaseRow *own)
{
	gint64 cores = load->host_cores - MIN(load->starved_builds, load->host_cores / 2);

	if (!load->somebody)
		return NULL;
	if (load->alone)
		return "a wall-clock round";
	if (own->kind == LAB_ROW_ALONE)
		return "guests or a build running";
	if (load->cores + own->cores > cores || load->own_cores + own->cores > own->host_cores)
		return "the cores";
	return load->memory_mib + own->memory_mib > load->host_memory_mib ? "the memory" : NULL;
}

/* A wait for the process's own guests is its work going on, and is not worth a word. */
static gboolean fits(const LabEnv *env, const LabLease *lease, LabStep **step)
{
	g_autoptr(GArray) rows = lab_lease_others(lease);
	Load load = load_for(rows, &lease->row);
	const char *what = lack(&load, &lease->row);

	if (!what || !step)
		return !what;
	LabHolder holder = (load.alone ?: load.somebody)->holder;

	if (lab_holder_equal(holder, lease->row.holder) || cores_of(rows, lease->row.holder)) {
		g_clear_pointer(step, lab_step_end);
		return FALSE;
	}
	g_autofree char *who = lab_holder_describe(holder);

	*step = *step ?: lab_step_begin(env, "Waiting for the host");
	lab_step_detail(*step, "%s has %s", who, what);
	return FALSE;
}

/* Each time that a process is served, its other rows go to the back of the queue. */
static void stand_behind_own(LabLease *lease)
{
	g_autoptr(GArray) rows = lab_lease_others(lease);
	gint64 since = lease->row.since;

	LAB_EACH_ROW (row, rows)
		if (row->state == LAB_ROW_HELD && row->kind != LAB_ROW_BUILD &&
		    row->since >= since && lab_holder_equal(row->holder, lease->row.holder))
			since = g_get_monotonic_time();
	if (since == lease->row.since)
		return;
	lease->row.since = since;
	lab_lease_publish(lease, LAB_ROW_WAITING);
}

static gboolean try_to_take(const LabEnv *env, LabLease *lease, LabStep **step)
{
	stand_behind_own(lease);
	if (!fits(env, lease, step))
		return FALSE;
	gint64 since = lease->row.since;

	lease->row.since = g_get_monotonic_time();
	lab_lease_publish(lease, LAB_ROW_HELD);
	if (fits(env, lease, NULL))
		return TRUE;
	lease->row.since = since;
	lab_lease_publish(lease, LAB_ROW_WAITING);
	return FALSE;
}

LabLease *lab_lease_take(const LabEnv *env, gint64 cores, gint64 memory, GError **error)
{
	g_autoptr(LabLease) lease =
		lab_lease_enter(env, cores == LAB_LEASE_ALONE ? LAB_ROW_ALONE : LAB_ROW_GUEST,
				cores, memory, error);
	g_autoptr(LabStep) step = NULL;

	if (!lease || try_to_take(env, lease, &step))
		return g_steal_pointer(&lease);
	g_auto(LabWaiter) waiter = lab_waiter_begin(env, lease->path, IN_MODIFY | IN_CLOSE_WRITE);

	while (lab_waiter_wait(&waiter, error))
		if (try_to_take(env, lease, &step))
			return g_steal_pointer(&lease);
	return NULL;
}
