/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Bounded excerpts of a trial's logs, which open at the line that matters. */
#include "log.h"
#include "markup.h"

#define LEAD_LINES 6	 /* shown before that line */
#define SHOWN_LINES 60	 /* shown from there */
#define FOLDED_LINES 200 /* folded away on either side */
#define TAIL_LINES 16	 /* few enough that the last is in sight without scrolling */
#define LINE_BYTES 400
#define LINKED_TRIALS 10

const TrialLog report_trial_logs[] = {
	{ LAB_FILE_CONSOLE, "console" },
	{ LAB_FILE_STDOUT, "output" },
	{ LAB_FILE_STDERR, "error output" },
	{ LAB_FILE_SETUP, "set-up output" },
	{ 0 },
};

static void write_lines(Markup *html, const Log *log, guint from, guint to)
{
	report_put(html, "<pre class=\"log\">");
	for (guint i = from; i < to; i++) {
		gssize length;
		const char *line = report_log_line(log, i, &length);
		g_autofree char *text = lab_text_terminal(line, MIN(length, LINE_BYTES));
		const char *cut = length > LINE_BYTES ? " [...]" : "";

		if (i >= log->marked && i < log->marked_end)
			report_put(html, "<mark>%s%s</mark>\n", text, cut);
		else
			report_put(html, "%s%s\n", text, cut);
	}
	report_put(html, "</pre>\n");
}

static void write_folded(Markup *html, const Log *log, guint from, guint to)
{
	if (from >= to)
		return;
	report_put(html, "<details class=\"faint\"><summary>Lines %u to %u</summary>\n", from + 1,
		   to);
	write_lines(html, log, from, to);
	report_put(html, "</details>\n");
}

static guint back(guint line, guint count)
{
	return line - MIN(line, count);
}

static void write_excerpt(Markup *html, const Log *log, guint from)
{
	guint to = MIN(from + SHOWN_LINES, log->lines);
	gsize before = html->out->len;

	if (html->log_budget <= 0) {
		report_put(html, "<p class=\"faint\">This page has no room for more logs.</p>\n");
		return;
	}
	write_folded(html, log, back(from, FOLDED_LINES), from);
	write_lines(html, log, from, to);
	write_folded(html, log, to, MIN(to + FOLDED_LINES, log->lines));
	html->log_budget -= (gssize)(html->out->len - before);
}

static void write_other_trials(Markup *html, const ShownTrial *shown, const char *file)
{
	guint count = 0;

	LAB_EACH (json_object, trial, shown->trials) {
		const char *path =
			trial == shown->trial ? NULL : report_html_log_path(html, trial, file);

		if (!path || ++count > LINKED_TRIALS)
			continue;
		report_put(html, "%s<span class=\"name\">", count > 1 ? " " : " Other trials: ");
		report_put_link(html, path, report_html_trial_name(html, trial));
		report_put(html, " (%s)</span>", TEXT(trial, "outcome"));
	}
	if (count > LINKED_TRIALS)
		report_put(html, " and %u more in the list of trials.", count - LINKED_TRIALS);
}

/* KUnit's results are in the console, where the kernel's other talk of failure is harmless. */
static void mark_failure(Log *log, const ShownTrial *shown, gboolean console)
{
	if ((console && report_log_mark_finding(log, shown->finding)) || !shown->unexpected ||
	    (shown->subtest && report_log_mark_subtest(log, shown->subtest)))
		return;
	if (console)
		report_log_mark_subtest(log, NULL);
	else
		report_log_mark_failure(log);
}

/* Where to open a log: at its mark, or else the dump of a hang, or else its end. */
static guint first_line(const Log *log, gsize dump)
{
	if (log->marked_end)
		return back(log->marked, LEAD_LINES);
	for (guint i = 0; dump && i < log->lines; i++)
		if (g_array_index(log->starts, gsize, i) >= dump)
			return back(i, TAIL_LINES);
	return back(log->lines, TAIL_LINES);
}

static void write_log(Markup *html, const ShownTrial *shown, const TrialLog *kind, Log *log)
{
	json_object *trial = shown->trial;
	gboolean console = g_str_equal(kind->file, LAB_FILE_CONSOLE);
	gboolean expected = report_finding_is_expected(shown->finding);

	mark_failure(log, shown, console);
	/* With no line to point at, the end of the output is the best hint. */
	gboolean open = log->marked_end ? !(console && expected) :
					  shown->unexpected && !shown->finding &&
						  g_str_equal(kind->file, LAB_FILE_STDOUT);

	report_put(html, "<details class=\"console%s\"%s><summary>The %s of ",
		   console && expected ? " expected" : "", open ? " open" : "", kind->name);
	report_put_names(html, report_html_trial_name(html, trial));
	report_put(html, " (%s%s)</summary>\n", TEXT(trial, "outcome"),
		   expected && !shown->unexpected ? ", expected" : "");
	write_excerpt(html, log, first_line(log, console ? INT(trial, "dump_offset") : 0));
	report_put(html, "<small>");
	report_put_link(html, report_say(html->pool, "%s/%s", TEXT(trial, "id"), kind->file),
			"The whole log");
	report_put(html, " has %s.", report_count(html->pool, log->lines, "line"));
	write_other_trials(html, shown, kind->file);
	report_put(html, "</small></details>\n");
}

static void write_absence(Markup *html, const ShownTrial *shown, const TrialLog *kind,
			  gboolean exists)
{
	report_put(html, "<p class=\"faint silent\">The %s of ", kind->name);
	report_put_names(html, report_html_trial_name(html, shown->trial));
	report_put(html, " (%s) is %s.", TEXT(shown->trial, "outcome"),
		   exists ? "empty" : "not in the run's folder");
	write_other_trials(html, shown, kind->file);
	report_put(html, "</p>\n");
}

void report_html_trial_logs(Markup *html, const ShownTrial *shown)
{
	for (const TrialLog *kind = report_trial_logs; kind->file; kind++) {
		g_auto(Log) log = { 0 };
		gboolean exists = report_log_open(&log, html->folder, shown->trial, kind->file);

		if (log.lines)
			write_log(html, shown, kind, &log);
		else if (g_str_equal(kind->file, LAB_FILE_STDOUT) &&
			 (exists || !IS(shown->trial, "outcome", "skip")))
			write_absence(html, shown, kind, exists);
	}
}
