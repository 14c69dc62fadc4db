/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps a running build to the cores that guests leave. */
#pragma once

#include "lab/base.h"

#define LAB_THROTTLE_TICK_MS 100

typedef struct LabThrottle LabThrottle;

/*
 * Waits while a wall-clock round has the host. Then it changes `command` to run under the throttle,
 * which must outlive it.
 */
LabThrottle *lab_throttle_new(const LabEnv *env, LabCommand *command, GError **error);
void lab_throttle_free(LabThrottle *throttle);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LabThrottle, lab_throttle_free)

/* Call it at each tick, and whenever lab_throttle_fd() is readable. TRUE while `child` is paused.
 */
gboolean lab_throttle_adjust(LabThrottle *throttle, const LabChild *child);
int lab_throttle_fd(const LabThrottle *throttle); /* or -1 */
