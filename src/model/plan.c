/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "lab/model.h"

const LabProfile *lab_group_profile(const LabGroup *group)
{
	const LabCase *first = group->scenario->cases->pdata[0];

	return first->profile;
}

gint64 lab_case_runs(const LabCase *spec)
{
	return spec->measure ? spec->measure->warmup + MAX(1, spec->measure->repeat) : 1;
}

guint lab_case_modes(const LabCase *spec, const char *accel)
{
	guint modes = 0;

	if (!spec->measure)
		return 1U << LAB_MODE_PLAIN;
	if (lab_strings_contain(spec->measure->clocks, "instructions"))
		modes |= 1U << LAB_MODE_INSTRUCTIONS;
	if (lab_strings_contain(spec->measure->clocks, "wall"))
		modes |= 1U << LAB_MODE_WALL;
	if (!modes)
		modes = 1U << (g_strcmp0(accel, "kvm") == 0 ? LAB_MODE_WALL :
							      LAB_MODE_INSTRUCTIONS);
	return modes;
}

LabMode lab_case_callgraph_clock(const LabCase *spec, const char *accel)
{
	return lab_case_modes(spec, accel) & (1U << LAB_MODE_INSTRUCTIONS) ? LAB_MODE_INSTRUCTIONS :
									     LAB_MODE_WALL;
}

gint64 lab_plan_timed_series(const LabPlan *plan)
{
	gint64 series = 0;

	LAB_EACH (const LabGroup, group, plan->groups)
		LAB_EACH (const LabCase, spec, group->scenario->cases)
			if (spec->measure)
				series += (gint64)__builtin_popcount(
						  lab_case_modes(spec, group->accel)) *
					  (group->scenario->sides->len - 1);
	return series;
}
