/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a QEMU of our own records of the kernel code that it runs. */
#pragma once

#include "lab/vm.h"

typedef struct Recorder Recorder;

Recorder *lab_recorder_new(const LabEmulator *emulator, GError **error);
void lab_recorder_free(Recorder *recorder);
int lab_recorder_fd(const Recorder *recorder); /* for QEMU, as LAB_QEMU_FD_RECORDS */
/* As lab_vm_take_blocks(). */
void lab_recorder_take(Recorder *recorder, GArray *blocks);

/* Appends the blocks of a `-d in_asm` log. Gives the bytes used, which end with a whole block. */
gsize lab_recorder_parse_log(const char *text, gsize length, GArray *blocks);
