/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a request and its blobs to a run on the server. Every step may be done again. */
#include "bundle.h"
#include "git.h"

#include "lab/check.h"
#include "lab/config.h"

typedef struct {
	LabEnv *env;
	const char *dir;
	const char *blob_dir;
	json_object *request;
	const char *repository;
	GPtrArray *places;  /* LabPair: each placeholder, with the folder that it stands for */
	GPtrArray *origins; /* LabPair: each of those folders, with what it was on the client */
} Execution;

/* Members that the model never leaves NULL. */
static const char *const required[] = {
	"scenario", "arch",    "config",   "source", "expect",
	"machine",  "profile", "requires", "run",    NULL,
};

static gboolean is_zero(json_object *value)
{
	if (json_object_is_type(value, json_type_array))
		return !lab_json_length(value);
	return !json_object_is_type(value, json_type_object) && !json_object_get_boolean(value);
}

/* Records pass over a member that they do not know, which here would change what is tested. */
static gboolean check_understood(json_object *sent, json_object *read, GError **error)
{
	for (gsize i = 0; i < MIN(lab_json_length(sent), lab_json_length(read)); i++)
		if (!check_understood(json_object_array_get_idx(sent, i),
				      json_object_array_get_idx(read, i), error))
			return FALSE;
	if (!json_object_is_type(sent, json_type_object))
		return TRUE;
	for (const char *const *name = required; *name; name++)
		if (json_object_object_get_ex(read, *name, NULL) && !lab_json_get(read, *name))
			return lab_fail(error, LAB_ERROR_INPUT, "the job lacks a \"%s\"", *name);
	json_object_object_foreach(sent, key, value)
	{
		if (!json_object_object_get_ex(read, key, NULL) && !is_zero(value))
			return lab_fail(error, LAB_ERROR_INPUT,
					"the job uses \"%s\", which labd %s does not know; upgrade "
					"the server",
					key, LAB_VERSION);
		if (lab_json_get(read, key) &&
		    !check_understood(value, lab_json_get(read, key), error))
			return FALSE;
	}
	return TRUE;
}

static void *read_record(const LabRecordType *type, json_object *sent, GError **error)
{
	g_autoptr(GError) cause = NULL;
	void *record = lab_record_from_json(type, sent, &cause);
	g_autoptr(json_object) read = lab_record_to_json(type, record);

	if (!record)
		lab_fail(error, LAB_ERROR_INPUT, "labd %s cannot read the job: %s", LAB_VERSION,
			 cause->message);
	else if (!check_understood(sent, read, error))
		g_clear_pointer(&record, type->free);
	return record;
}

static gboolean unpack(const Execution *execution, GError **error)
{
	LAB_STEP(execution->env, "Unpacking the job");
	gsize number = 0;

	LAB_JSON_EACH (upload, lab_json_get(execution->request, "uploads")) {
		g_autofree char *placeholder = g_strdup_printf(JOB_UPLOAD, number++);
		const char *origin = lab_json_get_text(upload, "origin") ?: "/";
		g_autofree char *dir =
			job_bundle_unpack(execution->env, execution->blob_dir,
					  lab_json_get_text(upload, "manifest"), error);

		if (!dir)
			return FALSE;
		lab_pairs_set(execution->places, placeholder, dir);
		lab_pairs_set(execution->origins, dir, g_str_equal(origin, "/") ? "" : origin);
	}
	lab_pairs_set(execution->places, JOB_REPOSITORY, execution->repository);
	return job_repository_make(execution->env, execution->request, execution->blob_dir,
				   execution->repository, error);
}

static char *replace_all(const char *text, const GPtrArray *pairs)
{
	GString *replaced = g_string_new(text);

	LAB_EACH (const LabPair, pair, pairs)
		g_string_replace(replaced, pair->name, pair->value, 0);
	return g_string_free(replaced, FALSE);
}

static gboolean place(const char *key, json_object *string, void *places, GError **error)
{
	const char *text = json_object_get_string(string);

	if (strchr(text, '{')) {
		g_autofree char *placed = replace_all(text, places);

		json_object_set_string(string, placed);
	}
	return TRUE;
}

static GPtrArray *read_groups(const Execution *execution, GError **error)
{
	json_object *sent = lab_json_get(execution->request, "groups");
	g_autoptr(GPtrArray) groups = lab_group_list();

	if (!job_refuse_paths(sent, error) || !unpack(execution, error) ||
	    !job_visit_paths(sent, place, execution->places, error))
		return NULL;
	LAB_JSON_EACH (json, sent) {
		LabGroup *group = read_record(&lab_group_type, json, error);

		if (!group)
			return NULL;
		g_ptr_array_add(groups, group);
		if (!group->scenario->name || !lab_arch_find(group->scenario->arch) ||
		    group->scenario->sides->len < 2 || !group->scenario->cases->len) {
			g_ptr_array_set_size(groups, 0);
			break;
		}
	}
	if (groups->len)
		return g_steal_pointer(&groups);
	lab_fail(error, LAB_ERROR_INPUT, "the job has no whole scenario");
	return NULL;
}

static gboolean take_settings(LabEnv *env, const JobRun *run, const GPtrArray *groups,
			      GError **error)
{
	env->cold |= run->cold;
	/* An operator who turned the sandbox off has not read these patches. */
	LAB_EACH (const LabGroup, group, groups)
		LAB_EACH (const LabSide, side, group->scenario->sides)
			env->sandbox |= side->untrusted;
	return (!run->accel || lab_config_set(env, "host.accel", run->accel, error)) &&
	       (!run->backend || lab_config_set(env, "host.backend", run->backend, error)) &&
	       (!run->debian_suite ||
		lab_config_set(env, "debian.suite", run->debian_suite, error));
}

char *lab_job_run_name(const char *dir)
{
	g_autofree char *file = g_build_filename(dir, "work", "run", NULL);

	return lab_file_read(file, LAB_KIB, NULL, NULL);
}

/* Chosen once, so that the next attempt finds the trials of this one. */
static char *name_run(const char *dir, const char *what, GError **error)
{
	char *name = lab_job_run_name(dir);

	if (name)
		return name;
	g_autofree char *work = g_build_filename(dir, "work", NULL);
	g_autofree char *file = g_build_filename(work, "run", NULL);
	g_autoptr(GDateTime) now = g_date_time_new_now_utc();
	g_autofree char *time = g_date_time_format(now, "%Y%m%d-%H%M%S");
	g_autofree char *slug = lab_text_slug(what);

	name = g_strdup_printf("%s-%s-%08x", time, slug, g_random_int());
	if (!lab_dir_make(work, error) || !lab_file_write(file, name, -1, error))
		g_clear_pointer(&name, g_free);
	return name;
}

static json_object *run_groups(const LabEnv *env, LabRunRequest request, GError **error)
{
	g_autofree char *dir = NULL;

	if (!request.series)
		return lab_run(env, &request, &dir, error);
	g_autoptr(LabCheck) check = lab_check_adopt(env, request.series, request.groups, error);

	return check ? lab_check_run(check, request, &dir, error) : NULL;
}

static gboolean execute_run(const Execution *execution, LabJobResult *result, GError **error)
{
	g_autoptr(JobRun) run =
		read_record(&job_run_type, lab_json_get(execution->request, "run"), error);
	g_autoptr(GPtrArray) groups = run ? read_groups(execution, error) : NULL;

	if (!groups || !take_settings(execution->env, run, groups, error))
		return FALSE;
	const LabGroup *first = groups->pdata[0];
	g_autofree char *name =
		name_run(execution->dir, run->series ? "check" : first->scenario->name, error);

	if (!name)
		return FALSE;
	g_autofree char *out = g_build_filename(execution->env->state_dir, "runs", name, NULL);
	const LabRunCaller caller = { .id = name, .cwd = run->cwd, .tester = run->tester };
	const LabRunRequest request = { .groups = groups,
					.out = out,
					.command = run->command,
					.seed = run->seed,
					.aa = run->aa,
					.resume = TRUE,
					.series = run->series,
					.caller = &caller };
	g_autoptr(json_object) report = run_groups(execution->env, request, error);
	g_autoptr(LabEvidence) evidence = lab_evidence_open(out, NULL);

	result->run = evidence ? g_steal_pointer(&name) : NULL;
	if (!report)
		return FALSE;
	result->exit = lab_verdict_exit(lab_report_verdict(report));
	result->verdict = g_strdup(lab_json_get_text(report, "verdict"));
	result->reason = g_strdup(lab_json_get_text(report, "reason"));
	result->document = evidence ? NULL : g_strdup(lab_json_format(report));
	return TRUE;
}

static gboolean execute(const Execution *execution, LabJobResult *result, GError **error)
{
	if (!execution->request || !lab_job_validate(execution->request, error))
		return FALSE;
	if (g_str_equal(lab_json_get_text(execution->request, "kind"), "nightly"))
		return job_execute_nightly(execution->env, execution->request, result, error);
	return execute_run(execution, result, error);
}

LabJobResult *lab_job_execute(LabEnv *env, const char *dir, const char *blob_dir, GError **error)
{
	g_autofree char *file = g_build_filename(dir, "request.json", NULL);
	g_autofree char *repository = g_canonicalize_filename("work/repository", dir);
	g_autoptr(GError) cause = NULL;
	g_autoptr(json_object) request = lab_json_read(file, &cause);
	g_autoptr(GPtrArray) places = lab_pair_list(), origins = lab_pair_list();
	const Execution execution = { env, dir, blob_dir, request, repository, places, origins };
	g_autoptr(LabJobResult) result = lab_job_result_new();
	gboolean done = execute(&execution, result, &cause);

	lab_remove(repository, NULL);
	/* Whatever failed during an interruption may have failed because of it. */
	if (!done && !lab_env_check(env, error))
		return NULL;
	if (done)
		return g_steal_pointer(&result);
	result->exit = g_error_matches(cause, LAB_ERROR, LAB_ERROR_INPUT) ? LAB_EXIT_USAGE :
									    LAB_EXIT_ERROR;
	result->error = replace_all(cause->message, origins);
	return g_steal_pointer(&result);
}
