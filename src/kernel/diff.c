/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One diff, applied by git: a hunk may have moved, but its context must match exactly. */
#include "source.h"

#define PATCH_LIMIT (256 * LAB_MIB)
#define BOM "\xef\xbb\xbf"

/* Outside of any repository, and deaf to settings such as apply.ignoreWhitespace. */
static LabCommandResult *git(const LabEnv *env, LabCommand command, GError **error)
{
	g_autofree char *path = g_strconcat("PATH=", g_getenv("PATH"), NULL);
	const char *const *variables =
		LAB_ARGV(path, "GIT_DIR=/dev/null", "GIT_CONFIG_NOSYSTEM=1", "LC_ALL=C");

	command.env = variables;
	command.clean_env = TRUE;
	return lab_command_run(env, &command, error);
}

/* Whether the lines of the diff itself end in CRLF, and not just those of a file that it changes.
 */
static gboolean has_crlf(const char *text)
{
	const char *hunk = strstr(text, "\n@@ -");
	const char *end = strchr(hunk ? hunk + 1 : text, '\n');

	return end && end > text && end[-1] == '\r';
}

static gboolean is_encoded_mail(const char *text)
{
	const char *body = strstr(text, "\n\n");
	g_autofree char *head = g_strndup(text, body ? (gsize)(body - text) : 0);

	return g_regex_match_simple("^Content-(Transfer-Encoding: *(quoted-printable|base64)|"
				    "Type: *multipart/)",
				    head, G_REGEX_MULTILINE | G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

gboolean lab_diff_normalise(const LabEnv *env, const char *from, const char *to, GError **error)
{
	gsize length, kept = 0;
	g_autofree char *text = lab_file_read(from, PATCH_LIMIT, &length, error);

	if (!text)
		return FALSE;
	gboolean crlf = has_crlf(text);

	for (gsize i = g_str_has_prefix(text, BOM) ? strlen(BOM) : 0; i < length; i++)
		if (!crlf || text[i] != '\r' || text[i + 1] != '\n')
			text[kept++] = text[i];
	text[kept] = '\0';
	if (!is_encoded_mail(text))
		return lab_file_write(to, text, (gssize)kept, error);
	g_autofree char *mail = g_strconcat(to, ".mail", NULL);

	if (!lab_file_write(mail, text, (gssize)kept, error))
		return FALSE;
	LabCommand decode = {
		.argv = LAB_ARGV("git", "mailinfo", "-n", "--quoted-cr=strip", "/dev/null", to),
		.input = mail,
	};
	g_autoptr(LabCommandResult) result = git(env, decode, error);

	return result && (!result->status ||
			  lab_fail(error, LAB_ERROR_INPUT, "the mail cannot be decoded: %.500s",
				   g_strstrip(result->err->str)));
}

/* Which of the hunks for `path` starts at `line`, counted from 1; 0 if none does. */
static int hunk_number(const char *diff, const char *path, gint64 line, gboolean reverse)
{
	g_autofree char *text = lab_file_read(diff, PATCH_LIMIT, NULL, NULL);
	g_auto(GStrv) rows = g_strsplit(text ?: "", "\n", -1);
	gboolean inside = FALSE;
	int number = 0;

	for (char **row = rows; *row; row++) {
		if (g_str_has_prefix(*row, "--- ") && row[1] && g_str_has_prefix(row[1], "+++ ")) {
			inside = strstr(row[0], path) || strstr(row[1], path);
			number = 0;
		} else if (inside && g_str_has_prefix(*row, "@@ -")) {
			const char *start = strchr(*row, reverse ? '+' : '-');

			number++;
			if (start && g_ascii_strtoll(start + 1, NULL, 10) == line)
				return number;
		}
	}
	return 0;
}

static gboolean explain(const LabCommandResult *result, const char *diff, gboolean reverse,
			GError **error)
{
	g_autoptr(GRegex) failed = g_regex_new("^error: patch failed: (.*):([0-9]+)$",
					       G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	const char *said = result->err->str;

	if (result->status > 128 || strstr(said, "No space left") || strstr(said, "quota exceeded"))
		return lab_fail(error, LAB_ERROR_FAILED, "git apply failed: %.500s", said);
	if (g_regex_match(failed, said, 0, &match)) {
		g_autofree char *path = g_match_info_fetch(match, 1);
		g_autofree char *line = g_match_info_fetch(match, 2);
		int number = hunk_number(diff, path, g_ascii_strtoll(line, NULL, 10), reverse);

		return lab_fail(error, LAB_ERROR_INPUT, "hunk %d of %s, at line %s, does not match",
				MAX(number, 1), path, line);
	}
	if (strstr(said, "No valid patches"))
		return lab_fail(error, LAB_ERROR_INPUT, "it holds no diff");
	const char *reason = strstr(said, "error: ");

	reason = reason ? reason + strlen("error: ") : said;
	return lab_fail(error, LAB_ERROR_INPUT, "%.*s", (int)MIN(strcspn(reason, "\n"), 500),
			reason);
}

gboolean lab_diff_paths(const LabEnv *env, const char *diff, const char *folder, LabListing *paths,
			GError **error)
{
	/* Each direction names one end of a rename. */
	for (int reverse = 0; reverse < 2; reverse++) {
		LabCommand list = {
			.argv = LAB_ARGV("git", "apply", "--numstat", "-z", "--whitespace=nowarn",
					 reverse ? "--reverse" : NULL),
			.input = diff,
			.cwd = folder,
		};
		g_autoptr(LabCommandResult) result = git(env, list, error);

		if (!result || result->status)
			return result && explain(result, diff, reverse, error);
		const char *end = result->out->str + result->out->len;

		for (const char *at = result->out->str; at < end; at += strlen(at) + 1) {
			g_auto(GStrv) columns = g_strsplit(at, "\t", 3);

			if (g_strv_length(columns) == 3)
				lab_listing_set(paths, columns[2], "");
		}
	}
	return TRUE;
}

gboolean lab_diff_apply(const LabEnv *env, const char *diff, const char *folder, gboolean reverse,
			GError **error)
{
	LabCommand apply = {
		.argv = LAB_ARGV("git", "apply", "--whitespace=nowarn",
				 reverse ? "--reverse" : NULL),
		.input = diff,
		.cwd = folder,
	};
	g_autoptr(LabCommandResult) result = git(env, apply, error);

	return result && (!result->status || explain(result, diff, reverse, error));
}
