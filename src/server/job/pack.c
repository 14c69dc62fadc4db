/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a run, as it was resolved on the client, to a request and its blobs. */
#include "pack.h"

#include "lab/disk.h"
#include "lab/git.h"

void lab_parcel_free(LabParcel *parcel)
{
	if (parcel->scratch)
		lab_remove(parcel->scratch, NULL);
	json_object_put(parcel->request);
	g_hash_table_unref(parcel->blobs);
	g_free(parcel->scratch);
	g_free(parcel);
}

LabParcel *job_parcel_new(LabJobKind kind, const char *title)
{
	LabParcel *parcel = g_new0(LabParcel, 1);

	parcel->request = job_request_new(kind, title, NULL);
	parcel->blobs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	return parcel;
}

gboolean job_pack_path(const JobPacking *packing, char **path, GError **error)
{
	if (!*path)
		return TRUE;
	g_autoptr(JobBundle) bundle = job_bundle_new();
	g_autofree char *place = g_canonicalize_filename(*path, NULL);
	g_autofree char *parent = g_path_get_dirname(place);

	/* From the folder above, as its own name shows in the guest and in reports. */
	if (!job_bundle_reach(bundle, parent, error) ||
	    !job_bundle_add(bundle, *path, NULL, error) ||
	    !job_bundle_seal(packing->env, bundle, packing->parcel, error))
		return FALSE;
	job_bundle_rename(bundle, path);
	return TRUE;
}

/* What is not absolute is a commit. */
static gboolean pack_paths(const JobPacking *packing, LabStrings *paths, GError **error)
{
	for (guint i = 0; i < paths->len; i++)
		if (g_path_is_absolute(paths->pdata[i]) &&
		    !job_pack_path(packing, (char **)&paths->pdata[i], error))
			return FALSE;
	return TRUE;
}

/* The name of a backing file is written in the image, where it cannot be changed for the server. */
static gboolean pack_disk(const JobPacking *packing, LabDisk *disk, GError **error)
{
	if (!disk || !disk->image)
		return TRUE;
	g_autoptr(LabStrings) files = lab_disk_files(packing->env, disk->image, error);

	if (files && files->len > 1)
		return lab_fail(error, LAB_ERROR_INPUT,
				"%s stands on %s, and a job takes only an image that stands alone; "
				"flatten it with `qemu-img convert -O qcow2`",
				disk->image, (const char *)files->pdata[1]);
	return files && job_pack_path(packing, &disk->image, error);
}

static gboolean pack_scenario(const JobPacking *packing, LabScenario *scenario, GError **error)
{
	if (!job_refuse_hidden_paths(scenario, error) ||
	    !job_pack_programs(packing, scenario, error) ||
	    !pack_paths(packing, scenario->files, error) ||
	    !job_pack_path(packing, &scenario->config->base, error) ||
	    !pack_disk(packing, scenario->disk, error))
		return FALSE;
	LAB_EACH (LabCase, spec, scenario->cases)
		if (!pack_paths(packing, spec->machine->share, error))
			return FALSE;
	LAB_EACH (LabInstrument, entry, scenario->instrument)
		if (!pack_paths(packing, entry->alternatives, error))
			return FALSE;
	LAB_EACH (LabSide, side, scenario->sides)
		if (!job_pack_source(packing, side, error) ||
		    !pack_paths(packing, side->revert, error) ||
		    !pack_paths(packing, side->patches, error) ||
		    !job_pack_path(packing, &side->config->base, error))
			return FALSE;
	return TRUE;
}

static gboolean pack_groups(const JobPacking *packing, const GPtrArray *groups, GError **error)
{
	json_object *packed = json_object_new_array();

	lab_json_set(packing->parcel->request, "groups", packed);
	LAB_EACH (const LabGroup, group, groups) {
		g_autoptr(LabGroup) copy = lab_group_copy(group);

		if (!pack_scenario(packing, copy->scenario, error))
			return FALSE;
		json_object_array_add(packed, lab_record_to_json(&lab_group_type, copy));
	}
	return job_refuse_paths(packed, error);
}

static json_object *describe_run(const LabEnv *env, const LabRunRequest *request)
{
	g_autoptr(JobRun) run = job_run_new();

	lab_strings_extend(run->command, request->command);
	run->cwd = g_get_current_dir();
	run->tester = lab_git_identity(env);
	run->seed = request->seed;
	run->aa = request->aa;
	run->coverage = request->coverage;
	run->series = lab_series_copy(request->series);
	run->cold = env->cold;
	run->accel = g_strcmp0(env->accel, "auto") == 0 ? NULL : g_strdup(env->accel);
	run->backend = g_strdup(env->backend);
	run->debian_suite = g_strdup(env->debian_suite);
	return lab_record_to_json(&job_run_type, run);
}

static char *title_of(const LabRunRequest *request)
{
	g_autoptr(LabStrings) names = lab_strings_new();

	if (request->series && request->series->subject && *request->series->subject)
		return g_strdup(request->series->subject);
	LAB_EACH (const LabGroup, group, request->groups)
		lab_strings_add_unique(names, group->scenario->name);
	return lab_strings_join(names, ", ");
}

static gboolean check_size(const LabParcel *parcel, GError **error)
{
	return (g_hash_table_size(parcel->blobs) <= JOB_FILE_LIMIT &&
		(gint64)strlen(lab_job_text(parcel->request)) <= LAB_JOB_REQUEST_LIMIT) ||
	       lab_fail(error, LAB_ERROR_INPUT,
			"a job may have %d files, and %d MiB of cases; send it in parts",
			JOB_FILE_LIMIT, (int)(LAB_JOB_REQUEST_LIMIT / LAB_MIB));
}

LabParcel *lab_job_pack(const LabEnv *env, const LabRunRequest *request, const char *server,
			GError **error)
{
	LAB_STEP(env, "Packing the job");
	g_autofree char *title = title_of(request);
	g_autoptr(LabParcel) parcel =
		job_parcel_new(request->series ? LAB_JOB_CHECK : LAB_JOB_RUN, title);
	g_autofree char *scratch = g_dir_make_tmp("labctl-job-XXXXXX", error);

	if (!scratch)
		return NULL;
	parcel->scratch = g_canonicalize_filename(scratch, NULL);
	g_autoptr(JobTrees) trees = job_trees_new(env, parcel->scratch);

	lab_json_set(parcel->request, "run", describe_run(env, request));
	lab_json_set(parcel->request, "uploads", json_object_new_array());
	lab_json_set(parcel->request, "packs", json_object_new_array());
	if (!pack_groups(&(JobPacking){ env, parcel, trees }, request->groups, error) ||
	    !job_trees_seal(trees, server, parcel, error) || !check_size(parcel, error))
		return NULL;
	return g_steal_pointer(&parcel);
}
