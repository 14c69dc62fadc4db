/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What report.json says of how well a case looked: its evidence, and the kernel's checkers. */
#include "document.h"

#include <math.h>

static json_object *find_item(json_object *evidence, const char *kind, const char *target)
{
	LAB_JSON_EACH (item, evidence)
		if (!g_strcmp0(lab_json_get_text(item, "kind"), kind) &&
		    !g_strcmp0(lab_json_get_text(item, "target"), target))
			return item;
	json_object *item = report_append_object(evidence);

	lab_json_set_text(item, "kind", kind);
	lab_json_set_text(item, "target", target);
	for (int role = BASELINE; role <= PATCHED; role++)
		lab_json_set_int(item, report_roles[role], 0);
	lab_json_set_int(item, "uncounted", 0);
	return item;
}

static void count(json_object *item, int role, gboolean seen)
{
	lab_json_set_int(item, report_roles[role],
			 lab_json_get_int(item, report_roles[role]) + seen);
}

static const char *paused_function(const LabScenario *scenario, const char *name)
{
	LAB_EACH (const LabPause, pause, scenario->pause)
		if (!g_strcmp0(pause->name, name))
			return pause->function;
	return name;
}

/* A proof may share its target with another, and then a trial must show both. */
static void count_proofs(json_object *evidence, const LabCase *spec, const LabObservation *seen,
			 int role)
{
	g_autoptr(GHashTable) shown = g_hash_table_new(NULL, NULL);
	GHashTableIter iter;
	void *item, *hit;

	for (guint i = 0; i < spec->evidence->len; i++) {
		const LabProof *proof = spec->evidence->pdata[i];

		item = find_item(evidence, lab_proof_kind_names[proof->kind], proof->target);
		if (isnan(lab_observation_hits(seen, spec, i)) &&
		    seen->trial->end != LAB_END_FINISHED)
			lab_json_set_int(item, "uncounted",
					 lab_json_get_int(item, "uncounted") + 1);
		if (!g_hash_table_lookup_extended(shown, item, NULL, &hit) || hit)
			g_hash_table_insert(shown, item,
					    lab_observation_hits(seen, spec, i) > 0 ? item : NULL);
	}
	for (g_hash_table_iter_init(&iter, shown); g_hash_table_iter_next(&iter, &item, &hit);)
		count(item, role, hit != NULL);
}

static void count_holds(json_object *evidence, const LabScenario *scenario, const LabTrial *trial,
			int role)
{
	g_autoptr(LabStrings) held = lab_strings_new();

	LAB_EACH (const LabPair, hold, trial->holds) {
		const char *function = paused_function(scenario, hold->name);
		json_object *item = find_item(evidence, "pause", function);

		if (g_strcmp0(hold->value, "released") != 0 || lab_strings_contain(held, function))
			continue;
		lab_strings_add(held, function, NULL);
		count(item, role, TRUE);
	}
}

static gboolean has_partner(const LabTrial *trial, const GPtrArray *others)
{
	LAB_EACH (const LabObservation, other, others)
		if (other->trial->mode == trial->mode && other->trial->round == trial->round)
			return TRUE;
	return FALSE;
}

void report_add_evidence(const LabCaseResult *judged, json_object *entry)
{
	const LabGroup *group = judged->result->group;
	guint modes = lab_case_modes(judged->spec, group->accel);
	json_object *evidence = report_add_array(entry, "evidence");

	for (int role = BASELINE; role <= PATCHED; role++) {
		json_object *side = lab_json_get(entry, report_roles[role]);
		gint64 booted = 0, clean = 0;

		LAB_EACH (const LabObservation, seen, judged->trials[role]) {
			if (!(modes & 1U << seen->trial->mode))
				continue;
			booted += lab_observation_booted(seen) || seen->suspect ||
				  seen->outcome == LAB_OUTCOME_BOOT_FAILURE;
			clean += seen->clean_log;
			if (!has_partner(seen->trial, judged->trials[!role]))
				continue;
			count_proofs(evidence, judged->spec, seen, role);
			count_holds(evidence, group->scenario, seen->trial, role);
			if (seen->booted_again)
				count(find_item(evidence, "then",
						lab_after_names[judged->spec->then->after]),
				      role, TRUE);
			if (seen->trial->injections)
				count(find_item(evidence, "allocations", judged->spec->fail_within),
				      role, TRUE);
		}
		lab_json_set_int(side, "logs", booted);
		lab_json_set_int(side, "clean_logs", clean);
	}
}

static gboolean turned_itself_off(const LabResult *result, int role, const char *name)
{
	LAB_EACH (const LabCaseResult, judged, result->cases)
		LAB_EACH (const LabObservation, seen, judged->trials[role])
			if (lab_strings_contain(seen->trial->checkers_off, name))
				return TRUE;
	return FALSE;
}

json_object *report_checkers(const LabResult *result, int role)
{
	/* kmemleak is not among them, as it finds nothing unless a case asks it to scan. */
	static const char *const known[][2] = {
		{ "KASAN", "KASAN" },
		{ "KMSAN", "KMSAN" },
		{ "KCSAN", "KCSAN" },
		{ "UBSAN", "UBSAN" },
		{ "PROVE_LOCKING", "lockdep" },
		{ "DEBUG_ATOMIC_SLEEP", "DEBUG_ATOMIC_SLEEP" },
		{ "DEBUG_VM", "DEBUG_VM" },
		{ "DEBUG_LIST", "DEBUG_LIST" },
		{ "DEBUG_OBJECTS", "DEBUG_OBJECTS" },
		{ "KFENCE", "KFENCE" },
	};
	const LabBuild *build = result->builds[role];
	g_autoptr(GHashTable) config =
		build && build->config ? lab_kconfig_read(build->config, NULL) : NULL;
	json_object *names = config ? json_object_new_array() : NULL;

	for (gsize i = 0; config && i < G_N_ELEMENTS(known); i++)
		if (lab_option_is_on(config, known[i][0]) &&
		    !turned_itself_off(result, role, known[i][1]))
			report_append_text(names, "%s", known[i][1]);
	return names;
}
