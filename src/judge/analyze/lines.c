/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lines of test output that are not bare KTAP: dressed up for a terminal or a log, or LTP's. */
#include "observe.h"

#define ESCAPE '\033'

/* Only ASCII is removed, so the line stays valid UTF-8, which the patterns below rely on. */
static void remove_colours(char *line)
{
	char *to = line;

	for (const char *from = line; *from;) {
		/* `tput sgr0` also selects a character set, with a parenthesis. */
		if (*from != ESCAPE || (from[1] != '[' && from[1] != '(')) {
			*to++ = *from++;
			continue;
		}
		from += from[1] == '[' ? 2 + strspn(from + 2, G_CSET_DIGITS ";:?") : 2;
		if (g_ascii_isprint(*from))
			from++;
	}
	*to = '\0';
}

static GRegex *compile(GRegex **regex, const char *pattern)
{
	if (g_once_init_enter(regex))
		g_once_init_leave(regex, g_regex_new(pattern, G_REGEX_OPTIMIZE, 0, NULL));
	return *regex;
}

/* The margin before a stamp stays, as a test runner may pass a stamped line on. */
void lab_line_undress(char *line)
{
	static const char stamps[] =
		"^(?:# )*+((?:"
		"(?:kern|user) *:\\w+ *: |"		      /* dmesg -x */
		"\\d+,\\d+,\\d+,[^; ]*+;|"		      /* /dev/kmsg */
		"\\d++\\.\\d{3,}+:? |"			      /* seconds */
		"<\\d+>|"				      /* a priority */
		"\\[[^\\]\\d]*+\\d[^\\]]*+\\]:? ?|"	      /* dmesg's time or caller */
		"(?:\\d{4}-\\d\\d-\\d\\d[T ]|\\w{3} +\\d+ )?" /* a date, and a time of day */
		"\\d+:\\d\\d:\\d\\d\\S*+ (?:\\S+ kernel: )?"
		")++)";
	static GRegex *regex;
	g_autoptr(GMatchInfo) match = NULL;
	int start, end;

	remove_colours(line);
	if (g_regex_match(compile(&regex, stamps), line, 0, &match) &&
	    g_match_info_fetch_pos(match, 1, &start, &end))
		memmove(line + start, line + end, strlen(line + end) + 1);
}

/* "mmap01.c:42: TFAIL: text", or from LTP's old library "mmap01  1  TFAIL  :  text". */
char *lab_ltp_line(LabObservation *seen, const char *line)
{
	static const char result[] =
		"^(?:(\\S+:\\d+): |(\\S+) +(\\d+) +)?(TPASS|TCONF|TFAIL|TBROK|TWARN) *:";
	static GRegex *regex;
	g_autoptr(GMatchInfo) match = NULL;

	if (!strchr(line, 'T') || !g_regex_match(compile(&regex, result), line, 0, &match))
		return NULL;
	g_autofree char *place = g_match_info_fetch(match, 1), *test = g_match_info_fetch(match, 2);
	g_autofree char *number = g_match_info_fetch(match, 3);
	g_autofree char *status = g_match_info_fetch(match, 4);
	gboolean passed = g_str_equal(status, "TPASS"), skipped = g_str_equal(status, "TCONF");

	seen->ltp_passed |= passed;
	if (passed)
		return NULL;
	/* The text after the place holds addresses and pids, which differ from trial to trial. */
	g_autofree char *whole = *place ? g_strconcat(status, " at ", place, NULL) :
				 *test	? g_strconcat(status, " at ", test, " ", number, NULL) :
					  g_strdup(line);
	g_autofree char *name = lab_output_name(whole);

	if (skipped && seen->skipped_checks->len < LAB_CHECK_LIMIT)
		lab_strings_add_unique(seen->skipped_checks, name);
	return skipped ? NULL : g_steal_pointer(&name);
}

char *lab_line_hint(const char *line)
{
	static const char failure[] = "\\b(not ok \\d++(?!.*# *(?:SKIP|TODO|XFAIL))[^#]*)|"
				      "((?:\\S+:\\d+: )?\\bT(?:FAIL|BROK)) *:";
	static GRegex *regex;
	g_autoptr(GMatchInfo) match = NULL;

	if ((!strstr(line, "not ok") && !strstr(line, "TFAIL") && !strstr(line, "TBROK")) ||
	    !g_regex_match(compile(&regex, failure), line, 0, &match))
		return NULL;
	g_autofree char *text = g_match_info_fetch(match, g_match_info_get_match_count(match) - 1);

	return lab_output_name(text);
}

/* In the words of busybox, dash and bash. A script file names itself and a line. */
gboolean lab_is_shell_error(const char *line)
{
	static const char complaint[] =
		"^(?:\\S*sh: |\\S+: (?:line )?\\d+: )(?:.+: (?:command )?not found$|[Ss]yntax "
		"error)|"
		"^\\S+: can't execute '|^\\S*sh: (?:can't open '|0: cannot open )";
	static GRegex *regex;

	return strstr(line, ": ") && g_regex_match(compile(&regex, complaint), line, 0, NULL);
}
