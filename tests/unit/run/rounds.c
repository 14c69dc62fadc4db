/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which trials a case asks for next, and which host gets it. No guest boots here. */
#include "rounds.h"

typedef struct {
	char *dir;
	LabPlan *plan;
	LabCase *spec;
	LabPoolHost hosts[2];
	LabBootSet *set;
	LabRunFolder *folder;
	LabRounds *rounds;
	char *asked;
} Fixture;

static const LabHost hosts[] = { { .name = "small" }, { .name = "large" } };

static void add_side(Fixture *f, LabBuildStatus status)
{
	LabBuild *build = lab_build_new();

	build->status = status;
	g_ptr_array_add(f->set->builds, build);
	g_ptr_array_add(f->set->group->scenario->sides, lab_side_new());
}

static void set_up(Fixture *f, const void *data)
{
	LabGroup *group = lab_group_new();

	f->dir = g_dir_make_tmp("labctl-rounds-XXXXXX", NULL);
	f->spec = lab_case_new();
	f->spec->name = g_strdup("a");
	f->spec->label = g_strdup("a");
	f->spec->machine = lab_machine_new();
	f->spec->profile = lab_profile_new();
	f->spec->expect = lab_expect_new();
	f->spec->expect->outcome = LAB_OUTCOME_OK;
	f->spec->trials = LAB_DEFAULT_TRIALS;
	f->spec->budget = LAB_DEFAULT_BUDGET;
	group->id = g_strdup("group");
	group->accel = g_strdup("tcg");
	group->scenario = lab_scenario_new();
	group->scenario->name = g_strdup("s");
	group->scenario->arch = g_strdup("x86_64");
	g_ptr_array_add(group->scenario->cases, f->spec);
	f->plan = lab_plan_new();
	f->plan->format = LAB_RUN_FORMAT;
	f->plan->seed = 1;
	g_ptr_array_add(f->plan->groups, group);
	f->set = lab_boot_set_new(group, NULL);
	for (int i = 0; i < 2; i++) {
		LabRunner runner = { .pool_host = &f->hosts[i] };

		f->hosts[i] = (LabPoolHost){ .host = &hosts[i], .slots = 2 + 2 * i };
		g_ptr_array_add(f->set->runners, g_memdup2(&runner, sizeof(runner)));
		add_side(f, LAB_BUILD_OK);
	}
}

static void tear_down(Fixture *f, const void *data)
{
	g_clear_pointer(&f->rounds, lab_rounds_free);
	g_clear_pointer(&f->folder, lab_runfolder_free);
	lab_boot_set_free(f->set);
	lab_plan_free(f->plan);
	g_assert_true(lab_remove(f->dir, NULL));
	g_free(f->dir);
	g_free(f->asked);
}

static void measure(Fixture *f, const char *clock)
{
	f->spec->measure = lab_measure_new();
	f->spec->measure->repeat = 1;
	lab_strings_add(f->spec->measure->clocks, clock, NULL);
}

/* Reads the case back from the run folder, as resuming does, and puts it on that host. */
static void reopen(Fixture *f, guint host)
{
	g_autoptr(GError) error = NULL;

	f->folder = f->folder ?: lab_runfolder_create(f->dir, f->plan, &error);
	g_assert_no_error(error);
	g_clear_pointer(&f->rounds, lab_rounds_free);
	f->rounds = lab_rounds_open(f->folder, f->set, f->spec, 1, &error);
	g_assert_no_error(error);
	f->rounds->runner = f->set->runners->pdata[host];
}

/* Stores the trial as one whose command exited with `status`. */
static void finish(Fixture *f, LabTrial *trial, int status)
{
	g_autoptr(GError) error = NULL;
	LabRepeat *repeat = lab_repeat_new();

	repeat->status = status;
	lab_values_set(repeat->times, "elapsed", 1e9);
	g_ptr_array_add(trial->repeats, repeat);
	trial->end = LAB_END_FINISHED;
	trial->phase = LAB_PHASE_DONE;
	g_assert_true(lab_runfolder_begin_trial(f->folder, trial, NULL));
	g_autofree char *path = lab_runfolder_path(f->folder, trial->id, LAB_FILE_CONSOLE);
	g_autoptr(GString) console = g_string_new(NULL);

	for (LabPhase phase = LAB_PHASE_SETUP; phase <= LAB_PHASE_DONE; phase++)
		g_string_append_printf(console, "<15>[    %d.000000] labctl %s %s\n", phase,
				       trial->marker, lab_phase_names[phase]);
	g_assert_true(lab_file_write(path, console->str, -1, NULL));
	g_assert_true(lab_runfolder_end_trial(f->folder, trial, NULL));
	lab_rounds_add(f->rounds, lab_judge_observe(f->folder, f->spec, trial, &error));
	g_assert_no_error(error);
}

#define ALL G_MAXUINT

/*
 * Gives the next batches, as "0a 0b|1b 1a": each trial's round and side, with a bar between
 * batches. The first `count` trials then finish, those of patched sides with `status`.
 */
static const char *step(Fixture *f, const LabRunProbe *probe, guint count, int status)
{
	g_autoptr(GPtrArray) batches = lab_rounds_next(f->rounds, probe);
	GString *text = g_string_new(NULL);

	LAB_EACH (GPtrArray, batch, batches) {
		const char *separator = text->len ? "|" : "";

		LAB_EACH (LabTrial, trial, batch) {
			g_string_append_printf(text, "%s%d%c", separator, (int)trial->round,
					       (int)('a' + trial->side));
			separator = " ";
			if (count && count--)
				finish(f, trial, trial->side ? status : 0);
		}
	}
	g_free(f->asked);
	return f->asked = g_string_free(text, FALSE);
}

static void sides_take_turns_and_a_clean_case_stops(Fixture *f, const void *data)
{
	reopen(f, 0);
	g_assert_cmpstr(step(f, NULL, ALL, 0), ==, "0a|0b|1b|1a|2a|2b");
	g_assert_false(lab_rounds_needs_cold(f->rounds));
	g_assert_cmpstr(step(f, NULL, ALL, 0), ==, "");
}

static void a_failure_gets_more_rounds_that_boot_cold(Fixture *f, const void *data)
{
	reopen(f, 0);
	step(f, NULL, ALL, 1);
	g_assert_true(lab_rounds_needs_cold(f->rounds));
	g_assert_true(g_str_has_prefix(step(f, NULL, ALL, 1), "3b|3a"));
	while (*step(f, NULL, ALL, 1))
		g_assert_cmpuint(g_hash_table_size(f->rounds->finished), <, 2 * f->spec->budget);
}

static void so_does_a_command_that_fails_on_one_side(Fixture *f, const void *data)
{
	reopen(f, 0);
	step(f, NULL, ALL, 0);
	const GPtrArray *patched = f->rounds->seen->pdata[1];
	LabFailedCommand *failed = lab_failed_command_new();

	failed->command = g_strdup("repro");
	failed->status = 1;
	g_ptr_array_add(((LabObservation *)patched->pdata[0])->trial->failed_commands, failed);
	g_assert_true(lab_rounds_needs_cold(f->rounds));
}

static void a_single_trial_is_confirmed_from_the_saved_state_first(Fixture *f, const void *data)
{
	f->spec->trials = 1;
	reopen(f, 0);
	g_assert_cmpstr(step(f, NULL, ALL, 1), ==, "0a|0b");
	g_assert_false(lab_rounds_needs_cold(f->rounds));
	g_assert_cmpstr(step(f, NULL, ALL, 1), ==, "1b|1a|2a|2b");
	g_assert_false(f->rounds->regressed);
	g_assert_true(lab_rounds_needs_cold(f->rounds));
	g_assert_cmpstr(step(f, NULL, ALL, 1), ==, "3b|3a|4a|4b");
	g_assert_cmpstr(step(f, NULL, ALL, 1), ==, "");
	g_assert_true(f->rounds->regressed);
}

static void restored_trials_go_a_few_at_a_time(Fixture *f, const void *cold)
{
	f->spec->trials = 5;
	f->plan->cold = cold != NULL;
	reopen(f, 0);
	g_assert_cmpstr(step(f, NULL, ALL, 0), ==,
			cold ? "0a|0b|1b|1a|2a|2b|3b|3a|4a|4b" : "0a|0b|1b|1a|2a|2b");
	g_assert_cmpstr(step(f, NULL, ALL, 0), ==, cold ? "" : "3b|3a|4a|4b");
}

static void resuming_repeats_no_finished_trial(Fixture *f, const void *data)
{
	reopen(f, 0);
	step(f, NULL, 3, 0);
	reopen(f, 0);
	g_assert_cmpstr(f->rounds->host, ==, "small");
	g_assert_cmpstr(step(f, NULL, 0, 0), ==, "1a|2a|2b");
}

static void a_pair_never_spans_two_hosts(Fixture *f, const void *data)
{
	reopen(f, 0);
	step(f, NULL, 3, 0);
	reopen(f, 1);
	g_assert_cmpstr(step(f, NULL, 0, 0), ==, "2a|2b|3b|3a");
}

static void a_wall_clock_pair_is_one_batch_or_none(Fixture *f, const void *data)
{
	measure(f, "wall");
	reopen(f, 0);
	g_assert_true(g_str_has_prefix(step(f, NULL, 1, 0), "0a 0b|1b 1a|2a 2b"));
	g_assert_true(g_str_has_prefix(step(f, NULL, 0, 0), "1b 1a|2a 2b|3b 3a"));
}

static void call_graphs_come_after_the_verdict(Fixture *f, const void *data)
{
	const GPtrArray *baseline;

	measure(f, "instructions");
	f->spec->measure->callgraph = TRUE;
	reopen(f, 0);
	while (*step(f, NULL, ALL, 0))
		;
	baseline = f->rounds->seen->pdata[0];
	g_assert_cmpuint(baseline->len, >=, f->spec->trials + 2);
	for (guint i = 0; i < baseline->len; i++)
		g_assert_cmpint(((LabObservation *)baseline->pdata[i])->trial->mode, ==,
				i < baseline->len - 2 ? LAB_MODE_INSTRUCTIONS : LAB_MODE_CALLGRAPH);
}

static void sides_share_a_baseline_unless_they_did_not_build(Fixture *f, const void *data)
{
	add_side(f, LAB_BUILD_COMPILE_FAILED);
	add_side(f, LAB_BUILD_OK);
	reopen(f, 0);
	g_assert_cmpstr(step(f, NULL, 0, 0), ==, "0a|0b|0d|1d|1b|1a|2a|2b|2d");
}

static gint64 up_to_three(const GPtrArray *observations, void *data)
{
	return 3 - (gint64)observations->len;
}

static void a_probe_boots_the_baseline_once_for_each_core(Fixture *f, const void *data)
{
	LabRunProbe probe = { up_to_three, NULL };

	reopen(f, 0);
	g_assert_cmpstr(step(f, &probe, ALL, 0), ==, "0a|1a");
	g_assert_cmpstr(step(f, &probe, ALL, 0), ==, "2a");
	g_assert_cmpstr(step(f, &probe, ALL, 0), ==, "");
}

static const char *host_for(const Fixture *f, const char *preferred)
{
	return lab_pool_host_name(lab_boot_set_runner(f->set, f->spec, preferred)->pool_host);
}

static void a_case_goes_to_the_idlest_host_and_stays(Fixture *f, const void *data)
{
	g_assert_cmpstr(host_for(f, NULL), ==, "large");
	f->hosts[1].load = 1;
	g_assert_cmpstr(host_for(f, NULL), ==, "small");
	g_assert_cmpstr(host_for(f, "large"), ==, "large");
	f->hosts[1].problem = "large dropped out";
	g_assert_cmpstr(host_for(f, "large"), ==, "small");
}

static void without_a_host_the_schedule_records_a_failure(Fixture *f, const void *data)
{
	g_autoptr(LabEnv) env = lab_env_new();
	g_autoptr(GPtrArray) sets = g_ptr_array_new();

	f->hosts[0].problem = "one";
	f->hosts[1].problem = "two";
	g_ptr_array_add(sets, f->set);
	reopen(f, 0);
	g_assert_true(lab_schedule(env, f->folder, sets, NULL, NULL));
	g_autoptr(LabJournal) journal = lab_runfolder_journal(f->folder, NULL);

	g_assert_cmpstr(lab_pairs_get(journal->failures, ""), ==,
			"no host is left for s on x86_64 (one; two)");
}

static void a_decided_case_needs_no_host(Fixture *f, const void *data)
{
	g_autoptr(LabEnv) env = lab_env_new();
	g_autoptr(GPtrArray) sets = g_ptr_array_new();

	reopen(f, 0);
	step(f, NULL, ALL, 0);
	f->hosts[0].problem = f->hosts[1].problem = "gone";
	g_ptr_array_add(sets, f->set);
	g_assert_true(lab_schedule(env, f->folder, sets, NULL, NULL));
	g_autoptr(LabJournal) journal = lab_runfolder_journal(f->folder, NULL);

	g_assert_cmpuint(journal->failures->len, ==, 0);
}

#define ADD(test) g_test_add("/" #test, Fixture, NULL, set_up, test, tear_down)

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	ADD(sides_take_turns_and_a_clean_case_stops);
	ADD(a_failure_gets_more_rounds_that_boot_cold);
	ADD(a_single_trial_is_confirmed_from_the_saved_state_first);
	ADD(so_does_a_command_that_fails_on_one_side);
	ADD(restored_trials_go_a_few_at_a_time);
	g_test_add("/cold_trials_go_all_at_once", Fixture, "", set_up,
		   restored_trials_go_a_few_at_a_time, tear_down);
	ADD(resuming_repeats_no_finished_trial);
	ADD(a_pair_never_spans_two_hosts);
	ADD(a_wall_clock_pair_is_one_batch_or_none);
	ADD(call_graphs_come_after_the_verdict);
	ADD(sides_share_a_baseline_unless_they_did_not_build);
	ADD(a_probe_boots_the_baseline_once_for_each_core);
	ADD(a_case_goes_to_the_idlest_host_and_stays);
	ADD(without_a_host_the_schedule_records_a_failure);
	ADD(a_decided_case_needs_no_host);
	return g_test_run();
}
