/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a LabSource to a tree with its patches, or to a prebuilt kernel. */
#pragma once

#include "tree.h"

typedef struct {
	LabTree *tree; /* NULL for a prebuilt kernel */
	char *image;   /* of a prebuilt kernel, as it came */
	char *root;    /* the folder whose boot/ holds it, or NULL */
	char *id;      /* of the content, before any patch */
	char *version; /* what a name or a ref came to, or NULL */
	char *entry;   /* its key in the cache of unpacked archives, or NULL */
	char *notice;  /* for the report, or NULL */
} LabOrigin;

void lab_origin_free(LabOrigin *origin);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LabOrigin, lab_origin_free)

LabOrigin *lab_origin_get(const LabEnv *env, const LabArch *arch, const LabSource *source,
			  GError **error);
/* A tarball, a .deb or a boot image. `sha256` is the file's if the caller knows it, or NULL. */
LabOrigin *lab_origin_of_file(const LabEnv *env, const char *file, const char *sha256,
			      GError **error);
/* An archive that was unpacked before; NULL if the cache has lost it. */
LabOrigin *lab_origin_find(const LabEnv *env, const char *entry);
/* Fails if a file of an unpacked prebuilt kernel has changed. Finding one does not look so deep. */
gboolean lab_origin_check(const LabEnv *env, const LabOrigin *origin, GError **error);
/* After a failure: whether the cache's copy is damaged. If so, it will be unpacked anew. */
gboolean lab_origin_drop_if_damaged(const LabEnv *env, const LabOrigin *origin);

/* ---- Patches ---- */

/*
 * Makes `tree` the side's: reverts, patches, then instrumentation and pause points, whose names
 * are added to `build`. Instrumentation that does not apply sets the status of `build` and is no
 * failure.
 */
gboolean lab_tree_patch(const LabEnv *env, LabTree *tree, const LabKernelRequest *request,
			LabBuild *build, GError **error);

#define LAB_PATCH_LIMIT (256 * LAB_MIB)

/* Copies a patch to `to` as git wants it: UTF-8 or bytes, with plain line ends, and not encoded. */
gboolean lab_diff_normalise(const LabEnv *env, const char *from, const char *to, GError **error);
/* Adds the subject of each mail in a patch file, or the file's name if it has none. */
gboolean lab_diff_subjects(const LabEnv *env, const char *file, LabStrings *subjects,
			   GError **error);
/* Adds each path that the diff reads or writes to `paths`. */
gboolean lab_diff_paths(const LabEnv *env, const char *diff, const char *folder, LabListing *paths,
			GError **error);
/* Changes `folder` wholly or not at all. A diff that does not fit is LAB_ERROR_INPUT. */
gboolean lab_diff_apply(const LabEnv *env, const char *diff, const char *folder, gboolean reverse,
			GError **error);

/* ---- Prebuilt kernels ---- */

/* Fills in all of `build` but its manifest. */
gboolean lab_prebuilt_get(const LabEnv *env, const LabKernelRequest *request,
			  const LabOrigin *origin, LabBuild *build, GError **error);

/* In older releases, x86's direct entry runs checked code before KASAN is ready, and resets. */
gboolean lab_pvh_bears_kasan(const char *release);
/*
 * Writes the form of `file` that boots fastest to folder/image, and its built-in configuration, if
 * it has one, to folder/config. Sets the release, build_id and image_sha256 of `build`.
 */
gboolean lab_boot_image_prepare(const LabArch *arch, const char *file, const char *folder,
				LabBuild *build, GError **error);

typedef struct {
	int machine;
	gboolean little_endian;
	gboolean pvh; /* it has an entry point for booting without firmware */
	gboolean symbols;
	char *build_id;	     /* hex, or NULL */
	LabStrings *modinfo; /* a module's NAME=value strings */
} LabElf;

LabElf *lab_elf_read(const char *file); /* NULL if it is no ELF file */
void lab_elf_free(LabElf *elf);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LabElf, lab_elf_free)
/*
 * A kernel's notes are 4 bytes apart. But many assemblers add one that makes an older kernel's
 * segment claim 8, and QEMU then misses the PVH entry point. This corrects the claim, in place.
 */
gboolean lab_elf_mend_notes(const char *file, GError **error);

typedef struct {
	const char *path;
	const char *id;		 /* stands for its content */
	const LabOrigin *origin; /* the prebuilt kernel that it came with, or NULL */
} LabModuleFolder;

/* Adds modules to build->modules, with what they depend on. An `optional` one may be missing. */
gboolean lab_modules_resolve(const LabEnv *env, const LabModuleFolder *from,
			     const LabStrings *wanted, const LabStrings *optional, LabBuild *build,
			     GError **error);
/* Sets build->modprobe_dir to a folder with those of `names` that are modules, or for NULL with
 * all. */
gboolean lab_modules_offer(const LabEnv *env, const LabModuleFolder *from, const LabStrings *names,
			   LabBuild *build, GError **error);
/* Whether a module of that name is in build->modules. */
gboolean lab_modules_hold(const LabBuild *build, const char *name);
