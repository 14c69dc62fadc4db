/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "lab/model.h"

/* Zeroing ext4's inode tables in the background would add to whatever a case measures. */
static const LabFilesystem filesystems[] = {
	{ "ext4", "ext4", "CONFIG_EXT4_FS=y", "noinit_itable" },
	{ "ext3", "ext4", "CONFIG_EXT4_FS=y", "noinit_itable" },
	{ "ext2", "ext4", "CONFIG_EXT4_FS=y", "noinit_itable" },
	{ "xfs", "xfs", "CONFIG_XFS_FS=y", NULL },
	{ "btrfs", "btrfs", "CONFIG_BTRFS_FS=y", NULL },
};

static const char *const for_any_disk[] = {
	"CONFIG_BLOCK=y",	    "CONFIG_BLK_DEV=y",	      "CONFIG_VIRTIO_BLK=y",
	"CONFIG_MSDOS_PARTITION=y", "CONFIG_EFI_PARTITION=y",
};

const LabFilesystem *lab_filesystem_find(const char *type)
{
	for (gsize i = 0; i < G_N_ELEMENTS(filesystems); i++)
		if (g_strcmp0(filesystems[i].type, type) == 0)
			return &filesystems[i];
	return NULL;
}

void lab_machine_need_disk(LabMachine *machine, const LabFilesystem *filesystem)
{
	for (gsize i = 0; i < G_N_ELEMENTS(for_any_disk); i++)
		lab_strings_add_unique(machine->config, for_any_disk[i]);
	lab_strings_add_unique(machine->config, filesystem->option);
	lab_strings_add_unique(machine->modules, "virtio_blk");
	lab_strings_add_unique(machine->modules, filesystem->driver);
}
