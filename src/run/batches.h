/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The batches of trials that are out. All calls come from the scheduling thread. */
#pragma once

#include "rounds.h"

typedef struct {
	LabRounds *rounds;
	const LabRunner *runner;
	gboolean cold;
	gboolean movable;
	GPtrArray *trials;
	GPtrArray *observations; /* of those that ran */
	GError *error;
	LabEnv env;   /* the run's, but can be interrupted alone */
	gulong relay; /* passes the run's interruption on to it */
} LabBatch;

void lab_batch_free(LabBatch *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LabBatch, lab_batch_free)

typedef struct LabBatches LabBatches;

LabBatches *lab_batches_new(const LabEnv *env, LabRunFolder *folder);
/* Once none is out. */
void lab_batches_free(LabBatches *batches);

/*
 * Runs the trials one after another on the case's runner. If the case is a suspect and its host is
 * full, optional cases that are not, or that became suspects later, are stopped to make room.
 */
void lab_batches_submit(LabBatches *batches, LabRounds *rounds, GPtrArray *trials, gboolean cold);
guint lab_batches_out(const LabBatches *batches);
/* Waits for one to end. One that was stopped has no error, and lacks observations. */
LabBatch *lab_batches_take(LabBatches *batches);

void lab_batches_stop_optional(LabBatches *batches);
/* Those that run go on to their end, and no other begins. */
void lab_batches_abandon(LabBatches *batches);
