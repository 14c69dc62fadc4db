/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The mail's account of the kernels, their logs and the guests. Each is described once. */
#include "mail.h"

/* Findings that no case's story has, as they count against no case. Each title is told once. */
static void add_asides(Pool *pool, LabStrings *asides, LabStrings *titles, json_object *entry,
		       const char *name)
{
	LAB_JSON_EACH (finding, AT(AT(entry, "patched"), "findings")) {
		const char *why =
			FLAG(finding, "shared") ?
				"at boot, on both kernels" :
			FLAG(finding, "ignored") ?
				"which the test ignores" :
			IS(entry, "verdict", "failing") ?
				report_say(pool, "in %s, which fails on both kernels", name) :
				NULL;

		if (!why || asides->len >= MAIL_NAMED ||
		    lab_strings_contain(titles, TEXT(finding, "title")))
			continue;
		lab_strings_add(titles, TEXT(finding, "title"), NULL);
		lab_strings_addf(asides, "\"%s\" (%s)", TEXT(finding, "title"), why);
	}
}

/* Where not all are clean. */
static const char *describe_logs(Pool *pool, guint logs, guint clean, guint findings)
{
	if (!clean)
		return findings ? "the kernel log was never clean." :
				  "the kernel logs name no fault, but are incomplete or tainted.";
	return report_say(
		pool, "the kernel log was clean in %u of %u runs.%s", clean, logs,
		findings ? "" : " The other logs name no fault, but are incomplete or tainted.");
}

void mail_write_logs(Page *page, json_object *report)
{
	Pool *pool = page->pool;
	g_autoptr(LabStrings) asides = lab_strings_new(), sides = lab_strings_new();
	g_autoptr(LabStrings) titles = lab_strings_new();
	guint logs[LAB_SIDES] = { 0 }, clean[LAB_SIDES] = { 0 }, findings[LAB_SIDES] = { 0 };

	LAB_JSON_EACH (result, AT(report, "results")) {
		lab_strings_add_unique(sides, mail_side(pool, report, result, PATCHED));
		LAB_JSON_EACH (entry, AT(result, "cases")) {
			add_asides(pool, asides, titles, entry,
				   mail_case_name(pool, report, result, entry));
			for (int role = BASELINE; role <= PATCHED; role++) {
				findings[role] += LENGTH(AT(entry, report_roles[role]), "findings");
				logs[role] += INT(AT(entry, report_roles[role]), "logs");
				clean[role] += INT(AT(entry, report_roles[role]), "clean_logs");
			}
		}
	}
	if (!logs[PATCHED])
		return;
	const char *where = sides->len == 1 ? sides->pdata[0] : "on the patched kernels";
	const char *text = "The kernel log stayed clean in every run.";

	if (clean[PATCHED] == logs[PATCHED] && findings[PATCHED])
		text = report_say(pool, "%s, the kernel log was not clean in some runs.",
				  mail_capital(pool, where));
	else if (clean[PATCHED] < logs[PATCHED])
		text = report_say(
			pool, "%s, %s", mail_capital(pool, where),
			describe_logs(pool, logs[PATCHED], clean[PATCHED], findings[PATCHED]));
	else if (clean[BASELINE] < logs[BASELINE] || findings[BASELINE])
		text = report_say(pool, "%s, the kernel log stayed clean in every run.",
				  mail_capital(pool, where));
	if (asides->len)
		text = report_say(pool, "%s It has %s.", text, mail_and(pool, asides));
	mail_paragraph(page, 0, text);
}

/* For kernels that the opening has not named. */
static const char *describe_sides(Pool *pool, json_object *result)
{
	return report_say(pool, "The %s kernel is %s. The %s kernel is %s.",
			  report_side_name(result, BASELINE),
			  mail_kernel(pool, report_side_kernel(result, BASELINE)),
			  report_side_name(result, PATCHED),
			  mail_kernel(pool, report_side_kernel(result, PATCHED)));
}

/* Two trees or two patches may well have one version or one subject. NULL if neither differs. */
static const char *describe_sources(Pool *pool, json_object *result)
{
	g_autoptr(json_object) added = mail_added_patches(result);
	g_autofree char *old =
		g_path_get_basename(TEXT(report_side_kernel(result, BASELINE), "source"));
	g_autofree char *new =
		g_path_get_basename(TEXT(report_side_kernel(result, PATCHED), "source"));

	if (mail_differ_in(result, "source_id"))
		return g_str_equal(old, new) ?
			       "Their sources differ." :
			       report_say(pool, "Their sources differ: %s and %s.", old, new);
	return mail_differ_in(result, "patches") && !lab_json_length(added) ?
		       "Their patches differ." :
		       NULL;
}

static const char *describe_match(Pool *pool, json_object *result, const char *change)
{
	g_autoptr(json_object) options = json_object_new_array();

	LAB_JSON_EACH (difference, AT(result, "differences"))
		if (IS(difference, "kind", "config"))
			report_append_text(options, "%s (%s -> %s)", TEXT(difference, "key"),
					   TEXT(difference, "baseline"),
					   TEXT(difference, "patched"));
	if (lab_json_length(options))
		return report_say(pool, "Their configurations differ in %s.",
				  report_list(pool, options, MAIL_NAMED));
	if (!FLAG(result, "matched"))
		return NULL;
	return change ? report_say(pool, "They differ only in %s.", change) :
			"They have the same configuration.";
}

static const char *describe_checkers(Pool *pool, json_object *kernel)
{
	g_autoptr(LabStrings) names = lab_strings_new();

	LAB_JSON_EACH (name, AT(kernel, "checkers"))
		lab_strings_add(names, json_object_get_string(name), NULL);
	if (!AT(kernel, "checkers"))
		return "";
	return names->len ? report_say(pool, ", with %s", mail_and(pool, names)) :
			    ", without KASAN or lockdep";
}

static const char *describe_pair(Pool *pool, json_object *report, json_object *result,
				 gboolean named)
{
	g_autoptr(LabStrings) sentences = lab_strings_new();
	json_object *kernel = report_side_kernel(result, PATCHED);
	json_object *manifest = AT(report_side_kernel(result, BASELINE), "manifest");
	const char *origin = TEXT(report_side_kernel(result, BASELINE), "origin");
	const char *change = mail_change(report, result);
	gboolean alike = json_object_equal(AT(kernel, "checkers"),
					   AT(report_side_kernel(result, BASELINE), "checkers"));

	lab_strings_addf(sentences, "%s kernels%s%s%s%s%s.", TEXT(result, "arch"),
			 change && *origin && !g_str_has_prefix(origin, "commit ") ? " from " : "",
			 change && !g_str_has_prefix(origin, "commit ") ? origin : "",
			 AT(manifest, "compiler") ? ", built by " : "", TEXT(manifest, "compiler"),
			 alike ? describe_checkers(pool, kernel) : "");
	for (int role = BASELINE; !alike && role <= PATCHED; role++)
		if (AT(report_side_kernel(result, role), "checkers"))
			lab_strings_addf(sentences, "The %s kernel ran%s.",
					 report_side_name(result, role),
					 describe_checkers(pool, report_side_kernel(result, role)) +
						 strlen(","));
	if (!named)
		lab_strings_add(sentences, describe_sides(pool, result),
				describe_sources(pool, result), NULL);
	lab_strings_add(sentences, describe_match(pool, result, change), NULL);
	for (int role = BASELINE; role <= PATCHED; role++)
		if (mail_is_unbuilt(result, role))
			lab_strings_addf(sentences, "The %s kernel did not build.",
					 report_side_name(result, role));
	return report_keep(pool, lab_strings_join(sentences, " "));
}

static const char *describe_guest(Pool *pool, json_object *result, json_object *entry)
{
	/* The instruction clock is the emulator's, even on a host with KVM. */
	json_object *trial = ITEM(AT(entry, "patched"), "trials", 0);

	return report_say(pool, "%s %s guests %s: %s.", TEXT(result, "emulator"),
			  TEXT(result, "arch"),
			  IS(trial, "accel", "kvm") ? "under KVM" : "in software emulation",
			  report_machine(pool, AT(entry, "machine")));
}

/* `users` holds, for each of `lines`, the names of what it is true of. */
static void add_line(LabStrings *lines, GPtrArray *users, const char *line, const char *user)
{
	guint index;

	if (!g_ptr_array_find_with_equal_func(lines, line, g_str_equal, &index)) {
		index = lines->len;
		lab_strings_add(lines, line, NULL);
		g_ptr_array_add(users, lab_strings_new());
	}
	lab_strings_add_unique(users->pdata[index], user);
}

static void write_lines(Page *page, LabStrings *lines, GPtrArray *users)
{
	for (guint i = 0; i < lines->len; i++) {
		g_autoptr(json_object) names = lab_json_strings(users->pdata[i]);
		gboolean of_all = TRUE;

		LAB_EACH (const LabStrings, others, users)
			LAB_EACH (const char, name, others)
				of_all &= lab_strings_contain(users->pdata[i], name);
		mail_item(page, of_all ? lines->pdata[i] :
					 report_say(page->pool, "For %s: %s",
						    mail_names(page->pool, names),
						    (const char *)lines->pdata[i]));
	}
	g_ptr_array_set_size(lines, 0);
	g_ptr_array_set_size(users, 0);
}

static gboolean has_one_machine(Pool *pool, json_object *result)
{
	const char *first = report_machine(pool, AT(ITEM(result, "cases", 0), "machine"));

	LAB_JSON_EACH (entry, AT(result, "cases"))
		if (!g_str_equal(first, report_machine(pool, AT(entry, "machine"))))
			return FALSE;
	return TRUE;
}

void mail_write_setup(Page *page, json_object *report, gboolean named)
{
	Pool *pool = page->pool;
	g_autoptr(LabStrings) lines = lab_strings_new(), disclosures = lab_strings_new();
	g_autoptr(GPtrArray) users =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);

	if (!LENGTH(report, "results"))
		return;
	mail_paragraph(page, 0, "The set-up:");
	report_gap(page);
	LAB_JSON_EACH (result, AT(report, "results")) {
		add_line(lines, users, describe_pair(pool, report, result, named),
			 mail_scenario_name(result));
		report_add_disclosures(disclosures, result);
	}
	write_lines(page, lines, users);
	LAB_EACH (const char, line, disclosures)
		if (!mail_lost_pick(pool, line))
			mail_item(page, line);
	LAB_JSON_EACH (result, AT(report, "results")) {
		gboolean alike = LENGTH(result, "cases") && has_one_machine(pool, result);

		LAB_JSON_EACH (entry, AT(result, "cases"))
			if (LENGTH(AT(entry, "patched"), "trials"))
				add_line(lines, users, describe_guest(pool, result, entry),
					 alike ? mail_scenario_name(result) : TEXT(entry, "label"));
	}
	write_lines(page, lines, users);
}
