/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The one place where processes are started. */
#pragma once

#include "lab/base/env.h"

/* How lab_command_run() shares the host with guests. */
typedef enum {
	LAB_WORK_SLIGHT, /* it just runs */
	LAB_WORK_BUILD,	 /* it gives way to guests, and pauses for a wall-clock round */
	/* The same, and each make in it gets as many jobs as there are cores to spare. Pass no -j.
	 */
	LAB_WORK_PARALLEL_BUILD,
} LabWork;

/* Every process gets a group of its own, and is killed if the thread that started it dies. */
typedef struct {
	const char *const *argv;
	const char *cwd;
	const char *const *env; /* NAME=value sets, NAME unsets */
	gboolean clean_env;	/* start from an empty environment */
	const char *input;	/* file for standard input; /dev/null by default */
	const char *output;	/* file that takes standard output in place of the result */
	const char *log;	/* file that both streams are appended to in place of the result */
	const int *fds;		/* given to the child as 3, 4, ... */
	gsize n_fds;
	double timeout; /* seconds; 0 means ten minutes */
	LabWork work;
	/* Called for each line of standard output, which is then not kept in the result. */
	void (*on_line)(const char *line, void *data);
	void *data;
} LabCommand;

typedef struct {
	int status;   /* the exit status, or 128 plus the fatal signal */
	GString *out; /* more than 512 MiB is an error */
	GString *err; /* the first 1 MiB */
} LabCommandResult;

void lab_command_result_free(LabCommandResult *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LabCommandResult, lab_command_result_free)

/* Fails only if the command could not start, timed out or was cancelled. */
LabCommandResult *lab_command_run(const LabEnv *env, const LabCommand *command, GError **error);
/* Standard output without its trailing blanks. Any status but 0 fails, quoting standard error. */
char *lab_command_output(const LabEnv *env, const LabCommand *command, GError **error);
/* The same when the output is of no interest. */
gboolean lab_command_check(const LabEnv *env, const LabCommand *command, GError **error);

/* A process that runs beside the caller. It takes `log` for its output, and no timeout. */
typedef struct LabChild LabChild;
LabChild *lab_child_start(const LabCommand *command, GError **error);
int lab_child_pid(const LabChild *child);
int lab_child_fd(const LabChild *child); /* readable once the process has ended */
int lab_child_stop(LabChild *child);	 /* kills the group, reaps, and gives the status */
void lab_child_free(LabChild *child);	 /* stops it first */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LabChild, lab_child_free)
