/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The hosts that a run may put guests on. */
#include "internal.h"

#define EMULATOR_MEMORY (128 * LAB_MIB)

static const LabHost embedded = { .name = "embedded" };

static void pool_host_free(void *data)
{
	LabPoolHost *pool_host = data;

	g_free(pool_host->lease_dir);
	g_free(pool_host->problem);
	g_free(pool_host);
}

static void add_host(const LabEnv *env, LabHostPool *pool, const LabHost *host)
{
	LabPoolHost *pool_host = g_new0(LabPoolHost, 1);

	pool_host->host = host;
	pool_host->slots = host && host->slots ? host->slots : env->jobs;
	pool_host->lease_dir = host && host->slots ? lab_vm_lease_dir(env, host) : NULL;
	g_ptr_array_add(pool, pool_host);
}

LabHostPool *lab_host_pool_new(const LabEnv *env)
{
	LabHostPool *pool = g_ptr_array_new_with_free_func(pool_host_free);

	if (g_str_equal(lab_env_backend(env), "qemu"))
		add_host(env, pool, NULL);
	else if (!env->hosts->len)
		add_host(env, pool, &embedded);
	else
		LAB_EACH (const LabHost, host, env->hosts)
			add_host(env, pool, host);
	/* A host that is down is found out when it is probed. */
	LAB_EACH (const LabPoolHost, pool_host, pool) {
		int reaped = lab_vm_reap(env, pool_host->host, NULL);

		if (reaped > 0)
			lab_note(env, "Ended %d leftover guest%s on %s", reaped,
				 reaped > 1 ? "s" : "", lab_pool_host_name(pool_host));
	}
	return pool;
}

const char *lab_pool_host_name(const LabPoolHost *pool_host)
{
	return pool_host->host ? pool_host->host->name : NULL;
}

gboolean lab_pool_host_is_lost(const LabPoolHost *pool_host)
{
	return g_atomic_pointer_get(&pool_host->problem) != NULL;
}

gboolean lab_pool_host_note_loss(const LabEnv *env, LabPoolHost *pool_host, const GError *cause)
{
	if (!g_error_matches(cause, LAB_ERROR, LAB_ERROR_HOST_LOST))
		return FALSE;
	char *problem = g_strdup_printf("the host %s dropped out: %s",
					lab_pool_host_name(pool_host), cause->message);

	if (g_atomic_pointer_compare_and_exchange(&pool_host->problem, NULL, problem))
		lab_note(env, "Going on without the host %s: %s", lab_pool_host_name(pool_host),
			 cause->message);
	else
		g_free(problem);
	return TRUE;
}

LabLease *lab_pool_host_lease(const LabEnv *env, const LabPoolHost *pool_host, const LabCase *spec,
			      const LabTrial *trial, GError **error)
{
	gint64 memory = spec->machine->memory + EMULATOR_MEMORY;
	/* Counting instructions takes one thread. Other guests idle for much of their life. */
	gint64 cores = lab_case_on_instruction_clock(spec, trial->accel, trial->mode) ?
			       1 :
			       MAX(1, spec->machine->cpus / 2);

	if (trial->mode == LAB_MODE_WALL)
		cores = LAB_LEASE_ALONE;
	if (pool_host->lease_dir && trial->host)
		return lab_lease_take_in(env, pool_host->lease_dir, pool_host->slots, cores, error);
	LAB_EACH (const LabDevice, device, spec->machine->devices)
		memory += device->size;
	return lab_lease_take(env, cores, memory, error);
}
