/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One entry of `cases`. */
#include "document.h"

#include <math.h>

static void add_signal(json_object *signals, const LabSignal *signal)
{
	json_object *entry = report_append_object(signals);
	LabOutcome outcome = lab_outcome_of_signal(signal->number);

	lab_json_set_text(entry, "signal",
			  lab_outcome_is_signal(outcome) ? lab_outcome_names[outcome] : NULL);
	lab_json_set_int(entry, "number", signal->number);
	lab_json_set_int(entry, "pid", signal->pid);
	lab_json_set_text(entry, "process", signal->process);
	lab_json_set(entry, "si_code",
		     signal->detailed ? json_object_new_int64(signal->code) : NULL);
	lab_json_set_text(entry, "code",
			  signal->detailed ? lab_signal_code_name(outcome, signal->code) : NULL);
	lab_json_set_text(entry, "address", signal->detailed ? signal->address : NULL);
}

static void add_trial(json_object *trials, const LabObservation *seen)
{
	const LabTrial *trial = seen->trial;
	json_object *entry = report_append_object(trials);

	lab_json_set_text(entry, "id", trial->id);
	lab_json_set_text(entry, "outcome", lab_outcome_names[seen->outcome]);
	lab_json_set_text(entry, "reason", seen->reason);
	lab_json_set_text(entry, "stderr",
			  seen->outcome == LAB_OUTCOME_OK ? NULL : seen->last_errors);
	lab_json_set_text(entry, "stdout", seen->last_output);
	lab_json_set_bool(entry, "expected", seen->good);
	lab_json_set_bool(entry, "early", seen->early);
	lab_json_set_int(entry, "seed", trial->seed);
	lab_json_set_text(entry, "mode", lab_mode_names[trial->mode]);
	lab_json_set_int(entry, "round", trial->round);
	lab_json_set_text(entry, "host", trial->host);
	lab_json_set_text(entry, "accel", trial->accel);
	lab_json_set_bool(entry, "restored", trial->restored);
	lab_json_set_number(entry, "seconds", round(trial->seconds * 1000) / 1000);
	json_object *signals = report_add_array(entry, "signals");
	json_object *tasks = report_add_array(entry, "tasks");

	LAB_EACH (const LabSignal, signal, trial->signals)
		add_signal(signals, signal);
	LAB_EACH (const LabTask, task, seen->log->tasks)
		json_object_array_add(tasks, lab_record_to_json(&lab_task_type, task));
	lab_json_set(entry, "cpu_functions", lab_json_strings(trial->cpu_functions));
	lab_json_set_int(entry, "dump_offset", trial->dump_offset);
	lab_json_set(entry, "collected", lab_json_strings(trial->collected));
}

static void add_side(json_object *side, const LabTally *tally, const GPtrArray *observations,
		     const LabExpect *expect)
{
	lab_json_set(side, "outcomes", report_counts(tally->outcomes));
	lab_json_set_int(side, "good", tally->good);
	lab_json_set_int(side, "bad", tally->bad);
	lab_json_set_int(side, "skipped", tally->skipped);
	lab_json_set_int(side, "unknown", tally->unknown);
	json_object *findings = report_add_array(side, "findings");
	json_object *trials = report_add_array(side, "trials");

	for (guint i = 0; i < tally->findings->len; i++) {
		json_object *finding =
			lab_record_to_json(&lab_finding_type, tally->findings->pdata[i]);

		lab_json_set_text(finding, "trial", tally->finding_trials->pdata[i]);
		lab_json_set_bool(finding, "expected",
				  lab_finding_is_expected(tally->findings->pdata[i], expect));
		json_object_array_add(findings, finding);
	}
	lab_json_set(side, "guest", NULL);
	LAB_EACH (const LabObservation, seen, observations) {
		add_trial(trials, seen);
		if (seen->trial->guest->len && !lab_json_get(side, "guest"))
			lab_json_set(side, "guest", report_pairs(seen->trial->guest));
	}
}

static void add_metric(json_object *metrics, const LabMetric *metric)
{
	json_object *entry = lab_record_to_json(&lab_metric_type, metric);

	json_object_array_add(metrics, entry);
	json_object_object_del(entry, "low");
	json_object_object_del(entry, "high");
	if (!metric->judged)
		lab_json_set(entry, "verdict", NULL);
	if (isnan(metric->low) && isnan(metric->high)) {
		lab_json_set(entry, "interval", NULL);
		return;
	}
	json_object *interval = report_add_array(entry, "interval");

	json_object_array_add(interval, lab_json_number(metric->low));
	json_object_array_add(interval, lab_json_number(metric->high));
}

static void add_verdict(json_object *entry, const LabCaseResult *result)
{
	const LabCase *spec = result->spec;
	const LabJudgement *judgement = result->judgement;
	gboolean claimed = spec->claim != LAB_CLAIM_NONE;
	gboolean judged = claimed && !result->result->group->suite;

	lab_json_set_text(entry, "name", spec->name);
	lab_json_set_text(entry, "label", spec->label);
	lab_json_set_text(entry, "description", spec->description);
	lab_json_set(entry, "outcome_words", report_pairs(spec->outcome_words));
	lab_json_set_text(entry, "test", spec->test);
	lab_json_set(entry, "params", report_pairs(spec->params));
	lab_json_set_text(entry, "verdict", lab_verdict_names[judgement->verdict]);
	lab_json_set_text(entry, "reason", judgement->reason);
	lab_json_set_bool(entry, "uncleared", judgement->uncleared);
	lab_json_set_text(entry, "claim", claimed ? lab_claim_names[spec->claim] : NULL);
	lab_json_set_text(entry, "claim_verdict",
			  judged ? lab_verdict_names[judgement->claim] : NULL);
	lab_json_set_text(entry, "claim_reason", judged ? judgement->claim_reason : NULL);
	lab_json_set_text(entry, "effect", lab_verdict_names[result->effect]);
	lab_json_set_number(entry, "p_value", judgement->p_value);
	lab_json_set_number(entry, "missed_rate", judgement->missed_rate);
	lab_json_set_text(entry, "run", spec->run);
	lab_json_set(entry, "expect", lab_record_to_json(&lab_expect_type, spec->expect));
	lab_json_set(entry, "machine", lab_record_to_json(&lab_machine_type, spec->machine));
}

gboolean report_add_case(const LabRunFolder *folder, const LabCaseResult *judged,
			 json_object *entry, GError **error)
{
	const LabJudgement *judgement = judged->judgement;

	add_verdict(entry, judged);
	add_side(report_add_object(entry, "baseline"), judgement->baseline,
		 judged->trials[BASELINE], judged->spec->expect);
	add_side(report_add_object(entry, "patched"), judgement->patched, judged->trials[PATCHED],
		 judged->spec->expect);
	report_add_evidence(judged, entry);
	report_add_subtests(judgement, entry);
	json_object *metrics = report_add_array(entry, "metrics");

	LAB_EACH (const LabMetric, metric, judgement->metrics)
		add_metric(metrics, metric);
	return report_add_callgraph(folder, judged, entry, error);
}
