/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The file of a code map is gzip, with these lines after its heading. Addresses are hex, and those
 * after the first of a line are steps from the one before.
 *
 *   S ADDRESS ALIGNMENT MODULE BYTES   a module's section; ?? is a byte that loading rewrites
 *   Y ADDRESS NAME                     a symbol
 *   F PATH                             the file of the lines below
 *   N LINE NAME                        their function
 *   L LINE ADDRESS...                  where the code of a line begins
 *
 * A module lies at an address of the map's own choosing, below LAB_KERNEL_SPACE.
 */
#pragma once

#include "lab/coverage.h"

#define MAP_HEADING "labctl code map 1\n"

/* modules.c: finds out where a guest had loaded its modules, by their code. */
typedef struct Modules Modules;

Modules *lab_modules_code_new(void);
void lab_modules_code_free(Modules *modules);
/* Takes the rest of an S line. */
void lab_modules_code_add(Modules *modules, const char *line);
/* Moves each block that is a module's to the map's address for it. */
void lab_modules_code_locate(Modules *modules, GArray *blocks);

/* sections.c: appends the S lines of a module. `addresses` has a guint64 for each section. */
void lab_module_sections_put(GString *text, const char *file, guint number,
			     const GArray *addresses);
