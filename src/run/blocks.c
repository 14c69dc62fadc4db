/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The code that a trial's guest runs, kept apart for its boot and for the rest. */
#include "watch.h"

#include "lab/coverage.h"

void lab_watch_take_blocks(LabWatch *watch)
{
	GArray **blocks = watch->greeted ? &watch->blocks : &watch->boot_blocks;

	if (!watch->vm || !watch->vm_spec.coverage)
		return;
	*blocks = *blocks ?: lab_blocks_new();
	lab_vm_take_blocks(watch->vm, *blocks);
}

void lab_watch_stop_guest(LabWatch *watch)
{
	lab_watch_take_blocks(watch);
	g_clear_pointer(&watch->vm, lab_vm_stop);
}

static gboolean save(const LabWatch *watch, GArray *blocks, const char *name, GError **error)
{
	g_autofree char *path = g_build_filename(watch->setup->dir, name, NULL);

	return !blocks || lab_blocks_write(blocks, watch->setup->build->vmlinux, path, error);
}

gboolean lab_watch_save_blocks(LabWatch *watch, GError **error)
{
	g_autoptr(GArray) boot = g_steal_pointer(&watch->boot_blocks);
	g_autoptr(GArray) rest = g_steal_pointer(&watch->blocks);

	watch->trial->covered = rest != NULL;
	if (!rest || !watch->trial->restored)
		return save(watch, boot, LAB_FILE_BOOT_BLOCKS, error) &&
		       save(watch, rest, LAB_FILE_BLOCKS, error);
	g_autofree char *from = g_build_filename(watch->saved.dir, LAB_FILE_BOOT_BLOCKS, NULL);
	g_autofree char *to = g_build_filename(watch->setup->dir, LAB_FILE_BOOT_BLOCKS, NULL);

	/* Another guest may have had the state dropped by now. Then less is known to have run. */
	lab_file_share(from, to, NULL);
	return save(watch, rest, LAB_FILE_BLOCKS, error);
}
