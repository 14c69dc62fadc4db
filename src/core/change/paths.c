/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a touched path means for a kernel. */
#include "lab/change.h"

#include <fnmatch.h>

#include <fnmatch.h>

/* A `*` also matches a slash. */
static const char *const inert[] = {
	"Documentation/*", "LICENSES/*", "samples/*", "tools/*", "COPYING", "CREDITS",
	"MAINTAINERS",	   "*README",	 ".*",	      "*/.*",	 "*.rst",   NULL,
};
static const char *const build_tools[] = { "tools/objtool/*", "scripts/*", "usr/gen_*", NULL };
static const char *const sources[] = { "*.[chS]", "*.rs", "*.dts", "*.dts[io]", NULL };

static gboolean matches(const char *const *patterns, const char *path)
{
	for (; *patterns; patterns++)
		if (fnmatch(*patterns, path, 0) == 0)
			return TRUE;
	return FALSE;
}

const LabArch *lab_path_arch(const char *path)
{
	const LabArch *arch;

	for (gsize i = 0; (arch = lab_arch_at(i)); i++) {
		g_autofree char *folder = g_strconcat("arch/", arch->srcarch, "/", NULL);

		if (g_str_has_prefix(path, folder))
			break;
	}
	return arch;
}

gboolean lab_path_matters(const char *path)
{
	if (fnmatch("arch/*/*", path, 0) == 0 && !lab_path_arch(path))
		return FALSE;
	return matches(build_tools, path) || !matches(inert, path);
}

gboolean lab_path_is_source(const char *path)
{
	return matches(sources, path) && !matches(inert, path) && !matches(build_tools, path);
}

const char *lab_scenario_covered_path(const LabScenario *scenario, const LabStrings *paths)
{
	LAB_EACH (const char, path, paths) {
		const LabArch *arch = lab_path_arch(path);

		if (arch && !g_str_equal(arch->name, scenario->arch))
			continue;
		LAB_EACH (const char, pattern, scenario->covers)
			if (g_str_has_prefix(path, pattern) ||
			    fnmatch(pattern, path, FNM_LEADING_DIR) == 0)
				return path;
	}
	return NULL;
}
