/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "lab/model.h"

const char *const lab_claim_names[] = { "none", "fixed", "enabled", "faster", "unchanged", NULL };

const char *const lab_mode_names[] = { "plain",	   "instructions", "wall", "callgraph",
				       "coverage", "breakdown",	   NULL };
const char *const lab_counter_names[] = { LAB_COUNTER_NAMES, NULL };

const char *const lab_proof_kind_names[] = { "tracepoint", "kprobe", "message", NULL };

LAB_RECORD_DEFINE(LabExpect, lab_expect, LAB_FIELD_OF(LabExpect, outcome, lab_outcome_names),
		  LAB_FIELD(LabExpect, process), LAB_FIELD(LabExpect, code),
		  LAB_FIELD(LabExpect, title));

LAB_RECORD_DEFINE(LabPattern, lab_pattern, LAB_FIELD(LabPattern, name),
		  LAB_FIELD(LabPattern, regex), LAB_FIELD(LabPattern, unit),
		  LAB_FIELD(LabPattern, higher));

LAB_RECORD_DEFINE(LabMeasure, lab_measure, LAB_FIELD(LabMeasure, clocks),
		  LAB_FIELD(LabMeasure, threshold), LAB_FIELD(LabMeasure, metrics),
		  LAB_FIELD(LabMeasure, counters),
		  LAB_FIELD_OF(LabMeasure, patterns, &lab_pattern_type),
		  LAB_FIELD(LabMeasure, warmup), LAB_FIELD(LabMeasure, repeat),
		  LAB_FIELD(LabMeasure, callgraph), LAB_FIELD(LabMeasure, pin),
		  LAB_FIELD(LabMeasure, extrapolate));

LAB_RECORD_DEFINE(LabProof, lab_proof, LAB_FIELD_OF(LabProof, kind, lab_proof_kind_names),
		  LAB_FIELD(LabProof, target), LAB_FIELD(LabProof, filter),
		  LAB_FIELD(LabProof, side));

LAB_RECORD_DEFINE(LabRequires, lab_requires, LAB_FIELD(LabRequires, arch),
		  LAB_FIELD(LabRequires, config), LAB_FIELD(LabRequires, min_kernel),
		  LAB_FIELD(LabRequires, max_kernel));

const char *const lab_after_names[] = { "reboot", "power-cut", NULL };

LAB_RECORD_DEFINE(LabThen, lab_then, LAB_FIELD_OF(LabThen, after, lab_after_names),
		  LAB_FIELD(LabThen, run));

LAB_RECORD_DEFINE(LabCase, lab_case, LAB_FIELD(LabCase, name), LAB_FIELD(LabCase, label),
		  LAB_FIELD(LabCase, description),
		  LAB_FIELD_OF(LabCase, outcome_words, &lab_pair_type),
		  LAB_FIELD_OF(LabCase, params, &lab_pair_type), LAB_FIELD(LabCase, setup),
		  LAB_FIELD(LabCase, run), LAB_FIELD_OF(LabCase, then, &lab_then_type),
		  LAB_FIELD(LabCase, fail_allocations), LAB_FIELD(LabCase, fail_within),
		  LAB_FIELD(LabCase, instruction_clock), LAB_FIELD(LabCase, lost),
		  LAB_FIELD(LabCase, optional), LAB_FIELD(LabCase, test),
		  LAB_FIELD(LabCase, strict), LAB_FIELD(LabCase, timeout),
		  LAB_FIELD_OF(LabCase, expect, &lab_expect_type),
		  LAB_FIELD_OF(LabCase, claim, lab_claim_names),
		  LAB_FIELD_OF(LabCase, measure, &lab_measure_type),
		  LAB_FIELD_OF(LabCase, accept, &lab_value_type),
		  LAB_FIELD_OF(LabCase, machine, &lab_machine_type),
		  LAB_FIELD_OF(LabCase, profile, &lab_profile_type),
		  LAB_FIELD_OF(LabCase, requires, &lab_requires_type),
		  LAB_FIELD_OF(LabCase, evidence, &lab_proof_type), LAB_FIELD(LabCase, collect),
		  LAB_FIELD(LabCase, ignore), LAB_FIELD(LabCase, trials),
		  LAB_FIELD(LabCase, budget));

LAB_RECORD_DEFINE(LabProgram, lab_program, LAB_FIELD(LabProgram, name),
		  LAB_FIELD(LabProgram, sources), LAB_FIELD(LabProgram, flags),
		  LAB_FIELD(LabProgram, makefile), LAB_FIELD(LabProgram, outputs),
		  LAB_FIELD(LabProgram, module));

LAB_RECORD_DEFINE(LabDisk, lab_disk, LAB_FIELD(LabDisk, name), LAB_FIELD(LabDisk, image),
		  LAB_FIELD(LabDisk, partition), LAB_FIELD(LabDisk, suite),
		  LAB_FIELD(LabDisk, packages), LAB_FIELD(LabDisk, size));

LAB_RECORD_DEFINE(LabScenario, lab_scenario, LAB_FIELD(LabScenario, name),
		  LAB_FIELD(LabScenario, description), LAB_FIELD(LabScenario, path),
		  LAB_FIELD(LabScenario, arch), LAB_FIELD(LabScenario, covers),
		  LAB_FIELD(LabScenario, compiler),
		  LAB_FIELD_OF(LabScenario, config, &lab_kconfig_type),
		  LAB_FIELD_OF(LabScenario, instrument, &lab_instrument_type),
		  LAB_FIELD_OF(LabScenario, pause, &lab_pause_type),
		  LAB_FIELD_OF(LabScenario, sides, &lab_side_type),
		  LAB_FIELD_OF(LabScenario, programs, &lab_program_type),
		  LAB_FIELD(LabScenario, files), LAB_FIELD(LabScenario, packages),
		  LAB_FIELD(LabScenario, kselftest), LAB_FIELD(LabScenario, only_tests),
		  LAB_FIELD_OF(LabScenario, disk, &lab_disk_type),
		  LAB_FIELD_OF(LabScenario, cases, &lab_case_type));
