/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A program's output gives subtests with names of their own, and metrics that are numbers. */
#include "fuzz.h"
#include "lab/analyze.h"

#include <math.h>

static LabCase *measured_case(void)
{
	LabCase *spec = lab_case_new();
	LabPattern pattern = { .name = "rate", .regex = "rate: (\\S+)", .unit = "1/s" };

	spec->expect = lab_expect_new();
	spec->expect->outcome = LAB_OUTCOME_OK;
	spec->measure = lab_measure_new();
	g_ptr_array_add(spec->measure->patterns, lab_pattern_copy(&pattern));
	return spec;
}

/* A form feed ends one run of the command. */
static LabTrial *finished_trial(const guint8 *data, gsize size)
{
	LabTrial *trial = lab_trial_new();

	trial->end = LAB_END_FINISHED;
	trial->phase = LAB_PHASE_DONE;
	for (gsize at = 0; at <= size; at++) {
		if (at < size && data[at] != '\f')
			continue;
		LabRepeat *repeat = lab_repeat_new();

		repeat->output_end = (gint64)MIN(at + 1, size);
		g_ptr_array_add(trial->repeats, repeat);
	}
	return trial;
}

int LLVMFuzzerTestOneInput(const guint8 *data, gsize size)
{
	g_autoptr(LabCase) spec = measured_case();
	g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
	LabLog *log = lab_log_new();

	log->phase = LAB_PHASE_DONE;
	g_autoptr(LabObservation) seen =
		lab_observe(spec, finished_trial(data, size), log,
			    &(LabOutput){ .out = { (const char *)data, size },
					  .kernel_boot = { (const char *)data, size / 2 } });

	LAB_EACH (const LabSubtest, subtest, seen->subtests) {
		g_assert_true(g_utf8_validate(subtest->name, -1, NULL));
		g_assert_true(g_hash_table_add(names, subtest->name));
	}
	LAB_EACH (const char, name, seen->failed_checks)
		g_assert_true(g_utf8_validate(name, -1, NULL));
	LAB_EACH (const char, hint, seen->hints)
		g_assert_true(g_utf8_validate(hint, -1, NULL));
	LAB_EACH (const LabSample, sample, seen->samples)
		g_assert_true(sample->name && isfinite(sample->value));
	g_assert_false(seen->good && (seen->declined || seen->ktap_problem));
	return 0;
}
