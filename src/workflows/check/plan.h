/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What to run for a series. */
#pragma once

#include "series.h"

#include "lab/change.h"

/* pick.c: a LabGroup for each scenario and architecture to run, with the reason. */
GPtrArray *check_pick_groups(const CheckRepo *repo, const LabCheckRequest *request,
			     const CheckSeries *series, const LabChanges *changes, GError **error);

/* options.c: the Kconfig lines that get the changed lines of `paths` compiled. */
typedef struct CheckOptions CheckOptions;

CheckOptions *check_options_new(const CheckRepo *repo, const LabArch *arch,
				const LabChanges *changes);
void check_options_free(CheckOptions *options);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CheckOptions, check_options_free)

/* From the text of the tree alone. `config` is what is on without them; variant 0 asks for least.
 */
LabStrings *check_options_suggest(CheckOptions *options, GHashTable *config,
				  const LabStrings *paths, guint variant, GError **error);
/* Those that Kconfig keeps and the scenario's baseline builds with. That baseline is then built. */
LabStrings *check_options_settle(CheckOptions *options, const LabScenario *scenario,
				 const LabStrings *paths, GError **error);
/* They go into the profile, where Kconfig may drop them: the baseline lacks an option that is new.
 */
void check_scenario_add_options(LabScenario *scenario, const LabStrings *lines);

/* kernels.c: settles the kernels of the groups, and drops those that could show nothing. */
gboolean check_settle_kernels(const CheckRepo *repo, const LabSeries *series,
			      const LabChanges *changes, GPtrArray *groups, GError **error);
/* Whether the group's kernels get options for the changed lines. */
gboolean check_group_gets_options(const GPtrArray *groups, const LabGroup *group);
