/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Hands the kernel and image modules what they need of each other. */
#include "internal.h"

#include "lab/image.h"
#include "lab/kernel.h"

typedef struct {
	LabStrings *needed;
	LabStrings *modules;
	char *sysroot;
} Needs;

static void needs_clear(Needs *needs)
{
	g_ptr_array_unref(needs->needed);
	g_ptr_array_unref(needs->modules);
	g_free(needs->sysroot);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Needs, needs_clear)

static Needs needs_of(const LabScenario *scenario)
{
	Needs needs = { lab_strings_new(), lab_strings_new(), NULL };

	LAB_EACH (const LabCase, spec, scenario->cases) {
		LAB_EACH (const char, option, spec->machine->config)
			lab_strings_add_unique(needs.needed, option);
		LAB_EACH (const char, module, spec->machine->modules)
			lab_strings_add_unique(needs.modules, module);
	}
	return needs;
}

static gboolean get_sysroot(const LabEnv *env, const LabScenario *scenario, Needs *needs,
			    GError **error)
{
	if (scenario->packages->len)
		needs->sysroot = lab_image_sysroot(env, scenario, error);
	return !scenario->packages->len || needs->sysroot;
}

static LabKernelRequest request_for(const LabRig *rig, const Needs *needs, const LabSide *side)
{
	const LabScenario *scenario = rig->group->scenario;

	return (LabKernelRequest){
		.arch = rig->arch,
		.side = side,
		.profile = lab_group_profile(rig->group),
		.config = scenario->config,
		.needed = needs->needed,
		.instrument = scenario->instrument,
		.compiler = scenario->compiler,
		.modules = needs->modules,
	};
}

LabRig *lab_rig_new(LabGroup *group, LabFarm *farm)
{
	LabRig *rig = g_new0(LabRig, 1);

	rig->group = group;
	rig->farm = farm;
	rig->berths = g_ptr_array_new_with_free_func((GDestroyNotify)lab_berth_free);
	rig->arch = lab_arch_find(group->scenario->arch);
	rig->builds = lab_build_list();
	rig->initramfs = lab_strings_new();
	return rig;
}

void lab_rig_free(LabRig *rig)
{
	g_ptr_array_unref(rig->berths);
	g_ptr_array_unref(rig->builds);
	g_ptr_array_unref(rig->initramfs);
	g_free(rig->root);
	g_free(rig->root_id);
	g_free(rig->failure);
	g_free(rig);
}

static gboolean build_root(const LabEnv *env, LabRig *rig, const Needs *needs,
			   const char *selftests, GError **error)
{
	g_clear_pointer(&rig->root, g_free);
	g_clear_pointer(&rig->root_id, g_free);
	rig->root = lab_image_build(env, rig->group->scenario, needs->sysroot, selftests,
				    &rig->root_id, error);
	return rig->root != NULL;
}

gboolean lab_rig_check(const LabEnv *env, LabRig *rig, GError **error)
{
	const LabScenario *scenario = rig->group->scenario;
	g_auto(Needs) needs = needs_of(scenario);

	if (!lab_rig_find_berths(env, rig, error) || !get_sysroot(env, scenario, &needs, error) ||
	    !build_root(env, rig, &needs, NULL, error))
		return FALSE;
	LAB_EACH (const LabSide, side, scenario->sides) {
		LabKernelRequest request = request_for(rig, &needs, side);

		if (!lab_kernel_check(env, &request, error))
			return FALSE;
	}
	return lab_rig_check_disk(env, rig, error);
}

static gboolean build_kernels(const LabEnv *env, LabRig *rig, const Needs *needs, GError **error)
{
	LAB_EACH (const LabSide, side, rig->group->scenario->sides) {
		LabKernelRequest request = request_for(rig, needs, side);
		LabBuild *build = lab_kernel_build(env, &request, error);

		if (!build) {
			g_prefix_error(error, "%s kernel: ", side->name);
			return FALSE;
		}
		g_ptr_array_add(rig->builds, build);
	}
	return TRUE;
}

/* The selftests are the last patched tree's, so that a new test runs on the baseline too. */
static gboolean complete_root(const LabEnv *env, LabRig *rig, Needs *needs, GError **error)
{
	const LabScenario *scenario = rig->group->scenario;
	g_autofree char *selftests = NULL;
	guint side = scenario->sides->len - 1;

	if (rig->root && !scenario->kselftest->len)
		return TRUE;
	if (!get_sysroot(env, scenario, needs, error))
		return FALSE;
	while (side && !lab_rig_can_boot(rig, side))
		side--;
	if (scenario->kselftest->len && lab_rig_can_boot(rig, side)) {
		LabKernelRequest request = request_for(rig, needs, scenario->sides->pdata[side]);

		selftests = lab_kernel_selftests(env, &request, scenario->kselftest, needs->sysroot,
						 error);
		if (!selftests)
			return FALSE;
	}
	return build_root(env, rig, needs, selftests, error);
}

gboolean lab_rig_build(const LabEnv *env, LabRig *rig, GError **error)
{
	g_auto(Needs) needs = needs_of(rig->group->scenario);

	if (!build_kernels(env, rig, &needs, error) || !complete_root(env, rig, &needs, error))
		return FALSE;
	LAB_EACH (LabBuild, build, rig->builds) {
		char *initramfs = lab_image_with_modules(env, rig->root, build->modules, error);

		if (!initramfs)
			return FALSE;
		g_ptr_array_add(rig->initramfs, initramfs);
		lab_pairs_set(build->manifest, "guest_image", rig->root_id);
	}
	return lab_rig_add_disk(env, rig, error);
}

gboolean lab_rig_restore(const LabEvidence *evidence, LabRig *rig, GError **error)
{
	for (guint side = 0; side < rig->group->scenario->sides->len; side++) {
		LabBuild *build = lab_evidence_build(evidence, rig->group, side, error);

		if (!build)
			return FALSE;
		if (build->vmlinux && !g_file_test(build->vmlinux, G_FILE_TEST_EXISTS))
			g_clear_pointer(&build->vmlinux, g_free);
		g_ptr_array_add(rig->builds, build);
		g_ptr_array_add(rig->initramfs, lab_evidence_initramfs(evidence, rig->group, side));
	}
	return TRUE;
}

gboolean lab_rig_can_boot(const LabRig *rig, guint side)
{
	return !rig->failure && side < rig->builds->len &&
	       ((const LabBuild *)rig->builds->pdata[side])->status == LAB_BUILD_OK;
}

LabTrialSetup lab_rig_trial_setup(const LabRig *rig, const LabBerth *berth, const LabCase *spec,
				  const LabTrial *trial)
{
	LabMode clock = trial->mode == LAB_MODE_CALLGRAPH ?
				lab_case_callgraph_clock(spec, rig->group->accel) :
				trial->mode;

	return (LabTrialSetup){
		.arch = rig->arch,
		.host = berth->place->host,
		.emulator = berth->emulator,
		.spec = spec,
		.side = rig->group->scenario->sides->pdata[trial->side],
		.build = rig->builds->pdata[trial->side],
		.initramfs = rig->initramfs->pdata[trial->side],
		.instructions = clock == LAB_MODE_INSTRUCTIONS,
	};
}
