/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * image: the guest's root, as an uncompressed initramfs in the cache. Equal inputs give equal
 * bytes.
 *
 *   /init               the agent
 *   /lab/busybox        busybox, a link for each applet, and the scripts of images/bin
 *   /lab/bin            the scenario's programs
 *   /lab/work           its files; the working directory of each case
 *   /lab/share          the folders that its machines share, which the agent makes read-only
 *   /lib/modules        what modprobe may load
 *   /lab/path           its PATH: /lab/bin, the tests' folders, the usual ones, /lab/busybox
 *   /lab/modules        NNN-name.ko, which the agent loads in that order
 *   /lab/root           with a disk: "DEVICE TYPE [OPTIONS]" of the root that the agent moves to
 *   /                   the scenario's packages, unless it has a disk
 *
 * /bin/sh is busybox, or bash if a package has a command that busybox's shell would hide.
 * /usr is merged. Test collections choose their own folders.
 */
#pragma once

#include "lab/model.h"

/* Adds to the scenario's packages those that its scripts call for, such as bash. */
void lab_image_find_packages(LabScenario *scenario);
/* Adds those that a file of a test collection calls for, as a script or as source. */
void lab_image_packages_for(const char *path, LabStrings *packages);
/* Each word of the scenario's scripts, if one of them uses modprobe; else NULL. */
LabStrings *lab_image_modprobe_words(const LabScenario *scenario);

/* The scenario's packages and what they depend on, unpacked. Call it only if it has some. */
char *lab_image_sysroot(const LabEnv *env, const LabScenario *scenario, GError **error);

typedef struct {
	GPtrArray *folders; /* LabPair: a folder in the guest, and the host's folder to put there */
	LabStrings *path;   /* folders to add to the guest's PATH */
} LabImageTests;

/* Each says whether guests can have that, and if not, names the cure. Neither downloads anything.
 */
gboolean lab_image_has_busybox(const LabEnv *env, const LabArch *arch, GError **error);
gboolean lab_image_has_programs(const LabEnv *env, const LabArch *arch, GError **error);

/* Compiles the scenario's programs and checks its files, as below, but packs nothing. */
gboolean lab_image_check(const LabEnv *env, const LabScenario *scenario, const char *sysroot,
			 GError **error);
/*
 * Compiles the scenario's programs and gives the initramfs that all of its sides share. `sysroot`
 * and `tests` may be NULL. A program that does not compile is LAB_ERROR_INPUT. Sets *id to a
 * hash of the content.
 */
char *lab_image_build(const LabEnv *env, const LabScenario *scenario, const char *sysroot,
		      const LabImageTests *tests, char **id, GError **error);

/* That initramfs with a kernel's modules added; the same path when there are none. */
char *lab_image_with_modules(const LabEnv *env, const char *initramfs, const LabStrings *modules,
			     GError **error);
/* That initramfs with the host's folders added. Each LabPair is as in LabImageTests. */
char *lab_image_with_folders(const LabEnv *env, const char *initramfs, const GPtrArray *folders,
			     GError **error);
/* That initramfs with this labctl's agent in place of its own. */
char *lab_image_with_agent(const LabEnv *env, const char *initramfs, const LabArch *arch,
			   GError **error);
/* That initramfs with `root` as its /lab/root. */
char *lab_image_with_root(const LabEnv *env, const char *initramfs, const char *root,
			  GError **error);
