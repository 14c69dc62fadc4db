/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The host's programs for each architecture, and the packages that have them. */
#pragma once

#include "lab/model/arch.h"

/* The variable that stands for a key of [arch NAME] in lab.conf, such as LABCTL_ARM64_QEMU. */
char *lab_arch_variable(const LabArch *arch, const char *key);
/* What the settings have for that key, or NULL. */
const char *lab_arch_setting(const LabEnv *env, const LabArch *arch, const char *key);

/* The path of a program, given by its name or its path; or NULL. ccache in disguise is passed over.
 */
char *lab_tool_find(const char *program);

/* What precedes "gcc" or "strip" in the tools for the guest's programs. The host's own have
 * nothing. */
char *lab_user_prefix(const LabEnv *env, const LabArch *arch);
/* The path of such a tool, or if it is missing, the one that it would have. */
char *lab_user_tool(const LabEnv *env, const LabArch *arch, const char *name);
/* How to get those tools, as a cure. */
char *lab_user_tools_cure(const LabEnv *env, const LabArch *arch);

/* How to get packages that have these names in Debian, such as "dnf install glibc-static". */
char *lab_install_cure(const LabEnv *env, const char *const *packages);
