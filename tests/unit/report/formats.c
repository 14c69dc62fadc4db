/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What each format promises, whatever text is in the run. */
#include "fixture.h"

#define ODD "<i a='\"&\033[31m\r\302\233\342\200\256\377\357\277\277%s\nx"

static const Guest fine = { 0 };
static const Guest crashes = { .end = LAB_END_FAULT, .console = oops_console };

static Run *run_with_odd_text(void)
{
	Run *run = run_new();
	LabCase *spec = run_add_timed_case(run, "case" ODD);
	Guest guest = { .console = "<6>[    1.50] " ODD "\n",
			.output = "1..1\nnot ok 1 " ODD "\nMETRIC <i>\033 1 <i>\n" };

	run_add_series(run, "subject" ODD);
	lab_text_set(&run_side(run, 1)->name, ODD);
	lab_text_set(&run->plan->tester, ODD);
	lab_pairs_set(spec->params, ODD, ODD);
	lab_pairs_set(run_build(run, 1)->manifest, ODD, ODD);
	lab_strings_add(run_build(run, 1)->warnings, ODD, NULL);
	lab_strings_add(run->plan->command, ODD, NULL);
	run_pairs(run, spec, 5, (Guest){ .output = "1..1\nok 1 " ODD "\n" }, guest);
	guest = (Guest){ .mode = LAB_MODE_CALLGRAPH, .stacks = "<i>\033;\377 5\n" };
	run_pairs(run, spec, 1, guest, guest);
	run_finish(run);
	return run;
}

static void test_no_format_passes_on_a_control_character(void)
{
	g_autoptr(Run) run = run_with_odd_text();

	EACH_FORMAT (format) {
		const char *document = run_render(run, *format);
		g_autofree char *safe = lab_text_terminal(document, -1);

		g_assert_cmpstr(document, ==, safe);
	}
	assert_holds(run_render(run, "text"), "subject<i a='\"&\\x1b[31m\\x0d");
}

static void refuse_italics(GMarkupParseContext *context, const char *element, const char **names,
			   const char **values, void *data, GError **error)
{
	g_assert_cmpstr(element, !=, "i");
}

static void test_markup_stays_text(void)
{
	g_autoptr(Run) run = run_with_odd_text();
	const GMarkupParser parser = { .start_element = refuse_italics };
	g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, NULL, NULL);
	const char *xml = run_render(run, "junit"), *html = run_render(run, "html");

	g_assert_true(g_markup_parse_context_parse(context, xml, -1, NULL));
	g_assert_true(g_markup_parse_context_end_parse(context, NULL));
	g_assert_null(strstr(xml, "\357\277\277"));
	g_assert_null(strstr(html, "<i"));
	assert_holds(html, "case&lt;i a=&#39;&quot;&amp;\\x1b[31m");
}

static void test_json_keeps_the_text_that_it_escapes(void)
{
	g_autoptr(Run) run = run_with_odd_text();
	g_autoptr(json_object) parsed = json_tokener_parse(run_render(run, "json"));

	g_assert_cmpstr(lab_json_format(AT(parsed, "series")), ==,
			lab_json_format(AT(run->report, "series")));
}

static void assert_width(const char *text, glong width)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

	for (char **line = lines; *line; line++)
		if (g_utf8_strlen(*line, -1) > width || g_str_has_suffix(*line, " "))
			g_error("this line is too long, or ends in a blank: %s", *line);
}

static void test_mail_and_text_keep_to_their_width(void)
{
	g_autoptr(Run) run = run_new();
	g_autofree char *word = g_strnfill(150, 'w');
	LabCase *spec =
		run_add_timed_case(run, "revoke-during-fork[children=1024,mapping=64G,cpus=196]");

	run_add_side(run, "second-version", "v2.patch");
	run_pairs(run, spec, 10, (Guest){ .output = "METRIC op 5000 ns\n" }, crashes);
	run_trials(run, spec, 2, 10, (Guest){ .output = "METRIC op 123456789 ns\n" });
	run_finish(run);
	lab_json_set_text(run->report, "dir", "/runs/1");
	assert_width(run_render(run, "text"), 80);
	lab_json_set_text(run_case(run, 0), "description", word);
	assert_width(run_render(run, "mail"), 72);
}

static void test_a_long_name_is_not_broken(void)
{
	static const char name[] = "kselftest:net/netfilter:conntrack_reverse_clash_and_more.sh";
	g_autoptr(Run) run = run_new();

	run_pairs(run, run_add_case(run, name), 5, fine, crashes);
	run_finish(run);
	const char *table = strstr(run_render(run, "text"), "verdict\n");

	g_assert_true(g_str_has_prefix(table + strlen("verdict\n  "), name));
}

static void test_a_subtest_that_renames_itself_on_failure_is_one_row(void)
{
	g_autoptr(Run) run = run_new();

	run_pairs(run, run_add_case(run, "mseal"), 5,
		  (Guest){ .output = "1..3\nok 1 seal\nok 2 split\nok 3 split twice\n" },
		  (Guest){ .output = "1..3\nnot ok 1 seal: line:689\nnot ok 2 split_more\n"
				     "ok 3 split twice\n" });
	run_finish(run);
	assert_holds(run_render(run, "text"), "seal ok 5/5 fail 5/5 regression");
	assert_holds(run_render(run, "text"), "split ok 5/5 missing 5/5");
	g_assert_cmpuint(LENGTH(run_case(run, 0), "subtests"), ==, 4);
}

static void test_an_expected_fault_is_called_so(void)
{
	g_autoptr(Run) run = run_new();
	LabCase *spec = run_add_case(run, "provoke");

	spec->expect->outcome = LAB_OUTCOME_OOPS;
	run_pairs(run, spec, 3, crashes, crashes);
	run_finish(run);
	assert_holds(run_render(run, "text"), "(expected; in 3 of 3 trials)");
}

static void test_colour_is_only_used_on_request(void)
{
	g_autoptr(Run) run = run_new();
	json_object *report = run_finish_passing(run);
	const LabReportStyle style = { .colour = TRUE };
	g_autofree char *text = lab_report_render(run->folder, report, "text", &style, NULL);
	g_autofree char *mail = lab_report_render(run->folder, report, "mail", &style, NULL);

	assert_holds(text, "\033[32mPASS");
	g_assert_null(strchr(mail, '\033'));
	g_assert_null(strchr(run_render(run, "text"), '\033'));
}

static void test_only_changed_subtests_are_listed(void)
{
	g_autoptr(Run) run = run_new();

	run_pairs(run, run_add_case(run, "cow"), 5,
		  (Guest){ .output = "1..2\nok 1 steady\nok 2 swap\n" },
		  (Guest){ .output = "1..2\nok 1 steady\nnot ok 2 swap\n" });
	run_finish(run);
	assert_holds(run_render(run, "text"), "swap ok 5/5 fail 5/5 regression 1 of 2 subtests");
	g_assert_false(holds(run_render(run, "text"), "steady"));
}

static void test_the_page_holds_a_bounded_part_of_a_console(void)
{
	g_autoptr(Run) run = run_new();
	g_autoptr(GString) console = g_string_new(NULL);

	for (int i = 0; i < 20000; i++)
		g_string_append_printf(console, "%s<6>[    1.00] line %d\n",
				       i == 10000 ? oops_console : "", i);
	run_pairs(run, run_add_case(run, "chatty"), 1, fine,
		  (Guest){ .end = LAB_END_FAULT, .console = console->str });
	run_finish(run);
	const char *html = run_render(run, "html");

	g_assert_cmpuint(strlen(html), <, 64 * LAB_KIB);
	assert_holds(html, "line 9999 <mark>");
}

static const char *kcidb_statuses(json_object *document)
{
	json_object *statuses = report_add_array(document, "statuses");

	LAB_JSON_EACH (test, AT(document, "tests"))
		report_append_text(statuses, "%s %s", TEXT(test, "path"), TEXT(test, "status"));
	return json_object_get_string(statuses);
}

static void test_kcidb_files_only_the_baseline_under_the_base_commit(void)
{
	g_autoptr(Run) run = run_new();
	LabSeries *series = run_add_series(run, "mm: tidy up");

	series->message_id = g_strdup("<1@example.org>");
	series->repository = g_strdup("https://lab:secret@example.org/linux.git");
	run_pairs(run, run_add_case(run, "fork/v1.2"), 5, fine, crashes);
	run_finish(run);
	g_autoptr(json_object) document = json_tokener_parse(run_render(run, "kcidb"));

	assert_text(ITEM(document, "checkouts", 0), "git_commit_hash", series->base);
	assert_text(ITEM(document, "checkouts", 1), "git_commit_hash", NULL);
	assert_text(ITEM(document, "checkouts", 1), "message_id", "1@example.org");
	assert_holds(TEXT(ITEM(document, "tests", 1), "log_excerpt"), "NULL pointer dereference");
	g_assert_cmpstr(kcidb_statuses(document), ==,
			"[ \"labctl.demo.fork_v1_2 PASS\", \"labctl.demo.fork_v1_2 FAIL\" ]");
	g_assert_false(holds(run_render(run, "kcidb"), "secret"));
}

static void test_a_finding_is_written_under_its_indent(void)
{
	g_autoptr(json_object) json = json_tokener_parse(
		"{\"kind\": \"warning\", \"title\": \"WARNING in f\\u001b\", \"count\": 2, "
		"\"frames\": "
		"[{\"function\": \"f\", \"offset\": 16, \"file\": \"mm/a.c\", \"line\": 7, "
		"\"inlined\": [\"g mm/a.h:3\"]}]}");
	g_autoptr(LabFinding) finding = lab_record_from_json(&lab_finding_type, json, NULL);
	g_autofree char *text = lab_report_finding_text(finding, "> ");

	g_assert_cmpstr(text, ==,
			"> warning: WARNING in f\\x1b (2 times)\n>   g mm/a.h:3 (inlined)\n>   "
			"f+0x10 mm/a.c:7\n");
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	ADD_TEST(no_format_passes_on_a_control_character);
	ADD_TEST(markup_stays_text);
	ADD_TEST(json_keeps_the_text_that_it_escapes);
	ADD_TEST(mail_and_text_keep_to_their_width);
	ADD_TEST(a_long_name_is_not_broken);
	ADD_TEST(a_subtest_that_renames_itself_on_failure_is_one_row);
	ADD_TEST(an_expected_fault_is_called_so);
	ADD_TEST(colour_is_only_used_on_request);
	ADD_TEST(only_changed_subtests_are_listed);
	ADD_TEST(the_page_holds_a_bounded_part_of_a_console);
	ADD_TEST(kcidb_files_only_the_baseline_under_the_base_commit);
	ADD_TEST(a_finding_is_written_under_its_indent);
	return g_test_run();
}
