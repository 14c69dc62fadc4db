/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * history: what the nights have shown, in STATE/history.db. One nightly writes it at a time; any
 * number of processes may read it meanwhile. A run is named by its folder in STATE/runs/, which may
 * since have been removed. Times are ISO 8601, UTC. Text may come from commits and guests.
 */
#pragma once

#include "lab/model.h"

/* ---- Regressions ---- */

typedef enum {
	LAB_TRACKED_BUILD,
	LAB_TRACKED_BOOT,
	LAB_TRACKED_FINDING,
	LAB_TRACKED_OUTCOME, /* a failed subtest, a signal, a timeout or an exit status */
	LAB_TRACKED_METRIC,
} LabTrackedKind;
extern const char *const lab_tracked_kind_names[];

/* A symptom (see analyze.h) or a cost that the nightly follows, and one case that shows it. */
typedef struct {
	LabTrackedKind kind;
	char *scenario;
	char *arch;
	char *label;	 /* of the case */
	char *signature; /* the symptom's or the metric's name; NULL for any bad outcome */
	LabMode mode;	 /* of the trials that showed it */
	gint64 shown;	 /* trials of broken kernels that had it */
	gint64 missed;	 /* and that worked all the same */
	double change;	 /* of a metric */
	double least;	 /* the size of that change, by its interval */
	double most;
	double threshold;      /* that it was judged by */
	LabStrings *functions; /* of a metric: those that moved most, as "name +12" */
} LabTrackedSymptom;
LAB_RECORD(LabTrackedSymptom, lab_tracked_symptom)

/* The first four are open. */
typedef enum {
	LAB_REGRESSION_NEW,	   /* "new" */
	LAB_REGRESSION_STILL,	   /* "still-there" */
	LAB_REGRESSION_MAINLINE,   /* "in-mainline" */
	LAB_REGRESSION_NOT_TESTED, /* "not-tested" */
	LAB_REGRESSION_FIXED,	   /* "fixed" */
	LAB_REGRESSION_DISMISSED,  /* "dismissed", by a user */
} LabRegressionState;
extern const char *const lab_regression_state_names[];

typedef struct {
	gint64 id; /* 0 until it is stored */
	LabRegressionState state;
	char *title;	     /* one line */
	char *reason;	     /* for the state, one line */
	char *where;	     /* the first symptom's scenario and case, and all architectures */
	char *first_tag;     /* that showed it */
	char *tag;	     /* that the state is of */
	char *opened;	     /* when it was found */
	char *changed;	     /* when its state last changed */
	char *good;	     /* the commit of its last good kernel */
	char *culprit;	     /* a commit; NULL unless a bisection confirmed it */
	char *subject;	     /* the culprit's */
	char *fixes;	     /* its Fixes: line */
	char *bisection;     /* its folder in STATE/bisections/, or NULL */
	char *no_culprit;    /* why there is none, or NULL */
	char *first_run;     /* that showed it */
	char *confirm_run;   /* that showed it again */
	char *last_run;	     /* that the state rests on, or NULL */
	gboolean drift;	     /* a cost of which no commit has much */
	gboolean mainline;   /* it has reached mainline, and was not seen to leave */
	gboolean watched;    /* each night looks at it: it is open, or closed but not yet gone */
	GPtrArray *symptoms; /* LabTrackedSymptom, at least one */
} LabRegression;
LAB_RECORD(LabRegression, lab_regression)

gboolean lab_regression_is_open(const LabRegression *regression);

/* ---- Nights ---- */

/* One scenario on one architecture. */
typedef struct {
	char *scenario;
	char *arch;	    /* NULL if the scenario could not be read */
	LabVerdict verdict; /* pass, regression, inconclusive, skipped or error */
	char *reason;
	char *run;	 /* NULL if none was made */
	gint64 left_out; /* for lack of time: the nights in a row, this one included; or 0 */
} LabNightResult;
LAB_RECORD(LabNightResult, lab_night_result)

typedef enum {
	LAB_NIGHT_RUNNING, /* or cut short, in which case the next nightly goes on with it */
	LAB_NIGHT_DONE,
	LAB_NIGHT_ABANDONED, /* cut short, and overtaken by a newer tag */
} LabNightState;
extern const char *const lab_night_state_names[];

typedef struct {
	gint64 id; /* 0 until it is stored */
	LabNightState state;
	LabVerdict verdict; /* once it is done: pass, regression, inconclusive or error */
	char *name;	    /* how the names of its runs and bisections begin */
	char *tree;	    /* the URL, without a password */
	char *tag;
	char *commit;
	char *base;	   /* the mainline commit that the tag was built on */
	char *base_reason; /* how that is known */
	char *suite;
	LabStrings *arches;
	char *started;
	char *finished;	    /* or NULL */
	GPtrArray *results; /* LabNightResult */
	char *reason;	    /* for the verdict */
	char *key;	    /* of the request that finished it, or NULL */
	GArray *changes;    /* the ids of the regressions that there was news of */
	LabStrings *notes;  /* what else a reader should know, a sentence each */
} LabNight;
LAB_RECORD(LabNight, lab_night)

/* A judged metric on one night. */
typedef struct {
	char *scenario;
	char *arch;
	char *label;
	char *metric;
	char *clock;
	char *unit;
	gboolean higher;
	double baseline; /* the mainline base's */
	double patched;	 /* the tag's */
	double change;
	char *verdict;
	char *run;
} LabTrendPoint;
LAB_RECORD(LabTrendPoint, lab_trend_point)

/* ---- Reading ---- */

/* For one thread at a time. It may stay open: each call sees all that was stored before it. */
typedef struct LabHistory LabHistory;

/* Opens it, or makes an empty one. */
LabHistory *lab_history_open(const char *state_dir, GError **error);
void lab_history_close(LabHistory *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LabHistory, lab_history_close)

/* An array of the newest `limit` LabNight, the newest first. */
json_object *lab_history_nights(LabHistory *history, gint64 limit, GError **error);
/* An array of LabRegression: all that are open, then the newest `closed` others; newest first. */
json_object *lab_history_regressions(LabHistory *history, gint64 closed, GError **error);
/*
 * Each metric over the last `nights` finished nights, sorted by name, its points oldest first:
 * [{scenario, arch, label, metric, clock, unit, higher,
 *   points: [{night, tag, baseline, patched, change, verdict, run}]}]. A number may be null.
 */
json_object *lab_history_trends(LabHistory *history, gint64 nights, GError **error);
/* {nights, last_finished, unsent, regressions: {STATE: count, for every state}} */
json_object *lab_history_counts(LabHistory *history, GError **error);
/* The runs that must not be removed: those of open regressions, and of a night not yet finished. */
LabStrings *lab_history_kept_runs(LabHistory *history, GError **error);

/* ---- Writing ---- */

/* The LabRegression that are watched, the oldest first. */
GPtrArray *lab_history_watched(LabHistory *history, GError **error);
/* LAB_ERROR_INPUT if there is no such. */
LabRegression *lab_history_regression(LabHistory *history, gint64 id, GError **error);

/* All that is stored between these two is stored whole, or not at all. See lab_sql_end(). */
gboolean lab_history_begin(LabHistory *history, GError **error);
gboolean lab_history_end(LabHistory *history, gboolean fine, GError **error);

/* These two give a new record its id. */
gboolean lab_history_put_night(LabHistory *history, LabNight *night, GError **error);
gboolean lab_history_put_regression(LabHistory *history, LabRegression *regression, GError **error);
gboolean lab_history_put_point(LabHistory *history, const LabNight *night,
			       const LabTrendPoint *point, GError **error);

/* ---- The outbox ---- */

gboolean lab_history_post(LabHistory *history, const char *transport, json_object *message,
			  GError **error);
/* [{id, transport, age, message}], the oldest first. The age is in seconds. */
json_object *lab_history_unsent(LabHistory *history, GError **error);
gboolean lab_history_strike(LabHistory *history, gint64 id, GError **error);
