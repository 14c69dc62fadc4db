/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "support.h"

#define SIZE 588895 /* of `seq 100000` */

static const char *publish(Scratch *s, const char *command)
{
	return shell(s, "%s > www/f; sha256sum www/f | cut -c-64", command);
}

static const char *download(Scratch *s, const char *sha256)
{
	return keep(s, lab_fetch_url(s->env, url_of(s, "f"), sha256, &s->error));
}

static void assert_downloads(Scratch *s, const char *sha256)
{
	const char *got = content_of(s, download(s, sha256));

	g_assert_true(g_strcmp0(got, content_of(s, path_of(s, "www/f"))) == 0);
}

/* Leaves the first 1000 bytes behind, as a run does that ends early. */
static void begin_download(Scratch *s, const char *sha256)
{
	s->server->refuse_ranges = TRUE;
	s->server->cut_after = 1000;
	g_assert_null(download(s, sha256));
	assert_failed(s, LAB_ERROR_NOT_FOUND, "403");
	s->server->refuse_ranges = FALSE;
	s->server->cut_after = 0;
	s->server->sent = 0;
}

static void a_checked_file_is_fetched_once(Scratch *s)
{
	const char *sum = publish(s, "seq 100000");

	assert_downloads(s, sum);
	assert_downloads(s, keep(s, g_ascii_strup(sum, -1)));
	g_assert_cmpint(server_count(s->server, "GET"), ==, 1);
}

static void a_wrong_checksum_is_not_cached(Scratch *s)
{
	const char *sum = publish(s, "echo right");

	publish(s, "echo wrong");
	g_assert_null(download(s, sum));
	assert_failed(s, LAB_ERROR_FAILED, sum);
	publish(s, "echo right");
	assert_downloads(s, sum);
	g_assert_null(download(s, "../x"));
	assert_failed(s, LAB_ERROR_INPUT, "64 hex digits");
}

static void a_cut_download_resumes(Scratch *s)
{
	s->server->cut_after = 70000;
	assert_downloads(s, publish(s, "seq 100000"));
	g_assert_cmpuint(s->server->sent, ==, SIZE);
}

static void a_server_may_ignore_ranges(Scratch *s)
{
	const char *sum = publish(s, "seq 100000");

	begin_download(s, sum);
	s->server->no_ranges = TRUE;
	assert_downloads(s, sum);
	g_assert_cmpuint(s->server->sent, ==, SIZE);
}

static void the_next_run_resumes(Scratch *s)
{
	publish(s, "seq 100000");
	begin_download(s, NULL);
	assert_downloads(s, NULL);
	g_assert_cmpuint(s->server->sent, ==, SIZE - 1000);
}

static void two_versions_are_never_joined(Scratch *s)
{
	publish(s, "seq 100000");
	begin_download(s, NULL);
	publish(s, "seq 2 100000");
	assert_downloads(s, NULL);
}

static void a_damaged_or_overlong_part_is_dropped(Scratch *s)
{
	for (int size = 10; size < 2 * SIZE; size += SIZE) {
		const char *sum = publish(s, size < SIZE ? "seq 100000" : "seq 9999");

		shell(s,
		      "mkdir -p 'the cache/transfers'; cd the*/transfers; truncate -s %d %s.part",
		      size, sum);
		assert_downloads(s, sum);
	}
	g_assert_cmpint(server_count(s->server, "Range:"), ==, 2);
}

static void only_passing_faults_are_tried_again(Scratch *s)
{
	g_assert_null(download(s, NULL));
	assert_failed(s, LAB_ERROR_NOT_FOUND, "404: not here");
	g_assert_cmpint(server_count(s->server, "GET"), ==, 1);
	s->server->busy = 1;
	assert_downloads(s, publish(s, "echo x"));
	g_assert_cmpint(server_count(s->server, "GET"), ==, 3);
}

static void an_unchecked_file_is_revalidated(Scratch *s)
{
	publish(s, "echo one");
	assert_downloads(s, NULL);
	assert_downloads(s, NULL);
	g_assert_cmpuint(s->server->sent, ==, 4);
	publish(s, "true");
	assert_downloads(s, NULL);
	publish(s, "echo two");
	assert_downloads(s, NULL);
	s->server->down = TRUE;
	assert_downloads(s, NULL);
	s->server->down = FALSE;
	shell(s, "rm www/f");
	g_assert_null(download(s, NULL));
	assert_failed(s, LAB_ERROR_NOT_FOUND, "404");
}

static void an_interruption_ends_a_stalled_download(Scratch *s)
{
	publish(s, "seq 100000");
	s->server->cut_after = 1000;
	s->server->interrupt = s->env->cancel;
	g_assert_null(download(s, NULL));
	assert_failed(s, LAB_ERROR_CANCELLED, "interrupted");
}

static void only_http_is_spoken(Scratch *s)
{
	const char *file = keep(s, g_strconcat("file://", path_of(s, "www/f"), NULL));

	publish(s, "echo x");
	g_assert_null(lab_fetch_url(s->env, file, NULL, &s->error));
	assert_failed(s, LAB_ERROR_INPUT, "not an http");
	s->server->redirect = file;
	g_assert_null(lab_fetch_get(s->env, url_of(s, "other"), 100, &s->error));
	assert_failed(s, LAB_ERROR_NOT_FOUND, "\"file\"");
}

static void the_proxy_variable_counts(Scratch *s)
{
	Server *proxy = server_new(s->server->root);

	g_setenv("http_proxy", proxy->url, TRUE);
	assert_downloads(s, publish(s, "echo x"));
	g_unsetenv("http_proxy");
	g_assert_cmpint(server_count(proxy, "GET http://"), ==, 1);
	g_assert_cmpint(server_count(s->server, "GET"), ==, 0);
	server_free(proxy);
}

static void errors_hide_passwords(Scratch *s)
{
	const char *host = url_of(s, "f") + strlen("http://");
	const char *url = keep(s, g_strconcat("http://user:secret@", host, NULL));

	g_assert_null(lab_fetch_url(s->env, url, NULL, &s->error));
	assert_failed(s, LAB_ERROR_NOT_FOUND, url_of(s, "f"));
}

static void get_follows_redirects_and_keeps_its_limit(Scratch *s)
{
	publish(s, "echo text");
	s->server->redirect = url_of(s, "f");
	g_autoptr(GBytes) answer = lab_fetch_get(s->env, url_of(s, "other"), 5, &s->error);

	g_assert_cmpstr(g_bytes_get_data(answer, NULL), ==, "text\n");
	g_assert_cmpuint(g_bytes_get_size(answer), ==, 5);
	g_assert_null(lab_fetch_get(s->env, url_of(s, "f"), 4, &s->error));
	assert_failed(s, LAB_ERROR_FAILED, "limit");
}

static void a_post_is_sent_once_to_one_place(Scratch *s)
{
	publish(s, "echo thanks");
	g_autoptr(GBytes) answer = lab_fetch_post(s->env, url_of(s, "f"), "t", "[1]", &s->error);

	g_assert_cmpstr(g_bytes_get_data(answer, NULL), ==, "thanks\n");
	g_assert_cmpint(server_count(s->server, "Authorization: Bearer t\r\n"), ==, 1);
	s->server->busy = 1;
	g_assert_null(lab_fetch_post(s->env, url_of(s, "f"), NULL, "[1]", &s->error));
	assert_failed(s, LAB_ERROR_NOT_FOUND, "503");
	s->server->redirect = url_of(s, "f");
	g_assert_null(lab_fetch_post(s->env, url_of(s, "other"), "t", "[1]", &s->error));
	assert_failed(s, LAB_ERROR_NOT_FOUND, "307");
	g_assert_null(lab_fetch_post(s->env, url_of(s, "f"), "t\r\nX: y", "[1]", &s->error));
	assert_failed(s, LAB_ERROR_INPUT, "single line");
	g_assert_cmpint(server_count(s->server, "\r\n\r\n[1]"), ==, 3);
}

static void a_stopped_download_holds_nobody_up(Scratch *s)
{
	const char *sum = publish(s, "seq 100000");

	begin_download(s, sum);
	stop_with_locks(s, "transfers");
	assert_downloads(s, sum);
	g_assert_cmpuint(s->server->sent, ==, SIZE);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	TEST(a_checked_file_is_fetched_once);
	TEST(a_wrong_checksum_is_not_cached);
	TEST(a_cut_download_resumes);
	TEST(a_server_may_ignore_ranges);
	TEST(the_next_run_resumes);
	TEST(two_versions_are_never_joined);
	TEST(a_damaged_or_overlong_part_is_dropped);
	TEST(only_passing_faults_are_tried_again);
	TEST(an_unchecked_file_is_revalidated);
	TEST(an_interruption_ends_a_stalled_download);
	TEST(only_http_is_spoken);
	TEST(the_proxy_variable_counts);
	TEST(errors_hide_passwords);
	TEST(get_follows_redirects_and_keeps_its_limit);
	TEST(a_post_is_sent_once_to_one_place);
	TEST(a_stopped_download_holds_nobody_up);
	return g_test_run();
}
