/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The backend that runs QEMU as a child and talks QMP to it. */
#include "backend.h"
#include "plugin.h"
#include "qemu-state.h"
#include "recorder.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/socket.h>
#include <unistd.h>

#define CONSOLE_BUFFER (1 << 20)
#define LOG_QUOTE 600
#define EXIT_WAIT_MS 5000
#define STREAMS 4 /* the console's input and output, the monitor and the channel */

typedef struct {
	LabVm vm;
	const LabArch *arch;
	LabChild *child;
	Qmp qmp;
	int keyboard;
	int incoming; /* the pipe from which QEMU reads a saved state */
	char *log;
	Recorder *recorder; /* with coverage */
	PluginFile *counts; /* with counting */
} Qemu;

static void stop(LabVm *vm)
{
	Qemu *qemu = (Qemu *)vm;

	g_clear_pointer(&qemu->child, lab_child_free);
	g_clear_pointer(&qemu->recorder, lab_recorder_free);
	g_clear_pointer(&qemu->counts, lab_plugin_file_free);
	lab_fd_close(qemu->keyboard);
	lab_fd_close(qemu->incoming);
	lab_fd_close(qemu->qmp.fd);
	g_string_free(qemu->qmp.input, TRUE);
	g_free(qemu->qmp.shutdown);
	g_free(qemu->log);
	g_free(qemu);
}

static gboolean make_streams(Qemu *qemu, int for_qemu[STREAMS], GError **error)
{
	int *ours[] = { &qemu->keyboard, &qemu->vm.console, &qemu->qmp.fd, &qemu->vm.channel };

	/*
	 * A UART writes byte by byte and drops what does not fit. A socket holds a few hundred such
	 * writes, and a pipe its whole size.
	 */
	for (int i = 0; i < STREAMS; i++) {
		int ends[2];

		if (i < 2 ? pipe2(ends, O_CLOEXEC) :
			    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
			return lab_fail_errno(error, "cannot connect to QEMU");
		*ours[i] = ends[i == 0];
		for_qemu[i] = ends[i != 0];
		fcntl(*ours[i], F_SETFL, O_NONBLOCK);
	}
	fcntl(qemu->vm.console, F_SETPIPE_SZ, CONSOLE_BUFFER);
	return TRUE;
}

static gboolean launch(Qemu *qemu, gboolean restoring, GError **error)
{
	/* The streams, then the files for coverage and counts if there are any, then the pipe for a
	 * state. */
	int fds[STREAMS + 4] = { -1, -1, -1, -1, -1, -1, -1, -1 }, count = STREAMS;

	if (qemu->recorder)
		fds[count++] = fcntl(lab_recorder_fd(qemu->recorder), F_DUPFD_CLOEXEC, 0);
	if (qemu->counts)
		fds[count++] = fcntl(qemu->counts->fd, F_DUPFD_CLOEXEC, 0);
	if (restoring) {
		lab_strings_add(qemu->vm.command, "-incoming", NULL);
		lab_strings_addf(qemu->vm.command, "fd:%d", LAB_QEMU_FD_MONITOR + count - 2);
	}
	if (make_streams(qemu, fds, error) &&
	    (!restoring || lab_qemu_state_pipe(fds + count, error))) {
		g_autofree char *input = g_strdup_printf("/proc/self/fd/%d", fds[0]);
		g_autofree char *output = g_strdup_printf("/proc/self/fd/%d", fds[1]);
		LabCommand command = { .argv = lab_strings_argv(qemu->vm.command),
				       .input = input,
				       .output = output,
				       .log = qemu->log,
				       .fds = fds + 2,
				       .n_fds = (gsize)(count - 2 + restoring) };

		qemu->incoming = g_steal_fd(&fds[count + 1]);
		qemu->child = lab_child_start(&command, error);
	}
	for (gsize i = 0; i < G_N_ELEMENTS(fds); i++)
		lab_fd_close(fds[i]);
	return qemu->child != NULL;
}

/* Fails with QEMU's exit status and the end of its log. */
static gboolean fail_gone(Qemu *qemu, GError **error)
{
	poll(&(struct pollfd){ lab_child_fd(qemu->child), POLLIN, 0 }, 1, EXIT_WAIT_MS);
	int status = lab_child_stop(qemu->child);
	g_autofree char *log = lab_file_read(qemu->log, LAB_MIB, NULL, NULL);
	const char *said = log ? g_strstrip(log) : "";

	said += strlen(said) - MIN(strlen(said), LOG_QUOTE);
	return lab_fail(error, LAB_ERROR_FAILED, "QEMU %s %d%s%s",
			status > 128 ? "was killed by signal" : "exited with",
			status > 128 ? status - 128 : status, *said ? ": " : "", said);
}

/* Each vCPU gets one of the cores that we may use, from the last down. */
static gboolean pin_cpus(Qemu *qemu, GError **error)
{
	g_autoptr(json_object) cpus = lab_qmp_call(&qemu->qmp, "query-cpus-fast", NULL, error);
	cpu_set_t allowed, one;
	int core = 0;

	if (!cpus)
		return FALSE;
	if (sched_getaffinity(0, sizeof(allowed), &allowed) < 0)
		return lab_fail_errno(error, "cannot learn which cores may be used");
	LAB_JSON_EACH (cpu, cpus) {
		do
			core = (core + CPU_SETSIZE - 1) % CPU_SETSIZE;
		while (!CPU_ISSET(core, &allowed));
		CPU_ZERO(&one);
		CPU_SET(core, &one);
		if (sched_setaffinity((pid_t)lab_json_get_int(cpu, "thread-id"), sizeof(one),
				      &one) < 0)
			return lab_fail_errno(error, "cannot pin a vCPU to core %d", core);
	}
	return TRUE;
}

static LabVm *start_here(const LabEnv *env, const LabVmSpec *spec, GError **error)
{
	Qemu *qemu = g_new0(Qemu, 1);
	g_autoptr(LabVm) vm = &qemu->vm;
	g_autoptr(GError) cause = NULL;

	*vm = (LabVm){ &lab_vm_qemu, -1, -1, lab_vm_qemu_command(spec) };
	qemu->arch = spec->arch;
	qemu->qmp = (Qmp){ .env = env, .fd = -1, .input = g_string_new(NULL) };
	qemu->keyboard = qemu->incoming = -1;
	qemu->log = g_strdup(spec->log);
	if ((spec->disk && !lab_vm_make_overlay(env, spec->disk, spec->overlay, error)) ||
	    (spec->coverage && !(qemu->recorder = lab_recorder_new(spec->emulator, error))) ||
	    (spec->counting && !(qemu->counts = lab_plugin_counts_new(spec, error))) ||
	    !launch(qemu, spec->state != NULL, error))
		return NULL;
	/* It starts paused, so that even a reset at the first instruction is seen as an event. */
	if ((spec->state ? lab_qemu_state_load(&qemu->qmp, spec->state, qemu->incoming, &cause) :
			   lab_qmp_do(&qemu->qmp, "qmp_capabilities", NULL, &cause)) &&
	    (!spec->pin || pin_cpus(qemu, &cause)) &&
	    (spec->debugger || lab_qmp_do(&qemu->qmp, "cont", NULL, &cause)))
		return g_steal_pointer(&vm);
	if (g_error_matches(cause, LAB_ERROR, LAB_ERROR_NOT_FOUND))
		fail_gone(qemu, error);
	else
		g_propagate_error(error, g_steal_pointer(&cause));
	return NULL;
}

/* KVM takes the guest's CPU from the core that QEMU is on, and fails if that changes its kind. */
static LabVm *start(const LabEnv *env, const LabVmSpec *spec, GError **error)
{
	cpu_set_t allowed, alike;

	if (!spec->kvm || sched_getaffinity(0, sizeof(allowed), &allowed) < 0)
		return start_here(env, spec, error);
	alike = allowed;
	lab_vm_keep_like_cores("/sys/devices/system/cpu", &alike);
	sched_setaffinity(0, sizeof(alike), &alike);
	LabVm *vm = start_here(env, spec, error);

	sched_setaffinity(0, sizeof(allowed), &allowed);
	return vm;
}

static gboolean responds(LabVm *vm, GError **error)
{
	g_autoptr(json_object) state =
		lab_qmp_call(&((Qemu *)vm)->qmp, "query-status", NULL, error);

	if (!state)
		return FALSE;
	return lab_json_get_bool(state, "running") ||
	       lab_fail(error, LAB_ERROR_FAILED, "QEMU stopped the guest (%s)",
			lab_json_get_text(state, "status") ?: "no reason given");
}

static gboolean ended_itself(LabVm *vm, GError **error)
{
	Qemu *qemu = (Qemu *)vm;

	lab_qmp_drain(&qemu->qmp);
	return (qemu->qmp.shutdown && g_str_has_prefix(qemu->qmp.shutdown, "guest-")) ||
	       fail_gone(qemu, error);
}

static json_object *argument(const char *name, const char *value)
{
	json_object *arguments = json_object_new_object();

	lab_json_set_text(arguments, name, value);
	return arguments;
}

static gboolean sysrq(LabVm *vm, char key)
{
	Qemu *qemu = (Qemu *)vm;
	g_autofree char *keys = g_strdup_printf("%s%c", qemu->arch->sysrq_prefix ?: "", key);

	return (qemu->arch->sysrq_prefix ||
		lab_qmp_do(&qemu->qmp, "chardev-send-break", argument("id", "console"), NULL)) &&
	       lab_write_all(qemu->keyboard, keys, strlen(keys));
}

static gboolean nmi(LabVm *vm)
{
	return lab_qmp_do(&((Qemu *)vm)->qmp, "inject-nmi", NULL, NULL);
}

static char *registers(LabVm *vm, GArray *counters)
{
	Qemu *qemu = (Qemu *)vm;
	g_autoptr(json_object) answer =
		lab_qmp_call(&qemu->qmp, "human-monitor-command",
			     argument("command-line", "info registers -a"), NULL);
	const char *text = json_object_get_string(answer);

	lab_vm_find_counters(qemu->arch, text, counters);
	return g_strdup(text);
}

/* Whether a property, such as dtb= or romfile=, names a file of the host. */
static gboolean names_a_file(const LabStrings *properties)
{
	LAB_EACH (const char, property, properties)
		if (strchr(property, '=') &&
		    g_file_test(strchr(property, '=') + 1, G_FILE_TEST_EXISTS))
			return TRUE;
	return FALSE;
}

/* Whether the guest may depend on files whose content is in neither a saved state nor its key. */
static gboolean reaches_outside(const LabVmSpec *spec)
{
	LAB_EACH (const LabDevice, device, spec->machine->devices)
		if (names_a_file(device->properties))
			return TRUE;
	return spec->disk || spec->machine->scratch->len || spec->machine->qemu_args->len ||
	       names_a_file(spec->machine->options);
}

static char *state_key(const LabVmSpec *spec)
{
	LabVmSpec same = *spec;

	if (reaches_outside(spec) || spec->debugger || spec->instructions ||
	    !spec->arch->restorable)
		return NULL;
	same.seed = 0;
	same.kernel = same.initramfs = "";
	g_autoptr(LabStrings) command = lab_vm_qemu_command(&same);
	g_autoptr(LabKey) key = lab_key_new("saved state 1");

	lab_key_add(key, "emulator", spec->emulator->identity);
	lab_key_add_list(key, "command", command);
	/* Files in the cache never change, and a run folder links to them. */
	return lab_vm_key_file(key, "kernel", spec->kernel) &&
			       lab_vm_key_file(key, "initramfs", spec->initramfs) ?
		       lab_key_text(key) :
		       NULL;
}

static gboolean save(LabVm *vm, const char *path, GError **error)
{
	Qmp *qmp = &((Qemu *)vm)->qmp;

	return lab_qmp_do(qmp, "stop", NULL, error) && lab_qemu_state_save(qmp, path, error);
}

static gboolean go_on(LabVm *vm, GError **error)
{
	Qemu *qemu = (Qemu *)vm;
	g_autoptr(GError) cause = NULL;

	/* If QEMU has exited, the caller finds its console closed and asks why it ended. */
	if (lab_qmp_do(&qemu->qmp, "cont", NULL, &cause) || cause->code == LAB_ERROR_NOT_FOUND)
		return TRUE;
	g_propagate_error(error, g_steal_pointer(&cause));
	return FALSE;
}

static void nudge(LabVm *vm)
{
	Qmp *qmp = &((Qemu *)vm)->qmp;

	if (lab_qmp_do(qmp, "stop", NULL, NULL))
		lab_qmp_do(qmp, "cont", NULL, NULL);
}

/* QEMU flushes the overlay when it quits, but not when it is killed. */
static gboolean keep_disk(LabVm *vm, GError **error)
{
	Qemu *qemu = (Qemu *)vm;

	lab_qmp_do(&qemu->qmp, "quit", NULL, NULL);
	poll(&(struct pollfd){ lab_child_fd(qemu->child), POLLIN, 0 }, 1, EXIT_WAIT_MS);
	return lab_child_stop(qemu->child) == 0 || fail_gone(qemu, error);
}

static void take_blocks(LabVm *vm, GArray *blocks)
{
	lab_recorder_take(((Qemu *)vm)->recorder, blocks);
}

static const LabCountTable *counts(LabVm *vm)
{
	const Qemu *qemu = (Qemu *)vm;

	return qemu->counts ? qemu->counts->table : NULL;
}

const LabVmBackend lab_vm_qemu = {
	.probe = lab_qemu_probe,
	.start = start,
	.responds = responds,
	.ended_itself = ended_itself,
	.sysrq = sysrq,
	.nmi = nmi,
	.nudge = nudge,
	.registers = registers,
	.state_key = state_key,
	.save = save,
	.go_on = go_on,
	.keep_disk = keep_disk,
	.take_blocks = take_blocks,
	.counts = counts,
	.stop = stop,
};
