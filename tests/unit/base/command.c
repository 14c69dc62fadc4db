/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "scratch.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

static void streams_and_status_are_kept_apart(Scratch *scratch, gconstpointer unused)
{
	LabCommand command = { .argv = LAB_ARGV("sh", "-c", "echo $A$HOME; echo bad >&2; exit 3"),
			       .env = LAB_ARGV("A=1=2", "HOME") };
	g_autoptr(LabCommandResult) result = lab_command_run(scratch->env, &command, NULL);
	g_autoptr(GError) error = NULL;

	g_assert_cmpstr(result->out->str, ==, "1=2\n");
	g_assert_cmpstr(result->err->str, ==, "bad\n");
	g_assert_cmpint(result->status, ==, 3);
	g_assert_false(lab_command_check(scratch->env, &command, &error));
	g_assert_cmpstr(error->message, ==, "sh exited with 3: bad");
}

static void a_deadline_ends_the_whole_group(Scratch *scratch, gconstpointer unused)
{
	g_autoptr(GError) error = NULL;
	int ends[2];

	g_assert_no_errno(pipe2(ends, O_CLOEXEC));
	LabCommand command = { .argv = LAB_ARGV("sh", "-c", "sleep 600 & sleep 600"),
			       .fds = &ends[1],
			       .n_fds = 1,
			       .timeout = 0.3 };

	g_assert_null(lab_command_run(scratch->env, &command, &error));
	g_assert_error(error, LAB_ERROR, LAB_ERROR_FAILED);
	/* The pipe hangs up only when the grandchild has gone too. */
	close(ends[1]);
	g_assert_cmpint(poll(&(struct pollfd){ ends[0], POLLIN, 0 }, 1, 30000), ==, 1);
	close(ends[0]);
}

static void cancel_at_first_line(const char *line, void *cancel)
{
	g_cancellable_cancel(cancel);
}

static void an_interruption_ends_a_command(Scratch *scratch, gconstpointer unused)
{
	LabCommand command = { .argv = LAB_ARGV("sh", "-c", "echo started; sleep 600"),
			       .on_line = cancel_at_first_line,
			       .data = scratch->env->cancel };
	g_autoptr(GError) error = NULL;

	g_assert_null(lab_command_run(scratch->env, &command, &error));
	g_assert_error(error, LAB_ERROR, LAB_ERROR_CANCELLED);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	SCRATCH_TEST("/streams-and-status-are-kept-apart", streams_and_status_are_kept_apart);
	SCRATCH_TEST("/a-deadline-ends-the-whole-group", a_deadline_ends_the_whole_group);
	SCRATCH_TEST("/an-interruption-ends-a-command", an_interruption_ends_a_command);
	return g_test_run();
}
