/* SPDX-License-Identifier: GPL-2.0-or-later */
/* UNWRITTEN */
#include "internal.h"

gboolean lab_rig_add_disk(const LabEnv *env, LabRig *rig, GError **error)
{
	return TRUE;
}

gboolean lab_trial_salvage(const LabEnv *env, const LabTrialSetup *setup, LabTrial *trial,
			   const char *overlay, GError **error)
{
	return TRUE;
}
