/* SPDX-License-Identifier: GPL-2.0-or-later */
/* labctl report: a run, judged anew from its evidence, in any format. */
#include "cli.h"

#include "lab/fetch.h"
#include "lab/report.h"

#include <sys/ioctl.h>
#include <unistd.h>

static LabReportStyle style_for(const Cli *cli, const char *output)
{
	LabReportStyle style = { .origin = cli->env->services->kcidb_origin };
	struct winsize size;

	if (output)
		return style;
	style.colour = lab_terminal_colour(stdout);
	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0)
		style.width = size.ws_col;
	return style;
}

static const char *choose_format(const Cli *cli, const char *format, gboolean submit,
				 GError **error)
{
	const char *chosen = format ?: submit ? "kcidb" : cli->json ? "json" : "text";

	if (submit && !g_str_equal(chosen, "kcidb"))
		lab_fail(error, LAB_ERROR_INPUT, "--submit sends KCIDB; leave out --format %s",
			 chosen);
	else if (cli->json && !g_strv_contains(LAB_ARGV("json", "kcidb"), chosen))
		lab_fail(error, LAB_ERROR_INPUT, "--format %s is not JSON; leave out --json",
			 chosen);
	else if (submit && !cli->env->services->kcidb_url)
		lab_fail(error, LAB_ERROR_INPUT,
			 "--submit needs a server; set `url` under [kcidb] in lab.conf");
	else
		return chosen;
	return NULL;
}

/* KCIDB hands out https://TOKEN@host/, and wants that token as a bearer. Gives NULL for none. */
static char *token_in_url(const char *url)
{
	g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_HAS_PASSWORD, NULL);
	const char *user = uri ? g_uri_get_user(uri) : NULL;

	return user && *user && !g_uri_get_password(uri) ? g_strdup(user) : NULL;
}

/* The URL of one of the server's routes. The setting may name the server or its /submit. */
static char *route_url(const char *setting, const char *route)
{
	g_autofree char *server = g_strdup(setting);

	while (g_str_has_suffix(server, "/"))
		server[strlen(server) - 1] = '\0';
	if (g_str_has_suffix(server, "/submit"))
		*strrchr(server, '/') = '\0';
	return g_strconcat(server, "/", route, NULL);
}

/* A 200 only says that the report is queued; the server validates it later. */
static void note_queued(const LabEnv *env, GBytes *answer)
{
	g_autoptr(json_object) receipt = json_tokener_parse(g_bytes_get_data(answer, NULL) ?: "");
	g_autofree char *server = lab_url_shown(env->services->kcidb_url);
	g_autofree char *status = route_url(server, "status");
	const char *id = lab_json_get_text(receipt, "id");

	if (id)
		lab_note(env,
			 "KCIDB has queued the report; %s?id=%.200s tells whether it is accepted",
			 status, id);
	else
		lab_note(env,
			 "%s answered without a submission id; check that it is a KCIDB server",
			 server);
}

static gboolean submit_kcidb(const LabEnv *env, const char *document, GError **error)
{
	const char *file = env->services->kcidb_token_file;
	g_autofree char *url = route_url(env->services->kcidb_url, "submit");
	g_autofree char *token = file ? lab_token_read(file, error) : token_in_url(url);

	if (file && !token) {
		g_prefix_error(error, "[kcidb] token_file: ");
		return FALSE;
	}
	/* With a token given, libcurl does not send the URL's user as Basic credentials. */
	g_autoptr(GBytes) answer = lab_fetch_post(env, url, token, document, error);

	if (answer)
		note_queued(env, answer);
	else
		g_prefix_error(error, "cannot submit to KCIDB: ");
	return answer != NULL;
}

/* In place rather than by renaming, as the file may be a pipe or a device. */
static gboolean write_output(const char *path, const char *document, GError **error)
{
	g_autoptr(FILE) file = fopen(path, "we");

	return (file && fputs(document, file) != EOF && fflush(file) == 0) ||
	       lab_fail_errno(error, "cannot write %s", path);
}

int cli_report(Cli *cli, GError **error)
{
	g_autofree char *format = NULL, *output = NULL;
	gboolean submit = FALSE;
	const GOptionEntry options[] = {
		CLI_TEXT("format", 'f', &format,
			 "text (the default), html, json, junit, kcidb, mail or lcov", "FORMAT"),
		CLI_TEXT("output", 'o', &output, "Write the report to FILE", "FILE"),
		CLI_FLAG("submit", 0, &submit, "Also send it to the KCIDB server in lab.conf"),
		G_OPTION_ENTRY_NULL,
	};

	if (!cli_parse(cli, options, 1, 1, error))
		return CLI_FAILED;
	const LabReportStyle style = style_for(cli, output);
	const char *chosen = choose_format(cli, format, submit, error);
	g_autofree char *dir =
		chosen ? lab_runfolder_find(cli->env, cli->args->pdata[0], error) : NULL;
	g_autoptr(LabRunFolder) folder = dir ? lab_runfolder_open(dir, error) : NULL;
	g_autoptr(json_object) report = folder ? lab_report_build(folder, error) : NULL;
	g_autofree char *document =
		report ? lab_report_render(folder, report, chosen, &style, error) : NULL;

	if (!document || (output && !write_output(output, document, error)) ||
	    (submit && !submit_kcidb(cli->env, document, error)))
		return CLI_FAILED;
	if (!output)
		fputs(document, stdout);
	return 0;
}
