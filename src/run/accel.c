/* SPDX-License-Identifier: GPL-2.0-or-later */
/* KVM can open and claim to be on, yet run no guest. So only a boot is believed. */
#include "internal.h"

#define KIND "kvm"
#define PROBLEM "problem" /* empty if KVM works */
/* KVM gets this many seconds more than twice what emulation took. */
#define GRACE 2.0

typedef struct {
	const LabEnv *env;
	const LabBootSet *set;
	const LabRunner *runner;
	const char *mmu; /* or NULL */
} Test;

/* Boots the baseline into a command that does nothing. */
static LabTrial *boot(const Test *test, const char *accel, double patience, GError **error)
{
	g_autoptr(LabCase) spec = lab_case_copy(test->set->group->scenario->cases->pdata[0]);
	g_autofree char *dir = lab_plan_scratch(test->env, "kvm-test", error);

	if (!dir)
		return NULL;
	lab_text_set(&spec->run, "true");
	lab_text_set(&spec->setup, NULL);
	g_clear_pointer(&spec->measure, lab_measure_free);
	lab_requires_free(spec->requires);
	spec->requires = lab_requires_new();
	g_ptr_array_set_size(spec->evidence, 0);
	g_ptr_array_set_size(spec->collect, 0);
	gint64 page_size = spec->machine->page_size;

	/* A plain machine: this is about the host, and is remembered for other scenarios. */
	lab_machine_free(spec->machine);
	spec->machine = lab_machine_new();
	spec->machine->cpus = 1;
	spec->machine->page_size = page_size;
	spec->machine->mmu = g_strdup(test->mmu);
	spec->machine->memory = 512 * LAB_MIB;
	spec->machine->boot_timeout = patience;
	spec->profile->timeout_scale = 1;
	g_autoptr(LabTrial) trial =
		lab_plan_trial(test->set->group, test->runner, spec, 0, 0, LAB_MODE_PLAIN, 0);
	LabTrialSetup setup = lab_boot_set_trial_setup(test->set, test->runner, spec, trial);

	lab_text_set(&trial->accel, accel);
	setup.dir = dir;
	gboolean ran = lab_trial_execute_alone(test->env, test->runner, &setup, trial, error);

	lab_remove(dir, NULL);
	return ran ? g_steal_pointer(&trial) : NULL;
}

static gboolean try_kvm(const char *dir, void *data, GError **error)
{
	const Test *test = data;
	g_autofree char *path = g_build_filename(dir, PROBLEM, NULL);
	LAB_STEP(test->env, "Trying KVM with a test boot");
	g_autoptr(LabTrial) emulated = boot(test, "tcg", LAB_DEFAULT_BOOT_TIMEOUT / 2, error);

	if (!emulated)
		return FALSE;
	if (emulated->end != LAB_END_FINISHED)
		return lab_fail(error, LAB_ERROR_NOT_FOUND,
				"the baseline did not boot to test KVM with");
	g_autoptr(LabTrial) native = boot(test, "kvm", GRACE + 2 * emulated->seconds, error);

	if (!native)
		return FALSE;
	g_autofree char *problem =
		g_strdup_printf("a test boot under KVM failed: %s", native->problem ?: "");

	return lab_file_write(path, native->end == LAB_END_FINISHED ? "" : problem, -1, error);
}

/* A host may have KVM for one page size or MMU and not for another. */
static char *key_of(const LabRunner *runner, const LabMachine *machine)
{
	g_autoptr(LabKey) key = lab_key_new(runner->emulator->identity);
	g_autofree char *pages = lab_format_size(machine->page_size);

	lab_key_add(key, pages, machine->mmu);
	return lab_key_text(key);
}

/* Why KVM cannot be used for that machine: empty if it can, and NULL on failure. */
static char *machine_problem(const LabEnv *env, const LabBootSet *set, const LabRunner *runner,
			     const LabMachine *machine, GError **error)
{
	g_autofree char *key = key_of(runner, machine);
	g_autoptr(GError) cause = NULL;

	if (runner->emulator->kvm_problem)
		return g_strdup(runner->emulator->kvm_problem);
	if (!lab_boot_set_can_boot(set, 0))
		return g_strdup("there is no baseline to test KVM with");
	g_autofree char *dir = lab_cache_get(env, KIND, key, try_kvm,
					     &(Test){ env, set, runner, machine->mmu }, &cause);

	if (g_error_matches(cause, LAB_ERROR, LAB_ERROR_NOT_FOUND) ||
	    lab_pool_host_note_loss(env, runner->pool_host, cause))
		return g_strdup(cause->message);
	if (!dir) {
		g_propagate_error(error, g_steal_pointer(&cause));
		return NULL;
	}
	g_autofree char *path = g_build_filename(dir, PROBLEM, NULL);

	return lab_file_read(path, LAB_MIB, NULL, error);
}

/* The same for all of the set's machines, which share their page size. */
static char *kvm_problem(const LabEnv *env, const LabBootSet *set, const LabRunner *runner,
			 GError **error)
{
	g_autoptr(LabStrings) tried = lab_strings_new();

	LAB_EACH (const LabCase, spec, set->group->scenario->cases) {
		if (lab_strings_contain(tried, spec->machine->mmu ?: ""))
			continue;
		g_autofree char *problem = machine_problem(env, set, runner, spec->machine, error);

		if (!problem || *problem)
			return g_steal_pointer(&problem);
		lab_strings_add(tried, spec->machine->mmu ?: "", NULL);
	}
	return g_strdup("");
}

static gboolean names_a_cpu(const LabScenario *scenario)
{
	LAB_EACH (const LabCase, spec, scenario->cases)
		if (spec->machine->cpu &&
		    !g_strv_contains(LAB_ARGV("host", "max"), spec->machine->cpu))
			return TRUE;
	return FALSE;
}

/* Marks the runners that have KVM. Gives "" if any has, else the reason, or NULL on failure. */
static char *test_runners(const LabEnv *env, LabBootSet *set, GError **error)
{
	g_autofree char *first = NULL;

	LAB_EACH (LabRunner, runner, set->runners) {
		g_autofree char *problem = kvm_problem(env, set, runner, error);

		if (!problem)
			return NULL;
		runner->kvm = !*problem;
		if (!first || runner->kvm)
			lab_text_set(&first, problem);
	}
	return g_steal_pointer(&first);
}

/* Records the accelerator, and the emulator versions of the hosts that have it. */
static gboolean choose(LabBootSet *set, gboolean kvm, const char *reason)
{
	g_autoptr(LabStrings) versions = lab_strings_new();

	LAB_EACH (const LabRunner, runner, set->runners)
		if (runner->kvm == kvm)
			lab_strings_add_unique(versions, runner->emulator->version);
	g_free(set->group->emulator);
	set->group->emulator = lab_strings_join(versions, ", ");
	lab_text_set(&set->group->accel, kvm ? "kvm" : "tcg");
	lab_text_set(&set->group->accel_reason, reason);
	return TRUE;
}

static gboolean may_have_kvm(const LabBootSet *set)
{
	LAB_EACH (const LabRunner, runner, set->runners)
		if (!runner->emulator->kvm_problem)
			return TRUE;
	return FALSE;
}

gboolean lab_accel_choose(const LabEnv *env, LabBootSet *set, GError **error)
{
	gboolean insist = g_str_equal(env->accel, "kvm");

	if (g_str_equal(env->accel, "tcg"))
		return choose(set, FALSE, "the settings ask for it");
	if (!insist && may_have_kvm(set) && names_a_cpu(set->group->scenario))
		return choose(set, FALSE, "the scenario names a CPU model");
	g_autofree char *problem = test_runners(env, set, error);

	if (!problem)
		return FALSE;
	if (*problem && insist)
		return lab_fail(error, LAB_ERROR_FAILED,
				"KVM was asked for, but %s; try --accel auto", problem);
	for (guint i = set->runners->len; insist && i--;)
		if (!((LabRunner *)set->runners->pdata[i])->kvm)
			g_ptr_array_remove_index(set->runners, i);
	return choose(set, !*problem, *problem ? problem : "a test boot showed that it works");
}

gboolean lab_accel_restore(const LabEnv *env, LabBootSet *set, GError **error)
{
	if (!g_str_equal(set->group->accel, "kvm") || g_str_equal(env->accel, "tcg"))
		return TRUE;
	g_autofree char *problem = test_runners(env, set, error);

	return problem != NULL;
}

void lab_run_forget_kvm(const LabEnv *env)
{
	g_autofree char *dir = g_build_filename(env->cache_dir, KIND, NULL);
	g_autoptr(LabStrings) names = lab_dir_list(dir, NULL) ?: lab_strings_new();

	/* The entries themselves stay, as other runs may be reading or filling them. */
	LAB_EACH (const char, name, names) {
		g_autofree char *entry = g_build_filename(dir, name, NULL);

		lab_cache_drop(entry);
	}
}
