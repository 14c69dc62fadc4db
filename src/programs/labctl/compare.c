/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "compare.h"

void cli_comparison_clear(CliComparison *comparison)
{
	g_clear_pointer(&comparison->client, lab_client_free);
	g_clear_pointer(&comparison->arches, g_ptr_array_unref);
	g_free(comparison->profile);
	g_free(comparison->compiler);
	g_free(comparison->out);
}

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

static void append_options(GArray *all, const GOptionEntry *options)
{
	for (; options->long_name; options++)
		g_array_append_vals(all, options, 1);
}

static gboolean choose_place(CliComparison *comparison, const char *server, const char *backend,
			     GError **error)
{
	LabEnv *env = comparison->cli->env;

	if (backend && !lab_config_set(env, "host.backend", backend, error))
		return FALSE;
	if (!server && !comparison->submit)
		return comparison->priority == CLI_NO_PRIORITY ||
		       lab_fail(error, LAB_ERROR_INPUT,
				"--priority is a place in labd's queue; add --server");
	/* This host's own backend says nothing of the server's. */
	if (!backend)
		g_clear_pointer(&env->backend, g_free);
	if (!cli_check_priority(comparison->priority, error) ||
	    !lab_run_check_out(comparison->out, error))
		return FALSE;
	comparison->client = cli_connect(comparison->cli, server, error);
	return comparison->client != NULL;
}

gboolean cli_comparison_parse(CliComparison *comparison, const GOptionEntry *own, int least,
			      GError **error)
{
	LabOverrides *overrides = &comparison->overrides;
	LabRunRequest *request = &comparison->request;
	g_auto(GStrv) arch = NULL;
	g_autofree char *backend = NULL, *server = NULL;
	gboolean cold = FALSE;
	const GOptionEntry common[] = {
		CLI_LIST("arch", 'a', &arch, "Run on this architecture; repeatable", "ARCH"),
		CLI_TEXT("profile", 0, &comparison->profile, "Build with this profile", "NAME"),
		CLI_TEXT("compiler", 0, &comparison->compiler, "Build with gcc, clang or llvm",
			 "NAME"),
		CLI_NUMBER("trials", &overrides->trials, "The least trials for each side"),
		CLI_NUMBER("budget", &overrides->budget, "The most trials for each side"),
		CLI_NUMBER("seed", &request->seed, "Derive the trials' seeds from N"),
		CLI_TEXT("backend", 0, &backend, "What runs the guests: qemu or libvirt", "NAME"),
		CLI_FLAG("cold", 0, &cold, "Boot every guest; start none from a saved state"),
		CLI_PRIORITY(&comparison->priority),
		G_OPTION_ENTRY_NULL,
	};
	const GOptionEntry waiting[] = {
		CLI_TEXT("server", 0, &server, "Run on labd: its socket, its URL, or `default`",
			 "SERVER"),
		CLI_TEXT("out", 'o', &comparison->out, "Make DIR the run folder", "DIR"),
		G_OPTION_ENTRY_NULL,
	};
	const GOptionEntry submitting[] = { CLI_SERVER(&server), G_OPTION_ENTRY_NULL };
	g_autoptr(GArray) options = g_array_new(TRUE, TRUE, sizeof(GOptionEntry));

	append_options(options, own);
	append_options(options, common);
	append_options(options, comparison->submit ? submitting : waiting);
	comparison->priority = CLI_NO_PRIORITY;
	if (!cli_parse(comparison->cli, &g_array_index(options, GOptionEntry, 0), least, -1, error))
		return FALSE;
	if (overrides->trials < 0 || overrides->budget < 0 || request->seed < 0)
		return lab_fail(error, LAB_ERROR_INPUT,
				"--trials, --budget and --seed cannot be negative");
	comparison->cli->env->cold |= cold;
	overrides->arches = comparison->arches = split_commas(arch);
	overrides->profile = comparison->profile;
	overrides->compiler = comparison->compiler;
	request->out = comparison->out;
	request->command = comparison->cli->command;
	return choose_place(comparison, server, backend, error);
}

json_object *cli_comparison_queue(const CliComparison *comparison, const LabRunRequest *request,
				  GError **error)
{
	LabClient *client = comparison->client;
	/* Packing a kernel is slow, so check first that the server is there. */
	g_autoptr(json_object) status = lab_client_status(client, error);
	g_autoptr(LabParcel) parcel = status ? lab_job_pack(comparison->cli->env, request,
							    lab_client_name(client), error) :
					       NULL;

	return parcel ? cli_queue(client, parcel, comparison->priority, error) : NULL;
}

/* Explains why a job was not followed to its end, and cancels it if the user interrupted. */
static void abandon(const CliComparison *comparison, gint64 id, GError **error)
{
	const LabEnv *env = comparison->cli->env;
	g_autoptr(GError) cause = NULL;

	if (g_error_matches(*error, LAB_ERROR, LAB_ERROR_NOT_FOUND))
		return;
	if (!g_cancellable_is_cancelled(env->cancel)) {
		g_prefix_error(error, "job %" G_GINT64_FORMAT " may still be running: ", id);
		cli_blame_lab(error);
		return;
	}
	g_autoptr(json_object) job = lab_client_cancel(comparison->client, id, &cause);

	g_clear_error(error);
	lab_fail(error, LAB_ERROR_CANCELLED, "interrupted; job %" G_GINT64_FORMAT " %s%s", id,
		 job ? "is cancelled" : "could not be cancelled: ", job ? "" : cause->message);
}

gboolean cli_comparison_await(const CliComparison *comparison, const LabRunRequest *request,
			      CliOutcome *outcome, GError **error)
{
	LabClient *client = comparison->client;
	LabEnv *env = comparison->cli->env;
	g_autoptr(json_object) queued = cli_comparison_queue(comparison, request, error);
	gint64 id = lab_json_get_int(queued, "id");

	if (!queued)
		return FALSE;
	lab_note(env, "Job %" G_GINT64_FORMAT " on %s", id, lab_client_name(client));
	g_autoptr(json_object) job = lab_client_log(client, id, TRUE, cli_note_line, env, error);

	if (!job)
		abandon(comparison, id, error);
	return job && cli_job_outcome(comparison->cli, client, job, request->out, outcome, error);
}
