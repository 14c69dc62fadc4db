/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "lab/klog.h"

/* logs/ holds trimmed consoles of guests that ran LKDTM's tests under this marker. */
#define LOGS LAB_SOURCE_DIR "/tests/unit/klog/logs"
#define MARKER "m4rk"
#define CONSOLE (&(const LabKlogOptions){ .marker = MARKER })

char *load(const char *name);
LabLog *parse(const char *text, const LabKlogOptions *options);
/* "kind: title", with " x2" for repeats and a leading "+" for a consequence, joined by "; ". */
char *summarise(const LabLog *log);
/* The functions of some frames, joined by blanks. */
char *functions(const GPtrArray *frames);
void expect(const char *text, const LabKlogOptions *options, const char *summary);

static inline LabFinding *finding_at(const LabLog *log, guint index)
{
	g_assert_cmpuint(index, <, log->findings->len);
	return log->findings->pdata[index];
}
