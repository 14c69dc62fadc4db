/* SPDX-License-Identifier: GPL-2.0-or-later */
/* analyze: from what trials showed to verdicts. Pure: no file, clock or process. */
#pragma once

#include "lab/model.h"

/* ---- A program's output ---- */

typedef enum {
	LAB_SUBTEST_OK,
	LAB_SUBTEST_FAIL,
	LAB_SUBTEST_SKIP,
	LAB_SUBTEST_XFAIL,
	LAB_SUBTEST_TIMEOUT,
	LAB_SUBTEST_ERROR,
} LabSubtestStatus;
extern const char *const lab_subtest_status_names[];

typedef struct {
	char *name; /* unique: parents first, joined by " / ", and a repeated name numbered */
	LabSubtestStatus status;
} LabSubtest;
LAB_RECORD(LabSubtest, lab_subtest)

/* One boot's value of a metric: the median over its counted runs. */
typedef struct {
	char *name;
	char *unit;
	double value;
	gboolean higher; /* is better */
	gboolean own;	 /* from the program, by a METRIC line or a pattern */
	gboolean counter;
} LabSample;
LAB_RECORD(LabSample, lab_sample)

/* ---- One trial ---- */

typedef struct {
	LabTrial *trial;
	LabLog *log;
	LabExpect *expect;	    /* the case's */
	GPtrArray *subtests;	    /* LabSubtest */
	LabStrings *failed_checks;  /* failures that are no subtests: LTP's, and a bare "not ok" */
	LabStrings *hints;	    /* what only looks like such a failure: it changes no outcome */
	LabStrings *skipped_checks; /* LTP's */
	char *shell_error;  /* a line in which some shell could not run a command, or NULL */
	char *ktap_problem; /* a plan not kept or a bail-out, or NULL */
	char *declined;	    /* the reason on an INCONCLUSIVE line, or a malformed METRIC, or NULL */
	GPtrArray *samples; /* LabSample */
	LabOutcome outcome; /* the headline; lab_judge_case() revises it for shared boot findings */
	char *reason;	    /* for it, in words; NULL for `ok` */
	char *last_errors;  /* the end of standard error, or of a failed set-up; or NULL */
	char *last_output;  /* the end of standard output, if that may say why it failed; or NULL */
	gboolean early;	    /* it is seen to have failed before its last check */
	gboolean good;	    /* it is what the case expects */
	gboolean suspect;   /* it is unknown in a way that may hide a fault of the kernel */
	gboolean not_run; /* the test was not found, could not start, or may have skipped itself */
	gboolean ktap_whole;   /* the program printed KTAP, and it kept a plan */
	gboolean clean_log;    /* the kernel's log is whole, and has no finding, not even an ignored
				  one */
	gboolean booted_again; /* it came to the end of the script under `then` */
	gboolean ltp_passed;   /* an LTP test printed TPASS */
	gboolean unmeasured;   /* it printed a METRIC line in a case without `measure` */
} LabObservation;
LAB_RECORD(LabObservation, lab_observation)

/* Any bytes. Zeroed, it is empty. */
typedef struct {
	const char *data;
	gsize length;
} LabStream;

/* Everything that a trial printed, but for the kernel's findings. All of it is lent. */
typedef struct {
	LabStream out;
	LabStream err;
	LabStream setup;
	LabStream kernel_boot; /* the lines of the kernel's log until set-up */
	LabStream kernel;      /* and from then on */
} LabOutput;

/* Reads one trial. Takes `trial` and `log`. */
LabObservation *lab_observe(const LabCase *spec, LabTrial *trial, LabLog *log,
			    const LabOutput *output);

/* Whether a guest was started and got as far as its agent. */
gboolean lab_observation_booted(const LabObservation *seen);
gboolean lab_finding_is_expected(const LabFinding *finding, const LabExpect *expect);
/* How often the trial hit that entry of the case's evidence. NaN if that could not be read. */
double lab_observation_hits(const LabObservation *seen, const LabCase *spec, guint index);

/* ---- Symptoms ---- */

typedef enum {
	LAB_SYMPTOM_BUILD,   /* the kernel does not compile */
	LAB_SYMPTOM_BOOT,    /* it does not boot, and no finding says why */
	LAB_SYMPTOM_FINDING, /* a report in the kernel's log */
	LAB_SYMPTOM_TIMEOUT,
	LAB_SYMPTOM_STOP, /* the guest stopped, after no finding that would stop it */
	LAB_SYMPTOM_SIGNAL,
	LAB_SYMPTOM_SUBTEST, /* one that failed */
	LAB_SYMPTOM_CHECK,   /* see LabObservation.failed_checks */
	LAB_SYMPTOM_PLAN,    /* KTAP that broke its plan, or bailed out */
	LAB_SYMPTOM_EXIT,    /* the script's status is not 0 */
	LAB_SYMPTOM_COMMAND, /* a command of the script failed, or printed a hint of failure */
	LAB_SYMPTOM_MISSED,  /* the fault that the case expects did not come */
} LabSymptomKind;

/*
 * One way in which a trial or a build went wrong. Verdicts, bisections and the nightly all compare
 * sets of these. The name is what users give to --signature, and what bisections and history.db
 * store, so a released name never changes:
 *
 *   WARNING in foo    sigbus in repro    timeout    subtest mmap / large    fail: exit status 1
 */
typedef struct {
	LabSymptomKind kind;
	char *name;	      /* two symptoms of one name are the same */
	gint64 count;	      /* of a warning or a command: how often it came */
	gboolean vague;	      /* and this one is the same as any other of its kind */
	gboolean consequence; /* it followed another symptom, which may have caused it */
	gboolean expected;    /* it fits the case's `expect`, or comes with what does */
} LabSymptom;
LAB_RECORD(LabSymptom, lab_symptom)

/* Every symptom of a trial, in order, whatever its headline is. Ignored findings are none. */
GPtrArray *lab_trial_symptoms(const LabObservation *seen);
/* Each distinct symptom of a list of LabObservation, in order. */
GPtrArray *lab_side_symptoms(const GPtrArray *observations);

/* What one side has shown in any of its trials, to hold the other side's trials against. */
typedef struct LabKnown LabKnown;
LabKnown *lab_known_new(const GPtrArray *observations);
void lab_known_free(LabKnown *known);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LabKnown, lab_known_free)
/* Whether that side has shown any symptom of this kind. */
gboolean lab_known_has_kind(const LabKnown *known, LabSymptomKind kind);
/* The trial's symptoms that are new: that side lacks them, and the case does not ask for them. */
GPtrArray *lab_new_symptoms(const LabKnown *known, const LabObservation *seen);

/* Whether the trial has a finding after which a guest is not trusted to go on. */
gboolean lab_observation_crashed(const LabObservation *seen);
/* NULL unless the build, which may be NULL, failed to compile. */
LabSymptom *lab_build_symptom(const LabBuild *build);
/* The symptom that the subtest is when it fails. */
LabSymptom *lab_subtest_symptom(const LabSubtest *subtest);
/* Whether a stored name is that of a subtest's symptom. */
gboolean lab_symptom_is_subtest(const char *name);
/* Lends the symptom of that name, or gives NULL. */
const LabSymptom *lab_symptoms_find(const GPtrArray *symptoms, const char *name);

/* ---- One case ---- */

enum {
	LAB_BASELINE,
	LAB_PATCHED,
	LAB_SIDES
};

/* One function's count on each side. */
typedef struct {
	char *name;
	double baseline;
	double patched;
	LabStrings
		*inlined; /* functions that one side has inside this one, and that count with it */
	LabStrings
		*replaced; /* those that only the baseline ran, and whose place it seems to take */
} LabMove;
LAB_RECORD(LabMove, lab_move)

/* Where in the kernel a cost moved. */
typedef struct {
	char *counter;	 /* one of lab_counter_names */
	gboolean span;	 /* for one operation of the metric's span; else over one run of the case */
	double baseline; /* of all functions */
	double patched;
	GPtrArray *functions; /* LabMove: those that moved most, in that order */
} LabBreakdown;
LAB_RECORD(LabBreakdown, lab_breakdown)

typedef struct {
	char *name;
	char *unit;
	LabMode clock;
	char *accel;
	gboolean higher;
	gboolean counter;
	gboolean turns; /* guest time that holds the turns of other vCPUs, and so is never judged */
	gboolean judged;   /* if not, it is only shown, and its verdict says nothing */
	gboolean compared; /* FALSE if a side has no timing */
	double baseline;   /* medians; NaN, like those below, where there is none */
	double patched;
	double change; /* patched / baseline - 1, from the pairs; NaN if the baseline is 0 */
	double low;    /* the interval of the change */
	double high;
	double threshold;
	double accept;	   /* NaN without a bound */
	double detectable; /* the smallest change that this run would very likely have found */
	GArray *baseline_samples;
	GArray *patched_samples;
	LabVerdict verdict;
	char *reason;
	LabBreakdown *breakdown; /* of a regression, in a judged run; or NULL */
} LabMetric;
LAB_RECORD(LabMetric, lab_metric)

/* Whether its verdict rests on timings of both sides. */
static inline gboolean lab_metric_has_verdict(const LabMetric *metric)
{
	return metric->judged && metric->compared;
}

static inline gboolean lab_metric_regressed(const LabMetric *metric)
{
	return lab_metric_has_verdict(metric) && metric->verdict == LAB_VERDICT_REGRESSION;
}

/* By the metric's own counter or span if the trials have that, and else by insn.kernel. */
LabBreakdown *lab_break_down(const LabMetric *metric,
			     const LabFunctionCounts *const counts[LAB_SIDES]);

typedef struct {
	char *name;
	GPtrArray *baseline; /* LabValue: trials by status name, or "missing" */
	GPtrArray *patched;
	LabVerdict verdict;
} LabSubtestVerdict;
LAB_RECORD(LabSubtestVerdict, lab_subtest_verdict)

/* How the reason ends where the trials ran out before a difference was significant. */
#define LAB_MAY_BE_CHANCE "cannot tell that from chance"

#define LAB_UNANIMOUS 5 /* the fewest trials a side that can show a difference */

typedef struct {
	GPtrArray *outcomes; /* LabValue: trials by outcome name, the most frequent first */
	gint64 trials;
	gint64 good;
	gint64 bad;
	gint64 skipped;
	gint64 unknown;
	GPtrArray *findings; /* LabFinding, one for each title, `count` being trials that had it */
	LabStrings *finding_trials; /* for each of those, the LabTrial.id that its `line` is in */
} LabTally;
LAB_RECORD(LabTally, lab_tally)

typedef struct {
	LabVerdict verdict;
	char *reason;	    /* one sentence */
	gboolean lab_error; /* it is inconclusive because the lab failed */
	gboolean uncleared; /* it is `failing`, and not shown to fail only as the baseline does */
	LabVerdict claim;   /* PASS, REFUTED or INCONCLUSIVE; PASS if there is none */
	char *claim_reason;
	LabTally *baseline;
	LabTally *patched;
	double p_value;	     /* Fisher's, where the sides differ; else NaN */
	double missed_rate;  /* a bug rarer than this may have gone unseen when patched; or NaN */
	GPtrArray *subtests; /* LabSubtestVerdict */
	GPtrArray *metrics;  /* LabMetric: the judged, the times, and other counters that moved */
	gint64 more_plain;   /* rounds still wanted in each mode; all 0 once the verdict is final */
	gint64 more_instructions;
	gint64 more_wall;
} LabJudgement;
LAB_RECORD(LabJudgement, lab_judgement)

typedef struct {
	const LabCase *spec;
	const char *accel;   /* the group's */
	gint64 timed_series; /* see lab_plan_timed_series() */
	GPtrArray *baseline; /* LabObservation of every mode, in any order; may be empty */
	GPtrArray *patched;
} LabComparison;

/*
 * Judges the complete pairs of a comparison, and says how many more it wants. The runner calls it
 * with none to begin with, and again after each batch. A verdict that still wants rounds, as after
 * an interruption, is `inconclusive`, unless a regression has been shown already.
 */
LabJudgement *lab_judge_case(const LabComparison *comparison);

/* The verdict of a run so far; zeroed before its first case. */
typedef struct {
	gint64 decided; /* cases that ran and got an answer */
	gboolean regression;
	gboolean refuted;
	gboolean error;
	gboolean inconclusive;
} LabRunTally;

void lab_run_tally_add(LabRunTally *tally, const LabJudgement *judgement, gboolean suite);
/* The same for any case. A collection's test is judged as in a suite, but something must pass. */
void lab_run_tally_add_case(LabRunTally *tally, const LabCase *spec, const LabJudgement *judgement,
			    gboolean suite);
LabVerdict lab_run_tally_verdict(const LabRunTally *tally);

/* ---- Arithmetic ---- */

/* Fisher's exact test, two-sided, of `a` in `m` against `b` in `n`. */
double lab_fisher(gint64 a, gint64 m, gint64 b, gint64 n);

typedef enum {
	LAB_GROWTH_CONSTANT,
	LAB_GROWTH_LINEAR,
	LAB_GROWTH_QUADRATIC,
	LAB_GROWTH_IRREGULAR,
} LabGrowthLaw;
extern const char *const lab_growth_law_names[];

typedef struct {
	LabGrowthLaw law;
	double extrapolated; /* NaN if no law fits, or if it gives less than 0 */
} LabGrowth;

/* The simplest law that the counts at these distinct sizes follow, and what it gives at `target`. A
 * count may be `noise` away from its true value.
 */
LabGrowth lab_fit_growth(const double *sizes, const double *counts, gsize points, double noise,
			 double target);

/* NaN for no values. */
double lab_median(const double *values, gsize count);
