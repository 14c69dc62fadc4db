/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes a run's boot sets ready, one after another, while the trials of the earlier ones run. */
#include "builder.h"

/* A set that is all in the cache is ready within this, and joins those before it. */
#define MOMENT (3 * G_TIME_SPAN_SECOND)

struct LabBuilder {
	LabEnv env; /* with a `cancel` of its own */
	GCancellable *outer;
	gulong relay;
	const GPtrArray *sets;
	GThread *thread;
	GAsyncQueue *ready; /* each set, or after an error the builder itself */
	guint taken;
	GMutex lock; /* of these four */
	guint built, stored;
	LabRunFolder *folder;
	LabPlan *plan; /* as it is in the folder's file */
	GError *error;
};

gboolean lab_boot_set_advance(const LabEnv *env, LabBootSet *set, LabStage stage, GError **error)
{
	g_autoptr(GError) cause = NULL;

	if (set->failure || stage(env, set, &cause))
		return TRUE;
	if (g_error_matches(cause, LAB_ERROR, LAB_ERROR_INPUT) ||
	    g_error_matches(cause, LAB_ERROR, LAB_ERROR_CANCELLED)) {
		g_propagate_error(error, g_steal_pointer(&cause));
		return FALSE;
	}
	set->failure = g_strdup(cause->message);
	return TRUE;
}

gboolean lab_boot_set_store(LabRunFolder *folder, const LabBootSet *set, GError **error)
{
	if (set->failure)
		return lab_runfolder_add_failure(folder, set->group, set->failure, error);
	for (guint side = 0; side < set->builds->len; side++)
		if (!lab_runfolder_add_build(folder, set->group, side, set->builds->pdata[side],
					     set->initramfs->pdata[side], error))
			return FALSE;
	return TRUE;
}

/* The plan comes first, so that no kernel is stored for a group that it does not yet describe. */
static gboolean store_built(LabBuilder *builder, GError **error)
{
	for (; builder->folder && builder->stored < builder->built; builder->stored++) {
		const LabBootSet *set = builder->sets->pdata[builder->stored];

		lab_plan_set_group(builder->plan, set->group);
		if (!lab_runfolder_write_plan(builder->folder, builder->plan, error) ||
		    !lab_boot_set_store(builder->folder, set, error))
			return FALSE;
	}
	return TRUE;
}

static gboolean finish_set(LabBuilder *builder)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&builder->lock);

	builder->built++;
	return store_built(builder, &builder->error);
}

gboolean lab_builder_store_in(LabBuilder *builder, LabRunFolder *folder, GError **error)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&builder->lock);

	builder->folder = folder;
	builder->plan = lab_plan_copy(lab_runfolder_plan(folder));
	builder->stored = builder->taken;
	return store_built(builder, error);
}

gboolean lab_builder_halt(LabBuilder *builder)
{
	g_cancellable_cancel(builder->env.cancel);
	if (builder->thread)
		g_thread_join(g_steal_pointer(&builder->thread));
	return builder->stored == builder->sets->len;
}

static void *build_all(void *data)
{
	LabBuilder *builder = data;

	g_cancellable_push_current(builder->env.cancel);
	LAB_EACH (LabBootSet, set, builder->sets) {
		gboolean fine = lab_boot_set_advance(&builder->env, set, lab_boot_set_build,
						     &builder->error) &&
				lab_boot_set_advance(&builder->env, set, lab_accel_choose,
						     &builder->error) &&
				finish_set(builder);

		g_async_queue_push(builder->ready, fine ? (void *)set : builder);
		if (!fine)
			break;
	}
	g_cancellable_pop_current(builder->env.cancel);
	return NULL;
}

LabBuilder *lab_builder_start(const LabEnv *env, const GPtrArray *sets)
{
	LabBuilder *builder = g_new(LabBuilder, 1);

	*builder = (LabBuilder){
		.env = *env, .outer = env->cancel, .sets = sets, .ready = g_async_queue_new()
	};
	g_mutex_init(&builder->lock);
	builder->relay = lab_env_own_cancel(&builder->env);
	builder->thread = g_thread_new("builder", build_all, builder);
	return builder;
}

GPtrArray *lab_builder_take(LabBuilder *builder, gboolean all, GError **error)
{
	g_autoptr(GPtrArray) sets = g_ptr_array_new();

	for (; !lab_builder_is_done(builder); builder->taken++) {
		void *set = all || !sets->len ? g_async_queue_pop(builder->ready) :
						g_async_queue_timeout_pop(builder->ready, MOMENT);

		if (set == builder) {
			g_propagate_error(error, g_steal_pointer(&builder->error));
			return NULL;
		}
		if (!set)
			break;
		g_ptr_array_add(sets, set);
	}
	return g_steal_pointer(&sets);
}

gboolean lab_builder_is_done(const LabBuilder *builder)
{
	return builder->taken == builder->sets->len;
}

void lab_builder_free(LabBuilder *builder)
{
	lab_builder_halt(builder);
	g_mutex_clear(&builder->lock);
	lab_plan_free(builder->plan);
	g_cancellable_disconnect(builder->outer, builder->relay);
	g_object_unref(builder->env.cancel);
	g_async_queue_unref(builder->ready);
	g_clear_error(&builder->error);
	g_free(builder);
}
