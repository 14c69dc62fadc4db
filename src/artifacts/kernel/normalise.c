/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a patch as somebody saved it to a diff that git reads. */
#include "source.h"

/* UTF-16 is what PowerShell makes of `git diff > fix.patch`. */
static char *read_text(const char *file, gsize *length, GError **error)
{
	g_autofree char *text = lab_file_read(file, LAB_PATCH_LIMIT, length, error);

	if (text && g_str_has_prefix(text, "\x1f\x8b")) {
		lab_fail(error, LAB_ERROR_INPUT, "it is compressed; unpack it with gzip -d");
		return NULL;
	}
	return text ? lab_text_decode(text, length, error) : NULL;
}

/* Whether the diff's own lines end in CRLF, and not just those of a file that it changes. */
static gboolean has_crlf(const char *text)
{
	const char *hunk = strstr(text, "\n@@ -");
	const char *end = strchr(hunk ? hunk + 1 : text, '\n');

	return end && end > text && end[-1] == '\r';
}

static GString *with_plain_line_ends(const char *text, gsize length)
{
	GString *plain = g_string_sized_new(length + 1);
	gboolean crlf = has_crlf(text);

	for (gsize i = 0; i < length; i++)
		if (!crlf || text[i] != '\r' || text[i + 1] != '\n')
			g_string_append_c(plain, text[i]);
	/* Pasting loses the last one. A diff says in words when a file has none. */
	if (plain->len && plain->str[plain->len - 1] != '\n')
		g_string_append_c(plain, '\n');
	return plain;
}

static void free_mail(void *mail)
{
	g_string_free(mail, TRUE);
}

/* The mails of a mailbox. Any other file is one such mail. */
static GPtrArray *read_mails(const char *file, GError **error)
{
	gsize length = 0;
	g_autofree char *text = read_text(file, &length, error);

	if (!text)
		return NULL;
	g_autoptr(GString) plain = with_plain_line_ends(text, length);
	GPtrArray *mails = g_ptr_array_new_with_free_func(free_mail);
	const char *end = plain->str + plain->len;

	for (const char *mail = plain->str, *next; mail < end; mail = next) {
		next = lab_mbox_next(mail, end);
		g_ptr_array_add(mails, g_string_new_len(mail, next - mail));
	}
	return mails;
}

static gboolean is_encoded(const GString *mail)
{
	const char *body = strstr(mail->str, "\n\n");
	g_autofree char *head = g_strndup(mail->str, body ? (gsize)(body - mail->str) : 0);
	GRegexCompileFlags flags = G_REGEX_MULTILINE | G_REGEX_CASELESS | G_REGEX_RAW;

	if (g_regex_match_simple("[;\\s]format=\"?flowed", head, flags, 0) &&
	    lab_mbox_is_stuffed(mail->str, mail->len))
		return TRUE;
	return g_regex_match_simple("^Content-(Transfer-Encoding: *(quoted-printable|base64)|"
				    "Type: *multipart/)",
				    head, flags, 0);
}

/* `scratch` is a file that may be overwritten. */
static gboolean add_mail(const LabEnv *env, const GString *mail, const char *scratch, GString *diff,
			 GError **error)
{
	gsize length = 0;

	if (!is_encoded(mail)) {
		g_string_append_len(diff, mail->str, (gssize)mail->len);
		return TRUE;
	}
	LabCommand decode = { .argv = LAB_ARGV("mailinfo", "-n", "--quoted-cr=strip", "/dev/null",
					       scratch) };
	g_autoptr(GString) headers =
		lab_git_output(&(LabGit){ env, .kind = LAB_GIT_NONE }, decode, mail, error);

	if (!headers) {
		g_prefix_error(error, "the mail cannot be decoded: ");
		return FALSE;
	}
	g_autofree char *decoded = lab_file_read(scratch, LAB_PATCH_LIMIT, &length, error);

	if (decoded)
		g_string_append_len(diff, decoded, (gssize)length);
	return decoded != NULL;
}

/* Each mail of a mailbox has its own encoding, and git would pass over one that it cannot read. */
gboolean lab_diff_normalise(const LabEnv *env, const char *from, const char *to, GError **error)
{
	g_autoptr(GPtrArray) mails = read_mails(from, error);
	g_autoptr(GString) diff = g_string_new(NULL);

	if (!mails)
		return FALSE;
	LAB_EACH (const GString, mail, mails)
		if (!add_mail(env, mail, to, diff, error))
			return FALSE;
	return lab_file_write(to, diff->str, (gssize)diff->len, error);
}

/* NULL for a mail with no subject or no diff, such as a cover letter. */
static char *subject_of(const LabEnv *env, const GString *mail)
{
	LabCommand read = { .argv = LAB_ARGV("mailinfo", "-b", "/dev/null", "/dev/null") };

	if (!lab_text_has("(?i)^Subject:", mail->str) ||
	    !(is_encoded(mail) || lab_text_has("^(?:diff --git |@@ -)", mail->str)))
		return NULL;
	g_autoptr(GString) headers =
		lab_git_output(&(LabGit){ env, .kind = LAB_GIT_NONE }, read, mail, NULL);

	return headers ? lab_text_match("^Subject: (.+)", headers->str) : NULL;
}

gboolean lab_diff_subjects(const LabEnv *env, const char *file, LabStrings *subjects,
			   GError **error)
{
	g_autoptr(GPtrArray) mails = read_mails(file, error);
	guint before = subjects->len;

	if (!mails)
		return FALSE;
	LAB_EACH (const GString, mail, mails) {
		g_autofree char *subject = subject_of(env, mail);

		lab_strings_add(subjects, subject, NULL);
	}
	if (subjects->len == before)
		g_ptr_array_add(subjects, g_path_get_basename(file));
	return TRUE;
}
