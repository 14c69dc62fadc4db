/* SPDX-License-Identifier: GPL-2.0-or-later */
/* labctl run: scenarios as they are written, or a reproducer without one. */
#include "compare.h"
#include "flags.h"

#include "lab/choice.h"

/* Takes `scenarios`, which may be NULL. */
static gboolean add_groups(GPtrArray *groups, GPtrArray *scenarios)
{
	g_autoptr(GPtrArray) taken = scenarios;

	for (guint i = 0; taken && i < taken->len; i++) {
		LabGroup *group = lab_group_new();

		group->scenario = lab_scenario_copy(taken->pdata[i]);
		g_ptr_array_add(groups, group);
	}
	return taken != NULL;
}

static gboolean has_flags(const CliDirect *direct)
{
	return direct->measure || memcmp(&direct->flags, &(CliFlags){ 0 }, sizeof(CliFlags)) != 0;
}

static GPtrArray *load_groups(const Cli *cli, CliDirect direct, const LabOverrides *overrides,
			      GError **error)
{
	g_autoptr(GPtrArray) groups = lab_group_list();
	g_autoptr(LabStrings) targets = lab_strings_new(), arguments = lab_strings_new();
	gboolean any = FALSE;

	for (guint i = 0; i < cli->args->len; i++) {
		lab_strings_add(i < cli->leading || !cli->leading ? targets : arguments,
				cli->args->pdata[i], NULL);
		any |= !arguments->len && cli_is_direct(cli->args->pdata[i]);
	}
	direct.targets = targets;
	direct.arguments = arguments;
	if (any)
		return add_groups(groups, cli_direct_load(cli->env, &direct, overrides, error)) ?
			       g_steal_pointer(&groups) :
			       NULL;
	if (has_flags(&direct)) {
		lab_fail(error, LAB_ERROR_INPUT,
			 "-k, --patch and the guest's flags are for a reproducer or a collection's "
			 "tests, and %s is neither; a scenario takes --baseline and --patched",
			 (const char *)cli->args->pdata[0]);
		return NULL;
	}
	LAB_EACH (const char, name, cli->args) {
		g_autofree char *path = lab_config_find_scenario(cli->env, name, error);

		if (!path ||
		    !add_groups(groups, lab_config_load_scenario(cli->env, path, overrides, error)))
			return NULL;
	}
	return g_steal_pointer(&groups);
}

static int compare(const CliComparison *comparison, const CliDirect *direct, GError **error)
{
	const Cli *cli = comparison->cli;
	g_autoptr(GPtrArray) groups = load_groups(cli, *direct, &comparison->overrides, error);
	LabRunRequest request = comparison->request;
	g_auto(CliOutcome) outcome = { 0 };

	if (!groups)
		return CLI_FAILED;
	request.groups = groups;
	request.aa = comparison->overrides.aa;
	if (comparison->submit) {
		g_autoptr(json_object) job = cli_comparison_queue(comparison, &request, error);

		return cli_show_queued(cli, job);
	}
	gboolean ran =
		comparison->client ?
			cli_comparison_await(comparison, &request, &outcome, error) :
			cli_outcome_take(&outcome, lab_run_and_learn(cli->env, &request, error),
					 error);

	return ran ? cli_show(cli, &outcome, NULL, error) : CLI_FAILED;
}

int cli_run_or_submit(Cli *cli, gboolean submit, GError **error)
{
	g_auto(GStrv) patched = NULL, only = NULL, param = NULL;
	g_autofree char *baseline = NULL, *clock = NULL;
	g_auto(CliComparison) comparison = { .cli = cli, .submit = submit };
	LabOverrides *overrides = &comparison.overrides;
	g_auto(CliFlags) flags = { 0 };
	gboolean measure = FALSE;
	const GOptionEntry options[] = {
		CLI_TEXT("kernel", 'k', &flags.kernel, "Without a scenario: both sides' kernel",
			 "KERNEL"),
		CLI_FLAGS(&flags),
		CLI_TEXT("timeout", 0, &flags.timeout, "Stop each test after this long", "TIME"),
		CLI_FLAG("measure", 0, &measure, "Compare what the reproducer costs"),
		CLI_TEXT("baseline", 0, &baseline, "Replace the baseline side", "KERNEL"),
		CLI_LIST("patched", 0, &patched, "Replace the patched side; repeatable", "KERNEL"),
		CLI_LIST("case", 0, &only, "Run only this case; repeatable", "NAME"),
		CLI_LIST("param", 0, &param, "Set a parameter; V1,V2 sweeps it", "NAME=VALUE"),
		CLI_FLAG("aa", 0, &overrides->aa, "Compare the baseline with itself"),
		CLI_TEXT("clock", 0, &clock, "Measure on this clock: instructions or wall",
			 "CLOCK"),
		CLI_FLAG("callgraph", 0, &overrides->callgraph,
			 "Show where the cost of measured cases went"),
		CLI_FLAG("coverage", 0, &comparison.request.coverage,
			 "Record which lines of the kernel run"),
		G_OPTION_ENTRY_NULL,
	};

	if (!cli_comparison_parse(&comparison, options, 1, error))
		return CLI_FAILED;
	g_autoptr(LabStrings) sides = cli_strings(patched);
	g_autoptr(LabStrings) cases = cli_strings(only), params = cli_strings(param);

	overrides->baseline = baseline;
	overrides->clock = clock;
	overrides->patched = sides;
	overrides->cases = cases;
	overrides->params = params;
	return compare(&comparison, &(CliDirect){ flags, .measure = measure }, error);
}

int cli_run(Cli *cli, GError **error)
{
	return cli_run_or_submit(cli, FALSE, error);
}
