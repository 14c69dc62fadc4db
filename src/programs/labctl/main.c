/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli.h"
#include "complete.h"

#include "lab/client.h"
#include "lab/model.h"

#include <locale.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#define EXIT_INTERRUPTED 130
#define DESCRIPTORS 16384

typedef struct {
	const char *name;
	int (*run)(Cli *cli, GError **error);
	const char *usage;
	const char *summary;
} Command;

static const Command commands[] = {
	{ "run", cli_run, "SCENARIO... | REPRODUCER [-- ARGS]",
	  "Compare a baseline and a patched kernel" },
	{ "exec", cli_exec, "-k KERNEL [-- COMMAND...]", "Run a command or a shell in one guest" },
	{ "check", cli_check, "[RANGE | PATCH... | MBOX | MESSAGE-ID]",
	  "Test a series before it is posted" },
	{ "tests", cli_tests, "PATH... | FUNCTION...",
	  "List the kernel's own tests that reach some code" },
	{ "bisect", cli_bisect, "SCENARIO --good REF --bad REF",
	  "Find the commit that changed a result" },
	{ "report", cli_report, "RUN", "Print the report of a run, in any format" },
	{ "replay", cli_replay, "RUN [TRIAL]", "Repeat one trial of a run" },
	{ "resume", cli_resume, "[RUN]", "Finish a run that was interrupted" },
	{ "nightly", cli_nightly, "", "Test the newest linux-next, and say what has changed" },
	{ "submit", cli_submit, "run|check|nightly [ARGUMENT...]", "Queue a job with labd" },
	{ "status", cli_status, "[JOB]", "Show labd's queue, or one job" },
	{ "logs", cli_logs, "JOB", "Print or follow a job's progress" },
	{ "cancel", cli_cancel, "JOB...", "Take jobs off labd's queue, or stop them" },
	{ "triage", cli_triage, "LOG", "List the findings in any kernel log" },
	{ "init", cli_init, "[FOLDER | FILE.c]", "Write a scenario that runs" },
	{ "validate", cli_validate, "[SCENARIO...]", "Check scenarios and lab.conf" },
	{ "gc", cli_gc, "", "Cut the cache down to its limit" },
	{ "doctor", cli_doctor, "", "Say what works on this host and how to mend the rest" },
};

static void print_usage(FILE *stream)
{
	fputs("Usage: labctl COMMAND [OPTION...]\n\n"
	      "What did this patch change in the running kernel?\n\n",
	      stream);
	for (gsize i = 0; i < G_N_ELEMENTS(commands); i++)
		fprintf(stream, "  %-10s%s\n", commands[i].name, commands[i].summary);
	fputs("\n`labctl COMMAND --help` lists its options; `labctl --version` gives the "
	      "version.\n",
	      stream);
}

static const Command *find_command(const char *name, GError **error)
{
	const char *names[G_N_ELEMENTS(commands) + 1] = { NULL };

	for (gsize i = 0; i < G_N_ELEMENTS(commands); i++) {
		if (g_str_equal(commands[i].name, name))
			return &commands[i];
		names[i] = commands[i].name;
	}
	const char *nearest = lab_text_nearest(name, names);

	lab_fail(error, LAB_ERROR_INPUT, "there is no command \"%s\"; try `labctl %s`", name,
		 nearest ?: "--help");
	return NULL;
}

/* The last word is the one being typed. */
static void complete(char **words)
{
	for (gsize i = 0; words[0] && i < G_N_ELEMENTS(commands); i++) {
		if (!words[1])
			printf("%s\t%s\n", commands[i].name, commands[i].summary);
		else if (g_str_equal(commands[i].name, words[0]))
			cli_complete(words);
	}
}

static void interrupting_signals(sigset_t *set)
{
	struct sigaction hangup;

	sigemptyset(set);
	sigaddset(set, SIGINT);
	sigaddset(set, SIGTERM);
	/* Under nohup. A blocked signal would be queued even though it is ignored. */
	if (sigaction(SIGHUP, NULL, &hangup) < 0 || hangup.sa_handler != SIG_IGN)
		sigaddset(set, SIGHUP);
}

/* The first signal lets the command wind down; the second ends it at once. */
static void *await_interrupt(void *cancel)
{
	sigset_t set;
	int number;

	interrupting_signals(&set);
	sigwait(&set, &number);
	g_cancellable_cancel(cancel);
	sigwait(&set, &number);
	_exit(EXIT_INTERRUPTED);
}

static void catch_interrupts(GCancellable *cancel)
{
	sigset_t set;

	interrupting_signals(&set);
	pthread_sigmask(SIG_BLOCK, &set, NULL);
	signal(SIGPIPE, SIG_IGN);
	g_thread_unref(g_thread_new("signals", await_interrupt, g_object_ref(cancel)));
}

static void exit_at_once(GCancellable *cancel, void *unused)
{
	_exit(EXIT_INTERRUPTED);
}

/* Each guest and each lease holds some, and a large host runs many. */
static void allow_many_descriptors(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
		return;
	limit.rlim_cur = MAX(limit.rlim_cur, MIN(limit.rlim_max, DESCRIPTORS));
	setrlimit(RLIMIT_NOFILE, &limit);
}

static int report_failure(const Cli *cli, const GError *error)
{
	g_autofree char *message = lab_text_terminal(error->message, -1);
	gboolean input = error->domain == G_OPTION_ERROR ||
			 g_error_matches(error, LAB_ERROR, LAB_ERROR_INPUT);

	/* Several problems are a list of file:line:column lines, which editors parse. */
	fprintf(stderr, "labctl:%c%s\n", input && strchr(message, '\n') ? '\n' : ' ', message);
	if (cli->json) {
		g_autoptr(json_object) document = json_object_new_object();

		lab_json_set_text(document, "error", error->message);
		cli_print_json(document);
	}
	/* An interrupted read may come back as any kind of error about its file. */
	if (g_error_matches(error, LAB_ERROR, LAB_ERROR_CANCELLED) ||
	    g_cancellable_is_cancelled(cli->env->cancel))
		return EXIT_INTERRUPTED;
	return cli->failure_status ?: input ? LAB_EXIT_USAGE : LAB_EXIT_ERROR;
}

static int dispatch(char **argv)
{
	g_autoptr(LabEnv) env = lab_services_env_new();
	g_autoptr(LabStrings) typed = cli_strings(argv);
	g_autoptr(LabStrings) args = lab_strings_new();
	g_autoptr(GError) error = NULL;
	const Command *command = find_command(argv[1], &error);
	Cli cli = { .env = env, .command = typed, .argv = argv + 2, .args = args };
	int status = CLI_FAILED;

	if (command) {
		cli.name = command->name;
		cli.usage = command->usage;
		cli.summary = command->summary;
		allow_many_descriptors();
		lab_client_share_builds(env);
		/* These have nothing to wind down, and may block while they open a FIFO. */
		if (g_strv_contains(LAB_ARGV("report", "triage"), command->name))
			g_cancellable_connect(env->cancel, G_CALLBACK(exit_at_once), NULL, NULL);
		catch_interrupts(env->cancel);
		g_cancellable_push_current(env->cancel); /* for lab_fd_read() */
		status = command->run(&cli, &error);
		g_cancellable_pop_current(env->cancel);
	}
	if (status != CLI_FAILED && (fflush(stdout) || ferror(stdout)) && errno != EPIPE) {
		lab_fail_errno(&error, "cannot write to standard output");
		status = CLI_FAILED;
	}
	g_clear_pointer(&env->progress, lab_progress_free);
	g_free(cli.config);
	return status == CLI_FAILED ? report_failure(&cli, error) : status;
}

int main(int argc, char **argv)
{
	/* Only the character set: numbers in files and reports never follow the locale. */
	setlocale(LC_CTYPE, "");
	if (argc < 2) {
		print_usage(stderr);
		return LAB_EXIT_USAGE;
	}
	if (g_strv_contains(LAB_ARGV("--help", "-h", "help"), argv[1])) {
		print_usage(stdout);
		return 0;
	}
	if (g_str_equal(argv[1], "--version")) {
		puts("labctl " LAB_VERSION);
		return 0;
	}
	if (g_str_equal(argv[1], "--complete")) {
		complete(argv + 2);
		return 0;
	}
	return dispatch(argv);
}
