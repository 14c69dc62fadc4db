/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The parts of a scenario. What they return is the caller's, and whole only without problems. */
#pragma once

#include "reader.h"

#define CFG_MAX_CASES 1024
#define CFG_MAX_SIDES 64
#define CFG_MAX_TRIALS 10000
#define CFG_MIN_MEMORY (32 * LAB_MIB)
#define CFG_MAX_MEMORY (65536 * LAB_GIB)

#define CFG_PACKAGE "[a-z0-9][a-z0-9+.-]+"
#define CFG_SUITE "[a-z][a-z0-9-]*"
#define CFG_PROPERTY "[A-Za-z][\\w.-]*=\\S+"
#define CFG_MODULE "\\w[\\w-]*"
#define CFG_FUNCTION "[A-Za-z_][\\w.]*"
#define CFG_TRACEPOINT "[\\w-]+:\\w+"
#define CFG_COMMIT "[^-\\s][^\\s]*" /* git would take a leading dash for an option */
#define CFG_PATCH_FILE ".*\\.(patch|diff|mbox|mbx|eml)"

/* Reports `key` if the mapping has it; `why` completes "KEY ...". */
void cfg_refuse(Reader *r, const Node *map, const char *key, const char *why);
/* An INI file that may have the section `shared`, and one for each architecture. */
const Node *cfg_arch_sections(Reader *r, const char *path, const char *shared);

/* ---- Kernels ---- */

/* CONFIG_X=value, also from "# CONFIG_X is not set". With `bare`, CONFIG_X alone is taken too. */
const char *cfg_option(Reader *r, const Node *node, gboolean bare);
/* Adds a fragment's options, or takes a whole .config as the base. */
void cfg_fragment(Reader *r, const Node *node, LabKconfig *config);
LabKconfig *cfg_kconfig(Reader *r, const Node *node);
LabProfile *cfg_profile(Reader *r, const Node *node);

/* Any KERNEL, or NULL. */
LabSource *cfg_source(Reader *r, const Node *node);
/* Any KERNEL but a name. */
LabSource *cfg_origin(Reader *r, const Node *node);
gboolean cfg_is_kernel_tree(Reader *r, const char *dir);

/* Fills in the compiler, config, instrumentation and sides. */
void cfg_kernels(Reader *r, const Node *root, const LabOverrides *overrides, LabScenario *scenario);
/* Fills in the programs, files, packages and tests. */
void cfg_payload(Reader *r, const Node *root, LabScenario *scenario);
/* Fills in the disk, and adds what it needs to each machine. It comes after all other parts. */
void cfg_disk(Reader *r, const Node *root, LabScenario *scenario);

/* ---- Machines ---- */

/* Adds the devices to `machine`, with all that their drivers bring. */
void cfg_devices(Reader *r, const Node *node, LabMachine *machine);
void cfg_extend_cmdline(LabMachine *machine, const char *words); /* `words` may be NULL */
LabMachine *cfg_machine(Reader *r, const Node *node);		 /* after cfg_substitute() */
/* Asks for a larger CONFIG_NR_CPUS where a machine has more CPUs than its kernel would use. */
void cfg_fit_cpus(LabScenario *scenario);

/* ---- Parameters ---- */

/* `params:` as a mapping from each name to a list of its values. Never NULL. */
const Node *cfg_params(Reader *r, const Node *node);
/* The same, from --param. */
const Node *cfg_param_flags(Reader *r, const LabStrings *flags);
/* `params` with the values that `flags` has for its names. */
const Node *cfg_params_override(Reader *r, const Node *params, const Node *flags);
/* The number of points in the sweep; more than CFG_MAX_CASES is not exact. */
gsize cfg_sweep_size(const Node *params);
/* Sets the case's params and label to those of one point. */
void cfg_sweep_point(const Node *params, gsize index, LabCase *spec);
/* A copy with each ${name} replaced. */
const Node *cfg_substitute(Reader *r, const Node *node, const GPtrArray *params);

/* ---- Cases ---- */

LabExpect *cfg_expect(Reader *r, const Node *node);
void cfg_outcome_words(Reader *r, const Node *node, GPtrArray *words);
void cfg_evidence(Reader *r, const Node *node, GPtrArray *proofs);
/* Adds to the config of `requires`, and replaces the rest where `node` has it. */
void cfg_requires(Reader *r, const Node *node, LabRequires *requires);
/* Fills in the measure, accept and claim of the case `node`. */
void cfg_measure(Reader *r, const Node *node, LabCase *spec);
void cfg_override_clock(Reader *r, const Node *flag, LabMeasure *measure); /* either may be NULL */
/* A script for a guest's shell. A `strict` one that cannot test anything is refused. */
const char *cfg_script(Reader *r, const Node *node, gboolean strict);
/* Fills in `then` and `fail` of the case `node`, after its `expect` and `measure`. */
void cfg_faults(Reader *r, const Node *node, LabCase *spec);
/* Once the case has its machine: adds what those two need to it. */
void cfg_fit_faults(Reader *r, const Node *node, LabCase *spec);
/* An entry of `tests:`, with any folder in it made absolute. */
const char *cfg_test(Reader *r, const Node *node);
/* The machine that a collection's tests get, unless the scenario says otherwise. */
const Node *cfg_test_machine(Reader *r, Place place);
/* Fills in the cases: one for each point of each sweep. `flags` is from cfg_param_flags(). */
void cfg_cases(Reader *r, const Node *root, const LabOverrides *overrides, const Node *flags,
	       LabScenario *scenario);

/* ---- arch-settings.c ---- */

void cfg_arch_section(Reader *r, LabEnv *env, const LabArch *arch, const Node *section);
void cfg_arch_variables(Reader *r, LabEnv *env, const LabArch *arch);
