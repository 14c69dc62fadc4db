/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A kernel tree reaches the server as it is, and later ones as their differences. */
#include "trip.h"

#include "lab/kernel.h"

#define FOLDER "kernels: {source: ../linux}"
#define BULK (256 * LAB_KIB)

static void make_tree(Trip *trip, gboolean repository)
{
	trip_shell(
		trip, NULL,
		"mkdir -p linux/mm linux/lib; cd linux; touch Makefile Kconfig; echo one > mm/a.c;"
		"head -c 262144 /dev/urandom > bulk; for n in $(seq 20); do echo $n > lib/$n.c; "
		"done;"
		"echo run > 'odd \"name\"'; chmod +x odd*; ln -s mm/a.c link;"
		"echo '*.orig' > .gitignore");
	if (repository)
		trip_shell(trip, NULL,
			   "cd linux; git init -qb main; git add -A; git commit -qm base");
}

static const char *on_server(Trip *trip, const LabSide *side, const char *script)
{
	g_autofree char *whole = g_strdup_printf("REF=%s; %s", side->source->ref, script);

	g_assert_cmpint(side->source->kind, ==, LAB_SOURCE_TREE);
	g_assert_cmpstr(side->source->location, ==, trip_path(trip, "../repository"));
	return trip_shell(trip, side->source->location, whole);
}

/* The server's copy has just the files that a build here would see. */
static void assert_arrives_whole(Trip *trip)
{
	on_server(trip, trip_take(trip, FOLDER)->sides->pdata[0],
		  "rm -rf ../copy; mkdir ../copy; git archive $REF | tar -xC ../copy");
	g_autoptr(GHashTable) here =
		lab_kernel_folder_files(trip->client, trip_path(trip, "linux"), NULL);
	g_autoptr(GHashTable) there =
		lab_kernel_folder_files(trip->server, trip_path(trip, "../copy"), NULL);
	g_autoptr(LabStrings) paths = job_sorted_keys(here);

	g_assert_cmpuint(g_hash_table_size(there), ==, paths->len);
	LAB_EACH (const char, path, paths)
		g_assert_cmpstr(g_hash_table_lookup(there, path), ==,
				g_hash_table_lookup(here, path));
}

static void test_folder(Trip *trip, gconstpointer repository)
{
	make_tree(trip, repository != NULL);
	assert_arrives_whole(trip);
	g_assert_cmpint(trip->bytes, >, BULK);
	assert_arrives_whole(trip);
	g_assert_cmpuint(trip->uploaded, ==, 0);
	trip_shell(trip, NULL,
		   "cd linux; echo two > mm/a.c; echo new > mm/b.c; rm lib/1.c; ln -sf bulk link;"
		   "echo junk > mm/a.o; echo junk > mm/a.c.orig");
	const char *state = "find linux -type f | sort | xargs -d'\\n' cksum";
	const char *before = trip_shell(trip, NULL, state);

	assert_arrives_whole(trip);
	g_assert_cmpint(trip->bytes, <, 4 * LAB_KIB);
	g_assert_cmpstr(trip_read(trip, trip->dir, "copy/mm/a.c"), ==, "two\n");
	g_assert_null(trip_read(trip, trip->dir, "copy/mm/a.o"));
	g_assert_cmpstr(trip_shell(trip, NULL, state), ==, before);
}

static void test_commits(Trip *trip, gconstpointer unused)
{
	make_tree(trip, TRUE);
	trip_take(trip, "kernels: {source: ../linux@main}");
	const char *commit =
		trip_shell(trip, NULL,
			   "cd linux; echo two > mm/a.c; git commit -qam two; git tag -am v2 "
			   "v2; git rev-parse HEAD; echo dirty > mm/a.c");
	const LabScenario *scenario = trip_take(
		trip,
		"kernels: {baseline: {source: ../linux@v2~}, patched: {source: ../linux@v2}}");
	const LabSide *patched = scenario->sides->pdata[1];

	g_assert_cmpint(trip->bytes, <, 4 * LAB_KIB);
	g_assert_cmpstr(patched->source->ref, ==, commit);
	g_assert_cmpstr(on_server(trip, scenario->sides->pdata[0], "git show $REF:mm/a.c"), ==,
			"one");
	g_assert_cmpstr(on_server(trip, patched, "git show $REF:mm/a.c"), ==, "two");
}

static void test_a_server_that_lost_its_blobs(Trip *trip, gconstpointer unused)
{
	make_tree(trip, FALSE);
	assert_arrives_whole(trip);
	trip_shell(trip, NULL, "rm -f ../blobs/*; echo two > linux/mm/a.c");
	assert_arrives_whole(trip);
	trip_shell(trip, NULL, "rm -f ../blobs/* ../client?cache/packs/*/pack");
	assert_arrives_whole(trip);
}

static void test_revert(Trip *trip, gconstpointer unused)
{
	make_tree(trip, TRUE);
	trip_shell(trip, NULL,
		   "cd linux; echo two > mm/a.c; git rm -q lib/1.c; git commit -qam two;"
		   "echo three > mm/a.c; git commit -qam three");
	const LabSide *side =
		trip_take(trip, "kernels: {source: ../linux@main, patched: {revert: [main~]}}")
			->sides->pdata[1];
	const char *commit = side->revert->pdata[0];
	g_autofree char *show = g_strdup_printf("git diff-tree -p %s^ %s", commit, commit);

	g_assert_cmpstr(on_server(trip, side, show), ==,
			trip_shell(trip, NULL, "git -C linux diff-tree -p main~2 main~"));
}

static void test_file_url(Trip *trip, gconstpointer unused)
{
	g_autofree char *url = g_filename_to_uri(trip_path(trip, "linux"), NULL, NULL);
	g_autofree char *yaml = g_strdup_printf("kernels: {source: '%s@main'}", url);

	make_tree(trip, TRUE);
	g_assert_cmpstr(
		on_server(trip, trip_take(trip, yaml)->sides->pdata[0], "git show $REF:mm/a.c"), ==,
		"one");
}

static void test_no_such_commit(Trip *trip, gconstpointer unused)
{
	g_autoptr(GError) error = NULL;

	make_tree(trip, TRUE);
	g_assert_false(trip_pack(trip, "kernels: {source: ../linux@v9}", &error));
	trip_assert_refused(error, "../linux@v9: no commit v9");
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	TRIP_TEST("/job/a-plain-folder-goes-once-then-its-edits", test_folder);
	g_test_add("/job/a-work-tree-goes-once-then-its-edits", Trip, "git", trip_open, test_folder,
		   trip_close);
	TRIP_TEST("/job/commits-keep-their-ids", test_commits);
	TRIP_TEST("/job/lost-packs-are-sent-or-made-again", test_a_server_that_lost_its_blobs);
	TRIP_TEST("/job/a-commit-to-revert-comes-along", test_revert);
	TRIP_TEST("/job/a-file-url-is-the-clients", test_file_url);
	TRIP_TEST("/job/a-missing-commit-is-bad-input", test_no_such_commit);
	return g_test_run();
}
