/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli.h"

#include "lab/config.h"
#include "lab/run.h"

/* An option may be repeated, or list its values with commas. */
static LabStrings *split_commas(char **values)
{
	LabStrings *list = lab_strings_new();

	for (; values && *values; values++) {
		g_auto(GStrv) parts = g_strsplit(*values, ",", -1);

		for (char **part = parts; *part; part++)
			lab_strings_add_unique(list, *part);
	}
	return list;
}

static GPtrArray *load_groups(const Cli *cli, const LabOverrides *overrides, GError **error)
{
	g_autoptr(GPtrArray) groups = lab_group_list();

	LAB_EACH (const char, name, cli->args) {
		g_autofree char *path = lab_config_find_scenario(cli->env, name, error);
		g_autoptr(GPtrArray) scenarios =
			path ? lab_config_load_scenario(cli->env, path, overrides, error) : NULL;

		if (!scenarios)
			return NULL;
		LAB_EACH (const LabScenario, scenario, scenarios) {
			LabGroup *group = lab_group_new();

			group->scenario = lab_scenario_copy(scenario);
			g_ptr_array_add(groups, group);
		}
	}
	return g_steal_pointer(&groups);
}

static int compare(Cli *cli, const LabOverrides *overrides, LabRunRequest *request, GError **error)
{
	g_autofree char *dir = NULL;

	if (overrides->trials < 0 || overrides->budget < 0 || request->seed < 0) {
		lab_fail(error, LAB_ERROR_INPUT,
			 "--trials, --budget and --seed cannot be negative");
		return CLI_FAILED;
	}
	g_autoptr(GPtrArray) groups = load_groups(cli, overrides, error);

	if (!groups)
		return CLI_FAILED;
	request->groups = groups;
	request->command = cli->command;
	request->aa = overrides->aa;
	g_autoptr(json_object) report = lab_run(cli->env, request, &dir, error);

	return report ? cli_show_run(cli, dir, report, error) : CLI_FAILED;
}

int cli_run(Cli *cli, GError **error)
{
	g_auto(GStrv) arch = NULL, patched = NULL, only = NULL, param = NULL;
	g_autofree char *baseline = NULL, *profile = NULL, *compiler = NULL, *out = NULL,
			*backend = NULL;
	LabOverrides overrides = { 0 };
	LabRunRequest request = { 0 };
	gboolean cold = FALSE;
	const GOptionEntry options[] = {
		CLI_LIST("arch", 'a', &arch, "Run on this architecture; repeatable", "ARCH"),
		CLI_TEXT("baseline", 0, &baseline, "Replace the baseline side", "KERNEL"),
		CLI_LIST("patched", 0, &patched, "Replace the patched side; repeatable", "KERNEL"),
		CLI_LIST("case", 0, &only, "Run only this case; repeatable", "NAME"),
		CLI_LIST("param", 0, &param, "Set a parameter; V1,V2 sweeps it", "NAME=VALUE"),
		CLI_TEXT("profile", 0, &profile, "Build with this profile", "NAME"),
		CLI_TEXT("compiler", 0, &compiler, "Build with gcc or clang", "NAME"),
		CLI_NUMBER("trials", &overrides.trials, "The least trials for each side"),
		CLI_NUMBER("budget", &overrides.budget, "The most trials for each side"),
		CLI_NUMBER("seed", &request.seed, "Derive the trials' seeds from N"),
		CLI_FLAG("aa", 0, &overrides.aa, "Compare the baseline with itself"),
		CLI_FLAG("callgraph", 0, &overrides.callgraph,
			 "Show where the cost of measured cases went"),
		CLI_TEXT("out", 'o', &out, "Make DIR the run folder", "DIR"),
		CLI_TEXT("backend", 0, &backend, "What runs the guests: qemu or libvirt", "NAME"),
		CLI_FLAG("cold", 0, &cold, "Boot every guest; start none from a saved state"),
		G_OPTION_ENTRY_NULL,
	};

	if (!cli_parse(cli, options, 1, -1, error) ||
	    (backend && !lab_config_set(cli->env, "host.backend", backend, error)))
		return CLI_FAILED;
	g_autoptr(LabStrings) arches = split_commas(arch), sides = cli_strings(patched);
	g_autoptr(LabStrings) cases = cli_strings(only), params = cli_strings(param);

	cli->env->cold |= cold;
	overrides.arches = arches;
	overrides.baseline = baseline;
	overrides.patched = sides;
	overrides.cases = cases;
	overrides.params = params;
	overrides.profile = profile;
	overrides.compiler = compiler;
	request.out = out;
	return compare(cli, &overrides, &request, error);
}
