/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "row.h"

#include <fnmatch.h>

#define NAMED 20

static const LabCollection *const table[] = { &lab_kselftest, &lab_kunit, &lab_ltp,
					      &lab_stress_ng };

static const LabCollection *row_of(const LabCase *entry, GError **error)
{
	for (gsize i = 0; i < G_N_ELEMENTS(table); i++)
		if (g_str_has_prefix(entry->test, table[i]->prefix))
			return table[i];
	lab_fail(error, LAB_ERROR_INPUT, "%s is in no collection that this labctl knows",
		 entry->test);
	return NULL;
}

gboolean lab_collections_wanted(const LabScenario *scenario)
{
	LAB_EACH (const LabCase, spec, scenario->cases)
		if (spec->test)
			return TRUE;
	return scenario->kselftest->len > 0;
}

void lab_collections_clear(LabScenario *scenario)
{
	g_ptr_array_set_size(scenario->kselftest, 0);
	LAB_EACH (LabCase, spec, scenario->cases)
		g_clear_pointer(&spec->test, g_free);
}

/* A suite is for any tree, and a later one may have dropped, renamed or broken a test of its own.
 */
static gboolean skip_lost(const LabTests *tests, const LabCase *entry, const GError *cause)
{
	if (!tests->any_tree || !row_of(entry, NULL)->in_tree)
		return FALSE;
	g_autofree char *why = g_strconcat("this tree has lost the test ", cause->message, NULL);

	if (tests->build)
		lab_text_set(&lab_tests_add(tests, entry, entry->name, "false", LAB_DEFAULT_TIMEOUT)
				      ->lost,
			     why);
	return TRUE;
}

/*
 * labctl may have picked a test that this tree lacks, or cannot build. That is no fault of the
 * user's. Takes `cause`.
 */
static gboolean pass_over(const LabTests *tests, const LabCase *entry, GError *cause,
			  GError **error)
{
	if (!g_error_matches(cause, LAB_ERROR, LAB_ERROR_INPUT) ||
	    (!entry->optional && !skip_lost(tests, entry, cause))) {
		g_propagate_error(error, cause);
		return FALSE;
	}
	if (entry->optional && tests->build)
		lab_strings_addf(tests->build->notices, "%s was picked, but %s.", entry->test,
				 strstr(cause->message, "did not build") ?
					 "does not build" :
					 "these kernels have no such test");
	g_error_free(cause);
	return TRUE;
}

/*
 * The cases share one kernel. Each has all of its options, and so gets that kernel when it is run
 * alone. `before` is the entry as it was before it was configured.
 */
static void share_options(LabScenario *scenario, const LabCase *entry, const LabCase *before)
{
	const LabStrings *options = entry->profile->options, *needed = entry->machine->config;

	LAB_EACH (LabCase, spec, scenario->cases) {
		for (guint i = before->profile->options->len; i < options->len; i++) {
			if (spec != entry)
				lab_strings_add(spec->profile->options, options->pdata[i], NULL);
			spec->profile->features += spec->profile->features > 0;
		}
		for (guint i = before->machine->config->len; spec != entry && i < needed->len; i++)
			lab_strings_add_unique(spec->machine->config, needed->pdata[i]);
	}
}

gboolean lab_collections_configure(const LabTests *tests, GError **error)
{
	LAB_EACH (LabCase, entry, tests->scenario->cases) {
		if (!entry->test)
			continue;
		const LabCollection *row = row_of(entry, error);
		g_autoptr(LabCase) before = lab_case_copy(entry);
		GError *cause = NULL;

		if (!row ||
		    (!row->configure(tests, entry, entry->test + strlen(row->prefix), &cause) &&
		     !pass_over(tests, entry, cause, error)))
			return FALSE;
		share_options(tests->scenario, entry, before);
	}
	return TRUE;
}

LabCase *lab_tests_add(const LabTests *tests, const LabCase *entry, const char *name,
		       const char *run, double timeout)
{
	/* A label may end in the values of a sweep. */
	g_autofree char *label = g_strconcat(name, entry->label + strlen(entry->name), NULL);

	LAB_EACH (LabCase, spec, tests->scenario->cases)
		if (g_str_equal(spec->label, label))
			return spec;
	LabCase *spec = lab_case_copy(entry);

	lab_text_set(&spec->name, name);
	lab_text_set(&spec->label, label);
	lab_text_set(&spec->run, run);
	spec->timeout = entry->timeout > 0 ? entry->timeout : timeout;
	g_ptr_array_add(tests->scenario->cases, spec);
	return spec;
}

gboolean lab_tests_refuse(const char *place, const char *glob, const LabStrings *known,
			  GError **error)
{
	const char *nearest = lab_text_nearest(glob, lab_strings_argv(known));
	g_autoptr(LabStrings) some = lab_strings_new();

	if (nearest)
		return lab_fail(error, LAB_ERROR_INPUT,
				"%s: there is no \"%s\"; did you mean \"%s\"?", place, glob,
				nearest);
	for (guint i = 0; i < MIN(known->len, NAMED); i++)
		lab_strings_add(some, known->pdata[i], NULL);
	g_autofree char *list = lab_strings_join(some, ", ");

	return lab_fail(error, LAB_ERROR_INPUT, "%s: there is no \"%s\"; there %s %s%s", place,
			glob, known->len > 1 ? "are" : "is", known->len ? list : "nothing to run",
			known->len > NAMED ? " and more" : "");
}

static gboolean is_named(const LabCase *spec, const char *word)
{
	return g_str_equal(word, spec->test) || g_str_equal(word, spec->label) ||
	       fnmatch(word, spec->name, 0) == 0;
}

/* Keeps the tests that --case names. */
static gboolean keep_named(LabScenario *scenario, GError **error)
{
	g_autoptr(LabStrings) known = lab_strings_new(), found = lab_strings_new();

	for (guint i = 0; scenario->only_tests->len && i < scenario->cases->len; i++) {
		const LabCase *spec = scenario->cases->pdata[i];
		guint before = found->len;

		if (!spec->test)
			continue;
		lab_strings_add(known, spec->name, NULL);
		LAB_EACH (const char, word, scenario->only_tests)
			if (is_named(spec, word))
				lab_strings_add(found, word, NULL);
		if (found->len == before)
			g_ptr_array_remove_index(scenario->cases, i--);
	}
	LAB_EACH (const char, word, scenario->only_tests)
		if (known->len && !lab_strings_contain(found, word))
			return lab_tests_refuse("--case", word, known, error);
	return TRUE;
}

gboolean lab_collections_build(const LabTests *tests, GError **error)
{
	LabScenario *scenario = tests->scenario;

	if (scenario->kselftest->len && !lab_selftest_programs_build(tests, error))
		return FALSE;
	g_autoptr(GPtrArray) entries = lab_case_list();

	g_ptr_array_extend(entries, scenario->cases, NULL, NULL);
	g_free(g_ptr_array_steal(scenario->cases, NULL));
	LAB_EACH (const LabCase, entry, entries) {
		const LabCollection *row = entry->test ? row_of(entry, NULL) : NULL;
		GError *cause = NULL;

		if (!row) {
			g_ptr_array_add(scenario->cases, lab_case_copy(entry));
		} else if (!row->list(tests, entry, entry->test + strlen(row->prefix), &cause) &&
			   !pass_over(tests, entry, cause, error)) {
			/* The plan still needs its cases, to report the failure for. */
			g_ptr_array_set_size(scenario->cases, 0);
			g_ptr_array_extend_and_steal(scenario->cases, g_steal_pointer(&entries));
			return FALSE;
		}
	}
	return keep_named(scenario, error);
}
