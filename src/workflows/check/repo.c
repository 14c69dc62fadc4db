/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Opens the user's repository, with a scratch one for all that git has to write. */
#include "series.h"

char *check_repo_read(const CheckRepo *repo, const char *path)
{
	g_autofree char *entry = g_strconcat(":0:", path, NULL);

	return lab_git_text(&repo->patched, LAB_ARGV("cat-file", "blob", entry), NULL);
}

char *check_git_fork_point(const CheckRepo *repo, char **upstream)
{
	*upstream = lab_git_text(&repo->user, LAB_ARGV("rev-parse", "--abbrev-ref", "@{upstream}"),
				 NULL);
	return *upstream ? lab_git_text(&repo->user, LAB_ARGV("merge-base", "HEAD", "@{upstream}"),
					NULL) :
			   NULL;
}

CheckRepo *check_repo_open(const LabEnv *env, const char *folder, GError **error)
{
	g_autoptr(CheckRepo) repo = g_new0(CheckRepo, 1);
	g_autofree char *start = g_canonicalize_filename(folder ?: ".", NULL);

	repo->env = env;
	repo->path = lab_git_top(&(LabGit){ env, LAB_GIT_USER, .dir = start }, &repo->bare, error);
	if (!repo->path) {
		g_prefix_error(
			error,
			"run labctl check in a git tree of the kernel, or name one with --tree: ");
		return NULL;
	}
	g_autofree char *made = g_dir_make_tmp("labctl-check-XXXXXX", error);

	if (!made)
		return NULL;
	repo->scratch = g_canonicalize_filename(made, NULL);
	repo->user = (LabGit){ env, LAB_GIT_USER, .dir = repo->path };
	repo->snapshot = (LabGit){ env, LAB_GIT_USER, repo->path, .scratch = repo->scratch };
	repo->patched = (LabGit){ env, LAB_GIT_SCRATCH, .dir = repo->scratch };
	return lab_git_make_scratch(&repo->patched, &repo->user, error) ? g_steal_pointer(&repo) :
									  NULL;
}

void check_repo_free(CheckRepo *repo)
{
	if (repo->scratch)
		lab_remove(repo->scratch, NULL);
	g_free(repo->scratch);
	g_free(repo->path);
	g_free(repo);
}
