/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "lab/job.h"

#define JOB_SUM_DIGITS 64

/* With the default priority and no blobs. A NULL `key` is a random one. */
json_object *job_request_new(LabJobKind kind, const char *title, const char *key);
gboolean job_is_hex(const char *text, gsize digits);
