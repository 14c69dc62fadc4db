/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The thread that builds a run's boot sets. */
#pragma once

#include "internal.h"

typedef gboolean (*LabStage)(const LabEnv *env, LabBootSet *set, GError **error);

/* Bad input or an interruption ends the run. Any other failure costs only the set, and is noted in
 * it. */
gboolean lab_boot_set_advance(const LabEnv *env, LabBootSet *set, LabStage stage, GError **error);

/* Stores its builds, or its failure. */
gboolean lab_boot_set_store(LabRunFolder *folder, const LabBootSet *set, GError **error);

typedef struct LabBuilder LabBuilder;

/* A set and its group are the builder's until they are taken. */
LabBuilder *lab_builder_start(const LabEnv *env, const GPtrArray *sets);
/* Waits for `all` the sets, or else for the next and any that follow it promptly. It lends them. */
GPtrArray *lab_builder_take(LabBuilder *builder, gboolean all, GError **error);
gboolean lab_builder_is_done(const LabBuilder *builder); /* all have been taken */
/* Stores each set that has not been taken yet, as soon as it is built. Halt it before `folder`
 * goes. */
gboolean lab_builder_store_in(LabBuilder *builder, LabRunFolder *folder, GError **error);
/* Ends the thread, and says whether every set is stored. */
gboolean lab_builder_halt(LabBuilder *builder);
void lab_builder_free(LabBuilder *builder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LabBuilder, lab_builder_free)
