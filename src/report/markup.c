/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "markup.h"

void report_put(Markup *markup, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	lab_markup_putv(markup->out, format, args);
	va_end(args);
}
