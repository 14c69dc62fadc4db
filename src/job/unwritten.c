/* SPDX-License-Identifier: GPL-2.0-or-later */
/* UNWRITTEN: stands in until the modules below have these. */
#include "request.h"

gboolean lab_run_check_out(const char *out, GError **error);

__attribute__((weak)) gboolean lab_run_check_out(const char *out, GError **error)
{
	return TRUE;
}
