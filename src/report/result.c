/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One entry of `results`: two kernels, their cases, and what a reader must be told about them. */
#include "document.h"

#define REMARK_LIMIT 10

static json_object *file_names(const LabStrings *paths)
{
	json_object *names = json_object_new_array();

	LAB_EACH (const char, path, paths) {
		g_autofree char *name = g_path_get_basename(path);

		json_object_array_add(names, lab_json_text(name));
	}
	return names;
}

static void add_kernel(json_object *kernel, const LabSide *side, const LabBuild *found)
{
	g_autoptr(LabBuild) blank = lab_build_new();
	const LabBuild *build = found ?: blank;

	lab_json_set_text(kernel, "source", side->source->spec);
	lab_json_set(kernel, "revert", file_names(side->revert));
	lab_json_set(kernel, "patches", file_names(side->patches));
	/* A build that was never made, or was stored by an earlier release, has no subjects. */
	lab_json_set(kernel, "subjects",
		     build->subjects->len ? lab_json_strings(build->subjects) :
					    file_names(side->patches));
	lab_json_set_text(kernel, "origin", build->origin);
	lab_json_set_text(kernel, "cmdline", side->cmdline);
	lab_json_set_text(kernel, "release", build->release);
	lab_json_set_text(kernel, "status", found ? lab_build_status_names[build->status] : NULL);
	lab_json_set_text(kernel, "problem", build->problem);
	lab_json_set_bool(kernel, "prebuilt", build->prebuilt);
	lab_json_set_text(kernel, "build_id", build->build_id);
	lab_json_set_text(kernel, "image_sha256", build->image_sha256);
	lab_json_set(kernel, "manifest", report_pairs(build->manifest));
	lab_json_set(kernel, "dropped", lab_json_strings(build->dropped));
	lab_json_set(kernel, "notices", lab_json_strings(build->notices));
}

static void add_setting(json_object *entry, const LabResult *result)
{
	const LabGroup *group = result->group;
	g_autofree char *id =
		group->scenario->sides->len > 2 ?
			g_strconcat(group->id, "/", lab_result_side(result, PATCHED)->name, NULL) :
			g_strdup(group->id);

	lab_json_set_text(entry, "id", id);
	lab_json_set_text(entry, "group", group->id);
	lab_json_set_text(entry, "scenario", group->scenario->name);
	lab_json_set_text(entry, "description", group->scenario->description);
	lab_json_set_text(entry, "arch", group->scenario->arch);
	lab_json_set_text(entry, "profile", lab_group_profile(group)->name);
	lab_json_set_bool(entry, "debug", lab_group_profile(group)->debug);
	lab_json_set_text(entry, "accel", group->accel);
	lab_json_set_text(entry, "accel_reason", group->accel_reason);
	lab_json_set_text(entry, "backend", group->backend);
	lab_json_set_text(entry, "emulator", group->emulator);
	lab_json_set_bool(entry, "suite", group->suite);
	lab_json_set_bool(entry, "picked", group->choices->len > 0);
	lab_json_set_text(entry, "why", group->why);
	json_object *sides = report_add_object(entry, "sides");
	json_object *kernels = report_add_object(entry, "kernels");

	for (int role = BASELINE; role <= PATCHED; role++) {
		lab_json_set_text(sides, report_roles[role], lab_result_side(result, role)->name);
		add_kernel(report_add_object(kernels, report_roles[role]),
			   lab_result_side(result, role), result->builds[role]);
		lab_json_set(lab_json_get(kernels, report_roles[role]), "checkers",
			     report_checkers(result, role));
	}
}

static gboolean prints_unmeasured(const LabCaseResult *judged)
{
	LAB_EACH (const LabObservation, seen, judged->trials[PATCHED])
		if (seen->unmeasured)
			return TRUE;
	return FALSE;
}

/* Such a script may have tested nothing, on either side. */
static void note_failed_command(json_object *notes, const LabCaseResult *judged)
{
	if (judged->judgement->verdict != LAB_VERDICT_PASS ||
	    judged->spec->expect->outcome != LAB_OUTCOME_OK)
		return;
	LAB_EACH (const LabObservation, seen, judged->trials[PATCHED]) {
		LAB_EACH (const LabFailedCommand, failed, seen->trial->failed_commands) {
			report_append_text(notes,
					   "In %s, `%s` failed with status %d on both sides, and "
					   "the script went on.",
					   judged->spec->label, failed->command,
					   (int)failed->status);
			return;
		}
	}
}

/* What the lab had to say of single trials, such as that one was run again. Each is said once. */
static void add_remarks(json_object *notes, const LabResult *result)
{
	g_autoptr(GHashTable) said = g_hash_table_new(g_str_hash, g_str_equal);

	LAB_EACH (const LabCaseResult, judged, result->cases)
		for (int role = BASELINE; role <= PATCHED; role++)
			LAB_EACH (const LabObservation, seen, judged->trials[role])
				LAB_EACH (char, remark, seen->trial->remarks)
					if (g_hash_table_size(said) < REMARK_LIMIT &&
					    g_hash_table_add(said, remark))
						report_append_text(notes, "Trial %s: %s.",
								   seen->trial->id, remark);
}

static void add_notes(json_object *entry, const LabResult *result, gboolean aa)
{
	const LabSide *patched = lab_result_side(result, PATCHED);
	g_autoptr(LabStrings) applied = lab_strings_new();
	json_object *notes = report_add_array(entry, "notes");

	for (int role = BASELINE; role <= PATCHED; role++)
		if (result->builds[role])
			LAB_EACH (const char, name, result->builds[role]->instrument)
				lab_strings_add_unique(applied, name);
	lab_json_set(entry, "instrumentation", lab_json_strings(applied));
	if (applied->len) {
		g_autofree char *names = lab_strings_join(applied, ", ");

		report_append_text(notes, "The kernels carry test instrumentation: %s.", names);
	}
	LAB_EACH (const LabCaseResult, judged, result->cases)
		if (prints_unmeasured(judged))
			report_append_text(notes,
					   "The case %s prints METRIC lines, which were not "
					   "compared; add `measure:` to it.",
					   judged->spec->label);
	LAB_EACH (const LabCaseResult, judged, result->cases)
		note_failed_command(notes, judged);
	add_remarks(notes, result);
	if (aa || !result->same_image)
		return;
	report_append_text(notes, "The %s side boots the very same kernel image as the baseline%s.",
			   patched->name,
			   g_strcmp0(lab_result_side(result, BASELINE)->cmdline, patched->cmdline) ?
				   ", with another command line" :
				   ", so this run tests no change to the kernel");
}

/* Where and how the guests started. */
static void add_guests(json_object *entry, const LabResult *result, json_object *caveats)
{
	g_autoptr(LabStrings) hosts = lab_strings_new();
	gboolean restored = FALSE, emulated = FALSE;

	LAB_EACH (const LabCaseResult, judged, result->cases) {
		for (int role = BASELINE; role <= PATCHED; role++) {
			LAB_EACH (const LabObservation, seen, judged->trials[role]) {
				const LabTrial *trial = seen->trial;

				if (trial->host)
					lab_strings_add_unique(hosts, trial->host);
				restored |= trial->restored;
				emulated |= trial->mode == LAB_MODE_PLAIN &&
					    g_strcmp0(trial->accel, "tcg") == 0;
			}
		}
	}
	lab_json_set(entry, "hosts", lab_json_strings(hosts));
	if (restored)
		report_append_text(caveats, REPORT_SAVED_STATES);
	if (emulated && g_strcmp0(result->group->accel, "kvm") == 0)
		report_append_text(caveats,
				   "Some pairs ran under TCG, as no host with KVM was left.");
}

static gboolean cuts_power_to_nvme(const LabResult *result)
{
	LAB_EACH (const LabCaseResult, judged, result->cases)
		LAB_EACH (const LabScratch, disk, judged->spec->machine->scratch)
			if (disk->bus == LAB_BUS_NVME && judged->spec->then &&
			    judged->spec->then->after == LAB_AFTER_POWER_CUT)
				return TRUE;
	return FALSE;
}

/* What the clocks and disks that were used cannot tell. */
static void add_caveats(json_object *entry, const LabResult *result)
{
	json_object *caveats = report_add_array(entry, "caveats");
	gboolean instructions = FALSE, emulated = FALSE, measured = FALSE, turns = FALSE;

	LAB_EACH (const LabCaseResult, judged, result->cases) {
		LAB_EACH (const LabMetric, metric, judged->judgement->metrics) {
			measured = TRUE;
			turns |= metric->turns;
			if (metric->clock == LAB_MODE_INSTRUCTIONS)
				instructions = TRUE;
			else if (g_strcmp0(metric->accel, "kvm") != 0)
				emulated = TRUE;
		}
	}
	if (instructions)
		report_append_text(caveats, "The instruction clock counts guest instructions. It "
					    "cannot see cache, TLB or cross-CPU costs.");
	if (cuts_power_to_nvme(result))
		report_append_text(caveats, "An emulated NVMe disk keeps unflushed writes when its "
					    "power is cut, so it cannot show a missing flush.");
	if (turns)
		report_append_text(caveats, REPORT_TURNS);
	if (emulated)
		report_append_text(caveats, "Wall time under TCG is the emulator's. Hardware may "
					    "weigh the same work differently.");
	if (measured && lab_group_profile(result->group)->debug)
		report_append_text(caveats, "These figures come from a debug kernel, whose "
					    "checkers distort timing.");
	add_guests(entry, result, caveats);
}

gboolean report_add_result(const LabRunFolder *folder, const LabResult *result, json_object *entry,
			   GError **error)
{
	add_setting(entry, result);
	json_object *differences = report_add_array(entry, "differences");

	LAB_EACH (const LabDifference, difference, result->differences)
		json_object_array_add(differences,
				      lab_record_to_json(&lab_difference_type, difference));
	lab_json_set_bool(entry, "matched", !result->mismatch);
	lab_json_set_bool(entry, "same_image", result->same_image);
	lab_json_set_text(entry, "warning", result->mismatch);
	add_notes(entry, result, lab_runfolder_plan(folder)->aa);
	lab_json_set(entry, "new_warnings", lab_json_strings(result->new_warnings));
	json_object *cases = report_add_array(entry, "cases");

	LAB_EACH (const LabCaseResult, judged, result->cases)
		if (!report_add_case(folder, judged, report_append_object(cases), error))
			return FALSE;
	report_add_growth(result, entry);
	add_caveats(entry, result);
	return TRUE;
}
