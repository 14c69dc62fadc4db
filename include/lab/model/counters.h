/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the emulator counts on the instruction clock. The plugin reads this too, so it needs libc
 * alone. */
#pragma once

#include <stdint.h>

typedef enum {
	LAB_INSN_KERNEL,
	LAB_INSN_USER,
	/* These are kinds of the kernel's instructions. */
	LAB_TLBI_BROADCAST,
	LAB_TLBI_LOCAL,
	LAB_ATOMICS,
	LAB_BARRIERS,
	LAB_COUNTERS,
	LAB_UNCOUNTED = LAB_COUNTERS,
	/* Instructions of user code that do nothing, and say what to count; see LAB_MARK in
	 * labctl.h. */
	LAB_RUN_BEGINS,
	LAB_RUN_ENDS,
	LAB_SPAN_BEGINS,
	LAB_SPAN_ENDS,
} LabInstructionKind;
#define LAB_COUNTER_NAMES \
	"insn.kernel", "insn.user", "tlbi.broadcast", "tlbi.local", "insn.atomic", "insn.barrier"
extern const char *const lab_counter_names[]; /* up to LAB_COUNTERS, then NULL */

/* Fits the first eight bytes of an instruction, read as a little-endian number. */
typedef struct {
	LabInstructionKind kind;
	uint64_t mask;
	uint64_t value;
} LabOpcode;
