/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Names, seeds, and the split of scenarios into groups that share kernels. */
#include "internal.h"

#include "lab/git.h"

#include <sys/utsname.h>

#define SEED_DIGITS 8

char *lab_plan_name(const char *what)
{
	g_autoptr(GDateTime) now = g_date_time_new_now_utc();
	g_autofree char *time = g_date_time_format(now, "%Y%m%d-%H%M%S");
	g_autofree char *slug = lab_text_slug(what);

	return g_strdup_printf("%s-%s-%04x", time, slug, g_random_int() & 0xffff);
}

char *lab_plan_scratch(const LabEnv *env, const char *what, GError **error)
{
	g_autofree char *name = lab_plan_name(what);
	g_autofree char *dir = g_build_filename(env->state_dir, "guests", name, NULL);

	lab_cache_hold(env, dir);
	return lab_dir_make(dir, error) ? g_steal_pointer(&dir) : NULL;
}

static char *timestamp(void)
{
	g_autoptr(GDateTime) now = g_date_time_new_now_utc();

	return g_date_time_format(now, "%FT%TZ");
}

static void describe_host(const LabEnv *env, GPtrArray *host)
{
	g_autofree char *cpuinfo = lab_file_read("/proc/cpuinfo", 16 * LAB_MIB, NULL, NULL);
	g_autofree char *cores = g_strdup_printf("%" G_GINT64_FORMAT, env->jobs);
	const char *line = cpuinfo ? strstr(cpuinfo, "model name") : NULL;
	const char *model = line ? strstr(line, ": ") : NULL;
	struct utsname system = { 0 };

	uname(&system);
	g_autofree char *cpu = model ? g_strndup(model + 2, strcspn(model + 2, "\n")) : NULL;

	lab_pairs_set(host, "name", system.nodename);
	lab_pairs_set(host, "kernel", system.release);
	lab_pairs_set(host, "cpu", cpu ?: system.machine);
	lab_pairs_set(host, "cores", cores);
}

static gboolean share_kernels(const LabCase *a, const LabCase *b)
{
	return g_str_equal(a->profile->name, b->profile->name) &&
	       a->machine->page_size == b->machine->page_size;
}

static gboolean has_group(const LabPlan *plan, const char *id)
{
	LAB_EACH (const LabGroup, group, plan->groups)
		if (g_str_equal(group->id, id))
			return TRUE;
	return FALSE;
}

static LabGroup *add_group(const LabEnv *env, LabPlan *plan, const LabGroup *asked,
			   const LabCase *spec)
{
	LabGroup *group = lab_group_copy(asked);
	g_autofree char *name = lab_text_slug(asked->scenario->name);
	g_autofree char *profile = lab_text_slug(spec->profile->name);
	g_autofree char *stem = g_strjoin("-", name, asked->scenario->arch, profile, NULL);

	lab_text_set(&group->id, stem);
	for (int n = 2; has_group(plan, group->id); n++) {
		g_free(group->id);
		group->id = g_strdup_printf("%s-%d", stem, n);
	}
	lab_text_set(&group->backend, lab_env_backend(env));
	lab_text_set(&group->accel, "tcg");
	lab_text_set(&group->accel_reason, "no guest was started");
	g_ptr_array_set_size(group->scenario->cases, 0);
	g_ptr_array_add(plan->groups, group);
	return group;
}

static void split(const LabEnv *env, LabPlan *plan, const LabGroup *asked)
{
	g_autoptr(GPtrArray) made = g_ptr_array_new();

	LAB_EACH (const LabCase, spec, asked->scenario->cases) {
		LabGroup *home = NULL;

		LAB_EACH (LabGroup, group, made)
			if (share_kernels(group->scenario->cases->pdata[0], spec))
				home = group;
		if (!home) {
			home = add_group(env, plan, asked, spec);
			g_ptr_array_add(made, home);
		}
		g_ptr_array_add(home->scenario->cases, lab_case_copy(spec));
	}
}

LabPlan *lab_plan_make(const LabEnv *env, const LabRunRequest *request)
{
	const LabGroup *first = request->groups->pdata[0];
	const LabRunCaller *caller = request->caller;
	LabPlan *plan = lab_plan_new();

	plan->format = LAB_RUN_FORMAT;
	plan->id = caller ? g_strdup(caller->id) :
			    lab_plan_name(request->series ? "check" : first->scenario->name);
	plan->version = g_strdup(LAB_VERSION);
	plan->created = timestamp();
	lab_strings_extend(plan->command, request->command);
	plan->cwd = caller ? g_strdup(caller->cwd) : g_get_current_dir();
	describe_host(env, plan->host);
	plan->tester = caller ? g_strdup(caller->tester) : lab_git_identity(env);
	plan->seed = request->seed ?: g_random_int_range(1, G_MAXINT32);
	plan->aa = request->aa;
	plan->cold = env->cold || request->probe;
	plan->coverage = request->coverage || (request->series && request->series->reach > 0);
	plan->probe = request->probe != NULL;
	plan->series = lab_series_copy(request->series);
	LAB_EACH (const LabGroup, asked, request->groups)
		split(env, plan, asked);
	return plan;
}

/* The side is no part of it: a pair shares its seed. */
static gint64 seed_of(gint64 run_seed, const LabTrial *trial)
{
	g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT " %d %d %s", run_seed,
						(int)trial->mode, (int)trial->round, trial->label);
	g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);

	sum[SEED_DIGITS] = '\0';
	return g_ascii_strtoll(sum, NULL, 16) & G_MAXINT32;
}

LabTrial *lab_plan_trial(const LabGroup *group, const LabRunner *runner, const LabCase *spec,
			 gint64 run_seed, guint side, LabMode mode, gint64 round)
{
	gboolean counted = lab_case_on_instruction_clock(spec, group->accel, mode);
	gboolean here = mode == LAB_MODE_COVERAGE || mode == LAB_MODE_BREAKDOWN;
	LabTrial *trial = lab_trial_new();

	trial->group = g_strdup(group->id);
	trial->label = g_strdup(spec->label);
	trial->side = side;
	trial->mode = mode;
	trial->round = round;
	trial->seed = seed_of(run_seed, trial);
	trial->accel = g_strdup(runner->kvm && !counted && !here ? "kvm" : "tcg");
	trial->host = here ? NULL : g_strdup(lab_pool_host_name(runner->pool_host));
	trial->marker = g_strdup_printf("%08x%08x", g_random_int(), g_random_int());
	trial->started = timestamp();
	return trial;
}
