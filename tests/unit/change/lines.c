/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which lines of a diff make code, and what shows that they ran. */
#include "lab/change.h"

#define FUNCTION(body) " int f(int a)\n {\n" body " }\n"

/* `marked` is a whole file as a diff shows it: each line starts with a blank, + or -. */
static LabChanges *read_marked(const char *path, const char *marked)
{
	g_autoptr(GString) before = g_string_new(NULL), after = g_string_new(NULL);
	g_autoptr(GString) diff = g_string_new(NULL);
	g_auto(GStrv) lines = g_strsplit(marked, "\n", -1);
	LabChangeReader *reader = lab_change_reader_new();
	int old = 0, new = 0, deleted = 0, added = 0;

	for (char **line = lines; *line; line++) {
		if (**line != '+' && **line != '-' && deleted + added) {
			g_string_append_printf(diff, "\n@@ -%d,%d +%d,%d @@",
					       old - deleted + !!deleted, deleted,
					       new - added + !!added, added);
			deleted = added = 0;
		}
		if (**line && **line != '+' && ++old)
			g_string_append_printf(before, "%s\n", *line + 1);
		if (**line && **line != '-' && ++new)
			g_string_append_printf(after, "%s\n", *line + 1);
		deleted += **line == '-';
		added += **line == '+';
	}
	lab_change_reader_add(reader, path, before->str, after->str, diff->str);
	return lab_change_reader_finish(reader);
}

/* Each line that counts, as "NUMBER KIND[ FUNCTION:FROM-TO]...[ if NEED|NEED]". */
static void assert_lines(const char *path, const char *marked, const char *expected)
{
	g_autoptr(LabChanges) changes = read_marked(path, marked);
	g_autoptr(GString) text = g_string_new(NULL);

	LAB_EACH (const LabDiffLine, line, ((LabFileChange *)changes->files->pdata[0])->lines) {
		g_autofree char *needs = lab_strings_join(line->needs, "|");

		if (line->kind == LAB_CODE_INERT)
			continue;
		g_string_append_printf(text, "%s%d %s", text->len ? "; " : "", (int)line->number,
				       lab_code_kind_names[line->kind]);
		LAB_EACH (const LabStatement, statement, line->statements)
			g_string_append_printf(text, " %s:%d-%d", statement->function,
					       (int)statement->from, (int)statement->to);
		g_string_append_printf(text, "%s%s", *needs ? " if " : "", needs);
	}
	g_assert_cmpstr(text->str, ==, expected);
}

static void comments_and_layout_are_no_change(void)
{
	g_autoptr(LabChanges) changes = read_marked(
		"mm/a.c",
		FUNCTION("-\treturn a+1; /* x */\n+\t/* } */\n+\treturn a +\n+\t\t1; // \"\n"));

	g_assert_true(changes->cosmetic);
	assert_lines("mm/a.c", "+#include <a.h>\n+int g(void);\n+struct s { int a; };\n", "");
	assert_lines("mm/a.c", FUNCTION("+\tint b;\n+\n+\tb = 1;\n"), "5 statement f:1-6");
}

static void a_change_inside_a_string_or_between_operators_is_one(void)
{
	assert_lines("mm/a.c", FUNCTION("-\tg(a + ++b);\n+\tg(a++ + b);\n"), "3 statement f:1-4");
	assert_lines("mm/a.c", "-#define F (a)\n+#define F(a)\n", "1 macro");
	assert_lines("mm/a.c", FUNCTION("-\tg(\"/* a */\");\n+\tg(\"/* b */\");\n"),
		     "3 statement f:1-4");
}

static void only_what_a_statement_leads_to_vouches_for_it(void)
{
	assert_lines("mm/a.c",
		     FUNCTION(" \tif (a)\n+\t\tgoto out;\n \tg();\n out:\n \treturn 0;\n"),
		     "4 statement f:4-4");
	assert_lines("mm/a.c",
		     FUNCTION(" \tif (a) {\n \t\tg();\n+\t\tbreak;\n \t}\n+\ta = 1;\n \tif (b)\n"
			      " \t\tg();\n out:\n \treturn a;\n"),
		     "5 statement f:4-5; 7 statement f:7-9");
	assert_lines("mm/a.c", FUNCTION(" \tlist_for_each(a, b)\n+\t\tg(a);\n \th();\n"),
		     "4 statement f:4-4");
	assert_lines(
		"mm/a.c",
		FUNCTION(
			" \tswitch (a) {\n \tcase 1:\n+\t\tbreak;\n \tdefault:\n \t\tg();\n \t}\n"),
		"5 statement f:4-5");
}

static void a_deletion_counts_where_it_stood(void)
{
	assert_lines("mm/a.c", FUNCTION(" \tif (a) {\n \t\tg();\n-\t\tkfree(a);\n \t}\n \th();\n"),
		     "4 statement f:4-4");
	assert_lines("mm/a.c",
		     FUNCTION(" \tif (a) {\n-\t\tkfree(a);\n \t\treturn 1;\n \t}\n \th();\n"),
		     "4 statement f:4-4");
	assert_lines("mm/a.c", FUNCTION(" \tg();\n") "-int h(void)\n-{\n-\treturn 1;\n-}\n", "");
}

static void a_stand_in_stays_on_the_branch_and_under_the_options_of_what_is_deleted(void)
{
	assert_lines(
		"mm/a.c",
		FUNCTION(" \tif (a) {\n \t\tif (b)\n \t\t\tg();\n-\t\tkfree(a);\n \t}\n \th();\n"),
		"4 statement f:4-5");
	assert_lines("mm/a.c", FUNCTION(" \tg();\n-#ifdef CONFIG_A\n-\th();\n-#endif\n \ti();\n"),
		     "3 statement f:1-5 if A");
}

static void a_directive_counts_as_the_statement_that_it_governs(void)
{
	assert_lines("mm/a.c",
		     FUNCTION(" \tif (a) {\n+#ifdef CONFIG_A\n \t\tg();\n+#endif\n \t}\n"),
		     "5 statement f:5-5 if A");
}

static void a_declaration_alone_stands_for_its_function(void)
{
	assert_lines("mm/a.c", FUNCTION("-\tlong b;\n+\tint b;\n \tg(&b);\n"), "3 statement f:1-5");
}

static void conditions_give_the_options_that_a_line_needs(void)
{
	assert_lines("mm/a.c",
		     FUNCTION(" #if defined(CONFIG_A) || IS_ENABLED(CONFIG_B)\n+\tg();\n"
			      " #elif BITS > 3\n+\th();\n #endif\n #if 0\n+\ti();\n #endif\n"),
		     "4 statement f:4-4 if A|B; 6 statement f:6-6 if !A !B");
	assert_lines("mm/a.c",
		     FUNCTION(" \tif (IS_ENABLED(CONFIG_A) && a)\n+\t\tg();\n"
			      " \tif (!IS_ENABLED(CONFIG_B))\n \t\treturn 0;\n+\th();\n"),
		     "4 statement f:4-4 if A; 7 statement f:7-7 if B");
}

static void macros_and_data_count_where_they_are_used(void)
{
	assert_lines("mm/a.c",
		     "-#define A 1\n+#define A 2\n #define B (A + 1)\n" FUNCTION(" \treturn B;\n"),
		     "1 macro f:3-6");
	assert_lines("mm/a.c", " enum {\n+\tA,\n \tB\n };\n" FUNCTION(" \treturn A;\n"),
		     "2 macro f:5-8");
	assert_lines("mm/a.c",
		     FUNCTION(" \treturn 0;\n") " struct ops ops = {\n+\t.read = f,\n };\n",
		     "6 data f:1-4");
	assert_lines("mm/a.S", " SYM_FUNC_START(f)\n+\tnop\n+/* a */\n", "2 opaque f:0-0");
	assert_lines("mm/a.c",
		     FUNCTION(" \treturn 0;\n") "+static DEVICE_ATTR(a, 0644, f, "
						"NULL);\n+MODULE_AUTHOR(\"a\");\n",
		     "5 data f:1-4");
}

static void functions_are_named_as_the_index_names_them(void)
{
	assert_lines("mm/a.c",
		     " module_init(g)\n SYSCALL_DEFINE1(umask, int, a)\n {\n+\tg();\n }\n",
		     "4 statement sys_umask:2-5");
	assert_lines("mm/a.c",
		     " static void __init\n g(void)\n \t__releases(lock)\n {\n+\th();\n }\n",
		     "5 statement g:1-6");
}

static void any_text_is_read_to_its_end(void)
{
	static const char *const pieces[] = {
		"\n+",	  "\n-", "\n ",	    "{",     "}",  "(",	 ")",  ";",	  "if",	  " else",
		" case",  ":",	 " f",	    "=",     "\"", "/*", "*/", "\\",	  "#if ", "#else",
		"#endif", " do", "#define", " enum", ",",  "[",	 "!",  "CONFIG_A"
	};
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int round = 0; round < 3000; round++) {
		g_autoptr(GString) text = g_string_new(round % 2 ? " f()\n {\n+" : "+");

		for (int i = g_rand_int_range(random, 0, 60); i > 0; i--)
			g_string_append(text,
					pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
		g_autoptr(LabChanges) changes =
			read_marked("mm/a.c", g_string_append_c(text, '\n')->str);

		LAB_EACH (const LabDiffLine, line,
			  ((LabFileChange *)changes->files->pdata[0])->lines)
			LAB_EACH (const LabStatement, statement, line->statements) {
				g_assert_nonnull(statement->function);
				g_assert_cmpint(statement->from, <=, statement->line);
				g_assert_cmpint(statement->line, <=, statement->to);
			}
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/comments-and-layout-are-no-change", comments_and_layout_are_no_change);
	g_test_add_func("/a-change-inside-a-string-or-between-operators-is-one",
			a_change_inside_a_string_or_between_operators_is_one);
	g_test_add_func("/only-what-a-statement-leads-to-vouches-for-it",
			only_what_a_statement_leads_to_vouches_for_it);
	g_test_add_func("/a-deletion-counts-where-it-stood", a_deletion_counts_where_it_stood);
	g_test_add_func("/a-stand-in-stays-on-the-branch-and-under-the-options-of-what-is-deleted",
			a_stand_in_stays_on_the_branch_and_under_the_options_of_what_is_deleted);
	g_test_add_func("/a-directive-counts-as-the-statement-that-it-governs",
			a_directive_counts_as_the_statement_that_it_governs);
	g_test_add_func("/a-declaration-alone-stands-for-its-function",
			a_declaration_alone_stands_for_its_function);
	g_test_add_func("/conditions-give-the-options-that-a-line-needs",
			conditions_give_the_options_that_a_line_needs);
	g_test_add_func("/macros-and-data-count-where-they-are-used",
			macros_and_data_count_where_they_are_used);
	g_test_add_func("/functions-are-named-as-the-index-names-them",
			functions_are_named_as_the_index_names_them);
	g_test_add_func("/any-text-is-read-to-its-end", any_text_is_read_to_its_end);
	return g_test_run();
}
