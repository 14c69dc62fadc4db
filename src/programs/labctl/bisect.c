/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli.h"

#include "lab/bisect.h"

#include <math.h>

#define CANDIDATES_SHOWN 50
#define SUREST 0.9999 /* beyond this, the method's assumptions matter more than its arithmetic */
#define MOST_OF_IT 0.8

static void show_culprit(const LabBisection *result)
{
	g_autofree char *citation = lab_bisect_cite(result->culprit);

	if (result->fixes)
		cli_print("%s\n\n", result->fixes);
	else
		cli_print("Fixed by commit %s\n\n", citation);
	cli_print("Target:      %s\n", result->target->description);
	cli_print("Confidence:  at least %g%%: %s\n",
		  floor(1e4 * fmin(result->confidence, SUREST) + 1e-6) / 100, result->reason);
	if (!isnan(result->share))
		cli_print("Share:       this commit explains %.0f%% of the change between the "
			  "ends%s\n",
			  100 * result->share,
			  result->share < MOST_OF_IT ? "; bisect on each side of it for the rest" :
						       "");
	LAB_EACH (const char, dir, result->confirmations)
		cli_print("Confirmed:   %s\n", dir);
}

static void show_undecided(const LabBisection *result)
{
	const GPtrArray *candidates = result->candidates;
	const LabBisectStep *last = result->steps->pdata[result->steps->len - 1];
	g_autofree char *reason = lab_text_line(result->reason);

	cli_print("Undecided: %s%s\n", reason, candidates->len ? ":" : ".");
	for (guint i = 0; i < MIN(candidates->len, CANDIDATES_SHOWN); i++) {
		g_autofree char *citation = lab_bisect_cite(candidates->pdata[i]);

		cli_print("  %s\n", citation);
	}
	if (candidates->len > CANDIDATES_SHOWN)
		cli_print("  and %u more, which --json lists\n",
			  candidates->len - CANDIDATES_SHOWN);
	cli_print("\n");
	if (result->target)
		cli_print("Target:      %s\n", result->target->description);
	if (last->dir && !candidates->len)
		cli_print("Last run:    %s\n", last->dir);
}

static gboolean check_request(const LabBisectRequest *request, GError **error)
{
	const char *problem = NULL;

	if (!request->good || !request->bad)
		problem = "name both ends, by --good REF and --bad REF";
	else if (request->metric && request->signatures->len)
		problem = "a bisection has one target; drop --metric or --signature";
	else if (request->build && (request->fix || request->metric || request->signatures->len))
		problem = "--build is a target of its own; drop --fix, --metric and --signature";
	else if (lab_strings_contain(request->signatures, ""))
		problem = "--signature is empty; give a part of a finding's title, or an outcome";
	else if (request->overrides.trials < 0 || request->overrides.budget < 0)
		problem = "--trials and --budget cannot be negative";
	return !problem || lab_fail(error, LAB_ERROR_INPUT, "%s", problem);
}

static int bisect(Cli *cli, LabBisectRequest request, GError **error)
{
	if (!check_request(&request, error))
		return CLI_FAILED;
	g_autofree char *path = lab_config_find_scenario(cli->env, cli->args->pdata[0], error);

	request.scenario = path;
	request.command = cli->command;
	g_autoptr(LabBisection) result = path ? lab_bisect(cli->env, &request, error) : NULL;

	if (!result)
		return CLI_FAILED;
	if (cli->json) {
		g_autoptr(json_object) document = lab_record_to_json(&lab_bisection_type, result);

		cli_print_json(document);
	} else {
		(result->culprit ? show_culprit : show_undecided)(result);
		cli_print("All steps:   %s\n", result->dir);
	}
	return result->culprit ? LAB_EXIT_PASS : LAB_EXIT_INCONCLUSIVE;
}

int cli_bisect(Cli *cli, GError **error)
{
	g_auto(GStrv) arch = NULL, only = NULL, param = NULL, skip = NULL, signature = NULL;
	g_autofree char *good = NULL, *bad = NULL, *tree = NULL, *metric = NULL, *profile = NULL,
			*compiler = NULL, *out = NULL;
	LabBisectRequest request = { 0 };
	const GOptionEntry options[] = {
		CLI_TEXT("good", 0, &good, "The older end", "REF"),
		CLI_TEXT("bad", 0, &bad, "The newer end", "REF"),
		CLI_TEXT("tree", 0, &tree, "The repository, if it is not the current one", "DIR"),
		CLI_FLAG("fix", 0, &request.fix, "Look for a fix: the older end is the broken one"),
		CLI_FLAG("build", 0, &request.build, "Look for the commit that broke the build"),
		CLI_LIST("signature", 0, &signature,
			 "Look for a finding or outcome with TEXT in it; repeatable", "TEXT"),
		CLI_TEXT("metric", 0, &metric, "Look for the change in this metric", "NAME"),
		CLI_LIST("case", 0, &only, "Run only this case", "NAME"),
		CLI_LIST("arch", 'a', &arch, "Run on this architecture", "ARCH"),
		CLI_LIST("param", 0, &param, "Set a parameter; repeatable", "NAME=VALUE"),
		CLI_LIST("skip", 0, &skip, "Do not test this commit or range; repeatable", "REF"),
		CLI_TEXT("profile", 0, &profile, "Build with this profile", "NAME"),
		CLI_TEXT("compiler", 0, &compiler, "Build with gcc, clang or llvm", "NAME"),
		CLI_NUMBER("trials", &request.overrides.trials,
			   "The least trials to clear a commit"),
		CLI_NUMBER("budget", &request.overrides.budget,
			   "The most trials to tell the ends apart"),
		CLI_FLAG("restart", 0, &request.restart, "Forget the steps that were done before"),
		CLI_TEXT("out", 'o', &out, "Keep the steps in DIR", "DIR"),
		G_OPTION_ENTRY_NULL,
	};

	if (!cli_parse(cli, options, 1, 1, error))
		return CLI_FAILED;
	g_autoptr(LabStrings) arches = cli_strings(arch), cases = cli_strings(only);
	g_autoptr(LabStrings) params = cli_strings(param), skips = cli_strings(skip);
	g_autoptr(LabStrings) signatures = cli_strings(signature);

	request.overrides.arches = arches;
	request.overrides.cases = cases;
	request.overrides.params = params;
	request.overrides.profile = profile;
	request.overrides.compiler = compiler;
	request.tree = tree ?: ".";
	request.good = good;
	request.bad = bad;
	request.skip = skips;
	request.signatures = signatures;
	request.metric = metric;
	request.out = out;
	return bisect(cli, request, error);
}
