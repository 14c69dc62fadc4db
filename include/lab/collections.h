/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * collections: the test suites that `tests:` can name. Each is a row of one table.
 *
 * An entry of `tests:` starts out as a single case, whose `test` is that entry. Once the kernels
 * are built, a case for each of its tests takes its place.
 */
#pragma once

#include "lab/image.h"
#include "lab/kernel.h"

#define LAB_SELFTESTS "tools/testing/selftests"
#define LAB_STRESSOR "stress-ng:" /* the prefix of such an entry */
/* With this on its command line, a kernel runs no KUnit suite until a case asks for one. */
#define LAB_KUNIT_WAITS "kunit.enable=1 kunit.filter_glob=no-suite"

/* All pointers are lent. */
typedef struct {
	const LabEnv *env;
	LabScenario *scenario;
	const LabKernelRequest *request; /* of the side whose tests both sides run */
	/* For lab_collections_build() alone: */
	LabBuild *build; /* of that side, whose notices are added to */
	const char *sysroot;
	LabImageTests *image;
	/* To notice tests that the patch takes away. Both are NULL unless it is built from source.
	 */
	const LabKernelRequest *baseline;
	const LabBuild *baseline_build;
	const LabChanges *changes; /* from that baseline, or NULL if they are not known */
	gboolean any_tree;	   /* a test that the tree lacks is skipped, and no error */
} LabTests;

/* Whether the scenario names a test of any collection, under `tests:` or `kselftest:`. */
gboolean lab_collections_wanted(const LabScenario *scenario);
/* Removes those names, for a caller that wants only the scenario's kernels. */
void lab_collections_clear(LabScenario *scenario);
/* Before the kernels are built: adds the options and packages that the tests need. */
gboolean lab_collections_configure(const LabTests *tests, GError **error);
/* After that: builds the tests, adds their files to the image, and gives each its case. */
gboolean lab_collections_build(const LabTests *tests, GError **error);
