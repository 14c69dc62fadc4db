/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lists of strings, and walking any list. */
#pragma once

#include <glib.h>

/* A list of strings that owns them. Its pdata ends in NULL, so it serves as an argv. */
typedef GPtrArray LabStrings;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LabStrings, g_ptr_array_unref)

LabStrings *lab_strings_new(void);
void lab_strings_add(LabStrings *list, ...) G_GNUC_NULL_TERMINATED; /* copies each argument */
/* Gives the new string, which lasts as long as the list. */
const char *lab_strings_addf(LabStrings *list, const char *format, ...) G_GNUC_PRINTF(2, 3);
void lab_strings_add_unique(LabStrings *list, const char *text);
void lab_strings_extend(LabStrings *list, const LabStrings *more);
gboolean lab_strings_contain(const LabStrings *list, const char *text);
void lab_strings_sort(LabStrings *list);
char *lab_strings_join(const LabStrings *list, const char *separator);
const char *const *lab_strings_argv(const LabStrings *list);

#define LAB_ARGV(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* Declares `type *item` and walks it over a GPtrArray that holds no NULL. */
#define LAB_EACH(type, item, array)                                                       \
	for (type * item, *item##_at_ = NULL;                                             \
	     GPOINTER_TO_SIZE(item##_at_) < (array)->len &&                               \
	     ((item) = g_ptr_array_index((array), GPOINTER_TO_SIZE(item##_at_))) != NULL; \
	     item##_at_ = GSIZE_TO_POINTER(GPOINTER_TO_SIZE(item##_at_) + 1))
