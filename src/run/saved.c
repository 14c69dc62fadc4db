/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Saved states. The first trial of a machine boots, and is saved as its agent waits for the job;
 * later ones start there. An entry of the cache holds the state with all that the guest had said,
 * or else the reason why this machine boots cold.
 */
#include "watch.h"

#define KIND "states"
#define STATE "state"
#define GREETING "greeting"
#define REFUSAL "refusal"

static char *read_part(const LabWatch *watch, const char *name, gsize *length)
{
	g_autofree char *path = g_build_filename(watch->saved.dir, name, NULL);

	return lab_file_read(path, LAB_LOG_LIMIT, length, NULL);
}

static gboolean write_part(const char *dir, const char *name, const void *data, gsize length,
			   GError **error)
{
	g_autofree char *path = g_build_filename(dir, name, NULL);

	return lab_file_write(path, data ?: "", (gssize)length, error);
}

static gboolean refuse(const char *dir, void *reason, GError **error)
{
	return write_part(dir, REFUSAL, reason, strlen(reason), error);
}

/* The cache has checked both files against its sums. */
static gboolean read_output(LabWatch *watch)
{
	LabSaved *saved = &watch->saved;
	gsize length = 0;
	g_autofree char *greeting = read_part(watch, GREETING, &length);

	saved->console = read_part(watch, LAB_FILE_CONSOLE, &saved->console_length);
	if (!greeting || !saved->console)
		return FALSE;
	g_byte_array_append(saved->greeting, (guint8 *)greeting, (guint)length);
	return TRUE;
}

/* The next guest of this machine is saved anew. */
static void forget(LabWatch *watch)
{
	lab_cache_drop(watch->saved.dir);
	g_byte_array_set_size(watch->saved.greeting, 0);
}

void lab_saved_find(LabWatch *watch)
{
	LabSaved *saved = &watch->saved;

	saved->greeting = g_byte_array_new();
	saved->key =
		watch->trial->mode == LAB_MODE_PLAIN ? lab_vm_state_key(&watch->vm_spec) : NULL;
	saved->wanted = saved->key && watch->setup->warm && !watch->setup->attachment.console;
	saved->dir = saved->wanted ? lab_cache_find(watch->env, KIND, saved->key) : NULL;
	if (!saved->dir)
		return;
	g_autofree char *refusal = read_part(watch, REFUSAL, NULL);

	if (refusal)
		saved->wanted = FALSE;
	else if (read_output(watch))
		saved->state = g_build_filename(saved->dir, STATE, NULL);
	else
		forget(watch);
}

void lab_saved_clear(LabSaved *saved)
{
	g_free(saved->key);
	g_free(saved->dir);
	g_free(saved->state);
	g_free(saved->console);
	g_clear_pointer(&saved->greeting, g_byte_array_unref);
}

static gboolean fill(const char *dir, void *data, GError **error)
{
	LabWatch *watch = data;
	g_autofree char *state = g_build_filename(dir, STATE, NULL);
	g_autofree char *log = g_build_filename(watch->setup->dir, LAB_FILE_CONSOLE, NULL);
	g_autoptr(GError) cause = NULL;
	gsize length = 0;

	if (!lab_vm_save(watch->vm, state, &cause)) {
		if (cause->code == LAB_ERROR_INPUT)
			return refuse(dir, cause->message, error);
		g_propagate_error(error, g_steal_pointer(&cause));
		return FALSE;
	}
	/* The guest stands still, so this is exactly what it had printed. */
	lab_console_drain(watch);
	if (watch->logs.error || watch->trial->console_cut)
		return lab_fail(error, LAB_ERROR_FAILED, "the boot's log is not whole");
	g_autofree char *console = lab_file_read(log, LAB_LOG_LIMIT, &length, error);
	g_autofree char *blocks = g_build_filename(dir, LAB_FILE_BOOT_BLOCKS, NULL);

	return console &&
	       (!watch->boot_blocks ||
		lab_blocks_write(watch->boot_blocks, watch->setup->build->vmlinux, blocks,
				 error)) &&
	       write_part(dir, LAB_FILE_CONSOLE, console, length, error) &&
	       write_part(dir, GREETING, watch->saved.greeting->data, watch->saved.greeting->len,
			  error);
}

gboolean lab_saved_store(LabWatch *watch, GError **error)
{
	if (!watch->saved.wanted || watch->trial->restored)
		return TRUE;
	/* A state that cannot be stored only costs the next trial a boot. */
	g_free(lab_cache_get(watch->env, KIND, watch->saved.key, fill, watch, NULL));
	return lab_vm_go_on(watch->vm, error);
}

static void refuse_for_good(LabWatch *watch, const char *reason)
{
	g_autofree char *dir = lab_cache_find(watch->env, KIND, watch->saved.key);

	if (dir)
		lab_cache_drop(dir);
	g_free(lab_cache_get(watch->env, KIND, watch->saved.key, refuse, (void *)reason, NULL));
}

static char *boot_findings(const LabKlog *klog)
{
	GString *titles = g_string_new(NULL);

	LAB_EACH (const LabFinding, finding, lab_klog_peek(klog)->findings)
		if (finding->phase == LAB_PHASE_BOOT)
			g_string_append_printf(titles, "%s\n", finding->title);
	return g_string_free(titles, FALSE);
}

static gboolean booted_unlike_the_saved(LabWatch *watch)
{
	gsize length = 0;

	g_free(watch->saved.dir);
	watch->saved.dir = lab_cache_find(watch->env, KIND, watch->saved.key);
	g_autofree char *console =
		watch->saved.dir ? read_part(watch, LAB_FILE_CONSOLE, &length) : NULL;

	if (!console)
		return FALSE;
	g_autoptr(LabKlog) klog = lab_klog_new(&(LabKlogOptions){ .marker = watch->trial->marker });

	lab_klog_feed(klog, console, length);
	lab_klog_flush(klog);
	g_autofree char *then = boot_findings(klog), *now = boot_findings(watch->klog);

	return !g_str_equal(then, now);
}

gboolean lab_saved_review(LabWatch *watch)
{
	const LabTrial *trial = watch->trial;
	gboolean never_booted = trial->phase == LAB_PHASE_BOOT;

	if (!watch->saved.key || watch->logs.error || !lab_env_check(watch->env, NULL))
		return FALSE;
	if (never_booted && (trial->end != LAB_END_ERROR || trial->guest_error))
		refuse_for_good(watch, trial->problem);
	else if (never_booted && trial->restored)
		forget(watch);
	else if (!never_booted && !trial->restored && booted_unlike_the_saved(watch))
		refuse_for_good(watch, "its boots differ in their findings");
	/* A crash is evidence, even if restoring caused it, so that trial is not repeated. */
	return never_booted && trial->restored && trial->end != LAB_END_FAULT &&
	       trial->end != LAB_END_RESET;
}
