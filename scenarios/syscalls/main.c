/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * syscalls
 *
 * Runs every check and reports it as a KTAP result.
 */
#include "walk.h"

#define EXIT_SKIP 4

static const struct {
	const char *name;
	const struct check *checks;
} groups[] = {
	{ "identity", identity_checks }, { "process", process_checks }, { "signal", signal_checks },
	{ "file", file_checks },	 { "memory", memory_checks },	{ "time", time_checks },
};

void give_up(const char *text, const char *file, int line)
{
	int error = errno;

	printf("# %s:%d: not so: %s (%s)\n", file, line, text, strerror(error));
	_exit(error == ENOSYS ? EXIT_SKIP : 1);
}

/* Returns whether it did not fail. */
static bool run_check(int number, const char *group, const struct check *check)
{
	pid_t child = lab_fork();

	if (child == 0) {
		char folder[] = "/tmp/syscalls-XXXXXX";

		lab_need(mkdtemp(folder) && chdir(folder) == 0, "make a folder");
		check->run();
		_exit(0);
	}
	int status = lab_wait(child);
	bool skipped = WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SKIP;
	bool good = status == 0 || skipped;

	if (WIFSIGNALED(status))
		printf("# killed by signal %d\n", WTERMSIG(status));
	printf("%s %d %s.%s%s\n", good ? "ok" : "not ok", number, group, check->name,
	       skipped ? " # SKIP not in this kernel" : "");
	return good;
}

int main(int argc, char **argv)
{
	int planned = 0, number = 0;
	bool good = true;

	/* For the check of exec. */
	if (argc == 3 && strcmp(argv[1], "exit") == 0)
		return (int)lab_number(argv[2]);

	setvbuf(stdout, NULL, _IOLBF, 0);
	for (size_t i = 0; i < LAB_COUNT(groups); i++)
		for (const struct check *check = groups[i].checks; check->name; check++)
			planned++;
	printf("KTAP version 1\n1..%d\n", planned);
	for (size_t i = 0; i < LAB_COUNT(groups); i++)
		for (const struct check *check = groups[i].checks; check->name; check++)
			good &= run_check(++number, groups[i].name, check);
	return !good;
}
