/* SPDX-License-Identifier: GPL-2.0-or-later */
/* KCIDB 5.3: a checkout and a build for each side, and its cases, subtests and metrics as tests. */
#include "formats.h"
#include "page.h"

#define EXCERPT_LIMIT 16384
#define PATH_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-"

/* The side being written. */
typedef struct {
	Pool *pool;
	const char *origin;
	json_object *report;
	json_object *document;
	json_object *result;
	int role;
	json_object *kernel;
	const char *id; /* of both its checkout and its build */
} Side;

/* Leaves out what is empty, as the schema allows no null; the rest may reach any terminal. */
static void set_text(json_object *object, const char *key, const char *text)
{
	g_autofree char *safe = lab_text_terminal(text, -1);

	if (g_utf8_strlen(safe, -1) > EXCERPT_LIMIT)
		*g_utf8_offset_to_pointer(safe, EXCERPT_LIMIT) = '\0';
	if (*safe)
		lab_json_set_text(object, key, safe);
}

static void set_matching(json_object *object, const char *key, const char *text,
			 const char *pattern)
{
	if (g_regex_match_simple(pattern, text, G_REGEX_DOLLAR_ENDONLY, 0))
		set_text(object, key, text);
}

static void copy_keys(json_object *to, json_object *from, const char *const *keys)
{
	for (; *keys; keys++)
		if (AT(from, *keys))
			lab_json_set(to, *keys, json_object_get(AT(from, *keys)));
}

static json_object *add_object(const Side *side, const char *list, const char *id)
{
	json_object *object = report_append_object(AT(side->document, list));

	set_text(object, "id", id);
	set_text(object, "origin", side->origin);
	set_text(object, "start_time", TEXT(side->report, "created"));
	return object;
}

static void add_checkout(const Side *side)
{
	json_object *checkout = add_object(side, "checkouts", side->id);
	json_object *series = AT(side->report, "series");
	json_object *misc = report_add_object(checkout, "misc");

	set_text(checkout, "comment", report_kernel(side->pool, side->result, side->role));
	/* A URL with credentials in it stays here. */
	set_matching(checkout, "git_repository_url", TEXT(series, "repository"),
		     "^https://[\\w.:-]+(/[\\w./~+-]*)?$");
	/*
	 * Results are filed under this commit, so only a kernel that is nothing else may name it.
	 */
	if (side->role == BASELINE && !LENGTH(side->kernel, "patches") &&
	    !LENGTH(side->kernel, "revert") && !LENGTH(side->result, "instrumentation")) {
		set_matching(checkout, "git_commit_hash", TEXT(series, "base"), "^[0-9a-f]{40}$");
		if (AT(checkout, "git_commit_hash"))
			lab_json_set_text(checkout, "patchset_hash", "");
	}
	if (side->role == PATCHED) {
		char *message_id =
			g_strstrip(g_strdelimit(g_strdup(TEXT(series, "message_id")), "<>", ' '));

		set_matching(checkout, "message_id", report_keep(side->pool, message_id),
			     "^[[:graph:]]+@[[:graph:]]+$");
		copy_keys(misc, series, LAB_ARGV("base", "subject", "subjects"));
	}
	set_text(misc, "side", report_side_name(side->result, side->role));
	copy_keys(misc, side->kernel, LAB_ARGV("patches", "revert"));
	copy_keys(misc, side->result, LAB_ARGV("instrumentation"));
}

static void add_build(const Side *side)
{
	json_object *build = add_object(side, "builds", side->id);
	json_object *misc = report_add_object(build, "misc");
	const char *status = TEXT(side->kernel, "status");

	set_text(build, "checkout_id", side->id);
	set_text(build, "architecture", TEXT(side->result, "arch"));
	set_text(build, "compiler", TEXT(AT(side->kernel, "manifest"), "compiler"));
	if (!FLAG(side->kernel, "prebuilt"))
		set_text(build, "config_name",
			 report_say(side->pool, "labctl-%s", TEXT(side->result, "profile")));
	set_text(build, "log_excerpt", TEXT(side->kernel, "problem"));
	set_text(build, "status",
		 g_str_equal(status, lab_build_status_names[LAB_BUILD_OK])	       ? "PASS" :
		 g_str_equal(status, lab_build_status_names[LAB_BUILD_COMPILE_FAILED]) ? "FAIL" :
											 "MISS");
	copy_keys(misc, side->kernel, LAB_ARGV("release", "prebuilt", "build_id", "image_sha256"));
	copy_keys(misc, side->result, LAB_ARGV("matched", "warning", "notes", "instrumentation"));
	if (side->role == PATCHED)
		copy_keys(misc, side->result, LAB_ARGV("new_warnings"));
}

static const char *extend_path(Pool *pool, const char *path, const char *name)
{
	char *part = g_strcanon(g_strdup(*name ? name : "_"), PATH_CHARACTERS, '_');

	return report_say(pool, "%s.%s", path, report_keep(pool, part));
}

/* A nested subtest is named "suite / test". Each level becomes a part of the path. */
static const char *subtest_path(Pool *pool, const char *path, const char *name)
{
	g_auto(GStrv) levels = g_strsplit(*name ? name : "_", " / ", -1);

	for (char **level = levels; *level; level++)
		path = extend_path(pool, path, *level);
	return path;
}

static json_object *add_test(const Side *side, const char *id, const char *path, const char *status)
{
	json_object *test = add_object(side, "tests", id);

	set_text(test, "build_id", side->id);
	set_text(test, "path", path);
	set_text(test, "status", status);
	return test;
}

static const char *verdict_status(const char *verdict)
{
	if (g_strv_contains(LAB_ARGV("regression", "refuted", "failing"), verdict))
		return "FAIL";
	if (g_strv_contains(LAB_ARGV("inconclusive", "error"), verdict))
		return "ERROR";
	return g_str_equal(verdict, "skipped") ? "SKIP" : "PASS";
}

/* The patched side carries the comparison; the baseline only says how its own trials went. */
static const char *case_status(json_object *entry, int role)
{
	json_object *tally = AT(entry, report_roles[role]);

	if (!json_object_object_length(AT(tally, "outcomes")))
		return "MISS";
	if (role == PATCHED)
		return verdict_status(report_case_tone(entry));
	return INT(tally, "bad")     ? "FAIL" :
	       INT(tally, "unknown") ? "ERROR" :
	       INT(tally, "good")    ? "PASS" :
				       "SKIP";
}

static const char *subtest_status(json_object *counts)
{
	if (AT(counts, "fail") || AT(counts, "timeout"))
		return "FAIL";
	if (AT(counts, "error"))
		return "ERROR";
	if (AT(counts, "missing") || !json_object_object_length(counts))
		return "MISS";
	return AT(counts, "ok") || AT(counts, "xfail") ? "PASS" : "SKIP";
}

static void add_metric(const Side *side, const char *id, const char *path, json_object *metric)
{
	gboolean judged = side->role == PATCHED && FLAG(metric, "judged");
	gboolean counted = report_counts_instructions(metric);

	if (!AT(metric, report_roles[side->role]))
		return;
	path = extend_path(side->pool, extend_path(side->pool, path, TEXT(metric, "clock")),
			   TEXT(metric, "name"));
	json_object *test =
		add_test(side, id, path, judged ? verdict_status(TEXT(metric, "verdict")) : "DONE");
	json_object *number = report_add_object(test, "number");
	json_object *misc = report_add_object(test, "misc");

	lab_json_set_number(number, "value", NUMBER(metric, report_roles[side->role]));
	set_text(number, "unit", counted ? "instructions" : TEXT(metric, "unit"));
	copy_keys(misc, metric, LAB_ARGV("clock", "accel", "higher"));
	if (judged)
		copy_keys(misc, metric,
			  LAB_ARGV("verdict", "baseline", "change", "interval", "threshold",
				   "detectable"));
}

static void add_case(const Side *side, guint index)
{
	Pool *pool = side->pool;
	json_object *entry = ITEM(side->result, "cases", index);
	json_object *tally = AT(entry, report_roles[side->role]);
	const char *id = report_say(pool, "%s/%u", side->id, index);
	const char *path =
		extend_path(pool, extend_path(pool, "labctl", TEXT(side->result, "scenario")),
			    TEXT(entry, "label"));
	json_object *test = add_test(side, id, path, case_status(entry, side->role));
	json_object *misc = report_add_object(test, "misc");

	set_text(test, "comment",
		 side->role == PATCHED ? TEXT(entry, "reason") :
					 report_outcomes(pool, AT(tally, "outcomes")));
	set_text(report_add_object(test, "environment"), "comment",
		 report_say(pool, "%s, %s: %s", TEXT(side->result, "emulator"),
			    TEXT(side->result, "accel"),
			    report_machine(pool, AT(entry, "machine"))));
	LAB_JSON_EACH (finding, AT(tally, "findings"))
		if (!AT(test, "log_excerpt") && !report_finding_is_minor(finding))
			set_text(test, "log_excerpt", TEXT(finding, "text"));
	copy_keys(misc, tally, LAB_ARGV("outcomes"));
	copy_keys(misc, entry, LAB_ARGV("label", "params"));
	if (side->role == PATCHED)
		copy_keys(misc, entry, LAB_ARGV("verdict", "claim", "claim_verdict"));
	for (guint i = 0; i < LENGTH(entry, "subtests"); i++) {
		json_object *subtest = ITEM(entry, "subtests", i);

		set_text(add_test(side, report_say(pool, "%s/subtest%u", id, i),
				  subtest_path(pool, path, json_object_get_string(subtest)),
				  subtest_status(AT(report_subtest_result(subtest),
						    report_roles[side->role]))),
			 "comment", json_object_get_string(subtest));
	}
	for (guint i = 0; i < LENGTH(entry, "metrics"); i++)
		add_metric(side, report_say(pool, "%s/metric%u", id, i), path,
			   ITEM(entry, "metrics", i));
}

/* What kept the run from passing may belong to no case: an interruption, or an uncompiled file. */
static void add_run(const Side *side)
{
	json_object *report = side->report;

	if (FLAG(report, "finished") && !LENGTH(report, "failures") &&
	    !LENGTH(report, "uncompiled"))
		return;
	json_object *test =
		add_test(side, report_say(side->pool, "%s/run", side->id), "labctl", "MISS");

	set_text(test, "comment", report_list(side->pool, AT(report, "notes"), G_MAXUINT));
}

static void add_side(Side *side, json_object *result, int role, guint number)
{
	side->result = result;
	side->role = role;
	side->kernel = AT(AT(result, "kernels"), report_roles[role]);
	side->id = report_say(side->pool, "%s:%s/%s/%u", side->origin, TEXT(side->report, "id"),
			      TEXT(result, "group"), number);
	add_checkout(side);
	add_build(side);
	for (guint i = 0; i < LENGTH(result, "cases"); i++)
		add_case(side, i);
	if (role == PATCHED)
		add_run(side);
}

char *report_as_kcidb(const Rendering *rendering)
{
	g_autoptr(Pool) pool = lab_strings_new();
	g_autoptr(GPtrArray) groups = report_groups(rendering->report);
	g_autoptr(json_object) document = json_object_new_object();
	json_object *version = report_add_object(document, "version");
	Side side = {
		.pool = pool,
		.origin = rendering->style.origin ?: "labctl",
		.report = rendering->report,
		.document = document,
	};

	lab_json_set_int(version, "major", 5);
	lab_json_set_int(version, "minor", 3);
	report_add_array(document, "checkouts");
	report_add_array(document, "builds");
	report_add_array(document, "tests");
	LAB_EACH (const GPtrArray, results, groups) {
		add_side(&side, results->pdata[0], BASELINE, 0);
		for (guint i = 0; i < results->len; i++)
			add_side(&side, results->pdata[i], PATCHED, i + 1);
	}
	return report_json_document(document);
}
