/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "lab/model.h"

#define CONFIG_LIMIT (16 * LAB_MIB)
#define NOT_SET " is not set"

const char *const lab_source_kind_names[] = {
	"named", "tree", "git", "file", "url", "debian", NULL
};

const char *const lab_build_status_names[] = { "ok", "compile-failed", "instrument-failed", NULL };

LAB_RECORD_DEFINE(LabSource, lab_source, LAB_FIELD_OF(LabSource, kind, lab_source_kind_names),
		  LAB_FIELD(LabSource, spec), LAB_FIELD(LabSource, location),
		  LAB_FIELD(LabSource, ref), LAB_FIELD(LabSource, sha256),
		  LAB_FIELD(LabSource, version), LAB_FIELD(LabSource, suites),
		  LAB_FIELD(LabSource, fallback),
		  LAB_FIELD_OF(LabSource, origins, &lab_source_type));

LAB_RECORD_DEFINE(LabProfile, lab_profile, LAB_FIELD(LabProfile, name),
		  LAB_FIELD(LabProfile, options), LAB_FIELD(LabProfile, features),
		  LAB_FIELD(LabProfile, timeout_scale), LAB_FIELD(LabProfile, debug));

LAB_RECORD_DEFINE(LabKconfig, lab_kconfig, LAB_FIELD(LabKconfig, base),
		  LAB_FIELD(LabKconfig, options));

LAB_RECORD_DEFINE(LabSide, lab_side, LAB_FIELD(LabSide, name),
		  LAB_FIELD_OF(LabSide, source, &lab_source_type),
		  LAB_FIELD_OF(LabSide, config, &lab_kconfig_type), LAB_FIELD(LabSide, revert),
		  LAB_FIELD(LabSide, patches), LAB_FIELD(LabSide, cmdline),
		  LAB_FIELD(LabSide, untrusted));

LAB_RECORD_DEFINE(LabInstrument, lab_instrument, LAB_FIELD(LabInstrument, alternatives));

LAB_RECORD_DEFINE(LabPause, lab_pause, LAB_FIELD(LabPause, name), LAB_FIELD(LabPause, file),
		  LAB_FIELD(LabPause, function), LAB_FIELD(LabPause, before),
		  LAB_FIELD(LabPause, after));

LAB_RECORD_DEFINE(LabBuild, lab_build, LAB_FIELD_OF(LabBuild, status, lab_build_status_names),
		  LAB_FIELD(LabBuild, problem), LAB_FIELD(LabBuild, prebuilt),
		  LAB_FIELD(LabBuild, release), LAB_FIELD(LabBuild, build_id),
		  LAB_FIELD(LabBuild, image), LAB_FIELD(LabBuild, image_sha256),
		  LAB_FIELD(LabBuild, disk), LAB_FIELD(LabBuild, vmlinux),
		  LAB_FIELD(LabBuild, config), LAB_FIELD(LabBuild, log),
		  LAB_FIELD(LabBuild, inputs), LAB_FIELD(LabBuild, functions),
		  LAB_FIELD(LabBuild, code_map), LAB_FIELD(LabBuild, changes),
		  LAB_FIELD(LabBuild, modules), LAB_FIELD(LabBuild, modprobe_dir),
		  LAB_FIELD_OF(LabBuild, manifest, &lab_pair_type), LAB_FIELD(LabBuild, instrument),
		  LAB_FIELD(LabBuild, dropped), LAB_FIELD(LabBuild, warnings),
		  LAB_FIELD(LabBuild, notices), LAB_FIELD(LabBuild, origin),
		  LAB_FIELD(LabBuild, subjects));

char *lab_option_name(const char *line)
{
	return g_strndup(line, strcspn(line, "="));
}

const char *lab_option_value(const char *line)
{
	const char *equals = strchr(line, '=');

	return equals ? equals + 1 : "y";
}

LabStrings *lab_kconfig_lines(const char *path, GError **error)
{
	g_autofree char *text = lab_file_read(path, CONFIG_LIMIT, NULL, error);

	if (!text)
		return NULL;
	LabStrings *lines = lab_strings_new();
	char *rest = text;

	for (char *row; (row = strsep(&rest, "\n"));) {
		g_strstrip(row);
		if (g_str_has_prefix(row, "CONFIG_") && strchr(row, '='))
			lab_strings_add(lines, row, NULL);
		else if (g_str_has_prefix(row, "# CONFIG_") && g_str_has_suffix(row, NOT_SET))
			lab_strings_addf(lines, "%.*s=n", (int)strcspn(row + 2, " "), row + 2);
	}
	return lines;
}

GHashTable *lab_kconfig_read(const char *path, GError **error)
{
	g_autoptr(LabStrings) lines = lab_kconfig_lines(path, error);

	if (!lines)
		return NULL;
	GHashTable *config = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

	LAB_EACH (const char, line, lines) {
		g_autofree char *name = lab_option_name(line);

		if (g_str_equal(lab_option_value(line), "n"))
			g_hash_table_remove(config, name);
		else
			g_hash_table_insert(config, g_steal_pointer(&name),
					    g_strdup(lab_option_value(line)));
	}
	return config;
}

gboolean lab_option_is_on(GHashTable *config, const char *symbol)
{
	g_autofree char *name = g_strconcat("CONFIG_", symbol, NULL);

	return g_hash_table_contains(config, name);
}
