/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "lab/analyze.h"

const char *const lab_subtest_status_names[] = {
	"ok", "fail", "skip", "xfail", "timeout", "error", NULL,
};

LAB_RECORD_DEFINE(LabSubtest, lab_subtest, LAB_FIELD(LabSubtest, name),
		  LAB_FIELD_OF(LabSubtest, status, lab_subtest_status_names));

LAB_RECORD_DEFINE(LabSample, lab_sample, LAB_FIELD(LabSample, name), LAB_FIELD(LabSample, unit),
		  LAB_FIELD(LabSample, value), LAB_FIELD(LabSample, higher),
		  LAB_FIELD(LabSample, own), LAB_FIELD(LabSample, counter));

LAB_RECORD_DEFINE(LabObservation, lab_observation,
		  LAB_FIELD_OF(LabObservation, trial, &lab_trial_type),
		  LAB_FIELD_OF(LabObservation, log, &lab_log_type),
		  LAB_FIELD_OF(LabObservation, subtests, &lab_subtest_type),
		  LAB_FIELD(LabObservation, ktap_problem), LAB_FIELD(LabObservation, declined),
		  LAB_FIELD_OF(LabObservation, samples, &lab_sample_type),
		  LAB_FIELD_OF(LabObservation, outcome, lab_outcome_names),
		  LAB_FIELD(LabObservation, reason), LAB_FIELD(LabObservation, good),
		  LAB_FIELD(LabObservation, suspect), LAB_FIELD(LabObservation, not_run),
		  LAB_FIELD(LabObservation, ktap_whole),
		  LAB_FIELD_OF(LabObservation, expect, &lab_expect_type),
		  LAB_FIELD(LabObservation, failed_checks), LAB_FIELD(LabObservation, last_errors),
		  LAB_FIELD(LabObservation, ltp_passed), LAB_FIELD(LabObservation, hints),
		  LAB_FIELD(LabObservation, skipped_checks), LAB_FIELD(LabObservation, shell_error),
		  LAB_FIELD(LabObservation, unmeasured), LAB_FIELD(LabObservation, clean_log),
		  LAB_FIELD(LabObservation, last_output), LAB_FIELD(LabObservation, early),
		  LAB_FIELD(LabObservation, booted_again));

LAB_RECORD_DEFINE(LabMove, lab_move, LAB_FIELD(LabMove, name), LAB_FIELD(LabMove, baseline),
		  LAB_FIELD(LabMove, patched), LAB_FIELD(LabMove, inlined),
		  LAB_FIELD(LabMove, replaced));

LAB_RECORD_DEFINE(LabBreakdown, lab_breakdown, LAB_FIELD(LabBreakdown, counter),
		  LAB_FIELD(LabBreakdown, span), LAB_FIELD(LabBreakdown, baseline),
		  LAB_FIELD(LabBreakdown, patched),
		  LAB_FIELD_OF(LabBreakdown, functions, &lab_move_type));

LAB_RECORD_DEFINE(LabMetric, lab_metric, LAB_FIELD(LabMetric, name), LAB_FIELD(LabMetric, unit),
		  LAB_FIELD_OF(LabMetric, clock, lab_mode_names), LAB_FIELD(LabMetric, accel),
		  LAB_FIELD(LabMetric, higher), LAB_FIELD(LabMetric, counter),
		  LAB_FIELD(LabMetric, judged), LAB_FIELD(LabMetric, compared),
		  LAB_FIELD(LabMetric, baseline), LAB_FIELD(LabMetric, patched),
		  LAB_FIELD(LabMetric, change), LAB_FIELD(LabMetric, low),
		  LAB_FIELD(LabMetric, high), LAB_FIELD(LabMetric, threshold),
		  LAB_FIELD(LabMetric, accept), LAB_FIELD(LabMetric, detectable),
		  LAB_FIELD(LabMetric, baseline_samples), LAB_FIELD(LabMetric, patched_samples),
		  LAB_FIELD_OF(LabMetric, verdict, lab_verdict_names), LAB_FIELD(LabMetric, reason),
		  LAB_FIELD(LabMetric, turns),
		  LAB_FIELD_OF(LabMetric, breakdown, &lab_breakdown_type));

LAB_RECORD_DEFINE(LabSubtestVerdict, lab_subtest_verdict, LAB_FIELD(LabSubtestVerdict, name),
		  LAB_FIELD_OF(LabSubtestVerdict, baseline, &lab_value_type),
		  LAB_FIELD_OF(LabSubtestVerdict, patched, &lab_value_type),
		  LAB_FIELD_OF(LabSubtestVerdict, verdict, lab_verdict_names));

LAB_RECORD_DEFINE(LabTally, lab_tally, LAB_FIELD_OF(LabTally, outcomes, &lab_value_type),
		  LAB_FIELD(LabTally, trials), LAB_FIELD(LabTally, good), LAB_FIELD(LabTally, bad),
		  LAB_FIELD(LabTally, skipped), LAB_FIELD(LabTally, unknown),
		  LAB_FIELD_OF(LabTally, findings, &lab_finding_type),
		  LAB_FIELD(LabTally, finding_trials));

LAB_RECORD_DEFINE(LabJudgement, lab_judgement,
		  LAB_FIELD_OF(LabJudgement, verdict, lab_verdict_names),
		  LAB_FIELD(LabJudgement, reason), LAB_FIELD(LabJudgement, lab_error),
		  LAB_FIELD(LabJudgement, uncleared),
		  LAB_FIELD_OF(LabJudgement, claim, lab_verdict_names),
		  LAB_FIELD(LabJudgement, claim_reason),
		  LAB_FIELD_OF(LabJudgement, baseline, &lab_tally_type),
		  LAB_FIELD_OF(LabJudgement, patched, &lab_tally_type),
		  LAB_FIELD(LabJudgement, p_value), LAB_FIELD(LabJudgement, missed_rate),
		  LAB_FIELD_OF(LabJudgement, subtests, &lab_subtest_verdict_type),
		  LAB_FIELD_OF(LabJudgement, metrics, &lab_metric_type),
		  LAB_FIELD(LabJudgement, more_plain), LAB_FIELD(LabJudgement, more_instructions),
		  LAB_FIELD(LabJudgement, more_wall));
