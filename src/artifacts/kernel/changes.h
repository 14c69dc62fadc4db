/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How two kernels differ: in their source, and in their code. */
#pragma once

#include "tree.h"

/* As lab_kernel_changes(). */
LabChanges *lab_tree_changes(const LabEnv *env, LabTree *before, LabTree *after,
			     LabChangesScope scope, GError **error);

/* Writes the file of LabBuild.functions, for the kernel and the `modules` in an object folder. */
gboolean lab_functions_write(const LabArch *arch, const char *objects, const LabStrings *modules,
			     const char *path, GError **error);
