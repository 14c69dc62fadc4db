/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A night's time, and what gets it first. */
#include "night.h"

#include "lab/change.h"

#define FOR_THE_SUITE (2.0 / 3) /* the rest is for what the suite finds */
#define FOR_PICKS (1.0 / 16)
#define LEAST_FOR_PICKS 300.0
#define TIME_IS_UP "the night's time was up"

gboolean budget_read(Night *night, GError **error)
{
	const char *asked = night->request->time;
	const char *text = asked ?: night->env->services->nightly.time ?: "8h";

	return (lab_parse_duration(text, &night->seconds) && night->seconds > 0) ||
	       lab_fail(error, LAB_ERROR_INPUT, "%s: \"%s\" is no length of time; write 90m or 6h",
			asked ? "--time" : "`time` under [nightly]", text);
}

double budget_for_picks(const Night *night)
{
	return MAX(LEAST_FOR_PICKS, FOR_PICKS * night->seconds);
}

const char *budget_bars_bisection(const Night *night)
{
	return lab_now() > night->began + night->seconds ? TIME_IS_UP "; a later night bisects it" :
							   NULL;
}

const char *budget_bars_scenario(const Night *night)
{
	return lab_now() > night->began + FOR_THE_SUITE * night->seconds ?
		       "left out, as " TIME_IS_UP "; the next night begins with it" :
		       NULL;
}

/* For how many nights in a row, up to the last, it was left out. */
static gint64 nights_waited(const Night *night, const LabScenario *scenario)
{
	LAB_EACH (const LabNightResult, result, night->previous->results)
		if (!g_strcmp0(result->scenario, scenario->name) &&
		    !g_strcmp0(result->arch, scenario->arch))
			return result->left_out;
	return 0;
}

/* Since the last night's tag if the mirror still has that, and else since the base. */
static LabStrings *changed_paths(const Night *night)
{
	const char *const olds[] = { night->previous->commit, night->record->base };
	LabStrings *paths = NULL;

	for (gsize i = !olds[0]; !paths && i < G_N_ELEMENTS(olds); i++)
		paths = lab_git_list(MIRROR(night),
				     LAB_ARGV("diff-tree", "-r", "-z", "--name-only", olds[i],
					      night->record->commit),
				     NULL);
	return paths ?: lab_strings_new();
}

static int by_urgency(const void *left, const void *right)
{
	const Unit *a = *(const Unit *const *)left, *b = *(const Unit *const *)right;

	return (a->waited < b->waited) - (a->waited > b->waited) ?: b->fresh - a->fresh;
}

void budget_order(Night *night)
{
	g_autoptr(LabStrings) changed = changed_paths(night);

	LAB_EACH (Unit, unit, night->units) {
		unit->waited = nights_waited(night, unit->scenario);
		unit->fresh = unit->choices || lab_scenario_covered_path(unit->scenario, changed);
	}
	g_ptr_array_sort(night->units, by_urgency);
}
