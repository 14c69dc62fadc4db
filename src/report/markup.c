/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "markup.h"

#define JOINTS "/:_"
#define LONG_NAME 24

void report_put(Markup *markup, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	lab_markup_putv(markup->out, format, args);
	va_end(args);
}

/* A name that is too long for a phone's line is at least broken between its parts. */
static void put_long_name(GString *out, const char *name)
{
	lab_markup_put(out, "<span class=\"name\">");
	while (*name) {
		gsize length = strcspn(name, JOINTS);

		length += strspn(name + length, JOINTS);
		g_autofree char *part = g_strndup(name, length);

		lab_markup_put(out, "<span class=\"name\">%s</span>", part);
		name += length;
	}
	lab_markup_put(out, "</span>");
}

void lab_report_put_names(GString *out, const char *text)
{
	while (*text) {
		gsize length = strcspn(text, " \n") ?: 1;
		g_autofree char *word = g_strndup(text, length);

		text += length;
		if (strcspn(word, "-" JOINTS) + 1 >= length)
			lab_markup_put(out, "%s", word);
		else if (length > LONG_NAME)
			put_long_name(out, word);
		else
			lab_markup_put(out, "<span class=\"name\">%s</span>", word);
	}
}

void report_put_names(Markup *html, const char *text)
{
	lab_report_put_names(html->out, text);
}

void report_put_link(Markup *html, const char *path, const char *text)
{
	g_autofree char *escaped = g_uri_escape_string(path, "/", FALSE);

	report_put(html, "<a href=\"./%s\">%s</a>", escaped, text);
}
