/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Bounds, and properties that hold for any input. */
#include "common.h"
#include "parse.h"

#define SEED 20240601
#define MUTANTS 30

static char *parse_in_pieces(const GString *text, const LabKlogOptions *options, GRand *rand)
{
	g_autoptr(LabKlog) klog = lab_klog_new(options);

	for (gsize at = 0, length; at < text->len; at += length) {
		length = rand ? (gsize)g_rand_int_range(rand, 0, 200) : text->len;
		length = MIN(length, text->len - at);
		lab_klog_feed(klog, text->str + at, length);
	}
	g_autoptr(LabLog) log = lab_klog_finish(klog);
	g_autoptr(json_object) json = lab_record_to_json(&lab_log_type, log);

	LAB_EACH (const LabFinding, finding, log->findings) {
		g_assert_true(lab_outcome_is_finding(finding->kind));
		g_assert_cmpstr(finding->title, >, "");
	}
	return g_strdup(lab_json_format(json));
}

static void mutate(GString *text, GRand *rand)
{
	static const char syntax[] = "\n\r\033<>[]():;#+/. 0x\0\xff";

	for (int edits = g_rand_int_range(rand, 1, 60); edits && text->len > 1; edits--) {
		int size = (int)text->len, at = g_rand_int_range(rand, 0, size);
		int from = g_rand_int_range(rand, 0, size), length = g_rand_int_range(rand, 1, 120);

		if (edits % 3 == 0)
			g_string_erase(text, at, MIN(length, size - at));
		else if (edits % 3 == 1)
			g_string_insert_len(text, at, text->str + from, MIN(length, size - from));
		else
			text->str[at] = syntax[from % sizeof(syntax)];
	}
}

static void test_any_split_of_any_mutant_reads_alike(void)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(SEED);
	g_autoptr(LabStrings) names = lab_dir_list(LOGS, NULL);

	g_assert_cmpuint(names->len, >, 20);
	LAB_EACH (const char, name, names) {
		g_autofree char *original = load(name);
		g_autoptr(GString) text = g_string_new(original);

		for (int i = 0; i < MUTANTS; i++, mutate(text, rand)) {
			LabKlogOptions options = { .marker = i % 2 ? NULL : MARKER,
						   .dump_offset =
							   i % 3 == 2 ? (gint64)text->len / 3 : 0 };
			g_autofree char *whole = parse_in_pieces(text, &options, NULL);
			g_autofree char *pieces = parse_in_pieces(text, &options, rand);

			g_assert_cmpstr(whole, ==, pieces);
		}
	}
}

static void test_report_cut_anywhere_is_a_finding(void)
{
	g_autofree char *text = load("arm64-6.12-bug.log");

	for (const char *end = strchr(strstr(text, "cut here"), '\n'); *end; end++) {
		g_autofree char *start = g_strndup(text, end - text);
		g_autoptr(LabLog) log = parse(start, CONSOLE);

		g_assert_cmpuint(log->findings->len, >, 0);
	}
}

static void expect_gap(const char *text, const LabKlogOptions *options, guint findings,
		       const char *reason)
{
	g_autoptr(LabLog) log = parse(text, options);

	g_assert_cmpuint(log->findings->len, ==, findings);
	g_assert_nonnull(log->gap);
	g_assert_nonnull(strstr(log->gap, reason));
	LAB_EACH (const LabFinding, finding, log->findings) {
		g_assert_cmpuint(strlen(finding->text), <=, KLOG_TEXT_LIMIT);
		g_assert_cmpuint(finding->frames->len, <=, KLOG_FRAME_LIMIT);
	}
}

static void test_lost_messages_are_a_gap(void)
{
	expect_gap("<6>[ 1.0] a\n** 12 printk messages dropped **\n", CONSOLE, 0, "line 2");
	expect_gap("** 1 printk messages dropped ** <6>[ 1.0] a\n", CONSOLE, 0, "dropped");
	expect_gap("<4>[ 1.0] Lost 7 message(s)!\n", CONSOLE, 0, "dropped");
	expect_gap("Jan  4 10:00:00 host systemd-journald[9]: Missed 31 kernel messages\n", NULL, 0,
		   "dropped");
}

static void test_bounds_are_a_gap(void)
{
	g_autoptr(GString) many = g_string_new(NULL);
	g_autoptr(GString) deep = g_string_new("Oops: 0002 [#1]\nCall Trace:\n");
	g_autoptr(GString) wordy = g_string_new("WARNING: suspicious RCU usage\n");
	g_autofree char *filler = g_strnfill(KLOG_LINE_LIMIT + 1, 'a');
	g_autofree char *wide = g_strconcat(filler, "\nBUG: next\n", NULL);

	for (int i = 0; i <= MAX(KLOG_FINDING_LIMIT, KLOG_FRAME_LIMIT); i++) {
		g_string_append_printf(many, "WARNING: CPU: 0 PID: 1 at a.c:1 f%d+0x1/0x2\n", i);
		g_string_append(deep, " recurse+0x1/0x2\n");
		g_string_append_printf(wordy, "%.1000s\n", filler);
	}
	expect_gap(many->str, NULL, KLOG_FINDING_LIMIT, "different findings");
	expect_gap(deep->str, NULL, 1, "too long");
	expect_gap(wordy->str, NULL, 1, "too long");
	expect_gap(wide, NULL, 1, "line 1 is longer");
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/robust/any-split-of-any-mutant-reads-alike",
			test_any_split_of_any_mutant_reads_alike);
	g_test_add_func("/robust/report-cut-anywhere-is-a-finding",
			test_report_cut_anywhere_is_a_finding);
	g_test_add_func("/robust/lost-messages-are-a-gap", test_lost_messages_are_a_gap);
	g_test_add_func("/robust/bounds-are-a-gap", test_bounds_are_a_gap);
	return g_test_run();
}
