/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "lab/model.h"

LAB_RECORD_DEFINE(LabGroup, lab_group, LAB_FIELD(LabGroup, id),
		  LAB_FIELD_OF(LabGroup, scenario, &lab_scenario_type), LAB_FIELD(LabGroup, accel),
		  LAB_FIELD(LabGroup, accel_reason), LAB_FIELD(LabGroup, backend),
		  LAB_FIELD(LabGroup, emulator), LAB_FIELD(LabGroup, suite),
		  LAB_FIELD(LabGroup, why), LAB_FIELD_OF(LabGroup, choices, &lab_choice_type),
		  LAB_FIELD(LabGroup, time));

LAB_RECORD_DEFINE(LabSeries, lab_series, LAB_FIELD(LabSeries, origin), LAB_FIELD(LabSeries, base),
		  LAB_FIELD(LabSeries, base_subject), LAB_FIELD(LabSeries, base_reason),
		  LAB_FIELD(LabSeries, subject), LAB_FIELD(LabSeries, message_id),
		  LAB_FIELD(LabSeries, repository), LAB_FIELD(LabSeries, subjects),
		  LAB_FIELD(LabSeries, touched), LAB_FIELD(LabSeries, must_compile),
		  LAB_FIELD(LabSeries, reach));

LAB_RECORD_DEFINE(LabPlan, lab_plan, LAB_FIELD(LabPlan, format), LAB_FIELD(LabPlan, id),
		  LAB_FIELD(LabPlan, version), LAB_FIELD(LabPlan, created),
		  LAB_FIELD(LabPlan, command), LAB_FIELD(LabPlan, cwd),
		  LAB_FIELD_OF(LabPlan, host, &lab_pair_type), LAB_FIELD(LabPlan, tester),
		  LAB_FIELD(LabPlan, seed), LAB_FIELD(LabPlan, aa), LAB_FIELD(LabPlan, cold),
		  LAB_FIELD(LabPlan, coverage), LAB_FIELD(LabPlan, probe),
		  LAB_FIELD_OF(LabPlan, series, &lab_series_type),
		  LAB_FIELD_OF(LabPlan, groups, &lab_group_type));

const LabProfile *lab_group_profile(const LabGroup *group)
{
	const LabCase *first = group->scenario->cases->pdata[0];

	return first->profile;
}

gint64 lab_case_runs(const LabCase *spec)
{
	return spec->measure ? spec->measure->warmup + MAX(1, spec->measure->repeat) : 1;
}

const char *lab_measure_needs_emulator(const LabMeasure *measure, const LabArch *arch)
{
	const char *spared =
		arch && arch->broadcast_counter ? lab_counter_names[LAB_TLBI_BROADCAST] : NULL;

	LAB_EACH (const char, name, measure->counters)
		if (g_strv_contains(lab_counter_names, name) && g_strcmp0(name, spared) != 0)
			return name;
	return NULL;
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
	if (!modes && g_strcmp0(accel, "kvm") == 0 &&
	    !lab_measure_needs_emulator(spec->measure, NULL))
		modes = 1U << LAB_MODE_WALL;
	return modes ?: 1U << LAB_MODE_INSTRUCTIONS;
}

LabMode lab_case_callgraph_clock(const LabCase *spec, const char *accel)
{
	return lab_case_modes(spec, accel) & (1U << LAB_MODE_INSTRUCTIONS) ? LAB_MODE_INSTRUCTIONS :
									     LAB_MODE_WALL;
}

gboolean lab_case_on_instruction_clock(const LabCase *spec, const char *accel, LabMode mode)
{
	LabMode clock = mode == LAB_MODE_CALLGRAPH ? lab_case_callgraph_clock(spec, accel) : mode;

	return clock == LAB_MODE_INSTRUCTIONS || clock == LAB_MODE_BREAKDOWN ||
	       spec->instruction_clock;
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

gboolean lab_plan_defers(const LabPlan *plan, const LabGroup *group, const LabCase *spec)
{
	return plan->series && group->suite && spec->measure;
}
