/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From bytes to messages. */
#include "mail.h"

#include "lab/git.h"

#define FROM "From "

gboolean check_is_gzip(GBytes *bytes)
{
	return g_bytes_get_size(bytes) >= 2 &&
	       !memcmp(g_bytes_get_data(bytes, NULL), "\x1f\x8b", 2);
}

/* mboxrd puts one more '>' before each line that could pass for a separator. */
static GString *message_text(const char *line, const char *end, gboolean quoted)
{
	GString *text = g_string_new(NULL);

	for (const char *next; line < end; line = next) {
		next = memchr(line, '\n', (gsize)(end - line));
		next = next ? next + 1 : end;
		if (quoted && *line == '>' &&
		    !strncmp(line + strspn(line, ">"), FROM, strlen(FROM)))
			line++;
		if (text->len || !strchr("\r\n", *line))
			g_string_append_len(text, line, next - line);
	}
	return text;
}

/* Fails if the mail has a subject that cannot be read: its diff would pass for a bare one. */
static gboolean add_message(GPtrArray *mails, const char *start, const char *end)
{
	gsize separator = lab_mbox_separator(start, end);
	g_autofree char *from = g_strndup(start, separator);
	g_autoptr(GString) text = message_text(start + separator, end, separator > 0);
	/* A first separator that copying has mangled must not hide the headers after it. */
	g_autofree char *mangled =
		separator ? NULL :
			    lab_text_match("\\A((?![\\w-]+:).*From.*\\n)[\\w-]+: ", text->str);
	g_autoptr(CheckMail) mail =
		check_mail_parse(g_string_erase(text, 0, mangled ? (gssize)strlen(mangled) : 0));

	if (separator && !mail->title &&
	    lab_text_has("\\A(?:[^\\r\\n].*\\n){0,500}?.{0,20}Subject\\W", text->str))
		return FALSE;
	mail->commit = lab_text_match("\\AFrom ([[:xdigit:]]{40}) ", from);
	if (mail->title || mail->diff || separator)
		g_ptr_array_add(mails, g_steal_pointer(&mail));
	return TRUE;
}

static GPtrArray *split(const char *text, const char *end, GError **error)
{
	g_autoptr(GPtrArray) mails = check_mail_list();

	for (const char *start = text, *next; start < end && mails->len <= CHECK_MAX_MAILS;
	     start = next) {
		next = lab_mbox_next(start, end);
		if (add_message(mails, start, next))
			continue;
		guint line = 1;

		while (text < start)
			line += *text++ == '\n';
		lab_fail(error, LAB_ERROR_INPUT,
			 "the mail at line %u has damaged headers; save the raw message again",
			 line);
		return NULL;
	}
	if (mails->len <= CHECK_MAX_MAILS)
		return g_steal_pointer(&mails);
	lab_fail(error, LAB_ERROR_INPUT, "it holds more than the limit of %d messages",
		 CHECK_MAX_MAILS);
	return NULL;
}

GPtrArray *check_mailbox_parse(GBytes *bytes, GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);

	if (!check_is_gzip(bytes))
		g_string_append_len(text, g_bytes_get_data(bytes, NULL),
				    (gssize)g_bytes_get_size(bytes));
	else if (!lab_gunzip(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes),
			     CHECK_MAILBOX_LIMIT, text, error))
		return NULL;
	gsize length = text->len;
	g_autofree char *decoded = lab_text_decode(text->str, &length, error);

	if (decoded && strchr(decoded, '\r') && !memchr(decoded, '\n', length)) {
		lab_fail(error, LAB_ERROR_INPUT,
			 "its lines end in a carriage return alone; save it with Unix line ends");
		return NULL;
	}
	return decoded ? split(decoded, decoded + length, error) : NULL;
}
