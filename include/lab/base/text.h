/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Text made safe for terminals, paths, shells and markup. */
#pragma once

#include "lab/base/list.h"

#define LAB_NO_BREAK_SPACE "\xc2\xa0" /* what text copied from a web page has for a space */
#define LAB_NO_BREAK_CURE \
	"a non-breaking space, as text from a web page or an HTML mail does; make it a plain one"

/* The number of the line that `at` points into, from 1. */
int lab_text_line_of(const char *text, const char *at);
/* Valid UTF-8 with each control or bidirectional character but \n and \t spelt out as \xNN. */
char *lab_text_terminal(const char *text, gssize length);
/* The same, with \n and \t spelt out too. */
char *lab_text_line(const char *text);
/* A short name that is safe in a path: letters, digits, '.', '-' and '_'. Not unique. */
char *lab_text_slug(const char *text);
/* The candidate that `word` is most likely a misspelling of, or NULL. */
const char *lab_text_nearest(const char *word, const char *const *candidates);
/* A command line that a shell would split back into `argv`. */
char *lab_text_command(const char *const *argv);
/* The URL without its user name and password, for messages and records. Other text is copied. */
char *lab_url_shown(const char *url);
/*
 * A file's bytes as UTF-8 without a byte order mark, with a NUL after them; *length is updated.
 * Only a mark selects UTF-16 or UTF-32. Unmarked bytes are copied and not validated. The error
 * starts with "it", so the caller names the file.
 */
char *lab_text_decode(const char *data, gsize *length, GError **error);
/* Two lower-case hex digits for each byte, and the byte that two digits stand for. */
void lab_hex_append(GString *text, const guint8 *bytes, gsize count);
guint8 lab_hex_byte(const char *digits);
/* Frees *field and stores a copy of `value` in it. */
void lab_text_set(char **field, const char *value);
/* The first match in any bytes, or NULL. `^` and `$` match at each line. */
GMatchInfo *lab_text_search(const char *pattern, const char *text);
/* Its first group, and whether there is one. */
char *lab_text_match(const char *pattern, const char *text);
gboolean lab_text_has(const char *pattern, const char *text);
/* The only group of each match, once each. */
LabStrings *lab_text_find_all(const char *pattern, const char *text);

/*
 * The only way that text gets into HTML or XML. `format` is markup and is written as it is; each %s
 * is escaped to be text, in an element or a quoted attribute. The other conversions are %d, %u, %%
 * and %f, which gives three decimals at most.
 */
void lab_markup_put(GString *out, const char *format, ...) G_GNUC_PRINTF(2, 3);
void lab_markup_putv(GString *out, const char *format, va_list args) G_GNUC_PRINTF(2, 0);
