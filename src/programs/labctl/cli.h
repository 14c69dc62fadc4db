/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "lab/services.h"

/* One invocation. A command returns its exit status, or sets *error and returns CLI_FAILED. */
typedef struct {
	LabEnv *env;
	LabStrings *command; /* all of the command line, as typed */
	const char *name;
	const char *usage;
	const char *summary;
	char **argv;	  /* after the command's name */
	LabStrings *args; /* what cli_parse() left of it */
	guint leading;	  /* how many of those come before any "--" */
	char *config;	  /* from --config, or NULL */
	gboolean json;
	int failure_status; /* for any error, in place of 2 and 4; 0 to keep those */
} Cli;

#define CLI_FAILED (-1)

/* Options. Text is taken as bytes, whatever the locale. */
#define CLI_TEXT(name, letter, to, help, what)                         \
	{                                                              \
		name, letter, 0, G_OPTION_ARG_FILENAME, to, help, what \
	}
#define CLI_LIST(name, letter, to, help, what)                               \
	{                                                                    \
		name, letter, 0, G_OPTION_ARG_FILENAME_ARRAY, to, help, what \
	}
#define CLI_FLAG(name, letter, to, help)                           \
	{                                                          \
		name, letter, 0, G_OPTION_ARG_NONE, to, help, NULL \
	}
#define CLI_NUMBER(name, to, help)                            \
	{                                                     \
		name, 0, 0, G_OPTION_ARG_INT64, to, help, "N" \
	}

/*
 * Parses the command's own options (may be NULL) and the common ones, loads the settings, and
 * checks that between `least` and `most` arguments remain; -1 means any number.
 */
gboolean cli_parse(Cli *cli, const GOptionEntry *options, int least, int most, GError **error);

/* A NULL-terminated vector from an option, which may itself be NULL, as a list. */
LabStrings *cli_strings(char **values);

/* Both write to standard output; text is made safe for a terminal. */
void cli_print(const char *format, ...) G_GNUC_PRINTF(1, 2);
void cli_print_json(json_object *document);

int cli_bisect(Cli *cli, GError **error);
int cli_cancel(Cli *cli, GError **error);
int cli_check(Cli *cli, GError **error);
int cli_doctor(Cli *cli, GError **error);
int cli_exec(Cli *cli, GError **error);
int cli_gc(Cli *cli, GError **error);
int cli_init(Cli *cli, GError **error);
int cli_logs(Cli *cli, GError **error);
int cli_nightly(Cli *cli, GError **error);
int cli_replay(Cli *cli, GError **error);
int cli_report(Cli *cli, GError **error);
int cli_resume(Cli *cli, GError **error);
int cli_run(Cli *cli, GError **error);
int cli_status(Cli *cli, GError **error);
int cli_submit(Cli *cli, GError **error);
int cli_tests(Cli *cli, GError **error);
int cli_triage(Cli *cli, GError **error);
int cli_validate(Cli *cli, GError **error);
