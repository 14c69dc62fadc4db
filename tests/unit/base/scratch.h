/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "lab/base.h"

/* An environment whose cache and leases lie in a folder of the test's own. */
typedef struct {
	char *dir;
	LabEnv *env;
} Scratch;

static inline void scratch_open(Scratch *scratch, gconstpointer unused)
{
	scratch->dir = g_dir_make_tmp("labctl test, é-XXXXXX", NULL);
	scratch->env = lab_env_new();
	lab_text_set(&scratch->env->cache_dir, scratch->dir);
	g_free(scratch->env->state_dir);
	scratch->env->state_dir = g_build_filename(scratch->dir, "state", NULL);
	g_free(scratch->env->lease_dir);
	scratch->env->lease_dir = g_build_filename(scratch->dir, "leases", NULL);
}

static inline void scratch_close(Scratch *scratch, gconstpointer unused)
{
	g_assert_true(lab_remove(scratch->dir, NULL));
	lab_env_free(scratch->env);
	g_free(scratch->dir);
}

#define THREADS 8

static inline void in_threads(GThreadFunc function, void *shared)
{
	GThread *threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		threads[i] = g_thread_new("test", function, shared);
	for (int i = 0; i < THREADS; i++)
		g_thread_join(threads[i]);
}

#define SCRATCH_TEST(name, function) \
	g_test_add(name, Scratch, NULL, scratch_open, function, scratch_close)
