/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A series on its base, whatever form it came in. */
#pragma once

#include "lab/check.h"
#include "lab/git.h"
#include "mail.h"

/* ---- The repository ---- */

/* The user's repository, and a scratch one beside it that takes all that git has to write. */
typedef struct {
	const LabEnv *env;
	char *path;
	char *scratch; /* borrows the objects of `path`; its index holds the patched tree */
	gboolean bare;
	LabGit user;	 /* reads `path` */
	LabGit snapshot; /* reads the work tree of `path`, and writes to `scratch` */
	LabGit patched;	 /* runs in `scratch` */
} CheckRepo;

CheckRepo *check_repo_open(const LabEnv *env, const char *folder, GError **error);
void check_repo_free(CheckRepo *repo);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CheckRepo, check_repo_free)

/* The text of a file of the patched tree, or NULL. */
char *check_repo_read(const CheckRepo *repo, const char *path);

/* Where HEAD left its upstream, or NULL. Sets *upstream to the name of that, if there is one. */
char *check_git_fork_point(const CheckRepo *repo, char **upstream);

/* ---- The series ---- */

/* The tree after a patch: a commit, or else the tree before it with a diff applied. */
typedef struct {
	char *commit;
	char *diff;
	char *file; /* holds the diff, once the series is staged */
} CheckStep;
LAB_RECORD(CheckStep, check_step)

typedef struct {
	LabSeries *about; /* with a subject for each step */
	GPtrArray *steps; /* CheckStep */
	LabStrings *deleted;
	gboolean untrusted;
} CheckSeries;
LAB_RECORD(CheckSeries, check_series)

/* Each of these three fills in the steps, their subjects and the base. `base` may be NULL. */
gboolean check_series_of_work(const CheckRepo *repo, const char *base, CheckSeries *series,
			      GError **error);
gboolean check_series_of_range(const CheckRepo *repo, const char *range, const char *base,
			       CheckSeries *series, GError **error);
gboolean check_series_of_posting(const CheckRepo *repo, const CheckPosting *posting,
				 const char *base, CheckSeries *series, GError **error);

void check_series_add(CheckSeries *series, const char *subject, const char *commit,
		      const char *diff);
/* Leaves the tree that results from the steps on `base` in the scratch index. */
gboolean check_series_apply(const CheckRepo *repo, const CheckSeries *series, const char *base,
			    GError **error);
/* The whole series that the request names, applied, and with its diffs in files. */
CheckSeries *check_series_read(const CheckRepo *repo, const LabCheckRequest *request,
			       GError **error);
/* A series without its steps, whose result is `side`. Leaves that tree in the scratch index. */
CheckSeries *check_series_of_side(const CheckRepo *repo, const LabSeries *about,
				  const LabSide *side, GError **error);
/* The side that has the first `count` steps. */
LabSide *check_series_side(const CheckRepo *repo, const CheckSeries *series, guint count,
			   const char *name);
