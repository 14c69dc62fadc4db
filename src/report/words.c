/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "words.h"

#define NAMED_PATCHES 4
#define NAMED_SIGNALS 3

Tone report_tone(const char *verdict)
{
	if (g_strv_contains(LAB_ARGV("pass", "fixed", "enabled", "improved", "unchanged"), verdict))
		return TONE_GOOD;
	if (g_strv_contains(LAB_ARGV("regression", "refuted", "error"), verdict))
		return TONE_BAD;
	if (g_strv_contains(LAB_ARGV("inconclusive", "failing", "accepted"), verdict))
		return TONE_UNSURE;
	return TONE_FAINT;
}

const char *lab_report_tone(const char *verdict)
{
	static const char *const classes[] = {
		[TONE_FAINT] = "none",
		[TONE_GOOD] = "good",
		[TONE_BAD] = "bad",
		[TONE_UNSURE] = "unsure",
	};

	return classes[report_tone(verdict)];
}

const char *report_side_name(json_object *result, int role)
{
	return TEXT(AT(result, "sides"), report_roles[role]);
}

json_object *report_side_kernel(json_object *result, int role)
{
	return AT(AT(result, "kernels"), report_roles[role]);
}

const char *report_title(Pool *pool, json_object *result)
{
	return report_say(pool, "%s on %s, profile %s", TEXT(result, "scenario"),
			  TEXT(result, "arch"), TEXT(result, "profile"));
}

const char *report_kernel(Pool *pool, json_object *result, int role)
{
	json_object *kernel = report_side_kernel(result, role);
	const char *text = TEXT(kernel, "source");

	if (AT(kernel, "release"))
		text = report_say(pool, "%s from %s", TEXT(kernel, "release"), text);
	if (FLAG(kernel, "prebuilt"))
		text = report_say(pool, "%s, prebuilt", text);
	if (LENGTH(kernel, "revert"))
		text = report_say(pool, "%s, reverting %s", text,
				  report_list(pool, AT(kernel, "revert"), NAMED_PATCHES));
	if (LENGTH(kernel, "patches"))
		text = report_say(pool, "%s, with %s", text,
				  report_list(pool, AT(kernel, "patches"), NAMED_PATCHES));
	if (*TEXT(kernel, "cmdline"))
		text = report_say(pool, "%s, booted with %s", text, TEXT(kernel, "cmdline"));
	if (!IS(kernel, "status", lab_build_status_names[LAB_BUILD_OK]))
		text = report_say(pool, "%s (not built)", text);
	return text;
}

const char *report_accelerator(Pool *pool, json_object *result)
{
	const char *name = IS(result, "accel", "kvm") ? "KVM" : "TCG (software emulation)";
	const char *reason = TEXT(result, "accel_reason");

	return report_say(pool, "%s%s%s", name, *reason ? ": " : "", reason);
}

const char *report_last_words(Pool *pool, json_object *trial)
{
	g_autofree char *failure = lab_text_match("^(FAIL\\b.*)", TEXT(trial, "stdout"));

	if (!AT(trial, "stderr"))
		return failure ? report_say(pool, "%s", failure) : TEXT(trial, "stdout");
	return report_say(pool, "%s%s%s", TEXT(trial, "stderr"), failure ? "\n" : "",
			  failure ?: "");
}

const char *report_machine(Pool *pool, json_object *machine)
{
	g_autoptr(LabStrings) parts = lab_strings_new();
	gint64 page_size = lab_json_get_int(machine, "page_size");

	lab_strings_add(parts, report_count(pool, INT(machine, "cpus"), "vCPU"),
			report_keep(pool, lab_format_size(lab_json_get_int(machine, "memory"))),
			NULL);
	if (AT(machine, "cpu"))
		lab_strings_add(parts, TEXT(machine, "cpu"), NULL);
	if (INT(machine, "numa_nodes"))
		lab_strings_add(parts, report_count(pool, INT(machine, "numa_nodes"), "NUMA node"),
				NULL);
	if (page_size)
		lab_strings_addf(parts, "%s pages", report_keep(pool, lab_format_size(page_size)));
	if (AT(machine, "mmu"))
		lab_strings_addf(parts, "%s MMU", TEXT(machine, "mmu"));
	if (FLAG(machine, "iommu"))
		lab_strings_add(parts, "IOMMU", NULL);
	LAB_JSON_EACH (device, AT(machine, "devices"))
		lab_strings_addf(parts, "%s%s%s", TEXT(device, "type"),
				 AT(device, "bind") ? " bound to " : "", TEXT(device, "bind"));
	LAB_JSON_EACH (disk, AT(machine, "scratch"))
		lab_strings_addf(parts, "%s %s disk",
				 report_keep(pool, lab_format_size(lab_json_get_int(disk, "size"))),
				 TEXT(disk, "bus"));
	LAB_JSON_EACH (option, AT(machine, "options"))
		lab_strings_add(parts, json_object_get_string(option), NULL);
	if (*TEXT(machine, "cmdline"))
		lab_strings_addf(parts, "booted with %s", TEXT(machine, "cmdline"));
	return report_keep(pool, lab_strings_join(parts, ", "));
}

static int sum(json_object *counts)
{
	int total = 0;

	json_object_object_foreach(counts, name, count) total +=
		name ? json_object_get_int(count) : 0;
	return total;
}

const char *report_outcomes(Pool *pool, json_object *counts)
{
	g_autoptr(LabStrings) parts = lab_strings_new();

	json_object_object_foreach(counts, name, count)
		lab_strings_addf(parts, "%s %d/%d", name, json_object_get_int(count), sum(counts));
	return parts->len ? report_keep(pool, lab_strings_join(parts, ", ")) : "not run";
}

gboolean report_claim_decides(json_object *entry)
{
	return !IS(entry, "effect", "pass") && IS(entry, "claim_verdict", TEXT(entry, "effect")) &&
	       !IS(entry, "verdict", TEXT(entry, "effect"));
}

const char *report_case_verdict(Pool *pool, json_object *entry)
{
	if (!report_claim_decides(entry))
		return TEXT(entry, "verdict");
	return report_say(pool, "%s, claim %s", TEXT(entry, "verdict"),
			  TEXT(entry, "claim_verdict"));
}

const char *report_case_tone(json_object *entry)
{
	return TEXT(entry, report_claim_decides(entry) ? "claim_verdict" : "verdict");
}

const char *report_claim(Pool *pool, json_object *entry)
{
	const char *reason = TEXT(entry, "claim_reason");

	if (!AT(entry, "claim_verdict"))
		return NULL;
	if (IS(entry, "claim_verdict", "pass"))
		return report_say(pool, "The claim \"%s\" holds.", TEXT(entry, "claim"));
	return report_say(pool, "The claim \"%s\" is %s%s%s.", TEXT(entry, "claim"),
			  TEXT(entry, "claim_verdict"), *reason ? ": " : "", reason);
}

const char *report_missed(Pool *pool, double rate)
{
	if (!(rate > 0 && rate < 1))
		return NULL;
	return report_say(pool,
			  "A bug that strikes in fewer than %.0f%% of trials may have gone unseen.",
			  MAX(rate * 100, 1));
}

const char *report_finding(Pool *pool, json_object *finding, json_object *side)
{
	g_autoptr(LabStrings) parts = lab_strings_new();

	if (report_finding_is_expected(finding))
		lab_strings_add(parts, "expected", NULL);
	if (side)
		lab_strings_addf(parts, "in %d of %s", INT(finding, "count"),
				 report_count(pool,
					      MAX(sum(AT(side, "outcomes")), INT(finding, "count")),
					      "trial"));
	else if (INT(finding, "count") > 1)
		lab_strings_addf(parts, "%d times", INT(finding, "count"));
	if (FLAG(finding, "shared"))
		lab_strings_add(parts, "at boot on both sides, so not the patch's doing", NULL);
	else if (side && !IS(finding, "phase", "case"))
		lab_strings_addf(parts, "%s",
				 IS(finding, "phase", "done")  ? "after the case" :
				 IS(finding, "phase", "setup") ? "during set-up" :
								 "at boot");
	if (FLAG(finding, "consequence"))
		lab_strings_add(parts, "after an earlier fault", NULL);
	if (FLAG(finding, "ignored"))
		lab_strings_add(parts, "ignored by the scenario", NULL);
	const char *remarks = report_keep(pool, lab_strings_join(parts, "; "));

	return report_say(pool, "%s: %s%s", TEXT(finding, "kind"), TEXT(finding, "title"),
			  *remarks ? report_say(pool, " (%s)", remarks) : "");
}

gboolean report_finding_is_minor(json_object *finding)
{
	return FLAG(finding, "shared") || FLAG(finding, "ignored") || FLAG(finding, "consequence");
}

gboolean report_finding_is_expected(json_object *finding)
{
	return FLAG(finding, "expected");
}

const char *report_frame(Pool *pool, json_object *frame)
{
	const char *text =
		report_say(pool, "%s+0x%x", TEXT(frame, "function"), INT(frame, "offset"));

	if (AT(frame, "module"))
		text = report_say(pool, "%s [%s]", text, TEXT(frame, "module"));
	if (AT(frame, "file"))
		text = report_say(pool, "%s %s:%d", text, TEXT(frame, "file"), INT(frame, "line"));
	return text;
}

GPtrArray *report_telling_trials(json_object *side)
{
	g_autoptr(LabStrings) told = lab_strings_new();
	GPtrArray *trials = g_ptr_array_new();

	lab_strings_add(told, "ok", NULL);
	LAB_JSON_EACH (finding, AT(side, "findings"))
		lab_strings_add(told, TEXT(finding, "kind"), NULL);
	LAB_JSON_EACH (trial, AT(side, "trials")) {
		if (lab_strings_contain(told, TEXT(trial, "outcome")))
			continue;
		lab_strings_add(told, TEXT(trial, "outcome"), NULL);
		g_ptr_array_add(trials, trial);
	}
	return trials;
}

static const char *describe_signal(Pool *pool, json_object *signal)
{
	const char *text = report_say(pool, "%s in %s (pid %d)",
				      report_keep(pool, g_ascii_strup(TEXT(signal, "signal"), -1)),
				      TEXT(signal, "process"), INT(signal, "pid"));

	if (AT(signal, "code"))
		text = report_say(pool, "%s, %s", text, TEXT(signal, "code"));
	else if (AT(signal, "si_code"))
		text = report_say(pool, "%s, si_code %d", text, INT(signal, "si_code"));
	if (AT(signal, "address"))
		text = report_say(pool, "%s at %s", text, TEXT(signal, "address"));
	return text;
}

const char *report_trial(Pool *pool, json_object *trial)
{
	g_autoptr(json_object) signals = json_object_new_array();

	LAB_JSON_EACH (signal, AT(trial, "signals"))
		if (IS(signal, "signal", TEXT(trial, "outcome")))
			report_append_text(signals, "%s", describe_signal(pool, signal));
	if (lab_json_length(signals))
		return report_list(pool, signals, NAMED_SIGNALS);
	return report_say(pool, "%s%s%s", TEXT(trial, "outcome"), AT(trial, "reason") ? ": " : "",
			  TEXT(trial, "reason"));
}

const char *report_value(json_object *difference, int role)
{
	const char *value = lab_json_get_text(difference, report_roles[role]) ?: "(unknown)";

	return *value ? value : "(none)";
}

gboolean report_subtest_changed(json_object *subtest)
{
	json_object *result = report_subtest_result(subtest);

	return !IS(result, "verdict", "pass") && !IS(result, "verdict", "skipped");
}

void report_add_disclosures(LabStrings *lines, json_object *result)
{
	g_autoptr(Pool) pool = lab_strings_new();

	if (AT(result, "warning"))
		lab_strings_add_unique(lines,
				       report_say(pool, "Warning: %s", TEXT(result, "warning")));
	LAB_JSON_EACH (note, AT(result, "notes"))
		lab_strings_add_unique(lines, json_object_get_string(note));
	for (int role = BASELINE; role <= PATCHED; role++)
		LAB_JSON_EACH (notice, AT(report_side_kernel(result, role), "notices"))
			lab_strings_add_unique(lines, report_say(pool, "Notice: %s",
								 json_object_get_string(notice)));
}

LabStrings *report_command(json_object *report)
{
	LabStrings *words = lab_strings_new();
	gboolean is_folder = FALSE, seeded = FALSE;

	LAB_JSON_EACH (item, AT(report, "command")) {
		const char *word = json_object_get_string(item);
		gboolean is_option = !is_folder && g_strv_contains(LAB_ARGV("--out", "-o"), word);

		if (!is_folder && !is_option && !g_str_has_prefix(word, "--out="))
			lab_strings_add(words, word, NULL);
		is_folder = is_option;
		seeded |= g_str_has_prefix(word, "--seed");
	}
	if (!seeded && words->len > 1 && g_str_equal(words->pdata[1], "run"))
		g_ptr_array_insert(words, 2,
				   g_strdup_printf("--seed=%" G_GINT64_FORMAT,
						   lab_json_get_int(report, "seed")));
	return words;
}

const char *report_build_failure(json_object *kernel)
{
	return IS(kernel, "status", lab_build_status_names[LAB_BUILD_INSTRUMENT_FAILED]) ?
		       "does not take the instrumentation" :
		       "does not compile";
}

const char *report_base(Pool *pool, json_object *series)
{
	const char *reason = TEXT(series, "base_reason");

	return report_say(pool, "Applied to %.12s%s", TEXT(series, "base"),
			  *reason ? report_say(pool, " (%s)", reason) : "");
}

const char *report_sentence(Pool *pool, const char *text)
{
	return report_say(pool, "%s%s", text, g_str_has_suffix(text, ".") ? "" : ".");
}
