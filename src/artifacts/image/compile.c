/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs the toolchain. */
#include "program.h"

#define QUOTE_LIMIT 1000
#define TAIL_LINES 3

/* The first error with its excerpt of the source, or failing that how the output ends. */
static char *first_diagnostic(char *output)
{
	g_auto(GStrv) lines = g_strsplit(g_strchomp(output), "\n", -1);
	g_autoptr(GRegex) is_error =
		g_regex_new(": (fatal )?[eE]rror: |undefined reference|multiple definition|ld: "
			    "cannot |: \\*\\*\\* ",
			    G_REGEX_RAW, 0, NULL);
	guint count = g_strv_length(lines), first = 0;

	while (first < count && !g_regex_match(is_error, lines[first], 0, NULL))
		first++;
	/* make only says that a recipe failed; the recipe has said why. */
	if (first == count || (strstr(lines[first], ": *** [") && first > 0))
		return g_strjoinv("\n", lines + count - MIN(count, TAIL_LINES));
	GString *text = g_string_new(lines[first]);

	for (char **line = lines + first + 1; *line && **line == ' '; line++)
		g_string_append_printf(text, "\n%s", *line);
	return g_string_free(text, FALSE);
}

/* Compilers and make complain of such a space in ways that do not name it. */
static char *find_no_break_space(const LabJob *job)
{
	const LabStrings *files = job->sources ? job->inputs : job->program->sources;

	LAB_EACH (const char, file, files) {
		g_autofree char *text = lab_file_read(file, LAB_MIB, NULL, NULL);
		const char *at = text ? strstr(text, LAB_NO_BREAK_SPACE) : NULL;

		if (at)
			return g_strdup_printf("\n%s:%d has " LAB_NO_BREAK_CURE, file,
					       lab_text_line_of(text, at));
	}
	return g_strdup("");
}

char *lab_image_job_run(const LabJob *job, const char *cwd, const LabStrings *argv, GError **error)
{
	g_autoptr(LabStrings) variables = lab_strings_new();
	g_autofree char *cflags = g_strjoin(" ", LAB_PROGRAM_CFLAGS, NULL);

	/* Nothing of the user's, such as CPATH or MAKEFLAGS, which the cache key would not see. */
	lab_strings_add(variables, "LC_ALL=C", "SOURCE_DATE_EPOCH=0", "LDFLAGS=-static", NULL);
	lab_strings_addf(variables, "CFLAGS=%s", cflags);
	lab_strings_addf(variables, "PATH=%s/" LAB_JOB_BIN ":%s", job->work,
			 g_getenv("PATH") ?: "/usr/bin:/bin");
	lab_strings_addf(variables, "TMPDIR=%s", job->work);
	LabCommand command = { .argv = lab_strings_argv(argv),
			       .cwd = cwd,
			       .env = lab_strings_argv(variables),
			       .clean_env = TRUE,
			       .work = LAB_WORK_BUILD };
	g_autoptr(LabCommandResult) result = lab_command_run(job->env, &command, error);

	if (!result)
		return NULL;
	if (!result->status)
		return g_strdup(result->out->str);
	gboolean hosts_fault = result->status > 128 || strstr(result->err->str, "No space left");
	g_autofree char *diagnostic = first_diagnostic(result->err->str);
	g_autofree char *cause = find_no_break_space(job);

	lab_fail(error, hosts_fault ? LAB_ERROR_FAILED : LAB_ERROR_INPUT,
		 "%s does not compile for %s:\n%.*s%s", job->title, job->arch->name, QUOTE_LIMIT,
		 diagnostic, cause);
	return NULL;
}

gboolean lab_image_job_install(const LabJob *job, const char *path, GError **error)
{
	g_autofree char *name = g_path_get_basename(path);
	g_autofree char *to = g_build_filename(job->out, name, NULL);
	g_autoptr(LabStrings) argv = lab_strings_new();
	LabElfKind kind = lab_elf_kind(path, job->arch);

	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return lab_fail(error, LAB_ERROR_INPUT, "%s did not make %s", job->title, name);
	if (g_file_test(to, G_FILE_TEST_EXISTS))
		return lab_fail(error, LAB_ERROR_INPUT, "%s makes two programs named %s",
				job->title, name);
	if (kind == LAB_ELF_FOREIGN || (kind == LAB_ELF_DYNAMIC && !job->sysroot))
		return lab_fail(error, LAB_ERROR_INPUT,
				"%s made %s, which is not a static program for %s: build it with "
				"$(CC)",
				job->title, name, job->arch->name);
	g_ptr_array_add(argv, lab_user_tool(job->env, job->arch, "strip"));
	lab_strings_add(argv, "--strip-debug", "-o", to, path, NULL);
	LabCommand strip = { .argv = lab_strings_argv(argv) };

	if (kind == LAB_ELF_NONE ? !lab_file_copy(path, to, error) :
				   !lab_command_check(job->env, &strip, error))
		return FALSE;
	return chmod(to, 0755) == 0 || lab_fail_errno(error, "cannot write %s", to);
}

static gboolean add_input(const LabJob *job, const char *word)
{
	/* In the copy that make works in, a relative path is a file that the key covers already. */
	if (job->sources && *word != '/')
		return FALSE;
	g_autofree char *path =
		*word == '/' ? g_strdup(word) : g_build_filename(job->folder, word, NULL);

	if (g_str_has_prefix(path, job->work) || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return FALSE;
	lab_strings_add_unique(job->inputs, path);
	return TRUE;
}

static void add_words(const LabJob *job, const char *line)
{
	g_autoptr(GString) word = g_string_new(NULL);

	for (const char *at = line;; at++) {
		if ((*at == '\\' && at[1] && strchr(" #:", at[1])) ||
		    (*at == '$' && at[1] == '$')) {
			g_string_append_c(word, *++at);
		} else if (*at && *at != ' ') {
			g_string_append_c(word, *at);
		} else {
			add_input(job, word->str);
			g_string_truncate(word, 0);
			if (!*at)
				return;
		}
	}
}

void lab_image_job_add_inputs(const LabJob *job, const char *rules)
{
	g_auto(GStrv) lines = g_strsplit(rules, "\n", -1);

	for (char **line = lines; *line; line++) {
		if (g_str_has_suffix(*line, " \\"))
			(*line)[strlen(*line) - 2] = '\0';
		/* The linker gives each file a line of its own, and escapes nothing. */
		if (!add_input(job, g_strstrip(*line)))
			add_words(job, *line);
	}
}

gboolean lab_image_job_compile(const LabJob *job, GError **error)
{
	g_autoptr(LabStrings) argv = lab_strings_new();
	g_autofree char *path = g_build_filename(job->work, job->program->name, NULL);

	lab_strings_extend(argv, job->compiler);
	lab_strings_add(argv, LAB_PROGRAM_CFLAGS, "-o", path, NULL);
	lab_strings_extend(argv, job->program->sources);
	/* The weak references of that file would not bring these in from the C library. */
	lab_strings_addf(argv, "%s/images/lib/line-buffer.c", job->env->data_dir);
	lab_strings_add(argv, "-Wl,-u,getenv,-u,setvbuf,-u,stdout", NULL);
	lab_strings_extend(argv, job->program->flags);
	/* Compiler, assembler and linker each list what they read, on standard output. */
	lab_strings_add(argv, "-MD", "-MF", "-", "-Wa,--MD,/dev/stdout",
			"-Wl,--dependency-file=/dev/stdout", NULL);
	g_autofree char *rules = lab_image_job_run(job, job->folder, argv, error);

	if (!rules)
		return FALSE;
	lab_strings_extend(job->inputs, job->program->sources);
	lab_image_job_add_inputs(job, rules);
	return lab_image_job_install(job, path, error);
}
