/* SPDX-License-Identifier: GPL-2.0-or-later */
/* labctl validate: reads scenarios as a run would, and starts nothing. */
#include "flags.h"

static json_object *describe_json(const char *name, const GPtrArray *scenarios,
				  const GError *problem)
{
	json_object *result = json_object_new_object(), *resolved = json_object_new_array();
	g_auto(GStrv) lines = g_strsplit(problem ? problem->message : "", "\n", -1);
	g_autoptr(LabStrings) problems = cli_strings(lines);

	for (guint i = 0; scenarios && i < scenarios->len; i++)
		json_object_array_add(resolved,
				      lab_record_to_json(&lab_scenario_type, scenarios->pdata[i]));
	lab_json_set_text(result, "path", name);
	lab_json_set_bool(result, "valid", !problem);
	lab_json_set(result, "problems", lab_json_strings(problems));
	lab_json_set(result, "resolved", resolved);
	return result;
}

static void print_result(const char *path, const GPtrArray *scenarios, const GError *problem)
{
	if (!scenarios) {
		g_autofree char *message = lab_text_terminal(problem ? problem->message : "", -1);

		fflush(stdout);
		fprintf(stderr, "%s\n", message);
		return;
	}
	cli_print("%s: valid", path);
	LAB_EACH (const LabScenario, scenario, scenarios)
		cli_print(", %u case%s on %s", scenario->cases->len,
			  scenario->cases->len == 1 ? "" : "s", scenario->arch);
	cli_print("\n");
}

static char *find_scenario(const LabEnv *env, const char *name, GError **error)
{
	if (!cli_is_direct(name))
		return lab_config_find_scenario(env, name, error);
	lab_fail(error, LAB_ERROR_INPUT,
		 "%s is a reproducer or a test, and no scenario; `labctl run` takes it as it is",
		 name);
	return NULL;
}

static gboolean validate(const Cli *cli, const char *name, const LabOverrides *overrides,
			 json_object *results)
{
	g_autoptr(GError) problem = NULL;
	g_autofree char *path = find_scenario(cli->env, name, &problem);
	g_autoptr(GPtrArray) scenarios =
		path ? lab_config_load_scenario(cli->env, path, overrides, &problem) : NULL;

	if (cli->json)
		json_object_array_add(results, describe_json(path ?: name, scenarios, problem));
	else
		print_result(path, scenarios, problem);
	return !problem;
}

/*
 * What labd has against the settings, or NULL. It is only advice, as labd's own user may be able
 * to read secrets that this one cannot.
 */
static char *ask_labd(const LabEnv *env, const char *settings)
{
	const LabDaemonSettings *daemon = &env->services->daemon;
	const LabNightlySettings *nightly = &env->services->nightly;
	g_autofree char *labd = g_build_filename(env->program_dir, "labd", NULL);
	const LabCommand check = { .argv = LAB_ARGV(labd, "--check", "--config", settings) };

	if (!daemon->socket && !daemon->socket_group && !daemon->listen && !nightly->at &&
	    !nightly->suite && !nightly->arch && !nightly->smtp && !nightly->mail_to)
		return NULL;
	g_autoptr(LabCommandResult) result = lab_command_run(env, &check, NULL);

	return result && result->status ? g_strchomp(g_strdup(result->err->str)) : NULL;
}

int cli_validate(Cli *cli, GError **error)
{
	g_auto(GStrv) arch = NULL;
	const GOptionEntry options[] = {
		CLI_LIST("arch", 0, &arch, "Check for ARCH in place of the scenario's own", "ARCH"),
		G_OPTION_ENTRY_NULL,
	};

	if (!cli_parse(cli, options, 0, -1, error))
		return CLI_FAILED;
	g_autoptr(LabStrings) arches = cli_strings(arch);
	g_autoptr(json_object) document = json_object_new_object();
	g_autoptr(json_object) results = json_object_new_array();
	g_autofree char *settings = g_strdup(cli->config) ?: lab_config_find_settings();
	gboolean valid = TRUE;

	if (!cli->args->len && (g_file_test("scenario.yaml", G_FILE_TEST_EXISTS) ||
				g_file_test("scenario.yml", G_FILE_TEST_EXISTS)))
		lab_strings_add(cli->args, ".", NULL);
	if (!cli->args->len && !settings) {
		lab_fail(
			error, LAB_ERROR_INPUT,
			"there is no scenario.yaml or lab.conf here; name a scenario, or write one "
			"with `labctl init`");
		return CLI_FAILED;
	}
	g_autofree char *objection = cli->args->len ? NULL : ask_labd(cli->env, settings);

	if (settings && !cli->json)
		cli_print("%s: valid%s\n", settings,
			  objection ? ", but labd would not start with it" : "");
	if (objection && !cli->json)
		cli_print("%s\n", objection);
	LAB_EACH (const char, name, cli->args)
		valid &= validate(cli, name, &(LabOverrides){ .arches = arches }, results);
	if (!lab_env_check(cli->env, error))
		return CLI_FAILED;
	if (cli->json) {
		lab_json_set_bool(document, "valid", valid);
		lab_json_set_text(document, "settings", settings);
		lab_json_set_text(document, "labd", objection);
		lab_json_set(document, "scenarios", g_steal_pointer(&results));
		cli_print_json(document);
	}
	return valid ? LAB_EXIT_PASS : LAB_EXIT_USAGE;
}
