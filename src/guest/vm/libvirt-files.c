/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Brings a guest's files to its host, where they are known by their content. */
#include "libvirt.h"

#include <fcntl.h>
#include <unistd.h>

#define FLAT "disk.qcow2"

/* The start of a qcow2 file, big-endian. */
typedef struct {
	char magic[4];
	guint32 version;
	guint64 backing_offset;
	guint32 backing_length, cluster_bits;
	guint64 size;
} Qcow2Header;

typedef struct {
	const LabEnv *env;
	const char *disk;
} Flatten;

static gboolean merge_layers(const char *dir, void *data, GError **error)
{
	const Flatten *flatten = data;
	g_autofree char *flat = g_build_filename(dir, FLAT, NULL);
	LabCommand convert = { .argv = LAB_ARGV("qemu-img", "convert", "-f", "qcow2", "-O", "qcow2",
						flatten->disk, flat),
			       .timeout = 3600 };

	return lab_command_check(flatten->env, &convert, error);
}

/* The same disk in one file, as its backing files are not on the host. */
static char *flat_copy(const LabEnv *env, const char *disk, GError **error)
{
	g_autoptr(LabKey) key = lab_key_new("flat disk 1");
	g_autofree char *sum = lab_file_digest(env, disk, error);

	if (!sum)
		return NULL;
	lab_key_add(key, disk, sum);
	g_autofree char *name = lab_key_text(key);
	g_autofree char *dir = lab_cache_get(env, "flat-disks", name, merge_layers,
					     &(Flatten){ env, disk }, error);

	return dir ? g_build_filename(dir, FLAT, NULL) : NULL;
}

/* Of this machine's guests that miss the same file on a host, one sends it while the rest wait. */
static json_object *send_file(LabLink *link, const char *sum, const char *const *arguments,
			      GError **error)
{
	g_autoptr(LabKey) key = lab_key_new("upload 1");
	g_autofree char *dir = g_build_filename(link->env->cache_dir, "uploads", NULL);

	lab_key_add(key, link->host->uri, sum);
	g_autofree char *name = lab_key_text(key);
	g_autofree char *path = g_strdup_printf("%s/%s.lock", dir, name);
	g_auto(LabFd) lock =
		lab_dir_make(dir, error) ? lab_lock(link->env, path, "the same upload", error) : -1;

	if (lock < 0)
		return NULL;
	LAB_STEP(link->env, "Uploading to %s", link->host->name);

	return lab_link_ask(link, "upload", arguments, error);
}

char *lab_link_bring(LabLink *link, const char *path, GError **error)
{
	g_autofree char *sum = lab_file_digest(link->env, path, error);
	const char *const *arguments = LAB_ARGV("sha256", sum, "file", path);
	g_autoptr(json_object) found = sum ? lab_link_ask(link, "find", arguments, error) : NULL;
	gboolean missing = found && !lab_json_get_text(found, "path");
	g_autoptr(json_object) sent = missing ? send_file(link, sum, arguments, error) : NULL;

	return g_strdup(lab_json_get_text(missing ? sent : found, "path"));
}

static char *bring_disk(LabLink *link, const char *disk, GError **error)
{
	g_auto(LabFd) fd = open(disk, O_RDONLY | O_CLOEXEC);
	Qcow2Header header;

	if (fd < 0 || read(fd, &header, sizeof(header)) != sizeof(header) ||
	    memcmp(header.magic, "QFI\xfb", sizeof(header.magic)) != 0) {
		lab_fail(error, LAB_ERROR_FAILED, "cannot read %s as a qcow2 file", disk);
		return NULL;
	}
	g_autofree char *whole =
		header.backing_offset ? flat_copy(link->env, disk, error) : g_strdup(disk);
	g_autofree char *backing = whole ? lab_link_bring(link, whole, error) : NULL;
	g_autofree char *size = g_strdup_printf("%" G_GUINT64_FORMAT, GUINT64_FROM_BE(header.size));

	if (!backing)
		return NULL;
	g_autoptr(json_object) answer =
		lab_link_ask(link, "overlay", LAB_ARGV("backing", backing, "size", size), error);

	return g_strdup(lab_json_get_text(answer, "path"));
}

gboolean lab_link_furnish(LabLink *link, const LabVmSpec *spec, LabSite *site, GError **error)
{
	if (!link->host->uri) {
		site->kernel = g_canonicalize_filename(spec->kernel, NULL);
		site->initramfs = g_canonicalize_filename(spec->initramfs, NULL);
		site->overlay = spec->disk ? g_canonicalize_filename(spec->overlay, NULL) : NULL;
		return !spec->disk ||
		       lab_vm_make_overlay(link->env, spec->disk, spec->overlay, error);
	}
	site->kernel = lab_link_bring(link, spec->kernel, error);
	if (site->kernel)
		site->initramfs = lab_link_bring(link, spec->initramfs, error);
	if (site->initramfs && spec->disk)
		site->overlay = bring_disk(link, spec->disk, error);
	return (spec->disk ? site->overlay : site->initramfs) != NULL;
}
