/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The states of a regression, over simulated kernels. */
#include "track.h"

#include <math.h>

/*
 * For a bug, the chance that a trial shows it; for a metric, the cost. Negative if it cannot run.
 */
typedef struct {
	double good;
	double base;
	double tag;
	gboolean masked; /* the tag goes wrong in another way */
	gboolean absent;
} Kernels;

typedef struct {
	LabRegression *regression;
	GRand *dice;
	Kernels kernels[2]; /* on x86_64, and elsewhere */
	int nights;
	gboolean news;
} World;

#define UNTESTABLE (-1)
#define SUITE_TRIALS 5

static LabBisectTally boot(World *world, double rate, gint64 trials)
{
	LabBisectTally tally = { 0 };

	for (gint64 i = 0; i < trials; i++)
		(*(g_rand_double(world->dice) < rate ? &tally.shown : &tally.clean))++;
	return tally;
}

static gboolean compare(void *data, const LabTrackedSymptom *symptom, const char *good,
			gint64 trials, Counts *counts, GError **error)
{
	World *world = data;
	const Kernels *kernels = &world->kernels[!g_str_equal(symptom->arch, "x86_64")];
	double older = good ? kernels->good : kernels->base;

	counts->words = g_strdup(good ?: "tonight");
	counts->absent = kernels->absent;
	if (kernels->absent || older < 0 || kernels->tag < 0)
		return TRUE;
	if (symptom->kind == LAB_TRACKED_METRIC) {
		counts->older = (LabBisectTally){ .shown = kernels->tag < older, .clean = 1 };
		counts->tag.shown = kernels->tag > older;
		counts->tag.clean = !counts->tag.shown;
		return TRUE;
	}
	counts->older = boot(world, older, MAX(trials, SUITE_TRIALS));
	counts->tag = boot(world, kernels->tag, MAX(trials, SUITE_TRIALS));
	counts->tag.other = kernels->masked;
	return TRUE;
}

static LabTrackedSymptom *symptom_of(LabTrackedKind kind, const char *arch, const char *label,
				     const char *signature)
{
	LabTrackedSymptom *symptom = lab_tracked_symptom_new();

	symptom->kind = kind;
	symptom->scenario = g_strdup("scenario");
	symptom->arch = g_strdup(arch);
	symptom->label = g_strdup(label);
	symptom->signature = g_strdup(signature);
	symptom->shown = 10;
	return symptom;
}

static World world_of(LabTrackedKind kind)
{
	World world = { .regression = lab_regression_new(), .dice = g_rand_new_with_seed(1) };

	world.regression->watched = TRUE;
	world.regression->good = g_strdup("base-0");
	g_ptr_array_add(world.regression->symptoms, symptom_of(kind, "x86_64", "case", "bug"));
	return world;
}

static void world_clear(World *world)
{
	lab_regression_free(world->regression);
	g_rand_free(world->dice);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(World, world_clear)

static const char *pass_night(World *world, Kernels kernels)
{
	g_autoptr(LabNight) night = lab_night_new();

	world->kernels[0] = kernels;
	night->tag = g_strdup_printf("next-%d", ++world->nights);
	night->base = g_strdup_printf("base-%d", world->nights);
	g_assert_true(track_update(world->regression, night, &(Comparer){ compare, world },
				   &world->news, NULL));
	return lab_regression_state_names[world->regression->state];
}

#define EXPECT(state, is_news, ...)                                                       \
	do {                                                                              \
		g_assert_cmpstr(pass_night(&world, (Kernels){ __VA_ARGS__ }), ==, state); \
		g_assert_cmpint(world.news, ==, is_news);                                 \
	} while (0)

static void test_life_of(const void *kind)
{
	g_auto(World) world = world_of(GPOINTER_TO_INT(kind));

	EXPECT("still-there", FALSE, .tag = 1);
	EXPECT("not-tested", TRUE, .tag = UNTESTABLE);
	EXPECT("not-tested", FALSE, .absent = TRUE);
	EXPECT("still-there", TRUE, .tag = 1);
	EXPECT("in-mainline", TRUE, .base = 1, .tag = 1);
	EXPECT("in-mainline", FALSE, .base = 1, .tag = 1);
	EXPECT("fixed", TRUE, .base = 1);
	EXPECT("fixed", FALSE, .tag = UNTESTABLE);
	/* The fix is dropped before mainline has it. */
	EXPECT("in-mainline", TRUE, .base = 1, .tag = 1);
	EXPECT("fixed", TRUE, .base = 1);
	g_assert_true(world.regression->watched);
	EXPECT("fixed", FALSE, .tag = 0);
	g_assert_false(world.regression->watched);
}

static void test_fix_needs_the_good_kernel_and_a_clean_tag(void)
{
	g_auto(World) world = world_of(LAB_TRACKED_FINDING);

	EXPECT("not-tested", TRUE, .good = UNTESTABLE);
	EXPECT("not-tested", FALSE, .masked = TRUE);
	EXPECT("fixed", TRUE, .base = UNTESTABLE);
	g_assert_cmpstr(world.regression->reason, ==, "base-0");
}

static void test_last_good_follows_a_clean_base_but_not_for_a_cost(void)
{
	g_auto(World) world = world_of(LAB_TRACKED_FINDING);
	g_auto(World) cost = world_of(LAB_TRACKED_METRIC);

	EXPECT("still-there", FALSE, .tag = 1);
	EXPECT("in-mainline", TRUE, .base = 1, .tag = 1);
	g_assert_cmpstr(world.regression->good, ==, "base-1");
	pass_night(&cost, (Kernels){ .tag = 1 });
	g_assert_cmpstr(cost.regression->good, ==, "base-0");
}

static void test_fix_needs_every_architecture(void)
{
	g_auto(World) world = world_of(LAB_TRACKED_FINDING);

	g_ptr_array_add(world.regression->symptoms,
			symptom_of(LAB_TRACKED_FINDING, "arm64", "case", "bug"));
	world.kernels[1] = (Kernels){ .tag = 1 };
	EXPECT("still-there", FALSE, .tag = 0);
	world.kernels[1] = (Kernels){ .absent = TRUE };
	EXPECT("not-tested", TRUE, .tag = 0);
	world.kernels[1] = (Kernels){ 0 };
	EXPECT("fixed", TRUE, .tag = 0);
}

static void test_cost_on_top_of_one_in_mainline_is_another(void)
{
	g_auto(World) world = world_of(LAB_TRACKED_METRIC);
	g_autoptr(LabTrackedSymptom) again =
		symptom_of(LAB_TRACKED_METRIC, "x86_64", "case", "bug");

	g_assert_true(track_explains(world.regression, again));
	EXPECT("in-mainline", TRUE, .base = 1, .tag = 1);
	g_assert_false(track_explains(world.regression, again));
	EXPECT("in-mainline", FALSE, .base = 1, .tag = 2);
}

static void test_known_cost_does_not_hide_a_larger_one(void)
{
	g_auto(World) world = world_of(LAB_TRACKED_METRIC);
	g_autoptr(LabTrackedSymptom) later =
		symptom_of(LAB_TRACKED_METRIC, "x86_64", "case", "bug");
	LabTrackedSymptom *known = world.regression->symptoms->pdata[0];

	world.regression->state = LAB_REGRESSION_DISMISSED;
	known->most = 0.05;
	known->threshold = 0.01;
	later->least = 0.055;
	g_assert_true(track_explains(world.regression, later));
	later->least = 0.07;
	g_assert_false(track_explains(world.regression, later));
}

static void test_dismissed_is_silent_until_it_has_gone(void)
{
	g_auto(World) world = world_of(LAB_TRACKED_FINDING);
	g_autoptr(LabTrackedSymptom) again =
		symptom_of(LAB_TRACKED_FINDING, "x86_64", "case", "bug");

	world.regression->state = LAB_REGRESSION_DISMISSED;
	EXPECT("dismissed", FALSE, .tag = 1);
	g_assert_true(track_explains(world.regression, again));
	EXPECT("dismissed", FALSE, .tag = 0);
	g_assert_false(track_explains(world.regression, again));
}

/* The suite's own five trials would miss it on one night in three. */
static void test_flaky_bug_is_not_fixed_by_luck(void)
{
	int fixed = 0, messages = 0;

	for (guint32 seed = 0; seed < 1000; seed++) {
		g_auto(World) world = world_of(LAB_TRACKED_FINDING);
		LabTrackedSymptom *symptom = world.regression->symptoms->pdata[0];

		g_rand_set_seed(world.dice, seed);
		LabBisectTally first = boot(&world, 0.2, 80);

		symptom->shown = first.shown;
		symptom->missed = first.clean;
		for (int night = 0; night < 10 && world.regression->watched; night++) {
			pass_night(&world, (Kernels){ .base = 0.2, .tag = 0.2 });
			fixed += world.news && world.regression->state == LAB_REGRESSION_FIXED;
			messages += world.news;
		}
	}
	g_test_message("%d wrong fixes and %d messages in 1,000 runs of 10 nights", fixed,
		       messages);
	g_assert_cmpint(fixed, <=, 10);
	g_assert_cmpint(messages, <=, 1000 + 2 * fixed);
}

static void test_identity(void)
{
	static const struct {
		LabTrackedKind kind;
		const char *arch, *label, *signature;
		gboolean same, related;
	} rows[] = {
		{ LAB_TRACKED_FINDING, "x86_64", "other", "bug", TRUE, TRUE },
		{ LAB_TRACKED_FINDING, "arm64", "other", "bug", FALSE, TRUE },
		{ LAB_TRACKED_FINDING, "x86_64", "case", "other", FALSE, FALSE },
		{ LAB_TRACKED_BUILD, "x86_64", "other", "bug", TRUE, TRUE },
		{ LAB_TRACKED_BUILD, "x86_64", "case", "other", FALSE, FALSE },
		{ LAB_TRACKED_BOOT, "x86_64", "other", "other", TRUE, TRUE },
		{ LAB_TRACKED_OUTCOME, "x86_64", "case", "other", FALSE, TRUE },
		{ LAB_TRACKED_OUTCOME, "x86_64", "other", "bug", FALSE, FALSE },
		{ LAB_TRACKED_OUTCOME, "x86_64", "case", NULL, TRUE, TRUE },
		{ LAB_TRACKED_METRIC, "arm64", "case", "bug", FALSE, TRUE },
		{ LAB_TRACKED_METRIC, "x86_64", "case", "other", FALSE, FALSE },
	};

	for (gsize i = 0; i < G_N_ELEMENTS(rows); i++) {
		g_autoptr(LabTrackedSymptom) known =
			symptom_of(rows[i].kind, "x86_64", "case", "bug");
		g_autoptr(LabTrackedSymptom) seen =
			symptom_of(rows[i].kind, rows[i].arch, rows[i].label, rows[i].signature);

		g_assert_cmpint(track_same(known, seen), ==, rows[i].same);
		g_assert_cmpint(track_related(known, seen), ==, rows[i].related);
	}
}

static void test_drift_is_told_once_and_ends_in_mainline(void)
{
	g_auto(World) world = world_of(LAB_TRACKED_METRIC);
	LabTrackedSymptom *known = world.regression->symptoms->pdata[0];
	g_autoptr(LabTrackedSymptom) tonight = lab_tracked_symptom_copy(known);

	world.regression->drift = TRUE;
	known->threshold = 0.01;
	known->most = 0.02;
	for (int night = 1; night <= 5; night++) {
		tonight->least = tonight->most = 0.02 + 0.008 * night;
		track_follow_drift(world.regression, tonight);
		g_assert_true(track_explains(world.regression, tonight));
	}
	tonight->least = tonight->most = 0.1;
	track_follow_drift(world.regression, tonight);
	g_assert_false(track_explains(world.regression, tonight));
	EXPECT("still-there", FALSE, .tag = 1);
	EXPECT("not-tested", FALSE, .tag = UNTESTABLE);
	EXPECT("dismissed", FALSE, .base = 1, .tag = 1);
	g_assert_false(world.regression->watched);
}

static void a_cost_at_the_threshold_joins_its_regression_later(void)
{
	g_autoptr(LabRegression) regression = lab_regression_new();
	g_autoptr(LabTrackedSymptom) tonight =
		symptom_of(LAB_TRACKED_METRIC, "ppc64le", "case", "op");

	regression->watched = TRUE;
	g_ptr_array_add(regression->symptoms,
			symptom_of(LAB_TRACKED_METRIC, "x86_64", "case", "op"));
	tonight->change = 0.011;
	tonight->least = 0.0102;
	tonight->threshold = 0.01;
	g_assert_true(track_was_borderline(regression, tonight, 0.0099));
	g_assert_false(track_was_borderline(regression, tonight, 0.001));
	g_assert_false(track_was_borderline(regression, tonight, -0.0099));
	g_assert_false(track_was_borderline(regression, tonight, NAN));
	lab_text_set(&tonight->signature, "other");
	g_assert_false(track_was_borderline(regression, tonight, 0.0099));
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_data_func("/life/finding", GINT_TO_POINTER(LAB_TRACKED_FINDING), test_life_of);
	g_test_add_data_func("/life/metric", GINT_TO_POINTER(LAB_TRACKED_METRIC), test_life_of);
	g_test_add_func("/fix/proof", test_fix_needs_the_good_kernel_and_a_clean_tag);
	g_test_add_func("/fix/architectures", test_fix_needs_every_architecture);
	g_test_add_func("/fix/flaky", test_flaky_bug_is_not_fixed_by_luck);
	g_test_add_func("/last-good", test_last_good_follows_a_clean_base_but_not_for_a_cost);
	g_test_add_func("/second-cost", test_cost_on_top_of_one_in_mainline_is_another);
	g_test_add_func("/larger-cost", test_known_cost_does_not_hide_a_larger_one);
	g_test_add_func("/dismissed", test_dismissed_is_silent_until_it_has_gone);
	g_test_add_func("/drift", test_drift_is_told_once_and_ends_in_mainline);
	g_test_add_func("/identity", test_identity);
	g_test_add_func("/track/borderline", a_cost_at_the_threshold_joins_its_regression_later);
	return g_test_run();
}
