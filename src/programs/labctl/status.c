/* SPDX-License-Identifier: GPL-2.0-or-later */
/* labctl status: the queue, one job, or a job's report. */
#include "remote.h"

#define RECENT_JOBS 10
#define TEXT(object, key) (lab_json_get_text(object, key) ?: "")
#define NUMBER(object, key) ((long long)lab_json_get_int(object, key))
#define ROW "%6s  %-7s  %8s  %-12s  %-20s  %s\n"

static void print_row(json_object *job)
{
	g_autofree char *id = g_strdup_printf("%lld", NUMBER(job, "id"));
	g_autofree char *priority = g_strdup_printf("%lld", NUMBER(job, "priority"));
	g_autofree char *state = cli_job_state(job);
	g_autofree char *title = lab_text_line(TEXT(job, "title"));

	cli_print(ROW, id, TEXT(job, "kind"), priority, state, TEXT(job, "submitted"), title);
}

static void print_queue(const LabClient *client, json_object *status)
{
	json_object *counts = lab_json_get(status, "jobs");
	json_object *queued = lab_json_get(status, "queued");
	json_object *next = lab_json_get(lab_json_get(status, "nightly"), "next");
	long long unlisted = NUMBER(counts, "queued") - (long long)lab_json_length(queued);
	json_object *lists[] = { lab_json_get(status, "running"), queued,
				 lab_json_get(status, "recent") };

	cli_print("labd %s at %s: %lld running, %lld queued, %lld done, %lld cancelled\n",
		  TEXT(status, "version"), lab_client_name(client), NUMBER(counts, "running"),
		  NUMBER(counts, "queued"), NUMBER(counts, "done"), NUMBER(counts, "cancelled"));
	LAB_JSON_EACH (host, lab_json_get(status, "hosts"))
		cli_print("Host %s: %s, %lld of %lld slots busy%s%s\n", TEXT(host, "name"),
			  TEXT(host, "state"), NUMBER(host, "busy"), NUMBER(host, "slots"),
			  *TEXT(host, "problem") ? ": " : "", TEXT(host, "problem"));
	if (*TEXT(status, "obstacle"))
		cli_print("No job can start: %s\n", TEXT(status, "obstacle"));
	if (next)
		cli_print("Next nightly: %s\n", json_object_get_string(next));
	if (lab_json_length(lists[0]) || lab_json_length(lists[1]) || lab_json_length(lists[2]))
		cli_print("\n" ROW, "JOB", "KIND", "PRIORITY", "STATE", "SUBMITTED", "TITLE");
	for (gsize i = 0; i < G_N_ELEMENTS(lists); i++) {
		LAB_JSON_EACH (job, lists[i])
			print_row(job);
		if (lists[i] == queued && unlisted > 0)
			cli_print("%6s  and %lld more in the queue\n", "", unlisted);
	}
}

static int show_queue(const Cli *cli, LabClient *client, GError **error)
{
	g_autoptr(json_object) status = lab_client_status(client, error);
	g_autoptr(json_object) recent = status ? lab_client_done(client, RECENT_JOBS, error) : NULL;

	if (!recent)
		return CLI_FAILED;
	lab_json_set(status, "recent", g_steal_pointer(&recent));
	if (cli->json)
		cli_print_json(status);
	else
		print_queue(client, status);
	return 0;
}

static void print_members(json_object *object, const char *const *keys)
{
	for (; *keys; keys++)
		if (lab_json_get(object, *keys))
			cli_print("  %-10s %s\n", *keys,
				  json_object_get_string(lab_json_get(object, *keys)));
}

static int show_job(const Cli *cli, json_object *job)
{
	g_autofree char *state = cli_job_state(job);

	if (cli->json) {
		cli_print_json(job);
		return 0;
	}
	cli_print("Job %lld: %s\n", NUMBER(job, "id"), state);
	print_members(job, LAB_ARGV("kind", "title", "priority", "submitted", "started", "finished",
				    "attempts"));
	print_members(lab_json_get(job, "result"), LAB_ARGV("exit", "reason", "error", "run"));
	return 0;
}

static int show_report(const Cli *cli, LabClient *client, json_object *job, const char *format,
		       const char *out, GError **error)
{
	g_auto(CliOutcome) outcome = { 0 };

	if (!cli_job_outcome(cli, client, job, out, &outcome, error))
		return CLI_FAILED;
	if (!g_str_equal(TEXT(job, "kind"), "nightly"))
		return cli_show(cli, &outcome, format, error);
	g_autofree char *text = lab_nightly_text(outcome.report);

	if (cli->json)
		cli_print_json(outcome.report);
	else
		fputs(text, stdout);
	return cli_job_exit(job);
}

static json_object *await_report(const Cli *cli, LabClient *client, gint64 id, gboolean of_run,
				 GError **error)
{
	g_autoptr(json_object) job = lab_client_job(client, id, error);

	if (of_run && g_str_equal(TEXT(job, "kind"), "nightly")) {
		lab_fail(error, LAB_ERROR_INPUT,
			 "a nightly has many runs; leave out --format and --out, and use --report");
		return NULL;
	}
	if (!job || lab_json_get(job, "finished"))
		return g_steal_pointer(&job);
	return lab_client_log(client, id, TRUE, cli_note_line, cli->env, error);
}

static gboolean validate(const Cli *cli, gboolean report, const char *format, const char *out,
			 GError **error)
{
	if (report && !cli->args->len)
		return lab_fail(error, LAB_ERROR_INPUT,
				"--report, --format and --out are of one job; give its number");
	if (format && cli->json)
		return lab_fail(error, LAB_ERROR_INPUT,
				"--json and --format each choose the output; keep one");
	return cli_check_format(format, error) && lab_run_check_out(out, error);
}

int cli_status(Cli *cli, GError **error)
{
	g_autofree char *server = NULL, *format = NULL, *out = NULL;
	gboolean report = FALSE;
	gint64 id = 0;
	const GOptionEntry options[] = {
		CLI_FLAG("report", 'r', &report,
			 "Wait for the job, print its report, exit as it did"),
		CLI_TEXT("format", 'f', &format,
			 "The same in text, mail, html, json, junit or kcidb", "FORMAT"),
		CLI_TEXT("out", 'o', &out, "The same, and bring its run folder to DIR", "DIR"),
		CLI_SERVER(&server),
		G_OPTION_ENTRY_NULL,
	};

	if (!cli_parse(cli, options, 0, 1, error))
		return CLI_FAILED;
	report |= format || out;
	if (!validate(cli, report, format, out, error) ||
	    (cli->args->len && !cli_job_id(cli->args->pdata[0], &id, error)))
		return CLI_FAILED;
	g_autoptr(LabClient) client = cli_connect(cli, server, error);

	if (!client || !id)
		return client ? show_queue(cli, client, error) : CLI_FAILED;
	g_autoptr(json_object) job = report ? await_report(cli, client, id, format || out, error) :
					      lab_client_job(client, id, error);

	if (!job)
		return CLI_FAILED;
	return report ? show_report(cli, client, job, format, out, error) : show_job(cli, job);
}
