/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "solo.h"

#include "flags.h"

#include <unistd.h>

enum {
	EXIT_FINDING = 123,
	EXIT_TIMEOUT = 124,
	EXIT_LAB = 125
};

#define DEFAULT_TIMEOUT 3600.0

typedef struct {
	CliFlags flags;
	char *arch, *profile, *compiler, *disk, *backend;
	char **selftests;
	gboolean terminal, console, cold, debugger;
} Options;

static void options_clear(Options *options)
{
	char *texts[] = { options->arch, options->profile, options->compiler, options->disk,
			  options->backend };

	for (gsize i = 0; i < G_N_ELEMENTS(texts); i++)
		g_free(texts[i]);
	g_strfreev(options->selftests);
	cli_flags_clear(&options->flags);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static gboolean parse(Cli *cli, Options *o, GError **error)
{
	const GOptionEntry options[] = {
		CLI_TEXT("kernel", 'k', &o->flags.kernel, "The kernel to boot", "KERNEL"),
		CLI_TEXT("arch", 'a', &o->arch, "Its architecture", "ARCH"),
		CLI_TEXT("profile", 0, &o->profile, "Build with this profile", "NAME"),
		CLI_TEXT("compiler", 0, &o->compiler, "Build with gcc, clang or llvm", "NAME"),
		CLI_FLAGS(&o->flags),
		CLI_LIST("kselftest", 0, &o->selftests, "Build this selftest", "COLLECTION[:TEST]"),
		CLI_TEXT("disk", 0, &o->disk, "Run on this recipe's or image's root", "DISK"),
		CLI_TEXT("timeout", 0, &o->flags.timeout, "Stop the command after this long (1h)",
			 "TIME"),
		CLI_FLAG("tty", 't', &o->terminal, "Give the command a terminal"),
		CLI_FLAG("console", 0, &o->console, "Show the guest's console"),
		CLI_FLAG("gdb", 0, &o->debugger, "Wait for gdb before booting"),
		CLI_FLAG("cold", 0, &o->cold, "Boot from power-on, not from a saved state"),
		CLI_TEXT("backend", 0, &o->backend, "What runs the guest: qemu or libvirt", "NAME"),
		G_OPTION_ENTRY_NULL,
	};

	return cli_parse(cli, options, 0, -1, error) &&
	       (!o->cold || lab_config_set(cli->env, "host.cold", "true", error)) &&
	       (!o->backend || lab_config_set(cli->env, "host.backend", o->backend, error)) &&
	       (o->flags.kernel ||
		lab_fail(error, LAB_ERROR_INPUT,
			 "name a kernel: -k debian, -k linux-6.12, or -k with a tree or an image"));
}

static json_object *scenario_keys(const Options *o)
{
	json_object *document = cli_flags_document(&o->flags);
	json_object *kernels = cli_section(document, "kernels");

	lab_json_set_text(kernels, "profile", o->profile);
	lab_json_set_text(kernels, "compiler", o->compiler);
	cli_list_add(cli_section(kernels, "baseline"), "patches", o->flags.patches);
	lab_json_set_text(document, "disk", o->disk);
	cli_list_add(document, "kselftest", o->selftests);
	return document;
}

/* A tree that has been built in place boots as it is, unless a flag asks for a build. */
static void prefer_built(const LabEnv *env, Options *o)
{
	const LabArch *arch = o->arch ? lab_arch_find(o->arch) : lab_arch_host();
	g_autofree char *config = g_build_filename(o->flags.kernel, ".config", NULL);
	g_autofree char *image =
		g_build_filename(o->flags.kernel, arch ? arch->make_image : "", NULL);

	if (o->profile || o->compiler || o->flags.patches || o->selftests ||
	    !g_file_test(config, G_FILE_TEST_EXISTS) || !g_file_test(image, G_FILE_TEST_IS_REGULAR))
		return;
	lab_note(env, "Booting %s as it was last built.", image);
	lab_text_set(&o->flags.kernel, image);
}

/* One argument is a line of shell; several are a program and its arguments. */
static char *shell_line(const LabStrings *args, gboolean terminal)
{
	if (!args->len)
		return g_strdup(terminal ? "exec sh -i" : "exec sh");
	return args->len == 1 ? g_strdup(args->pdata[0]) : lab_text_command(lab_strings_argv(args));
}

/* What the command printed, and how its children fared, is the command's own business. */
static int status_of(const LabObservation *seen)
{
	const LabTrial *trial = seen->trial;

	if (seen->log->findings->len)
		return EXIT_FINDING;
	if (trial->end == LAB_END_DEADLINE && trial->phase == LAB_PHASE_CASE)
		return EXIT_TIMEOUT;
	if (trial->end != LAB_END_FINISHED || trial->console_cut || seen->log->gap ||
	    seen->log->phase != LAB_PHASE_DONE)
		return EXIT_LAB;
	const LabRepeat *run = trial->repeats->pdata[0];

	return (int)(run->signal ? 128 + run->signal : run->status);
}

static json_object *read_stream(const LabSolo *solo, const char *name)
{
	g_autofree char *path = g_build_filename(solo->dir, name, NULL);
	g_autofree char *text = lab_file_read(path, LAB_LOG_LIMIT, NULL, NULL);

	return lab_json_text(text ?: "");
}

static int conclude(const Cli *cli, const LabSolo *solo)
{
	const LabObservation *seen = solo->observation;
	int status = status_of(seen);
	gboolean troubled =
		status >= EXIT_FINDING && status <= EXIT_LAB && seen->outcome != LAB_OUTCOME_FAIL;

	if (cli->json) {
		g_autoptr(json_object) document = cli_solo_json(solo);

		lab_json_set_int(document, "status", status);
		lab_json_set(document, "stdout", read_stream(solo, LAB_FILE_STDOUT));
		lab_json_set(document, "stderr", read_stream(solo, LAB_FILE_STDERR));
		lab_json_set_text(document, "dir", troubled ? solo->dir : NULL);
		cli_print_json(document);
	} else if (troubled) {
		g_autofree char *reason = lab_text_line(seen->reason ?: "");

		cli_show_findings(seen);
		fprintf(stderr, "labctl: %s: %s\nThe guest's logs are in %s\n",
			lab_outcome_names[seen->outcome], reason, solo->dir);
	}
	if (!troubled)
		lab_remove(solo->dir, NULL);
	return status;
}

int cli_exec(Cli *cli, GError **error)
{
	g_auto(Options) options = { 0 };
	double timeout = DEFAULT_TIMEOUT;

	cli->failure_status = EXIT_LAB;
	if (!parse(cli, &options, error))
		return CLI_FAILED;
	if (options.flags.timeout &&
	    (!lab_parse_duration(options.flags.timeout, &timeout) || timeout <= 0)) {
		lab_fail(error, LAB_ERROR_INPUT, "--timeout takes a time such as 30s or 5m");
		return CLI_FAILED;
	}
	gboolean terminal = options.terminal || (!cli->args->len && isatty(STDIN_FILENO));
	LabAttachment attachment = { .echo = !cli->json,
				     .input = terminal || !isatty(STDIN_FILENO),
				     .terminal = terminal,
				     .console = options.console,
				     .debugger = options.debugger };
	prefer_built(cli->env, &options);
	g_autofree char *line = shell_line(cli->args, terminal);
	g_autoptr(json_object) keys = scenario_keys(&options);
	g_autoptr(LabScenario) scenario =
		cli_solo_scenario(cli->env, options.flags.kernel, options.arch, line, keys, error);

	if (!scenario)
		return CLI_FAILED;
	LabCase *spec = scenario->cases->pdata[0];

	spec->timeout = timeout / MAX(1, spec->profile->timeout_scale);
	g_autoptr(LabSolo) solo = lab_run_exec(cli->env, scenario, &attachment, error);

	return solo ? conclude(cli, solo) : CLI_FAILED;
}
