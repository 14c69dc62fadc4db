/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Source lines are looked up while the vmlinux is at hand, so that reports can do without it. */
#include "internal.h"

#include "lab/klog.h"

gboolean lab_trial_symbolize(const LabTrialSetup *setup, LabTrial *trial, const GArray *counters,
			     GError **error)
{
	const char *vmlinux = setup->build->vmlinux;
	g_autoptr(LabSymbols) symbols = vmlinux ? lab_symbols_open(vmlinux, NULL) : NULL;

	for (guint i = 0; i < counters->len; i++) {
		guint64 counter = g_array_index(counters, guint64, i);
		char *function = symbols ? lab_symbols_function_at(symbols, counter) : NULL;

		g_ptr_array_add(trial->cpu_functions,
				function ?: g_strdup_printf("%#" G_GINT64_MODIFIER "x", counter));
	}
	if (!symbols)
		return TRUE;
	g_autofree char *console = g_build_filename(setup->dir, LAB_FILE_CONSOLE, NULL);
	g_autofree char *path = g_build_filename(setup->dir, LAB_FILE_SYMBOLS, NULL);
	LabKlogOptions options = { .marker = trial->marker, .dump_offset = trial->dump_offset };
	g_autoptr(LabLog) log = lab_klog_read(console, &options, error);

	if (!log)
		return FALSE;
	g_autoptr(json_object) resolved = lab_symbols_resolve(symbols, log);

	return lab_json_write(path, resolved, error);
}
