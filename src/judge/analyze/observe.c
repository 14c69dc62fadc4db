/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Everything that a trial printed, read line by line. */
#include "observe.h"

#define QUOTED_LINES 3

char *lab_output_name(const char *text)
{
	g_autofree char *copy = g_strstrip(g_strdup(text));

	return g_utf8_substring(copy, 0, MIN(g_utf8_strlen(copy, -1), LAB_NAME_LIMIT));
}

static void read_declined(LabObservation *seen, const char *line)
{
	static const char word[] = "INCONCLUSIVE";

	if (seen->declined || !g_str_has_prefix(line, word) || g_ascii_isalnum(line[strlen(word)]))
		return;
	line += strlen(word);
	line += strspn(line, ": \t");
	seen->declined = lab_output_name(*line ? line : "the program gave no reason");
}

/* Where a stream comes from decides what is read in it. */
typedef enum {
	FROM_OUTPUT,
	FROM_ERRORS,
	FROM_KERNEL,
} Source;

/* A check that fails more often than on the baseline is news, so its repeats are numbered. */
static void add_failed_check(LabObservation *seen, GHashTable *counts, char *taken)
{
	guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, taken)) + 1;
	g_autofree char *name =
		count > 1 ? g_strdup_printf("%s (%u)", taken, count) : g_strdup(taken);

	g_hash_table_insert(counts, taken, GUINT_TO_POINTER(count));
	if (seen->failed_checks->len < LAB_CHECK_LIMIT)
		lab_strings_add_unique(seen->failed_checks, name);
	else if (!seen->declined)
		seen->declined = g_strdup_printf(
			"more than %d of its checks failed; split the case", LAB_CHECK_LIMIT);
}

static void read_other(LabObservation *seen, const char *line, gboolean from_script)
{
	g_autofree char *hint = lab_line_hint(line);

	if (hint && seen->hints->len < LAB_CHECK_LIMIT)
		lab_strings_add_unique(seen->hints, hint);
	if (from_script && !seen->shell_error && lab_is_shell_error(line))
		seen->shell_error = lab_output_name(line);
}

/* What one run printed to one stream. `sampler` is NULL if its figures do not count. */
static void read_lines(LabObservation *seen, Source source, LabSampler *sampler, const char *text,
		       gsize length)
{
	g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	LabKtap *ktap = lab_ktap_new();

	for (gsize at = 0, size; at < length; at += size + 1) {
		const char *end = memchr(text + at, '\n', length - at);

		size = end ? (gsize)(end - text) - at : length - at;
		if (!size)
			continue;
		g_autofree char *raw =
			g_strchomp(g_utf8_make_valid(text + at, (gssize)MIN(size, LAB_LINE_LIMIT)));
		g_autofree char *line = g_strdup(raw);

		lab_line_undress(line);
		/* A test runner passes its tests' lines on as comments. */
		const char *bare = line + strspn(line, "# \t");
		LabLineKind kind = lab_ktap_line(ktap, line);
		char *check = kind == LAB_LINE_STRAY_FAILURE ? lab_output_name(bare) :
							       lab_ltp_line(seen, bare);

		if (check)
			add_failed_check(seen, counts, check);
		else if (kind == LAB_LINE_OTHER)
			read_other(seen, bare, source != FROM_KERNEL);
		if (source != FROM_KERNEL)
			read_declined(seen, bare);
		if (sampler)
			lab_sampler_line(sampler, raw, bare);
		seen->unmeasured |= source != FROM_KERNEL && lab_is_metric_line(bare);
	}
	gboolean whole = lab_ktap_finish(ktap, seen);

	seen->ktap_whole |= whole && source != FROM_KERNEL;
}

static void read_stream(LabObservation *seen, Source source, LabSampler *sampler, LabStream stream)
{
	const GPtrArray *repeats = seen->trial->repeats;
	const char *text = stream.data ?: "";
	gsize start = 0;

	for (guint i = 0; i < repeats->len; i++) {
		const LabRepeat *repeat = repeats->pdata[i];
		gsize end = CLAMP(source == FROM_OUTPUT ? repeat->output_end : repeat->error_end,
				  (gint64)start, (gint64)stream.length);

		if (seen->trial->end == LAB_END_FINISHED && i + 1 == repeats->len)
			end = stream.length;
		read_lines(seen, source, repeat->warmup ? NULL : sampler, text + start,
			   end - start);
		start = end;
	}
	read_lines(seen, source, NULL, text + start, stream.length - start);
}

/* A stream that is no part of the case. Its failed subtests are among its failed checks. */
static LabObservation *read_apart(Source source, LabStream stream)
{
	LabObservation *tests = lab_observation_new();

	read_lines(tests, source, NULL, stream.data, stream.length);
	LAB_EACH (const LabSubtest, subtest, tests->subtests)
		if (lab_subtest_failed(subtest->status))
			lab_strings_add(tests->failed_checks, subtest->name, NULL);
	return tests;
}

/*
 * A test that the kernel ran as it booted is no part of the case. Its failure becomes a finding at
 * boot, which the two sides may share and a scenario may ignore.
 */
static void read_boot_tests(LabObservation *seen, LabStream boot)
{
	g_autoptr(LabObservation) tests = read_apart(FROM_KERNEL, boot);
	guint added = 0;

	lab_strings_extend(seen->hints, tests->hints);
	LAB_EACH (const char, name, tests->failed_checks) {
		LabFinding *finding = lab_finding_new();

		finding->kind = LAB_OUTCOME_WARNING;
		finding->title = g_strconcat("failed kernel test: ", name, NULL);
		finding->phase = LAB_PHASE_BOOT;
		finding->count = 1;
		finding->consequence = added > 0;
		g_ptr_array_insert(seen->log->findings, (int)added++, finding);
	}
}

/* Set-up's results are not the case's, but the two sides must not differ in them. */
static void read_setup(LabObservation *seen, LabStream setup)
{
	g_autoptr(LabObservation) tests = read_apart(FROM_OUTPUT, setup);

	lab_strings_extend(seen->hints, tests->failed_checks);
	lab_strings_extend(seen->hints, tests->hints);
	seen->shell_error = g_strdup(tests->shell_error);
}

/* The last few lines that are not blank, or NULL. */
static char *last_lines(LabStream stream)
{
	gsize length = MIN(stream.length, LAB_LINE_LIMIT);
	g_autofree char *text =
		length ? g_utf8_make_valid(stream.data + stream.length - length, (gssize)length) :
			 g_strdup("");
	g_auto(GStrv) all = g_strsplit(text, "\n", -1);
	g_autoptr(LabStrings) lines = lab_strings_new();

	for (guint i = g_strv_length(all); i-- && lines->len < QUOTED_LINES;) {
		lab_line_undress(all[i]);
		if (*g_strstrip(all[i]))
			g_ptr_array_insert(lines, 0, lab_output_name(all[i]));
	}
	return lines->len ? lab_strings_join(lines, "\n") : NULL;
}

LabObservation *lab_observe(const LabCase *spec, LabTrial *trial, LabLog *log,
			    const LabOutput *output)
{
	LabObservation *seen = lab_observation_new();
	LabSampler *sampler = spec->measure && trial->end == LAB_END_FINISHED ?
				      lab_sampler_new(spec->measure) :
				      NULL;

	seen->trial = trial;
	seen->log = log ?: lab_log_new();
	seen->expect = lab_expect_copy(spec->expect);
	read_boot_tests(seen, output->kernel_boot);
	LAB_EACH (LabFinding, finding, seen->log->findings)
		finding->ignored = lab_finding_is_ignored(finding, spec->ignore);
	read_setup(seen, output->setup);
	read_stream(seen, FROM_OUTPUT, sampler, output->out);
	read_stream(seen, FROM_ERRORS, sampler, output->err);
	read_lines(seen, FROM_KERNEL, NULL, output->kernel.data, output->kernel.length);
	if (sampler)
		lab_sampler_finish(sampler, seen);
	seen->unmeasured &= !spec->measure;
	seen->booted_again = spec->then && trial->repeats->len > 1;
	seen->last_errors =
		last_lines(trial->phase == LAB_PHASE_SETUP ? output->setup : output->err);
	lab_observation_conclude(seen, spec);
	if (seen->outcome == LAB_OUTCOME_FAIL && !seen->subtests->len)
		seen->last_output = last_lines(output->out);
	return seen;
}
