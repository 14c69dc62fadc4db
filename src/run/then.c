/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A trial's second boot, on the scratch disks of its first. Its logs and its record go on. */
#include "watch.h"

static gboolean has_succeeded(const LabWatch *watch)
{
	const LabTrial *trial = watch->trial;

	return trial->end == LAB_END_FINISHED && !watch->lost && watch->fault_at == 0 &&
	       lab_klog_peek(watch->klog)->phase == LAB_PHASE_DONE &&
	       ((const LabRepeat *)trial->repeats->pdata[0])->status == 0;
}

static LabCase *second_case(const LabCase *first)
{
	LabCase *second = lab_case_copy(first);

	lab_text_set(&second->run, first->then->run);
	g_clear_pointer(&second->setup, g_free);
	g_clear_pointer(&second->then, lab_then_free);
	g_ptr_array_set_size(second->evidence, 0);
	return second;
}

void lab_watch_boot_again(LabWatch *watch)
{
	const LabCase *first = watch->setup->spec;

	if (!first->then || !has_succeeded(watch))
		return;
	g_autoptr(LabCase) second = second_case(first);
	g_autofree char *marker = g_strdup_printf("\n<15>labctl %s %s\n", watch->trial->marker,
						  lab_phase_names[LAB_PHASE_BOOT]);
	g_autoptr(GError) error = NULL;

	lab_watch_stop_guest(watch);
	watch->ended = watch->greeted = FALSE;
	watch->trial->end = LAB_END_ERROR;
	lab_console_take(watch, marker, strlen(marker));
	if (!watch->vm_spec.log_writes || lab_vm_scratch_cut_power(&watch->vm_spec, &error)) {
		watch->vm_spec.log_writes = FALSE;
		watch->vm = lab_vm_start(watch->env, &watch->vm_spec, &error);
	}
	if (!watch->vm) {
		lab_watch_fail(watch, error);
		return;
	}
	watch->job.spec = second;
	lab_session_boot_again(watch->session, second);
	lab_watch_see_through(watch);
	watch->job.spec = first;
}
