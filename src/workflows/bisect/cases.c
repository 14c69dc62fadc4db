/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One case on two commits: the scenario to run for it, and its trials in a run folder. */
#include "lab/bisect.h"
#include "lab/collections.h"

LabCase *lab_bisect_case(const LabScenario *scenario, const char *label)
{
	LAB_EACH (LabCase, spec, scenario->cases)
		if (g_str_equal(spec->label, label))
			return spec;
	return NULL;
}

/* The labels of both may end in the values of a sweep. */
static gboolean comes_from(const LabCase *spec, const LabCase *entry)
{
	if (!entry->test)
		return g_str_equal(spec->label, entry->label);
	return g_strcmp0(spec->test, entry->test) == 0 &&
	       g_str_equal(spec->label + strlen(spec->name), entry->label + strlen(entry->name));
}

/* It has the options that the run's collections added, and so the run's kernel. */
static LabCase *single_out(const LabCase *entry, const LabCase *spec)
{
	LabCase *single = lab_case_copy(entry);

	lab_text_set(&single->name, spec->name);
	lab_text_set(&single->label, spec->label);
	lab_profile_free(single->profile);
	single->profile = lab_profile_copy(spec->profile);
	LAB_EACH (const char, option, spec->machine->config)
		lab_strings_add_unique(single->machine->config, option);
	single->optional = FALSE;
	return single;
}

void lab_bisect_split_tests(LabScenario *scenario, const LabPlan *plan)
{
	if (!lab_collections_wanted(scenario))
		return;
	g_autoptr(GPtrArray) entries = g_steal_pointer(&scenario->cases);

	scenario->cases = lab_case_list();
	LAB_EACH (const LabCase, entry, entries)
		LAB_EACH (const LabGroup, group, plan->groups)
			LAB_EACH (const LabCase, spec, group->scenario->cases)
				if (comes_from(spec, entry))
					g_ptr_array_add(scenario->cases, single_out(entry, spec));
}

void lab_bisect_detach(LabCase *spec)
{
	spec->claim = LAB_CLAIM_NONE;
	g_ptr_array_set_size(spec->accept, 0);
	for (guint i = spec->evidence->len; i--;)
		if (((const LabProof *)spec->evidence->pdata[i])->side)
			g_ptr_array_remove_index(spec->evidence, i);
}

static void set_only(LabStrings *list, const char *text)
{
	g_ptr_array_set_size(list, 0);
	lab_strings_add(list, text, NULL);
}

LabScenario *lab_bisect_narrow(const LabScenario *whole, const char *label, LabMode mode,
			       const char *metric)
{
	LabScenario *scenario = lab_scenario_copy(whole);
	LabCase *spec = lab_case_copy(lab_bisect_case(whole, label));

	g_ptr_array_set_size(scenario->cases, 0);
	g_ptr_array_add(scenario->cases, spec);
	g_ptr_array_set_size(spec->machine->config, 0);
	LAB_EACH (const LabCase, other, whole->cases)
		if (g_str_equal(other->profile->name, spec->profile->name) &&
		    other->machine->page_size == spec->machine->page_size)
			LAB_EACH (const char, option, other->machine->config)
				lab_strings_add_unique(spec->machine->config, option);
	if (spec->test)
		set_only(scenario->only_tests, label);
	if (spec->measure && mode != LAB_MODE_PLAIN)
		set_only(spec->measure->clocks, lab_mode_names[mode]);
	if (spec->measure && metric)
		set_only(spec->measure->metrics, metric);
	return scenario;
}

void lab_bisect_overlook_shared(LabCase *spec, const LabCaseResult *judged, const char *sought)
{
	LAB_EACH (const LabFinding, finding, judged->judgement->baseline->findings) {
		g_autofree char *escaped = g_regex_escape_string(finding->title ?: "", -1);

		if (finding->title && finding->shared && g_strcmp0(finding->title, sought) != 0)
			lab_strings_addf(spec->ignore, "^%s$", escaped);
	}
}

GPtrArray *lab_bisect_observe(const LabRunFolder *folder, const LabCase *spec, gint64 side,
			      GError **error)
{
	g_autoptr(GPtrArray) seen = lab_observation_list();
	const gint64 sides[] = { side, side };

	LAB_EACH (const LabGroup, group, lab_runfolder_plan(folder)->groups)
		if (lab_bisect_case(group->scenario, spec->label) &&
		    !lab_judge_observe_sides(folder, group, spec, sides,
					     (GPtrArray *[]){ seen, seen }, error))
			return NULL;
	for (guint i = seen->len; i--;)
		if (((const LabObservation *)seen->pdata[i])->trial->mode == LAB_MODE_BREAKDOWN)
			g_ptr_array_remove_index(seen, i);
	return g_steal_pointer(&seen);
}
