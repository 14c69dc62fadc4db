/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The readers behind lab_observe(). Each is fed lines of valid UTF-8 without their ends. */
#pragma once

#include "lab/analyze.h"

#define LAB_LINE_LIMIT 4096	 /* bytes of a line that are read */
#define LAB_NAME_LIMIT 200	 /* characters of a name or a reason that are kept */
#define LAB_SUBTEST_LIMIT 100000 /* in one run of a case */
#define LAB_NESTING_LIMIT 16	 /* of KTAP */
#define LAB_METRIC_LIMIT 256	 /* of a program's own */

/* A copy without surrounding blanks, cut at LAB_NAME_LIMIT. */
char *lab_output_name(const char *text);

typedef struct LabKtap LabKtap;

LabKtap *lab_ktap_new(void);
void lab_ktap_line(LabKtap *ktap, const char *line);
/* Adds one run's results to those of earlier runs, keeping the worse status, and frees `ktap`. */
void lab_ktap_finish(LabKtap *ktap, LabObservation *seen);
gboolean lab_subtest_failed(LabSubtestStatus status);

typedef struct LabSampler LabSampler;

LabSampler *lab_sampler_new(const LabMeasure *measure);
void lab_sampler_line(LabSampler *sampler, const char *line);
/* Fills in the samples, with the agent's own, and frees `sampler`. */
void lab_sampler_finish(LabSampler *sampler, LabObservation *seen);

/* Sets the outcome, with its reason and flags, from the rest of the observation. */
void lab_observation_conclude(LabObservation *seen, const LabCase *spec);
/* The first finding that is neither ignored nor shared, or NULL. */
const LabFinding *lab_observation_finding(const LabObservation *seen);
