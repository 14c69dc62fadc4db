/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * plugin: QEMU loads it to learn which blocks of the kernel's code run. It needs libc alone.
 *
 * It writes to a file that labctl maps too, so nothing is lost when QEMU is killed.
 */
#pragma once

#include <stdint.h>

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

/* On every architecture the kernel lives in the upper half of the address space. */
#define LAB_KERNEL_SPACE (UINT64_C(1) << 63)
