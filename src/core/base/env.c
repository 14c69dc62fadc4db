/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cache.h"

#include <sched.h>
#include <unistd.h>

/* A program that runs from its build folder uses the data of its checkout. */
static void locate_data(LabEnv *env)
{
	g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
	g_autofree char *dir = g_path_get_dirname(self ? self : ".");
	gboolean in_build =
		g_str_equal(dir, LAB_BUILD_DIR) || g_str_has_prefix(dir, LAB_BUILD_DIR "/");

	env->data_dir = g_strdup(in_build ? LAB_SOURCE_DIR : LAB_DATA_DIR);
	env->agent_dir = g_strdup(in_build ? LAB_BUILD_DIR "/src/guest/agent" : LAB_AGENT_DIR);
	env->plugin_dir = g_strdup(in_build ? LAB_BUILD_DIR "/src/guest/plugin" : LAB_AGENT_DIR);
	env->program_dir = g_strdup(in_build ? LAB_BUILD_DIR : dir);
	env->helper_dir = g_strdup(in_build ? LAB_BUILD_DIR : LAB_AGENT_DIR);
}

static void host_free(void *data)
{
	LabHost *host = data;

	g_free(host->name);
	g_free(host->uri);
	g_free(host);
}

void lab_env_add_host(LabEnv *env, const char *name, const char *uri, gint64 slots)
{
	LabHost host = { g_strdup(name), g_strdup(uri), slots };

	g_ptr_array_add(env->hosts, g_memdup2(&host, sizeof(host)));
}

const char *lab_env_backend(const LabEnv *env)
{
	return env->backend ?: env->hosts->len ? "libvirt" : "qemu";
}

/* A container's limit: the first number in the file over the second, if any. 0 for none. */
static gint64 cgroup_limit(const char *path)
{
	g_autofree char *text = lab_file_read(path, LAB_KIB, NULL, NULL);
	char *rest;

	if (!text)
		return 0;
	gint64 amount = g_ascii_strtoll(text, &rest, 10),
	       period = MAX(1, g_ascii_strtoll(rest, NULL, 10));

	return (amount + period - 1) / period;
}

static void measure_host(LabEnv *env)
{
	gint64 cores = cgroup_limit("/sys/fs/cgroup/cpu.max");
	gint64 memory = cgroup_limit("/sys/fs/cgroup/memory.max");
	gint64 installed = (gint64)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
	cpu_set_t allowed;

	env->jobs = sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ?
			    CPU_COUNT(&allowed) :
			    (int)g_get_num_processors();
	env->jobs = cores > 0 ? MIN(cores, env->jobs) : env->jobs;
	env->memory = (memory > 0 ? MIN(memory, installed) : installed) / 4 * 3;
}

LabEnv *lab_env_new(void)
{
	LabEnv *env = g_new0(LabEnv, 1);

	env->cache_dir = g_build_filename(g_get_user_cache_dir(), "labctl", NULL);
	env->state_dir = g_build_filename(g_get_user_state_dir(), "labctl", NULL);
	/* Not TMPDIR, which differs between the users and jobs that must share it. */
	env->lease_dir = g_strdup("/tmp/labctl-leases");
	locate_data(env);
	measure_host(env);
	env->accel = g_strdup("auto");
	env->hosts = g_ptr_array_new_with_free_func(host_free);
	env->arch_settings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	env->cache_limit = 30 * LAB_GIB;
	env->ccache = TRUE;
	env->share = g_strdup("off");
	env->sandbox = TRUE;
	env->debian_suite = g_strdup("bookworm");
	env->cancel = g_cancellable_new();
	env->holds = lab_holds_new();
	return env;
}

void lab_env_free(LabEnv *env)
{
	char *texts[] = { env->cache_dir,     env->state_dir,	 env->lease_dir,
			  env->data_dir,      env->agent_dir,	 env->program_dir,
			  env->helper_dir,    env->accel,	 env->backend,
			  env->debian_mirror, env->debian_suite, env->plugin_dir,
			  env->ccache_remote, env->share };

	for (gsize i = 0; i < G_N_ELEMENTS(texts); i++)
		g_free(texts[i]);
	g_clear_pointer(&env->services, env->free_services);
	g_free(env->sharing);
	g_ptr_array_unref(env->hosts);
	g_hash_table_unref(env->arch_settings);
	g_object_unref(env->cancel);
	lab_holds_free(env->holds);
	g_clear_pointer(&env->progress, lab_progress_free);
	g_free(env);
}

gboolean lab_env_check(const LabEnv *env, GError **error)
{
	if (g_cancellable_is_cancelled(env->cancel))
		return lab_fail(error, LAB_ERROR_CANCELLED, "interrupted");
	return TRUE;
}

static void relay(GCancellable *from, void *to)
{
	g_cancellable_cancel(to);
}

gulong lab_env_own_cancel(LabEnv *copy)
{
	GCancellable *outer = copy->cancel;

	copy->cancel = g_cancellable_new();
	return g_cancellable_connect(outer, G_CALLBACK(relay), copy->cancel, NULL);
}

double lab_now(void)
{
	return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}
