/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs a job on the server. Every step may be done again. */
#include "arrival.h"

#include "lab/check.h"
#include "lab/config.h"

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

static LabRunResult *run_groups(const LabEnv *env, LabRunRequest request, GError **error)
{
	if (!request.series)
		return lab_run(env, &request, error);
	g_autoptr(LabCheck) check = lab_check_adopt(env, request.series, request.groups, error);

	return check ? lab_check_run(check, request, error) : NULL;
}

static gboolean execute_run(LabEnv *env, const char *dir, const JobArrival *arrival,
			    LabJobResult *result, GError **error)
{
	g_autoptr(JobRun) run =
		job_read_record(&job_run_type, lab_json_get(arrival->request, "run"), error);
	g_autoptr(GPtrArray) groups = run ? job_arrival_groups(arrival, error) : NULL;

	if (!groups || !take_settings(env, run, groups, error))
		return FALSE;
	const LabGroup *first = groups->pdata[0];
	g_autofree char *name = name_run(dir, run->series ? "check" : first->scenario->name, error);

	if (!name)
		return FALSE;
	g_autofree char *out = g_build_filename(env->state_dir, "runs", name, NULL);
	const LabRunCaller caller = { .id = name, .cwd = run->cwd, .tester = run->tester };
	const LabRunRequest request = { .groups = groups,
					.out = out,
					.command = run->command,
					.seed = run->seed,
					.aa = run->aa,
					.coverage = run->coverage,
					.resume = TRUE,
					.series = run->series,
					.caller = &caller };
	g_autoptr(LabRunResult) judged = run_groups(env, request, error);
	g_autoptr(LabRunFolder) folder = lab_runfolder_open(out, NULL);

	result->run = folder ? g_steal_pointer(&name) : NULL;
	if (!judged)
		return FALSE;
	g_autoptr(json_object) report = folder ? NULL : lab_report_document(judged, NULL);

	result->exit = lab_verdict_exit(judged->verdict);
	result->verdict = g_strdup(lab_verdict_names[judged->verdict]);
	result->reason = lab_report_reason(judged);
	result->document = report ? g_strdup(lab_json_format(report)) : NULL;
	return TRUE;
}

static gboolean execute(LabEnv *env, const char *dir, const JobArrival *arrival,
			LabJobResult *result, GError **error)
{
	if (!arrival->request || !lab_job_validate(arrival->request, error))
		return FALSE;
	if (g_str_equal(lab_json_get_text(arrival->request, "kind"), "nightly"))
		return job_execute_nightly(env, arrival->request, result, error);
	return execute_run(env, dir, arrival, result, error);
}

LabJobResult *lab_job_execute(LabEnv *env, const char *dir, const char *blob_dir, GError **error)
{
	g_autofree char *file = g_build_filename(dir, "request.json", NULL);
	g_autofree char *repository = g_canonicalize_filename("work/repository", dir);
	g_autoptr(GError) cause = NULL;
	g_autoptr(json_object) request = lab_json_read(file, &cause);
	g_autoptr(GPtrArray) origins = lab_pair_list();
	const JobArrival arrival = { env, request, blob_dir, repository, origins };
	g_autoptr(LabJobResult) result = lab_job_result_new();
	gboolean done = execute(env, dir, &arrival, result, &cause);

	lab_remove(repository, NULL);
	/* Whatever failed during an interruption may have failed because of it. */
	if (!done && !lab_env_check(env, error))
		return NULL;
	if (done)
		return g_steal_pointer(&result);
	result->exit = g_error_matches(cause, LAB_ERROR, LAB_ERROR_INPUT) ? LAB_EXIT_USAGE :
									    LAB_EXIT_ERROR;
	result->error = job_arrival_retell(&arrival, cause->message);
	return g_steal_pointer(&result);
}
