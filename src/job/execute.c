/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "request.h"

LabJobResult *lab_job_execute(LabEnv *env, const char *dir, const char *blob_dir, GError **error)
{
	LabJobResult *result = lab_job_result_new();

	result->exit = LAB_EXIT_ERROR;
	result->error = g_strdup("UNWRITTEN");
	return result;
}

char *lab_job_run_name(const char *dir)
{
	return NULL;
}
