/* SPDX-License-Identifier: GPL-2.0-or-later */
/* nightly: the newest linux-next against its mainline base, and what has changed since the last. */
#pragma once

#include "lab/history.h"
#include "lab/services.h"

#define LAB_NIGHTLY_FORMAT 1

/* All pointers are lent. What is NULL or empty comes from env->services->nightly, or else is the
 * default. */
typedef struct {
	const char *tree;	  /* a git URL or a folder */
	const char *suite;	  /* a name or a file */
	const LabStrings *arches; /* each may be a list, with commas */
	const char *time;	  /* that the night may take, such as 6h */
	gboolean again;		  /* test the newest tag even if that has been done */
	gboolean no_bisect;	  /* whatever env->services->nightly says */
	gint64 keep;		  /* if not 0, remove the runs of all but so many nights */
	const char *key; /* a repeat with the same key describes the night that the first did */
	const LabStrings *command; /* that repeats it; may be NULL */
} LabNightlyRequest;

/*
 * Does one night's work, and sends what is in the outbox. It waits for any other nightly on the
 * same state folder. After a kill or LAB_ERROR_CANCELLED, the same call goes on where it stopped.
 * Gives the document that `labctl nightly --json` prints:
 *
 *   format, verdict, reason
 *   tag            the newest
 *   night          LabNight; null if there was no new tag
 *   regressions    LabRegression: those that are open, or were closed tonight
 *   changes        the ids of those that there was news of
 *   sent, unsent   a transport for each message delivered; {transport, error} for each that is not
 */
json_object *lab_nightly(const LabEnv *env, const LabNightlyRequest *request, GError **error);

/*
 * From that document alone: the exit status, and the text for a terminal, which is safe as it is.
 */
LabExit lab_nightly_exit(json_object *document);
char *lab_nightly_text(json_object *document);

/* Closes an open regression that is not going to be fixed, and gives it. */
LabRegression *lab_nightly_dismiss(const LabEnv *env, gint64 id, GError **error);
