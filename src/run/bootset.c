/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Builds a group's kernels, tests and initramfs images. */
#include "internal.h"

#include "lab/collections.h"

/* Called before the build too, since a disk adds to what the machines need. */
static gboolean gather_needs(const LabEnv *env, LabBootSet *set, GError **error)
{
	LabScenario *scenario = set->group->scenario;

	g_ptr_array_set_size(set->needed, 0);
	g_ptr_array_set_size(set->modules, 0);
	lab_image_find_packages(scenario);
	set->modprobe = set->modprobe ?: lab_image_modprobe_words(scenario);
	LAB_EACH (const LabProgram, program, scenario->programs)
		if (program->module)
			lab_strings_add_unique(set->needed, "CONFIG_MODULES=y");
	LAB_EACH (const LabCase, spec, scenario->cases) {
		LAB_EACH (const char, option, spec->machine->config)
			lab_strings_add_unique(set->needed, option);
		LAB_EACH (const char, module, spec->machine->modules)
			lab_strings_add_unique(set->modules, module);
	}
	if (scenario->packages->len && !set->sysroot)
		set->sysroot = lab_image_sysroot(env, scenario, error);
	return !scenario->packages->len || set->sysroot;
}

LabKernelRequest lab_boot_set_request(const LabBootSet *set, const LabSide *side)
{
	const LabScenario *scenario = set->group->scenario;

	return (LabKernelRequest){
		.arch = set->arch,
		.side = side,
		.profile = lab_group_profile(set->group),
		.config = scenario->config,
		.needed = set->needed,
		.instrument = scenario->instrument,
		.pause = scenario->pause,
		.lenient = set->group->suite,
		.modprobe = set->modprobe,
		.compiler = scenario->compiler,
		.modules = set->modules,
	};
}

LabBootSet *lab_boot_set_new(LabGroup *group, LabHostPool *pool)
{
	LabBootSet *set = g_new0(LabBootSet, 1);

	set->group = group;
	set->pool = pool;
	set->runners = g_ptr_array_new_with_free_func((GDestroyNotify)lab_runner_free);
	set->arch = lab_arch_find(group->scenario->arch);
	set->needed = lab_strings_new();
	set->modules = lab_strings_new();
	set->builds = lab_build_list();
	set->initramfs = lab_strings_new();
	return set;
}

void lab_boot_set_free(LabBootSet *set)
{
	g_ptr_array_unref(set->runners);
	g_ptr_array_unref(set->builds);
	g_ptr_array_unref(set->initramfs);
	g_ptr_array_unref(set->needed);
	g_ptr_array_unref(set->modules);
	g_clear_pointer(&set->modprobe, g_ptr_array_unref);
	lab_emulator_free(set->recorder);
	lab_changes_free(set->changes);
	g_free(set->sysroot);
	g_free(set->root);
	g_free(set->root_id);
	g_free(set->failure);
	g_free(set);
}

static gboolean build_tests(const LabEnv *env, const LabBootSet *set, guint side,
			    LabImageTests *image, GError **error)
{
	LabScenario *scenario = set->group->scenario;
	LabKernelRequest request = lab_boot_set_request(set, scenario->sides->pdata[side]);
	LabKernelRequest baseline = lab_boot_set_request(set, scenario->sides->pdata[0]);
	const LabBuild *first = set->builds->pdata[0];
	gboolean compared = side && lab_boot_set_can_boot(set, 0) && !first->prebuilt;
	LabTests tests = { .env = env,
			   .scenario = scenario,
			   .request = &request,
			   .build = set->builds->pdata[side],
			   .sysroot = set->sysroot,
			   .image = image,
			   .baseline = compared ? &baseline : NULL,
			   .baseline_build = compared ? first : NULL,
			   .changes = set->changes,
			   .any_tree = set->any_tree };

	return lab_collections_build(&tests, error);
}

/* The tests are the last patched tree's, so that a new test runs on the baseline too. */
static gboolean build_root(const LabEnv *env, LabBootSet *set, GError **error)
{
	LabScenario *scenario = set->group->scenario;
	g_autoptr(GPtrArray) folders = lab_pair_list();
	g_autoptr(LabStrings) path = lab_strings_new();
	LabImageTests tests = { folders, path };
	guint side = scenario->sides->len - 1;

	while (side && !lab_boot_set_can_boot(set, side))
		side--;
	if (lab_boot_set_can_boot(set, side) && !build_tests(env, set, side, &tests, error))
		return FALSE;
	set->root = lab_image_build(env, scenario, set->sysroot, &tests, &set->root_id, error);
	return set->root != NULL;
}

gboolean lab_boot_set_check(const LabEnv *env, LabBootSet *set, GError **error)
{
	LabScenario *scenario = set->group->scenario;
	LabKernelRequest last =
		lab_boot_set_request(set, scenario->sides->pdata[scenario->sides->len - 1]);

	if (!lab_boot_set_find_runners(env, set, error) ||
	    !lab_collections_configure(
		    &(LabTests){ env, scenario, .request = &last, .any_tree = set->any_tree },
		    error) ||
	    !gather_needs(env, set, error))
		return FALSE;
	/* A root with tests can be packed only once the kernels are built. */
	if (lab_collections_wanted(scenario) ?
		    !lab_image_check(env, scenario, set->sysroot, error) :
		    !build_root(env, set, error))
		return FALSE;
	LAB_EACH (const LabSide, side, scenario->sides) {
		LabKernelRequest request = lab_boot_set_request(set, side);

		if (!lab_kernel_check(env, &request, error))
			return FALSE;
	}
	return lab_boot_set_check_disk(env, set, error);
}

LabBuild *lab_boot_set_configure(const LabEnv *env, LabBootSet *set, GError **error)
{
	const GPtrArray *sides = set->group->scenario->sides;

	if (!gather_needs(env, set, error))
		return NULL;
	LabKernelRequest request = lab_boot_set_request(set, sides->pdata[sides->len - 1]);

	return lab_kernel_configure(env, &request, error);
}

/* Adds the folder of each of the scenario's own modules, as built for that side. */
static gboolean build_modules(const LabEnv *env, const LabBootSet *set, guint side,
			      GPtrArray *folders, GError **error)
{
	const LabScenario *scenario = set->group->scenario;
	LabKernelRequest request = lab_boot_set_request(set, scenario->sides->pdata[side]);

	LAB_EACH (const LabProgram, program, scenario->programs) {
		if (!program->module || !lab_boot_set_can_boot(set, side))
			continue;
		g_autofree char *dir = lab_kernel_module(env, &request, program, error);
		g_autoptr(LabStrings) files = dir ? lab_dir_list(dir, error) : NULL;

		if (!files)
			return FALSE;
		LAB_EACH (const char, file, files) {
			g_autofree char *inside = g_build_filename("/lab/work", file, NULL);
			g_autofree char *outside = g_build_filename(dir, file, NULL);

			lab_pairs_set(folders, inside, outside);
		}
	}
	return TRUE;
}

/* The shared root, with the modules that belong to one side's kernel. */
static gboolean add_initramfs(const LabEnv *env, LabBootSet *set, guint side, GPtrArray *folders,
			      GError **error)
{
	LabBuild *build = set->builds->pdata[side];
	g_autofree char *place = g_build_filename("/usr/lib/modules", build->release, NULL);
	g_autofree char *loaded = lab_image_with_modules(env, set->root, build->modules, error);

	if (build->modprobe_dir)
		lab_pairs_set(folders, place, build->modprobe_dir);
	char *initramfs = loaded ? lab_image_with_folders(env, loaded, folders, error) : NULL;

	if (initramfs)
		g_ptr_array_add(set->initramfs, initramfs);
	lab_pairs_set(build->manifest, "guest_image", set->root_id);
	return initramfs != NULL;
}

gboolean lab_boot_set_build(const LabEnv *env, LabBootSet *set, GError **error)
{
	g_autoptr(GPtrArray) own =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);

	if (!gather_needs(env, set, error))
		return FALSE;
	LAB_EACH (const LabSide, side, set->group->scenario->sides) {
		LabKernelRequest request = lab_boot_set_request(set, side);
		LabBuild *build = lab_kernel_build(env, &request, error);

		if (!build) {
			g_prefix_error(error, "%s kernel: ", side->name);
			return FALSE;
		}
		g_ptr_array_add(set->builds, build);
		g_ptr_array_add(own, lab_pair_list());
		/* At once, while the workspace still holds this side's objects. */
		if (!build_modules(env, set, own->len - 1, own->pdata[own->len - 1], error))
			return FALSE;
	}
	if ((set->coverage && !lab_boot_set_map_code(env, set, own->pdata[own->len - 1], error)) ||
	    (!set->root && !build_root(env, set, error)))
		return FALSE;
	for (guint side = 0; side < own->len; side++)
		if (!add_initramfs(env, set, side, own->pdata[side], error))
			return FALSE;
	return lab_boot_set_add_disk(env, set, error);
}

/* A run of another release holds that release's agent, which may not understand this host. */
static char *stored_initramfs(const LabEnv *env, const LabRunFolder *folder, const LabBootSet *set,
			      guint side, GError **error)
{
	g_autofree char *stored = lab_runfolder_initramfs(folder, set->group, side);

	if (g_strcmp0(lab_runfolder_plan(folder)->version, LAB_VERSION) == 0 ||
	    !lab_boot_set_can_boot(set, side))
		return g_steal_pointer(&stored);
	return lab_image_with_agent(env, stored, set->arch, error);
}

gboolean lab_boot_set_restore(const LabEnv *env, const LabRunFolder *folder, LabBootSet *set,
			      GError **error)
{
	for (guint side = 0; side < set->group->scenario->sides->len; side++) {
		LabBuild *build = lab_runfolder_build(folder, set->group, side, error);

		if (!build)
			return FALSE;
		if (build->vmlinux && !g_file_test(build->vmlinux, G_FILE_TEST_EXISTS))
			g_clear_pointer(&build->vmlinux, g_free);
		g_ptr_array_add(set->builds, build);
		char *initramfs = stored_initramfs(env, folder, set, side, error);

		if (!initramfs)
			return FALSE;
		g_ptr_array_add(set->initramfs, initramfs);
	}
	return TRUE;
}

gboolean lab_boot_set_can_boot(const LabBootSet *set, guint side)
{
	return !set->failure && side < set->builds->len &&
	       ((const LabBuild *)set->builds->pdata[side])->status == LAB_BUILD_OK;
}

LabTrialSetup lab_boot_set_trial_setup(const LabBootSet *set, const LabRunner *runner,
				       const LabCase *spec, const LabTrial *trial)
{
	return (LabTrialSetup){
		.arch = set->arch,
		.host = runner->pool_host->host,
		.emulator = runner->emulator,
		.spec = spec,
		.side = set->group->scenario->sides->pdata[trial->side],
		.build = set->builds->pdata[trial->side],
		.initramfs = set->initramfs->pdata[trial->side],
		.instructions = lab_case_on_instruction_clock(spec, set->group->accel, trial->mode),
	};
}
