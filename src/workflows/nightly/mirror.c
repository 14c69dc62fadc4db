/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * STATE/nightly/linux.git, a bare repository that only the holder of the nightly's lock writes. It
 * is state and not cache, since a regression's last good kernel may be nowhere else.
 */
#include "night.h"

#define REFS "refs/nightly/"
#define KEPT "kept-"
#define TAG_LINE "^([0-9a-f]{40,64})\\trefs/tags/(next-[0-9]{8}(?:[.-][0-9]+)?)(\\^\\{\\})?$"
#define ORIGIN_LINE "^origin\\s+([0-9a-f]{40,64})$"

gboolean mirror_newest(Night *night, GError **error)
{
	LabNight *record = night->record;
	LAB_STEP(night->env, "Asking %s for its tags", record->tree);
	g_autofree char *listing =
		lab_git_prepare_mirror(MIRROR(night), REFS, error) ?
			lab_git_text(MIRROR(night),
				     LAB_ARGV("ls-remote", "--tags", "--", night->tree, "next-*"),
				     error) :
			NULL;
	g_autoptr(GRegex) line = g_regex_new(TAG_LINE, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	if (!listing) {
		g_prefix_error(error, "cannot list the tags of %s: ", record->tree);
		return FALSE;
	}
	/* An annotated tag has a second line, with its commit. */
	for (g_regex_match(line, listing, 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		g_auto(GStrv) parts = g_match_info_fetch_all(match);

		if (record->tag && strverscmp(parts[2], record->tag) < 0)
			continue;
		lab_text_set(&record->commit, parts[1]);
		lab_text_set(&record->tag, parts[2]);
	}
	return record->tag ||
	       lab_fail(error, LAB_ERROR_INPUT,
			"%s has no tag named next-YYYYMMDD; name linux-next or a mirror of it by "
			"--tree",
			record->tree);
}

/* Gives the commit. */
static char *fetch(const Night *night, const char *url, const char *from, const char *name,
		   GError **error)
{
	g_autofree char *shown = lab_url_shown(url);
	g_autofree char *ref = g_strconcat(REFS, name, NULL);
	LAB_STEP(night->env, "Fetching %s of %s", from, shown);

	if (lab_git_fetch(MIRROR(night), url, from, ref, error))
		return lab_git_commit(MIRROR(night), ref, error);
	g_prefix_error(error, "cannot fetch %s of %s: ", from, shown);
	return NULL;
}

char *mirror_read(const char *path, void *data)
{
	const Night *night = data;
	g_autofree char *file = g_strconcat(night->record->commit, ":", path, NULL);

	return lab_git_text(MIRROR(night), LAB_ARGV("cat-file", "blob", file), NULL);
}

/* Each tag lists the heads that were merged into it, and calls mainline's `origin`. */
static char *recorded_base(const Night *night)
{
	const char *commit = night->record->commit;
	g_autofree char *text = mirror_read("Next/SHA1s", (void *)night);
	g_autoptr(GRegex) line = g_regex_new(ORIGIN_LINE, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	g_autofree char *base =
		text && g_regex_match(line, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;

	if (base && lab_git_check(MIRROR(night),
				  LAB_ARGV("merge-base", "--is-ancestor", base, commit), NULL))
		return g_steal_pointer(&base);
	return NULL;
}

/*
 * The newest commit of mainline's own line that the tag has. A plain merge base will not do: once
 * mainline has pulled a tree that the tag had merged, that may be the head of this tree.
 */
static char *fork_point(const Night *night, const char *mainline, GError **error)
{
	g_autofree char *since = lab_git_text(
		MIRROR(night),
		LAB_ARGV("rev-list", "--first-parent", mainline, "--not", night->record->commit),
		error);

	if (!since || !*since)
		return since ? g_strdup(mainline) : NULL;
	const char *oldest = strrchr(since, '\n');
	g_autofree char *parent = g_strconcat(oldest ? oldest + 1 : since, "^", NULL);
	char *base = lab_git_commit(MIRROR(night), parent, NULL);

	if (!base && lab_env_check(night->env, error))
		lab_fail(error, LAB_ERROR_INPUT, "the two share no history");
	return base;
}

static gboolean find_base(Night *night, GError **error)
{
	LabNight *record = night->record;
	const char *url = night->env->services->nightly.mainline;

	if ((record->base = recorded_base(night))) {
		record->base_reason = g_strdup("Next/SHA1s");
		return TRUE;
	}
	g_autofree char *head = fetch(night, url ?: night->tree, url ? "HEAD" : "refs/heads/stable",
				      "mainline", error);

	record->base = head ? fork_point(night, head, error) : NULL;
	record->base_reason = url ? lab_url_shown(url) : g_strdup("the branch stable");
	if (!record->base)
		g_prefix_error(
			error,
			"the mainline base of %s is not in its Next/SHA1s, nor found from %s; "
			"%s `mainline` under [nightly]: ",
			record->tag, record->base_reason, url ? "check" : "set");
	return record->base != NULL;
}

gboolean mirror_fetch(Night *night, GError **error)
{
	LabNight *record = night->record;
	g_autofree char *ref = g_strconcat("refs/tags/", record->tag, NULL);
	g_autofree char *commit = fetch(night, night->tree, ref, "tag", error);

	if (commit && !g_str_equal(commit, record->commit))
		return lab_fail(error, LAB_ERROR_FAILED,
				"%s moved while it was being fetched; try again", record->tag);
	return commit && (record->base || find_base(night, error));
}

gboolean mirror_keep(const Night *night, const LabStrings *commits, GError **error)
{
	g_autofree char *listing =
		lab_git_text(MIRROR(night),
			     LAB_ARGV("for-each-ref", "--format=%(refname)", REFS KEPT "*"), error);
	g_auto(GStrv) refs = g_strsplit(listing ?: "", "\n", -1);

	for (char **ref = refs; *ref; ref++)
		if (!lab_strings_contain(commits, *ref + strlen(REFS KEPT)) &&
		    !lab_git_check(MIRROR(night), LAB_ARGV("update-ref", "-d", *ref), error))
			return FALSE;
	LAB_EACH (const char, commit, commits) {
		g_autofree char *ref = g_strconcat(REFS KEPT, commit, NULL);

		/* One that was lost with an earlier mirror cannot be kept. */
		if (listing && !strstr(listing, ref) &&
		    lab_git_check(MIRROR(night), LAB_ARGV("cat-file", "-e", commit), NULL) &&
		    !lab_git_check(MIRROR(night), LAB_ARGV("update-ref", ref, commit), error))
			return FALSE;
	}
	return listing != NULL;
}
