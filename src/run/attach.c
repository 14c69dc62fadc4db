/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Connects a guest's command to the user's own standard streams. */
#include "watch.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define ESCAPE 0x1d /* Ctrl-] */

/* Returns whether it has changed. */
static gboolean take_size(LabJob *job)
{
	struct winsize size = { 0 };

	if (ioctl(STDIN_FILENO, TIOCGWINSZ, &size) < 0 || !size.ws_row ||
	    (size.ws_row == job->rows && size.ws_col == job->columns))
		return FALSE;
	job->rows = size.ws_row;
	job->columns = size.ws_col;
	return TRUE;
}

void lab_attach_prepare(LabWatch *watch)
{
	const LabAttachment *attachment = &watch->setup->attachment;

	watch->job = (LabJob){ .spec = watch->setup->spec,
			       .instructions = watch->setup->instructions,
			       .input = attachment->input,
			       .terminal = attachment->terminal,
			       .rows = 24,
			       .columns = 80 };
	if (attachment->terminal)
		take_size(&watch->job);
}

void lab_attach_begin(LabWatch *watch)
{
	watch->input_open = watch->job.input;
	if (!watch->job.terminal || tcgetattr(STDIN_FILENO, &watch->cooked) < 0)
		return;
	struct termios raw = watch->cooked;

	cfmakeraw(&raw);
	watch->raw = tcsetattr(STDIN_FILENO, TCSADRAIN, &raw) == 0;
}

void lab_attach_read(LabWatch *watch)
{
	char buffer[16384];
	ssize_t length = read(STDIN_FILENO, buffer, sizeof(buffer));

	if (length < 0 && (errno == EAGAIN || errno == EINTR))
		return;
	/* The terminal is raw, so Ctrl-C goes to the guest, which may be past answering. */
	if (watch->raw && length > 0 && memchr(buffer, ESCAPE, (gsize)length))
		g_cancellable_cancel(watch->env->cancel);
	if (watch->job.terminal && take_size(&watch->job))
		lab_guest_put_resize(watch->outbox, watch->job.rows, watch->job.columns);
	watch->input_open = length > 0;
	if (length <= 0 && watch->job.terminal)
		lab_guest_put_input(watch->outbox, "\x04", 1);
	else
		lab_guest_put_input(watch->outbox, buffer, (gsize)MAX(length, 0));
}

void lab_attach_echo(LabWatch *watch, int fd, const char *data, gsize length)
{
	g_autoptr(GString) safe = NULL;

	/* Only a command that was given a terminal gets to control the user's. */
	if (isatty(fd) && !(watch->job.terminal && fd == STDOUT_FILENO)) {
		safe = g_string_new(NULL);
		for (gsize i = 0; i < length; i++)
			if (data[i] != '\r')
				g_string_append_c(safe, data[i]);
		g_autofree char *text = lab_text_terminal(safe->str, (gssize)safe->len);

		g_string_assign(safe, text);
		if (watch->raw)
			g_string_replace(safe, "\n", "\r\n", 0);
		data = safe->str;
		length = safe->len;
	}
	if (!lab_write_all(fd, data, length))
		lab_watch_end(watch, LAB_END_ERROR, "cannot pass on the guest's output: %s",
			      g_strerror(errno));
}

void lab_attach_end(LabWatch *watch)
{
	if (watch->raw)
		tcsetattr(STDIN_FILENO, TCSADRAIN, &watch->cooked);
	watch->raw = FALSE;
}
