/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The readers behind lab_observe(). Each is fed lines of valid UTF-8 without their ends. */
#pragma once

#include "lab/analyze.h"

#define LAB_LINE_LIMIT 4096	 /* bytes of a line that are read */
#define LAB_NAME_LIMIT 200	 /* characters of a name or a reason that are kept */
#define LAB_SUBTEST_LIMIT 100000 /* in one run of a case */
#define LAB_CHECK_LIMIT 1000	 /* failed, hinted at or skipped, each */
#define LAB_NESTING_LIMIT 16	 /* of KTAP */
#define LAB_METRIC_LIMIT 256	 /* of a program's own */

#define LAB_STATUS_CANNOT_RUN 126
#define LAB_STATUS_NOT_FOUND 127
#define LAB_STATUS_SIGNALLED 128 /* a shell adds the signal's number */
#define LAB_SIGNAL_KILL 9

/* A copy without surrounding blanks, cut at LAB_NAME_LIMIT. */
char *lab_output_name(const char *text);

typedef struct LabKtap LabKtap;

LabKtap *lab_ktap_new(void);
typedef enum {
	LAB_LINE_OTHER,
	LAB_LINE_RESULT,
	LAB_LINE_STRAY_FAILURE, /* a "not ok" outside any list, which the caller must not lose */
} LabLineKind;

LabLineKind lab_ktap_line(LabKtap *ktap, const char *line);
/* Adds the results to those read before, and frees `ktap`. TRUE if it had some, and kept a plan. */
gboolean lab_ktap_finish(LabKtap *ktap, LabObservation *seen);

/* Removes colours and time stamps, in place. */
void lab_line_undress(char *line);
/*
 * The check that an LTP result line names if it failed, or NULL. Notes TPASS and TCONF in `seen`.
 */
char *lab_ltp_line(LabObservation *seen, const char *line);
/* The failed result that stands somewhere within a line, or NULL. */
char *lab_line_hint(const char *line);
/* Whether a shell says here that it could not find, open or read what it was to run. */
gboolean lab_is_shell_error(const char *line);

gboolean lab_subtest_failed(LabSubtestStatus status);
/* Makes the names of `subtests` unique, and adds copies to `into`, keeping the worse status. */
void lab_subtests_merge(GPtrArray *into, GPtrArray *subtests);
const LabSubtest *lab_subtests_failure(const GPtrArray *subtests); /* the first, or NULL */
gboolean lab_subtests_all_skipped(const GPtrArray *subtests);

typedef struct LabSampler LabSampler;

/* Whether the line, without its margin, is meant as a METRIC line. */
gboolean lab_is_metric_line(const char *line);

gboolean lab_unit_is_time(const char *unit);

LabSampler *lab_sampler_new(const LabMeasure *measure);
/* Patterns see the line as it was printed; `bare` is without its colours, stamps and margin. */
void lab_sampler_line(LabSampler *sampler, const char *line, const char *bare);
/* Fills in the samples, with the agent's own, and frees `sampler`. */
void lab_sampler_finish(LabSampler *sampler, LabObservation *seen);

/* Sets the outcome, with its reason and flags, from the rest of the observation. */
void lab_observation_conclude(LabObservation *seen, const LabCase *spec);
/* Sets the outcome and its reason. Always TRUE, which is what a check that applies returns. */
gboolean lab_settle(LabObservation *seen, LabOutcome outcome, const char *format, ...)
	G_GNUC_PRINTF(3, 4);
gboolean lab_check_signals(LabObservation *seen, const LabCase *spec);
/* The LabSignal that count: the kernel raised them, and no KTAP has judged them. */
GPtrArray *lab_observation_faults(const LabObservation *seen);
/* Whether nothing that is known of the signal, or of the finding, goes against `expect`. */
gboolean lab_signal_fits(const LabSignal *signal, const LabExpect *expect);
/* The run that ended the trial: the first that did not succeed, or else the last. Or NULL. */
const LabRepeat *lab_last_run(const LabTrial *trial);
/* How a run that did not succeed ended. */
char *lab_ending_words(const LabRepeat *run);
/* Whether the script came to its end, and neither skipped nor declined the test. */
gboolean lab_observation_ran_through(const LabObservation *seen);
/* Lends the name of the first failed subtest or check, or gives NULL. */
const char *lab_observation_failure(const LabObservation *seen);
/* The letter of a taint in `bits` that no finding of the boot, or of after it, explains; or 0. */
char lab_unexplained_taint(const LabObservation *seen, gint64 bits, gboolean at_boot);
/* The first finding that is neither ignored nor shared, or NULL. */
const LabFinding *lab_observation_finding(const LabObservation *seen);
/* Lends the name of the symptom that the finding is. */
const char *lab_finding_symptom_name(const LabFinding *finding);
