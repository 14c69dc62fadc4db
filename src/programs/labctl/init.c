/* SPDX-License-Identifier: GPL-2.0-or-later */
/* labctl init: a scenario that runs as it stands, to be edited. */
#include "cli.h"

#include "lab/config.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define PREBUILT_KERNEL "debian"
#define SOURCE_KERNEL "linux-6.12"
#define REPRODUCER "repro.c"

static const char reproducer[] =
	"/* A child's write to private memory must not reach its parent. */\n"
	"#include <labctl.h>\n"
	"\n"
	"int main(void)\n"
	"{\n"
	"\tvolatile char *page = mmap(NULL, 1, PROT_READ | PROT_WRITE,\n"
	"\t\t\t\t   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);\n"
	"\n"
	"\t/* Set-up that fails makes the trial inconclusive, and not a failure. */\n"
	"\tlab_need(page != MAP_FAILED, \"map a page\");\n"
	"\t*page = 1;\n"
	"\n"
	"\tpid_t child = fork();\n"
	"\n"
	"\tif (child == 0) {\n"
	"\t\t*page = 2;\n"
	"\t\t_exit(0);\n"
	"\t}\n"
	"\tlab_need(child > 0 && waitpid(child, NULL, 0) == child, \"run a child\");\n"
	"\tif (*page != 1)\n"
	"\t\tlab_fail(\"the parent saw its child's write\");\n"
	"\treturn 0;\n"
	"}\n";

static const char scenario_format[] =
	"# `labctl run` compares two kernels by this file; `labctl validate` checks it.\n"
	"version: 2\n"
	"kernels:\n"
	"  # A name such as " SOURCE_KERNEL ", a tree, TREE@REF, or " PREBUILT_KERNEL
	" for a prebuilt one.\n"
	"  source: %s\n"
	"%s"
	"  # The default, timing, is a small kernel. For networking or file systems:\n"
	"  # profile: " LAB_GENERAL_PROFILE "\n"
	"machine:\n"
	"  cpus: 1\n"
	"  memory: 512M\n"
	"programs:\n"
	"  # Built static, and put on the guest's PATH.\n"
	"  - {name: repro, sources: [%s]}\n"
	"cases:\n"
	"  - name: repro\n"
	"    run: repro\n"
	"    timeout: 30s\n"
	"    # What a correct kernel does: ok, fail, sigbus, sigsegv, ...\n"
	"    expect: ok\n"
	"    # To have the baseline show a bug that the patch mends:\n"
	"    # claim: fixed\n"
	"    # To compare what the case costs:\n"
	"    # measure: {clock: instructions, threshold: 1%%}\n";

typedef struct {
	const LabEnv *env;
	const char *folder;
	const char *program; /* the user's C file, or NULL */
	const char *kernel;
	char **patches;
} Request;

static char *quote(const char *text)
{
	GString *out = g_string_new(text);

	if (g_regex_match_simple("\\A(?!(?i)null\\z)[\\w./][\\w./@+-]*\\z", text, G_REGEX_RAW, 0))
		return g_string_free(out, FALSE);
	g_string_replace(out, "'", "''", 0);
	return g_string_free(g_string_append_c(g_string_prepend_c(out, '\''), '\''), FALSE);
}

/* A file that the user named, as the scenario must write it. */
static char *refer_to(const Request *request, const char *path, GError **error)
{
	g_autofree char *dir = g_path_get_dirname(path), *name = g_path_get_basename(path);
	g_autofree char *real_dir = realpath(dir, NULL), *home = realpath(request->folder, NULL);

	if (!real_dir || !g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
		lab_fail(error, LAB_ERROR_INPUT, "%s is not a file; check the path", path);
		return NULL;
	}
	g_autofree char *absolute = g_build_filename(real_dir, name, NULL);

	return quote(g_strcmp0(real_dir, home) == 0 ? name : absolute);
}

static char *write_kernel(const Request *request, GError **error)
{
	g_autoptr(LabSource) source = lab_config_source(request->env, request->kernel, NULL, error);

	if (!source)
		return NULL;
	gboolean local = source->kind == LAB_SOURCE_TREE || source->kind == LAB_SOURCE_FILE;

	if (!local && g_str_has_suffix(source->spec, ".source"))
		return refer_to(request, source->spec, error);
	g_autofree char *spec = local ? g_strjoin("@", source->location, source->ref, NULL) :
					g_strdup(source->spec);

	return quote(spec);
}

static char *write_patched(const Request *request, GError **error)
{
	g_autoptr(LabStrings) paths = lab_strings_new();

	if (!request->patches)
		return g_strdup(
			"  # Both sides are the same until one differs; patches need a source.\n"
			"  # patched: {patches: [fix.patch]}\n");
	for (char **patch = request->patches; *patch; patch++) {
		char *path = refer_to(request, *patch, error);

		if (!path)
			return NULL;
		g_ptr_array_add(paths, path);
	}
	g_autofree char *list = lab_strings_join(paths, ", ");

	return g_strdup_printf("  patched: {patches: [%s]}\n", list);
}

static char *write_scenario(const Request *request, GError **error)
{
	g_autofree char *kernel = write_kernel(request, error);
	g_autofree char *patched = kernel ? write_patched(request, error) : NULL;

	if (!patched)
		return NULL;
	g_autofree char *program = request->program ? refer_to(request, request->program, error) :
						      g_strdup(REPRODUCER);

	return program ? g_strdup_printf(scenario_format, kernel, patched, program) : NULL;
}

static gboolean create(const char *path, const char *text, LabStrings *written, GError **error)
{
	g_auto(LabFd) fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

	if (fd < 0 && errno == EEXIST)
		return lab_fail(error, LAB_ERROR_INPUT,
				"%s exists, and is never overwritten; name another folder%s", path,
				g_str_has_suffix(path, ".c") ? ", or that file" : "");
	if (fd >= 0)
		lab_strings_add(written, path, NULL);
	return (fd >= 0 && lab_write_all(fd, text, strlen(text))) ||
	       lab_fail_errno(error, "cannot write %s", path);
}

/* Leaves a scenario that loads, or nothing. */
static gboolean initialize(const Request *request, LabStrings *written, GError **error)
{
	g_autofree char *path = g_build_filename(request->folder, "scenario.yaml", NULL);
	g_autofree char *source = g_build_filename(request->folder, REPRODUCER, NULL);
	g_autofree char *text = write_scenario(request, error);
	gboolean existed = g_file_test(request->folder, G_FILE_TEST_EXISTS);
	g_autoptr(GPtrArray) loaded = NULL;

	if (text && existed && !g_file_test(request->folder, G_FILE_TEST_IS_DIR))
		return lab_fail(error, LAB_ERROR_INPUT, "%s is neither a folder nor a .c file",
				request->folder);
	if (!text || !lab_dir_make(request->folder, error))
		return FALSE;
	if (create(path, text, written, error) &&
	    (request->program || create(source, reproducer, written, error)))
		loaded = lab_config_load_scenario(request->env, path, NULL, error);
	if (loaded)
		return TRUE;
	LAB_EACH (const char, file, written)
		unlink(file);
	if (!existed)
		rmdir(request->folder);
	return FALSE;
}

static void show(const Cli *cli, const LabStrings *written)
{
	g_autoptr(json_object) document = json_object_new_object();
	g_autofree char *files = lab_strings_join(written, " and ");
	g_autofree char *command = lab_text_command(LAB_ARGV("labctl", "run", written->pdata[0]));

	lab_json_set_text(document, "scenario", written->pdata[0]);
	lab_json_set(document, "files", lab_json_strings(written));
	if (cli->json)
		cli_print_json(document);
	else
		cli_print("Wrote %s. To run it:\n  %s\n", files, command);
}

int cli_init(Cli *cli, GError **error)
{
	g_autofree char *kernel = NULL;
	g_auto(GStrv) patches = NULL;
	const GOptionEntry options[] = {
		CLI_TEXT("kernel", 'k', &kernel,
			 "Use KERNEL, not " PREBUILT_KERNEL " or with a patch " SOURCE_KERNEL,
			 "KERNEL"),
		CLI_LIST("patch", 0, &patches, "Apply FILE to the patched side; may be repeated",
			 "FILE"),
		G_OPTION_ENTRY_NULL,
	};

	if (!cli_parse(cli, options, 0, 1, error))
		return CLI_FAILED;
	const char *target = cli->args->len ? cli->args->pdata[0] : ".";
	gboolean program = g_str_has_suffix(target, ".c");
	g_autofree char *folder = program ? g_path_get_dirname(target) : g_strdup(target);
	g_autoptr(LabStrings) written = lab_strings_new();
	Request request = {
		.env = cli->env,
		.folder = folder,
		.program = program ? target : NULL,
		.kernel = kernel	  ?:
				  patches ? SOURCE_KERNEL :
					    PREBUILT_KERNEL,
		.patches = patches,
	};

	if (!initialize(&request, written, error))
		return CLI_FAILED;
	show(cli, written);
	return LAB_EXIT_PASS;
}
