/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "internal.h"

/* As lab_schedule(), but `probe`, unless it is NULL, takes the judge's place. */
gboolean lab_schedule_probe(const LabEnv *env, LabEvidence *evidence, const GPtrArray *rigs,
			    const LabRunProbe *probe, GError **error);
