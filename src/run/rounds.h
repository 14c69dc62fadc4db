/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One case, while it is being decided: what it has shown, and which trials it needs next. */
#pragma once

#include "internal.h"

typedef struct {
	const LabBootSet *set;
	const LabCase *spec;
	const LabPlan *plan;
	gint64 timed_series;	 /* of the plan */
	const LabRunner *runner; /* where its next trials go */
	GPtrArray *seen;	 /* by side, an array of LabObservation */
	GHashTable *finished;	 /* the LabTrial of each of those, by side, mode and round */
	const char *host;	 /* of the latest of them */
	guint pending;		 /* batches that are out */
	gboolean regressed;	 /* as it was last judged */
	guint suspect;		 /* n for the nth case of a check to show news, or else 0 */
} LabRounds;

/* Starts from the trials that the run folder holds. */
LabRounds *lab_rounds_open(const LabRunFolder *folder, const LabBootSet *set, const LabCase *spec,
			   gint64 timed_series, GError **error);
void lab_rounds_free(LabRounds *rounds);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LabRounds, lab_rounds_free)

/* Takes `seen`. */
void lab_rounds_add(LabRounds *rounds, LabObservation *seen);

/*
 * What to run on its runner, once no batch is out: an array of batches, each an array of LabTrial
 * that run one after another under one lease. None when the case is decided. `probe` may be NULL.
 */
GPtrArray *lab_rounds_next(LabRounds *rounds, const LabRunProbe *probe);

/* Whether the trial is to record the code that it runs. */
gboolean lab_rounds_covers(const LabRounds *rounds, const LabTrial *trial);

/* Whether a patched side has shown a symptom that the baseline, which has run too, has not. */
gboolean lab_rounds_show_news(const LabRounds *rounds);

/* Whether its next trials must boot cold, to confirm what went wrong. */
gboolean lab_rounds_needs_cold(const LabRounds *rounds);
