/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One trial: a guest is started, watched and put away. */
#include "watch.h"

#include <sys/un.h>

/* A kernel whose own code patching is broken dies like a victim of QEMU, but keeps doing so. */
#define MOST_DISCARDED 2
#define DISCARDED "discarded-"

/* Why a trial needs another attempt. */
typedef enum {
	RETRY_NONE,
	RETRY_COLD,	/* its saved state did not run */
	RETRY_PARALLEL, /* it booted on one thread, and could not move to several */
	RETRY_RACE,	/* the emulator's int3 race struck it; see src/guest/vm/threads.c */
} Retry;

/* A kernel whose configuration is unknown may have it. */
static gboolean may_have(const LabBuild *build, const char *option)
{
	g_autofree char *config =
		build->config ? lab_file_read(build->config, LAB_LOG_LIMIT, NULL, NULL) : NULL;

	return !config || strstr(config, option);
}

static LabVmSpec vm_spec_of(const LabTrialSetup *setup, const LabTrial *trial)
{
	const LabMeasure *measure = setup->spec->measure;

	return (LabVmSpec){
		.host = setup->host,
		.arch = setup->arch,
		.emulator = setup->emulator,
		.machine = setup->spec->machine,
		.kernel = setup->build->image,
		.initramfs = setup->initramfs,
		.disk = setup->build->disk,
		.cmdline = setup->side->cmdline,
		.kvm = g_strcmp0(trial->accel, "kvm") == 0,
		.instructions = setup->instructions,
		.coverage = setup->coverage,
		.counting = setup->emulator->plugin ? setup->counting : LAB_COUNT_NOTHING,
		.pin = trial->mode == LAB_MODE_WALL && measure && measure->pin,
		.log_writes = setup->spec->then && setup->spec->then->after == LAB_AFTER_POWER_CUT,
		.kasan = may_have(setup->build, "CONFIG_KASAN=y"),
		.leaks = setup->spec->fail_allocations &&
			 may_have(setup->build, "CONFIG_DEBUG_KMEMLEAK_DEFAULT_OFF=y"),
		.survive = setup->attachment.terminal || setup->attachment.debugger,
		.seed = trial->seed,
	};
}

/* A guest that died could not send the files to collect, but may have written them. */
static void keep_disk(LabWatch *watch)
{
	const LabTrial *trial = watch->trial;
	gboolean died = trial->end != LAB_END_FINISHED && trial->phase != LAB_PHASE_BOOT;
	g_autoptr(GError) error = NULL;

	if (!watch->vm_spec.disk || watch->lost ||
	    !(watch->setup->keep_disk || (died && watch->setup->spec->collect->len)))
		return;
	watch->disk_kept = lab_vm_keep_disk(watch->vm, &error);
	if (!watch->disk_kept)
		lab_strings_addf(trial->remarks, "the guest's disk was lost: %s", error->message);
}

static void dispose_of_disk(const LabWatch *watch)
{
	const LabTrialSetup *setup = watch->setup;

	if (!watch->vm_spec.disk || (watch->disk_kept && setup->keep_disk))
		return;
	if (watch->disk_kept && lab_env_check(watch->env, NULL))
		lab_trial_salvage(watch->env, setup, watch->trial, watch->vm_spec.overlay);
	lab_remove(watch->vm_spec.overlay, NULL);
}

/* A socket's path must be short, and gdb takes one with a colon for a host's name. */
static char *debugger_socket(const LabTrialSetup *setup, char **folder)
{
	g_autofree char *usual = g_build_filename(setup->dir, "gdb", NULL);
	char private[] = "/tmp/labctl-gdb-XXXXXX";

	if ((strlen(usual) < sizeof(((struct sockaddr_un *)NULL)->sun_path) &&
	     !strchr(usual, ':')) ||
	    !g_mkdtemp(private))
		return g_steal_pointer(&usual);
	*folder = g_strdup(private);
	return g_build_filename(private, "gdb", NULL);
}

/* The case must run in parallel, or the races that it looks for would never happen. */
static void go_parallel(LabWatch *watch)
{
	g_autofree char *scratch = g_build_filename(watch->setup->dir, "state", NULL);
	g_autoptr(GError) error = NULL;
	LabVm *copy = lab_vm_go_parallel(watch->env, watch->vm, &watch->vm_spec, scratch, &error);

	lab_console_drain(watch);
	if (copy) {
		lab_watch_stop_guest(watch);
		watch->vm = copy;
		watch->vm_spec.one_thread = FALSE;
	} else if (watch->fault_at != 0) {
		lab_watch_end(watch, LAB_END_FAULT, "the guest crashed at the end of its boot");
	} else {
		lab_watch_fail(watch, error);
	}
}

static void take_event(LabGuestEvent event, const char *data, gsize length, void *user)
{
	LabWatch *watch = user;

	if (event == LAB_GUEST_HELLO && watch->vm_spec.one_thread)
		go_parallel(watch);
	if (event != LAB_GUEST_HELLO || !watch->vm_spec.one_thread)
		lab_watch_take_event(event, data, length, user);
}

static void boot_and_watch(LabWatch *watch, gboolean parallel)
{
	const LabTrialSetup *setup = watch->setup;
	g_autofree char *log = g_build_filename(setup->dir, LAB_FILE_EMULATOR, NULL);
	g_autofree char *socket =
		setup->attachment.debugger ? debugger_socket(setup, &watch->socket_dir) : NULL;
	g_autoptr(GError) error = NULL;

	watch->vm_spec.log = log;
	watch->vm_spec.debugger = socket;
	lab_saved_find(watch);
	watch->vm_spec.state = watch->saved.state;
	watch->trial->restored = watch->saved.state != NULL;
	/* Moving to several threads takes a saved state, which QEMU refuses for some devices. */
	watch->vm_spec.one_thread = !parallel && watch->saved.key && !watch->saved.state &&
				    !setup->spec->machine->devices->len &&
				    lab_vm_races_often(&watch->vm_spec);
	if (lab_vm_scratch_make(&watch->vm_spec, &error))
		watch->vm = lab_vm_start(watch->env, &watch->vm_spec, &error);
	if (!watch->vm) {
		lab_watch_fail(watch, error);
		if (setup->movable && !watch->lost)
			lab_fail(&watch->lost, LAB_ERROR_NOT_FOUND, "%s", error->message);
		return;
	}
	lab_strings_extend(watch->trial->command, watch->vm->command);
	if (setup->attachment.debugger) {
		g_autofree char *target = g_strconcat("target remote ", socket, NULL);
		g_autofree char *gdb = lab_text_command(
			LAB_ARGV(setup->arch == lab_arch_host() ? "gdb" : "gdb-multiarch",
				 setup->build->vmlinux ?: setup->build->image, "-ex", target));

		lab_note(watch->env, "The guest waits for a debugger. In another terminal:\n  %s",
			 gdb);
	} else if (setup->attachment.echo && !setup->attachment.console) {
		watch->step = lab_step_begin(watch->env, "Booting");
	}
	lab_watch_see_through(watch);
	lab_watch_take_counts(watch);
	lab_watch_boot_again(watch);
	lab_attach_end(watch);
	g_clear_pointer(&watch->step, lab_step_end);
	if (watch->vm)
		keep_disk(watch);
	lab_watch_stop_guest(watch);
}

static gboolean is_unexpected(const LabCase *spec, const LabFinding *finding)
{
	return finding->phase != LAB_PHASE_BOOT && !finding->consequence &&
	       finding->kind != spec->expect->outcome &&
	       !lab_finding_is_ignored(finding, spec->ignore);
}

static gboolean has_unexpected_finding(const LabWatch *watch)
{
	LAB_EACH (const LabFinding, finding, lab_klog_peek(watch->klog)->findings)
		if (is_unexpected(watch->setup->spec, finding))
			return TRUE;
	return FALSE;
}

/*
 * A trial that was interrupted, or lost its host, is run again. But a fault that it has shown by
 * then may be too rare to show twice, so a trial with a fault is kept.
 */
static gboolean trial_counts(LabWatch *watch, GError **error)
{
	LabEnd end = watch->trial->end;
	g_autoptr(GError) cause = NULL;

	if (lab_env_check(watch->env, &cause) && !watch->lost)
		return TRUE;
	gboolean settled =
		watch->ended && !watch->lost &&
		(end == LAB_END_FAULT || end == LAB_END_RESET || end == LAB_END_DEADLINE);

	if (watch->setup->durable &&
	    (settled || (watch->trial->side && has_unexpected_finding(watch)))) {
		lab_watch_end(watch, LAB_END_ERROR, "the run was interrupted");
		return TRUE;
	}
	g_propagate_error(error, g_error_copy(cause ?: watch->lost));
	return FALSE;
}

static gboolean struck_by_race(const LabWatch *watch)
{
	/* A command whose output the user has seen cannot be run again unnoticed. */
	if (watch->vm_spec.survive ||
	    (watch->setup->attachment.echo && watch->trial->phase >= LAB_PHASE_CASE))
		return FALSE;
	LAB_EACH (const LabFinding, finding, lab_klog_peek(watch->klog)->findings) {
		if (finding->kind == LAB_OUTCOME_OOPS)
			return lab_vm_is_stale_int3(&watch->vm_spec, finding->text ?: "");
		/* What the case had already provoked may be too rare to show twice. */
		if (is_unexpected(watch->setup->spec, finding))
			return FALSE;
	}
	return FALSE;
}

static Retry review(LabWatch *watch, gboolean may_discard)
{
	const LabTrial *trial = watch->trial;

	/* This comes first, as the race is no reason to stop saving the machine's state. */
	if (may_discard && struck_by_race(watch))
		return RETRY_RACE;
	if (lab_saved_review(watch))
		return RETRY_COLD;
	/* Its agent has described the guest, and yet it is still on one thread. */
	if (watch->vm_spec.one_thread && trial->guest->len && trial->end == LAB_END_ERROR &&
	    !trial->guest_error)
		return RETRY_PARALLEL;
	return RETRY_NONE;
}

/* What the earlier attempts at a trial have led to. */
typedef struct {
	LabTrialSetup setup;
	gboolean parallel; /* boot on a thread for each vCPU */
	int discarded;
	Retry retry;
} Attempts;

static gboolean attempt(const LabEnv *env, Attempts *attempts, LabTrial *trial, GError **error)
{
	const LabTrialSetup *setup = &attempts->setup;
	g_autoptr(LabKlog) klog = lab_klog_new(&(LabKlogOptions){ .marker = trial->marker });
	g_autoptr(GByteArray) outbox = g_byte_array_new();
	g_autoptr(GArray) counters = g_array_new(FALSE, FALSE, sizeof(guint64));
	LabWatch watch = { .env = env,
			   .setup = setup,
			   .trial = trial,
			   .vm_spec = vm_spec_of(setup, trial),
			   .klog = klog,
			   .outbox = outbox,
			   .counters = counters };
	g_autoptr(LabSession) session = lab_session_new(setup->spec, trial, take_event, &watch);
	g_autofree char *overlay = g_build_filename(setup->dir, "overlay.qcow2", NULL);
	g_autofree char *scratch = g_build_filename(setup->dir, "scratch", NULL);
	g_autofree char *password = g_uuid_string_random();
	double began = lab_now();

	watch.session = session;
	watch.vm_spec.overlay = setup->keep_disk ?: overlay;
	watch.vm_spec.scratch = scratch;
	lab_attach_prepare(&watch);
	watch.job.password = password;
	lab_session_require(session, password);
	lab_logs_open(&watch.logs, setup->dir, trial);
	watch.logs.durable = setup->durable;
	if (!watch.logs.error && lab_requires_met(setup, trial))
		boot_and_watch(&watch, attempts->parallel);
	trial->seconds = lab_now() - began;
	lab_remove(scratch, NULL);
	if (watch.socket_dir)
		lab_remove(watch.socket_dir, NULL);
	g_free(watch.socket_dir);
	lab_klog_flush(klog);
	attempts->retry = review(&watch, attempts->discarded < MOST_DISCARDED);
	gboolean fine = lab_logs_close(&watch.logs, error);

	fine = lab_watch_save_blocks(&watch, fine ? error : NULL) && fine;
	lab_saved_clear(&watch.saved);
	dispose_of_disk(&watch);
	fine = fine && trial_counts(&watch, error);
	g_clear_error(&watch.lost);
	if (!fine)
		return FALSE;
	return (!lab_klog_peek(klog)->findings->len && !counters->len) ||
	       lab_trial_symbolize(setup, trial, counters, error);
}

/* Moves the files of the last attempt to a folder of their own, and says so in `remarks`. */
static gboolean discard(Attempts *attempts, LabStrings *remarks, GError **error)
{
	const char *dir = attempts->setup.dir;
	g_autofree char *name = g_strdup_printf(DISCARDED "%d", ++attempts->discarded);
	g_autofree char *aside = g_build_filename(dir, name, NULL);
	g_autoptr(LabStrings) files = lab_dir_list(dir, error);

	if (!files || !lab_dir_make(aside, error))
		return FALSE;
	LAB_EACH (const char, file, files) {
		g_autofree char *from = g_build_filename(dir, file, NULL);
		g_autofree char *to = g_build_filename(aside, file, NULL);

		if (!g_str_has_prefix(file, DISCARDED) && rename(from, to) < 0)
			return lab_fail_errno(error, "cannot move %s", from);
	}
	lab_strings_addf(remarks, "it was run again after QEMU's int3 race; see %s", name);
	return TRUE;
}

gboolean lab_trial_execute(const LabEnv *env, const LabTrialSetup *setup, LabTrial *trial,
			   GError **error)
{
	g_autoptr(LabTrial) blank = lab_trial_copy(trial);
	Attempts attempts = { .setup = *setup };

	while (attempt(env, &attempts, trial, error)) {
		switch (attempts.retry) {
		case RETRY_NONE:
			return TRUE;
		case RETRY_COLD:
			attempts.setup.warm = FALSE;
			lab_strings_addf(blank->remarks,
					 "it booted cold, as its saved state did not run: %s",
					 trial->problem ?: "");
			break;
		case RETRY_PARALLEL:
			attempts.parallel = TRUE;
			lab_strings_addf(blank->remarks, "it booted again on several threads: %s",
					 trial->problem ?: "");
			break;
		case RETRY_RACE:
			lab_note(env, "A guest died of QEMU's int3 race, and is run again.");
			if (!discard(&attempts, blank->remarks, error))
				return FALSE;
		}
		g_autoptr(LabTrial) fresh = lab_trial_copy(blank);
		LabTrial failed = *trial;

		*trial = *fresh;
		*fresh = failed;
	}
	return FALSE;
}
