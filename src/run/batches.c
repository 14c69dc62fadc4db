/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Each host has a pool of threads, which takes its batches in the order of their coming. */
#include "batches.h"

struct LabBatches {
	const LabEnv *env;
	LabRunFolder *folder;
	GHashTable *pools; /* by LabPoolHost */
	GPtrArray *out;	   /* the oldest first */
	GAsyncQueue *finished;
	gint abandoned; /* read by the pools' threads */
};

/* Otherwise the case asks for another round. A crash is no matter of timing, and is kept. */
static gboolean check_undisturbed(const LabLease *lease, const LabTrial *trial, GError **error)
{
	return lab_lease_was_kept(lease) || trial->end == LAB_END_FAULT ||
	       lab_fail(error, LAB_ERROR_CANCELLED, "others used the host during a timed round");
}

static LabObservation *run_trial(LabRunFolder *folder, const LabBatch *batch, const LabLease *lease,
				 LabTrial *trial, GError **error)
{
	const LabRounds *rounds = batch->rounds;
	LabTrialSetup setup =
		lab_boot_set_trial_setup(rounds->set, batch->runner, rounds->spec, trial);

	if (!lab_runfolder_begin_trial(folder, trial, error))
		return NULL;
	g_autofree char *dir = lab_runfolder_path(folder, trial->id, NULL);

	setup.dir = dir;
	setup.durable = TRUE;
	setup.warm = !batch->cold;
	setup.movable = batch->movable;
	setup.coverage = lab_rounds_covers(rounds, trial);
	setup.counting = trial->mode == LAB_MODE_BREAKDOWN    ? LAB_COUNT_SITES :
			 trial->mode == LAB_MODE_INSTRUCTIONS ? LAB_COUNT_TOTALS :
								LAB_COUNT_NOTHING;
	if (!trial->host && rounds->set->recorder && (setup.coverage || setup.counting)) {
		setup.emulator = rounds->set->recorder;
		setup.host = NULL;
		setup.movable = FALSE;
	}
	if (!lab_trial_execute(&batch->env, &setup, trial, error) ||
	    !check_undisturbed(lease, trial, error) ||
	    !lab_runfolder_end_trial(folder, trial, error))
		return NULL;
	/* No verdict needs these two, and they are most of a trial's size. */
	g_ptr_array_set_size(trial->command, 0);
	g_ptr_array_set_size(trial->guest, 0);
	/* From the folder, as the report will read it. */
	return lab_judge_observe(folder, rounds->spec, trial, error);
}

static void run_batch(const LabBatches *batches, LabBatch *batch)
{
	LabPoolHost *pool_host = batch->runner->pool_host;
	const LabTrial *first = batch->trials->pdata[0];
	g_autoptr(LabLease) lease = lab_pool_host_lease(&batch->env, pool_host, batch->rounds->spec,
							first, &batch->error);

	for (guint i = 0;
	     !batch->error && !lab_pool_host_is_lost(pool_host) && i < batch->trials->len; i++) {
		LabObservation *seen = run_trial(batches->folder, batch, lease,
						 batch->trials->pdata[i], &batch->error);

		if (seen)
			g_ptr_array_add(batch->observations, seen);
	}
	/* The case will ask again for the trials that did not run, on another host. */
	if (lab_pool_host_note_loss(batches->env, pool_host, batch->error))
		g_clear_error(&batch->error);
}

static void work(void *data, void *user)
{
	LabBatch *batch = data;
	LabBatches *batches = user;

	if (!g_atomic_int_get(&batches->abandoned) && lab_env_check(&batch->env, &batch->error) &&
	    !lab_pool_host_is_lost(batch->runner->pool_host))
		run_batch(batches, batch);
	if (g_error_matches(batch->error, LAB_ERROR, LAB_ERROR_CANCELLED) &&
	    lab_env_check(batches->env, NULL))
		g_clear_error(&batch->error);
	g_async_queue_push(batches->finished, batch);
}

void lab_batch_free(LabBatch *batch)
{
	g_ptr_array_unref(batch->trials);
	g_ptr_array_unref(batch->observations);
	g_clear_error(&batch->error);
	g_object_unref(batch->env.cancel);
	g_free(batch);
}

static void pool_free(void *pool)
{
	g_thread_pool_free(pool, FALSE, TRUE);
}

LabBatches *lab_batches_new(const LabEnv *env, LabRunFolder *folder)
{
	LabBatches batches = { .env = env,
			       .folder = folder,
			       .pools = g_hash_table_new_full(NULL, NULL, NULL, pool_free),
			       .out = g_ptr_array_new(),
			       .finished = g_async_queue_new() };

	return g_memdup2(&batches, sizeof(batches));
}

void lab_batches_free(LabBatches *batches)
{
	g_hash_table_unref(batches->pools);
	g_ptr_array_unref(batches->out);
	g_async_queue_unref(batches->finished);
	g_free(batches);
}

static gboolean gives_way(const LabRounds *rounds, const LabRounds *suspect)
{
	return rounds->spec->optional && (!rounds->suspect || rounds->suspect > suspect->suspect);
}

static gboolean is_alive_on(const LabBatch *batch, const LabPoolHost *pool_host)
{
	return batch->runner->pool_host == pool_host && lab_env_check(&batch->env, NULL);
}

/* The oldest have come furthest, so they keep the slots that are left. */
static void make_room(LabBatches *batches, const LabRounds *suspect)
{
	const LabPoolHost *pool_host = suspect->runner->pool_host;
	gint64 left = pool_host->slots;

	LAB_EACH (const LabBatch, batch, batches->out)
		left -= is_alive_on(batch, pool_host) && !gives_way(batch->rounds, suspect);
	LAB_EACH (const LabBatch, batch, batches->out)
		if (is_alive_on(batch, pool_host) && gives_way(batch->rounds, suspect) &&
		    left-- <= 0)
			g_cancellable_cancel(batch->env.cancel);
}

void lab_batches_submit(LabBatches *batches, LabRounds *rounds, GPtrArray *trials, gboolean cold)
{
	LabPoolHost *pool_host = rounds->runner->pool_host;
	LabBatch *batch = g_new(LabBatch, 1);

	*batch = (LabBatch){
		.rounds = rounds,
		.runner = rounds->runner,
		.cold = cold,
		.movable = lab_boot_set_has_spare(rounds->set, rounds->spec, rounds->runner),
		.trials = g_ptr_array_ref(trials),
		.observations = lab_observation_list(),
		.env = *batches->env,
	};
	batch->relay = lab_env_own_cancel(&batch->env);
	if (!g_hash_table_contains(batches->pools, pool_host))
		g_hash_table_insert(
			batches->pools, pool_host,
			g_thread_pool_new(work, batches, (int)pool_host->slots, FALSE, NULL));
	rounds->pending++;
	pool_host->load++;
	g_ptr_array_add(batches->out, batch);
	if (rounds->suspect)
		make_room(batches, rounds);
	g_thread_pool_push(g_hash_table_lookup(batches->pools, pool_host), batch, NULL);
}

guint lab_batches_out(const LabBatches *batches)
{
	return batches->out->len;
}

LabBatch *lab_batches_take(LabBatches *batches)
{
	LabBatch *batch = g_async_queue_pop(batches->finished);

	g_cancellable_disconnect(batches->env->cancel, batch->relay);
	g_ptr_array_remove(batches->out, batch);
	batch->runner->pool_host->load--;
	batch->rounds->pending--;
	return batch;
}

void lab_batches_stop_optional(LabBatches *batches)
{
	LAB_EACH (const LabBatch, batch, batches->out)
		if (batch->rounds->spec->optional)
			g_cancellable_cancel(batch->env.cancel);
}

void lab_batches_abandon(LabBatches *batches)
{
	g_atomic_int_set(&batches->abandoned, TRUE);
}
