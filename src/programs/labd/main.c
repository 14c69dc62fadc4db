/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "lab/client.h"
#include "lab/daemon.h"
#include "lab/services.h"

#include <locale.h>
#include <malloc.h>
#include <signal.h>
#include <sys/resource.h>

#define DESCRIPTORS 16384

typedef struct {
	char *config;
	gboolean check;
	gboolean reindex;
	gboolean version;
	/* For the processes that the server starts. */
	char *settings;
	gint64 job;
	char *chore;
	char *report;
	char *format;
	char *origin;
	LabReportStyle style;
} Options;

static void options_clear(Options *options)
{
	g_free(options->config);
	g_free(options->settings);
	g_free(options->chore);
	g_free(options->report);
	g_free(options->format);
	g_free(options->origin);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

#define INTERNAL(name, type, to)                                                 \
	{                                                                        \
		name, 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_##type, to, "", NULL \
	}

static gboolean parse(Options *options, int argc, char **argv, GError **error)
{
	const GOptionEntry entries[] = {
		{ "config", 0, 0, G_OPTION_ARG_FILENAME, &options->config,
		  "Take settings from FILE", "FILE" },
		{ "check", 0, 0, G_OPTION_ARG_NONE, &options->check, "Check the settings, and exit",
		  NULL },
		{ "reindex", 0, 0, G_OPTION_ARG_NONE, &options->reindex,
		  "Read every run folder again, and exit", NULL },
		{ "version", 0, 0, G_OPTION_ARG_NONE, &options->version, "Print the version",
		  NULL },
		INTERNAL("settings", FILENAME, &options->settings),
		INTERNAL("work", INT64, &options->job),
		INTERNAL("chore", FILENAME, &options->chore),
		INTERNAL("report", FILENAME, &options->report),
		INTERNAL("format", FILENAME, &options->format),
		INTERNAL("origin", FILENAME, &options->origin),
		INTERNAL("colour", INT, &options->style.colour),
		INTERNAL("width", INT, &options->style.width),
		G_OPTION_ENTRY_NULL,
	};
	g_autoptr(GOptionContext) context = g_option_context_new(NULL);

	g_option_context_set_summary(
		context, "The lab's daemon: a queue of jobs, its API and its dashboard.\n"
			 "SIGHUP reloads the settings, and SIGTERM stops it.");
	g_option_context_add_main_entries(context, entries, NULL);
	return g_option_context_parse(context, &argc, &argv, error) &&
	       (argc == 1 ||
		lab_fail(error, LAB_ERROR_INPUT, "labd takes no arguments; see labd --help"));
}

static gboolean print_report(Options *options, GError **error)
{
	options->style.origin = options->origin;
	g_autofree char *text = lab_daemon_report(options->report, options->format ?: "text",
						  &options->style, error);

	return text && ((fputs(text, stdout) != EOF && fflush(stdout) == 0) ||
			lab_fail_errno(error, "cannot write the report"));
}

/* Each connection, guest and lease holds some. */
static void allow_many_descriptors(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < DESCRIPTORS) {
		limit.rlim_cur = MIN(limit.rlim_max, DESCRIPTORS);
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

static gboolean dispatch(Options *options, GError **error)
{
	g_autoptr(LabEnv) env = lab_services_env_new();

	if (options->version)
		return puts("labd " LAB_VERSION) != EOF || lab_fail_errno(error, "cannot write");
	if (options->check)
		return lab_daemon_check(options->config, error);
	if (options->report)
		return print_report(options, error);
	env->progress = lab_progress_new(stderr);
	if (!options->job && !options->chore && !options->reindex) {
		/* An arena for each connection's thread would each keep its own high-water mark. */
		mallopt(M_ARENA_MAX, 1);
		allow_many_descriptors();
		return lab_daemon_serve(env, options->config, error);
	}
	if (options->settings ? !lab_daemon_inherit(env, options->settings, error) :
				!lab_config_load_settings(env, options->config, error))
		return FALSE;
	lab_client_share_builds(env);
	if (options->job)
		return lab_daemon_work(env, options->job, error);
	return options->chore ? lab_daemon_chore(env, options->chore, error) :
				lab_daemon_reindex(env, error);
}

int main(int argc, char **argv)
{
	g_auto(Options) options = { 0 };
	g_autoptr(GError) error = NULL;

	setlocale(LC_CTYPE, "");
	signal(SIGPIPE, SIG_IGN);
	if (parse(&options, argc, argv, &error) && dispatch(&options, &error))
		return 0;
	if (g_error_matches(error, LAB_ERROR, LAB_ERROR_CANCELLED))
		return LAB_DAEMON_INTERRUPTED;
	g_autofree char *message = lab_text_terminal(error->message, -1);

	fprintf(stderr, "labd: %s\n", message);
	return error->domain == G_OPTION_ERROR ||
			       g_error_matches(error, LAB_ERROR, LAB_ERROR_INPUT) ?
		       LAB_EXIT_USAGE :
		       LAB_EXIT_ERROR;
}
