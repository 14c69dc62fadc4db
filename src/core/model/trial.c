/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "lab/model.h"

const char *const lab_phase_names[] = { "boot", "setup", "case", "done", NULL };

const char *const lab_end_names[] = { "error", "finished", "deadline", "fault",
				      "reset", "skipped",  "unknown",  NULL };

LAB_RECORD_DEFINE(LabSignal, lab_signal, LAB_FIELD(LabSignal, pid), LAB_FIELD(LabSignal, process),
		  LAB_FIELD(LabSignal, number), LAB_FIELD(LabSignal, detailed),
		  LAB_FIELD(LabSignal, code), LAB_FIELD(LabSignal, address));

LAB_RECORD_DEFINE(LabRepeat, lab_repeat, LAB_FIELD(LabRepeat, warmup), LAB_FIELD(LabRepeat, status),
		  LAB_FIELD(LabRepeat, signal), LAB_FIELD(LabRepeat, output_end),
		  LAB_FIELD(LabRepeat, error_end), LAB_FIELD_OF(LabRepeat, times, &lab_value_type),
		  LAB_FIELD_OF(LabRepeat, counters, &lab_value_type));

LAB_RECORD_DEFINE(LabFailedCommand, lab_failed_command,
		  LAB_FIELD_OF(LabFailedCommand, phase, lab_phase_names),
		  LAB_FIELD(LabFailedCommand, status), LAB_FIELD(LabFailedCommand, command),
		  LAB_FIELD(LabFailedCommand, count), LAB_FIELD(LabFailedCommand, early));

LAB_RECORD_DEFINE(LabTrial, lab_trial, LAB_FIELD(LabTrial, id), LAB_FIELD(LabTrial, group),
		  LAB_FIELD(LabTrial, label), LAB_FIELD(LabTrial, side),
		  LAB_FIELD_OF(LabTrial, mode, lab_mode_names), LAB_FIELD(LabTrial, round),
		  LAB_FIELD(LabTrial, seed), LAB_FIELD(LabTrial, accel), LAB_FIELD(LabTrial, host),
		  LAB_FIELD(LabTrial, restored), LAB_FIELD(LabTrial, covered),
		  LAB_FIELD(LabTrial, marker), LAB_FIELD(LabTrial, started),
		  LAB_FIELD(LabTrial, seconds), LAB_FIELD_OF(LabTrial, end, lab_end_names),
		  LAB_FIELD_OF(LabTrial, phase, lab_phase_names), LAB_FIELD(LabTrial, problem),
		  LAB_FIELD(LabTrial, guest_error), LAB_FIELD_OF(LabTrial, guest, &lab_pair_type),
		  LAB_FIELD_OF(LabTrial, repeats, &lab_repeat_type),
		  LAB_FIELD_OF(LabTrial, signals, &lab_signal_type),
		  LAB_FIELD_OF(LabTrial, failed_commands, &lab_failed_command_type),
		  LAB_FIELD(LabTrial, not_run), LAB_FIELD(LabTrial, checkers_off),
		  LAB_FIELD(LabTrial, checkers_lost),
		  LAB_FIELD_OF(LabTrial, proofs, &lab_value_type),
		  LAB_FIELD_OF(LabTrial, holds, &lab_pair_type), LAB_FIELD(LabTrial, injections),
		  LAB_FIELD(LabTrial, remarks), LAB_FIELD(LabTrial, taint_before),
		  LAB_FIELD(LabTrial, taint_after), LAB_FIELD(LabTrial, dump_offset),
		  LAB_FIELD(LabTrial, cpu_functions), LAB_FIELD(LabTrial, console_cut),
		  LAB_FIELD(LabTrial, output_cut), LAB_FIELD(LabTrial, collected),
		  LAB_FIELD(LabTrial, command));

LAB_RECORD_DEFINE(LabFunctionCount, lab_function_count, LAB_FIELD(LabFunctionCount, name),
		  LAB_FIELD(LabFunctionCount, file), LAB_FIELD(LabFunctionCount, inlined),
		  LAB_FIELD_OF(LabFunctionCount, counts, &lab_value_type));

LAB_RECORD_DEFINE(LabFunctionCounts, lab_function_counts,
		  LAB_FIELD_OF(LabFunctionCounts, functions, &lab_function_count_type));
