/* SPDX-License-Identifier: GPL-2.0-or-later */
/* change: what a difference between two kernel trees means, read from their text alone. */
#pragma once

#include "lab/model.h"

/* ---- Paths, from the top of a tree ---- */

/* Whether a change to `path` could alter a kernel that labctl builds. */
gboolean lab_path_matters(const char *path);
/* Whether it is kernel source, which some build must read for a change to count as tested. */
gboolean lab_path_is_source(const char *path);
/* The architecture that it belongs to alone, if that is one of labctl's. */
const LabArch *lab_path_arch(const char *path);

/* ---- Lines ---- */

typedef struct LabChangeReader LabChangeReader;

LabChangeReader *lab_change_reader_new(void);
/*
 * Adds a file, given its text before and after, and the output of `git diff -U0` for it. A file
 * that does not exist on one side is empty there.
 */
void lab_change_reader_add(LabChangeReader *reader, const char *path, const char *before,
			   const char *after, const char *diff);
/* Whether a header's macro has changed, so that files which are not touched may use it. */
gboolean lab_change_reader_seeks_users(const LabChangeReader *reader);
/* After all touched files: offers another, whose statements may show that such a macro ran. */
void lab_change_reader_offer(LabChangeReader *reader, const char *path, const char *text);
/* Frees the reader. */
LabChanges *lab_change_reader_finish(LabChangeReader *reader);
/* Lends the first path that lies under a prefix, or matches a glob, of `covers`; or gives NULL. */
const char *lab_scenario_covered_path(const LabScenario *scenario, const LabStrings *paths);
