/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "lab/base.h"

LabStrings *lab_strings_new(void)
{
	/* Reserving room makes pdata a valid argv even while the list is empty. */
	return g_ptr_array_new_null_terminated(4, g_free, TRUE);
}

void lab_strings_add(LabStrings *list, ...)
{
	va_list args;

	va_start(args, list);
	for (const char *text; (text = va_arg(args, const char *));)
		g_ptr_array_add(list, g_strdup(text));
	va_end(args);
}

const char *lab_strings_addf(LabStrings *list, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_ptr_array_add(list, g_strdup_vprintf(format, args));
	va_end(args);
	return list->pdata[list->len - 1];
}

void lab_strings_add_unique(LabStrings *list, const char *text)
{
	if (!lab_strings_contain(list, text))
		lab_strings_add(list, text, NULL);
}

void lab_strings_extend(LabStrings *list, const LabStrings *more)
{
	LAB_EACH (const char, text, more)
		lab_strings_add(list, text, NULL);
}

gboolean lab_strings_contain(const LabStrings *list, const char *text)
{
	return g_strv_contains(lab_strings_argv(list), text);
}

static int compare(gconstpointer a, gconstpointer b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void lab_strings_sort(LabStrings *list)
{
	g_ptr_array_sort(list, compare);
}

char *lab_strings_join(const LabStrings *list, const char *separator)
{
	return g_strjoinv(separator, (char **)list->pdata);
}

const char *const *lab_strings_argv(const LabStrings *list)
{
	return (const char *const *)list->pdata;
}
