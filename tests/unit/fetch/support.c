/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "support.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

const char *keep(Scratch *scratch, char *text)
{
	if (text)
		g_ptr_array_add(scratch->owned, text);
	return text;
}

const char *path_of(Scratch *scratch, const char *name)
{
	return keep(scratch, g_build_filename(scratch->dir, name, NULL));
}

const char *url_of(Scratch *scratch, const char *name)
{
	return keep(scratch, g_strconcat(scratch->server->url, "/", name, NULL));
}

const char *content_of(Scratch *scratch, const char *path)
{
	g_assert_no_error(scratch->error);
	return keep(scratch, lab_file_read(path, LAB_GIB, NULL, NULL));
}

const char *shell(Scratch *scratch, const char *format, ...)
{
	g_autoptr(LabEnv) env = lab_env_new();
	g_autoptr(GError) error = NULL;
	va_list args;

	va_start(args, format);
	g_autofree char *script = g_strdup_vprintf(format, args);
	va_end(args);
	LabCommand command = { .argv = LAB_ARGV("sh", "-ec", script), .cwd = scratch->dir };
	char *output = lab_command_output(env, &command, &error);

	g_assert_no_error(error);
	return keep(scratch, output);
}

void stop_with_locks(Scratch *scratch, const char *kind)
{
	g_auto(GStrv) locks = g_strsplit(
		shell(scratch, "ls '%s/%s'/*.lock", scratch->env->cache_dir, kind), "\n", -1);
	int status;

	scratch->stopped = fork();
	if (!scratch->stopped) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		for (char **lock = locks; *lock; lock++)
			if (lab_lock(scratch->env, *lock, "the test", NULL) < 0)
				_exit(1);
		_exit(raise(SIGSTOP));
	}
	waitpid(scratch->stopped, &status, WUNTRACED);
	g_assert_true(WIFSTOPPED(status));
}

void assert_failed(Scratch *scratch, LabErrorCode code, const char *words)
{
	g_assert_error(scratch->error, LAB_ERROR, (int)code);
	if (!strstr(scratch->error->message, words))
		g_error("'%s' is not in '%s'", words, scratch->error->message);
	g_clear_error(&scratch->error);
}

static void run_test(gconstpointer test)
{
	Scratch scratch = { .dir = g_dir_make_tmp("labctl-test-XXXXXX", NULL),
			    .env = lab_env_new(),
			    .owned = lab_strings_new() };

	lab_text_set(&scratch.env->cache_dir, path_of(&scratch, "the cache"));
	g_assert_true(lab_dir_make(path_of(&scratch, "www"), NULL));
	scratch.server = server_new(path_of(&scratch, "www"));
	((void (*)(Scratch *))test)(&scratch);
	g_assert_no_error(scratch.error);
	if (scratch.stopped && kill(scratch.stopped, SIGKILL) == 0)
		waitpid(scratch.stopped, NULL, 0);
	server_free(scratch.server);
	g_assert_true(lab_remove(scratch.dir, NULL));
	lab_env_free(scratch.env);
	g_ptr_array_unref(scratch.owned);
	g_free(scratch.dir);
}

void scratch_test(const char *name, void (*test)(Scratch *scratch))
{
	/* Loopback is not for the user's proxy. */
	for (const char *const *variable =
		     LAB_ARGV("http_proxy", "all_proxy", "ALL_PROXY", "no_proxy", "NO_PROXY");
	     *variable; variable++)
		g_unsetenv(*variable);
	g_test_add_data_func(name, test, run_test);
}
