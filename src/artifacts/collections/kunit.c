/* SPDX-License-Identifier: GPL-2.0-or-later */
/* kunit:SUITE. Every suite that the configuration allows is built, as a module where it can be. */
#include "row.h"

#include <fnmatch.h>

#define TIMEOUT 300.0 /* KUnit's own, for one test */
#define FILTER "/sys/module/kunit/parameters/filter_glob"

static gboolean configure(const LabTests *tests, LabCase *entry, const char *name, GError **error)
{
	lab_strings_add(entry->machine->config, "CONFIG_MODULES=y", "CONFIG_KUNIT=y",
			"CONFIG_KUNIT_DEBUGFS=y", "CONFIG_KUNIT_ALL_TESTS=m", NULL);
	return TRUE;
}

/*
 * A built-in suite runs as the kernel boots, and the case prints its results. A module's runs as
 * it is loaded, and prints them to the kernel's log. A kernel that lacks the suite skips the case.
 */
static void add_case(const LabTests *tests, const LabCase *entry, const char *suite,
		     const char *module)
{
	g_autofree char *name = g_strconcat(lab_kunit.prefix, suite, NULL);
	g_autofree char *quoted = g_shell_quote(suite);
	g_autofree char *results = g_strdup_printf("/sys/kernel/debug/kunit/%s/results", quoted);
	g_autofree char *run =
		module ? g_strdup_printf("[ ! -w " FILTER " ] || printf %%s %s >" FILTER "; "
					 "modprobe %s && grep -q 'ok ' %s || exit 4",
					 quoted, module, results) :
			 g_strdup_printf("cat %s || exit 4", results);
	LabMachine *machine = lab_tests_add(tests, entry, name, run, TIMEOUT)->machine;

	if (module && strstr(machine->cmdline ?: "", LAB_KUNIT_WAITS))
		return;
	g_autofree char *before = g_steal_pointer(&machine->cmdline);

	/* Of two filters the later one counts. */
	machine->cmdline = g_strdup_printf("%s kunit.enable=1 kunit.filter_glob=\"%s\"",
					   before ?: "", module ? "no-suite" : suite);
	if (!module)
		machine->boot_timeout = MAX(machine->boot_timeout, TIMEOUT);
}

/* `module` is NULL for the kernel itself. */
static guint add_cases(const LabTests *tests, const LabCase *entry, const char *glob,
		       const char *file, const char *module, LabStrings *known)
{
	g_autoptr(LabStrings) suites = lab_kernel_kunit_suites(file);
	guint count = 0;

	LAB_EACH (const char, suite, suites) {
		if (lab_strings_contain(known, suite))
			continue;
		lab_strings_add(known, suite, NULL);
		if (fnmatch(glob, suite, 0) == 0 && !strpbrk(suite, "[]\"\n")) {
			add_case(tests, entry, suite, module);
			count++;
		}
	}
	return count;
}

static guint add_build(const LabTests *tests, const LabCase *entry, const char *glob,
		       const LabBuild *build, LabStrings *known)
{
	g_autoptr(LabStrings) files =
		build->modprobe_dir ? lab_dir_list(build->modprobe_dir, NULL) : NULL;
	guint count = add_cases(tests, entry, glob, build->vmlinux, NULL, known);

	for (guint i = 0; files && i < files->len; i++) {
		const char *file = files->pdata[i];
		g_autofree char *path = g_build_filename(build->modprobe_dir, file, NULL);
		g_autofree char *module = g_strndup(file, strcspn(file, "."));

		if (g_str_has_suffix(file, ".ko"))
			count += add_cases(tests, entry, glob, path, module, known);
	}
	return count;
}

/* The baseline's suites are listed too, so that one which the patch drops is missed. */
static gboolean list(const LabTests *tests, const LabCase *entry, const char *name, GError **error)
{
	g_autoptr(LabStrings) known = lab_strings_new();

	if (tests->build->prebuilt)
		return lab_fail(error, LAB_ERROR_INPUT,
				"%s is prebuilt, and KUnit's suites need the patched side's source",
				tests->request->side->source->spec);
	guint count = add_build(tests, entry, name, tests->build, known);

	if (tests->baseline_build)
		count += add_build(tests, entry, name, tests->baseline_build, known);
	lab_strings_sort(known);
	return count || lab_tests_refuse(entry->test, name, known, error);
}

const LabCollection lab_kunit = { "kunit:", configure, list, .in_tree = TRUE };
