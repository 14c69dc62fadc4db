/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "support.h"

#define GIT "git -C upstream -c user.name=Test -c user.email=test@example.org "

static const char *commit_upstream(Scratch *s)
{
	return shell(s, "git init -qb main upstream;" GIT "commit -qm x --allow-empty;" GIT
			"rev-parse HEAD");
}

static const char *fetch(Scratch *s, const char *ref)
{
	const char *url = keep(s, g_strconcat("file://", path_of(s, "upstream"), NULL));
	char *commit = NULL;
	g_autofree char *dir = lab_fetch_git(s->env, url, ref, &commit, &s->error);

	if (dir)
		g_assert_cmpstr(shell(s, "git -C '%s' cat-file -t %s", dir, commit), ==, "commit");
	return keep(s, commit);
}

static void branches_tags_and_ids_are_found(Scratch *s)
{
	const char *first = commit_upstream(s);
	const char *second = commit_upstream(s);

	shell(s, GIT "tag -am x v1");
	const char *third = commit_upstream(s);

	g_assert_cmpstr(fetch(s, first), ==, first);
	g_assert_cmpstr(fetch(s, keep(s, g_strndup(third, 12))), ==, third);
	g_assert_cmpstr(fetch(s, "v1"), ==, second);
	g_assert_cmpstr(fetch(s, "main"), ==, third);
	g_assert_cmpstr(fetch(s, NULL), ==, third);
}

static void a_branch_is_followed_even_backwards(Scratch *s)
{
	const char *first = commit_upstream(s);
	const char *second = commit_upstream(s);

	shell(s, GIT "branch topic");
	g_assert_cmpstr(fetch(s, "topic"), ==, second);
	shell(s, GIT "branch -f topic %s", first);
	g_assert_cmpstr(fetch(s, "topic"), ==, first);
	shell(s, GIT "branch -D topic");
	g_assert_null(fetch(s, "topic"));
	assert_failed(s, LAB_ERROR_NOT_FOUND, "topic");
}

static void what_was_fetched_serves_offline(Scratch *s)
{
	const char *first = commit_upstream(s);

	fetch(s, "main");
	shell(s, "rm -rf upstream");
	g_assert_cmpstr(fetch(s, "main"), ==, first);
	g_assert_cmpstr(fetch(s, first), ==, first);
	g_assert_null(fetch(s, "other"));
	assert_failed(s, LAB_ERROR_NOT_FOUND, "other");
}

static void nothing_acts_as_an_option(Scratch *s)
{
	char *commit;

	commit_upstream(s);
	for (const char *const *ref = LAB_ARGV("--all", "+main", "main:x", "refs/*", ""); *ref;
	     ref++) {
		g_assert_null(fetch(s, *ref));
		assert_failed(s, LAB_ERROR_INPUT, "branch");
	}
	g_assert_null(lab_fetch_git(s->env, "--upload-pack=true", "main", &commit, &s->error));
	assert_failed(s, LAB_ERROR_INPUT, "git URL");
	g_assert_null(lab_fetch_git(s->env, "ext::true", "main", &commit, &s->error));
	assert_failed(s, LAB_ERROR_NOT_FOUND, "not allowed");
}

static void a_stopped_fetch_holds_nobody_up(Scratch *s)
{
	commit_upstream(s);
	fetch(s, "main");
	stop_with_locks(s, "git");
	const char *second = commit_upstream(s);

	g_assert_cmpstr(fetch(s, "main"), ==, second);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	TEST(branches_tags_and_ids_are_found);
	TEST(a_branch_is_followed_even_backwards);
	TEST(what_was_fetched_serves_offline);
	TEST(nothing_acts_as_an_option);
	TEST(a_stopped_fetch_holds_nobody_up);
	return g_test_run();
}
