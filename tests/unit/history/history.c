/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "lab/history.h"

#include <math.h>

typedef struct {
	char *dir;
	LabHistory *writer;
	LabHistory *reader; /* open all along, as labd's is */
} Fixture;

static void set_up(Fixture *f, const void *unused)
{
	f->dir = g_dir_make_tmp("history-XXXXXX", NULL);
	f->writer = lab_history_open(f->dir, NULL);
	f->reader = lab_history_open(f->dir, NULL);
}

static void tear_down(Fixture *f, const void *unused)
{
	lab_history_close(f->writer);
	lab_history_close(f->reader);
	lab_remove(f->dir, NULL);
	g_free(f->dir);
}

static LabNight *put_night(Fixture *f, const char *tag, LabNightState state)
{
	LabNight *night = lab_night_new();

	night->tag = g_strdup(tag);
	night->name = g_strdup(tag);
	night->state = state;
	g_assert_true(lab_history_put_night(f->writer, night, NULL));
	return night;
}

static void put_regression(Fixture *f, const char *run, LabRegressionState state)
{
	g_autoptr(LabRegression) regression = lab_regression_new();

	regression->state = state;
	regression->first_run = g_strdup(run);
	regression->watched = lab_regression_is_open(regression);
	g_assert_true(lab_history_put_regression(f->writer, regression, NULL));
}

static void assert_column(json_object *array, const char *key, const char *expected)
{
	g_autoptr(LabStrings) values = lab_strings_new();

	LAB_JSON_EACH (item, array)
		lab_strings_add(values, json_object_get_string(lab_json_get(item, key)) ?: "null",
				NULL);
	g_autofree char *joined = lab_strings_join(values, " ");

	g_assert_cmpstr(joined, ==, expected);
}

static void test_trends_are_of_the_last_finished_nights(Fixture *f, const void *unused)
{
	for (int day = 1; day <= 4; day++) {
		g_autofree char *tag = g_strdup_printf("next-%d", day);
		g_autoptr(LabNight) night = put_night(f, tag, LAB_NIGHT_RUNNING);

		for (const char *const *name = LAB_ARGV("op", "'; DROP TABLE points; --"); *name;
		     name++) {
			LabTrendPoint point = { .metric = (char *)*name,
						.change = day == 2 ? NAN : 0.5 };

			g_assert_true(lab_history_put_point(f->writer, night, &point, NULL));
		}
		night->state = day < 4 ? LAB_NIGHT_DONE : LAB_NIGHT_RUNNING;
		g_assert_true(lab_history_put_night(f->writer, night, NULL));
	}
	g_autoptr(json_object) trends = lab_history_trends(f->reader, 2, NULL);
	g_autoptr(json_object) nights = lab_history_nights(f->reader, 3, NULL);
	json_object *points = lab_json_get(json_object_array_get_idx(trends, 1), "points");

	assert_column(trends, "metric", "'; DROP TABLE points; -- op");
	assert_column(points, "tag", "next-2 next-3");
	assert_column(points, "change", "null 0.5");
	assert_column(nights, "id", "4 3 2");
}

static void test_open_regressions_come_first_and_keep_their_runs(Fixture *f, const void *unused)
{
	g_autoptr(LabNight) night = put_night(f, "tonight", LAB_NIGHT_RUNNING);

	put_regression(f, "a", LAB_REGRESSION_NOT_TESTED);
	put_regression(f, "b", LAB_REGRESSION_FIXED);
	put_regression(f, "c", LAB_REGRESSION_MAINLINE);
	put_regression(f, "d", LAB_REGRESSION_FIXED);
	for (const char *const *name = LAB_ARGV("tonight-x", "yesterday-x"); *name; name++) {
		g_autofree char *path = g_build_filename(f->dir, "runs", *name, NULL);

		g_assert_true(lab_dir_make(path, NULL));
	}
	g_autoptr(json_object) regressions = lab_history_regressions(f->reader, 1, NULL);
	g_autoptr(json_object) counts = lab_history_counts(f->reader, NULL);
	g_autoptr(LabStrings) kept = lab_history_kept_runs(f->reader, NULL);
	g_autoptr(GPtrArray) watched = lab_history_watched(f->reader, NULL);
	g_autofree char *names = lab_strings_join(kept, " ");

	assert_column(regressions, "id", "3 1 4");
	g_assert_cmpstr(names, ==, "c a tonight-x");
	g_assert_cmpint(lab_json_get_int(lab_json_get(counts, "regressions"), "fixed"), ==, 2);
	g_assert_cmpint(watched->len, ==, 2);
	g_assert_cmpint(((LabRegression *)watched->pdata[1])->id, ==, 3);
}

static void test_regression_and_its_message_are_stored_together(Fixture *f, const void *unused)
{
	g_autoptr(json_object) message = json_object_new_object();

	for (int fine = FALSE; fine <= TRUE; fine++) {
		g_assert_true(lab_history_begin(f->writer, NULL));
		put_regression(f, "a", LAB_REGRESSION_NEW);
		g_assert_true(lab_history_post(f->writer, "smtp", message, NULL));
		g_assert_cmpint(lab_history_end(f->writer, fine, NULL), ==, fine);
		g_autoptr(json_object) unsent = lab_history_unsent(f->reader, NULL);
		g_autoptr(json_object) regressions = lab_history_regressions(f->reader, 9, NULL);

		assert_column(unsent, "transport", fine ? "smtp" : "");
		assert_column(regressions, "state", fine ? "new" : "");
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add("/trends", Fixture, NULL, set_up, test_trends_are_of_the_last_finished_nights,
		   tear_down);
	g_test_add("/regressions", Fixture, NULL, set_up,
		   test_open_regressions_come_first_and_keep_their_runs, tear_down);
	g_test_add("/transaction", Fixture, NULL, set_up,
		   test_regression_and_its_message_are_stored_together, tear_down);
	return g_test_run();
}
