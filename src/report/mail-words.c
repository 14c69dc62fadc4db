/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the mail calls kernels and cases. */
#include "mail.h"

/* These pieces of labctl's own sentences mean nothing to somebody who does not have the run. */
#define PRIVATE                                                                          \
	" \\(pid \\d+\\)|, CPU \\d+ in 0x[[:xdigit:]]+|(?<=CPU \\d) in 0x[[:xdigit:]]+|" \
	"(?:(?<=got SIG\\w{3}|got SIG\\w{4}|\\w\\))) at 0x[[:xdigit:]]+|"                \
	"; [^;]*(?:--reach|`labctl |`trials`|`measure:`)[^;]*?(?=;|\\.?$)"

const char *mail_for_outsiders(Pool *pool, const char *text)
{
	g_autoptr(GRegex) private = g_regex_new(PRIVATE, G_REGEX_RAW, 0, NULL);

	return report_keep(pool, g_regex_replace_literal(private, text, -1, 0, "", 0, NULL));
}

void mail_paragraph(Page *page, int indent, const char *text)
{
	report_gap(page);
	report_wrap(page, indent, 0, TONE_PLAIN, mail_for_outsiders(page->pool, text));
}

void mail_item(Page *page, const char *text)
{
	report_wrap(page, 2, 2, TONE_PLAIN,
		    report_say(page->pool, "- %s", mail_for_outsiders(page->pool, text)));
}

const char *mail_and(Pool *pool, const LabStrings *names)
{
	GString *text = g_string_new(NULL);

	for (guint i = 0; i < names->len; i++)
		g_string_append_printf(text, "%s%s",
				       !i		  ? "" :
				       i + 1 < names->len ? ", " :
							    " and ",
				       (const char *)names->pdata[i]);
	return report_keep(pool, g_string_free(text, FALSE));
}

const char *mail_names(Pool *pool, json_object *names)
{
	g_autoptr(LabStrings) texts = lab_strings_new();

	if (lab_json_length(names) > MAIL_NAMED)
		return report_list(pool, names, MAIL_NAMED);
	LAB_JSON_EACH (name, names)
		lab_strings_add(texts, json_object_get_string(name), NULL);
	return mail_and(pool, texts);
}

const char *mail_capital(Pool *pool, const char *text)
{
	return *text ? report_say(pool, "%c%s", g_ascii_toupper(*text), text + 1) : "";
}

static gboolean agree(json_object *result, const char *key)
{
	json_object *kernels = AT(result, "kernels");

	return json_object_equal(AT(AT(kernels, "baseline"), key), AT(AT(kernels, "patched"), key));
}

gboolean mail_is_unbuilt(json_object *result, int role)
{
	return IS(report_side_kernel(result, role), "status",
		  lab_build_status_names[LAB_BUILD_COMPILE_FAILED]);
}

gboolean mail_differ_in(json_object *result, const char *key)
{
	LAB_JSON_EACH (difference, AT(result, "differences"))
		if (IS(difference, "key", key))
			return TRUE;
	return FALSE;
}

/* The manifest has each file's hash, which tells two patches of one name apart. */
static gboolean starts_with_baselines(json_object *result)
{
	return g_str_has_prefix(
		TEXT(AT(report_side_kernel(result, PATCHED), "manifest"), "patches"),
		TEXT(AT(report_side_kernel(result, BASELINE), "manifest"), "patches"));
}

json_object *mail_added_patches(json_object *result)
{
	json_object *patched = report_side_kernel(result, PATCHED),
		    *added = json_object_new_array();

	if (!starts_with_baselines(result))
		return added;
	for (guint i = LENGTH(report_side_kernel(result, BASELINE), "subjects");
	     i < LENGTH(patched, "subjects"); i++)
		json_object_array_add(added, json_object_get(ITEM(patched, "subjects", i)));
	return added;
}

const char *mail_change(json_object *report, json_object *result)
{
	json_object *baseline = report_side_kernel(result, BASELINE);
	json_object *patched = report_side_kernel(result, PATCHED);

	/* One of several patched sides has its own name. */
	if (FLAG(report, "aa") || !IS(result, "id", TEXT(result, "group")))
		return NULL;
	if (AT(report, "series"))
		return LENGTH(AT(report, "series"), "subjects") > 1 ? "the series" : "the patch";
	if (!agree(result, "source") || !agree(result, "cmdline") ||
	    mail_differ_in(result, "source_id") || mail_differ_in(result, "side_config"))
		return NULL;
	if (agree(result, "patches") && !mail_differ_in(result, "patches"))
		return !LENGTH(baseline, "revert") && LENGTH(patched, "revert") ? "the revert" :
										  NULL;
	g_autoptr(json_object) added = mail_added_patches(result);

	if (!agree(result, "revert") || mail_differ_in(result, "revert") || !lab_json_length(added))
		return NULL;
	return lab_json_length(added) > 1 ? "the series" : "the patch";
}

const char *mail_side(Pool *pool, json_object *report, json_object *result, int role)
{
	const char *change = mail_change(report, result), *name = report_side_name(result, role);
	json_object *kernel = report_side_kernel(result, role);

	if (change)
		return report_say(pool, "%s %s", role == BASELINE ? "without" : "with", change);
	if (!agree(result, "release") && IS(result, "id", TEXT(result, "group")) &&
	    AT(report_side_kernel(result, BASELINE), "release") &&
	    AT(report_side_kernel(result, PATCHED), "release"))
		return report_say(pool, "on %s", TEXT(kernel, "release"));
	return report_say(pool, "on the %s kernel", name);
}

static const char *name_release(Pool *pool, json_object *kernel)
{
	g_autofree char *source = g_path_get_basename(TEXT(kernel, "source"));
	const char *text = AT(kernel, "release") ?
				   report_say(pool, "Linux %s", TEXT(kernel, "release")) :
				   report_say(pool, "%s", source);

	return g_str_has_prefix(TEXT(kernel, "origin"), "commit ") ?
		       report_say(pool, "%s (%s)", text, TEXT(kernel, "origin")) :
		       text;
}

const char *mail_kernel(Pool *pool, json_object *kernel)
{
	const char *text = name_release(pool, kernel);

	if (FLAG(kernel, "prebuilt"))
		text = report_say(pool, "%s, prebuilt", text);
	if (LENGTH(kernel, "revert"))
		text = report_say(pool, "%s, reverting %s", text,
				  report_list(pool, AT(kernel, "revert"), MAIL_NAMED));
	for (guint i = 0; i < MIN(LENGTH(kernel, "subjects"), MAIL_NAMED); i++)
		text = report_say(pool, "%s, %s\"%s\"", text, i ? "" : "with ",
				  json_object_get_string(ITEM(kernel, "subjects", i)));
	if (LENGTH(kernel, "subjects") > MAIL_NAMED)
		text = report_say(pool, "%s and %u more", text,
				  LENGTH(kernel, "subjects") - MAIL_NAMED);
	if (*TEXT(kernel, "cmdline"))
		text = report_say(pool, "%s, booted with %s", text, TEXT(kernel, "cmdline"));
	return text;
}

const char *mail_scenario_name(json_object *result)
{
	return FLAG(result, "picked") ? "the tests chosen for this change" :
					TEXT(result, "scenario");
}

const char *mail_case_name(Pool *pool, json_object *report, json_object *result, json_object *entry)
{
	const char *name = TEXT(entry, "label");
	gboolean scenarios = FALSE, arches = FALSE;

	LAB_JSON_EACH (other, AT(report, "results")) {
		scenarios |= !IS(other, "scenario", TEXT(result, "scenario"));
		arches |= !IS(other, "arch", TEXT(result, "arch"));
	}
	/* A collection's test has a name that stands alone. */
	if (scenarios && !AT(entry, "test") && !FLAG(result, "picked"))
		name = report_say(pool, "%s/%s", TEXT(result, "scenario"), name);
	if (arches)
		name = report_say(pool, "%s on %s", name, TEXT(result, "arch"));
	return IS(result, "id", TEXT(result, "group")) ?
		       name :
		       report_say(pool, "%s with %s", name, report_side_name(result, PATCHED));
}

const char *mail_lost_pick(Pool *pool, const char *line)
{
	char *test = lab_text_match("(\\S+) was picked, but ", line);

	return test ? report_keep(pool, test) : NULL;
}
