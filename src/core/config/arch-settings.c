/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The sections [arch NAME] of lab.conf, and their variables. */
#include "parts.h"

#define PROGRAM "([^:]*/)?[\\w.+-]+"

static const struct {
	const char *key, *valid, *what;
} keys[] = {
	{ "cross_compile", PROGRAM, "a prefix, such as aarch64-linux- or /opt/bin/aarch64-linux-" },
	{ "user_cross_compile", PROGRAM, "a prefix, such as aarch64-linux-musl-" },
	{ "qemu", PROGRAM, "a program's name or path" },
	{ "busybox", PROGRAM, "a program's name or path" },
	{ "cpu", "[\\w.,=+-]+", "one of QEMU's CPU models, such as max" },
};

static void apply(Reader *r, LabEnv *env, const LabArch *arch, gsize index, const Node *node)
{
	const char *text = cfg_match(r, node, keys[index].valid, keys[index].what);

	if (text && *text == '$')
		cfg_problem(r, node->place,
			    "variables are not expanded; write the path, or use ~/");
	else if (text)
		g_hash_table_insert(env->arch_settings, lab_arch_variable(arch, keys[index].key),
				    g_strdup(strchr(text, '/') ? cfg_path(r, text) : text));
}

void cfg_arch_section(Reader *r, LabEnv *env, const LabArch *arch, const Node *section)
{
	g_autoptr(LabStrings) names = lab_strings_new();

	for (gsize i = 0; i < G_N_ELEMENTS(keys); i++)
		lab_strings_add(names, keys[i].key, NULL);
	section = cfg_map(r, section, cfg_format(r, "[arch %s]", arch->name),
			  lab_strings_argv(names));
	for (gsize i = 0; i < G_N_ELEMENTS(keys); i++)
		apply(r, env, arch, i, cfg_get(section, keys[i].key));
}

void cfg_arch_variables(Reader *r, LabEnv *env, const LabArch *arch)
{
	for (gsize i = 0; i < G_N_ELEMENTS(keys); i++) {
		const char *variable = cfg_keep(r, lab_arch_variable(arch, keys[i].key));
		const char *value = g_getenv(variable);

		if (value && *value)
			apply(r, env, arch, i, cfg_flag(r, variable, value));
	}
}
