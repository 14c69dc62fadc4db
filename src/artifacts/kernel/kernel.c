/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The steps from a request to a kernel: source, patches, configuration, compilation. */
#include "changes.h"
#include "manifest.h"
#include "tools.h"

#include <fnmatch.h>

typedef enum {
	GOAL_CHECK,
	GOAL_BUILD,
} Goal;

static LabOrigin *get_origin(const LabEnv *env, const LabKernelRequest *request, GError **error)
{
	g_autoptr(GError) cause = NULL;

	if (request->side->untrusted && env->sandbox && !lab_kernel_sandbox_works(env, &cause)) {
		if (lab_env_check(env, error))
			lab_fail(error, LAB_ERROR_INPUT,
				 "these patches are untrusted, and builds cannot be confined here "
				 "(%s); read them, then pass --no-sandbox",
				 cause->message);
		return NULL;
	}
	return lab_origin_get(env, request->arch, request->side->source, error);
}

static gboolean from_source(const LabEnv *env, const LabKernelRequest *request,
			    const LabOrigin *origin, Goal goal, LabBuild *build, GError **error)
{
	g_autofree char *options = NULL;

	if (!lab_tree_patch(env, origin->tree, request, build, error))
		return FALSE;
	g_autoptr(LabToolchain) toolchain =
		lab_toolchain_find(env, request->arch, request->compiler ?: "gcc", error);
	LabJob job = { env, request, origin->tree, toolchain };

	if (!toolchain || !lab_manifest_fill(request, origin, toolchain, build, error))
		return FALSE;
	if (build->status == LAB_BUILD_OK && !lab_job_configure(&job, build, &options, error))
		return FALSE;
	return build->status != LAB_BUILD_OK || goal == GOAL_CHECK ||
	       lab_job_compile(&job, options, build, error);
}

/* What reports call the kernel by. */
static gboolean name_parts(const LabEnv *env, const LabSide *side, const LabOrigin *origin,
			   LabBuild *build, GError **error)
{
	lab_text_set(&build->origin, origin->version);
	g_ptr_array_set_size(build->subjects, 0);
	LAB_EACH (const char, file, side->patches)
		if (!lab_diff_subjects(env, file, build->subjects, error))
			return FALSE;
	return TRUE;
}

static LabBuild *from_origin(const LabEnv *env, const LabKernelRequest *request,
			     const LabOrigin *origin, Goal goal, GError **error)
{
	g_autoptr(LabBuild) build = lab_build_new();

	if (origin->notice && goal == GOAL_BUILD) {
		lab_note(env, "%s", origin->notice);
		lab_strings_add(build->notices, origin->notice, NULL);
	}
	gboolean made = origin->tree ?
				from_source(env, request, origin, goal, build, error) :
				lab_prebuilt_get(env, request, origin, build, error) &&
					lab_manifest_fill(request, origin, NULL, build, error);

	if (made && (goal == GOAL_CHECK || name_parts(env, request->side, origin, build, error)))
		return g_steal_pointer(&build);
	g_prefix_error(error, "%s: ", request->side->source->spec);
	return NULL;
}

static LabBuild *build_or_check(const LabEnv *env, const LabKernelRequest *request, Goal goal,
				GError **error)
{
	for (gboolean last = FALSE;; last = TRUE) {
		g_autoptr(LabOrigin) origin = get_origin(env, request, error);
		LabBuild *build = origin ? from_origin(env, request, origin, goal, error) : NULL;

		if (build || !origin || last || !lab_origin_drop_if_damaged(env, origin))
			return build;
		g_clear_error(error);
	}
}

LabBuild *lab_kernel_configure(const LabEnv *env, const LabKernelRequest *request, GError **error)
{
	return build_or_check(env, request, GOAL_CHECK, error);
}

gboolean lab_kernel_check(const LabEnv *env, const LabKernelRequest *request, GError **error)
{
	g_autoptr(LabBuild) build = lab_kernel_configure(env, request, error);

	return build != NULL;
}

LabBuild *lab_kernel_build(const LabEnv *env, const LabKernelRequest *request, GError **error)
{
	return build_or_check(env, request, GOAL_BUILD, error);
}

static LabOrigin *get_patched(const LabEnv *env, const LabKernelRequest *request, GError **error)
{
	/* Nothing of the tree is run here, so it needs no sandbox. */
	g_autoptr(LabOrigin) origin =
		lab_origin_get(env, request->arch, request->side->source, error);
	g_autoptr(LabBuild) build = lab_build_new();

	if (origin && !origin->tree)
		lab_fail(error, LAB_ERROR_NOT_FOUND, "%s is prebuilt", request->side->source->spec);
	else if (origin && lab_tree_patch(env, origin->tree, request, build, error))
		return g_steal_pointer(&origin);
	return NULL;
}

LabChanges *lab_kernel_changes(const LabEnv *env, const LabKernelRequest *baseline,
			       const LabKernelRequest *patched, LabChangesScope scope,
			       GError **error)
{
	g_autoptr(LabOrigin) before = get_patched(env, baseline, error);
	g_autoptr(LabOrigin) after = before ? get_patched(env, patched, error) : NULL;

	return after ? lab_tree_changes(env, before->tree, after->tree, scope, error) : NULL;
}

/* The side's source with its patches, but without instrumentation, which tests do not need. */
static LabOrigin *get_source(const LabEnv *env, const LabKernelRequest *request, const char *kind,
			     GError **error)
{
	g_autoptr(LabOrigin) origin = get_origin(env, request, error);
	g_autoptr(LabBuild) build = lab_build_new();

	if (origin && !origin->tree)
		lab_fail(error, LAB_ERROR_INPUT,
			 "%s is prebuilt, and %s need the patched side's source",
			 request->side->source->spec, kind);
	else if (origin &&
		 lab_tree_patch(env, origin->tree, &(LabKernelRequest){ .side = request->side },
				build, error))
		return g_steal_pointer(&origin);
	return NULL;
}

char *lab_kernel_tools(const LabEnv *env, const LabKernelRequest *request,
		       const LabToolsRequest *wanted, GError **error)
{
	g_autoptr(LabOrigin) origin = get_source(env, request, wanted->kind, error);

	if (!origin)
		return NULL;
	g_autoptr(LabToolchain) toolchain = lab_toolchain_for_programs(env, request->arch, error);
	LabJob job = { env, request, origin->tree, toolchain };
	char *dir = toolchain ? lab_job_tools(&job, wanted, error) : NULL;

	if (!dir)
		lab_origin_drop_if_damaged(env, origin);
	return dir;
}

typedef struct {
	const LabEnv *env;
	LabTree *tree;
	const char *pattern;
} Excerpt;

static gboolean fill_excerpt(const char *dir, void *data, GError **error)
{
	const Excerpt *excerpt = data;
	LabListing *files = lab_tree_files(excerpt->tree, error);
	g_autoptr(LabStrings) all = files ? lab_listing_paths(files) : NULL;
	g_autoptr(LabStrings) paths = lab_strings_new();

	if (!all)
		return FALSE;
	LAB_EACH (const char, path, all)
		if (*(const char *)g_hash_table_lookup(files, path) != 'l' &&
		    fnmatch(excerpt->pattern, path, 0) == 0)
			lab_strings_add(paths, path, NULL);
	return lab_tree_extract(excerpt->env, excerpt->tree, paths, dir, FALSE, error);
}

char *lab_kernel_excerpt(const LabEnv *env, const LabKernelRequest *request, const char *kind,
			 const char *pattern, GError **error)
{
	g_autoptr(LabOrigin) origin = get_source(env, request, kind, error);
	g_autoptr(LabKey) key = lab_key_new("excerpt 1");

	if (!origin)
		return NULL;
	lab_key_add(key, origin->tree->id, pattern);
	g_autofree char *name = lab_key_text(key);

	return lab_cache_get(env, "excerpts", name, fill_excerpt,
			     &(Excerpt){ env, origin->tree, pattern }, error);
}

char *lab_kernel_module(const LabEnv *env, const LabKernelRequest *request,
			const LabProgram *program, GError **error)
{
	g_autoptr(LabOrigin) origin = get_origin(env, request, error);
	g_autoptr(LabBuild) build = lab_build_new();
	g_autofree char *options = NULL;

	if (origin && !origin->tree)
		lab_fail(error, LAB_ERROR_INPUT,
			 "%s is prebuilt, and a module is built against a kernel's source",
			 request->side->source->spec);
	if (!origin || !origin->tree || !lab_tree_patch(env, origin->tree, request, build, error))
		return NULL;
	g_autoptr(LabToolchain) toolchain =
		lab_toolchain_find(env, request->arch, request->compiler ?: "gcc", error);
	LabJob job = { env, request, origin->tree, toolchain };

	return toolchain && lab_job_configure(&job, build, &options, error) ?
		       lab_job_module(&job, build->config, options, program, error) :
		       NULL;
}
