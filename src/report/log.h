/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A log of a trial, line by line, and the line in it that a reader looks for first. */
#pragma once

#include "words.h"

typedef struct {
	GMappedFile *file;
	const char *data;
	GArray *starts; /* gsize: the offset of each line, and of the end */
	guint lines;
	guint marked; /* the lines to highlight, from 0 */
	guint marked_end;
} Log;

/* FALSE if the trial has no such file. */
gboolean report_log_open(Log *log, const LabRunFolder *folder, json_object *trial,
			 const char *name);
void report_log_clear(Log *log);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Log, report_log_clear)

/* Any bytes, without the line's end. */
const char *report_log_line(const Log *log, guint line, gssize *length);

/*
 * Each marks what it looks for, and says whether it is there. They only guide the eye: what failed
 * is for the judge to say.
 */
gboolean report_log_mark_finding(Log *log, json_object *finding);
/* The first "not ok" of the subtest, or of any if that is NULL. */
gboolean report_log_mark_subtest(Log *log, const char *subtest);
/* The first line of a program's output that tells of a failure, in KTAP or otherwise. */
gboolean report_log_mark_failure(Log *log);
