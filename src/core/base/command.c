/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs a process to its end, under a deadline. */
#include "child.h"
#include "throttle.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#define DEFAULT_TIMEOUT 600.0
#define LONGEST_WAIT_MS 1000
#define OUT_LIMIT (512 * LAB_MIB)
#define ERR_LIMIT LAB_MIB
#define QUOTE_LIMIT 2000

enum {
	OUT,
	ERR,
	EXIT,
	CANCEL,
	THROTTLE,
	SOURCES
};

void lab_command_result_free(LabCommandResult *result)
{
	g_string_free(result->out, TRUE);
	g_string_free(result->err, TRUE);
	g_free(result);
}

static void take(struct pollfd *source, GString *into, gsize limit)
{
	char buffer[65536];

	if (!source->revents)
		return;
	ssize_t length = TEMP_FAILURE_RETRY(read(source->fd, buffer, sizeof(buffer)));

	if (length <= 0)
		source->fd = -1;
	else if (into->len <= limit)
		g_string_append_len(into, buffer, length);
}

static void hand_lines(const LabCommand *command, GString *text, gboolean last)
{
	char *start = text->str, *end = text->str + text->len;

	for (char *newline; (newline = memchr(start, '\n', (gsize)(end - start)));) {
		*newline = '\0';
		command->on_line(start, command->data);
		start = newline + 1;
	}
	if (last && start < end) {
		command->on_line(start, command->data);
		start = end;
	}
	g_string_erase(text, 0, start - text->str);
}

static gboolean collect(const LabEnv *env, const LabCommand *command, LabChild *child,
			LabThrottle *throttle, struct pollfd *sources, LabCommandResult *result,
			GError **error)
{
	double timeout = command->timeout > 0 ? command->timeout : DEFAULT_TIMEOUT;
	double left = timeout, before = lab_now();

	while (sources[OUT].fd >= 0 || sources[ERR].fd >= 0 || sources[EXIT].fd >= 0) {
		gboolean running = sources[EXIT].fd >= 0;
		gboolean paused = throttle && running && lab_throttle_adjust(throttle, child);
		int tick = throttle ? LAB_THROTTLE_TICK_MS : LONGEST_WAIT_MS;
		/*
		 * Once it has ended, what it wrote is there; a daemon may keep the pipe for good.
		 */
		int wait = running ? (int)MIN(left * 1000, tick) + 1 : 0;

		sources[THROTTLE].fd = throttle && running ? lab_throttle_fd(throttle) : -1;
		if (left <= 0)
			return lab_fail(error, LAB_ERROR_FAILED, "%s did not finish within %.0f s",
					command->argv[0], timeout);
		int ready = TEMP_FAILURE_RETRY(poll(sources, SOURCES, wait));

		/* The time for which it was paused, or we were stopped, is not the command's. */
		left -= paused ? 0 : MIN(lab_now() - before, 2.0 * tick / 1000);
		before = lab_now();
		if (ready < 0)
			return lab_fail_errno(error, "cannot wait for %s", command->argv[0]);
		if (!lab_env_check(env, error))
			return FALSE;
		if (!ready && !wait)
			break;
		take(&sources[OUT], result->out, OUT_LIMIT);
		take(&sources[ERR], result->err, ERR_LIMIT);
		if (result->out->len > OUT_LIMIT)
			return lab_fail(error, LAB_ERROR_FAILED, "%s printed more than 512 MiB",
					command->argv[0]);
		if (command->on_line)
			hand_lines(command, result->out, FALSE);
		if (sources[EXIT].revents) {
			result->status = lab_child_stop(child);
			sources[EXIT].fd = -1;
		}
	}
	if (command->on_line)
		hand_lines(command, result->out, TRUE);
	return TRUE;
}

LabCommandResult *lab_command_run(const LabEnv *env, const LabCommand *command, GError **error)
{
	g_auto(LabFd) out = -1;
	g_auto(LabFd) err = -1;

	if (!lab_env_check(env, error))
		return NULL;
	LabCommand throttled = *command;
	g_autoptr(LabThrottle) throttle =
		command->work ? lab_throttle_new(env, &throttled, error) : NULL;
	g_autoptr(LabChild) child = throttle || !command->work ?
					    lab_child_start_piped(&throttled, &out, &err, error) :
					    NULL;

	if (!child)
		return NULL;
	g_autoptr(LabCommandResult) result = g_new0(LabCommandResult, 1);
	struct pollfd sources[SOURCES] = {
		[OUT] = { out, POLLIN, 0 },
		[ERR] = { err, POLLIN, 0 },
		[EXIT] = { lab_child_fd(child), POLLIN, 0 },
		[CANCEL] = { g_cancellable_get_fd(env->cancel), POLLIN, 0 },
		[THROTTLE] = { -1, POLLIN, 0 },
	};

	result->out = g_string_new(NULL);
	result->err = g_string_new(NULL);
	gboolean done = collect(env, command, child, throttle, sources, result, error);

	g_cancellable_release_fd(env->cancel);
	return done ? g_steal_pointer(&result) : NULL;
}

char *lab_command_output(const LabEnv *env, const LabCommand *command, GError **error)
{
	g_autoptr(LabCommandResult) result = lab_command_run(env, command, error);

	if (!result)
		return NULL;
	if (!result->status)
		return g_strchomp(g_strndup(result->out->str, result->out->len));
	const char *said = g_strstrip(result->err->str);

	lab_fail(error, LAB_ERROR_FAILED, "%s exited with %d%s%.*s", command->argv[0],
		 result->status, *said ? ": " : "", QUOTE_LIMIT, said);
	return NULL;
}

gboolean lab_command_check(const LabEnv *env, const LabCommand *command, GError **error)
{
	g_autofree char *output = lab_command_output(env, command, error);

	return output != NULL;
}
