/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "fixture.h"

const char oops_console[] =
	"<1>[    1.10] BUG: kernel NULL pointer dereference, address: 0000000000000008\n"
	"<1>[    1.10] #PF: supervisor read access in kernel mode\n"
	"<4>[    1.10] Oops: Oops: 0000 [#1] SMP\n"
	"<4>[    1.10] CPU: 0 UID: 0 PID: 40 Comm: repro Not tainted 6.12.0 #1\n"
	"<4>[    1.10] RIP: 0010:copy_huge_pmd+0x4c/0x300\n"
	"<4>[    1.10] Call Trace:\n"
	"<4>[    1.10]  <TASK>\n"
	"<4>[    1.10]  copy_page_range+0x1a0/0x900\n"
	"<4>[    1.10]  kernel_clone+0x90/0x350\n"
	"<4>[    1.10]  </TASK>\n"
	"<4>[    1.10] ---[ end trace 0000000000000000 ]---\n";

void run_set_file(Run *run, char **path, const char *content)
{
	g_free(*path);
	*path = g_strdup_printf("%s/file%u", run->dir, run->pool->len);
	report_keep(run->pool, g_strdup(*path));
	g_assert_true(g_file_set_contents_full(*path, content, -1, 0, 0644, NULL));
}

LabSide *run_add_side(Run *run, const char *name, const char *patch)
{
	static const char *const manifest[][2] = {
		{ "source", "linux-6.12" }, { "source_id", "tarball 1" }, { "side_cmdline", "" },
		{ "compiler", "gcc 12.2" }, { "guest_image", "root 1" },
	};
	LabSide *side = lab_side_new();
	LabBuild *build = lab_build_new();

	side->name = g_strdup(name);
	side->source = lab_source_new();
	side->source->spec = g_strdup("linux-6.12");
	side->config = lab_kconfig_new();
	lab_strings_add(side->patches, patch, NULL);
	g_ptr_array_add(run->group->scenario->sides, side);
	build->release = g_strdup("6.12.0");
	build->image_sha256 = g_compute_checksum_for_string(G_CHECKSUM_SHA256, patch ?: "", -1);
	run_set_file(run, &build->config, "CONFIG_MMU=y\n# CONFIG_KSM is not set\n");
	for (gsize i = 0; i < G_N_ELEMENTS(manifest); i++)
		lab_pairs_set(build->manifest, manifest[i][0], manifest[i][1]);
	lab_pairs_set(build->manifest, "patches", patch ?: "");
	g_ptr_array_add(run->builds, build);
	return side;
}

Run *run_new(void)
{
	Run *run = g_new0(Run, 1);

	run->dir = g_dir_make_tmp("report-XXXXXX", NULL);
	run->pool = lab_strings_new();
	run->builds = lab_build_list();
	run->plan = lab_plan_new();
	run->plan->format = LAB_RUN_FORMAT;
	run->plan->seed = 7;
	run->plan->id = g_strdup("20260102-030405-demo");
	run->plan->version = g_strdup(LAB_VERSION);
	run->plan->created = g_strdup("2026-01-02T03:04:05Z");
	run->plan->tester = g_strdup(TESTER);
	lab_strings_add(run->plan->command, "build/labctl", "run", "demo", NULL);
	run->group = lab_group_new();
	run->group->id = g_strdup("demo-x86_64");
	run->group->accel = g_strdup("tcg");
	run->group->accel_reason = g_strdup("there is no /dev/kvm");
	run->group->emulator = g_strdup("QEMU 7.2.0");
	run->group->scenario = lab_scenario_new();
	run->group->scenario->name = g_strdup("demo");
	run->group->scenario->arch = g_strdup("x86_64");
	g_ptr_array_add(run->plan->groups, run->group);
	run_add_side(run, "baseline", NULL);
	run_add_side(run, "patched", "fix.patch");
	return run;
}

void run_add_scenario(Run *run, const char *name)
{
	run->group = lab_group_copy(run->group);
	lab_text_set(&run->group->id, report_say(run->pool, "%s-x86_64", name));
	lab_text_set(&run->group->scenario->name, name);
	g_ptr_array_set_size(run->group->scenario->cases, 0);
	g_ptr_array_add(run->plan->groups, run->group);
}

static const LabGroup *group_of(Run *run, const LabCase *spec)
{
	LAB_EACH (const LabGroup, group, run->plan->groups)
		if (g_ptr_array_find(group->scenario->cases, spec, NULL))
			return group;
	return run->group;
}

void run_free(Run *run)
{
	g_assert_true(lab_remove(run->dir, NULL));
	g_clear_pointer(&run->folder, lab_runfolder_free);
	json_object_put(run->report);
	lab_plan_free(run->plan);
	g_ptr_array_unref(run->builds);
	g_ptr_array_unref(run->pool);
	g_free(run->dir);
	g_free(run);
}

LabSide *run_side(Run *run, guint index)
{
	return run->group->scenario->sides->pdata[index];
}

LabBuild *run_build(Run *run, guint index)
{
	return run->builds->pdata[index];
}

LabCase *run_add_case(Run *run, const char *name)
{
	LabCase *spec = lab_case_new();

	spec->name = g_strdup(name);
	spec->label = g_strdup(name);
	spec->run = g_strdup("repro");
	spec->expect = lab_expect_new();
	spec->expect->outcome = LAB_OUTCOME_OK;
	spec->machine = lab_machine_new();
	spec->machine->cpus = 2;
	spec->machine->memory = 512 * LAB_MIB;
	spec->profile = lab_profile_new();
	spec->profile->name = g_strdup("timing");
	spec->requires = lab_requires_new();
	spec->trials = LAB_DEFAULT_TRIALS;
	spec->budget = LAB_DEFAULT_BUDGET;
	g_ptr_array_add(run->group->scenario->cases, spec);
	return spec;
}

LabCase *run_add_timed_case(Run *run, const char *name)
{
	LabCase *spec = run_add_case(run, name);

	spec->measure = lab_measure_new();
	spec->measure->repeat = 1;
	spec->machine->cpus = 1;
	return spec;
}

LabSeries *run_add_series(Run *run, const char *subject)
{
	LabSeries *series = run->plan->series = lab_series_new();

	series->base = g_strdup("0123456789abcdef0123456789abcdef01234567");
	series->subject = g_strdup(subject);
	lab_strings_add(series->subjects, subject, "mm: the second patch", NULL);
	return series;
}

void run_start(Run *run)
{
	g_autoptr(GError) error = NULL;

	if (run->folder)
		return;
	run->folder =
		lab_runfolder_create(report_say(run->pool, "%s/run", run->dir), run->plan, &error);
	LAB_EACH (const LabGroup, group, run->plan->groups)
		for (guint side = 0; !error && side < run->builds->len; side++)
			lab_runfolder_add_build(run->folder, group, side, run_build(run, side),
						NULL, &error);
	g_assert_no_error(error);
}

static void write_log(Run *run, const LabTrial *trial, const char *name, const char *text)
{
	g_autofree char *path = lab_runfolder_path(run->folder, trial->id, name);

	if (text)
		g_assert_true(g_file_set_contents_full(path, text, -1, 0, 0644, NULL));
}

static void play_case(Run *run, LabTrial *trial, const Guest *guest)
{
	gboolean finished = trial->end == LAB_END_FINISHED;

	trial->phase = finished ? LAB_PHASE_DONE : LAB_PHASE_CASE;
	write_log(run, trial, LAB_FILE_CONSOLE,
		  report_say(run->pool,
			     "<5>[    0.00] Linux version 6.12.0\n<12>[    1.00] labctl m1 setup\n"
			     "<12>[    1.00] labctl m1 case\n%s%s",
			     guest->console ?: "",
			     finished ? "<12>[    2.00] labctl m1 done\n" : ""));
	write_log(run, trial, LAB_FILE_STDOUT, guest->output);
	write_log(run, trial, LAB_FILE_STACKS, guest->stacks);
	write_log(run, trial, LAB_FILE_SYMBOLS, guest->symbols);
	if (finished) {
		LabRepeat *repeat = lab_repeat_new();

		repeat->status = guest->status;
		repeat->output_end = (gint64)strlen(guest->output ?: "");
		lab_values_set(repeat->times, "elapsed", 2e6);
		g_ptr_array_add(trial->repeats, repeat);
	}
	if (guest->sigbus) {
		LabSignal *signal = lab_signal_new();

		*signal = (LabSignal){
			42, g_strdup("child"), 7, TRUE, 2, g_strdup("0x7f0000200000")
		};
		g_ptr_array_add(trial->signals, signal);
	}
}

void run_trials(Run *run, const LabCase *spec, guint side, guint count, Guest guest)
{
	run_start(run);
	for (guint round = 0; round < count; round++) {
		g_autoptr(LabTrial) trial = lab_trial_new();

		trial->group = g_strdup(group_of(run, spec)->id);
		trial->label = g_strdup(spec->label);
		trial->side = side;
		trial->mode = guest.mode ?: spec->measure ? LAB_MODE_INSTRUCTIONS : LAB_MODE_PLAIN;
		trial->round = round;
		trial->seed = 1000 + round;
		trial->accel = g_strdup("tcg");
		trial->marker = g_strdup("m1");
		trial->seconds = 0.5;
		trial->end = guest.end ?: LAB_END_FINISHED;
		trial->problem = g_strdup(guest.end ? lab_end_names[guest.end] : NULL);
		g_assert_true(lab_runfolder_begin_trial(run->folder, trial, NULL));
		if (guest.end == LAB_END_RESET)
			write_log(run, trial, LAB_FILE_CONSOLE, "");
		else if (guest.end != LAB_END_SKIPPED)
			play_case(run, trial, &guest);
		g_assert_true(lab_runfolder_end_trial(run->folder, trial, NULL));
	}
}

void run_pairs(Run *run, const LabCase *spec, guint count, Guest baseline, Guest patched)
{
	run_trials(run, spec, 0, count, baseline);
	run_trials(run, spec, 1, count, patched);
}

json_object *run_judge(Run *run)
{
	g_autoptr(GError) error = NULL;

	run_start(run);
	json_object_put(run->report);
	run->report = lab_report_build(run->folder, &error);
	g_assert_no_error(error);
	return run->report;
}

json_object *run_finish(Run *run)
{
	run_start(run);
	g_assert_true(lab_runfolder_finish(run->folder, NULL));
	return run_judge(run);
}

json_object *run_finish_passing(Run *run)
{
	run_pairs(run, run_add_case(run, "plain"), 3, (Guest){ 0 }, (Guest){ 0 });
	return run_finish(run);
}

json_object *run_result(Run *run, guint index)
{
	return ITEM(run->report, "results", index);
}

json_object *run_case(Run *run, guint index)
{
	return ITEM(run_result(run, 0), "cases", index);
}

const char *run_render(Run *run, const char *format)
{
	char *text = lab_report_render(run->folder, run->report, format, NULL, NULL);

	g_assert_nonnull(text);
	return report_keep(run->pool, text);
}

gboolean holds(const char *text, const char *part)
{
	g_autoptr(GRegex) blanks = g_regex_new("\\s+", 0, 0, NULL);
	g_autofree char *flat = g_regex_replace_literal(blanks, text, -1, 0, " ", 0, NULL);

	return strstr(flat, part) != NULL;
}
