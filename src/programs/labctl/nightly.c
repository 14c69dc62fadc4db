/* SPDX-License-Identifier: GPL-2.0-or-later */
/* labctl nightly and labctl submit nightly. */
#include "compare.h"

#include "lab/nightly.h"

static int dismiss(Cli *cli, gint64 id, GError **error)
{
	g_autoptr(LabRegression) regression = lab_nightly_dismiss(cli->env, id, error);

	if (!regression)
		return CLI_FAILED;
	g_autoptr(json_object) document = lab_record_to_json(&lab_regression_type, regression);

	if (cli->json)
		cli_print_json(document);
	else
		cli_print("Dismissed regression %" G_GINT64_FORMAT ": %s\n", id, regression->title);
	return LAB_EXIT_PASS;
}

static int run_here(Cli *cli, const LabNightlyRequest *request, GError **error)
{
	g_autoptr(json_object) document = lab_nightly(cli->env, request, error);

	if (!document)
		return CLI_FAILED;
	g_autofree char *text = lab_nightly_text(document);

	if (cli->json)
		cli_print_json(document);
	else
		cli_print("%s", text);
	return (int)lab_nightly_exit(document);
}

int cli_nightly_or_submit(Cli *cli, gboolean submit, GError **error)
{
	g_auto(GStrv) arch = NULL;
	g_autofree char *server = NULL, *tree = NULL, *suite = NULL, *time = NULL;
	gint64 dismissed = G_MININT64, priority = CLI_NO_PRIORITY;
	LabNightlyRequest request = { .command = cli->command };
	const GOptionEntry queued[] = { CLI_PRIORITY(&priority), CLI_SERVER(&server) };
	const GOptionEntry local[] = {
		CLI_NUMBER("dismiss", &dismissed, "Close regression N, and test nothing"),
		G_OPTION_ENTRY_NULL,
	};
	const GOptionEntry options[] = {
		CLI_TEXT("tree", 0, &tree, "Fetch from this copy of linux-next", "URL"),
		CLI_TEXT("suite", 0, &suite, "Run this suite in place of `nightly`", "NAME"),
		CLI_LIST("arch", 'a', &arch, "Run only on this architecture; repeatable", "ARCH"),
		CLI_TEXT("time", 0, &time, "Begin nothing long after this time (8h)", "TIME"),
		CLI_FLAG("again", 0, &request.again, "Test the newest tag even if that was done"),
		CLI_FLAG("no-bisect", 0, &request.no_bisect, "Do not bisect new regressions"),
		CLI_NUMBER("keep", &request.keep, "Remove the runs of all but the last N nights"),
		submit ? queued[0] : local[0],
		submit ? queued[1] : local[1],
		G_OPTION_ENTRY_NULL,
	};

	if (!cli_parse(cli, options, 0, 0, error) || !cli_check_priority(priority, error))
		return CLI_FAILED;
	if (dismissed != G_MININT64)
		return dismiss(cli, dismissed, error);
	g_autoptr(LabStrings) arches = cli_strings(arch);

	request.tree = tree;
	request.suite = suite;
	request.time = time;
	request.arches = arches;
	if (!submit)
		return run_here(cli, &request, error);
	if (request.keep < 0) {
		lab_fail(error, LAB_ERROR_INPUT, "--keep cannot be negative");
		return CLI_FAILED;
	}
	g_autoptr(LabParcel) parcel = lab_job_pack_nightly(cli->env, &request, error);
	g_autoptr(LabClient) client = parcel ? cli_connect(cli, server, error) : NULL;
	g_autoptr(json_object) job = client ? cli_queue(client, parcel, priority, error) : NULL;

	return cli_show_queued(cli, job);
}

int cli_nightly(Cli *cli, GError **error)
{
	return cli_nightly_or_submit(cli, FALSE, error);
}
