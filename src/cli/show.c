/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The result of a run, on standard output. */
#include "cli.h"

#include "lab/run.h"

#include <sys/ioctl.h>
#include <unistd.h>

int cli_show_run(Cli *cli, const char *dir, json_object *report, GError **error)
{
	struct winsize size = { 0 };

	if (cli->json) {
		cli_print_json(report);
		return (int)lab_verdict_exit(lab_report_verdict(report));
	}
	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	LabReportStyle style = { .colour = lab_terminal_colour(stdout), .width = size.ws_col };
	g_autoptr(LabEvidence) evidence = lab_evidence_open(dir, error);
	g_autofree char *text =
		evidence ? lab_report_render(evidence, report, "text", &style, error) : NULL;

	if (!text)
		return CLI_FAILED;
	fputs(text, stdout);
	return (int)lab_verdict_exit(lab_report_verdict(report));
}
