/* SPDX-License-Identifier: GPL-2.0-or-later */
/* labctl check: a patch series against its base, with scenarios picked for it. */
#include "compare.h"
#include "flags.h"

#include "lab/check.h"

#define HOOK_LIMIT (16 * LAB_MIB)
#define TEXT(object, key) (lab_json_get_text(object, key) ?: "")

typedef struct {
	Cli *cli;
	const CliComparison *comparison;
	LabCheckRequest check;
	LabRunRequest run;
	const char *format;
	gboolean dry_run;
	gboolean pre_push;
	gboolean b4;
} Invocation;

/* Subjects and paths are other people's text, and may not forge a line. */
static void add_line(GString *text, const char *format, ...) G_GNUC_PRINTF(2, 3);
static void add_line(GString *text, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *line = g_strdup_vprintf(format, args);
	va_end(args);
	g_autofree char *safe = lab_text_line(line);

	g_string_append_printf(text, "%s\n", safe);
}

static void add_tests(GString *text, json_object *tests)
{
	double seconds = 0;

	LAB_JSON_EACH (test, tests) {
		gboolean chosen = lab_json_get_bool(test, "chosen");

		add_line(text, "    %s (%.0f s%s): %s", TEXT(test, "test"),
			 lab_json_get_number(test, "seconds"),
			 chosen ? "" : ", left out for --time", TEXT(test, "why"));
		seconds += chosen ? lab_json_get_number(test, "seconds") : 0;
	}
	g_autofree char *total = lab_format_duration(seconds);

	if (lab_json_length(tests))
		add_line(text, "    about %s in all, once the kernels and tests are built", total);
}

static char *plan_text(json_object *plan)
{
	json_object *series = lab_json_get(plan, "series");
	json_object *subjects = lab_json_get(series, "subjects");
	GString *text = g_string_new(NULL);
	gsize number = 0;

	add_line(text, "Series: %s%s", TEXT(series, "subject"),
		 lab_json_get_bool(plan, "untrusted") ? " (untrusted)" : "");
	LAB_JSON_EACH (subject, subjects)
		add_line(text, "  %zu/%zu %s", ++number, lab_json_length(subjects),
			 json_object_get_string(subject));
	add_line(text, "Base: %.12s (%s)", TEXT(series, "base"), TEXT(series, "base_reason"));
	add_line(text, "Plan: %s", lab_json_get_text(plan, "untestable") ?: "to run");
	LAB_JSON_EACH (group, lab_json_get(plan, "plan")) {
		add_line(text, "  %s on %s: %s", TEXT(group, "scenario"), TEXT(group, "profile"),
			 TEXT(group, "why"));
		add_tests(text, lab_json_get(group, "tests"));
		LAB_JSON_EACH (option, lab_json_get(group, "options"))
			add_line(text, "    with %s, unless the files are built without it",
				 json_object_get_string(option));
	}
	return g_string_free(text, FALSE);
}

/* Only a regression is the series' fault. `details` may be NULL. */
static void print_for_b4(int status, const char *summary, const char *details)
{
	g_autoptr(json_object) results = json_object_new_array();
	json_object *result = json_object_new_object();
	g_autofree char *line = lab_text_line(summary);

	lab_json_set_text(result, "tool", "labctl");
	lab_json_set_text(result, "status",
			  status == LAB_EXIT_PASS	? "pass" :
			  status == LAB_EXIT_REGRESSION ? "fail" :
							  "warn");
	lab_json_set_text(result, "summary", line);
	lab_json_set_text(result, "details", details ?: "");
	json_object_array_add(results, result);
	cli_print_json(results);
}

static int show(const Invocation *call, const CliOutcome *outcome, GError **error)
{
	if (!call->b4)
		return cli_show(call->cli, outcome, call->format, error);
	json_object *report = outcome->report;
	int status = (int)lab_verdict_exit(lab_report_verdict(report));
	gboolean ran = outcome->dir || outcome->run;
	g_autofree char *mail = ran ? cli_render(call->cli, outcome, "mail", error) : NULL;
	g_autofree char *summary =
		g_strdup_printf("%s: %s", TEXT(report, "verdict"), TEXT(report, "reason"));

	if (ran && !mail)
		return CLI_FAILED;
	if (ran)
		lab_note(call->cli->env, "The run is in %s", TEXT(report, "dir"));
	print_for_b4(status, summary, mail);
	return status;
}

static int execute(const Invocation *call, LabCheck *check, GError **error)
{
	const CliComparison *comparison = call->comparison;
	const LabRunRequest request = lab_check_request(check, call->run);
	/* With nothing to run, the answer is known here. */
	gboolean remote = comparison->client && request.groups->len;
	g_auto(CliOutcome) outcome = { 0 };

	if (remote && comparison->submit) {
		g_autoptr(json_object) job = cli_comparison_queue(comparison, &request, error);

		return cli_show_queued(call->cli, job);
	}
	if (remote ? !cli_comparison_await(comparison, &request, &outcome, error) :
		     !cli_outcome_take(&outcome, lab_check_run(check, request, error), error))
		return CLI_FAILED;
	/* Standard output is for a job's number alone. */
	if (comparison->submit && !call->cli->json)
		return cli_show(call->cli, &outcome, "mail", error);
	return show(call, &outcome, error);
}

static int check_one(const Invocation *call, const LabCheckRequest *request, GError **error)
{
	g_autoptr(LabCheck) check = lab_check_new(call->cli->env, request, error);

	if (!check)
		return CLI_FAILED;
	g_autoptr(json_object) plan = lab_check_describe(check);
	g_autofree char *text = plan_text(plan);

	if (call->dry_run) {
		if (call->cli->json)
			cli_print_json(plan);
		else
			fputs(text, stdout);
		return lab_json_get(plan, "untestable") ? LAB_EXIT_INCONCLUSIVE : LAB_EXIT_PASS;
	}
	g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);

	for (char **line = lines; *line; line++)
		lab_note(call->cli->env, "%s", *line);
	return execute(call, check, error);
}

/* The hook's command line would not repeat the run, so it gets the range in place of the flag. */
static int check_range(const Invocation *hook, const char *range, GError **error)
{
	g_autoptr(LabStrings) inputs = lab_strings_new(), command = lab_strings_new();
	Invocation call = *hook;

	LAB_EACH (const char, word, hook->cli->command)
		if (!lab_strings_contain(hook->cli->args, word))
			lab_strings_add(command,
					!g_str_equal(word, "--pre-push") ? word :
					hook->check.base		 ? strstr(range, "..") + 2 :
									   range,
					NULL);
	lab_strings_add(inputs, range, NULL);
	call.check.inputs = inputs;
	call.check.base = NULL;
	call.run.command = command;
	return check_one(&call, &call.check, error);
}

/* Stops at the first branch that does not pass, as git would refuse the whole push. */
static int check_push(const Invocation *call, GError **error)
{
	g_autofree char *lines = lab_file_read("/dev/stdin", HOOK_LIMIT, NULL, error);
	g_autoptr(LabStrings) ranges =
		lines ? lab_check_pushed(call->cli->env, &call->check, lines, error) : NULL;
	int status = LAB_EXIT_PASS;

	if (!ranges)
		return CLI_FAILED;
	if (!ranges->len)
		lab_note(call->cli->env, "The push has no new commit to check");
	LAB_EACH (const char, range, ranges)
		status = status ?: check_range(call, range, error);
	return status;
}

static int check_for_b4(Invocation *call, GError **error)
{
	call->check.by_cover = !call->cli->args->len;
	if (call->check.by_cover)
		lab_strings_add(call->cli->args, "-", NULL);
	int status = check_one(call, &call->check, error);

	if (status == CLI_FAILED && !call->dry_run)
		print_for_b4(status, (*error)->message, NULL);
	return status;
}

static gboolean validate(const Invocation *call, gboolean no_sandbox, GError **error)
{
	gboolean json = call->cli->json;

	if (!cli_check_format(call->format, error))
		return FALSE;
	if (json + (call->b4 && !call->dry_run) + !!call->format > 1)
		return lab_fail(error, LAB_ERROR_INPUT,
				"--json, --format and --b4 each choose the output; keep one");
	if (call->dry_run && call->format)
		return lab_fail(error, LAB_ERROR_INPUT,
				"--dry-run has no verdict to report; leave out --format");
	if (call->pre_push && (json || call->b4 || call->run.out))
		return lab_fail(error, LAB_ERROR_INPUT,
				"a push may take several runs; leave out --json, --b4 and --out");
	if (call->comparison->submit && (call->b4 || call->format))
		return lab_fail(
			error, LAB_ERROR_INPUT,
			"submit does not wait for a report; leave out --format and --b4, or "
			"use `labctl check --server`");
	if (call->comparison->client && no_sandbox)
		return lab_fail(
			error, LAB_ERROR_INPUT,
			"a server confines its builds as it sees fit; leave out --no-sandbox");
	return TRUE;
}

static gboolean read_limits(LabCheckRequest *check, const char *time, const char *reach,
			    GError **error)
{
	g_autofree char *percent =
		g_strconcat(reach, reach && !strchr(reach, '%') ? "%" : "", NULL);

	check->time = LAB_DEFAULT_CHECK_TIME;
	check->reach = LAB_DEFAULT_REACH;
	if (time && (!lab_parse_duration(time, &check->time) || check->time <= 0))
		return lab_fail(error, LAB_ERROR_INPUT,
				"--time: \"%s\" is no length of time; write 90s or 10m", time);
	/* 0.5 is more likely a half than half of a per cent, which would let nearly all pass. */
	if (reach &&
	    (!lab_parse_percent(percent, &check->reach) || check->reach < 0 || check->reach > 1 ||
	     (!strchr(reach, '%') && check->reach > 0 && check->reach < 0.01)))
		return lab_fail(
			error, LAB_ERROR_INPUT,
			"--reach: \"%s\" is no percentage; write 80%%, or 0 to ask for none",
			reach);
	return TRUE;
}

typedef struct {
	const LabEnv *env;
	LabStrings *targets;
} Reproducers;

static GPtrArray *load_reproducers(const LabOverrides *overrides, void *data, GError **error)
{
	const Reproducers *reproducers = data;
	g_autoptr(LabStrings) none = lab_strings_new();

	return cli_direct_load(reproducers->env,
			       &(CliDirect){ .targets = reproducers->targets, .arguments = none },
			       overrides, error);
}

int cli_check_or_submit(Cli *cli, gboolean submit, GError **error)
{
	g_auto(GStrv) scenario = NULL;
	g_autofree char *tree = NULL, *base = NULL, *suite = NULL, *format = NULL;
	g_autofree char *time = NULL, *reach = NULL;
	gboolean no_sandbox = FALSE;
	g_auto(CliComparison) comparison = { .cli = cli, .submit = submit };
	Invocation call = { .cli = cli, .comparison = &comparison };
	const GOptionEntry options[] = {
		CLI_TEXT("tree", 0, &tree, "The kernel's git tree, if not this folder's", "DIR"),
		CLI_TEXT("base", 0, &base, "Take REF as the base of the series", "REF"),
		CLI_TEXT("suite", 0, &suite, "Pick scenarios from this suite", "NAME"),
		CLI_LIST("scenario", 's', &scenario, "Run this scenario or reproducer; repeatable",
			 "SCENARIO"),
		CLI_TEXT("time", 0, &time, "Spend this long on testing (5m)", "TIME"),
		CLI_TEXT("reach", 0, &reach, "The share of the changed lines that must run (50%)",
			 "PERCENT"),
		CLI_FLAG("each", 0, &call.check.each, "Also build and boot after every patch"),
		CLI_FLAG("dry-run", 'n', &call.dry_run, "Print the series and the plan, and stop"),
		CLI_TEXT("format", 'f', &format, "text, mail, html, json, junit, kcidb or lcov",
			 "FORMAT"),
		CLI_FLAG("pre-push", 0, &call.pre_push,
			 "Check what git's pre-push hook is told of"),
		CLI_FLAG("b4", 0, &call.b4, "Act as b4's series check"),
		CLI_FLAG("no-sandbox", 0, &no_sandbox, "Build unconfined, even untrusted patches"),
		G_OPTION_ENTRY_NULL,
	};

	if (!cli_comparison_parse(&comparison, options, 0, error))
		return CLI_FAILED;
	g_autoptr(LabStrings) scenarios = lab_strings_new(), targets = lab_strings_new();
	Reproducers reproducers = { cli->env, targets };

	for (char **name = scenario; name && *name; name++)
		lab_strings_add(cli_is_direct(*name) ? targets : scenarios, *name, NULL);
	call.check.load_reproducers = targets->len ? load_reproducers : NULL;
	call.check.data = &reproducers;
	cli->env->sandbox &= !no_sandbox;
	call.check.overrides = comparison.overrides;
	call.check.tree = tree;
	call.check.inputs = cli->args;
	call.check.base = base;
	call.check.suite = suite;
	call.check.scenarios = scenarios;
	call.run = comparison.request;
	call.format = format;
	if (!validate(&call, no_sandbox, error) || !read_limits(&call.check, time, reach, error))
		return CLI_FAILED;
	if (call.pre_push)
		return check_push(&call, error);
	return call.b4 ? check_for_b4(&call, error) : check_one(&call, &call.check, error);
}

int cli_check(Cli *cli, GError **error)
{
	return cli_check_or_submit(cli, FALSE, error);
}
