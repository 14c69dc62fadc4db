/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One bare repository in CACHE/git for each URL. A ref that was fetched stays in refs/labctl/. */
#include "lab/git.h"
#include "lab/fetch.h"

#define SHORTEST_ID 7

typedef struct {
	LabGit git;
	const char *url;
	const char *ref;
	const char *local; /* the name under which it is kept */
} Repository;

static gboolean looks_like_id(const char *ref)
{
	return strlen(ref) >= SHORTEST_ID && !ref[strspn(ref, "0123456789abcdef")];
}

/* A wildcard, a colon or a leading plus would make a refspec of it. */
static gboolean is_plain_ref(const char *ref)
{
	for (const char *at = ref; *at; at++)
		if (g_ascii_iscntrl(*at) || strchr(" ~^:?*[\\", *at))
			return FALSE;
	return *ref && !strchr("-+", *ref) && !strstr(ref, "..") && !strstr(ref, "@{");
}

/* No server fetches a commit by its short id, and some refuse a full id too. */
static char *search_branches(const Repository *repository)
{
	const LabGit *git = &repository->git;

	if (!lab_git_fetch(git, repository->url, "refs/heads/*", "refs/remotes/origin/*", NULL))
		return NULL;
	char *commit = lab_git_commit(git, repository->ref, NULL);

	if (commit ||
	    !lab_git_fetch(git, repository->url, "refs/tags/*", "refs/remotes/tags/*", NULL))
		return commit;
	return lab_git_commit(git, repository->ref, NULL);
}

static char *fetch_commit(const Repository *repository, GError **error)
{
	const LabGit *git = &repository->git;
	g_autoptr(GError) cause = NULL;
	g_autofree char *url = lab_url_shown(repository->url);
	g_autofree char *held = lab_git_commit(git, repository->local, NULL);
	gboolean id = looks_like_id(repository->ref);
	g_autofree char *known = id ? lab_git_commit(git, repository->ref, NULL) : NULL;

	if (known)
		return g_steal_pointer(&known);
	LAB_STEP(git->env, "Fetching %s of %s", repository->ref, url);
	g_autofree char *commit = NULL;

	if (lab_git_fetch(git, repository->url, repository->ref, repository->local, &cause))
		commit = lab_git_commit(git, repository->local, NULL);
	else if (id)
		commit = search_branches(repository);
	if (commit && cause &&
	    !lab_git_check(git, LAB_ARGV("update-ref", repository->local, commit), error))
		return NULL;
	if (commit || !lab_env_check(git->env, error))
		return g_steal_pointer(&commit);
	if (held && cause && !strstr(cause->message, "couldn't find remote ref") &&
	    !lab_git_check(git, LAB_ARGV("ls-remote", "--", repository->url, "HEAD"), NULL)) {
		lab_note(git->env,
			 "Using the cached %s, which may be out of date: %s "
			 "cannot be reached",
			 repository->ref, url);
		return g_steal_pointer(&held);
	}
	lab_fail(error, LAB_ERROR_NOT_FOUND, "cannot fetch %s of %s: %s", repository->ref, url,
		 cause ? cause->message : "it is not a commit");
	return NULL;
}

char *lab_fetch_git(const LabEnv *env, const char *url, const char *ref, char **commit,
		    GError **error)
{
	ref = ref ?: "HEAD";
	if (!*url || *url == '-' || !is_plain_ref(ref)) {
		g_autofree char *shown = lab_url_shown(url);

		lab_fail(error, LAB_ERROR_INPUT,
			 "'%s@%s' is not a git URL with a branch, a tag or a commit id", shown,
			 ref);
		return NULL;
	}
	g_autofree char *url_sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, url, -1);
	g_autofree char *ref_sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, ref, -1);
	g_autofree char *mirrors = g_build_filename(env->cache_dir, "git", NULL);
	g_autofree char *dir = g_strdup_printf("%s/%.32s", mirrors, url_sum);
	g_autofree char *local = g_strdup_printf("refs/labctl/%.32s", ref_sum);

	if (!lab_dir_make(mirrors, error))
		return NULL;
	g_auto(LabFd) lock = lab_lock_stem(env, &dir, "a fetch of the same repository", error);
	Repository repository = {
		{ env, LAB_GIT_MIRROR, dir, .blame = LAB_ERROR_FAILED }, url, ref, local
	};

	if (lock < 0 || !lab_dir_make(dir, error) ||
	    !lab_git_prepare_mirror(&repository.git, "refs/labctl", error))
		return NULL;
	*commit = fetch_commit(&repository, error);
	return *commit ? g_steal_pointer(&dir) : NULL;
}
