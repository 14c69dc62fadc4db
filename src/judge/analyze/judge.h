/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The steps of lab_judge_case(). */
#pragma once

#include "statistics.h"

#define COUNT "%" G_GINT64_FORMAT
#define OF COUNT " of " COUNT

typedef enum {
	LAB_GOOD,
	LAB_BAD,
	LAB_SKIP,
	LAB_UNKNOWN
} LabStanding;

/* A round that both sides have run. */
typedef struct {
	const LabObservation *side[LAB_SIDES];
	LabStanding standing[LAB_SIDES];
	LabMode mode;
	gboolean counts; /* it says something about the patch */
} LabRound;

typedef struct {
	const LabComparison *comparison;
	const LabCase *spec;
	LabJudgement *judgement;
	LabTally *tally[LAB_SIDES];
	guint modes;
	GPtrArray *rounds; /* LabRound, by mode and number */
	gint64 run[LAB_MODE_COUNT];
	gint64 usable[LAB_MODE_COUNT];
	gint64 more[LAB_MODE_COUNT];
	gint64 single_bad;	 /* patched trials that have no partner, and are bad or suspect */
	gint64 counted;		 /* rounds that count, in all modes */
	gint64 bad[LAB_SIDES];	 /* among those */
	gint64 lost;		 /* rounds that do not count */
	gint64 left;		 /* of the budget, in all modes */
	gboolean stuck;		 /* so many that more would be no use */
	gboolean baseline_skips; /* whenever its outcome is known */
	LabTrialRule rule;
	LabVerdict behaviour;	  /* the verdict before metrics */
	gboolean subtest_enabled; /* some subtest is `enabled` */
} LabJudge;

extern const char *const lab_side_phrases[LAB_SIDES]; /* "the baseline", "the patched kernel" */

gboolean lab_verdict_is_green(LabVerdict verdict);

/* pairs.c: fills in the rounds and all that is counted from them. */
void lab_judge_pair(LabJudge *judge);
/* Asks for `count` rounds in all, in the modes that have had the fewest. */
void lab_judge_want(LabJudge *judge, gint64 count);
gint64 lab_judge_wanted(const LabJudge *judge);
/* Whether enough rounds count for a verdict to rest on. */
gboolean lab_judge_answered(const LabJudge *judge);
/* Adds one to a LabValue. */
void lab_values_count(GPtrArray *values, const char *name);

/* findings.c: marks shared findings, revising outcomes, and lists each side's. */
void lab_judge_findings(LabJudge *judge);

/* reasons.c */
void lab_judge_say(LabJudge *judge, LabVerdict verdict, const char *format, ...)
	G_GNUC_PRINTF(3, 4);
/* Gives the verdict that the counts of bad trials led to. */
void lab_judge_say_counts(LabJudge *judge, LabVerdict verdict);
/* Gives `inconclusive` for the rounds that did not count. */
void lab_judge_say_lost(LabJudge *judge);

/* series.c: every boot's value of one metric under one clock. */
typedef struct {
	const LabSample *first;
	gboolean mixed; /* its unit or direction varies */
	GArray *values[LAB_SIDES];
} LabReadings;

/* LabReadings in order of appearance: of rounds that count if `paired`, else of good trials. */
GPtrArray *lab_judge_readings(const LabJudge *judge, LabMode mode, gboolean paired);
LabReadings *lab_readings_find(const GPtrArray *all, const char *name);
/* Whether it is guest time in which several vCPUs took turns, and which so measures nothing. */
gboolean lab_sample_has_turns(const LabCase *spec, LabMode mode, const LabSample *sample);
/* Names of such times go to `set_aside`, and the counts of instructions are judged in their place.
 */
LabStrings *lab_judged_names(const LabCase *spec, LabMode mode, const GPtrArray *all,
			     LabStrings *set_aside);
/* Whether it is a level, such as vmstat.nr_free_pages, and no running total. */
gboolean lab_counter_is_gauge(const char *name);
/* Why `name` is not among them, with the names that are. */
char *lab_readings_lack(const GPtrArray *all, const char *name);

/* Each may worsen the verdict so far, or ask for more rounds. */
void lab_judge_novelty(LabJudge *judge);
void lab_judge_suspects(LabJudge *judge);
void lab_judge_subtests(LabJudge *judge);
void lab_judge_metrics(LabJudge *judge);

/* renamed.c: from the name that a subtest takes when it fails to its usual one. Both are lent. */
GHashTable *lab_judge_renamed(const LabJudge *judge);

/* unfit.c: may skip a case that labctl picked. */
void lab_judge_unfit(LabJudge *judge);

void lab_judge_claim(const LabJudge *judge);
