/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "lab/collections.h"

/* A test collection. Its tests' output and statuses are read by the judge, as any command's are. */
typedef struct {
	const char *prefix; /* of its entries; the functions get the rest as `name` */
	/* Adds to the scenario's packages, and to the options of the entry's profile or machine. */
	gboolean (*configure)(const LabTests *tests, LabCase *entry, const char *name,
			      GError **error);
	/* Builds and installs the entry's tests, and calls lab_tests_add() for each. */
	gboolean (*list)(const LabTests *tests, const LabCase *entry, const char *name,
			 GError **error);
	gboolean in_tree; /* its tests come from the kernel's tree */
} LabCollection;

extern const LabCollection lab_kselftest, lab_kunit, lab_ltp, lab_stress_ng;

/* Adds a case like `entry`, and lends it. `timeout` holds unless the scenario gives one. */
LabCase *lab_tests_add(const LabTests *tests, const LabCase *entry, const char *name,
		       const char *run, double timeout);
/* LAB_ERROR_INPUT: nothing among `known` matches `glob`, of the entry or flag `place`. */
gboolean lab_tests_refuse(const char *place, const char *glob, const LabStrings *known,
			  GError **error);

gboolean lab_selftest_programs_build(const LabTests *tests, GError **error);
