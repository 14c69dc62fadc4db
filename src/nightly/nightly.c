/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "lab/nightly.h"

json_object *lab_nightly(const LabEnv *env, const LabNightlyRequest *request, GError **error)
{
	lab_fail(error, LAB_ERROR_FAILED, "UNWRITTEN");
	return NULL;
}

LabExit lab_nightly_exit(json_object *document)
{
	return LAB_EXIT_ERROR;
}

char *lab_nightly_text(json_object *document)
{
	return g_strdup("UNWRITTEN");
}
