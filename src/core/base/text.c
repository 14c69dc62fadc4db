/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "lab/base.h"

#define SLUG_LENGTH 48
#define NEAREST_LENGTH 64

static gboolean is_bidi_control(gunichar c)
{
	return (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

static char *escape(const char *text, gsize length, const char *kept)
{
	GString *out = g_string_sized_new(length);

	for (const char *at = text, *end = text + length; at < end;) {
		gunichar c = g_utf8_get_char_validated(at, end - at);
		gboolean valid = c < (gunichar)-2;
		gboolean harmless = valid && !g_unichar_iscntrl(c) && !is_bidi_control(c);

		if (harmless || (*at && strchr(kept, *at))) {
			g_string_append_unichar(out, c);
			at = g_utf8_next_char(at);
		} else {
			g_string_append_printf(out, "\\x%02x", (guchar)*at++);
		}
	}
	return g_string_free(out, FALSE);
}

char *lab_text_terminal(const char *text, gssize length)
{
	return escape(text, length < 0 ? strlen(text) : (gsize)length, "\n\t");
}

char *lab_text_line(const char *text)
{
	return escape(text, strlen(text), "");
}

char *lab_text_slug(const char *text)
{
	GString *out = g_string_new(NULL);

	for (; *text && out->len < SLUG_LENGTH; text++) {
		if (g_ascii_isalnum(*text) || *text == '_' || (*text == '.' && out->len))
			g_string_append_c(out, *text);
		else if (out->len && out->str[out->len - 1] != '-')
			g_string_append_c(out, '-');
	}
	if (out->len && out->str[out->len - 1] == '-')
		g_string_truncate(out, out->len - 1);
	if (!out->len)
		g_string_append_c(out, '_');
	return g_string_free(out, FALSE);
}

/* Edits that turn `a` into `b`, where swapping two neighbours is one. */
static gsize distance(const char *a, const char *b)
{
	gsize m = MIN(strlen(a), NEAREST_LENGTH), n = MIN(strlen(b), NEAREST_LENGTH);
	gsize d[NEAREST_LENGTH + 1][NEAREST_LENGTH + 1];

	for (gsize i = 0; i <= m; i++) {
		for (gsize j = 0; j <= n; j++) {
			if (!i || !j) {
				d[i][j] = i + j;
				continue;
			}
			gsize differs = g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]);

			d[i][j] = MIN(MIN(d[i - 1][j], d[i][j - 1]) + 1, d[i - 1][j - 1] + differs);
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				d[i][j] = MIN(d[i][j], d[i - 2][j - 2] + 1);
		}
	}
	return d[m][n];
}

const char *lab_text_nearest(const char *word, const char *const *candidates)
{
	const char *best = NULL;
	gsize least = MAX(2, strlen(word) / 2) + 1;

	for (; *candidates; candidates++) {
		gsize edits = distance(word, *candidates);

		if (edits < least) {
			least = edits;
			best = *candidates;
		}
	}
	return best;
}

char *lab_text_command(const char *const *argv)
{
	static const char plain[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-+=.,:/@%";
	g_autoptr(LabStrings) words = lab_strings_new();

	for (; *argv; argv++) {
		gboolean bare = **argv && !(*argv)[strspn(*argv, plain)];

		g_ptr_array_add(words, bare ? g_strdup(*argv) : g_shell_quote(*argv));
	}
	return lab_strings_join(words, " ");
}

char *lab_url_shown(const char *url)
{
	const char *scheme_end = strstr(url, "://");
	const char *host = scheme_end ? scheme_end + 3 : url;
	const char *at = scheme_end ? memrchr(host, '@', strcspn(host, "/")) : NULL;

	return at ? g_strdup_printf("%.*s%s", (int)(host - url), url, at + 1) : g_strdup(url);
}

char *lab_text_decode(const char *data, gsize *length, GError **error)
{
	static const struct {
		const char *mark;
		gsize size;
		const char *encoding;
	} marks[] = {
		{ "\xff\xfe\0\0", 4, "UTF-32LE" }, { "\0\0\xfe\xff", 4, "UTF-32BE" },
		{ "\xff\xfe", 2, "UTF-16LE" },	   { "\xfe\xff", 2, "UTF-16BE" },
		{ "\xef\xbb\xbf", 3, NULL },	   { "", 0, NULL },
	};
	gsize i = 0;

	while (*length < marks[i].size || memcmp(data, marks[i].mark, marks[i].size) != 0)
		i++;
	data += marks[i].size;
	*length -= marks[i].size;
	if (marks[i].encoding) {
		char *text = g_convert(data, (gssize)*length, "UTF-8", marks[i].encoding, NULL,
				       length, NULL);

		if (!text)
			lab_fail(error, LAB_ERROR_INPUT, "it is damaged %.6s; save it as UTF-8",
				 marks[i].encoding);
		return text;
	}
	if (*length < 2 || !data[0] == !data[1])
		return g_string_free(g_string_new_len(data, (gssize)*length), FALSE);
	lab_fail(error, LAB_ERROR_INPUT,
		 "it has zero bytes, as UTF-16 without a byte order mark has; save it as UTF-8");
	return NULL;
}

void lab_text_set(char **field, const char *value)
{
	char *copy = g_strdup(value);

	g_free(*field);
	*field = copy;
}

int lab_text_line_of(const char *text, const char *at)
{
	int line = 1;

	for (; text < at; text++)
		line += *text == '\n';
	return line;
}

GMatchInfo *lab_text_search(const char *pattern, const char *text)
{
	GRegexCompileFlags flags = G_REGEX_MULTILINE | G_REGEX_RAW | G_REGEX_NEWLINE_LF;
	g_autoptr(GRegex) regex = g_regex_new(pattern, flags, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	return g_regex_match(regex, text, 0, &match) ? g_steal_pointer(&match) : NULL;
}

char *lab_text_match(const char *pattern, const char *text)
{
	g_autoptr(GMatchInfo) match = lab_text_search(pattern, text);

	return match ? g_match_info_fetch(match, 1) : NULL;
}

gboolean lab_text_has(const char *pattern, const char *text)
{
	g_autoptr(GMatchInfo) match = lab_text_search(pattern, text);

	return match != NULL;
}

void lab_hex_append(GString *text, const guint8 *bytes, gsize count)
{
	for (gsize i = 0; i < count; i++) {
		g_string_append_c(text, "0123456789abcdef"[bytes[i] >> 4]);
		g_string_append_c(text, "0123456789abcdef"[bytes[i] & 0xf]);
	}
}

guint8 lab_hex_byte(const char *digits)
{
	return (guint8)((guint)g_ascii_xdigit_value(digits[0]) << 4 |
			(guint)g_ascii_xdigit_value(digits[1]));
}

LabStrings *lab_text_find_all(const char *pattern, const char *text)
{
	g_auto(GStrv) parts =
		g_regex_split_simple(pattern, text, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
	LabStrings *found = lab_strings_new();

	for (char **part = parts; part[0] && part[1]; part += 2)
		lab_strings_add_unique(found, part[1]);
	return found;
}
