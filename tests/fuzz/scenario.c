/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A scenario gives problems with their places, or cases that can run and be stored. */
#include "fuzz.h"
#include "lab/config.h"

static void check_case(const LabCase *spec)
{
	g_assert_true(spec->name && spec->label && spec->run && spec->expect && spec->requires);
	g_assert_true(spec->trials >= 1 && spec->budget >= spec->trials && spec->timeout > 0);
	g_assert_true(spec->machine->cpus >= 1 && spec->machine->memory > 0);
	g_assert_nonnull(spec->profile->name);
	LAB_EACH (const LabProof, proof, spec->evidence)
		g_assert_nonnull(proof->target);
}

static void check_scenario(const LabScenario *scenario)
{
	g_assert_true(scenario->sides->len >= 2 && scenario->cases->len >= 1);
	LAB_EACH (const LabSide, side, scenario->sides)
		g_assert_true(side->name && side->config && side->source && side->source->location);
	LAB_EACH (const LabCase, spec, scenario->cases)
		check_case(spec);

	/* A run is judged from its stored plan, so that must say all that the scenario did. */
	g_autofree char *stored = stored_form(&lab_case_type, scenario->cases->pdata[0]);
	g_autoptr(json_object) json = json_tokener_parse(stored);
	g_autoptr(LabCase) read = lab_record_from_json(&lab_case_type, json, NULL);

	g_assert_nonnull(read);
	g_autofree char *again = stored_form(&lab_case_type, read);

	g_assert_cmpstr(stored, ==, again);
}

int LLVMFuzzerTestOneInput(const guint8 *data, gsize size)
{
	g_autoptr(LabEnv) env = lab_env_new();
	/* Beside a shipped scenario, so that the files which the seeds name exist. */
	g_autofree char *path =
		g_build_filename(env->data_dir, "scenarios/vfio-revoke-fork/fuzz.yaml", NULL);
	g_autofree char *text = g_strndup((const char *)data, size) ?: g_strdup("");
	g_autoptr(GError) error = NULL;
	g_autoptr(GPtrArray) scenarios = lab_config_parse_scenario(env, path, text, NULL, &error);

	if (!scenarios) {
		g_assert_error(error, LAB_ERROR, LAB_ERROR_INPUT);
		g_assert_true(strstr(text, "null") || !strstr(error->message, "(null)"));
		return 0;
	}
	g_assert_cmpuint(scenarios->len, >=, 1);
	LAB_EACH (const LabScenario, scenario, scenarios)
		check_scenario(scenario);
	return 0;
}
