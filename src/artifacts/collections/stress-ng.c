/* SPDX-License-Identifier: GPL-2.0-or-later */
/* stress-ng:STRESSOR[:ext4], from Debian's package. */
#include "row.h"

#include <fnmatch.h>

#define MANUAL "usr/share/man/man1/stress-ng.1.gz"
#define MANUAL_LIMIT (16 * LAB_MIB)
#define ON_EXT4 ":ext4"
#define SECONDS 1.0 /* of stress, before the profile's scale */

/* A loop device, unlike a scratch disk, lets the guest start from a saved state. */
static const char mount_ext4[] = "truncate -s 256M /tmp/ext4\n"
				 "mkfs.ext4 -q -b 4096 -E lazy_journal_init=1,nodiscard /tmp/ext4\n"
				 "mount -o loop,noinit_itable /tmp/ext4 /mnt\n";

static gboolean configure(const LabTests *tests, LabCase *entry, const char *name, GError **error)
{
	lab_strings_add_unique(tests->scenario->packages, "stress-ng");
	if (!g_str_has_suffix(name, ON_EXT4))
		return TRUE;
	lab_strings_add_unique(tests->scenario->packages, "e2fsprogs");
	lab_strings_add(entry->machine->config, "CONFIG_EXT4_FS=y", "CONFIG_BLK_DEV_LOOP=y", NULL);
	return TRUE;
}

/* The program may be for another architecture, so its manual is asked: each has a --NAME-ops. */
static LabStrings *list_stressors(const char *sysroot, GError **error)
{
	g_autofree char *path = g_build_filename(sysroot, MANUAL, NULL);
	g_autoptr(GString) manual = lab_file_read_gzip(path, MANUAL_LIMIT, error);

	if (!manual)
		return NULL;
	g_string_replace(manual, "\\-", "-", 0);
	return lab_text_find_all("^\\.B --([\\w-]+)-ops\\b", manual->str);
}

/* A stressor that the kernel does not support says so, and exits with 0, 3 or 4. */
static void add_case(const LabTests *tests, const LabCase *entry, const char *stressor,
		     gboolean ext4)
{
	g_autofree char *name = g_strconcat(LAB_STRESSOR, stressor, ext4 ? ON_EXT4 : "", NULL);
	g_autofree char *run = g_strdup_printf(
		"stress-ng --%s 1 --verify --pathological --timeout %.0f --temp-path %s "
		">/tmp/log 2>&1; status=$?\n"
		"cat /tmp/log\n"
		"if [ $status = 3 ] || grep -q 'will be skipped' /tmp/log; then exit 4; fi\n"
		"%sexit $status\n",
		stressor, SECONDS * MAX(1, entry->profile->timeout_scale / 2),
		ext4 ? "/mnt" : "/tmp", ext4 ? "umount /mnt || exit 1\n" : "");
	g_autofree char *setup = g_strconcat(ext4 ? mount_ext4 : "", entry->setup, NULL);

	lab_text_set(&lab_tests_add(tests, entry, name, run, LAB_DEFAULT_TIMEOUT)->setup, setup);
}

static gboolean list(const LabTests *tests, const LabCase *entry, const char *name, GError **error)
{
	g_autoptr(LabStrings) known = list_stressors(tests->sysroot, error);
	g_autofree char *glob = g_strndup(name, strcspn(name, ":"));
	guint count = 0;

	if (!known)
		return FALSE;
	LAB_EACH (const char, stressor, known) {
		if (fnmatch(glob, stressor, 0) != 0)
			continue;
		add_case(tests, entry, stressor, g_str_has_suffix(name, ON_EXT4));
		count++;
	}
	return count || lab_tests_refuse(entry->test, glob, known, error);
}

const LabCollection lab_stress_ng = { LAB_STRESSOR, configure, list, .in_tree = FALSE };
