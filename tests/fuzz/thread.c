/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A mailbox gives a clear refusal, or a whole series: every patch, in order, each with its diff. */
#include "fuzz.h"
#include "mail.h"

static void pick(const GPtrArray *mails, const char *wanted, gboolean exact)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(CheckPosting) posting = check_thread_pick(mails, wanted, exact, &error);
	gint64 number = 0;

	if (!posting) {
		g_assert_error(error, LAB_ERROR, LAB_ERROR_INPUT);
		return;
	}
	g_assert_cmpuint(posting->patches->len, >=, 1);
	LAB_EACH (const CheckMail, mail, posting->patches) {
		g_assert_nonnull(mail->diff);
		g_assert_true(!mail->title || g_utf8_validate(mail->title, -1, NULL));
		g_assert_cmpint(mail->number, ==, ++number);
		g_assert_cmpint(mail->total, ==, posting->patches->len);
	}
}

int LLVMFuzzerTestOneInput(const guint8 *data, gsize size)
{
	g_autoptr(GBytes) bytes = g_bytes_new_static(data, size);
	g_autoptr(GError) error = NULL;
	g_autoptr(GPtrArray) mails = check_mailbox_parse(bytes, &error);

	if (!mails) {
		g_assert_error(error, LAB_ERROR, LAB_ERROR_INPUT);
		return 0;
	}
	pick(mails, NULL, FALSE);
	if (mails->len)
		pick(mails, ((const CheckMail *)mails->pdata[mails->len - 1])->id, size % 2 != 0);
	return 0;
}
