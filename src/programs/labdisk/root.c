/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes a disk's root, or finds it, and puts the agent in. */
#include "labdisk.h"

#include <elf.h>

#define DEVICE "/dev/sda"
#define SUBVOLUME "btrfsvol:" /* and then the device, a slash and the subvolume */
#define BLOCK_SIZE 4096

/* `partition` is 0 for the whole disk. `subvolume` may be NULL. */
static char *root_line(int partition, const LabFilesystem *filesystem, const char *subvolume)
{
	const char *options = subvolume ? "subvol=" : filesystem->mounted;

	return g_strdup_printf("/dev/vda%.0d %s%s%s%s", partition, filesystem->driver,
			       options ? " " : "", options ?: "", subvolume ?: "");
}

/* Replaces whatever the image has at the two paths that the lab uses, even a link. */
static gboolean finish(Appliance *g, const char *agent, GError **error)
{
	return appliance_did(g, guestfs_rm_rf(g, "/init"), error) &&
	       appliance_did(g, guestfs_rm_rf(g, "/lab"), error) &&
	       appliance_did(g, guestfs_upload(g, agent, "/init"), error) &&
	       appliance_did(g, guestfs_chmod(g, 0755, "/init"), error) &&
	       appliance_did(g, guestfs_mkdir_p(g, "/lab/work"), error) &&
	       appliance_did(g, guestfs_umount_all(g), error) &&
	       appliance_did(g, guestfs_shutdown(g), error);
}

gboolean disk_make(char **args, LabDiskAnswer *answer, GError **error)
{
	const char *agent = args[1], *tarball = args[3];
	g_autoptr(Appliance) g =
		appliance_launch(args[0], g_ascii_strtoll(args[2], NULL, 10), error);

	answer->root = root_line(0, lab_filesystem_find("ext4"), NULL);
	return g &&
	       appliance_did(g,
			     guestfs_mkfs_opts(g, "ext4", DEVICE, GUESTFS_MKFS_OPTS_BLOCKSIZE,
					       BLOCK_SIZE, -1),
			     error) &&
	       appliance_mount(g, answer->root, error) &&
	       appliance_did(g, guestfs_tar_in(g, tarball, "/"), error) && finish(g, agent, error);
}

/* What a disk holds. */
typedef struct {
	LabStrings *seen;    /* each file system, in words */
	LabStrings *usable;  /* those that a guest can mount, as lines for it */
	LabStrings *systems; /* those of them that have a shell, one for each partition */
	int last;	     /* the partition of the last of these */
} Survey;

static void consider(Appliance *g, const char *name, const char *type, int wanted, Survey *survey)
{
	gboolean inner = g_str_has_prefix(name, SUBVOLUME);
	const char *device = inner ? name + strlen(SUBVOLUME) : name;
	const LabFilesystem *filesystem = lab_filesystem_find(type);
	char *rest;

	/* Only our disk is listed, but under the letter that it got in this boot. */
	if (!g_regex_match_simple(inner ? "^/dev/sd[a-z]\\d*/" : "^/dev/sd[a-z]\\d*$", device,
				  G_REGEX_RAW, 0)) {
		lab_strings_addf(survey->seen, "%s on the volume %s", type, name);
		return;
	}
	int partition = (int)strtol(device + strlen(DEVICE), &rest, 10);
	g_autofree char *root =
		filesystem ? root_line(partition, filesystem, inner ? rest + 1 : NULL) : NULL;

	if (!inner)
		lab_strings_addf(survey->seen, "%s%s%.0d", type, partition ? " on partition " : "",
				 partition);
	if (!root || (wanted && partition != wanted) || partition == survey->last)
		return;
	if (!inner)
		lab_strings_add(survey->usable, root, NULL);
	if (appliance_mount(g, root, NULL) &&
	    guestfs_is_file_opts(g, "/bin/sh", GUESTFS_IS_FILE_OPTS_FOLLOWSYMLINKS, 1, -1) > 0) {
		lab_strings_add(survey->systems, root, NULL);
		survey->last = partition;
	}
	guestfs_umount_all(g);
}

/* The one file system that has a shell, or else the only one. */
static char *find_root(Appliance *g, int wanted, GError **error)
{
	g_auto(GStrv) found = guestfs_list_filesystems(g);
	g_autoptr(LabStrings) seen = lab_strings_new();
	g_autoptr(LabStrings) usable = lab_strings_new();
	g_autoptr(LabStrings) systems = lab_strings_new();
	Survey survey = { seen, usable, systems, -1 };

	if (!appliance_did(g, found ? 0 : -1, error))
		return NULL;
	for (char **pair = found; pair && *pair; pair += 2)
		consider(g, pair[0], pair[1], wanted, &survey);
	const LabStrings *choices = systems->len ? systems : usable;
	g_autofree char *list = seen->len ? lab_strings_join(seen, ", ") : g_strdup("nothing");

	if (choices->len == 1)
		return g_strdup(choices->pdata[0]);
	if (choices->len)
		lab_fail(error, LAB_ERROR_INPUT,
			 "which is its root cannot be told, as it holds %s; write disk: {image: "
			 "FILE, partition: N}",
			 list);
	else
		lab_fail(error, LAB_ERROR_INPUT,
			 "a root must be ext4, XFS or Btrfs, on %s%.0d and not under LVM, RAID or "
			 "encryption; the image holds %s",
			 wanted ? "partition " : "a partition or the whole disk", wanted, list);
	return NULL;
}

static gboolean check_shell(Appliance *g, const LabArch *arch, GError **error)
{
	size_t length = 0;
	g_autofree char *head = guestfs_pread(g, "/bin/sh", sizeof(Elf64_Ehdr), 0, &length);
	Elf64_Ehdr elf;

	if (!head || length < sizeof(elf) || memcmp(head, ELFMAG, SELFMAG) != 0)
		return TRUE;
	memcpy(&elf, head, sizeof(elf));
	/* A kernel may well run the 32-bit programs of its family. */
	if (elf.e_ident[EI_CLASS] != ELFCLASS64 || elf.e_machine == arch->elf_machine)
		return TRUE;
	return lab_fail(error, LAB_ERROR_INPUT,
			"its /bin/sh is not a program for %s; name an image for each architecture "
			"under per_arch",
			arch->name);
}

gboolean disk_adopt(char **args, LabDiskAnswer *answer, GError **error)
{
	const LabArch *arch = lab_arch_find(args[2]);

	if (!arch)
		return lab_fail(error, LAB_ERROR_FAILED, "unknown architecture %s", args[2]);
	g_autoptr(Appliance) g = appliance_launch(args[0], 0, error);

	answer->root = g ? find_root(g, (int)strtol(args[3], NULL, 10), error) : NULL;
	return answer->root && appliance_mount(g, answer->root, error) &&
	       check_shell(g, arch, error) && finish(g, args[1], error);
}
