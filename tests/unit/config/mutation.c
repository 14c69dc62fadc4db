/* SPDX-License-Identifier: GPL-2.0-or-later */
/* However a file is damaged, it gives either a whole scenario or problems with their places. */
#include "support.h"

#define SEED 1
#define ROUNDS (g_test_slow() ? 20000 : 500)

static gint32 below(GRand *random, gsize limit)
{
	return g_rand_int_range(random, 0, (gint32)limit);
}

/* Half of the changes swap a whole word, which tends to leave the syntax sound. */
static char *mutate(GRand *random, const char *original)
{
	static const char *const pieces[] = {
		"",	   "[]", "{}", "null", "''",   "[[a]]", "{a: b}", "*fault",
		"&fault ", "<<", "0",  "-1",   "\n",   "\t",	"#",	  "\xff",
		"\"",	   "[",	 "=",  "\\\n", "'${'", "arm64", "name",	  "99999999999999999999",
	};
	GString *text = g_string_new(original);

	for (int changes = 1 + below(random, 2); changes; changes--) {
		gssize at = below(random, text->len), length = 0;

		if (g_rand_boolean(random)) {
			while (at && !strchr(" \n[{", text->str[at - 1]))
				at--;
			length = (gssize)strcspn(text->str + at, ",:\n]}");
		}
		g_string_erase(text, at, length);
		g_string_insert(text, at, pieces[below(random, G_N_ELEMENTS(pieces))]);
	}
	return g_string_free(text, FALSE);
}

static void assert_placed(const GError *error)
{
	g_assert_error(error, LAB_ERROR, LAB_ERROR_INPUT);
	g_auto(GStrv) lines = g_strsplit(error->message, "\n", -1);

	for (char **line = lines; *line; line++) {
		if (!g_regex_match_simple("^[^:]+:[1-9][0-9]*:[1-9][0-9]*: \\S", *line, 0, 0))
			g_error("this has no place: %s", *line);
		g_assert_null(strstr(*line, "(null)"));
	}
}

static void assert_whole(const LabScenario *scenario)
{
	g_assert_cmpuint(scenario->sides->len, >=, 2);
	g_assert_cmpuint(scenario->cases->len, >=, 1);
	LAB_EACH (const LabSide, side, scenario->sides)
		g_assert_true(side->name && side->config && side->source && side->source->location);
	LAB_EACH (const LabProgram, program, scenario->programs)
		g_assert_true(program->makefile || (program->name && program->sources->len));
	LAB_EACH (const LabCase, spec, scenario->cases) {
		g_assert_true(spec->name && spec->run && spec->expect && spec->profile->name);
		g_assert_true(spec->trials >= 1 && spec->budget >= spec->trials);
		g_assert_true(spec->machine->cpus >= 1 && spec->timeout > 0);
		LAB_EACH (const LabPair, param, spec->params)
			g_assert_nonnull(param->value);
		LAB_EACH (const LabProof, proof, spec->evidence)
			g_assert_nonnull(proof->target);
	}
}

static void damaged_scenarios(void)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
	int accepted = 0;

	for (int round = 0; round < ROUNDS; round++) {
		g_autofree char *text = mutate(random, full_scenario);
		g_autoptr(GError) error = NULL;
		g_autoptr(GPtrArray) scenarios = parse(text, NULL, &error);

		if (!scenarios) {
			assert_placed(error);
			continue;
		}
		accepted++;
		g_assert_cmpuint(scenarios->len, >=, 1);
		LAB_EACH (const LabScenario, scenario, scenarios)
			assert_whole(scenario);
	}
	g_assert_cmpint(accepted, >, ROUNDS / 50);
	g_assert_cmpint(accepted, <, ROUNDS / 2);
}

static void damaged_settings(void)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(SEED);

	for (int round = 0; round < ROUNDS; round++) {
		g_autofree char *text =
			mutate(random, "[paths]\ncache = \"c\"\n[host]\njobs = 2 # x\n");
		g_autoptr(LabEnv) env = lab_env_new();
		g_autoptr(GError) error = NULL;

		put("m.conf", text);
		if (lab_config_load_settings(env, "m.conf", &error))
			g_assert_true(env->jobs >= 1 && g_path_is_absolute(env->cache_dir));
		else
			assert_placed(error);
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/mutation/scenarios", damaged_scenarios);
	g_test_add_func("/mutation/settings", damaged_settings);
	return run_in_scratch();
}
