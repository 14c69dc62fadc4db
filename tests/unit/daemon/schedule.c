/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The nightly's schedule, and the bound on kills, without waiting for either. */
#include "server.h"

#define BERLIN "CET-1CEST,M3.5.0,M10.5.0/3"

typedef struct {
	char *dir;
	LabStore *store;
} Fixture;

static void set_up(Fixture *fixture, gconstpointer unused)
{
	fixture->dir = g_dir_make_tmp("labd test, é-XXXXXX", NULL);
	fixture->store = lab_store_open(fixture->dir, NULL);
}

static void tear_down(Fixture *fixture, gconstpointer unused)
{
	lab_store_close(fixture->store);
	g_assert_true(lab_remove(fixture->dir, NULL));
	g_free(fixture->dir);
}

static GDateTime *local(const char *text)
{
	g_autoptr(GTimeZone) zone = g_time_zone_new_identifier(BERLIN);

	return g_date_time_new_from_iso8601(text, zone);
}

static void test_moments(void)
{
	static const struct {
		const char *at, *now, *last, *next;
	} cases[] = {
		{ "6:30", "2026-01-01T06:29:59", "12-31 06:30 +01", "01-01 06:30 +01" },
		{ "06:30", "2026-01-01T06:30:00", "01-01 06:30 +01", "01-02 06:30 +01" },
		{ "08:09", "2026-03-28T12:00:00", "03-28 08:09 +01", "03-29 08:09 +02" },
		/* The clocks skip 02:30 on this day, and the night is not skipped with it. */
		{ "02:30", "2026-03-29T12:00:00", "03-29 03:00 +02", "03-30 02:30 +02" },
	};

	for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GDateTime) now = local(cases[i].now);
		g_autoptr(GDateTime) last = schedule_last(cases[i].at, now);
		g_autoptr(GDateTime) next = schedule_next(cases[i].at, now);
		g_autofree char *before = g_date_time_format(last, "%m-%d %R %:::z");
		g_autofree char *after = g_date_time_format(next, "%m-%d %R %:::z");

		g_assert_cmpstr(before, ==, cases[i].last);
		g_assert_cmpstr(after, ==, cases[i].next);
	}
}

/* How many jobs there are after a look at the clock. */
static gsize jobs_at(const Fixture *fixture, const char *time)
{
	g_autoptr(GDateTime) now = local(time);

	g_assert_true(schedule_catch_up(fixture->store, "06:30", now, NULL));
	g_autoptr(json_object) jobs = lab_store_jobs(fixture->store, &(LabJobFilter){ 0 }, NULL);

	return lab_json_length(jobs);
}

static void test_catching_up(Fixture *fixture, gconstpointer unused)
{
	g_assert_cmpuint(jobs_at(fixture, "2026-01-01T12:00:00"), ==, 1);
	json_object_put(lab_store_cancel(fixture->store, 1, NULL));
	g_assert_cmpuint(jobs_at(fixture, "2026-01-02T06:29:00"), ==, 1);
	g_assert_cmpuint(jobs_at(fixture, "2026-01-02T06:30:00"), ==, 2);
	/* Nothing piles up behind one that has not ended, and a week's absence makes one job. */
	g_assert_cmpuint(jobs_at(fixture, "2026-01-09T07:00:00"), ==, 2);
	json_object_put(lab_store_cancel(fixture->store, 2, NULL));
	g_assert_cmpuint(jobs_at(fixture, "2026-01-09T07:01:00"), ==, 3);
	json_object_put(lab_store_cancel(fixture->store, 3, NULL));
	g_assert_cmpuint(jobs_at(fixture, "2026-01-09T07:02:00"), ==, 3);
}

static void assert_attempt(const Fixture *fixture, LabWorkerEnd end, const char *state)
{
	g_assert_true(lab_store_start(fixture->store, 1, NULL));
	g_autoptr(json_object) job = lab_store_settle(fixture->store, 1, end, NULL);

	g_assert_cmpstr(lab_json_get_text(job, "state"), ==, state);
}

static void test_kills_are_bounded(Fixture *fixture, gconstpointer unused)
{
	jobs_at(fixture, "2026-01-01T12:00:00");
	for (int i = 1; i < LAB_JOB_MAX_KILLS; i++)
		assert_attempt(fixture, LAB_WORKER_KILLED, "queued");
	assert_attempt(fixture, LAB_WORKER_STOPPED, "queued");
	assert_attempt(fixture, LAB_WORKER_KILLED, "done");
}

static void test_a_result_survives_a_kill(Fixture *fixture, gconstpointer unused)
{
	g_autofree char *path = lab_store_job_path(fixture->store, 1, LAB_JOB_RESULT);

	jobs_at(fixture, "2026-01-01T12:00:00");
	g_assert_true(lab_file_write(path, "{\"exit\": 0}", -1, NULL));
	assert_attempt(fixture, LAB_WORKER_KILLED, "done");
}

#define WITH_STORE(name, function) g_test_add(name, Fixture, NULL, set_up, function, tear_down)

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/schedule/moments", test_moments);
	WITH_STORE("/schedule/catching-up", test_catching_up);
	WITH_STORE("/queue/kills-are-bounded", test_kills_are_bounded);
	WITH_STORE("/queue/a-result-survives-a-kill", test_a_result_survives_a_kill);
	return g_test_run();
}
