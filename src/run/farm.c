/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The hosts that a run may put guests on. */
#include "internal.h"

#include <sys/stat.h>

#define EMULATOR_MEMORY (128 * LAB_MIB)

static const LabHost embedded = { .name = "embedded" };

static void place_free(void *data)
{
	LabPlace *place = data;

	g_free(place->lease_dir);
	g_free(place->problem);
	g_free(place);
}

static void add_place(const LabEnv *env, LabFarm *farm, const LabHost *host)
{
	LabPlace *place = g_new0(LabPlace, 1);

	place->host = host;
	place->slots = host && host->slots ? host->slots : env->jobs;
	place->lease_dir = host && host->slots ? lab_vm_lease_dir(env, host) : NULL;
	g_ptr_array_add(farm, place);
}

LabFarm *lab_farm_new(const LabEnv *env)
{
	LabFarm *farm = g_ptr_array_new_with_free_func(place_free);

	if (g_str_equal(lab_env_backend(env), "qemu"))
		add_place(env, farm, NULL);
	else if (!env->hosts->len)
		add_place(env, farm, &embedded);
	else
		LAB_EACH (const LabHost, host, env->hosts)
			add_place(env, farm, host);
	/* A host that is down is found out when it is probed. */
	LAB_EACH (const LabPlace, place, farm) {
		int reaped = lab_vm_reap(env, place->host, NULL);

		if (reaped > 0)
			lab_note(env, "Ended %d leftover guest%s on %s", reaped,
				 reaped > 1 ? "s" : "", lab_place_name(place));
	}
	return farm;
}

const char *lab_place_name(const LabPlace *place)
{
	return place->host ? place->host->name : NULL;
}

gboolean lab_place_is_lost(const LabPlace *place)
{
	return g_atomic_pointer_get(&place->problem) != NULL;
}

gboolean lab_place_note_loss(const LabEnv *env, LabPlace *place, const GError *cause)
{
	if (!g_error_matches(cause, LAB_ERROR, LAB_ERROR_HOST_LOST))
		return FALSE;
	char *problem = g_strdup_printf("the host %s dropped out: %s", lab_place_name(place),
					cause->message);

	if (g_atomic_pointer_compare_and_exchange(&place->problem, NULL, problem))
		lab_note(env, "Going on without the host %s: %s", lab_place_name(place),
			 cause->message);
	else
		g_free(problem);
	return TRUE;
}

LabLease *lab_place_lease(const LabEnv *env, const LabPlace *place, const LabCase *spec,
			  LabMode mode, GError **error)
{
	gint64 memory = spec->machine->memory + EMULATOR_MEMORY;
	/* Counting instructions takes one thread. Other guests idle for much of their life. */
	gint64 cores = mode == LAB_MODE_INSTRUCTIONS ? 1 : MAX(1, spec->machine->cpus / 2);
	LabEnv there = *env;

	LAB_EACH (const LabDevice, device, spec->machine->devices)
		memory += device->size;
	if (place->lease_dir) {
		/* It lies in the folder that all users share, which may not be there yet. */
		if (mkdir(env->lease_dir, 0777) == 0)
			chmod(env->lease_dir, 01777);
		there.lease_dir = place->lease_dir;
		there.jobs = place->slots;
		memory = 0;
	}
	return lab_lease_take(&there, mode == LAB_MODE_WALL ? LAB_LEASE_ALONE : cores, memory,
			      error);
}
