/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli.h"

int cli_resume(Cli *cli, GError **error)
{
	lab_fail(error, LAB_ERROR_FAILED, "UNWRITTEN");
	return CLI_FAILED;
}
