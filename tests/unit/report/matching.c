/* SPDX-License-Identifier: GPL-2.0-or-later */
/* When two kernels count as matched, and when a run earns a Tested-by. */
#include "fixture.h"

static json_object *difference(Run *run, const char *key)
{
	LAB_JSON_EACH (entry, AT(run_result(run, 0), "differences"))
		if (IS(entry, "key", key))
			return entry;
	return NULL;
}

static void assert_unmatched(Run *run, const char *why)
{
	assert_text(run_finish_passing(run), "verdict", "pass");
	g_assert_false(FLAG(run_result(run, 0), "matched"));
	assert_text(run->report, "tested_by", NULL);
	assert_holds(TEXT(run_result(run, 0), "warning"), why);
	EACH_FORMAT (format)
		assert_holds(run_render(run, *format), "The kernels are not matched");
	g_assert_false(holds(run_render(run, "mail"), "Tested-by"));
}

static void drop_patch(Run *run)
{
	g_ptr_array_set_size(run_side(run, 1)->patches, 0);
	lab_pairs_set(run_build(run, 1)->manifest, "patches", "");
}

static void use_one_image(Run *run)
{
	drop_patch(run);
	lab_text_set(&run_build(run, 1)->image_sha256, run_build(run, 0)->image_sha256);
}

static void use_prebuilt_images(Run *run)
{
	for (guint side = 0; side < 2; side++) {
		run_build(run, side)->prebuilt = TRUE;
		lab_pairs_set(run_build(run, side)->manifest, "compiler", NULL);
		g_clear_pointer(&run_build(run, side)->config, g_free);
	}
}

static void test_config_drift_from_a_patch_is_declared_and_listed(void)
{
	g_autoptr(Run) run = run_new();

	run_set_file(run, &run_build(run, 1)->config, "# CONFIG_MMU is not set\nCONFIG_NEW=m\n");
	run_finish_passing(run);
	g_assert_true(FLAG(run_result(run, 0), "matched"));
	g_assert_cmpuint(LENGTH(run_result(run, 0), "differences"), ==, 3);
	g_assert_true(FLAG(difference(run, "patches"), "declared"));
	g_assert_true(FLAG(difference(run, "CONFIG_NEW"), "declared"));
	assert_holds(run_render(run, "text"), "CONFIG_MMU: y -> n CONFIG_NEW: n -> m");
}

static void test_config_drift_from_nothing_declared_is_a_mismatch(void)
{
	g_autoptr(Run) run = run_new();

	drop_patch(run);
	run_set_file(run, &run_build(run, 1)->config, "CONFIG_MMU=y\nCONFIG_KSM=y\n");
	assert_unmatched(run, "CONFIG_KSM");
}

static void test_a_key_that_differs_undeclared_or_is_unknown_is_a_mismatch(void)
{
	static const char *const rows[][2] = {
		{ "compiler", "gcc 13" },    { "compiler", NULL },
		{ "guest_image", "root 2" }, { "source_id", "the tree, edited meanwhile" },
		{ "side_cmdline", "quiet" }, { "a_later_key", "1" },
	};

	for (gsize i = 0; i < G_N_ELEMENTS(rows); i++) {
		g_autoptr(Run) run = run_new();

		lab_pairs_set(run_build(run, 1)->manifest, rows[i][0], rows[i][1]);
		assert_unmatched(run, rows[i][0]);
		g_assert_false(FLAG(difference(run, rows[i][0]), "declared"));
	}
}

static void test_another_source_is_declared(void)
{
	g_autoptr(Run) run = run_new();

	lab_text_set(&run_side(run, 1)->source->spec, "linux-7.3");
	lab_pairs_set(run_build(run, 1)->manifest, "source_id", "tarball 2");
	assert_text(run_finish_passing(run), "tested_by", TESTER);
	g_assert_true(FLAG(difference(run, "source_id"), "declared"));
}

static void test_two_prebuilt_images_cannot_be_matched(void)
{
	g_autoptr(Run) run = run_new();

	use_prebuilt_images(run);
	assert_unmatched(run, "prebuilt");
}

static void test_one_image_is_matched_and_said_to_be_one(void)
{
	g_autoptr(Run) run = run_new();

	use_prebuilt_images(run);
	use_one_image(run);
	assert_text(run_finish_passing(run), "verdict", "pass");
	g_assert_true(FLAG(run_result(run, 0), "matched"));
	assert_text(run->report, "tested_by", NULL);
	EACH_FORMAT (format)
		assert_holds(run_render(run, *format), "the very same kernel image");
}

static void test_an_aa_run_is_the_noise_of_the_host(void)
{
	g_autoptr(Run) run = run_new();

	run->plan->aa = TRUE;
	assert_text(run_finish_passing(run), "verdict", "pass");
	assert_text(run->report, "tested_by", NULL);
	assert_holds(run_render(run, "text"), "this host's noise");
}

static void test_instrumentation_is_disclosed_in_every_format(void)
{
	g_autoptr(Run) run = run_new();

	for (guint side = 0; side < 2; side++)
		lab_strings_add(run_build(run, side)->instrument, "pause-in-fork.patch", NULL);
	run_finish_passing(run);
	EACH_FORMAT (format)
		assert_holds(run_render(run, *format), "instrumentation: pause-in-fork.patch");
}

static void test_a_warning_that_only_moved_is_not_new(void)
{
	g_autoptr(Run) run = run_new();

	lab_strings_add(run_build(run, 0)->warnings, "mm/a.c:10: unused x", "mm/b.c:20:3: shadow",
			NULL);
	lab_strings_add(run_build(run, 1)->warnings, "mm/a.c:4: unused x", "mm/a.c:10: unused x",
			"mm/b.c:25:7: shadow", "mm/c.c:20: shadow", NULL);
	run_finish_passing(run);
	g_assert_cmpstr(report_list(run->pool, AT(run_result(run, 0), "new_warnings"), 9), ==,
			"mm/a.c:4: unused x, mm/c.c:20: shadow");
	assert_holds(run_render(run, "mail"), "2 new compiler warnings");
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	ADD_TEST(config_drift_from_a_patch_is_declared_and_listed);
	ADD_TEST(config_drift_from_nothing_declared_is_a_mismatch);
	ADD_TEST(a_key_that_differs_undeclared_or_is_unknown_is_a_mismatch);
	ADD_TEST(another_source_is_declared);
	ADD_TEST(two_prebuilt_images_cannot_be_matched);
	ADD_TEST(one_image_is_matched_and_said_to_be_one);
	ADD_TEST(an_aa_run_is_the_noise_of_the_host);
	ADD_TEST(instrumentation_is_disclosed_in_every_format);
	ADD_TEST(a_warning_that_only_moved_is_not_new);
	return g_test_run();
}
