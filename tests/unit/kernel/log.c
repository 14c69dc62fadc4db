/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who is to blame for a failed build, by what make printed. */
#include "build.h"
#include "fixture.h"

typedef struct {
	const char *name;
	const char *output;
	int status;
	const char *diagnostic; /* NULL if the host is at fault */
} Case;

static const Case cases[] = {
	{ "/source/quotes-a-fault",
	  "  CC      mm/a.o\n../mm/a.c:3:9: error: expected ';'\n"
	  "    3 | pr_err(\"No space left on device\")\n../mm/a.c:9:1: error: later",
	  2, "mm/a.c:3: error: expected ';'" },
	{ "/source/header",
	  "  CC      mm/a.o\n/kernel/mm/a.c:1:10: fatal error: b.h: No such file or directory", 2,
	  "mm/a.c:1: fatal error: b.h" },
	{ "/source/linker",
	  "x86_64-linux-gnu-ld: vmlinux.o: in function `f':\nmm/a.c:4: undefined reference to `g'",
	  2, "undefined reference to `g'" },
	{ "/source/assertion", "x86_64-linux-gnu-ld: kernel image bigger than allowed", 2,
	  "bigger" },
	{ "/source/assembler", "../arch/x86/a.S:7: Error: no such instruction", 2, "a.S:7: Error" },
	{ "/source/kconfig", "mm/Kconfig:12: syntax error", 2, "mm/Kconfig:12" },
	{ "/source/makefile", "../mm/Makefile:3: *** missing separator.  Stop.", 2,
	  "mm/Makefile:3" },
	{ "/host/killed", "gcc: fatal error: Killed signal terminated program cc1", 2, NULL },
	{ "/host/killed-linker", "../mm/a.c:1:1: error: x\nmake[2]: *** [a:3: vmlinux] Error 137",
	  2, NULL },
	{ "/host/memory", "cc1: out of memory allocating 65536 bytes", 2, NULL },
	{ "/host/disk", "ld: final link failed: No space left on device", 2, NULL },
	{ "/host/package",
	  "  HOSTCC  certs/extract-cert\n"
	  "../certs/a.c:2:10: fatal error: openssl/bio.h: No such file or directory",
	  2, NULL },
	{ "/host/make-killed", "../mm/a.c:1:1: error: x", 137, NULL },
	{ "/host/no-reason", "Kbuild: something\nld: warning: RWX\nmake: *** [all] Error 2", 2,
	  NULL },
};

static void blames(const void *data)
{
	const Case *test = data;
	g_autoptr(LabBuildLog) log = lab_build_log_new(NULL, NULL);
	g_auto(GStrv) lines = g_strsplit(test->output, "\n", -1);
	g_autoptr(GError) error = NULL;

	for (char **line = lines; *line; line++)
		lab_build_log_line(*line, log);
	log->status = test->status;
	g_assert_cmpint(lab_build_log_judge(log, &error), ==, test->diagnostic != NULL);
	if (test->diagnostic)
		assert_holds(log->diagnostic, test->diagnostic);
	else
		g_assert_error(error, LAB_ERROR, LAB_ERROR_FAILED);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
		g_test_add_data_func(cases[i].name, &cases[i], blames);
	return g_test_run();
}
