/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * plugin: QEMU loads it to learn which blocks of the kernel's code run, and to count instructions.
 * It needs libc alone.
 *
 * Its arguments are blocks=FD and counts=FD, for open files that hold a LabBlockTable and a
 * LabCountTable. labctl maps them too, so nothing is lost when QEMU is killed.
 */
#pragma once

#include "lab/model/counters.h"

#define LAB_PLUGIN_FILE "liblabplugin.so" /* in LabEnv.plugin_dir */
#define LAB_PLUGIN_LOADED 42		  /* QEMU's exit status if the plugin gets no argument */
#define LAB_BLOCK_BYTES 20
#define LAB_BLOCK_LIMIT (8U << 20) /* translations of one guest; later ones are not recorded */

/* Instructions that QEMU translated together. Only the last of them can be a branch. */
typedef struct {
	uint64_t address;
	uint16_t size;
	uint8_t ran;   /* its last instruction was reached, so no fault cut it short */
	uint8_t known; /* how many of `bytes` are filled in */
	uint8_t bytes[LAB_BLOCK_BYTES]; /* its start, by which a module's code is recognised */
} LabBlock;

typedef struct {
	uint64_t count; /* may pass the limit */
	LabBlock blocks[LAB_BLOCK_LIMIT];
} LabBlockTable;

#define LAB_OPCODE_LIMIT 31
#define LAB_RUN_LIMIT 200000 /* as many warm-ups and repeats as a case may ask for */
#define LAB_SPAN_LIMIT 1000  /* of one run; later ones are not broken down */
#define LAB_SITE_LIMIT (16U << 20)

/* What one block or instruction of the kernel added to a counter. */
typedef struct {
	uint64_t address;
	uint64_t count;
	uint32_t counter;
	uint32_t span; /* its number, from 1; or 0 for the whole run */
} LabSiteCount;

typedef struct {
	/* From labctl. The first opcode that fits decides, and a mask of 0 ends them. */
	LabOpcode opcodes[LAB_OPCODE_LIMIT + 1];
	uint64_t by_site;
	/* From the plugin. Both counts may pass their limits. */
	uint64_t run_count;
	uint64_t site_count;
	uint64_t runs[LAB_RUN_LIMIT][LAB_COUNTERS];
	LabSiteCount sites[LAB_SITE_LIMIT]; /* of the last run, if `by_site` */
} LabCountTable;

/* On every architecture the kernel lives in the upper half of the address space. */
#define LAB_KERNEL_SPACE (UINT64_C(1) << 63)
