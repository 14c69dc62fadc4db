/* SPDX-License-Identifier: GPL-2.0-or-later */
/* `labctl run repro.c -k KERNEL --patch FILE`: the scenario that such a command line means. */
#include "flags.h"

#include <elf.h>

#define TEXT_LIMIT (16 * LAB_MIB)
#define SHELL_SCRIPT \
	"\\A(?:(?!#!)|#!\\s*(?:\\S*/env\\s+)?(?:\\S*/)?(?:ba|da|a)?sh\\b[ \\t]*(-[eufx]+)?)"
/* Mailed scripts say ./repro. */
#define LINK_PROGRAMS                                                                      \
	"for each in /lab/bin/*; do name=${each%.out}; ln -sf \"$each\" \"${name##*/}\"; " \
	"[ -e \"$name\" ] || ln -s \"$each\" \"$name\"; done"
#define END "LABCTL_END_OF_SCRIPT"
#define ONLY_PROGRAM                                                                      \
	"set -- /lab/bin/*; [ $# = 1 ] || { echo INCONCLUSIVE the Makefile made several " \
	"programs, so name a script that runs them; exit 1; }; \"$1\""

typedef enum {
	TARGET_SCENARIO,
	TARGET_TESTS,
	TARGET_C,
	TARGET_MAKEFILE,
	TARGET_SCRIPT,
	TARGET_BINARY,
} Kind;

static gboolean has(const char *pattern, const char *text)
{
	return g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_MULTILINE, 0);
}

static Kind kind_of(const char *argument)
{
	if (has("\\A(kselftest|kunit|ltp|stress-ng):", argument))
		return TARGET_TESTS;
	if (has("\\.[cS]\\z", argument))
		return TARGET_C;
	if (has("(\\A|/)([Mm]akefile|Kbuild)\\z", argument))
		return TARGET_MAKEFILE;
	if (has("\\.(sh|bash|py|pl)\\z", argument))
		return TARGET_SCRIPT;
	if (has("\\.(ya?ml|json)\\z", argument) || !g_file_test(argument, G_FILE_TEST_IS_REGULAR))
		return TARGET_SCENARIO;
	g_autoptr(FILE) file = fopen(argument, "re");
	char start[80] = "";

	if (!file || !fgets(start, sizeof(start), file))
		return TARGET_SCENARIO;
	if (g_str_has_prefix(start, ELFMAG))
		return TARGET_BINARY;
	return has("\\A#!.*(sh|python|perl)", start) ? TARGET_SCRIPT : TARGET_SCENARIO;
}

gboolean cli_is_direct(const char *argument)
{
	return kind_of(argument) != TARGET_SCENARIO;
}

/* As UTF-8 with plain line ends. */
static char *read_text(const char *path, GError **error)
{
	g_autoptr(GError) cause = NULL;
	gsize length = 0;
	g_autofree char *bytes = lab_file_read(path, TEXT_LIMIT, &length, &cause);
	g_autofree char *text = bytes ? lab_text_decode(bytes, &length, &cause) : NULL;

	if (!text) {
		lab_fail(error, LAB_ERROR_INPUT, "%s%s%s", bytes ? path : "", bytes ? ": " : "",
			 cause->message);
		return NULL;
	}
	if (!text[strspn(text, " \t\r\n")]) {
		lab_fail(error, LAB_ERROR_INPUT, "%s is empty; save the reproducer in it again",
			 path);
		return NULL;
	}
	GString *plain = g_string_new(text);

	g_string_replace(plain, "\r\n", "\n", 0);
	return g_strdelimit(g_string_free(plain, FALSE), "\r", '\n');
}

typedef struct {
	json_object *document;
	char *arguments;     /* quoted for a shell, after a blank; or empty */
	GPtrArray *scripts;  /* LabPair: the name and script of a case */
	GPtrArray *programs; /* the same; these are cases only if no script drives them */
	GString *texts;	     /* of the scripts so far */
	GString *setup;
	gboolean modules;
} Draft;

/*
 * A shell script becomes the case's own, so that each of its commands is watched. One that asks for
 * its own name, as to start itself again, must run as a file. NULL for an unknown interpreter.
 */
static char *script_command(const char *name, const char *text, const char *arguments)
{
	g_auto(GStrv) parts = g_regex_split_simple(SHELL_SCRIPT, text, G_REGEX_RAW, 0);
	gboolean shebang = g_str_has_prefix(text, "#!");
	const char *options = shebang && g_strv_length(parts) > 2 ? parts[1] : "";
	g_autofree char *quoted = g_shell_quote(name);
	int first = shebang ? (int)strcspn(text, "\n") : 0;

	if (g_str_has_suffix(name, ".py") || has("\\A#!.*python", text))
		return g_strdup_printf("python3 %s%s", quoted, arguments);
	if (g_str_has_suffix(name, ".pl") || has("\\A#!.*perl", text))
		return g_strdup_printf("perl %s%s", quoted, arguments);
	if (!has(SHELL_SCRIPT, text))
		return NULL;
	if (has("\\$\\{?0|BASH_SOURCE", text))
		return g_strdup_printf("%s %s ./%s%s", has("\\A#!.*bash", text) ? "bash" : "sh",
				       options, quoted, arguments);
	if (!*options && !*arguments)
		return g_strdup(text);
	/* On the first line of code, so that the shell's messages keep their numbers. */
	return g_strdup_printf("%.*s%sset %s --%s; %s", first, text, shebang ? "\n" : "", options,
			       arguments, text + first + (shebang && text[first]));
}

static gboolean add_script(Draft *draft, const char *path, const char *name, GError **error)
{
	g_autofree char *text = read_text(path, error);
	const char *space = text ? strstr(text, LAB_NO_BREAK_SPACE) : NULL;

	if (!text)
		return FALSE;
	if (space)
		return lab_fail(error, LAB_ERROR_INPUT, "%s:%d has " LAB_NO_BREAK_CURE, path,
				lab_text_line_of(text, space));
	g_autofree char *run = script_command(name, text, draft->arguments);
	g_autofree char *quoted = g_shell_quote(name);

	if (!run)
		return lab_fail(error, LAB_ERROR_INPUT,
				"%s:1 names an interpreter other than sh, bash, python or perl; "
				"write a scenario, with its package under `packages:`",
				path);
	/* A script that an earlier one names is its helper. */
	if (!strstr(draft->texts->str, name))
		lab_pairs_set(draft->scripts, name, run);
	g_string_append(draft->texts, text);
	/* Set-up writes the file again, with plain line ends and executable. */
	cli_list_add(draft->document, "files", (char *[]){ (char *)path, NULL });
	g_string_append_printf(draft->setup, "cat >%s <<'" END "'\n%s\n" END "\nchmod +x ./%s\n",
			       quoted, text, quoted);
	return TRUE;
}

static gboolean add_program(Draft *draft, const char *path, const char *name, Kind kind,
			    GError **error)
{
	g_autofree char *text = read_text(path, error);

	if (!text)
		return FALSE;
	gboolean module =
		has(kind == TARGET_C ? "^#\\s*include <linux/module\\.h>" : "^\\s*obj-m\\b", text);
	json_object *entry = json_object_new_object();
	/* A file may well be called test.c, and a shell would run its own `test`. */
	g_autofree char *stem = g_strndup(name, strcspn(name, "."));
	g_autofree char *command = g_strconcat(
		g_strcanon(stem, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-", '_'), ".out", NULL);
	g_autofree char *run =
		g_strconcat(kind == TARGET_C ? command : ONLY_PROGRAM, draft->arguments, NULL);

	json_object_array_add(cli_list(draft->document, "programs"), entry);
	lab_json_set_text(entry,
			  module	   ? "module" :
			  kind == TARGET_C ? "sources" :
					     "makefile",
			  path);
	if (kind == TARGET_C && !module)
		lab_json_set_text(entry, "name", command);
	draft->modules |= module;
	if (!module)
		lab_pairs_set(draft->programs, kind == TARGET_C ? stem : name, run);
	return TRUE;
}

static gboolean add_target(Draft *draft, const char *target, GError **error)
{
	g_autofree char *name = g_strdelimit(g_path_get_basename(target), "[]\n", '_');
	g_autofree char *quoted = g_shell_quote(name);
	g_autofree char *run = g_strconcat("./", quoted, draft->arguments, NULL);
	Kind kind = kind_of(target);

	switch (kind) {
	case TARGET_TESTS:
		cli_list_add(draft->document, "tests", (char *[]){ (char *)target, NULL });
		return TRUE;
	case TARGET_BINARY:
		cli_list_add(draft->document, "files", (char *[]){ (char *)target, NULL });
		lab_pairs_set(draft->programs, name, run);
		return TRUE;
	case TARGET_SCRIPT:
		return add_script(draft, target, name, error);
	case TARGET_SCENARIO:
		return lab_fail(error, LAB_ERROR_INPUT,
				"%s is no reproducer, and a scenario cannot run beside one; check "
				"the name, or put the reproducer's arguments after --",
				target);
	default:
		return add_program(draft, target, name, kind, error);
	}
}

/* A script loads the modules itself. Without one, they are loaded before any program runs. */
static void add_cases(Draft *draft, gboolean measure)
{
	static const char insmod[] = "for each in *.ko; do insmod \"$each\"; done";
	gboolean scripted = draft->scripts->len > 0;
	gboolean alone = !scripted && !draft->programs->len;

	if (draft->modules && alone)
		lab_pairs_set(draft->programs, "insmod", insmod);
	else if (draft->modules && !scripted)
		g_string_append(draft->setup, insmod);
	else if (scripted && draft->programs->len)
		g_string_append(draft->setup, LINK_PROGRAMS);
	lab_json_set_text(draft->document, "setup", draft->setup->str);
	LAB_EACH (const LabPair, pair, scripted ? draft->scripts : draft->programs) {
		json_object *spec = json_object_new_object();

		lab_json_set_text(spec, "name", pair->name);
		lab_json_set_text(spec, "run", pair->value);
		if (measure)
			cli_section(spec, "measure");
		json_object_array_add(cli_list(draft->document, "cases"), spec);
	}
}

/* The sides go into the document, where --patch can add to them. */
static void add_kernels(json_object *document, const CliFlags *flags, const LabOverrides *overrides)
{
	json_object *kernels = cli_section(document, "kernels");
	const LabStrings *patched = overrides->patched;

	lab_json_set_text(kernels, "source", flags->kernel ?: overrides->baseline);
	lab_json_set_text(kernels, "baseline", overrides->baseline);
	lab_json_set_text(kernels, "profile", LAB_GENERAL_PROFILE);
	for (guint i = 0; i < MAX(patched->len, 1); i++) {
		json_object *side = json_object_new_object();

		lab_json_set_text(side, "source", patched->len ? patched->pdata[i] : NULL);
		cli_list_add(side, "patches", flags->patches);
		json_object_array_add(cli_list(kernels, "patched"), side);
	}
}

GPtrArray *cli_direct_load(const LabEnv *env, const CliDirect *direct,
			   const LabOverrides *overrides, GError **error)
{
	const CliFlags *flags = &direct->flags;
	g_autoptr(json_object) document = cli_flags_document(flags);
	g_autoptr(GPtrArray) scripts = lab_pair_list(), programs = lab_pair_list();
	g_autofree char *words = lab_text_command(lab_strings_argv(direct->arguments));
	g_autofree char *arguments = g_strconcat(*words ? " " : "", words, NULL);
	g_autofree char *first = g_path_get_basename(direct->targets->pdata[0]);
	g_autofree char *name = lab_text_slug(first);
	g_autoptr(GString) texts = g_string_new(NULL), setup = g_string_new(NULL);
	Draft draft = { document, arguments, scripts, programs, texts, setup, FALSE };
	LabOverrides rest = *overrides;

	if (!flags->kernel && !overrides->baseline) {
		lab_fail(error, LAB_ERROR_INPUT,
			 "name the kernel to test, as in -k ~/linux --patch fix.patch, or two of "
			 "them with --baseline and --patched");
		return NULL;
	}
	LAB_EACH (const char, target, direct->targets)
		if (!add_target(&draft, target, error))
			return NULL;
	if (lab_json_get(document, "tests") && (direct->measure || *arguments)) {
		lab_fail(error, LAB_ERROR_INPUT,
			 "a collection's tests take neither --measure nor arguments; remove them");
		return NULL;
	}
	add_cases(&draft, direct->measure);
	add_kernels(document, flags, overrides);
	lab_json_set_text(document, "name", name);
	lab_json_set_text(document, "timeout", flags->timeout);
	/* Mailed reproducers are often of races, and counting instructions is exact on one CPU. */
	if (!flags->cpus && !direct->measure)
		lab_json_set_int(cli_section(document, "machine"), "cpus", 2);
	rest.baseline = NULL;
	rest.patched = NULL;
	return cli_flags_load(env, document, &rest, error);
}
