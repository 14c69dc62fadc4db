/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What every target defines. Each holds its parser to a promise, besides not crashing. */
#pragma once

#include "lab/base.h"

int LLVMFuzzerTestOneInput(const guint8 *data, gsize size);

/* A record as it is stored, which must be text. */
static inline char *stored_form(const LabRecordType *type, const void *record)
{
	g_autoptr(json_object) json = lab_record_to_json(type, record);
	char *text = g_strdup(lab_json_format(json));

	g_assert_true(g_utf8_validate(text, -1, NULL));
	return text;
}

/* Where to cut an input into pieces: it follows from the input, so that a finding repeats. */
static inline gsize piece_size(const guint8 *data, gsize size)
{
	return 1 + (size ? data[size / 2] : 0) % 61;
}
