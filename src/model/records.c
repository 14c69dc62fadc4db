/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The field tables of the model's records. */
#include "lab/model.h"

const char *const lab_source_kind_names[] = {
	"named", "tree", "git", "file", "url", "debian", NULL
};
const char *const lab_claim_names[] = { "none", "fixed", "enabled", "faster", "unchanged", NULL };
const char *const lab_mode_names[] = { "plain", "instructions", "wall", "callgraph", NULL };
const char *const lab_proof_kind_names[] = { "tracepoint", "kprobe", "message", NULL };
const char *const lab_build_status_names[] = { "ok", "compile-failed", "instrument-failed", NULL };
const char *const lab_phase_names[] = { "boot", "setup", "case", "done", NULL };
const char *const lab_end_names[] = { "error", "finished", "deadline", "fault",
				      "reset", "skipped",  "unknown",  NULL };

LAB_RECORD_DEFINE(LabPair, lab_pair, LAB_FIELD(LabPair, name), LAB_FIELD(LabPair, value));

LAB_RECORD_DEFINE(LabValue, lab_value, LAB_FIELD(LabValue, name), LAB_FIELD(LabValue, value));

LAB_RECORD_DEFINE(LabSource, lab_source, LAB_FIELD_OF(LabSource, kind, lab_source_kind_names),
		  LAB_FIELD(LabSource, spec), LAB_FIELD(LabSource, location),
		  LAB_FIELD(LabSource, ref), LAB_FIELD(LabSource, sha256),
		  LAB_FIELD(LabSource, version), LAB_FIELD(LabSource, suites),
		  LAB_FIELD(LabSource, fallback),
		  LAB_FIELD_OF(LabSource, origins, &lab_source_type));

LAB_RECORD_DEFINE(LabProfile, lab_profile, LAB_FIELD(LabProfile, name),
		  LAB_FIELD(LabProfile, options), LAB_FIELD(LabProfile, timeout_scale),
		  LAB_FIELD(LabProfile, debug));

LAB_RECORD_DEFINE(LabKconfig, lab_kconfig, LAB_FIELD(LabKconfig, base),
		  LAB_FIELD(LabKconfig, options));

LAB_RECORD_DEFINE(LabSide, lab_side, LAB_FIELD(LabSide, name),
		  LAB_FIELD_OF(LabSide, source, &lab_source_type),
		  LAB_FIELD_OF(LabSide, config, &lab_kconfig_type), LAB_FIELD(LabSide, revert),
		  LAB_FIELD(LabSide, patches), LAB_FIELD(LabSide, cmdline),
		  LAB_FIELD(LabSide, untrusted));

LAB_RECORD_DEFINE(LabInstrument, lab_instrument, LAB_FIELD(LabInstrument, alternatives));

LAB_RECORD_DEFINE(LabDevice, lab_device, LAB_FIELD(LabDevice, type), LAB_FIELD(LabDevice, bind),
		  LAB_FIELD(LabDevice, size), LAB_FIELD(LabDevice, model),
		  LAB_FIELD(LabDevice, properties), LAB_FIELD(LabDevice, memory_property),
		  LAB_FIELD(LabDevice, pci_id));

LAB_RECORD_DEFINE(LabMachine, lab_machine, LAB_FIELD(LabMachine, cpus),
		  LAB_FIELD(LabMachine, memory), LAB_FIELD(LabMachine, cmdline),
		  LAB_FIELD(LabMachine, cpu), LAB_FIELD(LabMachine, sockets),
		  LAB_FIELD(LabMachine, cores), LAB_FIELD(LabMachine, threads),
		  LAB_FIELD(LabMachine, numa_nodes), LAB_FIELD(LabMachine, page_size),
		  LAB_FIELD(LabMachine, mmu), LAB_FIELD(LabMachine, firmware),
		  LAB_FIELD(LabMachine, iommu), LAB_FIELD(LabMachine, options),
		  LAB_FIELD(LabMachine, qemu_args),
		  LAB_FIELD_OF(LabMachine, devices, &lab_device_type),
		  LAB_FIELD(LabMachine, config), LAB_FIELD(LabMachine, modules),
		  LAB_FIELD(LabMachine, boot_timeout));

LAB_RECORD_DEFINE(LabExpect, lab_expect, LAB_FIELD_OF(LabExpect, outcome, lab_outcome_names),
		  LAB_FIELD(LabExpect, process), LAB_FIELD(LabExpect, code));

LAB_RECORD_DEFINE(LabPattern, lab_pattern, LAB_FIELD(LabPattern, name),
		  LAB_FIELD(LabPattern, regex), LAB_FIELD(LabPattern, unit),
		  LAB_FIELD(LabPattern, higher));

LAB_RECORD_DEFINE(LabMeasure, lab_measure, LAB_FIELD(LabMeasure, clocks),
		  LAB_FIELD(LabMeasure, threshold), LAB_FIELD(LabMeasure, metrics),
		  LAB_FIELD(LabMeasure, counters),
		  LAB_FIELD_OF(LabMeasure, patterns, &lab_pattern_type),
		  LAB_FIELD(LabMeasure, warmup), LAB_FIELD(LabMeasure, repeat),
		  LAB_FIELD(LabMeasure, callgraph), LAB_FIELD(LabMeasure, pin));

LAB_RECORD_DEFINE(LabProof, lab_proof, LAB_FIELD_OF(LabProof, kind, lab_proof_kind_names),
		  LAB_FIELD(LabProof, target), LAB_FIELD(LabProof, filter),
		  LAB_FIELD(LabProof, side));

LAB_RECORD_DEFINE(LabRequires, lab_requires, LAB_FIELD(LabRequires, arch),
		  LAB_FIELD(LabRequires, config), LAB_FIELD(LabRequires, min_kernel),
		  LAB_FIELD(LabRequires, max_kernel));

LAB_RECORD_DEFINE(LabCase, lab_case, LAB_FIELD(LabCase, name), LAB_FIELD(LabCase, label),
		  LAB_FIELD_OF(LabCase, params, &lab_pair_type), LAB_FIELD(LabCase, setup),
		  LAB_FIELD(LabCase, run), LAB_FIELD(LabCase, timeout),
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
		  LAB_FIELD(LabProgram, makefile), LAB_FIELD(LabProgram, outputs));

LAB_RECORD_DEFINE(LabDisk, lab_disk, LAB_FIELD(LabDisk, name), LAB_FIELD(LabDisk, image),
		  LAB_FIELD(LabDisk, partition), LAB_FIELD(LabDisk, suite),
		  LAB_FIELD(LabDisk, packages), LAB_FIELD(LabDisk, size));

LAB_RECORD_DEFINE(LabScenario, lab_scenario, LAB_FIELD(LabScenario, name),
		  LAB_FIELD(LabScenario, description), LAB_FIELD(LabScenario, path),
		  LAB_FIELD(LabScenario, arch), LAB_FIELD(LabScenario, covers),
		  LAB_FIELD(LabScenario, compiler),
		  LAB_FIELD_OF(LabScenario, config, &lab_kconfig_type),
		  LAB_FIELD_OF(LabScenario, instrument, &lab_instrument_type),
		  LAB_FIELD_OF(LabScenario, sides, &lab_side_type),
		  LAB_FIELD_OF(LabScenario, programs, &lab_program_type),
		  LAB_FIELD(LabScenario, files), LAB_FIELD(LabScenario, packages),
		  LAB_FIELD(LabScenario, kselftest),
		  LAB_FIELD_OF(LabScenario, disk, &lab_disk_type),
		  LAB_FIELD_OF(LabScenario, cases, &lab_case_type));

LAB_RECORD_DEFINE(LabGroup, lab_group, LAB_FIELD(LabGroup, id),
		  LAB_FIELD_OF(LabGroup, scenario, &lab_scenario_type), LAB_FIELD(LabGroup, accel),
		  LAB_FIELD(LabGroup, accel_reason), LAB_FIELD(LabGroup, backend),
		  LAB_FIELD(LabGroup, emulator), LAB_FIELD(LabGroup, suite),
		  LAB_FIELD(LabGroup, why));

LAB_RECORD_DEFINE(LabSeries, lab_series, LAB_FIELD(LabSeries, origin), LAB_FIELD(LabSeries, base),
		  LAB_FIELD(LabSeries, base_reason), LAB_FIELD(LabSeries, subject),
		  LAB_FIELD(LabSeries, message_id), LAB_FIELD(LabSeries, repository),
		  LAB_FIELD(LabSeries, subjects), LAB_FIELD(LabSeries, touched),
		  LAB_FIELD(LabSeries, must_compile));

LAB_RECORD_DEFINE(LabPlan, lab_plan, LAB_FIELD(LabPlan, format), LAB_FIELD(LabPlan, id),
		  LAB_FIELD(LabPlan, version), LAB_FIELD(LabPlan, created),
		  LAB_FIELD(LabPlan, command), LAB_FIELD(LabPlan, cwd),
		  LAB_FIELD_OF(LabPlan, host, &lab_pair_type), LAB_FIELD(LabPlan, tester),
		  LAB_FIELD(LabPlan, seed), LAB_FIELD(LabPlan, aa), LAB_FIELD(LabPlan, cold),
		  LAB_FIELD(LabPlan, probe), LAB_FIELD_OF(LabPlan, series, &lab_series_type),
		  LAB_FIELD_OF(LabPlan, groups, &lab_group_type));

LAB_RECORD_DEFINE(LabBuild, lab_build, LAB_FIELD_OF(LabBuild, status, lab_build_status_names),
		  LAB_FIELD(LabBuild, problem), LAB_FIELD(LabBuild, prebuilt),
		  LAB_FIELD(LabBuild, release), LAB_FIELD(LabBuild, build_id),
		  LAB_FIELD(LabBuild, image), LAB_FIELD(LabBuild, image_sha256),
		  LAB_FIELD(LabBuild, disk), LAB_FIELD(LabBuild, vmlinux),
		  LAB_FIELD(LabBuild, config), LAB_FIELD(LabBuild, log),
		  LAB_FIELD(LabBuild, inputs), LAB_FIELD(LabBuild, modules),
		  LAB_FIELD_OF(LabBuild, manifest, &lab_pair_type), LAB_FIELD(LabBuild, instrument),
		  LAB_FIELD(LabBuild, dropped), LAB_FIELD(LabBuild, warnings),
		  LAB_FIELD(LabBuild, notices));

LAB_RECORD_DEFINE(LabSignal, lab_signal, LAB_FIELD(LabSignal, pid), LAB_FIELD(LabSignal, process),
		  LAB_FIELD(LabSignal, number), LAB_FIELD(LabSignal, detailed),
		  LAB_FIELD(LabSignal, code), LAB_FIELD(LabSignal, address));

LAB_RECORD_DEFINE(LabRepeat, lab_repeat, LAB_FIELD(LabRepeat, warmup), LAB_FIELD(LabRepeat, status),
		  LAB_FIELD(LabRepeat, signal), LAB_FIELD(LabRepeat, output_end),
		  LAB_FIELD_OF(LabRepeat, times, &lab_value_type),
		  LAB_FIELD_OF(LabRepeat, counters, &lab_value_type));

LAB_RECORD_DEFINE(LabTrial, lab_trial, LAB_FIELD(LabTrial, id), LAB_FIELD(LabTrial, group),
		  LAB_FIELD(LabTrial, label), LAB_FIELD(LabTrial, side),
		  LAB_FIELD_OF(LabTrial, mode, lab_mode_names), LAB_FIELD(LabTrial, round),
		  LAB_FIELD(LabTrial, seed), LAB_FIELD(LabTrial, accel), LAB_FIELD(LabTrial, host),
		  LAB_FIELD(LabTrial, restored), LAB_FIELD(LabTrial, marker),
		  LAB_FIELD(LabTrial, started), LAB_FIELD(LabTrial, seconds),
		  LAB_FIELD_OF(LabTrial, end, lab_end_names),
		  LAB_FIELD_OF(LabTrial, phase, lab_phase_names), LAB_FIELD(LabTrial, problem),
		  LAB_FIELD(LabTrial, guest_error), LAB_FIELD_OF(LabTrial, guest, &lab_pair_type),
		  LAB_FIELD_OF(LabTrial, repeats, &lab_repeat_type),
		  LAB_FIELD_OF(LabTrial, signals, &lab_signal_type),
		  LAB_FIELD_OF(LabTrial, proofs, &lab_value_type), LAB_FIELD(LabTrial, remarks),
		  LAB_FIELD(LabTrial, taint_before), LAB_FIELD(LabTrial, taint_after),
		  LAB_FIELD(LabTrial, dump_offset), LAB_FIELD(LabTrial, cpu_functions),
		  LAB_FIELD(LabTrial, console_cut), LAB_FIELD(LabTrial, output_cut),
		  LAB_FIELD(LabTrial, collected), LAB_FIELD(LabTrial, command));

LAB_RECORD_DEFINE(LabFrame, lab_frame, LAB_FIELD(LabFrame, function), LAB_FIELD(LabFrame, offset),
		  LAB_FIELD(LabFrame, module), LAB_FIELD(LabFrame, exact),
		  LAB_FIELD(LabFrame, file), LAB_FIELD(LabFrame, line),
		  LAB_FIELD(LabFrame, inlined));

LAB_RECORD_DEFINE(LabFinding, lab_finding, LAB_FIELD_OF(LabFinding, kind, lab_outcome_names),
		  LAB_FIELD(LabFinding, function), LAB_FIELD(LabFinding, title),
		  LAB_FIELD_OF(LabFinding, frames, &lab_frame_type),
		  LAB_FIELD_OF(LabFinding, phase, lab_phase_names), LAB_FIELD(LabFinding, line),
		  LAB_FIELD(LabFinding, count), LAB_FIELD(LabFinding, consequence),
		  LAB_FIELD(LabFinding, ignored), LAB_FIELD(LabFinding, shared),
		  LAB_FIELD(LabFinding, text));

LAB_RECORD_DEFINE(LabTask, lab_task, LAB_FIELD(LabTask, name), LAB_FIELD(LabTask, state),
		  LAB_FIELD_OF(LabTask, frames, &lab_frame_type));

LAB_RECORD_DEFINE(LabLog, lab_log, LAB_FIELD_OF(LabLog, findings, &lab_finding_type),
		  LAB_FIELD_OF(LabLog, phase, lab_phase_names), LAB_FIELD(LabLog, gap),
		  LAB_FIELD(LabLog, matched), LAB_FIELD_OF(LabLog, tasks, &lab_task_type));
