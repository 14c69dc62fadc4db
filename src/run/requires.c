/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "internal.h"

#include "lab/kernel.h"

G_GNUC_PRINTF(3, 4) static gboolean refuse(LabTrial *trial, LabEnd end, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	trial->problem = g_strdup_vprintf(format, args);
	va_end(args);
	trial->end = end;
	return FALSE;
}

/* Compares only as many numbers as `bound` has. */
static int compare_release(const char *release, const char *bound)
{
	while (g_ascii_isdigit(*bound)) {
		char *end;
		guint64 wanted = g_ascii_strtoull(bound, &end, 10), got = 0;

		bound = end + (*end == '.');
		if (g_ascii_isdigit(*release)) {
			got = g_ascii_strtoull(release, &end, 10);
			release = *end == '.' ? end + 1 : "";
		}
		if (got != wanted)
			return got < wanted ? -1 : 1;
	}
	return 0;
}

static gboolean release_fits(const LabRequires *requires, const char *release, LabTrial *trial)
{
	if (!requires->min_kernel && !requires->max_kernel)
		return TRUE;
	if (!release)
		return refuse(trial, LAB_END_UNKNOWN,
			      "it requires a kernel version, and that of this image is unknown");
	if (requires->min_kernel && compare_release(release, requires->min_kernel) < 0)
		return refuse(trial, LAB_END_SKIPPED,
			      "it requires Linux %s or later, and this is %s", requires->min_kernel,
			      release);
	if (requires->max_kernel && compare_release(release, requires->max_kernel) > 0)
		return refuse(trial, LAB_END_SKIPPED,
			      "it requires Linux %s or earlier, and this is %s",
			      requires->max_kernel, release);
	return TRUE;
}

static gboolean config_fits(const LabStrings *wanted, const char *path, LabTrial *trial)
{
	if (!wanted->len)
		return TRUE;
	g_autoptr(GHashTable) config = path ? lab_kconfig_read(path, NULL) : NULL;

	if (!config)
		return refuse(trial, LAB_END_UNKNOWN,
			      "it requires %s, and the configuration of this image is unknown",
			      (const char *)wanted->pdata[0]);
	LAB_EACH (const char, option, wanted) {
		g_auto(GStrv) parts = g_strsplit(option, "=", 2);
		const char *value = g_hash_table_lookup(config, parts[0]) ?: "n";

		if (parts[1] ? !g_str_equal(value, parts[1]) : g_str_equal(value, "n"))
			return refuse(trial, LAB_END_SKIPPED,
				      "it requires %s, and this kernel has %s=%s", option, parts[0],
				      value);
	}
	return TRUE;
}

static gboolean emulator_fits(const LabTrialSetup *setup, LabTrial *trial)
{
	const char *counter =
		setup->counting ? lab_measure_needs_emulator(setup->spec->measure, setup->arch) :
				  NULL;

	return !counter || setup->emulator->plugin ||
	       refuse(trial, LAB_END_SKIPPED,
		      "it counts %s, and this host has no %s that loads labctl's plugin", counter,
		      setup->arch->qemu);
}

gboolean lab_requires_met(const LabTrialSetup *setup, LabTrial *trial)
{
	const LabRequires *requires = setup->spec->requires;
	const LabArch *arch = setup->arch;
	const LabBuild *build = setup->build;

	if (setup->spec->lost)
		return refuse(trial, LAB_END_SKIPPED, "%s", setup->spec->lost);
	if (requires->arch->len && !lab_strings_contain(requires->arch, arch->name)) {
		g_autofree char *names = lab_strings_join(requires->arch, " or ");

		return refuse(trial, LAB_END_SKIPPED, "it requires %s, and this is %s", names,
			      arch->name);
	}
	return release_fits(requires, build->release, trial) &&
	       config_fits(requires->config, build->config, trial) && emulator_fits(setup, trial);
}
