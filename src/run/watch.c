/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A running guest's streams, followed to its end. The deadlines are the host's. */
#include "watch.h"

#include "lab/wire.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#define LEAST_SETUP 60.0   /* seconds; a short case may have a long set-up */
#define LEAST_WIND_UP 20.0 /* for killing what is left and sending files */
#define NUDGE_EVERY 0.1
#define OVERSLEPT 2.0
/* A UART wakes its reader for each byte; letting them gather costs nothing. */
#define CONSOLE_GATHER 0.002

void lab_watch_end(LabWatch *watch, LabEnd end, const char *format, ...)
{
	va_list args;

	if (watch->ended)
		return;
	watch->ended = TRUE;
	watch->trial->end = end;
	va_start(args, format);
	watch->trial->problem = g_strdup_vprintf(format, args);
	va_end(args);
}

void lab_watch_fail(LabWatch *watch, const GError *cause)
{
	if (!watch->lost && g_error_matches(cause, LAB_ERROR, LAB_ERROR_HOST_LOST))
		watch->lost = g_error_copy(cause);
	lab_watch_end(watch, LAB_END_ERROR, "%s", cause->message);
}

static void end_by_guest(LabWatch *watch, const char *problem)
{
	watch->trial->guest_error |= !watch->ended;
	lab_watch_end(watch, LAB_END_ERROR, "%s", problem);
}

static void set_deadline(LabWatch *watch)
{
	const LabCase *spec = watch->setup->spec;
	const LabAttachment *attachment = &watch->setup->attachment;
	double seconds = spec->timeout;

	if (watch->trial->phase == LAB_PHASE_BOOT)
		seconds = spec->machine->boot_timeout > 0 ? spec->machine->boot_timeout :
							    LAB_DEFAULT_BOOT_TIMEOUT;
	else if (watch->trial->phase == LAB_PHASE_SETUP)
		seconds = MAX(seconds, LEAST_SETUP);
	else if (lab_session_runs_ended(watch->session) && spec->fail_allocations)
		seconds = seconds * LAB_WIRE_PATIENCE + LEAST_WIND_UP;
	else if (lab_session_runs_ended(watch->session))
		seconds = MAX(seconds, LEAST_WIND_UP);
	else if (attachment->terminal)
		seconds = INFINITY;
	watch->allowed =
		attachment->debugger ? INFINITY : seconds * MAX(1, spec->profile->timeout_scale);
	watch->deadline = lab_now() + watch->allowed;
}

static void plan_nudge(LabWatch *watch)
{
	gboolean needed = !watch->greeted && !watch->vm_spec.debugger &&
			  lab_vm_may_starve(&watch->vm_spec, watch->setup->build->release);

	watch->nudge_at = needed ? lab_now() + NUDGE_EVERY : INFINITY;
}

static void nudge(LabWatch *watch)
{
	if (!watch->greeted)
		lab_vm_nudge(watch->vm);
	plan_nudge(watch);
}

static void greet(LabWatch *watch)
{
	g_autofree char *cmdline = lab_vm_kernel_cmdline(&watch->vm_spec);
	g_autoptr(GError) error = NULL;

	lab_watch_take_blocks(watch);
	watch->greeted = TRUE;
	if (!lab_guest_verify(watch->trial->guest, watch->setup->spec->machine, watch->setup->build,
			      cmdline, &error))
		end_by_guest(watch, error->message);
	else if (!lab_saved_store(watch, &error))
		lab_watch_fail(watch, error);
	else
		lab_guest_put_job(watch->outbox, &watch->job, watch->trial);
	set_deadline(watch);
}

static void take_step(LabWatch *watch)
{
	LabTrial *trial = watch->trial;

	set_deadline(watch);
	g_clear_pointer(&watch->step, lab_step_end);
	if (trial->phase == LAB_PHASE_CASE && !trial->repeats->len)
		lab_attach_begin(watch);
	if (trial->phase == LAB_PHASE_DONE && !watch->ended) {
		trial->end = LAB_END_FINISHED;
		watch->ended = TRUE;
	}
}

void lab_watch_take_event(LabGuestEvent event, const char *data, gsize length, void *user)
{
	static const struct {
		const char *log;
		int echo;
	} streams[] = {
		[LAB_GUEST_SETUP] = { LAB_FILE_SETUP, STDERR_FILENO },
		[LAB_GUEST_STDOUT] = { LAB_FILE_STDOUT, STDOUT_FILENO },
		[LAB_GUEST_STDERR] = { LAB_FILE_STDERR, STDERR_FILENO },
		[LAB_GUEST_DATA] = { LAB_FILE_COLLECTED, -1 },
	};
	LabWatch *watch = user;

	if (event == LAB_GUEST_HELLO) {
		greet(watch);
	} else if (event == LAB_GUEST_STEP) {
		take_step(watch);
	} else if (event == LAB_GUEST_FILE) {
		lab_logs_collect(&watch->logs, data);
	} else if (event == LAB_GUEST_ARTEFACT) {
		gsize heading = strlen(data) + 1;

		lab_logs_write(&watch->logs, data, data + heading, length - heading);
	} else {
		lab_logs_write(&watch->logs, streams[event].log, data, length);
		if (watch->setup->attachment.echo && streams[event].echo >= 0)
			lab_attach_echo(watch, streams[event].echo, data, length);
	}
}

static void take_channel(LabWatch *watch, const void *data, gsize length)
{
	g_autoptr(GError) error = NULL;

	if (!lab_session_feed(watch->session, data, length, &error))
		end_by_guest(watch, error->message);
}

/* Returns whether there may be more. */
static gboolean read_channel(LabWatch *watch)
{
	char buffer[65536];
	ssize_t length = read(watch->vm->channel, buffer, sizeof(buffer));

	if (length <= 0) {
		watch->channel_open = length < 0 && (errno == EAGAIN || errno == EINTR);
		return FALSE;
	}
	if (watch->trial->phase == LAB_PHASE_BOOT && watch->saved.greeting->len < LAB_LOG_LIMIT)
		g_byte_array_append(watch->saved.greeting, (guint8 *)buffer, (guint)length);
	take_channel(watch, buffer, (gsize)length);
	return !watch->ended;
}

static void write_channel(LabWatch *watch)
{
	ssize_t sent =
		send(watch->vm->channel, watch->outbox->data, watch->outbox->len, MSG_NOSIGNAL);

	if (sent > 0)
		g_byte_array_remove_range(watch->outbox, 0, (guint)sent);
}

static void on_guest_gone(LabWatch *watch)
{
	g_autoptr(GError) error = NULL;

	while (watch->channel_open && !watch->ended && read_channel(watch))
		;
	g_autofree char *last_words = lab_console_agent_failure(watch);

	if (last_words)
		end_by_guest(watch, last_words);
	else if (lab_vm_ended_itself(watch->vm, &error))
		lab_watch_end(watch, LAB_END_RESET, "the guest reset or powered off during %s",
			      watch->trial->phase == LAB_PHASE_BOOT  ? "boot" :
			      watch->trial->phase == LAB_PHASE_SETUP ? "set-up" :
								       "the case");
	else
		lab_watch_fail(watch, error);
}

static void on_deadline(LabWatch *watch)
{
	static const char *const unfinished[] = { "the guest did not boot", "set-up did not end",
						  "the case did not end" };
	g_autofree char *allowed = lab_format_duration(watch->allowed);
	g_autoptr(GError) error = NULL;

	if (!lab_vm_responds(watch->vm, &error)) {
		lab_watch_fail(watch, error);
		return;
	}
	lab_watch_end(watch, LAB_END_DEADLINE, "%s within %s",
		      lab_session_runs_ended(watch->session) ?
			      "the case's processes could not be ended" :
			      unfinished[watch->trial->phase],
		      allowed);
	lab_console_dump(watch);
}

static void wait_and_serve(LabWatch *watch, int cancel)
{
	enum {
		CONSOLE,
		CHANNEL,
		INPUT,
		CANCEL,
		SOURCES
	};
	double now = lab_now(), gathered = watch->console_at + CONSOLE_GATHER;
	double until = MIN(MIN(watch->deadline, watch->nudge_at), lab_console_fault_due(watch));
	struct pollfd sources[SOURCES] = {
		[CONSOLE] = { now < gathered ? -1 : watch->vm->console, POLLIN, 0 },
		[CHANNEL] = { watch->channel_open ? watch->vm->channel : -1,
			      watch->outbox->len ? POLLIN | POLLOUT : POLLIN, 0 },
		[INPUT] = { watch->input_open && !watch->outbox->len ? STDIN_FILENO : -1, POLLIN,
			    0 },
		[CANCEL] = { cancel, POLLIN, 0 },
	};

	if (now < gathered)
		until = MIN(until, gathered);
	poll(sources, SOURCES, (int)ceil(CLAMP(until - now, 0, 3600) * 1000));
	/* The time for which we ourselves were stopped, as by Ctrl-Z, is not the guest's. */
	if (lab_now() > MAX(until, now) + OVERSLEPT)
		watch->deadline += lab_now() - now;
	if (sources[CONSOLE].revents)
		lab_console_read(watch);
	if (sources[CHANNEL].revents & ~POLLOUT)
		read_channel(watch);
	if (sources[CHANNEL].revents & POLLOUT)
		write_channel(watch);
	if (sources[INPUT].revents)
		lab_attach_read(watch);
}

static void follow(LabWatch *watch)
{
	int cancel = g_cancellable_get_fd(watch->env->cancel);

	watch->console_open = watch->channel_open = TRUE;
	set_deadline(watch);
	plan_nudge(watch);
	if (watch->trial->restored) {
		lab_console_take(watch, watch->saved.console, watch->saved.console_length);
		take_channel(watch, watch->saved.greeting->data, watch->saved.greeting->len);
	}
	while (!watch->ended && !watch->logs.error && lab_env_check(watch->env, NULL)) {
		if (!watch->console_open)
			on_guest_gone(watch);
		else if (lab_now() >= lab_console_fault_due(watch))
			lab_console_judge_fault(watch);
		else if (lab_now() >= watch->deadline)
			on_deadline(watch);
		else if (lab_now() >= watch->nudge_at)
			nudge(watch);
		else
			wait_and_serve(watch, cancel);
	}
	g_cancellable_release_fd(watch->env->cancel);
	if (watch->trial->end == LAB_END_FINISHED)
		lab_console_catch_up(watch);
	else
		lab_console_read(watch);
}

/*
 * A lost host also shows as a silent guest or a cut log, so ask the host before blaming the guest.
 */
static void check_host(LabWatch *watch)
{
	LabEnd end = watch->trial->end;
	gboolean whole =
		end == LAB_END_RESET ||
		(end == LAB_END_FINISHED && lab_klog_peek(watch->klog)->phase == LAB_PHASE_DONE &&
		 watch->console_open);
	g_autoptr(GError) error = NULL;

	if (!whole && !watch->lost && !lab_vm_host_held(watch->vm, &error))
		lab_watch_fail(watch, error);
}

void lab_watch_see_through(LabWatch *watch)
{
	follow(watch);
	check_host(watch);
}
